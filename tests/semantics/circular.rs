//! Fixed points: what they are, and which equations run to find them.

use std::collections::BTreeSet;

use ag_runtime::{EvalError, Limits};

use crate::ast::*;
use crate::net::{check_every_entry, net, ring};
use crate::probe::{count, ran, runs};

ag_runtime::aspect! {
    aspect reachability;

    syn Cell.reachable() -> &BTreeSet<u32> circular [BTreeSet::new()] {
        let further = self.successors().iter().flat_map(|cell| cell.reachable()).copied();
        ran("reachable", further.chain([self.value()]).collect())
    }
    syn Cell.highest() -> u32 circular [0] =
        ran("highest", self.successors().iter().map(|cell| cell.highest()).fold(self.value(), u32::max));
}

#[test]
fn every_member_gets_the_least_fixed_point_whichever_is_asked_first() {
    for first in 0..5 {
        let (tree, root) = net((0..).zip([vec![1], vec![2, 0], vec![3], vec![2], vec![0, 4]]));
        tree[root].cell(first).reachable();
        let sets = tree[root].cells().iter().map(|cell| Vec::from_iter(cell.reachable().iter().copied()));
        assert_eq!(
            Vec::from_iter(sets),
            [&[0, 1, 2, 3][..], &[0, 1, 2, 3], &[2, 3], &[2, 3], &[0, 1, 2, 3, 4]]
        );
    }
}

#[test]
fn after_convergence_no_member_runs_its_equation_again() {
    let (tree, root) = ring(6);
    assert_eq!(tree[root].cell(2).reachable().len(), 6);
    assert!(runs().len() > 6);
    assert!(tree[root].cells().iter().all(|cell| cell.reachable().len() == 6));
    assert!(runs().is_empty());
}

#[test]
fn work_does_not_grow_exponentially_with_the_nesting_of_cycles() {
    const SIZE: usize = 60;
    for first in [0, SIZE / 2, SIZE - 1] {
        let (tree, root) =
            net((0..SIZE).map(|at| (at as u32, vec![(at + 1).min(SIZE - 1), at.saturating_sub(1), at])));
        assert_eq!(tree[root].cell(first).highest(), SIZE as u32 - 1);
        assert!(tree[root].cells().iter().all(|cell| cell.highest() == SIZE as u32 - 1));
        assert!(runs().len() <= SIZE * SIZE);
    }
}

ag_runtime::aspect! {
    aspect starts;

    syn Net.acyclic() -> u32 circular [ran("start", 7)] = ran("acyclic", 3);
    syn Net.itself() -> u32 circular [7] = self.itself();
    lazy syn Cell.tenfold() -> u32 = 10 * self.value();
    syn Cell.offset(by: u32) -> u32 circular [self.tenfold() + self.value() + by] = self.offset(by);

    syn Net.seeded() -> u32 circular [self.seed()] = self.seeded().max(self.seed());
    syn Net.seed() -> u32 circular [0] = self.seed_reader().max(self.seeded_copy()).max(1);
    syn Net.seed_reader() -> u32 circular [0] = self.seeded();
    syn Net.seeded_copy() -> u32 circular [0] = self.seeded();
}

#[test]
fn an_attribute_on_no_cycle_has_its_equations_value_and_needs_no_start_value() {
    let (tree, root) = ring(1);
    assert_eq!([tree[root].acyclic(), tree[root].acyclic()], [3, 3]);
    assert_eq!(runs(), ["acyclic"]);
}

#[test]
fn an_attribute_that_equals_itself_has_its_start_value() {
    check_every_entry([Net::itself], [7]);
}

#[test]
fn a_start_value_may_use_the_node_the_arguments_and_other_attributes() {
    check_every_entry(
        [|net| net.cell(1).offset(0), |net| net.cell(1).offset(5), |net| net.cell(2).offset(5)],
        [11, 16, 27],
    );
}

