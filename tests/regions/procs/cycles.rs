//! Cycles that span regions.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

use ag_runtime::EvalError;

use super::ast::*;
use super::language::{Planted, ran, runs};

ag_runtime::aspect! {
    aspect cycles;

    /// The variables that it or a procedure that it calls uses.
    syn Proc.used() -> &BTreeSet<String> circular [BTreeSet::new()] {
        ran(self.name(), "used");
        let own = self.children::<Use>().map(|it| it.name().to_owned());
        own.chain(self.callees().iter().flat_map(|it| it.used().clone())).collect()
    }
    syn Proc.uses(name: &str) -> bool circular [false] =
        self.callees().iter().any(|it| it.uses(name)) || self.children::<Use>().any(|it| it.name() == name);
    lazy syn Proc.summary() -> usize = (ran(self.name(), "summary"), self.callees().iter().map(|it| it.used().len()).sum()).1;

    /// Only the first round reads the sum.
    syn Proc.early() -> i32 circular [0] = match self.callees().iter().map(|it| it.early()).max() {
        Some(0) | None => self.sum(),
        Some(most) => most,
    };
    syn Proc.seeded() -> i32 circular [self.sum()] = self.callees().iter().map(|it| it.seeded()).max().unwrap_or(0);
    syn Proc.most() -> i32 circular [0] {
        ran(self.name(), "most");
        self.callees().iter().map(|it| it.most()).fold(self.sum(), i32::max)
    }

    syn Proc.height() -> i32 on_cycle [-10] = self.callees().iter().map(|it| it.height() + 1).max().unwrap_or(0);
    lazy syn Proc.late() -> i32 = self.bulk() + self.height();
    lazy syn Proc.strict() -> i32 = self.callees().first().map_or(7, |it| it.tolerant());
    lazy syn Proc.tolerant() -> i32 =
        catch_unwind(AssertUnwindSafe(|| self.callees().first().map_or(0, |it| it.strict()))).unwrap_or(-1);
    lazy syn Proc.weight() -> i32 = 1 + self.callees().iter().map(|it| it.weight()).sum::<i32>();
}

fn used(proc: &Proc) -> String {
    proc.used().iter().cloned().collect()
}

#[test]
fn an_edited_cycle_starts_again_from_its_start_values() {
    let mut it = Planted::new("; a >b; b >a x; c >c y");
    assert_eq!(
        it.each(|proc| (used(proc), proc.uses("x"))).0,
        [("x".into(), true), ("x".into(), true), ("y".into(), false)]
    );
    it.write("b", ">a");
    let (values, runs) = it.each(|proc| (used(proc), proc.uses("x")));
    assert_eq!(values, [("".into(), false), ("".into(), false), ("y".into(), false)]);
    assert_eq!(runs, "a.used b.used");
}

#[test]
fn an_input_of_the_first_round_of_one_member_or_of_a_start_value_reaches_the_whole_cycle() {
    let reads: [fn(&Proc) -> i32; 3] = [Proc::early, Proc::most, Proc::seeded];
    for (read, text) in
        reads.into_iter().zip(["x=1; a >b; b >a x", "x=1; a >b; b >a x", "x=1; a >b x; b >a x"])
    {
        for entry in ["a", "b"] {
            let mut it = Planted::new(text);
            for value in [5, 3, 8] {
                it.set(0, value);
                assert_eq!((read(&it.tree[it.proc(entry)]), it.each(read).0), (value, vec![value; 2]));
            }
        }
    }
}

#[test]
fn a_cycle_whose_inputs_come_out_equal_does_not_run() {
    let mut it = Planted::new("x=1 y=2; a >b; b >a x");
    it.each(Proc::most);
    it.set(1, 3);
    it.check(Proc::most, &[1, 1], "");
}

#[test]
fn a_cycle_that_comes_out_equal_spares_its_readers() {
    let mut it = Planted::new("; outside >b; a >b x; b >a");
    let outside = it.proc("outside");
    assert_eq!((it.tree[outside].summary(), runs().contains("summary")), (1, true));
    it.write("a", "x >b x");
    assert_eq!((it.tree[outside].summary(), runs().contains("summary")), (1, false));
}

#[test]
fn edits_make_merge_split_and_break_cycles_that_are_then_entered_anywhere() {
    let steps = [
        ("b", ">a y", ["xy", "xy", "zw", "w"], [-10, -10, 1, 0]),
        ("d", ">c w", ["xy", "xy", "zw", "zw"], [-10; 4]),
        ("b", ">a >c y", ["xyzw", "xyzw", "zw", "zw"], [-10; 4]),
        ("d", ">c >a w", ["xyzw"; 4], [-10; 4]),
        ("b", ">a y", ["xy", "xy", "xyzw", "xyzw"], [-10; 4]),
        ("b", "y", ["xy", "y", "xyzw", "xyzw"], [1, 0, -10, -10]),
        ("d", "w", ["xy", "y", "zw", "w"], [1, 0, 1, 0]),
    ];
    for first in 0..4 {
        let mut it = Planted::new("; a >b x; b y; c >d z; d w");
        it.each(|proc| (used(proc), proc.height()));
        for (turn, (name, text, names, heights)) in steps.into_iter().enumerate() {
            it.write(name, text);
            let entry = it.tree[it.root].procs().at((first + turn) % 4);
            _ = (entry.used(), entry.height());
            let sorted = names.map(|it| String::from_iter(BTreeSet::from_iter(it.chars())));
            assert_eq!((it.each(used).0, it.each(Proc::height).0), (sorted.into(), heights.into()));
        }
    }
}

#[test]
fn an_edit_that_closes_an_undeclared_cycle_gets_the_usual_error_until_it_is_undone() {
    let mut it = Planted::new("; a >b; b >c; c");
    let a = it.proc("a");
    assert_eq!(it.tree.eval(a, Proc::weight), Ok(3));
    it.write("c", ">a");
    assert!(matches!(it.tree.eval(a, Proc::weight), Err(EvalError::Cycle { chain }) if chain.len() == 3));
    it.write("c", "");
    assert_eq!(it.tree.eval(a, Proc::weight), Ok(3));
}

#[test]
fn a_fallback_in_the_bulk_of_a_region_stays_with_its_cycle() {
    let mut it = Planted::new("x=0 y=2; a x x x x x x >b; b >a");
    let a = it.proc("a");
    assert_eq!(it.tree[a].late(), -10);
    it.set(1, 3);
    assert_eq!((it.tree[a].late(), it.each(Proc::height).0), (-10, vec![-10; 2]));
}

#[test]
fn an_equation_that_has_caught_a_cycle_runs_again_when_that_is_broken() {
    let mut it = Planted::new("; a >b; b >a");
    assert_eq!(it.tree.eval(it.proc("a"), Proc::strict), Ok(-1));
    it.write("a", "");
    assert_eq!(it.tree[it.proc("b")].tolerant(), 7);
}
