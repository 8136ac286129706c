//! From text to a tree, in one pass with one token of lookahead, at any depth of nesting.

mod expressions;
mod statements;
mod tokens;

use ag_runtime::{Id, Tree};

use self::tokens::Tokens;
use crate::ast::{ASTNode, Builder, Program};
use crate::source::Diagnostic;

/// The tree of the program in `text`, or its first syntax error.
///
/// Written labels are checked by [`Program::errors`], not here.
pub fn parse(text: &str) -> Result<(Tree<ASTNode>, Id<Program>), Diagnostic> {
    let mut tree = Tree::<ASTNode>::new();
    let program = Parser { b: tree.build(), tokens: Tokens::new(text)? }.program()?;
    let root = tree.add_root(program);
    Ok((tree, root))
}

type Parsed<T> = Result<T, Diagnostic>;

struct Parser<'t, 's> {
    b: Builder<'t>,
    tokens: Tokens<'s>,
}

/// Runs a rule that may recurse, on a new piece of stack if this one is nearly full.
fn nested<T>(rule: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(64 << 10, 4 << 20, rule)
}
