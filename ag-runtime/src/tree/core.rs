//! The part of a tree that all its nodes can reach.
//!
//! Invariant: a [`Core`] is followed in its allocation by a [`Side`] for each cached attribute, so that a
//! cache miss finds its side at a constant offset.

use std::alloc::{self, Layout};
use std::cell::{Cell, RefCell};
use std::ops::Deref;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicU64, Ordering};

use super::arena::Arena;
use super::derived::Derived;
use super::status::Statuses;
use crate::cache::Side;
use crate::edit::delete::Garbage;
use crate::eval::{Evaluator, Limits};
use crate::schema::Schema;

pub(crate) struct Core {
    /// Never given to another tree.
    pub serial: u64,
    pub schema: &'static Schema,
    pub limits: Cell<Limits>,
    pub evaluator: Evaluator,
    pub arena: Arena,
    pub statuses: Statuses,
    pub garbage: Garbage,
    pub derived: Derived,
    /// The attributes whose side is in use.
    pub used_sides: RefCell<Vec<usize>>,
}

const _: () = assert!(align_of::<Side>() <= align_of::<Core>());

impl Core {
    /// # Safety
    ///
    /// `attribute` is the id of a unit with a cache, in this tree's grammar.
    #[inline]
    pub unsafe fn side(&self, attribute: usize) -> &Side {
        debug_assert!(attribute < self.schema.cached);
        let sides = ptr::with_exposed_provenance::<Side>(ptr::from_ref(self).addr() + size_of::<Self>());
        // SAFETY: the invariant, and the caller's promise.
        unsafe { &*sides.add(attribute) }
    }
}

/// Owns a core. Nodes find it by address, so it is only ever shared.
pub(super) struct CoreBox(NonNull<Core>);

impl CoreBox {
    pub fn new(schema: &'static Schema) -> Self {
        static SERIALS: AtomicU64 = AtomicU64::new(0);
        crate::eval::stack::allow_for(schema);
        // Relaxed: only distinctness matters.
        let (serial, arena) = (SERIALS.fetch_add(1, Ordering::Relaxed), Arena::new(schema));
        let (limits, evaluator, statuses, garbage, derived, used_sides) = Default::default();
        // SAFETY: the layout is not empty, and starts with room for a core. Zeros are unused sides.
        unsafe {
            let core = NonNull::new(alloc::alloc_zeroed(layout(schema)).cast::<Core>());
            let core = core.unwrap_or_else(|| alloc::handle_alloc_error(layout(schema)));
            core.write(Core {
                serial,
                schema,
                limits,
                evaluator,
                arena,
                statuses,
                garbage,
                derived,
                used_sides,
            });
            core.expose_provenance();
            Self(core)
        }
    }
}

fn layout(schema: &Schema) -> Layout {
    let size = size_of::<Core>() + schema.cached * size_of::<Side>();
    Layout::from_size_align(size, align_of::<Core>()).expect("a grammar has few attributes")
}

impl Deref for CoreBox {
    type Target = Core;

    #[inline]
    fn deref(&self) -> &Core {
        // SAFETY: the core is freed only by `drop`.
        unsafe { self.0.as_ref() }
    }
}

impl Drop for CoreBox {
    /// The sides own nothing by now, as the tree has cleared its caches.
    fn drop(&mut self) {
        // SAFETY: nothing borrows the core any more. It is moved out first, as dropping a token may panic.
        drop(unsafe {
            let core = self.0.read();
            alloc::dealloc(self.0.as_ptr().cast(), layout(core.schema));
            core
        });
    }
}
