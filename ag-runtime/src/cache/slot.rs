//! One value and its two state bits, in a node or in a table's row.
//!
//! Invariant: the slot holds a value exactly when its state is `Provisional` or `Done`. A `Done` value
//! does not move or change until an edit. Values are stored with their lifetime erased,
//! which `Cacheable` allows, and come back with the lifetime of the node that they are read through.

use std::hash::{Hash, Hasher};
use std::ptr::{self, with_exposed_provenance_mut as pointer};
use std::sync::atomic::{AtomicU32, Ordering};

use crate::attribute::parameters::Keyed;
use crate::attribute::results::Cacheable;
use crate::attribute::unit::{Equation, Known, OnCycle, Unit};
use crate::concurrent::worker::Worker;
use crate::sync::{self, Order};
use crate::track::{frame, recheck};
use crate::tree::local::Lane;
use crate::tree::node::{Owner, Raw};

/// The `Reader` of a unit that is cached in the node.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) unsafe fn inline<R: Cacheable>(
    unit: &'static Unit,
    node: &Raw,
    (): (),
    _: Option<Owner<'_>>,
) -> R::Out {
    // SAFETY: the node has the unit's slot.
    unsafe { read::<R>(node.address(), unit) }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum State {
    Empty = 0,
    /// The equation is running, and there is no value yet.
    Running = 1,
    /// The value rests on a fixed point that has not converged.
    Provisional = 2,
    Done = 3,
}

/// Offsets from the start of a node or a row.
#[derive(Clone, Copy)]
pub(crate) struct Offsets {
    pub state: usize,
    pub shift: u8,
    pub value: usize,
    /// Room for the slot's number in an unfinished fixed point.
    pub member: Option<usize>,
    /// For a row, its node and its arguments.
    pub row: Option<(usize, usize)>,
}

/// Runs the equation, or that of the start value, for the node or row at an address. Stores the value, and says
/// whether that is news.
pub(crate) type Run = unsafe fn(usize, &'static Unit, bool) -> bool;

/// The value, computed first if need be.
///
/// # Safety
///
/// `base` is a node or row with a slot of `unit`, in a tree that is borrowed for as long as the result is used.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) unsafe fn read<R: Cacheable>(base: usize, unit: &'static Unit) -> R::Out {
    // SAFETY: the caller's promise; and `demand` returns only with a value in the slot.
    unsafe {
        if unit.at.state(base, Order::Read.get()) != State::Done {
            (unit.miss)(base, unit);
            if unit.tracking.is_some() && unit.at.state(base, Ordering::Relaxed) == State::Done {
                frame::note_value(Entry { base, unit });
            }
        } else if unit.tracking.is_some() {
            frame::note_value(Entry { base, unit });
        }
        sync::reading(base + unit.at.value);
        R::lend(pointer(base + unit.at.value))
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) unsafe fn run_known<K: Known>(base: usize, unit: &'static Unit, is_start: bool) -> bool {
    let unit = K::unit(unit);
    // SAFETY: the caller's promise.
    unsafe { (unit.ops.run)(base, unit, is_start) }
}

/// The only typed code on the path of a cache miss.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) unsafe fn run<P: Keyed, R: Cacheable>(base: usize, unit: &'static Unit, is_start: bool) -> bool {
    let (entry, at) = (Entry { base, unit }, &unit.at);
    let (node, key) = (entry.node(), pointer(base + if let Some((_, key)) = at.row { key } else { 0 }));
    // SAFETY: the equations are of this signature. Without a row the key is `()`, which is anywhere.
    let new = unsafe {
        match unit.start {
            Some(start) if is_start => start.typed::<Equation<P::Args, R::Yield>>()(node, P::args(key)),
            Some(fallback) if unit.on_cycle == OnCycle::FallsBack => {
                let fixpoint = node.core().lane().fixpoint();
                let reads = fixpoint.reads();
                let value = unit.compute.typed::<Equation<P::Args, R::Yield>>()(node, P::args(key));
                // What it has read is unfinished only if that leads back here.
                let is_on_cycle = fixpoint.reads() != reads;
                if is_on_cycle {
                    fallback.typed::<Equation<P::Args, R::Yield>>()(node, P::args(key))
                } else {
                    value
                }
            }
            _ => unit.compute.typed::<Equation<P::Args, R::Yield>>()(node, P::args(key)),
        }
    };
    let (mut new, slot) = (R::keep(new, node, unit), pointer::<R::Kept>(base + at.value));
    // SAFETY: the state says whether the slot is full. The equation may have filled it by reading itself;
    // whatever borrowed that approximation ran inside the equation, and has returned (see `fixpoint`).
    unsafe {
        let is_same = unit.tracking.is_some() && recheck::compare(entry, ptr::from_mut(&mut new).cast());
        let state = entry.state();
        if state != State::Done {
            sync::writing(base + at.value);
        }
        let is_step = unit.on_cycle == OnCycle::Waits;
        let old = match state {
            State::Empty | State::Running => {
                slot.write(new);
                None
            }
            State::Provisional if is_step || entry.is_outdated_by(ptr::from_ref(&new).cast()) => {
                Some(slot.replace(new))
            }
            State::Provisional | State::Done => return false,
        };
        if unit.tracking.is_some() {
            recheck::note_stored(entry, is_same);
        }
        old.is_none() || !is_step
    }
}

impl Offsets {
    pub const NONE: Self = Self { state: 0, shift: 0, value: 0, member: None, row: None };

    #[inline]
    unsafe fn node<'t>(&self, base: usize) -> &'t Raw {
        // SAFETY: the caller's `base` is a node, or a row that holds the address of one.
        unsafe { Raw::at(self.row.map_or(base, |(node, _)| pointer::<usize>(base + node).read())) }
    }

    #[inline]
    unsafe fn state(&self, base: usize, order: Ordering) -> State {
        // SAFETY: the caller's `base` has a state byte here.
        self.decode(unsafe { sync::states(base + self.state) }.load(order))
    }

    #[inline(always)]
    fn decode(&self, states: u8) -> State {
        match states >> self.shift & 3 {
            0 => State::Empty,
            1 => State::Running,
            2 => State::Provisional,
            _ => State::Done,
        }
    }
}

/// An attribute instance's slot. It is used only while its tree is borrowed.
#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub base: usize,
    pub unit: &'static Unit,
}

