//! Text to syntax. Each reader reports every error that it can find, and looks up no name.

pub mod aspect;
pub mod ast;
pub mod modules;
