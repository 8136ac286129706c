//! The exact cache of an attribute with parameters: a row for each node and argument tuple.
//!
//! Invariant: rows never move and only an edit removes one, so a borrowed value outlives later insertions. The table
//! does not know their type, so that its code is not instantiated for each signature.
//!
//! Workers keep their rows in tables of their own, but list them in one index that all share. They only read the
//! tree's own index. So each row is in one index, and a look-up tries both.

use std::alloc::Layout;
use std::cell::{Cell, RefCell, UnsafeCell};
use std::hash::Hasher;
use std::mem::{self, MaybeUninit, offset_of};
use std::ptr::with_exposed_provenance_mut as pointer;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use bumpalo::Bump;
use dashmap::DashMap;
use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHasher};

use super::Erased;
use super::slot::{Entry, Offsets, State, read};
use crate::attribute::parameters::Keyed;
use crate::attribute::results::Cacheable;
use crate::attribute::unit::Unit;
use crate::sync;
use crate::tree::Core;
use crate::tree::local::Local;
use crate::tree::node::{Owner, Raw};
use crate::value::{Check, Found};

/// The `Reader` of a unit that is cached in a table.
pub(crate) unsafe fn table<P: Keyed, R: Cacheable>(
    unit: &'static Unit,
    node: &Raw,
    args: P::Args,
    _: Option<Owner<'_>>,
) -> R::Out {
    let (core, hash) = (node.core(), hash::<P>(node, &args));
    let is_it = |row: usize| {
        // SAFETY: all rows of the table have this type, and only their cells change.
        let row = unsafe { &*pointer::<Row<P::Key, R::Kept>>(row) };
        row.node == node.address() && P::matches(&row.key, &args)
    };
    let make = |table: &Table| {
        let key = P::key(&args, Check::result(node, &unit.label));
        match unit.tracking {
            None => table.add::<P::Key, R::Kept>(node, key),
            Some(_) => OwnedRow::add::<P, R::Kept>(node, unit, key, hash),
        }
    };
    // SAFETY: the unit has a side of its own.
    let row = unsafe {
        Table::find(core.home(), unit, hash, &is_it)
            .unwrap_or_else(|| find_or_add(core, unit, hash, &is_it, &make))
    };
    // SAFETY: the unit has the offsets of such a row, which lives as long as the caches.
    unsafe { read::<R>(row, unit) }
}

/// The rows of workers, by hash, attribute, and how many others had the same before.
pub(crate) type SharedIndex = DashMap<(u64, u32, u32), usize, FxBuildHasher>;

/// For a row that is not in the tree's own index. No lock is held while `is_it` or `make` run user code.
///
/// # Safety
///
/// The unit has a side in this tree.
unsafe fn find_or_add(
    core: &Core,
    unit: &Unit,
    hash: u64,
    is_it: &dyn Fn(usize) -> bool,
    make: &dyn Fn(&Table) -> usize,
) -> usize {
    let lane = core.lane();
    // SAFETY: the caller's promise.
    let table = unsafe { lane.local.rest(unit.id) }.table.get_or_init(Table::default);
    let index = core.team.get().map(|team| team.index());
    let keys = (0..).map(|rank| (hash, unit.id as u32, rank));
    if let Some(index) = index.filter(|_| lane.worker.is_some()) {
        let (index, mut own) = (index.get_or_init(SharedIndex::default), None);
        for key in keys {
            let known = index.get(&key).map(|row| *row);
            let row = known.unwrap_or_else(|| {
                let own = *own.get_or_insert_with(|| make(table));
                *index.entry(key).or_insert(own)
            });
            if Some(row) == own || is_it(row) {
                return row;
            }
        }
        unreachable!("the keys do not end");
    }
    let shared = index
        .and_then(OnceLock::get)
        .and_then(|index| keys.map_while(|key| index.get(&key).map(|row| *row)).find(|&row| is_it(row)));
    shared.unwrap_or_else(|| {
        let row = make(table);
        table.list(hash, row);
        row
    })
}