impl PartialEq for Entry {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        (self.base, self.unit.id) == (other.base, other.unit.id)
    }
}

impl Eq for Entry {}

impl Hash for Entry {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.base, self.unit.id).hash(state);
    }
}

impl Entry {
    /// # Safety
    ///
    /// The record of `node` has the slot of `unit`.
    #[inline]
    pub unsafe fn of(node: &Raw, unit: &'static Unit) -> Self {
        Self { base: node.address(), unit }
    }

    #[inline]
    pub fn node<'t>(self) -> &'t Raw {
        // SAFETY: an entry names a live node or row.
        unsafe { self.unit.at.node(self.base) }
    }

    #[inline]
    pub fn is_circular(self) -> bool {
        self.unit.start.is_some()
    }

    /// For a thread that owns the slot, or has read its value.
    #[inline]
    pub fn state(self) -> State {
        // SAFETY: an entry names a live node or row.
        unsafe { self.unit.at.state(self.base, Ordering::Relaxed) }
    }

    #[inline(always)]
    fn states<'t>(self) -> &'t sync::AtomicU8 {
        // SAFETY: an entry names a live node or row.
        unsafe { sync::states(self.base + self.unit.at.state) }
    }

    /// Returns with a value in the slot, as reading it does.
    pub fn demand(self) {
        // SAFETY: an entry names a live node or row.
        unsafe {
            if self.unit.at.state(self.base, Order::Read.get()) != State::Done {
                (self.unit.miss)(self.base, self.unit);
            }
        }
    }

    /// Takes an empty slot for this worker.
    #[inline(always)]
    pub fn claim(self) -> bool {
        let at = &self.unit.at;
        let run =
            |states| (at.decode(states) == State::Empty).then(|| states | (State::Running as u8) << at.shift);
        self.states().fetch_update(Order::Claim.get(), Ordering::Relaxed, run).is_ok()
    }

    /// The state, read by a write. So the owner's next change either comes before, or sees the caller waiting.
    pub fn state_for_waiter(self) -> State {
        self.unit.at.decode(self.states().fetch_or(0, Order::Announce.and(Order::Awake)))
    }

