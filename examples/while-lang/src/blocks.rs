//! What each block reads, writes and computes: what the book's `kill` and `gen` sets are made from.

use std::collections::BTreeSet;

use ag_runtime::Symbol;

use crate::ast::*;
use crate::sets::{Set, Term};

ag_runtime::aspect! {
    aspect blocks;

    /// The label of the block that this expression is in.
    inh AExpr.label() -> &Label;
    eq AssignS.a_expr().label() = self.label_ast();
    eq LabeledBExpr.b_expr().label() = self.label_ast();

    /// The variable that this block assigns to.
    inh Label.writes() -> Option<Symbol>;
    eq AssignS.label_ast().writes() = Some(self.var());
    eq Program.*.writes() = None;

    /// The variables in the expression of this block.
    coll Label.reads() -> &BTreeSet<Symbol>;
    VarRefExpr contributes self.contents() to Label.reads() for self.label();

    /// The arithmetic operations in this block.
    coll Label.exprs() -> &BTreeSet<Term<'_>>;
    ABinaryExpr contributes Term::of(self) to Label.exprs() for self.label();

    /// The variables in this expression.
    syn AExpr.variables() -> &Set<Symbol>;
    eq VarRefExpr.variables() = Set::from_iter([self.contents()]);
    eq NumLitExpr.variables() = Set::new();
    eq ABinaryExpr.variables() = self.left().variables().with(self.right().variables());

    /// The variables that the program reads or assigns to.
    coll Program.variables() -> &BTreeSet<Symbol>;
    VarRefExpr contributes self.contents() to Program.variables();
    AssignS contributes self.var() to Program.variables();
}
