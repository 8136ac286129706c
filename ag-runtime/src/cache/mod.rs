//! Where values are kept: in the node, in a table by arguments, or in a small memo that may forget.
//!
//! Invariant: a tree knows every cache that it has filled, so clearing visits nothing else.
#![allow(unsafe_code)]

pub(crate) mod recent;
pub(crate) mod slot;
pub(crate) mod table;

use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};

use self::slot::{Entry, Layout};
use crate::tree::node::Raw;

/// What a tree keeps outside its nodes, by attribute.
pub(crate) struct Caches {
    by_attribute: Box<[Cell<Option<Box<Side>>>]>,
    /// The attributes that have a `Side`.
    used: RefCell<Vec<usize>>,
}

/// What a tree keeps for one attribute.
#[derive(Default)]
pub(crate) struct Side {
    /// The nodes whose own slot holds a final value, and where in them it is.
    filled: RefCell<Vec<u32>>,
    layout: Cell<Option<&'static Layout>>,
    table: OnceCell<Box<dyn Any>>,
    recent: OnceCell<Box<dyn Any>>,
    /// Roughly how often the equations ran without a cache.
    pub runs: Cell<usize>,
}

impl Caches {
    pub fn new(attributes: usize) -> Self {
        Self { by_attribute: (0..attributes).map(|_| Cell::default()).collect(), used: RefCell::default() }
    }

    #[inline]
    pub fn side(&self, attribute: usize) -> &Side {
        // SAFETY: the cell is set only while it is empty, and emptied only by `clear`.
        match unsafe { &*self.by_attribute[attribute].as_ptr() } {
            Some(side) => side,
            None => self.add_side(attribute),
        }
    }

    #[cold]
    fn add_side(&self, attribute: usize) -> &Side {
        self.by_attribute[attribute].set(Some(Box::default()));
        self.used.borrow_mut().push(attribute);
        self.side(attribute)
    }

    /// Empties every cache. If dropping a value panics, the others are still dropped.
    ///
    /// # Safety
    ///
    /// Nothing borrows the tree.
    pub unsafe fn clear(&self) {
        let sides = self.used.take().into_iter().map(|attribute| self.by_attribute[attribute].take());
        drop(sides.collect::<Vec<_>>());
    }
}

impl Drop for Side {
    fn drop(&mut self) {
        let Some(layout) = self.layout.get() else { return };
        // SAFETY: a side is dropped only by `clear`, while its tree is alive and not borrowed.
        let entries =
            self.filled.get_mut().iter().map(|&node| unsafe { Entry::of(Raw::expand(node), layout) });
        // SAFETY: as above.
        unsafe { slot::discard_all(entries) };
    }
}

/// The cache of type `T` in `cell`, made on first use.
///
/// # Safety
///
/// Every call for one cell names the same `T`.
#[inline(always)]
unsafe fn typed<T: Any>(cell: &OnceCell<Box<dyn Any>>, make: impl FnOnce() -> T) -> &T {
    let cache: &dyn Any = &**cell.get_or_init(|| Box::new(make()));
    debug_assert!(cache.is::<T>());
    // SAFETY: the caller's promise.
    unsafe { &*std::ptr::from_ref(cache).cast() }
}
