//! Keeps values through edits, in a grammar that has regions.
//!
//! A *region* is the nodes below one top, without the regions inside it. An edit drops all values of its region, so
//! reads within one need no record. Each finished instance writes a [`Record`](tape::Record) of its other reads, in
//! order: the words of components, and the records of instances that are in another region or have read one.
//!
//! Within one call into a region, all but the first few instances share a record (`group`).
//!
//! An edit follows an index from what it changes to the readers, and on to theirs (`mark`). It empties their slots and
//! sets the values aside, so the protocol of `eval/demand.rs` knows nothing of edits. When such an instance is next
//! demanded, it demands its inputs in the order read, and takes its old value back if none has changed (`recheck`).
//! See Hammer and others 2014, "Adapton: composable, demand-driven incremental computation".
//!
//! Invariant: a slot is `Done` exactly if its word names a valid record, and a valid record names only valid ones.
#![allow(unsafe_code)]

pub(crate) mod frame;
mod group;
mod index;
pub(crate) mod mark;
mod old;
pub(crate) mod origins;
pub(crate) mod recheck;
mod reclaim;
pub(crate) mod region;
mod tape;
mod trail;

use std::cell::{Cell, RefCell, UnsafeCell};
use std::ptr::with_exposed_provenance_mut as pointer;
use std::sync::atomic::{AtomicU32, Ordering};

use rustc_hash::FxHashMap;

use self::index::Index;
use self::old::Olds;
use self::origins::Origins;
pub(crate) use self::tape::Item;
use self::tape::Status;
use self::trail::Trail;
use crate::attribute::parameters::Keyed;
use crate::attribute::results::Cacheable;
use crate::cache::slot::{self, Entry};
use crate::cache::{Slots, table};
use crate::schema::{Room, Schema};
use crate::sync::{Mutex, Order};
use crate::token::EqFn;
use crate::tree::Core;
use crate::tree::local::Local;
use crate::value::Check;

/// What a unit with a cache has in a grammar with regions. All but `word` and `same` follow from its signature.
#[derive(Clone, Copy)]
pub struct Tracking {
    /// Where a slot has its word.
    word: usize,
    value: Room,
    /// Whether a new value can stand for an old one with the same nodes.
    same: Option<EqFn>,
    /// Shows the nodes in a value, and reads none.
    visit: unsafe fn(*const u8, Check<'_>),
    /// Its values are subtrees that it has built.
    derives: bool,
    pub(crate) rows: table::Owned,
    /// It has the parts of a collection, which are there to be kept one by one.
    pub(crate) is_part: bool,
}

impl Tracking {
    /// For a unit that is cached in a table, and whose values are not compared.
    pub const fn new<P: Keyed, R: Cacheable>() -> Self {
        unsafe fn visit<R: Cacheable>(value: *const u8, check: Check<'_>) {
            // SAFETY: the caller passes a cached value.
            R::visit(unsafe { &*value.cast() }, check);
        }

        let rows = table::Owned::new::<P::Key, R::Kept>();
        let (word, value, derives) = (rows.word, Room::of::<R::Kept>(), R::ALIKE.is_some());
        Self { word, value, same: R::ALIKE, visit: visit::<R>, derives, rows, is_part: false }
    }

    /// `word` is 0 unless it is cached in the node. `same` compares what equations yield.
    pub const fn with(mut self, word: usize, same: Option<EqFn>) -> Self {
        self.word = if word == 0 { self.word } else { word };
        self.same = if self.derives { self.same } else { same };
        self
    }

    pub const fn of_parts(mut self) -> Self {
        self.is_part = true;
        self
    }
}

/// A slot's record or anchor if it is `Done`, and otherwise its old value or 0.
#[repr(transparent)]
struct Word(AtomicU32);

impl Word {
    #[inline(always)]
    fn get(&self) -> u32 {
        self.0.load(Order::Read.get())
    }

    /// For an edit, or the slot's owner.
    #[inline(always)]
    fn set(&self, word: u32) {
        self.0.store(word, Ordering::Relaxed);
    }

    /// For a reader. Returns `new`, or the word that another has put there.
    fn exchange(&self, old: u32, new: u32) -> Result<u32, u32> {
        self.0.compare_exchange(old, new, Order::Publish.and(Order::Read), Order::Read.get()).map(|_| new)
    }
}

impl Entry {
    #[inline(always)]
    fn tracking(self) -> &'static Tracking {
        self.unit.tracking.expect("the grammar has regions")
    }

    #[inline(always)]
    fn word<'t>(self) -> &'t Word {
        // SAFETY: an entry names a live node or row, which has room there.
        unsafe { &*pointer(self.base + self.tracking().word) }
    }

