//! Tells code that has only a node of a shared tree what its thread may do there.
//!
//! Invariant: a thread touches a shared tree only while it has a seat for it: as a worker, or as a part's owner.

use std::cell::Cell;
use std::num::NonZeroU64;
use std::{iter, mem, ptr};

use super::parts::Part;
use super::worker::Worker;
use crate::sync;
use crate::tree::Core;
use crate::tree::local::Lane;

#[derive(Clone, Copy)]
struct Seat<'s> {
    core: &'s Core,
    lane: Lane<'s>,
    part: Option<&'s Part>,
    outer: &'s Option<Seat<'s>>,
}

sync::thread_local! {
    /// The seats further out are on the stack.
    static INNERMOST: Cell<Option<Seat<'static>>> = const { Cell::new(None) };
}

/// Runs `work` with a seat.
pub(super) fn take<R>(core: &Core, lane: Lane<'_>, part: Option<&Part>, work: impl FnOnce() -> R) -> R {
    struct Restore(Option<Seat<'static>>);

    impl Drop for Restore {
        fn drop(&mut self) {
            INNERMOST.with(|innermost| innermost.set(self.0));
        }
    }

    let outer = Restore(INNERMOST.with(Cell::get));
    // SAFETY: it is taken out again before this returns, and `seats` lends it for no longer.
    let seat =
        unsafe { mem::transmute::<Seat<'_>, Seat<'static>>(Seat { core, lane, part, outer: &outer.0 }) };
    INNERMOST.with(|innermost| innermost.set(Some(seat)));
    work()
}

/// The innermost comes first. What they refer to is used only within the runtime's current call.
#[inline(always)]
fn seats() -> impl Iterator<Item = Seat<'static>> {
    iter::successors(INNERMOST.with(Cell::get), |seat| *seat.outer)
}

fn of(core: &Core) -> Seat<'_> {
    let seat = seats().find(|seat| ptr::eq(seat.core, core));
    seat.unwrap_or_else(|| {
        panic!("a tree that has a context is used outside the closures that the context runs")
    })
}

#[inline(always)]
pub(crate) fn lane(core: &Core) -> Lane<'_> {
    #[cold]
    #[inline(never)]
    fn further_out(core: &Core) -> Lane<'_> {
        of(core).lane
    }

    match INNERMOST.with(Cell::get) {
        Some(Seat { core: innermost, lane, .. }) if ptr::eq(innermost, core) => lane,
        _ => further_out(core),
    }
}

/// The innermost worker of this thread on the tree, if it has one.
pub(super) fn worker(core: &Core) -> Option<&Worker<'_>> {
    seats().find(|seat| ptr::eq(seat.core, core))?.lane.worker
}

/// Whether any context that this thread works for has been stopped. If not, stopping one closes the present window.
pub(crate) fn is_stopped() -> bool {
    seats()
        .filter_map(|seat| seat.lane.worker)
        .any(|it| it.is_interrupted() || it.crew.control.is_stopped_by_now())
}

#[cold]
pub(crate) fn require_owner(serial: NonZeroU64) {
    let is_owner = seats().any(|seat| seat.part.is_some_and(|part| part.serial == serial));
    assert!(is_owner, "the view of a parallel edit is used by another thread");
}

impl Core {
    /// The subtree to which this thread is confined.
    #[inline]
    pub fn part(&self) -> Option<&Part> {
        if self.is_shared.get() { of(self).part } else { None }
    }
}
