//! The one get-or-compute protocol, for a slot that holds no final value. None of it is generic.
//!
//! An attribute that is not circular needs no frame of its own. It notes how many approximations have
//! been read, runs, and is final if that number stands; if not, it joins the fixed point it has read.
//! If it is read while it runs, it runs again: either a circular attribute ends that recursion with an
//! approximation, or `stack` sees the same call twice and reports the cycle.
//!
//! The larger steps are inlined only when optimising. Otherwise each link of a chain would take stack for
//! the variables of every step, including those it does not take.
//!
//! On a shared tree `concurrent/worker.rs` first makes the slot the thread's own, and then takes the same steps.
#![allow(unsafe_code)]

use std::mem;

use super::stack::{self, Call};
use crate::attribute::unit::{Known, Unit};
use crate::cache::slot::{Entry, State};
use crate::concurrent::seat;
use crate::error::Instance;
use crate::track::frame::Frame;
use crate::track::recheck;
use crate::tree::Core;
use crate::tree::dump::Location;
use crate::tree::local::Lane;
use crate::tree::node::FAR;

/// Returns with a value in the slot, which is provisional only inside an unfinished fixed point.
///
/// When optimising, each of the two ways is one function with the common steps, and a known unit's offsets as constants.
#[inline(never)]
pub(crate) fn demand<K: Known>(base: usize, unit: &'static Unit) {
    let unit = K::unit(unit);
    let core = Entry { base, unit }.node().core();
    if core.is_shared.get() {
        // SAFETY: a shared tree has a team, whose function for the unit is one of `shared`.
        unsafe { core.team.get().unwrap_unchecked().miss(unit)(base, unit, core) }
    } else {
        alone(Entry { base, unit }, Lane::alone(&core.own));
    }
}

/// It is instantiated for a known unit only in a program that makes a context.
pub(crate) fn shared<K: Known>(base: usize, unit: &'static Unit, core: &Core) {
    #[inline(never)]
    fn in_part(entry: Entry, lane: Lane<'_>) {
        alone(entry, lane);
    }

    let (entry, lane) = (Entry { base, unit: K::unit(unit) }, seat::lane(core));
    match lane.worker {
        Some(_)
            if entry.is_circular() && entry.state() == State::Provisional && lane.fixpoint().has(entry) =>
        {
            lane.fixpoint().read(entry);
        }
        Some(worker) => worker.demand::<K>(entry, lane.local),
        None => in_part(entry, lane),
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn alone(entry: Entry, lane: Lane<'_>) {
    match entry.state() {
        State::Empty => begin(entry, lane),
        State::Provisional if entry.is_circular() => lane.fixpoint().read(entry),
        _ => revisit(entry, lane),
    }
}

/// Evaluates an instance that this thread is not at work on yet.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn begin(entry: Entry, lane: Lane<'_>) {
    #[inline(never)]
    fn with_room(entry: Entry, lane: Lane<'_>) {
        let guard = if entry.is_circular() { stack::unwatched } else { stack::guarded };
        guard(Call::cached(entry), &mut || first_run(entry, lane));
    }

    if stack::is_calm() { first_run(entry, lane) } else { with_room(entry, lane) }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn first_run(entry: Entry, lane: Lane<'_>) {
    entry.node().prefetch(FAR);
    if entry.is_circular() {
        while !lane.fixpoint().solve(entry) {}
    } else {
        compute(entry, lane);
    }
}

/// Reads an instance that this thread is at work on.
#[inline(never)]
pub(crate) fn revisit(entry: Entry, lane: Lane<'_>) {
    match entry.state() {
        State::Provisional => lane.fixpoint().read(entry),
        State::Running if entry.is_circular() => lane.fixpoint().start(entry),
        State::Running => stack::watched(Call::cached(entry), &mut || compute(entry, lane)),
        State::Empty | State::Done => unreachable!("the slot is in use"),
    }
}

/// Runs the equation of an attribute that is not circular.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn compute(entry: Entry, lane: Lane<'_>) {
    let (reads, frame) = (mark(entry, lane), entry.frame(lane));
    run(entry, lane);
    settle(entry, lane, reads, frame);
}

/// Marks the slot, and returns how many approximations have been read so far.
#[cfg_attr(not(debug_assertions), inline(always))]
fn mark(entry: Entry, lane: Lane<'_>) -> usize {
    if lane.worker.is_none() && entry.state() == State::Empty {
        // SAFETY: the slot stays empty.
        unsafe { entry.set_state(State::Running, None) };
    }
    lane.fixpoint().reads()
}

/// Sets the state of a slot that `run` has just filled.
#[cfg_attr(not(debug_assertions), inline(always))]
fn settle(entry: Entry, lane: Lane<'_>, reads: usize, frame: Option<Frame<'_>>) {
    if lane.fixpoint().reads() == reads && entry.state() == State::Running {
        // SAFETY: `run` has filled the slot.
        unsafe { entry.finish(lane, frame.map(Frame::leave)) };
    } else {
        lane.fixpoint().join(entry, reads, frame.map(Frame::leave_unfinished));
    }
}

/// Runs an equation, within its frame, and stores its value. The caller then sets the state. Returns whether the value is new.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn run(entry: Entry, lane: Lane<'_>) -> bool {
    if tracing::Level::TRACE <= tracing::level_filters::LevelFilter::current() {
        trace(entry);
    }
    let unwinding = Unwinding(entry);
    // SAFETY: an approximation is recomputed only when no equation borrows it (see `fixpoint`), and each
    // caller sets the state next.
    let is_new = unsafe {
        if entry.unit.tracking.is_some() { recheck::compute(entry, lane) } else { entry.compute() }
    };
    mem::forget(unwinding);
    // SAFETY: the equation has just returned.
    unsafe { refuse_if_interrupted(entry, lane) };
    is_new
}

/// An equation that catches an interrupt has made its value up.
///
/// # Safety
///
/// It has just stored that value, and the state is as it was.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) unsafe fn refuse_if_interrupted(entry: Entry, lane: Lane<'_>) {
    if let Some(worker) = lane.worker.filter(|worker| worker.is_interrupted()) {
        std::hint::cold_path();
        if entry.state() == State::Running {
            // SAFETY: the caller's promise. A provisional value goes with its scope, or stays stale.
            unsafe { entry.drop_value() };
        }
        worker.resume();
    }
}

#[cold]
#[inline(never)]
fn trace(entry: Entry) {
    tracing::trace!(attribute = entry.unit.label.name(), node = %Location(entry.node()), "equation runs");
}

/// Frees the slot if its equation unwinds, unless a worker will.
struct Unwinding(Entry);

impl Drop for Unwinding {
    #[cold]
    #[inline(never)]
    fn drop(&mut self) {
        let (entry, node) = (self.0, self.0.node());
        let lane = node.core().lane();
        match lane.worker {
            // SAFETY: the slot is empty in both states.
            None if entry.state() == State::Running => unsafe { entry.set_state(State::Empty, None) },
            Some(worker) if worker.is_interrupted() => return,
            _ => {}
        }
        let unwound = &lane.local.evaluator.unwound;
        unwound.set(unwound.take().or_else(|| Some(Instance::new(&entry.unit.label, node))));
    }
}