/// The hash of an attribute instance.
#[inline]
pub(super) fn hash<P: Keyed>(node: &Raw, args: &P::Args) -> u64 {
    let mut hasher = FxHasher::default();
    P::hash(args, &mut hasher);
    // The node is known last, after a climb, so it takes the fewest steps. The high bits serve tables.
    let node = u64::from(node.compress());
    hasher.finish().wrapping_add(node ^ node.wrapping_mul(0x9E37_79B9_7F4A_7C15) << 32)
}

#[derive(Default)]
pub(super) struct Table {
    /// The address of each row with its hash, so that growing reads no row and runs no user code.
    index: RefCell<HashTable<(u64, usize)>>,
    /// The rows that own something. They are dropped before their room.
    owners: RefCell<Vec<Erased>>,
    room: Bump,
}

struct Row<K, V> {
    node: usize,
    key: K,
    state: Cell<u8>,
    member: Cell<u32>,
    value: UnsafeCell<MaybeUninit<V>>,
}

impl Table {
    /// # Safety
    ///
    /// The unit has a side in `local`.
    #[inline]
    unsafe fn find(local: &Local, unit: &Unit, hash: u64, is_it: &dyn Fn(usize) -> bool) -> Option<usize> {
        // SAFETY: the caller's promise.
        let index = &unsafe { local.used_rest(unit.id) }?.table.get()?.index;
        // Workers cannot count borrows, so none is held while the user's `Eq` runs.
        let nth = |rank: usize| {
            // SAFETY: nothing else runs on this thread meanwhile, and other threads only read.
            let rows = unsafe { &*index.as_ptr() }.iter_hash(hash);
            rows.filter(|&&(other, _)| other == hash).nth(rank).map(|&(_, row)| row)
        };
        (0..).map_while(nth).find(|&row| is_it(row))
    }

    fn list(&self, hash: u64, row: usize) {
        self.index.borrow_mut().insert_unique(hash, (hash, row), |&(hash, _)| hash);
    }

    /// A new row, which is in no index yet.
    fn add<K, V>(&self, node: &Raw, key: K) -> usize {
        unsafe fn drop_row<K, V>(row: *mut ()) {
            // SAFETY: the table passes each row back, once.
            unsafe { row.cast::<Row<K, V>>().drop_in_place() };
        }

        let drop = if const { mem::needs_drop::<(K, V)>() } { Some(drop_row::<K, V> as _) } else { None };
        let row = self.room(Layout::new::<Row<K, V>>(), drop);
        // SAFETY: that is room for a row, and nothing has run since.
        unsafe { pointer::<Row<K, V>>(row).write(Row::new(node, key)) };
        row
    }

    /// The address of a new row, which the caller writes next.
    fn room(&self, layout: Layout, drop: Option<unsafe fn(*mut ())>) -> usize {
        let row = self.room.alloc_layout(layout).as_ptr().expose_provenance();
        self.owners.borrow_mut().extend(drop.map(|drop| Erased(pointer(row), drop)));
        row
    }
}

impl<K, V> Row<K, V> {
    fn new(node: &Raw, key: K) -> Self {
        let (state, member) = (Cell::new(State::Empty as u8), Cell::new(0));
        Self { node: node.address(), key, state, member, value: UnsafeCell::new(MaybeUninit::uninit()) }
    }
}

impl<K, V> Drop for Row<K, V> {
    fn drop(&mut self) {
        // SAFETY: these are the row's state bits. Relaxed: no other thread has the tree.
        if unsafe { sync::states(self.state.as_ptr().expose_provenance()) }.load(Ordering::Relaxed)
            == State::Done as u8
        {
            // SAFETY: the slot is full. None is provisional, as no equation is running.
            unsafe { self.value.get_mut().assume_init_drop() };
        }
    }
}

