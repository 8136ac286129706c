//! The exact cache of an attribute with parameters: a row for each node and argument tuple.
//!
//! Invariant: rows never move and are never removed, so a borrowed value outlives later insertions.

use std::cell::{Cell, RefCell, UnsafeCell};
use std::hash::Hasher;
use std::marker::PhantomData;
use std::mem::{self, MaybeUninit, offset_of};
use std::ptr::{self, NonNull};

use hashbrown::HashTable;
use rustc_hash::FxHasher;
use typed_arena::Arena;

use super::slot::{Cached, Home, Offsets, State, read};
use crate::attribute::{Args, Key, Keyed, Out, Params, Signature, Yield};
use crate::tree::node::{Raw, raw};
use crate::value::Check;

/// Reads an attribute that is cached in a table.
pub fn table<'t: 'a, 'a, A: Cached>(node: &'t A::Host, args: Args<'t, 'a, A::Sig>) -> Out<'t, A::Sig> {
    let node = raw(node);
    // SAFETY: `Cached` gives this attribute a side of its own. The cast restores the lifetime of the nodes
    // in keys and values, which are all of this tree.
    let table: &Table<Key<'t, A::Sig>, Yield<'t, A::Sig>> = unsafe {
        let new = || Box::new(Table::<Key<'static, A::Sig>, Yield<'static, A::Sig>>::new()) as _;
        &*ptr::from_ref(&**node.core().rest(A::ID).table.get_or_init(new)).cast()
    };
    let hash = hash::<A::Sig>(node, &args);
    let row = table
        .find(hash, node, |key| Params::<A>::matches(key, &args))
        .unwrap_or_else(|| table.insert(hash, node, Params::<A>::key(&args, Check::result(node, A::LABEL))));
    // SAFETY: the row has the layout of `Rows<A>`, and lives as long as the caches.
    unsafe { read::<Rows<A>>(row.as_ptr().expose_provenance()) }
}

/// The hash of an attribute instance.
#[inline]
pub(super) fn hash<'t: 'a, 'a, S: Signature<Params: Keyed>>(node: &Raw, args: &Args<'t, 'a, S>) -> u64 {
    let mut hasher = FxHasher::default();
    S::Params::hash(args, &mut hasher);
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

struct Rows<A>(PhantomData<A>);

type RowOf<S> = Row<Key<'static, S>, Yield<'static, S>>;

impl<A: Cached> Home for Rows<A> {
    type Of = A;
    const AT: Offsets = Offsets {
        state: offset_of!(RowOf<A::Sig>, state),
        shift: 0,
        value: offset_of!(RowOf<A::Sig>, value),
        member: Some(offset_of!(RowOf<A::Sig>, member)),
        row: Some((offset_of!(RowOf<A::Sig>, node), offset_of!(RowOf<A::Sig>, key))),
    };
}
