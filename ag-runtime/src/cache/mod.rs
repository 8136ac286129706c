//! Where values are kept: in the node, in a table by arguments, or in a small memo that may forget.
//!
//! Invariant: a tree knows every cache that it has filled, so clearing visits nothing else.
#![allow(unsafe_code)]

mod log;
pub(crate) mod recent;
pub(crate) mod slot;
pub(crate) mod table;
pub(crate) mod vetted;

use std::cell::{Cell, OnceCell, RefCell};
use std::ptr::NonNull;

use self::log::{Cursor, Log};
use self::slot::Entry;
use self::table::Table;
use crate::attribute::unit::Unit;
use crate::tree::Core;
use crate::tree::local::Local;
use crate::tree::node::Raw;

/// What a tree keeps for one cached attribute, outside its nodes. All zeros is an unused one.
pub(crate) struct Side {
    /// For an attribute cached in the node, the end of `Rest::log`.
    cursor: Cursor,
    /// For one with a memo, the lines of `Rest::memo`.
    lines: Cell<Option<NonNull<[()]>>>,
    rest: Cell<Option<Box<Rest>>>,
}

/// The part of a [`Side`] that the common paths do not need.
#[derive(Default)]
pub(crate) struct Rest {
    log: RefCell<Log>,
    /// Whose slots the nodes in the log have filled.
    unit: Cell<Option<&'static Unit>>,
    table: OnceCell<Table>,
    memo: OnceCell<Erased>,
    /// Roughly how often the equations ran without a cache, or the most there is once they have one.
    pub runs: Cell<usize>,
}

/// An owned value whose type, with the lifetimes in it, only its user knows.
struct Erased(*mut (), unsafe fn(*mut ()));

impl Erased {
    fn new<T>(value: T) -> Self {
        // SAFETY: `drop` passes the pointer back, once.
        Self(Box::into_raw(Box::new(value)).cast(), |it| drop(unsafe { Box::from_raw(it.cast::<T>()) }))
    }
}

impl Drop for Erased {
    fn drop(&mut self) {
        // SAFETY: the function is that of the type. A key or a value reads no node when it is dropped.
        unsafe { (self.1)(self.0) };
    }
}

impl Local {
    /// # Safety
    ///
    /// `attribute` is the id of a unit with a cache, in this tree's grammar.
    #[inline]
    pub unsafe fn rest(&self, attribute: usize) -> &Rest {
        // SAFETY: the caller's promise. The cell is set only while it is empty, and emptied only by
        // `clear_caches`.
        unsafe {
            let cell = &self.side(attribute).rest;
            if (*cell.as_ptr()).is_none() {
                cell.set(Some(Box::default()));
                self.used_sides.borrow_mut().push(attribute);
            }
            (*cell.as_ptr()).as_deref().unwrap_unchecked()
        }
    }

    /// Like `rest`, but it changes nothing, so that workers can call it on the tree's own local.
    #[inline]
    unsafe fn used_rest(&self, attribute: usize) -> Option<&Rest> {
        // SAFETY: as for `rest`.
        unsafe { (*self.side(attribute).rest.as_ptr()).as_deref() }
    }

