//! What a thread adds to the protocol of `eval/demand.rs` while others evaluate the same tree.
//!
//! Invariant: a slot that is `Running` or `Provisional` has one owner, which alone touches its value and changes
//! its state. Others wait until it is `Done` or `Empty`. So an approximation never leaves its thread.
//!
//! When threads would wait for each other, one *retreats*: it unwinds until it has given up the slot that is
//! wanted, waits for that slot, and starts again there. In the end one thread has the whole cycle, and solves or
//! reports it as if it were alone.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

use super::claims::Claims;
use super::control::Control;
use super::seat;
use super::waits::{JobId, Outcome};
use crate::attribute::unit::{Any, Known};
use crate::cache::slot::{Entry, State};
use crate::error::EvalError;
use crate::eval::{self, demand, stack};
use crate::tree::Core;
use crate::tree::local::{Lane, Local};

/// A shared tree, and its context.
#[derive(Clone, Copy)]
pub(crate) struct Crew<'c> {
    pub core: &'c Core,
    pub control: &'c Control,
}

// SAFETY: only a context makes one, for a tree whose contents are `Send` and `Sync`. See `Core`.
unsafe impl Send for Crew<'_> {}
// SAFETY: as above.
unsafe impl Sync for Crew<'_> {}

pub(crate) struct Worker<'c> {
    pub crew: Crew<'c>,
    local: &'c Local,
    claims: Claims,
    /// Why it is unwinding. An equation that catches that does not end it.
    interrupt: Cell<Option<Interrupt>>,
    /// The walk that it was hired for.
    pub(super) helps: Option<JobId>,
    /// It is inside a walk that is, or has been, done in pieces. Walks within that one are not shared.
    pub(super) is_sharing: Cell<bool>,
}

#[derive(Clone, Copy)]
pub(super) enum Interrupt {
    /// Another thread needs this slot.
    Retreat(Entry),
    /// The context is cancelled, or the thread that this one helps has a slot that it needs.
    Stop,
}

/// The payload of an interrupt.
pub(crate) struct Interrupted;

impl<'c> Crew<'c> {
    /// Runs `work` as a worker, and returns a fault, a panic or a cancellation as an error.
    pub fn enter<R>(self, helps: Option<JobId>, work: impl FnOnce(&Worker<'c>) -> R) -> Result<R, EvalError> {
        if seat::worker(self.core).is_some_and(|outer| outer.holdings() > 0 || outer.helps.is_some()) {
            return Err(EvalError::Reentered);
        }
        let (local, (claims, interrupt)) = (self.core.thread_local(), Default::default());
        let worker =
            Worker { crew: self, local, claims, interrupt, helps, is_sharing: helps.is_some().into() };
        stack::allow_for(self.core.schema);
        let _reachable = self.control.reach_thread()?;
        let result = seat::take(self.core, worker.lane(), None, || {
            panic::catch_unwind(AssertUnwindSafe(|| eval::catch(self.core, || work(&worker))))
        });
        match result {
            Ok(result) if !worker.is_interrupted() => result,
            _ => Err(self.control.why_stopped().unwrap_or(EvalError::Cancelled)),
        }
    }
}

impl Worker<'_> {
    #[inline(always)]
    fn lane(&self) -> Lane<'_> {
        Lane { local: self.local, worker: Some(self) }
    }

    /// Returns with a value in the slot, which is final unless this worker owns it. `local` is its own.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn demand<K: Known>(&self, entry: Entry, local: &Local) {
        if !(entry.claim() && self.run::<K>(entry, local)) {
            self.contend(entry);
        }
    }

    #[inline(never)]
    fn contend(&self, entry: Entry) {
        while !self.has(entry) {
            if self.wait(entry, false) == Outcome::Over || self.run_any(entry) {
                return;
            }
        }
        demand::revisit(entry, self.lane());
    }

    #[inline(never)]
    fn run_any(&self, entry: Entry) -> bool {
        self.run::<Any>(entry, self.local)
    }

    /// Evaluates a slot that it has just claimed. Returns `false` if it had to give that up.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn run<K: Known>(&self, entry: Entry, local: &Local) -> bool {
        let outcome = self.claims.hold(
            entry,
            #[cfg_attr(not(debug_assertions), inline(always))]
            || {
                panic::catch_unwind(AssertUnwindSafe(
                    #[cfg_attr(not(debug_assertions), inline(always))]
                    || {
                        demand::begin(
                            Entry { unit: K::unit(entry.unit), ..entry },
                            Lane { local, worker: Some(self) },
                        )
                    },
                ))
            },
        );
        outcome.map_err(|payload| self.unwound(entry, payload)).is_ok()
    }

    /// Gives up a claim, and returns only where a retreat ends.
    #[cold]
    fn unwound(&self, entry: Entry, payload: Box<dyn std::any::Any + Send>) {
        if entry.state() == State::Running {
            // SAFETY: the slot is this worker's, and is empty in both states.
            unsafe { entry.set_state(State::Empty, Some(self)) };
        }
        match self.interrupt.get() {
            Some(Interrupt::Retreat(wanted)) if !self.has(wanted) => {
                self.interrupt.set(None);
                self.wait(wanted, true);
            }
            _ => panic::resume_unwind(payload),
        }
    }

    fn wait(&self, entry: Entry, gives_way: bool) -> Outcome {
        self.resume();
        self.crew.control.waits.for_slot(self, entry, gives_way).unwrap_or_else(|why| self.raise(why))
    }

    #[inline]
    fn has(&self, entry: Entry) -> bool {
        self.lane().fixpoint().has(entry) || self.has_claimed(entry)
    }

    /// Whether a frame of this worker will set the state of `entry` as it ends.
    pub fn has_claimed(&self, entry: Entry) -> bool {
        self.claims.index();
        self.claims.contains(entry)
    }

    /// Readies it for `owns`, and returns about how many slots it has.
    pub(super) fn holdings(&self) -> usize {
        self.claims.index() + self.lane().fixpoint().len()
    }

    /// Like `has`, but it changes nothing, so that any thread may ask while the worker is blocked.
    pub(super) fn owns(&self, entry: Entry) -> bool {
        self.lane().fixpoint().has(entry) || self.claims.contains(entry)
    }

    #[inline(always)]
    pub fn is_interrupted(&self) -> bool {
        self.interrupt.get().is_some()
    }

    /// Unwinds if the context has been stopped, or if an interrupt has been caught.
    #[inline(always)]
    pub fn poll(&self) {
        if self.is_interrupted() || self.crew.control.is_stopped() {
            self.raise(self.interrupt.get().unwrap_or(Interrupt::Stop));
        }
    }

    /// Goes on with an interrupt that has been caught.
    #[inline(always)]
    pub fn resume(&self) {
        if let Some(why) = self.interrupt.get() {
            self.raise(why);
        }
    }

    #[cold]
    #[inline(never)]
    fn raise(&self, why: Interrupt) -> ! {
        self.interrupt.set(Some(why));
        stack::close_window();
        panic::resume_unwind(Box::new(Interrupted))
    }
}
