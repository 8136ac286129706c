//! From text to a tree, by the parser of `while.syntax`.

use ag_runtime::{Diagnostic, Id, Source, Tree};

use crate::ast::{ASTNode, Program, parse};

/// The tree of the program in `source`, or its syntax errors.
///
/// Written labels are checked by [`Program::errors`], not here.
pub fn parse(source: impl Into<Source>) -> Result<(Tree<ASTNode>, Id<Program>), Vec<Diagnostic>> {
    let mut tree = Tree::<ASTNode>::new();
    let (program, errors) = parse::recovering::program(tree.build(), source);
    let root = tree.add_root(program.filter(|_| errors.is_empty()).ok_or(errors)?);
    Ok((tree, root))
}

/// Whether all of `text` is the name of a variable.
pub fn is_name(text: &str) -> bool {
    let mut tree = Tree::<ASTNode>::new();
    parse::variable(tree.build(), text).is_ok_and(|variable| {
        let variable = tree.add_root(variable);
        tree[variable].span().text() == text
    })
}
