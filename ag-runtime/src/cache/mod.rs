//! Where values are kept: in the node, in a table by arguments, or in a small memo that may forget.
//!
//! Invariant: a tree knows every cache that it has filled, so clearing visits nothing else.
#![allow(unsafe_code)]

pub(crate) mod recent;
pub(crate) mod slot;
pub(crate) mod table;

use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};
use std::ptr::{self, NonNull};

use self::slot::{Entry, Layout};
use crate::tree::Core;
use crate::tree::node::Raw;

/// What a tree keeps for one cached attribute, outside its nodes. All zeros is an unused one.
pub(crate) struct Side {
    /// For an attribute cached in the node, the free part of the last chunk of its log.
    log: [Cell<*mut u32>; 2],
    /// For one with a memo, the lines of `Rest::memo`.
    lines: Cell<Option<NonNull<[()]>>>,
    rest: Cell<Option<Box<Rest>>>,
}

/// The part of a [`Side`] that the common paths do not need.
#[derive(Default)]
pub(crate) struct Rest {
    /// The nodes whose own slot holds a final value, in chunks that are filled through `Side::log`.
    log: RefCell<Vec<Vec<u32>>>,
    layout: Cell<Option<&'static Layout>>,
    table: OnceCell<Box<dyn Any>>,
    memo: OnceCell<Box<dyn Any>>,
    /// Roughly how often the equations ran without a cache.
    pub runs: Cell<usize>,
}

impl Core {
    /// # Safety
    ///
    /// `attribute` is the `ID` of a `Cached` attribute of this tree's grammar.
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

    /// Notes that `node` has a final value in its slot of this layout.
    #[inline(always)]
    fn note_filled(&self, node: &Raw, layout: &'static Layout) {
        // SAFETY: a layout is that of a `Cached` attribute, and `next` is before the end of a chunk.
        unsafe {
            let [next, end] = &self.side(layout.id).log;
            if next == end {
                self.extend_log(layout);
            }
            next.get().write(node.compress());
            next.set(next.get().add(1));
        }
    }

    #[cold]
    #[inline(never)]
    fn extend_log(&self, layout: &'static Layout) {
        // SAFETY: a layout is that of a `Cached` attribute.
        let (side, rest) = unsafe { (self.side(layout.id), self.rest(layout.id)) };
        rest.layout.set(Some(layout));
        let mut log = rest.log.borrow_mut();
        let mut chunk = vec![0; 8 << log.len().min(9)];
        side.log[0].set(chunk.as_mut_ptr());
        side.log[1].set(chunk.as_mut_ptr().wrapping_add(chunk.len()));
        log.push(chunk);
    }

    /// The lines of an attribute's memo, made on first use.
    ///
    /// # Safety
    ///
    /// `attribute` is as for `rest`, and every call for it names the same `T`.
    #[inline(always)]
    unsafe fn lines<T: Any>(&self, attribute: usize, make: impl FnOnce() -> Vec<T>) -> &[T] {
        #[cold]
        #[inline(never)]
        fn init<T: Any>(side: &Side, rest: &Rest, make: impl FnOnce() -> Vec<T>) -> NonNull<[()]> {
            let memo: &Vec<T> =
                rest.memo.get_or_init(|| Box::new(make())).downcast_ref().expect("it has one type");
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

    /// Drops every cached value, even if dropping one panics.
    ///
    /// # Safety
    ///
    /// Nothing borrows the tree. With `Slots::Abandon`, no slot is read again.
    pub unsafe fn clear_caches(&self, slots: Slots) {
        let take = |attribute: usize| {
            // SAFETY: `rest` has used this side.
            let side = unsafe { self.side(attribute) };
            let mut rest = side.rest.take()?;
            let [next, end] = side.log.each_ref().map(|cell| cell.replace(ptr::null_mut()).addr());
            side.lines.set(None);
            if let Some(last) = rest.log.get_mut().last_mut() {
                last.truncate(last.len() - (end - next) / size_of::<u32>());
            }
            rest.layout.set(rest.layout.get().filter(|layout| slots == Slots::Reset || layout.needs_drop()));
            Some(rest)
        };
        drop(self.used_sides.take().into_iter().map(take).collect::<Vec<_>>());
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
        let Some(layout) = self.layout.get() else { return };
        let filled = self.log.get_mut().iter().flatten();
        // SAFETY: this is dropped only by `clear_caches`, while the tree is alive and not borrowed.
        unsafe { slot::discard_all(filled.map(|&node| Entry::of(Raw::expand(node), layout))) };
    }
}
