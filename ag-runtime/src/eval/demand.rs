//! The one get-or-compute protocol, for a slot that holds no final value. None of it is generic.
//!
//! An attribute that is not circular needs no frame of its own. It notes how many approximations have
//! been read, runs, and is final if that number stands; if not, it joins the fixed point it has read.
//! If it is read while it runs, it runs again: either a circular attribute ends that recursion with an
//! approximation, or `stack` sees the same call twice and reports the cycle.
//!
//! The larger steps are inlined only when optimising. Otherwise each link of a chain would take stack for
//! the variables of every step, including those it does not take.
#![allow(unsafe_code)]

use std::mem;

use super::fixpoint::Fixpoint;
use super::stack::{self, Call};
use crate::cache::slot::{Entry, State};
use crate::error::Instance;
use crate::tree::node::FAR;

/// Returns with a value in the slot, which is provisional only inside an unfinished fixed point.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn demand(entry: Entry) {
    match entry.state() {
        State::Empty if stack::is_calm() => first_run(entry),
        State::Provisional if entry.is_circular() => entry.node().core().evaluator.fixpoint.read(entry),
        _ => rarely(entry),
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn first_run(entry: Entry) {
    entry.node().prefetch(FAR);
    if entry.is_circular() {
        while !entry.node().core().evaluator.fixpoint.solve(entry) {}
    } else {
        compute(entry);
    }
}

#[inline(never)]
fn rarely(entry: Entry) {
    let fixpoint = &entry.node().core().evaluator.fixpoint;
    match entry.state() {
        State::Provisional | State::Done => fixpoint.read(entry),
        State::Empty if entry.is_circular() => {
            stack::unwatched(Call::cached(entry), &mut || first_run(entry))
        }
        State::Empty => stack::guarded(Call::cached(entry), &mut || first_run(entry)),
        State::Running if entry.is_circular() => fixpoint.start(entry),
        State::Running => stack::watched(Call::cached(entry), &mut || compute(entry)),
    }
}

/// Runs the equation of an attribute that is not circular.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn compute(entry: Entry) {
    let fixpoint = &entry.node().core().evaluator.fixpoint;
    let reads = begin(entry, fixpoint);
    run(entry);
    settle(entry, fixpoint, reads);
}

/// Marks the slot, and returns how many approximations have been read so far.
#[cfg_attr(not(debug_assertions), inline(always))]
fn begin(entry: Entry, fixpoint: &Fixpoint) -> usize {
    let reads = fixpoint.reads();
    if entry.state() == State::Empty {
        // SAFETY: the slot stays empty.
        unsafe { entry.set_state(State::Running) };
    }
    reads
}

/// Sets the state of a slot that `run` has just filled.
#[cfg_attr(not(debug_assertions), inline(always))]
fn settle(entry: Entry, fixpoint: &Fixpoint, reads: usize) {
    if fixpoint.reads() == reads && entry.state() == State::Running {
        // SAFETY: `run` has filled the slot.
        unsafe { entry.publish() };
    } else {
        fixpoint.join(entry, reads);
    }
}

/// Runs an equation and stores its value. The caller then sets the state. Returns whether the value is new.
#[inline(always)]
pub(super) fn run(entry: Entry) -> bool {
    if tracing::Level::TRACE <= tracing::level_filters::LevelFilter::current() {
        trace(entry);
    }
    let claim = Claim(entry);
    // SAFETY: an approximation is recomputed only when no equation borrows it (see `fixpoint`), and each
    // caller sets the state next.
    let is_new = unsafe { entry.compute() };
    mem::forget(claim);
    is_new
}

#[cold]
#[inline(never)]
fn trace(entry: Entry) {
    tracing::trace!(attribute = entry.unit.label.name(), node = ?entry.node(), "equation runs");
}

/// Frees the slot if its equation unwinds.
struct Claim(Entry);

impl Drop for Claim {
    #[cold]
    #[inline(never)]
    fn drop(&mut self) {
        let (entry, node) = (self.0, self.0.node());
        if entry.state() == State::Running {
            // SAFETY: the slot is empty in both states.
            unsafe { entry.set_state(State::Empty) };
        }
        let unwound = &node.core().evaluator.unwound;
        unwound.set(unwound.take().or_else(|| Some(Instance::new(&entry.unit.label, node))));
    }
}
