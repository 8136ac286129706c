//! Where a division by zero may happen. Such an expression must be evaluated even if its value is not used.

use crate::ast::*;

ag_runtime::aspect! {
    aspect failures;

    /// Whether evaluating this expression may divide by zero.
    syn Expr.can_fail() -> bool circular [false] = false;
    eq ABinaryExpr.can_fail() =
        self.op().contents() == "/" && self.right().known().may_be(0)
            || self.left().can_fail()
            || self.right().can_fail();
    eq RelExpr.can_fail() = self.left().can_fail() || self.right().can_fail();
    eq LogicExpr.can_fail() =
        self.left().can_fail() || self.right().can_fail() && self.left().known().may_be(!self.op().decided_by());
    eq NotExpr.can_fail() = self.b_expr().can_fail();
    eq LabeledBExpr.can_fail() = self.b_expr().can_fail();
}
