//! Conditional constant propagation (Wegman and Zadeck): which variables have one value at each statement.
//!
//! Iteration starts from "unreached", and a branch contributes nothing until its test can choose it. So one
//! fixed point finds both the constants and the dead branches, however they depend on each other.

use super::Known;
use crate::ast::*;
use crate::sets::Map;

/// The value of each slot that has only one, or `None` at a point that no run reaches.
pub type Constants = Option<Map<i64>>;

ag_runtime::aspect! {
    aspect constants;

    /// The constants where this statement starts. Initial values are unknown.
    inh S.constants_before() -> &Constants circular [None];
    eq Program.s().constants_before() = Some(Map::EMPTY);
    eq CompoundS.s_list(i).constants_before() =
        if i == 0 { self.constants_before() } else { self.s_list().at(i - 1).constants_after() }.clone();
    eq IfS.s1().constants_before() = on_outcome(self.labeled_b_expr(), true);
    eq IfS.s2().constants_before() = on_outcome(self.labeled_b_expr(), false);
    eq WhileS.s().constants_before() = on_outcome(self.labeled_b_expr(), true);

    /// The constants where this statement ends.
    syn S.constants_after() -> &Constants circular [None];
    eq SkipS.constants_after() = self.constants_before().clone();
    eq CompoundS.constants_after() = self.s_list().at(self.s_list().len() - 1).constants_after().clone();
    eq IfS.constants_after() = join(self.s1().constants_after(), self.s2().constants_after());
    eq WhileS.constants_after() = at_test(self).filter(|_| self.labeled_b_expr().known().may_be(false));
    eq AssignS.constants_after() {
        let (before, value) = (self.constants_before().as_ref()?, self.a_expr().known());
        (value != Known::Unreached).then(|| before.with(self.slot(), value.constant()))
    }

    /// The constants where this expression is evaluated.
    inh Expr.constants() -> &Constants circular [None];
    eq AssignS.a_expr().constants() = self.constants_before().clone();
    eq IfS.labeled_b_expr().constants() = self.constants_before().clone();
    eq WhileS.labeled_b_expr().constants() = at_test(self);
}

/// The exit of a loop joins for itself. If it read the test's join, a fact would leave one loop in each sweep.
fn at_test(loop_: &WhileS) -> Constants {
    join(loop_.constants_before(), loop_.s().constants_after())
}

fn on_outcome(test: &LabeledBExpr, outcome: bool) -> Constants {
    test.constants().clone().filter(|_| test.known().may_be(outcome))
}

fn join(one: &Constants, other: &Constants) -> Constants {
    match (one, other) {
        (Some(one), Some(other)) => Some(one.common(other)),
        _ => one.as_ref().or(other.as_ref()).cloned(),
    }
}
