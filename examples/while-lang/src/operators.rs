//! What literals and operators mean. The interpreter and the optimiser both ask here, so they agree.

use crate::ast::*;

ag_runtime::aspect! {
    aspect operators;

    /// The number, wrapped to 64 bits.
    lazy syn NumLitExpr.value() -> i64 =
        self.contents().bytes().fold(0, |n: i64, digit| n.wrapping_mul(10).wrapping_add((digit - b'0').into()));

    /// Whether this is `true`.
    syn BoolLitExpr.value() -> bool = self.contents() == "true";

    /// The wrapped result, or `None` for a division by zero.
    uncached syn Op_a.apply(left: i64, right: i64) -> Option<i64> =
        match self.contents() {
            "+" => Some(left.wrapping_add(right)),
            "-" => Some(left.wrapping_sub(right)),
            "*" => Some(left.wrapping_mul(right)),
            _ => (right != 0).then(|| left.wrapping_div(right)),
        };

    /// Whether the comparison holds.
    uncached syn Op_r.holds(left: i64, right: i64) -> bool =
        match self.contents() {
            "<" => left < right,
            "<=" => left <= right,
            ">" => left > right,
            ">=" => left >= right,
            "==" => left == right,
            _ => left != right,
        };

    /// The value of the left operand that is also the result, so that the right one is not evaluated.
    syn Op_b.decided_by() -> bool = self.contents() == "or";
}
