//! Tests of `while-lang`, most of them through its command line.

mod errors;
mod input;
mod interpreter;
mod large;
mod optimizer;
mod picture;
mod random;
mod run;
mod samples;
