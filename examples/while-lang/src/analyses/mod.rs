//! The four analyses. Each is a pair of circular attributes of [`Label`](crate::ast::Label).
//!
//! Section 2.1 of the book assumes that no edge enters the initial label or leaves a final one. A loop at
//! either end breaks that, so as in its section 2.3 the value at the boundary joins what arrives on edges.

mod available_expressions;
mod live_variables;
mod reaching_definitions;
mod very_busy_expressions;

use ag_runtime::{EvalError, Id, Tree};

use crate::ast::{ASTNode, Program, attr};
pub use reaching_definitions::Definition;

/// Solves the four analyses for every block on this many threads, so that reading them afterwards computes nothing.
pub fn solve(tree: &mut Tree<ASTNode>, root: Id<Program>, threads: usize) -> Result<(), EvalError> {
    use attr::*;
    let attrs = [ae_entry, ae_exit, rd_entry, rd_exit, vb_entry, vb_exit, lv_entry, lv_exit];
    tree.concurrent().threads(threads).eval_all(root, attrs)
}
