//! The edits that follow from the constants: folded expressions, and no code that is never reached.

use ag_runtime::Id;

use super::Edit;
use super::Known::Always;
use crate::ast::*;

ag_runtime::aspect! {
    aspect folding;

    /// The edits that use the constants, outermost first.
    coll Program.folds() -> &[Edit];
    S contributes each self.pruning() to Program.folds();
    Expr contributes each self.folding() to Program.folds();

    /// The edit that drops what never runs of this statement.
    uncached syn S.pruning() -> Option<Edit> = self.constants_before().is_none().then(|| Edit::Skip(Id::of(self)));
    eq SkipS.pruning() = None;
    eq IfS.pruning() = overridden().or_else(|| {
        let taken = if self.labeled_b_expr().known().constant()? { self.s1() } else { self.s2() };
        Some(Edit::Branch(Id::of(S::of(self)), Id::of(taken)))
    });
    eq WhileS.pruning() = self.s().constants_before().is_none().then(|| Edit::Skip(Id::of(S::of(self))));

    /// The edit that makes this expression a literal, or drops an operand that changes nothing.
    uncached syn Expr.folding() -> Option<Edit>;
    eq NumLitExpr.folding() = None;
    eq BoolLitExpr.folding() = None;
    eq LabeledBExpr.folding() = None;
    eq AExpr.folding() = Some(Edit::Number(Id::of(self), self.known().constant()?));
    eq BExpr.folding() = Some(Edit::Truth(Id::of(self), self.known().constant()?));
    eq ABinaryExpr.folding() {
        if self.is_negative_literal() {
            return None;
        }
        overridden().or_else(|| {
            let kept = match (self.left().known(), self.op().contents(), self.right().known()) {
                (_, "+" | "-", Always(0)) | (_, "*" | "/", Always(1)) => self.left(),
                (Always(0), "+", _) | (Always(1), "*", _) => self.right(),
                _ => return None,
            };
            Some(Edit::Operand(Id::of(AExpr::of(self)), Id::of(kept)))
        })
    }
    eq LogicExpr.folding() = overridden().or_else(|| {
        let neutral = Always(!self.op().decided_by());
        let sides = [(self.left(), self.right()), (self.right(), self.left())];
        let (_, kept) = sides.into_iter().find(|(dropped, _)| dropped.known() == neutral)?;
        Some(Edit::Condition(Id::of(BExpr::of(self)), Id::of(kept)))
    });

    /// Whether this is `0 - n`, the simplest way to write a negative number.
    syn ABinaryExpr.is_negative_literal() -> bool =
        self.op().contents() == "-"
            && self.left().cast::<NumLitExpr>().is_some_and(|zero| zero.value() == 0)
            && self.right().is::<NumLitExpr>()
            && self.known().constant().is_some_and(i64::is_negative);
}
