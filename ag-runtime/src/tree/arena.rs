//! Allocates a tree's records in slabs that never move, and reuses those that are freed.
//!
//! Invariant: the used part of a slab can be walked. Each word-aligned position in the walk starts a node,
//! a filler, or a zero word of padding, told apart by the first two bytes. A filler is a list's array, or a
//! record that is free or still being written. A record is only ever reused for its own class.

use std::alloc::Layout;
use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::ptr::with_exposed_provenance_mut as pointer;

use super::Core;
use super::free::{FreeLists, Shape};
use super::heap::{self, HUGE_PAGE, PAGE, Slab, WORD};
use crate::schema::{ClassInfo, Schema, TokenInfo};

const PADDING: u16 = 0;
pub(crate) const FILLER: u16 = u16::MAX;

/// As large as a node's header.
#[repr(C)]
struct Filler {
    mark: u16,
    /// How many words follow.
    words: u32,
}

pub(crate) struct Arena {
    pub(super) schema: &'static Schema,
    /// The free part of the last slab.
    next: Cell<usize>,
    end: Cell<usize>,
    /// Negative for a thread that has freed more than it has built.
    nodes: Cell<isize>,
    /// Each slab, with the end of its used part; for the last one that is `next`.
    slabs: RefCell<Vec<(Slab, usize)>>,
    free: RefCell<FreeLists>,
    /// The elements of lists that are still being built, innermost last.
    pub(super) pending: RefCell<Vec<u32>>,
}

impl Arena {
    pub(super) fn new(schema: &'static Schema) -> Self {
        let (next, end, nodes, slabs, free, pending) = Default::default();
        Self { schema, next, end, nodes, slabs, free, pending }
    }

    /// How many records are in use.
    pub fn nodes(&self) -> isize {
        self.nodes.get()
    }

    /// Takes over the count and the free lists of another arena of the tree.
    pub fn absorb(&self, other: &Self) {
        self.nodes.update(|nodes| nodes + other.nodes.take());
        self.free.borrow_mut().absorb(&mut other.free.borrow_mut());
    }

    pub fn clear_statuses(&self) {
        self.slabs.borrow_mut().iter_mut().for_each(|(slab, _)| slab.clear_statuses());
    }

    /// How much of its slabs the tree has used.
    pub fn bytes(&self) -> usize {
        self.slabs.borrow().iter().map(|(slab, _)| slab.bytes).sum::<usize>()
            - (self.end.get() - self.next.get())
    }

    /// The address of a record of `class`, which has `layout`. It is a filler until its class is written.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn record(&self, class: u16, layout: Layout, owner: &Core) -> usize {
        self.nodes.set(self.nodes.get() + 1);
        if owner.has_statuses() {
            self.record_again(class, layout, owner)
        } else {
            self.allocate(layout, owner)
        }
    }

    #[inline(never)]
    fn record_again(&self, class: u16, layout: Layout, owner: &Core) -> usize {
        let address = self.reuse(Shape::Record(class), owner).unwrap_or_else(|| self.allocate(layout, owner));
        owner.part().inspect(|part| part.add(heap::compress(address)));
        address
    }

    #[inline]
    fn reuse(&self, shape: Shape, owner: &Core) -> Option<usize> {
        let mut free = self.free.borrow_mut();
        let addresses = &mut free.of(shape).addresses;
        if addresses.is_empty() && owner.is_shared.get() {
            // SAFETY: nothing borrows the tree's own lists mutably while it is shared.
            addresses.extend(unsafe { &*owner.own.arena.free.as_ptr() }.lend(shape));
        }
        addresses.pop().map(heap::expand)
    }

    /// Drops the tokens of the node at `address`, and makes it a filler.
    ///
    /// # Safety
    ///
    /// It is a node of `class` that nothing names any more.
    #[inline]
    pub unsafe fn free_record(&self, address: usize, class: u16, is_reusable: bool) {
        let info = self.schema.class(class);
        // SAFETY: the caller's promise.
        unsafe { Self::abandon(address, info) };
        self.nodes.set(self.nodes.get() - 1);
        if is_reusable {
            self.free.borrow_mut().of(Shape::Record(class)).addresses.push(heap::compress(address));
        }
        // SAFETY: a filler keeps all but the header, and no walk will drop these tokens again.
        unsafe { drop_tokens(address, info.tokens) };
    }

    /// Makes the node at `address` a filler, without dropping its tokens.
    ///
    /// # Safety
    ///
    /// It is a node of this class, and is not read as one again.
    #[inline]
    pub unsafe fn abandon(address: usize, class: &ClassInfo) {
        // SAFETY: the caller's promise.
        unsafe { fill(address, class.layout.size()) };
    }

    /// The address of the first element of an array with room for at least `len` links, and any contents.
    pub fn array(&self, len: usize, owner: &Core) -> usize {
        // Four significant bits waste an eighth at most, and leave few sizes for the free lists.
        let capacity = len.next_multiple_of((len.next_power_of_two() / 16).max(1));
        if owner.has_statuses()
            && let Some(free) = self.reuse(Shape::Array(capacity), owner)
        {
            return free;
        }
        let layout =
            Layout::from_size_align(size_of::<Filler>() + capacity * WORD, WORD).expect("nodes are fewer");
        self.allocate(layout, owner) + size_of::<Filler>()
    }

    /// # Safety
    ///
    /// `array` was returned by [`array`](Self::array).
    #[inline]
    pub unsafe fn capacity(array: usize) -> usize {
        // SAFETY: the caller's promise.
        unsafe { (*pointer::<Filler>(array - size_of::<Filler>())).words as usize }
    }

    /// # Safety
    ///
    /// `array` was returned by [`array`](Self::array), and no list has it any more.
    pub unsafe fn free_array(&self, array: usize) {
        // SAFETY: the caller's promise.
        let capacity = unsafe { Self::capacity(array) };
        self.free.borrow_mut().of(Shape::Array(capacity)).addresses.push(heap::compress(array));
    }

    /// A new filler.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn allocate(&self, layout: Layout, owner: &Core) -> usize {
        let most_padding = layout.align() - WORD;
        if self.end.get() - self.next.get() < layout.size() + most_padding {
            self.grow(layout.size() + most_padding, owner);
        }
        let next = self.next.get();
        let address = if most_padding == 0 { next } else { (next + most_padding) & !(layout.align() - 1) };
        // SAFETY: the slab has room for this much.
        unsafe {
            pointer::<u8>(next).write_bytes(0, most_padding);
            fill(address, layout.size());
        }
        self.next.set(address + layout.size());
        address
    }

    #[cold]
    fn grow(&self, bytes: usize, owner: &Core) {
        let mut slabs = self.slabs.borrow_mut();
        let usual = slabs.last_mut().map_or(PAGE, |(last, used)| {
            *used = self.next.get();
            (last.bytes * 2).min(HUGE_PAGE)
        });
        let slab = Slab::new(bytes.max(usual), owner);
        self.next.set(slab.start);
        self.end.set(slab.start + slab.bytes);
        slabs.push((slab, self.next.get()));
    }
}

