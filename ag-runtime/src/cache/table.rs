//! The exact cache of an attribute with parameters: a row for each node and argument tuple.
//!
//! Invariant: rows never move and are never removed, so a borrowed value outlives later insertions.

use std::cell::{Cell, RefCell, UnsafeCell};
use std::hash::Hasher;
use std::mem::{self, MaybeUninit, offset_of};
use std::ptr::NonNull;

use hashbrown::HashTable;
use rustc_hash::FxHasher;
use typed_arena::Arena;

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
    let new = || Erased::new(Table::<P::Key, R::Kept>::new());
    // SAFETY: the unit has a side of its own, and the nodes in keys and values are all of this tree.
    let table: &Table<P::Key, R::Kept> =
        unsafe { &*node.core().rest(unit.id).table.get_or_init(new).0.cast() };
    let hash = hash::<P>(node, &args);
    let row = table
        .find(hash, node, |key| P::matches(key, &args))
        .unwrap_or_else(|| table.insert(hash, node, P::key(&args, Check::result(node, &unit.label))));
    // SAFETY: the unit has the offsets of such a row, which lives as long as the caches.
    unsafe { read::<R>(row.as_ptr().expose_provenance(), unit) }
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

struct Table<K, V> {
    index: RefCell<HashTable<Indexed<K, V>>>,
    rows: Arena<Row<K, V>>,
}

/// A row with its hash, so that growing the index reads no row and runs no user code.
type Indexed<K, V> = (u64, NonNull<Row<K, V>>);

struct Row<K, V> {
    node: usize,
    key: K,
    state: Cell<u8>,
    member: Cell<u32>,
    value: UnsafeCell<MaybeUninit<V>>,
}

impl<K, V> Table<K, V> {
    fn new() -> Self {
        Self { index: RefCell::default(), rows: Arena::new() }
    }

    #[inline]
    fn find(&self, hash: u64, node: &Raw, matches: impl Fn(&K) -> bool) -> Option<NonNull<Row<K, V>>> {
        let is_it = |&(other, row): &Indexed<K, V>| {
            // SAFETY: the row is in `rows`, and only its cells change.
            let row = unsafe { row.as_ref() };
            other == hash && row.node == node.address() && matches(&row.key)
        };
        self.index.borrow().find(hash, is_it).map(|&(_, row)| row)
    }

    fn insert(&self, hash: u64, node: &Raw, key: K) -> NonNull<Row<K, V>> {
        let (state, member) = (Cell::new(State::Empty as u8), Cell::new(0));
        let value = UnsafeCell::new(MaybeUninit::uninit());
        let row = NonNull::from(self.rows.alloc(Row { node: node.address(), key, state, member, value }));
        self.index.borrow_mut().insert_unique(hash, (hash, row), |&(hash, _)| hash);
        row
    }
}

impl<K, V> Drop for Row<K, V> {
    fn drop(&mut self) {
        if mem::needs_drop::<V>() && self.state.get() == State::Done as u8 {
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
