//! Compares the evaluator with a naive one, on random dependency graphs that are read in random order.
//!
//! `AG_CASES` sets how many cases each test runs, and `AG_SEED` the seed of the first.
#![forbid(unsafe_code)]

mod ast {
    use crate::attributes::SharedRun;

    ag_runtime::grammar!("graph.ast");
}

mod attributes;
mod check;
mod derived;
mod faults;
mod generate;
mod naive;
mod spec;

use crate::check::{Faults, check, check_on_threads};
use crate::generate::Cycles;

#[test]
fn every_order_of_reads_gives_the_least_fixed_point() {
    check(Cycles::Legal, Faults::None);
}

#[test]
fn panics_that_end_an_evaluation_change_no_value() {
    check(Cycles::Legal, Faults::CaughtOutside);
}

#[test]
fn panics_that_an_equation_catches_change_no_value() {
    check(Cycles::Legal, Faults::CaughtAnywhere);
}

#[test]
fn exactly_the_reads_that_need_an_undeclared_cycle_report_one() {
    check(Cycles::Any, Faults::None);
}

#[test]
fn panics_neither_hide_nor_invent_an_undeclared_cycle() {
    check(Cycles::Any, Faults::CaughtAnywhere);
}

#[test]
fn threads_get_the_least_fixed_point() {
    check_on_threads(Cycles::Legal, Faults::None);
}

#[test]
fn threads_get_the_least_fixed_point_in_spite_of_panics() {
    check_on_threads(Cycles::Legal, Faults::CaughtAnywhere);
}

#[test]
fn threads_report_exactly_the_undeclared_cycles_that_they_need() {
    check_on_threads(Cycles::Any, Faults::CaughtOutside);
}
