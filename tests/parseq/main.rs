//! `.parseq` specifications and sum types, compiled and run.

mod calculator;
mod fields;
mod implemented;
mod names;
mod sums;
