//! What a value depends on: components, places, absences, arguments and other values.

use std::panic::{self, AssertUnwindSafe};

use ag_runtime::Id;

use super::ast::*;
use super::language::{Planted, decl, ran, runs};

ag_runtime::aspect! {
    aspect reads;

    inh Proc.index() -> usize;
    eq Program.procs(i).index() = i;
    eq Proc.inner(i).index() = 100 + i;
    eq Program.*.index() = 0;
    lazy syn Proc.position() -> (usize, Option<usize>) = (ran(self.name(), "position"), (self.index(), self.index_in_list())).1;
    lazy syn Proc.count() -> usize = (ran(self.name(), "count"), self.program().procs().len()).1;

    lazy syn Proc.peers_parent() -> Option<&'static str> =
        (ran(self.name(), "peers_parent"), self.peer().and_then(|it| it.parent()).map(|it| it.class_name())).1;
    lazy syn Proc.results() -> usize =
        (ran(self.name(), "results"), self.callees().iter().filter_map(|it| it.result()).count()).1;
    lazy syn Proc.fixed() -> bool =
        (ran(self.name(), "fixed"), self.callees().iter().any(|it| it.locals().at(0).is_fixed())).1;

    lazy syn Program.scaled(name: &str) -> i32 {
        ran(name, "scaled");
        self.globals().iter().find(|it| it.name() == name).map_or(0, |it| it.value() / 10)
    }
    uncached syn Stmt.scaled() -> i32 = self.program().scaled(self.name());
    lazy syn Proc.tens() -> i32 = (ran(self.name(), "tens"), self.stmts().iter().map(|it| it.scaled()).sum()).1;

    lazy syn Proc.is_positive() -> bool = (ran(self.name(), "is_positive"), self.sum() > 0).1;
    lazy syn Proc.verdict() -> bool =
        (ran(self.name(), "verdict"), self.callees().iter().all(|it| it.is_positive())).1;
    lazy syn Proc.inverse() -> i32 = (ran(self.name(), "inverse"), 100 / self.sum()).1;
    lazy syn Proc.guarded() -> i32 {
        ran(self.name(), "guarded");
        self.callees().first().filter(|it| it.is_positive()).map_or(0, |it| it.inverse())
    }

    lazy syn Proc.fragile() -> i32 = if self.sum() == 0 { panic::resume_unwind(Box::new(())) } else { self.sum() };
    lazy syn Proc.careful() -> Option<i32> =
        self.callees().first().and_then(|it| panic::catch_unwind(AssertUnwindSafe(|| it.fragile())).ok());

    lazy syn Proc.brittle() -> i32 =
        (ran("", "brittle"), self.callees().first().map_or_else(|| self.fragile(), |it| it.brittle())).1;

    lazy syn Proc.zero() -> f64 = 0.0 * f64::from(self.sum());
    lazy syn Proc.is_minus() -> bool = self.callees().iter().any(|it| it.zero().is_sign_negative());
    lazy syn Proc.edits() -> u32 = self.program().modification_count();

    lazy syn Proc.relayed() -> i32 = self.sum() + self.callees().iter().map(|it| it.relayed()).sum::<i32>();
    lazy syn Stmt.cached() -> i32 = (ran(self.name(), "cached"), self.value()).1;
    lazy syn Proc.bulk() -> i32 = (ran(self.name(), "bulk"), self.stmts().iter().map(|it| it.cached()).sum()).1;
    lazy syn Proc.last_called() -> i32 =
        (ran(self.name(), "last_called"), self.callees().iter().filter_map(|it| it.stmts().get(19)).map(|it| it.cached()).sum()).1;
}

#[test]
fn an_edit_runs_only_its_region_and_what_has_read_it() {
    let mut it = Planted::new("x=1 y=2; a x; b y / c x y; d z=5 z");
    it.check(Proc::sum, &[1, 2, 3, 5], "a.sum b.sum c.sum d.sum");
    it.write("b", "y y");
    it.check(Proc::sum, &[1, 4, 3, 5], "b.sum");
    it.write("c", "x");
    it.check(Proc::sum, &[1, 4, 1, 5], "c.sum");
    it.set(0, 7);
    it.check(Proc::sum, &[7, 4, 7, 5], "a.sum c.sum");
    it.check(Proc::sum, &[7, 4, 7, 5], "");
}

