//! PicoJava: a Java with only classes, variables, assignment and `while`.
//!
//! The language is that of Ekman and Hedin's examples for JastAdd. The crate supplies `ast` and `SYNTAX`.

mod errors;
mod inheritance;
mod names;
pub mod parser;
mod predefined;
pub mod tests;
mod types;
