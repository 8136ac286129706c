//! An `Arc` that can make many clones with one atomic operation. One for each node would take a tenth of a parse.
//!
//! Invariant: the count is the number of handles, and of clones that [`Clones`] have paid for and not yet made.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ops::Deref;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU64, Ordering, fence};

/// How many clones are paid for at once. Even so, a count would take centuries to overflow.
const BATCH: u64 = 1 << 12;

pub(crate) struct Counted<T>(NonNull<(AtomicU64, T)>);

// SAFETY: as for `Arc`.
unsafe impl<T: Send + Sync> Send for Counted<T> {}
// SAFETY: as for `Arc`.
unsafe impl<T: Send + Sync> Sync for Counted<T> {}

impl<T> Counted<T> {
    pub fn new(value: T) -> Self {
        Self(NonNull::from(Box::leak(Box::new((AtomicU64::new(1), value)))))
    }

    #[inline]
    fn shared(&self) -> &(AtomicU64, T) {
        // SAFETY: this handle is counted, so the box is there.
        unsafe { self.0.as_ref() }
    }
}

impl<T> Deref for Counted<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.shared().1
    }
}

impl<T> Clone for Counted<T> {
    #[inline]
    fn clone(&self) -> Self {
        // Relaxed: this handle keeps the count above zero.
        self.shared().0.fetch_add(1, Ordering::Relaxed);
        Self(self.0)
    }
}

impl<T> Drop for Counted<T> {
    #[inline]
    fn drop(&mut self) {
        // Release, and Acquire in the last handle: every use of the value comes before it is dropped.
        if self.shared().0.fetch_sub(1, Ordering::Release) == 1 {
            fence(Ordering::Acquire);
            // SAFETY: this was the last handle.
            drop(unsafe { Box::from_raw(self.0.as_ptr()) });
        }
    }
}

/// Makes clones of a handle.
pub(crate) struct Clones<'c, T> {
    original: &'c Counted<T>,
    paid: Cell<u64>,
}

impl<'c, T> Clones<'c, T> {
    pub fn new(original: &'c Counted<T>) -> Self {
        Self { original, paid: Cell::new(0) }
    }

    #[inline]
    pub fn next(&self) -> Counted<T> {
        if self.paid.get() == 0 {
            // Relaxed, here and in `drop`: the original keeps the count above zero.
            self.original.shared().0.fetch_add(BATCH, Ordering::Relaxed);
            self.paid.set(BATCH);
        }
        self.paid.update(|paid| paid - 1);
        Counted(self.original.0)
    }
}

impl<T> Drop for Clones<'_, T> {
    fn drop(&mut self) {
        self.original.shared().0.fetch_sub(self.paid.get(), Ordering::Relaxed);
    }
}