    /// # Safety
    ///
    /// The invariant holds for the new state. `worker` is the thread's, and owns the slot.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub unsafe fn set_state(self, state: State, worker: Option<&Worker<'_>>) {
        // Relaxed: only this thread writes these two bits.
        let (old, shift) = (self.states().load(Ordering::Relaxed), self.unit.at.shift);
        let new = old & !(3 << shift) | (state as u8) << shift;
        match worker {
            None => self.states().store(new, Ordering::Relaxed),
            Some(_) if old == new => {}
            Some(worker) => {
                self.states().fetch_xor(old ^ new, Order::Publish.and(Order::Notice));
                if matches!(state, State::Empty | State::Done) {
                    worker.crew.control.waits.wake(self);
                }
            }
        }
    }

    /// Where this slot keeps its number in a fixed point, if it has room for one. Relaxed suffices: a thread
    /// believes the number only if its own list of members agrees.
    #[inline]
    pub fn member<'t>(self) -> Option<&'t AtomicU32> {
        // SAFETY: an entry names a live node or row, which has room there.
        self.unit.at.member.map(|offset| unsafe { &*pointer(self.base + offset) })
    }

    /// Runs the equation, and returns whether the slot has a new value.
    ///
    /// # Safety
    ///
    /// Nothing borrows a provisional value in the slot. If the state afterwards says that the slot is
    /// empty, the caller corrects that before any user code runs.
    #[inline]
    pub unsafe fn compute(self) -> bool {
        // SAFETY: the unit's function is for this kind of slot.
        unsafe { (self.unit.run)(self.base, self.unit, false) }
    }

    /// Like `compute`, for the start value of a circular attribute.
    pub unsafe fn start(self) {
        // SAFETY: the unit's function is for this kind of slot.
        unsafe { (self.unit.ops.run)(self.base, self.unit, true) };
    }

    /// Whether the approximation in the slot must make way for `new`, a value of the same type.
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn is_outdated_by(self, new: *const u8) -> bool {
        // A nested run has just computed the same, and its readers may hold nodes that it has built.
        if !self.is_circular() && !self.node().core().lane().fixpoint().is_stale(self) {
            return false;
        }
        match self.unit.ops.equal {
            // SAFETY: the caller's promise.
            Some(equal) => !unsafe { equal(pointer(self.base + self.unit.at.value), new) },
            None => self.unit.on_cycle != OnCycle::FallsBack,
        }
    }

    /// Whether this is the step of a rewrite, and a rule held when it last ran.
    pub fn has_result(self) -> bool {
        let is_full = matches!(self.state(), State::Provisional | State::Done);
        let slot = pointer::<Option<&Raw>>(self.base + self.unit.at.value);
        // SAFETY: a full slot of a step holds this type.
        self.unit.on_cycle == OnCycle::Waits && is_full && unsafe { slot.read() }.is_some()
    }

    /// Makes the value final.
    ///
    /// # Safety
    ///
    /// The slot holds a value, and is not `Done` yet. If it is tracked, it has been sealed.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub unsafe fn publish(self, lane: Lane<'_>) {
        // SAFETY: the caller's promise.
        unsafe { self.set_state(State::Done, lane.worker) };
        if self.unit.at.row.is_none() && self.unit.tracking.is_none() {
            lane.local.note_filled(self.node(), self.unit);
        }
    }

    /// The same for an instance that has read no approximation, and whose reads begin at `from` if it had a frame.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub unsafe fn finish(self, lane: Lane<'_>, from: Option<usize>) {
        if self.unit.tracking.is_some() {
            recheck::seal(self, lane, from);
        }
        // SAFETY: the caller's promise.
        unsafe { self.publish(lane) };
    }

    /// Drops the value, and leaves the state as it is.
    ///
    /// # Safety
    ///
    /// There is a value that nothing borrows, and the state does not say so by the time it is next read.
    #[inline]
    pub unsafe fn drop_value(self) {
        sync::writing(self.base + self.unit.at.value);
        // SAFETY: the caller's promise.
        self.unit.ops.drop.inspect(|drop| unsafe { drop(pointer(self.base + self.unit.at.value)) });
    }

    /// Empties a full slot. A worker keeps it if it is still running the equation further up.
    ///
    /// # Safety
    ///
    /// Nothing borrows the value. `worker` is as for `set_state`.
    #[inline]
    pub unsafe fn discard(self, worker: Option<&Worker<'_>>) {
        struct Free<'w>(Entry, Option<&'w Worker<'w>>);

        impl Drop for Free<'_> {
            #[inline]
            fn drop(&mut self) {
                let is_kept = self.1.is_some_and(|worker| worker.has_claimed(self.0));
                // SAFETY: the value is gone, even if dropping it has panicked.
                unsafe { self.0.set_state(if is_kept { State::Running } else { State::Empty }, self.1) };
            }
        }

        let _free = Free(self, worker);
        // SAFETY: the caller's promise. A value reads no node when it is dropped.
        unsafe { self.drop_value() };
    }
}

/// Empties all `entries`, even if dropping one value panics.
///
/// # Safety
///
/// As for `Entry::discard`.
pub(crate) unsafe fn discard_all(entries: impl Iterator<Item = Entry>, worker: Option<&Worker<'_>>) {
    struct Rest<'w, I: Iterator<Item = Entry>>(I, Option<&'w Worker<'w>>);

    impl<I: Iterator<Item = Entry>> Rest<'_, I> {
        fn discard(&mut self) {
            // SAFETY: the promise made to `discard_all`.
            self.0.by_ref().for_each(|entry| unsafe { entry.discard(self.1) });
        }
    }

    impl<I: Iterator<Item = Entry>> Drop for Rest<'_, I> {
        fn drop(&mut self) {
            self.discard();
        }
    }

    Rest(entries.fuse(), worker).discard();
}
