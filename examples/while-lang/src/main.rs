//! Analyses WHILE programs.

fn main() {}
