//! Edits as data, which outlives the attributes that it was read from, and how each is made.

use ag_runtime::{Class, Id, New, Tree};

use crate::ast::*;

/// A change to the node that its first field names.
#[derive(Clone, Debug)]
pub enum Edit {
    /// Replaces an expression by its value.
    Number(Id<AExpr>, i64),
    /// Replaces a condition by its value.
    Truth(Id<BExpr>, bool),
    /// Replaces an operation by one of its operands.
    Operand(Id<AExpr>, Id<AExpr>),
    /// Replaces an `and` or an `or` by one of its operands.
    Condition(Id<BExpr>, Id<BExpr>),
    /// Replaces an `if` by one of its branches.
    Branch(Id<S>, Id<S>),
    /// Replaces a statement by `skip`.
    Skip(Id<S>),
    /// Replaces a sequence by these statements from inside it.
    Sequence(Id<S>, Vec<Id<S>>),
    /// Writes this number in a label.
    Label(Id<NumLabel>, usize),
}

impl Edit {
    /// Makes the change, unless an earlier edit has deleted the node.
    pub(super) fn apply(self, tree: &mut Tree<ASTNode>) {
        match self {
            Self::Number(id, value) => substitute(tree, id, |b| number(b, value)),
            Self::Truth(id, value) => substitute(tree, id, |b| b.bool_lit_expr(value.to_string())),
            Self::Operand(id, kept) => hoist(tree, id, kept),
            Self::Condition(id, kept) => hoist(tree, id, kept),
            Self::Branch(id, kept) => hoist(tree, id, kept),
            Self::Skip(id) => substitute(tree, id, skip),
            Self::Sequence(id, parts) => {
                // To detach a part would shift the rest of its list, so a `skip` takes its place.
                let parts = parts.into_iter().map(|part| tree.replace(part, skip(tree.build()))).collect();
                substitute(tree, id, |b| sequence(b, parts));
            }
            Self::Label(id, number) => NumLabel::set_num(tree, id, number.to_string()),
        }
    }
}

fn substitute<T>(tree: &mut Tree<ASTNode>, id: Id<T>, make: impl FnOnce(Builder<'_>) -> New<T>)
where
    T: Class<Grammar = ASTNode, Sort = T>,
{
    if tree.try_get(id).is_ok() {
        let old = tree.replace(id, make(tree.build()));
        tree.delete(old);
    }
}

fn hoist<T: Class<Grammar = ASTNode, Sort = T>>(tree: &mut Tree<ASTNode>, id: Id<T>, kept: Id<T>) {
    if tree.try_get(id).is_ok() {
        tree.replace_with(id, |b, old| old.extract(b, kept));
    }
}

/// There is no unary minus. `0 - 9223372036854775808` is right too, as both steps wrap.
fn number(b: Builder<'_>, value: i64) -> New<AExpr> {
    let magnitude = b.num_lit_expr(value.unsigned_abs().to_string());
    if value < 0 { b.a_binary_expr(b.num_lit_expr("0"), b.op_a("-"), magnitude) } else { magnitude }
}

fn skip(b: Builder<'_>) -> New<S> {
    b.skip_s(b.implicit_label())
}

fn sequence(b: Builder<'_>, mut parts: Vec<New<S>>) -> New<S> {
    if parts.len() > 1 { b.compound_s(parts) } else { parts.pop().unwrap_or_else(|| skip(b)) }
}