    /// Notes that `node` has a final value in its slot of `unit`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn note_filled(&self, node: &Raw, unit: &'static Unit) {
        // SAFETY: a unit with slots has a side. Closing a log leaves its cursor full.
        unsafe {
            let cursor = &self.side(unit.id).cursor;
            if cursor.is_full() {
                self.extend_log(unit, node.core());
            }
            cursor.push(node.compress());
        }
    }

    #[cold]
    #[inline(never)]
    fn extend_log(&self, unit: &'static Unit, core: &Core) {
        // SAFETY: a unit with slots has a side.
        let (side, rest) = unsafe { (self.side(unit.id), self.rest(unit.id)) };
        rest.unit.set(Some(unit));
        rest.log.borrow_mut().extend(&side.cursor, core);
    }

    /// The lines of an attribute's memo, made on first use.
    ///
    /// # Safety
    ///
    /// `attribute` is as for `rest`, and every call for it names the same `T`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn lines<T>(&self, attribute: usize, make: impl FnOnce() -> Vec<T>) -> &[T] {
        #[cold]
        #[inline(never)]
        unsafe fn init<T>(side: &Side, rest: &Rest, make: impl FnOnce() -> Vec<T>) -> NonNull<[()]> {
            // SAFETY: the promise made to `lines`.
            let memo: &Vec<T> = unsafe { &*rest.memo.get_or_init(|| Erased::new(make())).0.cast() };
            let lines = NonNull::slice_from_raw_parts(NonNull::from(&memo[..]).cast(), memo.len());
            side.lines.set(Some(lines));
            lines
        }

        // SAFETY: the caller's promise. These are the elements of a vector of `T`s that nothing resizes.
        unsafe {
            let side = self.side(attribute);
            let lines = side.lines.get().unwrap_or_else(|| init(side, self.rest(attribute), make));
            std::slice::from_raw_parts(lines.cast().as_ptr(), lines.len())
        }
    }

    /// Takes the memos, and what else is not tracked. A meter that has not run out starts again.
    pub fn take_memos(&self) -> impl Sized + use<> {
        self.vetted.clear();
        let take = |&attribute: &usize| {
            // SAFETY: `rest` has used this side.
            let side = unsafe { self.side(attribute) };
            let mut rest = side.rest.take()?;
            rest.runs.update(|runs| if runs == usize::MAX { runs } else { 0 });
            let memo = rest.memo.take();
            side.lines.set(None);
            side.rest.set(Some(rest));
            memo
        };
        Vec::from_iter(self.used_sides.borrow().iter().filter_map(take))
    }

    /// Takes what the sides own. Dropping that empties the slots.
    fn take_sides(&self, slots: Slots) -> impl Iterator<Item = Box<Rest>> {
        self.vetted.clear();
        self.used_sides.take().into_iter().filter_map(move |attribute| {
            // SAFETY: `rest` has used this side.
            let side = unsafe { self.side(attribute) };
            let mut rest = side.rest.take()?;
            side.lines.set(None);
            rest.log.get_mut().close(&side.cursor);
            rest.unit.update(|unit| unit.filter(|unit| slots == Slots::Reset || unit.ops.drop.is_some()));
            Some(rest)
        })
    }
}

impl Core {
    /// In a grammar with regions, makes the values of the workers the tree's own. They have all returned.
    pub fn absorb_values(&self) {
        let Some(team) = self.team.get().filter(|_| self.has_shared_values.get()) else { return };
        self.has_shared_values.set(false);
        // SAFETY: no worker reads the index, and the rows are absorbed next.
        unsafe { team.take_index().into_iter().for_each(|rows| table::adopt(&self.own, rows)) };
        let mut memos = Vec::new();
        for local in team.locals() {
            local.evaluator.clear();
            self.own.regions().absorb(local.regions());
            memos.extend(local.take_sides(Slots::Reset));
        }
    }

    /// Drops every value that the editing thread or any worker has cached, even if dropping one panics.
    ///
    /// # Safety
    ///
    /// Nothing borrows the tree, or the part whose owner has `local`. With `Slots::Abandon`, no slot is read again.
    pub unsafe fn clear_caches(&self, local: &Local, slots: Slots) {
        if local.regions.is_some() {
            self.absorb_values();
        }
        // SAFETY: the caller's promise; the tables go next.
        let _tracked = local.regions.as_ref().map(|regions| unsafe { regions.take(slots) });
        let mut taken = Vec::from_iter(local.take_sides(slots));
        if let Some(team) = self.team.get().filter(|_| self.has_shared_values.get()) {
            self.has_shared_values.set(false);
            // SAFETY: no tree has parts and shared values at once.
            unsafe { team.take_index() };
            for local in team.locals() {
                local.evaluator.clear();
                taken.extend(local.take_sides(slots));
            }
        }
    }
}

/// What clearing does with the slots whose values need no drop.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Slots {
    Reset,
    Abandon,
}

impl Drop for Rest {
    fn drop(&mut self) {
        let Some(unit) = self.unit.get() else { return };
        // SAFETY: this is dropped only by `clear_caches`, which has closed the log, while the tree is alive and
        // not borrowed.
        unsafe {
            slot::discard_all(self.log.get_mut().nodes().map(|node| Entry::of(Raw::expand(node), unit)), None)
        };
    }
}
