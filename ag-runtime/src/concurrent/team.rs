//! What a tree keeps of the threads that have shared it.
//!
//! Their memory and their cached values stay where they are. So nothing is copied when a context ends.

use std::cell::UnsafeCell;
use std::sync::OnceLock;

use crate::cache::table::SharedIndex;
use crate::sync::PerThread;
use crate::tree::Core;
use crate::tree::local::{Local, WithSides};

#[derive(Default)]
pub(crate) struct Team {
    locals: PerThread<Owned>,
    /// Emptied only while the tree is borrowed mutably.
    index: UnsafeCell<OnceLock<SharedIndex>>,
}

struct Owned(WithSides<Local>);

// SAFETY: while the tree is shared a local is used by its thread alone, and otherwise by the tree's owner. A
// context requires that what it holds is `Send`.
unsafe impl Send for Owned {}
// SAFETY: as above.
unsafe impl Sync for Owned {}

impl Team {
    pub fn locals(&self) -> impl Iterator<Item = &Local> {
        self.locals.iter().map(|local| &*local.0)
    }

    /// The rows that workers have added to tables.
    #[inline]
    pub fn index(&self) -> &OnceLock<SharedIndex> {
        // SAFETY: see the field.
        unsafe { &*self.index.get() }
    }

    /// # Safety
    ///
    /// Nothing borrows the tree.
    pub unsafe fn clear_index(&self) {
        // SAFETY: the caller's promise.
        unsafe { (*self.index.get()).take() };
    }
}

impl Core {
    /// Readies a tree that is borrowed mutably for other threads.
    pub(super) fn share(&self) {
        self.mark_pending();
        self.team.get_or_init(Box::default);
        self.is_shared.set(true);
    }

    /// Takes over what the other threads have left. They have all returned.
    pub(super) fn unshare(&self) {
        self.is_shared.set(false);
        for local in self.other_locals() {
            self.own.arena.absorb(&local.arena);
            self.own.derived.absorb(&local.derived);
            self.own.garbage.absorb(&local.garbage);
        }
    }

    /// The calling thread's local, while the tree is shared.
    pub(super) fn thread_local(&self) -> &Local {
        let team = self.team.get().expect("the tree is shared");
        &team.locals.get_or(|| Owned(Local::boxed(self.schema))).0
    }
}