pub(crate) const fn offsets<K, V>() -> Offsets {
    Offsets {
        state: offset_of!(Row<K, V>, state),
        shift: 0,
        value: offset_of!(Row<K, V>, value),
        member: Some(offset_of!(Row<K, V>, member)),
        row: Some((offset_of!(Row<K, V>, node), offset_of!(Row<K, V>, key))),
    }
}

/// In a grammar with regions a row has an allocation of its own, so that it can be freed alone.
#[repr(C)]
struct Marked<K, V> {
    row: Row<K, V>,
    mark: Mark,
}

struct Mark {
    hash: u64,
    word: AtomicU32,
    is_removed: Cell<bool>,
}

/// What depends on the type of such rows.
#[derive(Clone, Copy)]
pub(crate) struct Owned {
    pub word: usize,
    mark: usize,
    free: unsafe fn(usize),
}

impl Owned {
    pub const fn new<K, V>() -> Self {
        let mark = offset_of!(Marked<K, V>, mark);
        // SAFETY: an `OwnedRow` passes its address, once.
        let free = |row| drop(unsafe { Box::from_raw(pointer::<Marked<K, V>>(row)) });
        Self { word: mark + offset_of!(Mark, word), mark, free }
    }
}

pub(crate) struct OwnedRow(Entry);

impl OwnedRow {
    /// Like `Table::add`.
    fn add<P: Keyed, V>(node: &Raw, unit: &'static Unit, key: P::Key, hash: u64) -> usize {
        let found = Found::default();
        // SAFETY: the check ends before the key is moved.
        P::check(&unsafe { P::args(&key) }, Check::collecting(node, &unit.label, &found));
        let mark = Mark { hash, word: AtomicU32::new(0), is_removed: Cell::new(false) };
        let base =
            Box::into_raw(Box::new(Marked::<_, V> { row: Row::new(node, key), mark })).expose_provenance();
        node.core().lane().trail().note_row(Self(Entry { base, unit }), found);
        base
    }

    pub fn entry(&self) -> Entry {
        self.0
    }
}

impl Drop for OwnedRow {
    fn drop(&mut self) {
        // SAFETY: the function is that of the row's type.
        self.0.unit.tracking.inspect(|it| unsafe { (it.rows.free)(self.0.base) });
    }
}

fn mark<'t>(entry: Entry) -> Option<&'t Mark> {
    // SAFETY: an entry names a live row, which has a mark there if it is tracked.
    entry.unit.at.row.and(entry.unit.tracking).map(|it| unsafe { &*pointer(entry.base + it.rows.mark) })
}

/// Whether the arguments of this instance may hold nodes that are gone.
pub(crate) fn is_removed(entry: Entry) -> bool {
    mark(entry).is_some_and(|mark| mark.is_removed.get())
}

/// Takes a row out of the index, if it is there.
///
/// # Safety
///
/// It is a row of the tree that has `local` as its own, which is borrowed mutably.
pub(crate) unsafe fn remove(local: &Local, row: Entry) {
    let Some(Mark { hash, is_removed, .. }) = mark(row) else { return };
    is_removed.set(true);
    // SAFETY: the caller's promise.
    if let Some(table) = unsafe { local.used_rest(row.unit.id) }.and_then(|rest| rest.table.get()) {
        _ = table.index.borrow_mut().find_entry(*hash, |it| it.1 == row.base).map(|it| it.remove());
    }
}

/// Lists the rows of workers in the tree's own tables.
///
/// # Safety
///
/// They are of the tree that has `local` as its own, and outlive its tables.
pub(crate) unsafe fn adopt(local: &Local, rows: SharedIndex) {
    for ((hash, unit, _), row) in rows {
        // SAFETY: the caller's promise.
        unsafe { local.rest(unit as usize) }.table.get_or_init(Table::default).list(hash, row);
    }
}
