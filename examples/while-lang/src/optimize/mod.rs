//! Rewrites a program to a simpler one with the same final state, or the same failure, from any initial state.
//!
//! An edit drops every cached value. So each pass is a collection of edits, read whole before any is made,
//! and each analysis follows a chain of consequences to its end by itself.

mod constants;
mod edit;
mod failures;
mod folding;
mod known;
mod liveness;
mod tidying;
mod values;

use ag_runtime::{EvalError, Id, Tree};

pub use self::constants::Constants;
pub use self::edit::Edit;
pub use self::known::Known;
use crate::ast::{ASTNode, Program};

const PASSES: [fn(&Program) -> &[Edit]; 4] =
    [Program::folds, Program::removals, Program::flattenings, Program::relabellings];

/// Edits the program until no pass finds more to do, and returns how many rounds changed it.
pub fn optimize(tree: &mut Tree<ASTNode>, root: Id<Program>) -> Result<usize, EvalError> {
    let mut rounds = 0;
    loop {
        let mut changed = false;
        for pass in PASSES {
            let edits = tree.eval(root, |program| pass(program).to_vec())?;
            changed |= !edits.is_empty();
            edits.into_iter().for_each(|edit| edit.apply(tree));
        }
        if !changed {
            return Ok(rounds);
        }
        rounds += 1;
    }
}
