//! What a tree keeps of the threads that have shared it.
//!
//! Their memory and their cached values stay where they are. So nothing is copied when a context ends.

use std::cell::UnsafeCell;
use std::sync::OnceLock;

use crate::attribute::unit::{Any, Known, Unit};
use crate::cache::table::SharedIndex;
use crate::eval::demand;
use crate::sync::PerThread;
use crate::tree::Core;
use crate::tree::local::{Local, WithSides};
use crate::tree::node::Grammar;

pub(crate) struct Team {
    misses: Misses,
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

/// By attribute, what a thread calls for a slot that has no final value.
pub struct Misses(Box<[Miss]>);

type Miss = fn(usize, &'static Unit, &Core);

impl Misses {
    /// Gives `unit` a function of its own.
    pub fn specialise<K: Known>(&mut self, unit: &Unit) {
        self.0[unit.id] = demand::shared::<K>;
    }
}

impl Team {
    /// # Safety
    ///
    /// The unit has a cache, in this tree's grammar.
    #[inline(always)]
    pub unsafe fn miss(&self, unit: &Unit) -> Miss {
        // SAFETY: the caller's promise.
        unsafe { *self.misses.0.get_unchecked(unit.id) }
    }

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
    pub unsafe fn take_index(&self) -> Option<SharedIndex> {
        // SAFETY: the caller's promise.
        unsafe { (*self.index.get()).take() }
    }
}

impl Core {
    /// `G` is the tree's grammar.
    pub(super) fn form_team<G: Grammar>(&self) {
        self.team.get_or_init(|| {
            let mut misses = Misses(vec![demand::shared::<Any> as Miss; G::SCHEMA.cached].into());
            G::specialise(&mut misses);
            Box::new(Team { misses, locals: PerThread::default(), index: UnsafeCell::default() })
        });
    }

    /// Opens a tree that has a team, and is borrowed mutably, to other threads.
    pub(super) fn share(&self) {
        self.mark_pending();
        self.is_shared.set(true);
    }

    /// Takes over what the other threads have left. They have all returned.
    pub(super) fn unshare(&self) {
        self.is_shared.set(false);
        for local in self.other_locals() {
            self.own.arena.absorb(&local.arena);
            self.own.derived.absorb(&local.derived);
            self.own.garbage.absorb(&local.garbage);
            local.statuses.forget_pending();
        }
        if self.schema.has_regions {
            self.absorb_values();
        }
    }

    /// The calling thread's local, while the tree is shared.
    pub(super) fn thread_local(&self) -> &Local {
        let team = self.team.get().expect("the tree is shared");
        &team.locals.get_or(|| Owned(Local::boxed(self.schema))).0
    }
}
