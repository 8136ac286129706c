//! Allocates a tree's records, one after another, in slabs that never move.
//!
//! Invariant: the used part of a slab can be walked. Each word-aligned position in the walk starts a node,
//! a list's array, or a zero word of padding, told apart by the first two bytes.

use std::alloc::Layout;
use std::cell::{Cell, RefCell};
use std::ptr::with_exposed_provenance_mut as pointer;

use super::Core;
use super::heap::{HUGE_PAGE, PAGE, Slab, WORD};
use crate::schema::Schema;

const PADDING: u16 = 0;
const ARRAY: u16 = u16::MAX;

/// What precedes the links of a list.
#[repr(C)]
struct ArrayHeader {
    mark: u16,
    capacity: u32,
}

pub(crate) struct Arena {
    schema: &'static Schema,
    /// The free part of the last slab.
    next: Cell<usize>,
    end: Cell<usize>,
    nodes: Cell<usize>,
    /// Each slab, with the end of its used part; for the last one that is `next`.
    slabs: RefCell<Vec<(Slab, usize)>>,
    /// The elements of lists that are still being built, innermost last.
    pub(super) pending: RefCell<Vec<u32>>,
}

impl Arena {
    pub(super) fn new(schema: &'static Schema) -> Self {
        let (next, end, nodes, slabs, pending) = Default::default();
        Self { schema, next, end, nodes, slabs, pending }
    }

    /// How many nodes have been built.
    pub fn nodes(&self) -> usize {
        self.nodes.get()
    }

    /// The address of a zeroed record.
    ///
    /// # Safety
    ///
    /// The caller makes it a node of this size, with all its tokens, before anything can panic.
    #[inline(always)]
    pub(super) unsafe fn node(&self, layout: Layout, owner: &Core) -> usize {
        let address = self.allocate(layout, owner);
        self.nodes.set(self.nodes.get() + 1);
        // SAFETY: these bytes were just allocated.
        unsafe { pointer::<u8>(address).write_bytes(0, layout.size()) };
        address
    }

    /// The address of a new array that holds `elements`.
    pub(super) fn array(&self, elements: &[u32], owner: &Core) -> usize {
        let bytes = size_of::<ArrayHeader>() + size_of_val(elements);
        let header = self.allocate(Layout::from_size_align(bytes, WORD).expect("nodes are fewer"), owner);
        let first = header + size_of::<ArrayHeader>();
        // SAFETY: these bytes were just allocated.
        unsafe {
            pointer::<ArrayHeader>(header)
                .write(ArrayHeader { mark: ARRAY, capacity: elements.len() as u32 });
            pointer::<u32>(first).copy_from_nonoverlapping(elements.as_ptr(), elements.len());
        }
        first
    }

    #[inline(always)]
    fn allocate(&self, layout: Layout, owner: &Core) -> usize {
        let most_padding = layout.align() - WORD;
        if self.end.get() - self.next.get() < layout.size() + most_padding {
            self.grow(layout.size() + most_padding, owner);
        }
        let next = self.next.get();
        // SAFETY: the slab has room for this much.
        unsafe { pointer::<u8>(next).write_bytes(0, most_padding) };
        let address = if most_padding == 0 { next } else { (next + most_padding) & !(layout.align() - 1) };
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

impl Drop for Arena {
    fn drop(&mut self) {
        if self.schema.classes.iter().all(|class| class.drop.is_none()) {
            return;
        }
        let slabs = self.slabs.get_mut();
        if let Some((_, used)) = slabs.last_mut() {
            *used = self.next.get();
        }
        for (slab, used) in slabs {
            let mut at = slab.start;
            while at < *used {
                // SAFETY: by the invariant `at` starts a record, and the walk meets each once.
                at += unsafe {
                    match pointer::<u16>(at).read() {
                        PADDING => WORD,
                        ARRAY => {
                            size_of::<ArrayHeader>() + (*pointer::<ArrayHeader>(at)).capacity as usize * WORD
                        }
                        class => {
                            let class = self.schema.class(class);
                            if let Some(drop) = class.drop {
                                drop(pointer(at));
                            }
                            class.size
                        }
                    }
                };
            }
        }
    }
}
