//! Where values are kept: in the node, in a table by arguments, or in a small memo that may forget.
//!
//! Invariant: a tree knows every cache that it has filled, so clearing visits nothing else.
#![allow(unsafe_code)]

pub(crate) mod recent;
pub(crate) mod slot;
pub(crate) mod table;

use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell, UnsafeCell};
use std::ptr::NonNull;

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
    filled: UnsafeCell<Vec<u32>>,
    layout: Cell<Option<&'static Layout>>,
    table: Untyped,
    recent: Untyped,
    /// Roughly how often the equations ran without a cache.
    pub runs: Cell<usize>,
}

impl Caches {
    pub fn new(attributes: usize) -> Self {
        Self { by_attribute: (0..attributes).map(|_| Cell::default()).collect(), used: RefCell::default() }
    }

    #[inline(always)]
    pub fn side(&self, attribute: usize) -> &Side {
        // SAFETY: the cell is set only while it is empty, and emptied only by `clear`.
        match unsafe { &*self.by_attribute[attribute].as_ptr() } {
            Some(side) => side,
            None => self.add_side(attribute),
        }
    }

    #[cold]
    #[inline(never)]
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

impl Side {
    #[inline(always)]
    fn note_filled(&self, node: &Raw, layout: &'static Layout) {
        self.layout.set(Some(layout));
        // SAFETY: this is the only use of the list through `&self`, and it runs no user code.
        unsafe { (*self.filled.get()).push(node.compress()) };
    }
}

impl Drop for Side {
    fn drop(&mut self) {
        let Some(layout) = self.layout.get() else { return };
        // SAFETY: a side is dropped only by `clear`, while its tree is alive and not borrowed.
        let entries = self.filled.get_mut().iter().map(|&node| unsafe { Entry::of(Raw::expand(node), layout) });
        // SAFETY: as above.
        unsafe { slot::discard_all(entries) };
    }
}

/// A slice that is made on first use, of a type that only its users know.
#[derive(Default)]
struct Untyped {
    /// The elements of `owner`, one load nearer.
    elements: Cell<Option<NonNull<[()]>>>,
    owner: OnceCell<Box<dyn Any>>,
}

impl Untyped {
    /// # Safety
    ///
    /// Every call on this value names the same `T`.
    #[inline(always)]
    unsafe fn get_or_init<T: Any>(&self, make: impl FnOnce() -> Vec<T>) -> &[T] {
        let elements = self.elements.get().unwrap_or_else(|| self.init(make));
        // SAFETY: these are the elements of a vector of `T`s that nothing changes.
        unsafe { std::slice::from_raw_parts(elements.cast().as_ptr(), elements.len()) }
    }

    #[cold]
    #[inline(never)]
    fn init<T: Any>(&self, make: impl FnOnce() -> Vec<T>) -> NonNull<[()]> {
        let owner: &Vec<T> = self.owner.get_or_init(|| Box::new(make())).downcast_ref().expect("it has one type");
        let elements = NonNull::slice_from_raw_parts(NonNull::from(&owner[..]).cast(), owner.len());
        self.elements.set(Some(elements));
        elements
    }
}
