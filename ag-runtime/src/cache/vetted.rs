//! The `Arc`s in cached values that are known to hold no foreign node.
//!
//! Values share most of a persistent set, so checking each in full would take more time than building it.
//!
//! Invariant: a listed allocation has a `Weak` here, so that it is neither changed nor used again.

use std::cell::{Cell, RefCell};
use std::mem;
use std::sync::{Arc, Weak};

use rustc_hash::FxHashMap;

/// This many bytes are checked faster than they are looked up.
const SMALL: usize = 128;

#[derive(Default)]
pub(crate) struct Vetted {
    by_address: RefCell<FxHashMap<usize, Box<dyn Pin>>>,
    /// How many were in use when the others were last dropped.
    kept: Cell<usize>,
}

trait Pin {
    fn is_in_use(&self) -> bool;
}

impl<T: ?Sized> Pin for Weak<T> {
    fn is_in_use(&self) -> bool {
        self.strong_count() > 0
    }
}

impl Vetted {
    /// Calls `check`, which does not return if it finds a fault, unless it has passed this allocation before.
    pub fn check<T: ?Sized>(&self, arc: &Arc<T>, check: impl FnOnce()) {
        let address = Arc::as_ptr(arc).addr();
        if Arc::strong_count(arc) == 1 || size_of_val::<T>(arc) <= SMALL && !mem::needs_drop::<T>() {
            return check();
        }
        if !self.by_address.borrow().contains_key(&address) {
            check();
            // SAFETY: a `Weak` reads nothing of its `T`.
            self.add(address, unsafe {
                mem::transmute::<Box<dyn Pin + '_>, Box<dyn Pin>>(Box::new(Arc::downgrade(arc)))
            });
        }
    }

    pub fn clear(&self) {
        self.by_address.take();
        self.kept.take();
    }

    fn add(&self, address: usize, pin: Box<dyn Pin>) {
        let mut by_address = self.by_address.borrow_mut();
        if by_address.len() > 2 * self.kept.get() {
            by_address.retain(|_, pin| pin.is_in_use());
            self.kept.set(by_address.len());
        }
        by_address.insert(address, pin);
    }
}
