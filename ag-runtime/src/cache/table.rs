//! The exact cache of an attribute with parameters: a row for each node and argument tuple.
//!
//! Invariant: rows never move and are never removed, so a borrowed value outlives later insertions. The table
//! does not know their type, so that its code is not instantiated for each signature.

use std::alloc::Layout;
use std::cell::{Cell, RefCell, UnsafeCell};
use std::hash::Hasher;
use std::mem::{self, MaybeUninit, offset_of};
use std::ptr::with_exposed_provenance_mut as pointer;

use bumpalo::Bump;
use hashbrown::HashTable;
use rustc_hash::FxHasher;

use super::Erased;
use super::slot::{Offsets, State, read};
use crate::attribute::parameters::Keyed;
use crate::attribute::results::Cacheable;
use crate::attribute::unit::Unit;
use crate::tree::node::{Owner, Raw};
use crate::value::Check;

/// The `Reader` of a unit that is cached in a table.
pub(crate) unsafe fn table<P: Keyed, R: Cacheable>(
    unit: &'static Unit,
    node: &Raw,
    args: P::Args,
    _: Option<Owner<'_>>,
) -> R::Out {
    // SAFETY: the unit has a side of its own.
    let (table, hash) = (unsafe { Table::of(unit, node) }, hash::<P>(node, &args));
    let is_it = |row: usize| {
        // SAFETY: all rows of the table have this type, and only their cells change.
        let row = unsafe { &*pointer::<Row<P::Key, R::Kept>>(row) };
        row.node == node.address() && P::matches(&row.key, &args)
    };
    let row = match table.find(hash, &is_it) {
        Some(row) => row,
        None => table.insert::<P::Key, R::Kept>(hash, node, P::key(&args, Check::result(node, &unit.label))),
    };
    // SAFETY: the unit has the offsets of such a row, which lives as long as the caches.
    unsafe { read::<R>(row, unit) }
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
    /// The unit has a side in the tree of `node`.
    #[inline]
    unsafe fn of<'t>(unit: &Unit, node: &'t Raw) -> &'t Self {
        // SAFETY: the caller's promise.
        unsafe { node.core().rest(unit.id) }.table.get_or_init(Self::default)
    }

    #[inline]
    fn find(&self, hash: u64, is_it: &dyn Fn(usize) -> bool) -> Option<usize> {
        self.index.borrow().find(hash, |&(other, row)| other == hash && is_it(row)).map(|&(_, row)| row)
    }

    fn insert<K, V>(&self, hash: u64, node: &Raw, key: K) -> usize {
        unsafe fn drop_row<K, V>(row: *mut ()) {
            // SAFETY: the table passes each row back, once.
            unsafe { row.cast::<Row<K, V>>().drop_in_place() };
        }

        let drop = if const { mem::needs_drop::<(K, V)>() } { Some(drop_row::<K, V> as _) } else { None };
        let (row, value) =
            (self.add(hash, Layout::new::<Row<K, V>>(), drop), UnsafeCell::new(MaybeUninit::uninit()));
        let (state, member) = (Cell::new(State::Empty as u8), Cell::new(0));
        // SAFETY: that is room for a row, and nothing has run since.
        unsafe { pointer::<Row<K, V>>(row).write(Row { node: node.address(), key, state, member, value }) };
        row
    }

    /// The address of a new row, which the caller writes next.
    fn add(&self, hash: u64, layout: Layout, drop: Option<unsafe fn(*mut ())>) -> usize {
        let row = self.room.alloc_layout(layout).as_ptr().expose_provenance();
        self.index.borrow_mut().insert_unique(hash, (hash, row), |&(hash, _)| hash);
        self.owners.borrow_mut().extend(drop.map(|drop| Erased(pointer(row), drop)));
        row
    }
}

impl<K, V> Drop for Row<K, V> {
    fn drop(&mut self) {
        if self.state.get() == State::Done as u8 {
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