#[test]
fn a_start_value_may_read_a_member_of_its_own_cycle() {
    check_every_entry([Net::seeded, Net::seed, Net::seed_reader, Net::seeded_copy], [1; 4]);
}

ag_runtime::aspect! {
    aspect rounds;

    syn Cell.up_to(limit: u32) -> u32 circular [0] = (self.up_to(limit) + 1).min(limit + self.value());

    syn Net.early() -> u32 circular [0] = if self.early() < 3 { self.early() + 1 } else { self.late(10).max(3) };
    syn Net.late(limit: u32) -> u32 circular [0] = (self.late(limit) + 1).min(limit).max(self.early());

    syn Net.steady() -> u32 circular [0] = self.restless().min(1);
    syn Net.restless() -> u32 circular [0] = (self.restless() + self.steady() + 1).min(20);

    syn Net.rebuilt() -> &str circular [String::new()] = ran("rebuilt", "x".repeat((self.rebuilt().len() + 1).min(3)));

    syn Net.west() -> u32 circular [0] = (self.west() + 1).min(5).max(if self.west() >= 4 { self.east() } else { 0 });
    syn Net.east() -> u32 circular [0] = (self.east() + 1).min(if self.east() >= 3 { self.west() + 1 } else { 3 }).min(9);

    syn Net.fickle() -> u32 circular [0] =
        if self.fickle() >= 2 { 9 } else { self.dropped().max(self.dropped_circular()) + 1 };
    lazy syn Net.dropped() -> u32 = self.fickle();
    syn Net.dropped_circular() -> u32 circular [0] = self.fickle();
}

#[test]
fn each_node_and_argument_has_its_own_approximation() {
    check_every_entry(
        [|net| net.cell(0).up_to(3), |net| net.cell(0).up_to(8), |net| net.cell(2).up_to(3)],
        [3, 8, 5],
    );
}

#[test]
fn an_instance_first_met_in_a_late_round_is_iterated() {
    check_every_entry([Net::early, |net| net.late(10), |net| net.late(12)], [10, 10, 12]);
}

#[test]
fn iteration_goes_on_after_the_entry_is_stable() {
    check_every_entry([Net::steady, Net::restless], [1, 20]);
}

#[test]
fn a_value_built_anew_is_unchanged_if_it_is_equal() {
    let (tree, root) = ring(1);
    assert_eq!((tree[root].rebuilt(), runs().len()), ("xxx", 4));
}

#[test]
fn two_cycles_that_merge_late_converge_together() {
    check_every_entry([Net::west, Net::east], [9, 9]);
}

#[test]
fn an_instance_read_in_early_rounds_only_keeps_no_approximation() {
    check_every_entry([Net::fickle, Net::dropped, Net::dropped_circular], [9; 3]);
}

ag_runtime::aspect! {
    aspect neighbours;

    syn Net.counter() -> u32 circular [0] =
        (self.copy().min(self.copy_at(1)).min(self.unmarked_copy()).min(self.uncached_copy()) + self.step()).min(5);
    lazy syn Net.copy() -> u32 = ran("copy", self.counter());
    lazy syn Net.copy_at(times: u32) -> u32 = ran("copy_at", self.counter() * times);
    syn Net.unmarked_copy() -> u32 = self.counter();
    uncached syn Net.uncached_copy() -> u32 = self.counter();
    lazy syn Net.step() -> u32 = ran("step", 1);
    uncached syn Net.onlooker() -> u32 = ran(format!("saw {}", self.counter()), 0);

    syn Net.outer() -> u32 circular [0] = (self.outer() + 1).min(self.between());
    lazy syn Net.between() -> u32 = ran(format!("between {}", self.inner()), 2 * self.inner());
    syn Net.inner() -> u32 circular [0] = ran("inner", (self.inner() + 1).min(4));

    syn Net.by_function() -> u32 circular [0] = (through_function(self) + 1).min(6);
    syn Net.by_closure() -> u32 = CLOSURE(self);
    lazy syn Net.by_macro() -> u32 = through_macro!(self);
}

fn through_function(net: &Net) -> u32 {
    net.by_closure()
}

