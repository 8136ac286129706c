//! The workers that are blocked, and the waits-for graph among them.
//!
//! A slot does not name its owner, but only an owner that is blocked itself can be on a cycle. So a worker that
//! blocks shows the others its slots, and breaks each cycle that it closes.
//!
//! Invariant: a worker changes nothing that `Worker::owns` reads while it is listed here.

use std::sync::atomic::Ordering;

use super::worker::{Interrupt, Worker};
use crate::cache::slot::{Entry, State};
use crate::sync::{self, AtomicU64, Condvar, Mutex, MutexGuard};

/// Names a walk that is done in pieces, while it runs.
pub(crate) type JobId = usize;

#[derive(Default)]
pub(crate) struct Waits {
    blocked: Mutex<Vec<Blocked>>,
    /// A bit for each slot that is waited for, so that few others take the lock. It is written under the lock, and
    /// ordered by the slot's state.
    filter: AtomicU64,
}

struct Blocked {
    /// These two are on the stack of the worker's thread.
    worker: *const Worker<'static>,
    condvar: *const Condvar,
    wants: Want,
    helps: Option<JobId>,
    holdings: usize,
    /// It is to stop waiting, and counts as running.
    verdict: Option<Interrupt>,
}

// SAFETY: the invariant.
unsafe impl Send for Blocked {}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Want {
    Slot(Entry),
    /// It has retreated from this slot, and lets those who want it go first.
    Turn(Entry),
    /// The end of all who help with its walk.
    Helpers(JobId),
}

#[derive(PartialEq, Eq)]
pub(super) enum Outcome {
    Claimed,
    /// The value is final or, for a worker that gives way, nobody has or wants the slot.
    Over,
}

impl Blocked {
    fn slot(&self) -> Option<Entry> {
        if let Want::Slot(entry) | Want::Turn(entry) = self.wants { Some(entry) } else { None }
    }

    fn waits_for(&self, other: &Self) -> bool {
        match self.wants {
            _ if self.verdict.is_some() || other.verdict.is_some() => false,
            // SAFETY: the other is listed.
            Want::Slot(entry) | Want::Turn(entry) => unsafe { &*other.worker }.owns(entry),
            Want::Helpers(job) => other.helps == Some(job),
        }
    }

    fn notify(&self) {
        // SAFETY: it is listed.
        unsafe { &*self.condvar }.notify_one();
    }
}

/// It depends only on the offset in a page, so that every execution of a model has the same.
#[inline]
fn bit(entry: Entry) -> u64 {
    1 << ((entry.node().compress() as usize + entry.unit.id) % 64)
}

impl Waits {
    /// Blocks until the slot is final or claimed.
    pub(super) fn for_slot(
        &self,
        worker: &Worker<'_>,
        entry: Entry,
        gives_way: bool,
    ) -> Result<Outcome, Interrupt> {
        let condvar = Condvar::default();
        let mut blocked =
            self.list(worker, &condvar, if gives_way { Want::Turn(entry) } else { Want::Slot(entry) });
        let mut has_slept = false;
        let outcome = loop {
            let me = position(&blocked, worker);
            match (entry.state_for_waiter(), blocked[me].verdict) {
                (State::Done, _) => break Ok(Outcome::Over),
                (_, Some(verdict)) => break Err(verdict),
                _ if worker.crew.control.is_stopped() => break Err(Interrupt::Stop),
                (State::Empty, _) if !gives_way && entry.claim() => break Ok(Outcome::Claimed),
                (State::Empty, _) if !gives_way => {}
                (State::Empty, _) if blocked.iter().all(|it| it.wants != Want::Slot(entry)) => {
                    break Ok(Outcome::Over);
                }
                _ if !std::mem::replace(&mut has_slept, true) => break_cycles(&mut blocked, me),
                _ => blocked = sync::wait(&condvar, blocked),
            }
        };
        self.unlist(blocked, worker);
        let how = match outcome {
            Ok(_) => "waited for another thread",
            Err(Interrupt::Retreat(_)) => "retreats from a cycle across threads",
            Err(Interrupt::Stop) => "stops waiting",
        };
        tracing::debug!(attribute = entry.unit.label.name(), "{how}");
        outcome
    }

