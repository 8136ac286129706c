//! Strong liveness: a read counts only if its statement is needed, so a chain of dead code dies at once.
//!
//! Every variable is live at the end of the program. The sets hold the dead ones, and start from all.

use ag_runtime::Id;

use super::Edit;
use crate::ast::*;
use crate::sets::Map;

ag_runtime::aspect! {
    aspect liveness;

    /// The edits that remove what is not needed, outermost first.
    coll Program.removals() -> &[Edit];
    S contributes Edit::Skip(Id::of(self)) when !self.is::<SkipS>() && !self.is_needed() to Program.removals();

    /// Whether this statement may change the final state, fail, or never end.
    syn S.is_needed() -> bool circular [false];
    eq SkipS.is_needed() = false;
    eq WhileS.is_needed() = true;
    eq AssignS.is_needed() = self.a_expr().can_fail() || self.dead_after().get(self.slot()).is_none();
    eq IfS.is_needed() = self.labeled_b_expr().can_fail() || self.s1().is_needed() || self.s2().is_needed();
    eq CompoundS.is_needed() = self.s_list().iter().rev().any(|s| s.is_needed());

    /// The slots whose values do not matter where this statement ends.
    inh S.dead_after() -> &Map<()> circular [self.init().program().all_slots().clone()];
    eq Program.s().dead_after() = Map::EMPTY;
    eq CompoundS.s_list(i).dead_after() =
        self.s_list().get(i + 1).map_or_else(|| self.dead_after(), |next| next.dead_before()).clone();
    eq IfS.*.dead_after() = self.dead_after().clone();
    eq WhileS.s().dead_after() = at_test(self);

    /// The slots whose values do not matter where this statement starts.
    syn S.dead_before() -> &Map<()> circular [self.init().program().all_slots().clone()];
    eq SkipS.dead_before() = self.dead_after().clone();
    eq CompoundS.dead_before() = self.s_list().at(0).dead_before().clone();
    eq AssignS.dead_before() = less_reads(self, self.dead_after().with(self.slot(), Some(())));
    eq IfS.dead_before() = less_reads(self, self.s1().dead_before().common(self.s2().dead_before()));
    eq WhileS.dead_before() = at_test(self);

    /// The slot of every variable.
    syn Program.all_slots() -> &Map<()> =
        (0..self.variables().len()).fold(Map::EMPTY, |all, slot| all.with(slot, Some(())));
}

/// The body joins for itself. If it read the loop's join, a fact would enter one loop in each sweep.
fn at_test(loop_: &WhileS) -> Map<()> {
    less_reads(loop_, loop_.dead_after().common(loop_.s().dead_before()))
}

/// `dead`, less what the first block of `statement` reads if the statement is needed.
fn less_reads(statement: &S, dead: Map<()>) -> Map<()> {
    if !statement.is_needed() {
        return dead;
    }
    let block = statement.init();
    block.reads().iter().fold(dead, |dead, name| dead.with(block.program().slots()[name], None))
}
