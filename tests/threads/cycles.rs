//! Cycles that span threads. Each thread is held inside its member until all have one.

use std::collections::BTreeSet;
use std::sync::Arc;

use ag_runtime::EvalError;

use crate::ast::*;
use crate::net::{Planted, plant, ring};
use crate::script::{Counter, linger, meet, on_threads};

/// What `read` gives on every other cell of a ring, each on its own thread.
fn round_the_ring<R: Send>(
    name: &'static str,
    threads: usize,
    read: impl Fn(&Cell) -> R + Sync,
) -> Vec<Result<R, EvalError>> {
    let Planted { mut tree, cells, .. } =
        ring(meet(&Vec::from_iter((0..threads).map(|it| (name, 2 * it)))), 2 * threads);
    let cx = tree.concurrent();
    on_threads(threads, |it| cx.eval(cells[2 * it], &read))
}

#[test]
fn threads_that_enter_a_cycle_at_different_members_get_the_least_fixed_point() {
    for threads in [2, 3, 64] {
        let all = BTreeSet::from_iter(0..2 * threads);
        assert_eq!(round_the_ring("reach", threads, |cell| cell.reach().clone()), vec![Ok(all); threads]);
    }
}

#[test]
fn a_cycle_may_have_parameters_and_members_that_are_not_circular() {
    assert_eq!(round_the_ring("mask", 4, |cell| cell.own_mask(5)), vec![Ok(0b11111); 4]);
}

#[test]
fn every_member_of_a_cycle_across_threads_takes_its_fallback() {
    assert_eq!(round_the_ring("height", 3, Cell::height), vec![Ok(100); 3]);
}

#[test]
fn an_equation_that_catches_the_unwinding_of_a_retreat_changes_no_value() {
    assert_eq!(round_the_ring("careless", 3, |cell| cell.careless().len()), vec![Ok(6); 3]);
}

#[test]
fn threads_may_enter_nested_cycles() {
    // Three rings of three, whose first cells form a ring too.
    let next = |it: usize| {
        [it / 3 * 3 + (it + 1) % 3].into_iter().chain(it.is_multiple_of(3).then_some((it + 3) % 9))
    };
    let Planted { mut tree, cells, .. } = plant(meet(&[("reach", 1), ("reach", 5), ("reach", 6)]), 9, next);
    let cx = tree.concurrent();
    assert_eq!(on_threads(3, |it| cx.eval(cells[[1, 5, 6][it]], |cell| cell.reach().len())), vec![Ok(9); 3]);
}

#[test]
fn an_illegal_cycle_is_the_usual_error_on_each_thread() {
    for result in round_the_ring("sum", 3, Cell::sum) {
        let Err(EvalError::Cycle { chain }) = result else { panic!("{result:?}") };
        assert_eq!(BTreeSet::from_iter(chain.iter().map(|it| &it.node)).len(), 6);
        assert_eq!(chain.len(), 6);
    }
}

#[test]
fn a_thread_outside_a_cycle_sees_no_approximation() {
    // At the fifth run each cell has an approximation, and not all are complete.
    let (runs, held) = (Counter::default(), Counter::default());
    let hold = held.clone();
    let script = Arc::new(move |_: &str, _| {
        runs.add();
        if runs.get() == 5 {
            hold.add();
            linger();
        }
    });
    let Planted { mut tree, cells, .. } = ring(script, 4);
    let cx = tree.concurrent();
    let sizes = on_threads(4, |it| {
        held.wait_for(usize::from(it > 0));
        cx.eval(cells[it], |cell| cell.reach().len())
    });
    assert_eq!(sizes, vec![Ok(4); 4]);
}

#[test]
fn two_threads_may_each_hold_half_of_a_long_cycle() {
    const CELLS: usize = 20_000;
    let Planted { mut tree, cells, .. } =
        ring(meet(&[("height", CELLS / 2 - 1), ("height", CELLS - 1)]), CELLS);
    let cx = tree.concurrent();
    assert_eq!(on_threads(2, |it| cx.eval(cells[it * CELLS / 2], Cell::height)), vec![Ok(100); 2]);
}