    /// Runs `join`, which blocks until the helpers of `job` have ended.
    pub(super) fn for_helpers(&self, worker: &Worker<'_>, job: JobId, join: impl FnOnce()) {
        let condvar = Condvar::default();
        let mut blocked = self.list(worker, &condvar, Want::Helpers(job));
        let me = position(&blocked, worker);
        break_cycles(&mut blocked, me);
        drop(blocked);
        join();
        self.unlist(self.blocked.lock(), worker);
    }

    fn list(&self, worker: &Worker<'_>, condvar: &Condvar, wants: Want) -> MutexGuard<'_, Vec<Blocked>> {
        let (helps, holdings, worker) = (worker.helps, worker.holdings(), std::ptr::from_ref(worker).cast());
        let mut blocked = self.blocked.lock();
        blocked.push(Blocked { worker, condvar, wants, helps, holdings, verdict: None });
        self.set_filter(&blocked);
        blocked
    }

    fn unlist(&self, mut blocked: MutexGuard<'_, Vec<Blocked>>, worker: &Worker<'_>) {
        let me = position(&blocked, worker);
        if let Want::Slot(entry) = blocked.remove(me).wants {
            blocked.iter().filter(|it| it.wants == Want::Turn(entry)).for_each(Blocked::notify);
        }
        self.set_filter(&blocked);
    }

    fn set_filter(&self, blocked: &[Blocked]) {
        let bits = blocked.iter().filter_map(Blocked::slot).fold(0, |bits, entry| bits | bit(entry));
        self.filter.store(bits, Ordering::Relaxed);
    }

    /// Wakes those who wait for a slot that its owner has just left.
    #[inline(always)]
    pub fn wake(&self, entry: Entry) {
        let filter = self.filter.load(Ordering::Relaxed);
        if filter != 0 {
            self.wake_some(filter, entry);
        }
    }

    #[inline(never)]
    fn wake_some(&self, filter: u64, entry: Entry) {
        if filter & bit(entry) != 0 {
            self.blocked.lock().iter().filter(|it| it.slot() == Some(entry)).for_each(Blocked::notify);
        }
    }

    pub(super) fn wake_all(&self) {
        self.blocked.lock().iter().for_each(Blocked::notify);
    }
}

fn position(blocked: &[Blocked], worker: &Worker<'_>) -> usize {
    blocked.iter().position(|it| std::ptr::addr_eq(it.worker, worker)).expect("the worker is listed")
}

/// Picks a worker to interrupt on each cycle through `last`.
///
/// That is a helper whose walk is waited for, if there is one, and otherwise the worker that has least to lose. So
/// slots only go from a smaller holding to a larger, which must end.
fn break_cycles(blocked: &mut [Blocked], last: usize) {
    let cycle = |blocked: &[Blocked]| {
        let mut path = vec![last];
        leads_back(blocked, &mut path, &mut vec![false; blocked.len()]).then_some(path)
    };
    while let Some(cycle) = cycle(blocked) {
        let edges =
            cycle.iter().zip(cycle.iter().cycle().skip(1)).filter(|(_, to)| blocked[**to].slot().is_some());
        let verdicts = edges.map(|(&from, &to)| (to, blocked[from].slot()));
        let (victim, wanted) = verdicts
            .min_by_key(|&(to, wanted)| (wanted.is_some(), blocked[to].holdings))
            .expect("helpers do not wait for their own walk");
        blocked[victim].verdict = Some(wanted.map_or(Interrupt::Stop, Interrupt::Retreat));
        blocked[victim].notify();
    }
}

/// Extends `path` to a cycle, if there is one.
fn leads_back(blocked: &[Blocked], path: &mut Vec<usize>, is_seen: &mut [bool]) -> bool {
    let from = &blocked[path[path.len() - 1]];
    for (next, _) in blocked.iter().enumerate().filter(|(_, to)| from.waits_for(to)) {
        if next == path[0] {
            return true;
        }
        if !std::mem::replace(&mut is_seen[next], true) {
            path.push(next);
            if leads_back(blocked, path, is_seen) {
                return true;
            }
            path.pop();
        }
    }
    false
}