#[test]
fn reads_are_recorded_by_component() {
    let mut it = Planted::new("; a >b; b x=1");
    it.each(Proc::fixed);
    let local = Id::of(it.tree[it.proc("b")].locals().at(0));
    Decl::set_is_shown(&mut it.tree, local, true);
    it.check(Proc::fixed, &[false, false], "b.fixed");
    Decl::set_is_fixed(&mut it.tree, local, true);
    it.check(Proc::fixed, &[true, false], "a.fixed b.fixed");
}

#[test]
fn an_insertion_updates_later_indices_and_the_length_and_nothing_else() {
    let mut it = Planted::new("x=1; a x; b x");
    it.each(|proc| (proc.position(), proc.count(), proc.sum()));
    it.insert(1, "new");
    it.check(Proc::position, &[(0, Some(0)), (1, Some(1)), (2, Some(2))], "new.position b.position");
    it.check(Proc::count, &[3, 3, 3], "a.count new.count b.count");
    it.check(Proc::sum, &[1, 0, 1], "new.sum");
    it.remove("a");
    it.check(Proc::position, &[(0, Some(0)), (1, Some(1))], "new.position b.position");
    it.check(Proc::sum, &[0, 1], "");
}

#[test]
fn sorting_keeps_the_values_of_the_elements() {
    let mut it = Planted::new("x=1; c x x; b x; a");
    it.each(|proc| (proc.position(), proc.sum()));
    Program::procs_mut(&mut it.tree, it.root).sort_by_key(|proc| proc.sum());
    it.check(
        |proc| (proc.index(), proc.position().0, proc.sum()),
        &[(0, 0, 0), (1, 1, 1), (2, 2, 2)],
        "a.position c.position",
    );
}

#[test]
fn a_move_updates_inherited_values_and_readers_of_the_parent() {
    let mut it = Planted::new("x=1; a; b x=2; c x / d x; e x");
    let [a, b, c] = ["a", "b", "c"].map(|name| it.proc(name));
    Proc::set_peer(&mut it.tree, a, c);
    it.each(|proc| (proc.sum(), proc.peers_parent()));
    let moved = it.tree.detach(c);
    assert_eq!((it.tree[a].peers_parent(), runs()), (None, "a.peers_parent".into()));
    Proc::inner_mut(&mut it.tree, b).push(moved);
    assert_eq!((it.tree[a].peers_parent(), runs()), (Some("Proc"), "a.peers_parent".into()));
    it.check(Proc::sum, &[0, 0, 2, 2, 1], "b.sum c.sum d.sum");
}

#[test]
fn a_new_declaration_mends_a_failed_lookup_and_a_new_ancestor_shadows_an_old_one() {
    let mut it = Planted::new("x=1; a y; b x");
    it.check(Proc::sum, &[-1000, 1], "a.sum b.sum");
    let new = decl(it.tree.build(), "y=3");
    Program::globals_mut(&mut it.tree, it.root).push(new);
    it.check(Proc::sum, &[3, 1], "a.sum");
    it.tree.replace_with(it.proc("b"), |b, old| {
        b.proc("around", 0_usize, None, None, [decl(b, "x=9")], [], [old], None)
    });
    it.check(Proc::sum, &[3, 0, 9], "around.sum b.sum");
}

#[test]
fn filling_an_optional_child_is_noticed() {
    let mut it = Planted::new("; a >b; b; c >a");
    it.each(Proc::results);
    let (b, new) = (it.proc("b"), decl(it.tree.build(), "r=0"));
    Proc::set_result(&mut it.tree, b, Some(new));
    it.check(Proc::results, &[1, 0, 0], "a.results b.results");
}

#[test]
fn dependencies_are_by_argument_pass_through_uncached_attributes_and_are_replaced() {
    let mut it = Planted::new("x=10 y=20; a x; b y");
    it.check(Proc::tens, &[1, 2], "a.tens x.scaled b.tens y.scaled");
    it.set(0, 30);
    it.check(Proc::tens, &[3, 2], "x.scaled a.tens y.scaled");
    it.write("a", "y");
    it.check(Proc::tens, &[2, 2], "a.tens");
    it.set(0, 40);
    it.check(Proc::tens, &[2, 2], "y.scaled");
}