const CLOSURE: fn(&Net) -> u32 = |net| net.by_macro();

macro_rules! through_macro {
    ($net:expr) => {
        $net.by_function()
    };
}
use through_macro;

#[test]
fn one_circular_member_is_enough_and_the_others_keep_no_approximation() {
    check_every_entry(
        [Net::counter, Net::copy, |net| net.copy_at(1), Net::unmarked_copy, Net::uncached_copy],
        [5; 5],
    );
}

#[test]
fn a_cached_member_that_is_not_circular_is_final_after_convergence() {
    let (tree, root) = ring(1);
    assert_eq!(tree[root].counter(), 5);
    runs();
    assert_eq!([tree[root].copy(), tree[root].copy_at(1)], [5, 5]);
    assert!(runs().is_empty());
}

#[test]
fn a_cached_attribute_that_a_cycle_only_reads_runs_once() {
    let (tree, root) = ring(1);
    assert_eq!((tree[root].counter(), count(&runs(), "step")), (5, 1));
}

#[test]
fn an_attribute_outside_a_cycle_sees_its_final_value_only() {
    let (tree, root) = ring(1);
    tree[root].onlooker();
    assert_eq!(Vec::from_iter(runs().into_iter().filter(|run| run.starts_with("saw"))), ["saw 5"]);
}

#[test]
fn a_cycle_below_another_is_solved_once_before_what_lies_between() {
    let (tree, root) = ring(1);
    assert_eq!(tree[root].outer(), 8);
    assert_eq!(runs(), [&["inner"; 5][..], &["between 4"]].concat());
}

#[test]
fn reads_hidden_in_functions_closures_and_macros_close_a_cycle() {
    check_every_entry([Net::by_function, Net::by_closure, Net::by_macro], [6; 3]);
}

ag_runtime::aspect! {
    aspect mixed;

    syn Cell.sent() -> u32 = self.granted(1);
    inh Cell.granted(extra: u32) -> u32 circular [0];
    eq Net.cells(i).granted(extra) = (self.cell(i).received() + extra).min(10);
    syn Cell.received() -> u32 = self.inbox().iter().sum();
    coll Cell.inbox() -> &[u32];
    Cell contributes self.sent() to Cell.inbox() for self.next();

    syn Net.level() -> u32 circular [0] = (self.below_level().len() as u32 + 1).min(3);
    coll Net.below_level() -> &[u32];
    Cell contributes self.value() when self.value() < self.net().level() to Net.below_level();

    syn Net.aim() -> u32 circular [0] = (self.cells().iter().map(|cell| cell.hits().len() as u32).sum::<u32>() + 1).min(3);
    coll Cell.hits() -> &[u32];
    Cell contributes self.value() when self.value() == 0
        to Cell.hits() for each self.net().cells().iter().take(self.net().aim() as usize);

    syn Net.quorum() -> u32 circular [0] = (self.cell(0).votes().len() as u32 + 1).min(3);
    coll Cell.votes() -> &[u32];
    Cell contributes self.value() when self.value() < self.net().quorum() to Cell.votes() for self.net().cell(0);

    syn Net.ceiling() -> u32 circular [0] = (self.capped().iter().sum::<u32>() + 1).min(3);
    coll Net.capped() -> &[u32];
    Cell contributes self.value().min(self.net().ceiling()) to Net.capped();

    coll Cell.sources() -> &BTreeSet<u32> circular [BTreeSet::from([self.value()])];
    Cell contributes each self.sources().iter().copied() to Cell.sources() for self.next();
}

/// The digits of `values`, after a 9.
fn digits<'v>(values: impl IntoIterator<Item = &'v u32>) -> u32 {
    values.into_iter().fold(9, |number, digit| 10 * number + digit)
}

#[test]
fn a_cycle_may_mix_every_kind_of_attribute_and_follow_references() {
    let reads: [fn(&Net) -> u32; 4] = [
        |net| net.cell(0).sent(),
        |net| net.cell(1).granted(1),
        |net| net.cell(2).received(),
        |net| net.cell(0).inbox()[0],
    ];
    check_every_entry(reads, [10; 4]);
}

