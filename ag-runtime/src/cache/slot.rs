//! One value and its two state bits, in a node or in a table's row.
//!
//! Invariant: the slot holds a value exactly when its state is `Provisional` or `Done`. A `Done` value
//! does not move or change until the caches are cleared. Values are stored with their lifetime erased,
//! which `Cacheable` allows, and come back with the lifetime of the node that they are read through.

use std::ptr::{self, with_exposed_provenance_mut as pointer};

use crate::attribute::parameters::Keyed;
use crate::attribute::results::Cacheable;
use crate::attribute::unit::{Equation, Known, OnCycle, Unit};
use crate::eval::demand::demand;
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
        if unit.at.state(base) != State::Done {
            (unit.miss)(base, unit);
        }
        R::lend(pointer(base + unit.at.value))
    }
}

/// When optimising, the common path of `demand` is inlined here, and a known unit's offsets become constants.
#[inline(never)]
pub(crate) unsafe fn miss<K: Known>(base: usize, unit: &'static Unit) {
    demand(Entry { base, unit: K::unit(unit) });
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
                let reads = node.core().evaluator.fixpoint.reads();
                let value = unit.compute.typed::<Equation<P::Args, R::Yield>>()(node, P::args(key));
                // What it has read is unfinished only if that leads back here.
                let is_on_cycle = node.core().evaluator.fixpoint.reads() != reads;
                if is_on_cycle {
                    fallback.typed::<Equation<P::Args, R::Yield>>()(node, P::args(key))
                } else {
                    value
                }
            }
            _ => unit.compute.typed::<Equation<P::Args, R::Yield>>()(node, P::args(key)),
        }
    };
    let (new, slot) = (R::keep(new, node, unit), pointer::<R::Kept>(base + at.value));
    // SAFETY: the state says whether the slot is full. The equation may have filled it by reading itself;
    // whatever borrowed that approximation ran inside the equation, and has returned (see `fixpoint`).
    unsafe {
        match entry.state() {
            State::Empty | State::Running => slot.write(new),
            State::Provisional if unit.on_cycle == OnCycle::Waits => {
                drop(slot.replace(new));
                return false;
            }
            State::Provisional if entry.is_outdated_by(ptr::from_ref(&new).cast()) => drop(slot.replace(new)),
            State::Provisional | State::Done => return false,
        }
    }
    true
}

impl Offsets {
    pub const NONE: Self = Self { state: 0, shift: 0, value: 0, member: None, row: None };

    #[inline]
    unsafe fn node<'t>(&self, base: usize) -> &'t Raw {
        // SAFETY: the caller's `base` is a node, or a row that holds the address of one.
        unsafe { Raw::at(self.row.map_or(base, |(node, _)| pointer::<usize>(base + node).read())) }
    }

    #[inline]
    unsafe fn state(&self, base: usize) -> State {
        // SAFETY: the caller's `base` has a state byte here.
        match unsafe { pointer::<u8>(base + self.state).read() } >> self.shift & 3 {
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

    #[inline]
    pub fn state(self) -> State {
        // SAFETY: an entry names a live node or row.
        unsafe { self.unit.at.state(self.base) }
    }

    /// # Safety
    ///
    /// The invariant holds for the new state.
    #[inline]
    pub unsafe fn set_state(self, state: State) {
        let (byte, shift) = (pointer::<u8>(self.base + self.unit.at.state), self.unit.at.shift);
        // SAFETY: an entry names a live node or row.
        unsafe { *byte = *byte & !(3 << shift) | (state as u8) << shift };
    }

    /// Where this slot keeps its number in a fixed point, if it has room for one.
    #[inline]
    pub fn member(self) -> Option<*mut u32> {
        self.unit.at.member.map(|offset| pointer(self.base + offset))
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
        if !self.is_circular() && !self.node().core().evaluator.fixpoint.is_stale(self) {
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
    /// The slot holds a value, and is not `Done` yet.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub unsafe fn publish(self) {
        // SAFETY: the caller's promise.
        unsafe { self.set_state(State::Done) };
        if self.unit.at.row.is_none() {
            self.node().core().note_filled(self.node(), self.unit);
        }
    }

    /// Empties the slot.
    ///
    /// # Safety
    ///
    /// Nothing borrows the value.
    #[inline]
    pub unsafe fn discard(self) {
        let was_full = matches!(self.state(), State::Provisional | State::Done);
        // SAFETY: the value is dropped once, and only if there is one.
        unsafe {
            self.set_state(State::Empty);
            if let Some(drop) = self.unit.ops.drop.filter(|_| was_full) {
                drop(pointer(self.base + self.unit.at.value));
            }
        }
    }
}

/// Empties all `entries`, even if dropping one value panics.
///
/// # Safety
///
/// Nothing borrows their values.
pub(crate) unsafe fn discard_all(entries: impl Iterator<Item = Entry>) {
    struct Rest<I: Iterator<Item = Entry>>(I);

    impl<I: Iterator<Item = Entry>> Rest<I> {
        fn discard(&mut self) {
            // SAFETY: the promise made to `discard_all`.
            self.0.by_ref().for_each(|entry| unsafe { entry.discard() });
        }
    }

    impl<I: Iterator<Item = Entry>> Drop for Rest<I> {
        fn drop(&mut self) {
            self.discard();
        }
    }

    Rest(entries.fuse()).discard();
}
