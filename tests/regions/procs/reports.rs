//! The counters and the events that say what ran again, and why.

use ag_runtime::Reuse;

use super::ast::*;
use super::language::Planted;
use crate::subscriber::lines;

#[test]
fn each_doubted_value_that_is_asked_for_is_confirmed_unchanged_or_changed() {
    let mut it = Planted::new("x=1 y=2; a x; b y");
    it.each(Proc::sum);
    let figures = |Reuse { dropped, doubted, confirmed, unchanged, changed, .. }| {
        [dropped, doubted, confirmed, unchanged, changed]
    };
    it.set(0, 5);
    assert_eq!(figures(it.tree.reuse()), [0, 6, 0, 0, 0]);
    it.each(Proc::sum);
    // Each procedure has a sum, the value of its use, and a look-up that is unchanged.
    assert_eq!(figures(it.tree.reuse()), [0, 6, 2, 2, 2]);
    it.write("a", "y");
    assert_eq!(figures(it.tree.reuse()), [3, 6, 2, 2, 2]);
}

#[test]
fn an_event_names_each_equation_that_runs_again_and_the_cause() {
    let mut it = Planted::new("x=1; a >b; b x");
    let a = it.proc("a");
    it.tree[a].verdict();
    let mut lines = lines(|| {
        it.set(0, -1);
        it.tree[a].verdict()
    });
    lines.retain(|line| line.starts_with("DEBUG"));
    for expected in [
        "values are dropped region=Program",
        "runs again attribute=\"Program.*.find\" node=Program why=its region was edited or moved",
        "runs again attribute=\"Stmt.value\" node=Use at Program.procs[1].stmts[0] why=a component that it read has changed",
        "runs again attribute=\"Proc.verdict\" node=Proc at Program.procs[0] why=`Proc.is_positive` on Proc at Program.procs[1] has changed",
    ] {
        assert!(lines.iter().any(|line| line.ends_with(expected)), "no `{expected}` in {lines:#?}");
    }
}
