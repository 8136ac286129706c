//! Tells code that has only a node of a shared tree what its thread may do there.
//!
//! Invariant: a thread touches a shared tree only while it has a seat for it. Seats live on the stack.

use std::cell::Cell;
use std::num::NonZeroU64;
use std::ptr;

use super::parts::Part;
use super::worker::Worker;
use crate::sync;
use crate::tree::Core;
use crate::tree::local::{Lane, Local};

#[derive(Clone, Copy)]
pub(super) enum Role<'s> {
    /// It evaluates, beside others.
    Worker(&'s Worker<'s>),
    /// It has one subtree to itself.
    Owner(&'s Part),
}

struct Seat<'s> {
    core: &'s Core,
    local: &'s Local,
    role: Role<'s>,
    outer: *const Seat<'static>,
}

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        INNERMOST.with(|innermost| innermost.set(self.outer));
    }
}

sync::thread_local! {
    static INNERMOST: Cell<*const Seat<'static>> = const { Cell::new(ptr::null()) };
}

/// Runs `work` with a seat.
pub(super) fn take<R>(core: &Core, local: &Local, role: Role<'_>, work: impl FnOnce() -> R) -> R {
    let seat = Seat { core, local, role, outer: INNERMOST.with(Cell::get) };
    INNERMOST.with(|innermost| innermost.set(ptr::from_ref(&seat).cast()));
    work()
}

/// The innermost seat that `is_it` accepts. The caller uses it only until it returns.
#[inline(always)]
fn find<'s>(is_it: impl Fn(&Seat<'_>) -> bool) -> Option<&'s Seat<'s>> {
    // SAFETY: the list leads up the stack.
    let at = |seat: *const Seat<'static>| unsafe { seat.cast::<Seat<'s>>().as_ref() };
    let mut seat = at(INNERMOST.with(Cell::get))?;
    while !is_it(seat) {
        seat = at(seat.outer)?;
    }
    Some(seat)
}

#[inline(always)]
fn of(core: &Core) -> &Seat<'_> {
    find(|seat| ptr::eq(seat.core, core)).unwrap_or_else(|| outside())
}

#[cold]
fn outside() -> ! {
    panic!("a tree that has a context is used outside the closures that the context runs")
}

#[inline]
pub(crate) fn lane(core: &Core) -> Lane<'_> {
    let seat = of(core);
    Lane { local: seat.local, worker: if let Role::Worker(worker) = seat.role { Some(worker) } else { None } }
}

#[cold]
pub(crate) fn require_owner(serial: NonZeroU64) {
    let seat = find(|seat| matches!(seat.role, Role::Owner(part) if part.serial == serial));
    assert!(seat.is_some(), "the view of a parallel edit is used by another thread");
}

impl Core {
    /// The subtree to which this thread is confined.
    #[inline]
    pub fn part(&self) -> Option<&Part> {
        #[inline(never)]
        fn shared(core: &Core) -> Option<&Part> {
            if let Role::Owner(part) = of(core).role { Some(part) } else { None }
        }

        if self.is_shared.get() { shared(self) } else { None }
    }
}
