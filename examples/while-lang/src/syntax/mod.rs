//! From text to a tree, in one pass with one token of lookahead, at any depth of nesting.

mod expressions;
mod statements;
mod tokens;

use ag_runtime::{Id, Tree};

use self::tokens::{Kind, Tokens};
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

/// Whether all of `text` is the name of a variable.
pub fn is_name(text: &str) -> bool {
    Tokens::new(text).is_ok_and(|tokens| tokens.peek().kind == Kind::Name && tokens.peek().text == text)
}

type Parsed<T> = Result<T, Diagnostic>;

struct Parser<'t, 's> {
    b: Builder<'t>,
    tokens: Tokens<'s>,
}
