//! Text to syntax. Each reader reports every error that it can find, and looks up no name.

pub mod aspect;
mod ast;
pub mod grammar;
mod java;
pub mod modules;
mod parseq;