    #[inline(always)]
    fn value(self) -> *mut u8 {
        pointer(self.base + self.unit.at.value)
    }
}

/// What has become of a tree's cached values through its edits. Each figure counts attribute instances, since the
/// tree was made. All are zero in a grammar without regions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reuse {
    /// Their region was edited and no other region had read them, or their node was deleted.
    pub dropped: u64,
    /// They were set aside, because they or their inputs may have changed.
    pub doubted: u64,
    /// Of the doubted, those that were asked for again and had no input changed, so that no equation ran.
    pub confirmed: u64,
    /// Those that ran again and came out equal, which spares their readers.
    pub unchanged: u64,
    /// Those that ran again and did not.
    pub changed: u64,
}

impl std::ops::Add for Reuse {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            dropped: self.dropped + other.dropped,
            doubted: self.doubted + other.doubted,
            confirmed: self.confirmed + other.confirmed,
            unchanged: self.unchanged + other.unchanged,
            changed: self.changed + other.changed,
        }
    }
}

/// What one thread keeps for a tree with regions. Workers use only their trail, and share the rest of the tree's own.
pub(crate) struct Regions {
    pub trail: Trail,
    index: Mutex<Index>,
    pub origins: Mutex<Origins>,
    /// Only an edit adds or removes one.
    olds: UnsafeCell<Olds>,
    /// The rows with a node in their arguments, by the word of its place.
    keyed: RefCell<FxHashMap<Item, Vec<Entry>>>,
    /// What marking has given up, since it may run no `Drop`.
    trash: RefCell<Vec<Box<dyn Trash>>>,
    /// How many edits have had an evaluation before them.
    revision: Cell<u64>,
    /// How large all this was at the first edit, or when it was last reclaimed.
    baseline: Cell<Option<usize>>,
}

trait Trash {}

impl<T> Trash for T {}

impl Regions {
    pub fn new(schema: &'static Schema) -> Self {
        let (index, origins, olds, keyed, trash, revision, baseline) = Default::default();
        Self { trail: Trail::new(schema), index, origins, olds, keyed, trash, revision, baseline }
    }

    /// Whether anything has been evaluated since the caches were cleared.
    #[inline]
    pub fn is_used(&self) -> bool {
        self.trail.has_run.get() || self.revision.get() > 0
    }

    fn discard(&self, value: impl Sized + 'static) {
        self.trash.borrow_mut().push(Box::new(value));
    }

    /// Takes over what a worker has left.
    pub fn absorb(&self, other: &Self) {
        self.trail.absorb(&other.trail, &mut self.index.lock());
    }

    /// Forgets everything. Dropping the result empties the slots.
    ///
    /// # Safety
    ///
    /// Nothing borrows the tree until the result is dropped, and no table is read again. `slots` is as for `clear_caches`.
    pub unsafe fn take(&self, slots: Slots) -> impl Sized + use<> {
        struct Full(Vec<Entry>);

        impl Drop for Full {
            fn drop(&mut self) {
                // SAFETY: the promise made to `take`.
                unsafe { slot::discard_all(self.0.drain(..), None) };
            }
        }

        let (mut index, mut full) = (std::mem::take(&mut *self.index.lock()), Vec::new());
        let matters = |entry: &Entry| slots == Slots::Reset || entry.unit.ops.drop.is_some();
        let tape = self.trail.take_tape(&mut index);
        for record in index.records().filter(|it| it.status().is_current()) {
            // SAFETY: the anchor goes with the tape.
            if let Some(group) = record.group().map(|group| unsafe { Box::from_raw(group) }) {
                full.extend(group.members(record, self.trail.schema, matters).inspect(|it| it.word().set(0)));
            }
            let Some(entry) = record.entry(self.trail.schema).filter(matters) else { continue };
            entry.word().set(0);
            full.extend((record.status() == Status::Valid).then_some(entry));
        }
        // SAFETY: the caller's promise.
        let olds = std::mem::take(unsafe { &mut *self.olds.get() });
        *self.origins.lock() = Origins::default();
        self.keyed.take();
        self.trail.has_run.take();
        self.trail.grouped.take();
        self.trail.fresh.take();
        self.revision.take();
        self.baseline.take();
        (Full(full), olds, self.trash.take(), self.trail.rows.take(), tape)
    }
}

impl Local {
    /// For a grammar that has regions.
    #[inline(always)]
    pub fn regions(&self) -> &Regions {
        self.regions.as_deref().expect("the grammar has regions")
    }
}

impl Core {
    pub fn reuse(&self) -> Reuse {
        self.local().regions.as_ref().map(|it| it.trail.reuse.get()).unwrap_or_default()
    }
}
