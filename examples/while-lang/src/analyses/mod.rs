//! The four analyses. Each is a pair of circular attributes of [`Label`].
//!
//! Section 2.1 of the book assumes that no edge enters the initial label or leaves a final one. A loop at
//! either end breaks that, so as in its section 2.3 the value at the boundary joins what arrives on edges.

mod available_expressions;
mod live_variables;
mod reaching_definitions;
mod very_busy_expressions;

use std::thread;

use ag_runtime::{EvalError, Id, Tree};

pub use self::reaching_definitions::Definition;
use crate::ast::{ASTNode, Label, Program};

/// Solves the four analyses on up to this many threads, which share the flow graph as they come to need it.
///
/// An analysis is mostly one chain of dependencies, so a thread takes a whole one, and follows its direction.
pub fn solve(tree: &mut Tree<ASTNode>, root: Id<Program>, threads: usize) -> Result<(), EvalError> {
    let analyses: [fn(&[&Label]); 4] = [
        |blocks| blocks.iter().for_each(|block| _ = block.ae_exit()),
        |blocks| blocks.iter().for_each(|block| _ = block.rd_exit()),
        |blocks| blocks.iter().rev().for_each(|block| _ = block.vb_entry()),
        |blocks| blocks.iter().rev().for_each(|block| _ = block.lv_entry()),
    ];
    let cx = tree.concurrent().threads(threads);
    let run =
        |share: &[fn(&[&Label])]| cx.eval(root, |program| share.iter().for_each(|it| it(program.blocks())));
    thread::scope(|scope| {
        let shares = analyses.chunks(analyses.len().div_ceil(threads.max(1)));
        let running = Vec::from_iter(shares.map(|share| scope.spawn(move || run(share))));
        running.into_iter().try_for_each(|thread| thread.join().expect("`eval` catches panics"))
    })
}
