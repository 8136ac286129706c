//! Runs the tables that are made of a `.syntax` file: text to tokens, and tokens to the steps that build a tree.
//!
//! `ag-core` makes the tables, and `ag-runtime` builds the nodes. This crate knows neither grammars nor trees, and
//! uses no stack for each level of the input. Its API serves the other ag crates.
#![forbid(unsafe_code)]
#![allow(missing_docs, reason = "fields of the tables are documented where a name is not enough")]

mod completion;
mod interpreter;
mod lexer;
mod machine;
mod memo;
mod program;
mod repair;
mod search;

pub use crate::lexer::{Comment, Lexicon, Move, Role, Stretch, Tokens};
pub use crate::machine::{Machine, Sink};
pub use crate::program::{Address, Op, Place, Program, Step};
pub use crate::repair::{Fault, Remedy, first_fault, repair};

/// The number of a kind of token.
pub type Kind = u16;

/// The last token of every text.
pub const END: Kind = 0;
/// No text has it, but a repair prefers it to any other.
pub const MISSING: Kind = 1;
/// Text that is no token. No rule takes it.
pub const INVALID: Kind = 2;
