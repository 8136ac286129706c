//! Adds `for i below 10 { .. }` to PicoJava, with the numbers that it needs.

mod counting;
mod numbers;
pub mod parser;
mod tests;
