//! What one thread keeps for a tree: its memory, its caches outside the nodes, and its unfinished work.
//!
//! Invariant: a [`Local`] is followed in its allocation by a [`Side`] for each cached attribute, so that a
//! cache miss finds its side at a constant offset.

use std::alloc::{self, Layout};
use std::cell::RefCell;
use std::ops::Deref;
use std::ptr::{self, NonNull};

use super::arena::Arena;
use super::derived::Derived;
use super::status::Statuses;
use crate::cache::Side;
use crate::cache::vetted::Vetted;
use crate::concurrent::worker::Worker;
use crate::edit::delete::Garbage;
use crate::eval::Evaluator;
use crate::schema::Schema;
use crate::track::Regions;

pub(crate) struct Local {
    pub evaluator: Evaluator,
    pub arena: Arena,
    pub statuses: Statuses,
    pub garbage: Garbage,
    pub derived: Derived,
    pub vetted: Vetted,
    pub regions: Option<Box<Regions>>,
    /// The attributes whose side is in use.
    pub used_sides: RefCell<Vec<usize>>,
}

const _: () = assert!(align_of::<Side>() <= align_of::<Local>());

impl Local {
    pub(super) fn new(schema: &'static Schema) -> Self {
        let (evaluator, statuses, garbage, derived, vetted, used_sides) = Default::default();
        let regions = schema.has_regions.then(|| Box::new(Regions::new(schema)));
        Self { evaluator, arena: Arena::new(schema), statuses, garbage, derived, vetted, regions, used_sides }
    }

    pub fn boxed(schema: &'static Schema) -> WithSides<Self> {
        // SAFETY: it is a local.
        unsafe { WithSides::new(Self::new(schema), schema) }
    }

    /// # Safety
    ///
    /// `attribute` is the id of a unit with a cache, in this tree's grammar.
    #[inline]
    pub unsafe fn side(&self, attribute: usize) -> &Side {
        debug_assert!(attribute < self.arena.schema.cached);
        let sides = ptr::with_exposed_provenance::<Side>(ptr::from_ref(self).addr() + size_of::<Self>());
        // SAFETY: the invariant, and the caller's promise.
        unsafe { &*sides.add(attribute) }
    }
}

/// A thread's local, and its part in a concurrent evaluation. Without a worker, no other thread reaches its nodes.
#[derive(Clone, Copy)]
pub(crate) struct Lane<'t> {
    pub local: &'t Local,
    pub worker: Option<&'t Worker<'t>>,
}

impl<'t> Lane<'t> {
    #[inline(always)]
    pub fn alone(local: &'t Local) -> Self {
        Self { local, worker: None }
    }
}

/// Owns a `T` and the sides after it. Others find it by address, so it is only ever shared.
pub(crate) struct WithSides<T>(NonNull<T>, Layout);

impl<T> WithSides<T> {
    /// # Safety
    ///
    /// `value` ends with a local.
    pub(super) unsafe fn new(value: T, schema: &Schema) -> Self {
        let size = size_of::<T>() + schema.cached * size_of::<Side>();
        let layout = Layout::from_size_align(size, align_of::<T>()).expect("a grammar has few attributes");
        // SAFETY: the layout is not empty, and starts with room for a `T`. Zeros are unused sides.
        unsafe {
            let start = NonNull::new(alloc::alloc_zeroed(layout).cast::<T>());
            let start = start.unwrap_or_else(|| alloc::handle_alloc_error(layout));
            start.write(value);
            start.expose_provenance();
            Self(start, layout)
        }
    }

    /// A second handle, which is not to be dropped.
    ///
    /// # Safety
    ///
    /// It is not used after this one is dropped.
    pub unsafe fn alias(&self) -> Self {
        Self(self.0, self.1)
    }
}

impl<T> Deref for WithSides<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: it is freed only by `drop`.
        unsafe { self.0.as_ref() }
    }
}

impl<T> Drop for WithSides<T> {
    /// The sides own nothing by now, as the tree has cleared its caches.
    fn drop(&mut self) {
        // SAFETY: nothing borrows the value any more. It is moved out first, as dropping a token may panic.
        drop(unsafe {
            let value = self.0.read();
            alloc::dealloc(self.0.as_ptr().cast(), self.1);
            value
        });
    }
}
