//! What each expression yields, given the constants where it stands.

use super::Known::{self, Always, Unreached, Varies};
use crate::ast::*;

ag_runtime::aspect! {
    aspect values;

    /// What is known of this number.
    syn AExpr.known() -> Known<i64> circular [Unreached];
    eq NumLitExpr.known() = Always(self.value());
    eq VarRefExpr.known() =
        self.constants().as_ref().map_or(Unreached, |constants| constants.get(self.slot()).map_or(Varies, Always));
    eq ABinaryExpr.known() {
        let (left, right) = (self.left().known(), self.right().known());
        let is_times_zero = self.op().contents() == "*" && [left, right].contains(&Always(0));
        match left.combine(right, |a, b| self.op().apply(a, b)) {
            Varies if is_times_zero && !self.can_fail() => Always(0),
            result => result,
        }
    }

    /// What is known of this condition.
    syn BExpr.known() -> Known<bool> circular [Unreached];
    eq BoolLitExpr.known() = Always(self.value());
    eq LabeledBExpr.known() = self.b_expr().known();
    eq NotExpr.known() = self.b_expr().known().combine(Always(true), |a, b| Some(a != b));
    eq RelExpr.known() = self.left().known().combine(self.right().known(), |a, b| Some(self.op().holds(a, b)));
    eq LogicExpr.known() {
        let decisive = self.op().decided_by();
        match (self.left().known(), self.right().known()) {
            (left, _) if !left.may_be(!decisive) => left,
            (Always(_), right) | (_, right @ Unreached) => right,
            (_, right) if right == Always(decisive) && !self.left().can_fail() => right,
            _ => Varies,
        }
    }
}
