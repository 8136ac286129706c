//! The WHILE language and its four classic dataflow analyses as attributes, with an interpreter and an optimiser.
//!
//! The equations are those of Nielson, Nielson and Hankin, *Principles of Program Analysis*, section 2.1.
//!
//! ```
//! use while_lang::syntax::parse;
//!
//! let (tree, root) = parse("y := 1; while x > 0 do x := x - y").unwrap();
//! let test = tree[root].blocks()[1];
//! assert_eq!(test.caption(), "x > 0");
//! assert!(test.lv_entry().iter().eq(&["x", "y"]));
//! ```
#![forbid(unsafe_code)]

/// The tree, whose attributes are methods of its nodes.
pub mod ast {
    ag_runtime::grammar!("while.ast", "while.syntax");
}

pub mod analyses;
mod blocks;
mod flow;
pub mod interpreter;
mod labels;
mod operators;
pub mod optimize;
mod pretty;
pub mod report;
pub mod sets;
mod slots;
mod stack;
pub mod syntax;
pub mod text;
mod unparse;
