//! The part of a tree that all its nodes can reach.
//!
//! Invariant: while a tree is shared, nothing writes to a core but through its atomics and locks, and each thread
//! has a [`Local`] of its own.

use std::cell::{Cell, OnceCell};
use std::mem::offset_of;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use super::local::{Lane, Local, WithSides};
use crate::concurrent::seat;
use crate::concurrent::team::Team;
use crate::eval::Limits;
use crate::schema::Schema;

#[repr(C)]
pub(crate) struct Core {
    /// Never given to another tree.
    pub serial: u64,
    pub schema: &'static Schema,
    pub limits: Cell<Limits>,
    /// Whether a status of this tree may be other than zero. Nothing is freed before that.
    pub(super) has_statuses: AtomicBool,
    /// Whether a [`Context`](crate::Context) has the tree.
    pub is_shared: Cell<bool>,
    /// Whether the team may have cached values.
    pub has_shared_values: Cell<bool>,
    /// What other threads have added, from the first context on.
    pub team: OnceCell<Box<Team>>,
    pub own: Local,
}

const _: () = assert!(offset_of!(Core, own) + size_of::<Local>() == size_of::<Core>());

impl Core {
    pub(super) fn new(schema: &'static Schema) -> WithSides<Self> {
        static SERIALS: AtomicU64 = AtomicU64::new(0);
        crate::eval::stack::allow_for(schema);
        // Relaxed: only distinctness matters.
        let (serial, own) = (SERIALS.fetch_add(1, Ordering::Relaxed), Local::new(schema));
        let (limits, has_statuses, is_shared, has_shared_values, team) = Default::default();
        let core = Self { serial, schema, limits, has_statuses, is_shared, has_shared_values, team, own };
        // SAFETY: a core ends with its local.
        unsafe { WithSides::new(core, schema) }
    }

    /// How this thread works on the tree.
    #[inline(always)]
    pub fn lane(&self) -> Lane<'_> {
        if self.is_shared.get() { seat::lane(self) } else { Lane::alone(&self.own) }
    }

    #[inline(always)]
    pub fn local(&self) -> &Local {
        self.lane().local
    }

    /// The local that has the roots. Workers have the tree's own, and only read it.
    #[inline]
    pub fn home(&self) -> &Local {
        let lane = self.lane();
        if lane.worker.is_some() { &self.own } else { lane.local }
    }

    /// Those of the threads that have shared the tree. None of them is at work.
    pub fn other_locals(&self) -> impl Iterator<Item = &Local> {
        self.team.get().into_iter().flat_map(|team| team.locals())
    }

    /// How many records are in use, without those that other threads are adding.
    pub fn nodes(&self) -> usize {
        let lane = self.lane();
        let added = if self.is_shared.get() { lane.local.arena.nodes().max(0) } else { 0 };
        (self.own.arena.nodes() + added) as usize
    }
}

impl Drop for Core {
    fn drop(&mut self) {
        if self.has_statuses() {
            self.other_locals().chain([&self.own]).for_each(|local| local.arena.clear_statuses());
        }
    }
}