#[test]
fn a_value_that_comes_out_equal_spares_its_readers() {
    let mut it = Planted::new("x=1; a >b; b x");
    let a = it.proc("a");
    let verdict = |it: &Planted| (it.tree[a].verdict(), runs());
    verdict(&it);
    it.set(0, 2);
    assert_eq!(verdict(&it), (true, "b.sum b.is_positive".into()));
    it.write("b", "x x");
    assert_eq!(verdict(&it), (true, "b.is_positive b.sum".into()));
    it.set(0, -1);
    assert_eq!(verdict(&it), (false, "b.sum b.is_positive a.verdict".into()));
}

#[test]
fn zeros_of_either_sign_are_not_equal() {
    let mut it = Planted::new("x=1; a >b; b x");
    assert_eq!(it.each(Proc::is_minus).0, [false, false]);
    it.set(0, -1);
    assert_eq!(it.each(Proc::is_minus).0, [true, false]);
}

#[test]
fn an_equation_does_not_run_once_its_guard_is_false_or_its_node_is_gone() {
    let mut it = Planted::new("x=5; a >b; b x");
    let a = it.proc("a");
    let guarded = |it: &Planted| (it.tree[a].guarded(), runs());
    assert_eq!(guarded(&it).0, 20);
    it.set(0, 0);
    assert_eq!(guarded(&it), (0, "b.sum b.is_positive a.guarded".into()));
    it.set(0, 4);
    assert_eq!(guarded(&it).0, 25);
    it.set(0, 2);
    it.remove("b");
    assert_eq!(guarded(&it), (0, "a.guarded".into()));
}

#[test]
fn an_equation_that_catches_a_panic_gets_to_catch_a_new_one_and_depends_on_its_cause() {
    let mut it = Planted::new("x=5; a >b; b x");
    for (value, expected) in [(5, Some(5)), (0, None), (3, Some(3))] {
        it.set(0, value);
        assert_eq!(it.each(Proc::careful).0, [expected, None]);
    }
    it.write("b", "");
    assert_eq!(it.each(Proc::careful).0, [None, None]);
    it.write("b", "x x");
    assert_eq!(it.each(Proc::careful).0, [Some(6), None]);
}

#[test]
fn a_modification_count_is_read_like_a_component() {
    let mut it = Planted::new("; a; b");
    it.each(Proc::edits);
    it.write("a", "x");
    assert_eq!(it.each(Proc::edits).0, [1, 1]);
}

#[test]
fn the_bulk_of_a_region_stands_and_falls_with_its_reader_unless_another_region_reads_it() {
    let mut it = Planted::new(&format!("x=1 y=2 z=3; a {} y; b >a", "x ".repeat(19)));
    it.each(|proc| (proc.bulk(), proc.last_called()));
    it.set(2, 4);
    it.check(|proc| (proc.bulk(), proc.last_called()), &[(21, 0), (0, 2)], "");
    it.set(0, 0);
    let (values, runs) = it.each(|proc| (proc.bulk(), proc.last_called()));
    assert!(values == [(2, 0), (0, 2)] && !runs.contains("b."), "{runs}");
    it.set(1, 5);
    assert_eq!(it.each(Proc::last_called).0, [0, 5]);
}

#[test]
fn a_change_passes_along_a_chain_of_any_length() {
    const LENGTH: usize = 50_000;
    let chain = String::from_iter((0..LENGTH).map(|it| format!("; p{it} >p{}", it + 1)));
    let mut it = Planted::new(&format!("x=1 y=2 {chain}; p{LENGTH} x"));
    let first = it.proc("p0");
    for (global, value, expected) in [(0, 1, 1), (1, 3, 1), (0, 4, 4)] {
        it.set(global, value);
        assert_eq!(it.tree[first].relayed(), expected);
    }
}

#[test]
fn a_new_panic_runs_each_equation_above_it_once() {
    let chain = String::from_iter((0..200).map(|it| format!("; p{it} >p{}", it + 1)));
    let mut it = Planted::new(&format!("x=1 {chain}; p200 x"));
    let first = it.proc("p0");
    assert_eq!((it.tree[first].brittle(), runs().matches("brittle").count()), (1, 201));
    (0..200).step_by(2).for_each(|at| it.write(&format!("p{at}"), &format!(">p{}", at + 1)));
    it.set(0, 0);
    assert_eq!((it.tree.eval(first, Proc::brittle).is_err(), runs().matches("brittle").count()), (true, 201));
}
