//! The command `optimize`, and the library function behind it.

mod cases;
mod large;
mod model;
mod random;

use while_lang::optimize::optimize;
use while_lang::syntax::parse;

/// The text of the optimised program, and the number of rounds that changed it.
fn optimized(program: &str) -> (String, usize) {
    let (mut tree, root) = parse(program).unwrap();
    let rounds = optimize(&mut tree, root).unwrap();
    (tree[root].pretty().into(), rounds)
}