/// # Safety
///
/// The caller owns `bytes` at `address`, which are at least a header.
#[inline]
unsafe fn fill(address: usize, bytes: usize) {
    let words = ((bytes - size_of::<Filler>()) / WORD) as u32;
    // SAFETY: the caller's promise.
    unsafe { pointer::<Filler>(address).write(Filler { mark: FILLER, words }) };
}

/// Drops these tokens of the record at `address`, even if dropping one panics.
///
/// # Safety
///
/// They are there, and are given up.
#[inline]
pub(crate) unsafe fn drop_tokens(address: usize, tokens: &[TokenInfo]) {
    struct Rest<'a>(usize, &'a [TokenInfo]);

    impl Drop for Rest<'_> {
        fn drop(&mut self) {
            // SAFETY: the promise made for all.
            unsafe { drop_tokens(self.0, self.1) };
        }
    }

    for (done, token) in tokens.iter().enumerate() {
        if let Some(drop) = token.ops.drop {
            let rest = Rest(address, &tokens[done + 1..]);
            // SAFETY: the caller's promise, and the operation is that of the token's type.
            unsafe { drop(pointer(address + token.field.offset)) };
            std::mem::forget(rest);
        }
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        let slabs = self.slabs.get_mut();
        if !self.schema.has_drops {
            return;
        }
        if let Some((_, used)) = slabs.last_mut() {
            *used = self.next.get();
        }
        let mut tokens = Tokens { schema: self.schema, slabs: slabs.iter(), rest: 0..0 };
        tokens.drop_all();
    }
}

/// The tokens that an arena has still to drop. If one panics, unwinding drops the others.
struct Tokens<'a> {
    schema: &'static Schema,
    slabs: std::slice::Iter<'a, (Slab, usize)>,
    /// Of the current slab.
    rest: Range<usize>,
}

impl Tokens<'_> {
    fn drop_all(&mut self) {
        loop {
            while self.rest.is_empty() {
                let Some((slab, used)) = self.slabs.next() else { return };
                self.rest = slab.start..*used;
            }
            let at = self.rest.start;
            // SAFETY: by the invariant `at` starts a record, and the walk meets each once.
            unsafe {
                let (bytes, tokens) = match pointer::<u16>(at).read() {
                    PADDING => (WORD, &[][..]),
                    FILLER => (size_of::<Filler>() + (*pointer::<Filler>(at)).words as usize * WORD, &[][..]),
                    class => (self.schema.class(class).layout.size(), self.schema.class(class).tokens),
                };
                self.rest.start += bytes;
                drop_tokens(at, tokens);
            }
        }
    }
}

impl Drop for Tokens<'_> {
    fn drop(&mut self) {
        self.drop_all();
    }
}