#[test]
fn a_collection_on_a_cycle_evaluates_its_conditions_again() {
    check_every_entry([Net::level, |net| digits(net.below_level())], [3, 9012]);
    check_every_entry(
        [Net::quorum, |net| digits(net.cell(0).votes()), |net| digits(net.cell(1).votes())],
        [3, 9012, 9],
    );
}

#[test]
fn a_collection_on_a_cycle_evaluates_its_targets_again() {
    check_every_entry(
        [Net::aim, |net| digits(net.cell(0).hits()), |net| digits(net.cell(2).hits())],
        [3, 90, 90],
    );
}

#[test]
fn a_collection_on_a_cycle_evaluates_its_values_again() {
    check_every_entry([Net::ceiling, |net| digits(net.capped())], [3, 9012]);
}

#[test]
fn a_collection_may_be_the_circular_member() {
    check_every_entry([|net| digits(net.cell(0).sources()), |net| digits(net.cell(2).sources())], [9012; 2]);
}

ag_runtime::aspect! {
    aspect limits;

    syn Net.flipping() -> bool circular [false] = !self.flipped();
    lazy syn Net.flipped() -> bool = self.flipping();
    syn Net.count_to(limit: u32) -> u32 circular [0] = (self.count_to(limit) + 1).min(limit);

    syn Net.with_guest() -> u32 circular [0] {
        let so_far = self.guest_input();
        let (guest, root) = ring(2);
        (guest[root].count_to(so_far + 1) + guest[root].counter() - 5).min(7)
    }
    lazy syn Net.guest_input() -> u32 = self.with_guest();
}

#[test]
fn equations_that_never_converge_stop_with_an_error_that_names_the_attribute() {
    let (tree, root) = ring(1);
    let error = tree.eval(root, Net::flipped).unwrap_err();
    assert!(matches!(&error, EvalError::Diverged { at, .. } if at.attribute == "Net.flipping"), "{error}");
    assert!(error.to_string().starts_with("`Net.flipping` on Net"), "{error}");
}

#[test]
fn tens_of_thousands_of_rounds_are_within_the_default_limit() {
    check_every_entry([|net| net.count_to(50_000)], [50_000]);
}

#[test]
fn an_iteration_that_was_stopped_finishes_under_a_higher_limit() {
    let (mut tree, root) = ring(1);
    tree.set_limits(Limits { changes: 10, ..Limits::default() });
    assert_eq!(tree.eval(root, |net| net.count_to(10)), Ok(10));
    assert!(matches!(tree.eval(root, |net| net.count_to(20)), Err(EvalError::Diverged { .. })));
    tree.set_limits(Limits::default());
    assert_eq!(tree.eval(root, |net| net.count_to(20)), Ok(20));
}

#[test]
fn iterating_another_tree_inside_an_iteration_disturbs_neither() {
    check_every_entry([Net::with_guest, Net::guest_input], [7; 2]);
}

const LOOPS: u32 = 120;

ag_runtime::aspect! {
    /// The test of one of many nested loops. Its own fact must reach the loops inside it and those around it.
    syn Net.facts_at(level: u32) -> u128 circular [0] {
        ran("facts_at", ());
        let inner = if level + 1 < LOOPS { self.facts_at(level + 1) } else { 0 };
        1 << level | inner | level.checked_sub(1).map_or(0, |outer| self.facts_at(outer))
    }
}

#[test]
fn facts_cross_nested_loops_in_both_directions_in_a_few_sweeps() {
    for entry in [0, LOOPS / 2, LOOPS - 1] {
        let (tree, root) = ring(1);
        assert_eq!(tree[root].facts_at(entry), (1 << LOOPS) - 1);
        let runs = count(&runs(), "facts_at");
        assert!(runs <= 8 * LOOPS as usize, "{runs} runs");
    }
}
