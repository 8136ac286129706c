//! The address range that holds the nodes of every tree, handed out in slabs.
//!
//! Invariant: all slabs lie within one range of `MOST_BYTES`. So the distance between two nodes fits in
//! 32 bits as a count of words, and the low bits of a page's address identify it in `OWNERS`.

use std::ptr;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};

use buddy_system_allocator::FrameAllocator;
use memmap2::{MmapOptions, MmapRaw};
use parking_lot::Mutex;

use super::Core;

pub(crate) const PAGE: usize = 4 << 10;
pub(crate) const HUGE_PAGE: usize = 2 << 20;
/// The alignment of every node, and the unit of distances between them.
pub(super) const WORD: usize = 4;
const MOST_BYTES: usize = 8 << 30;
/// A node is at least a header, so each has a `u16` of its own if there is one for every header's worth.
const BYTES_PER_STATUS: usize = 8;
const STATUS_RATIO: usize = BYTES_PER_STATUS / size_of::<u16>();
/// How many huge pages stay resident for the next tree. Having the system zero one costs a fifth of filling it.
const MOST_WARM: usize = 32;
const PAGES: usize = MOST_BYTES / PAGE;

static HEAP: Mutex<Option<Heap>> = Mutex::new(None);

// Relaxed suffices for these: they are written before a slab is used, and whatever sends a tree to another
// thread orders that.
static BASE: AtomicUsize = AtomicUsize::new(0);
static STATUSES: AtomicUsize = AtomicUsize::new(0);
static OWNERS: [AtomicPtr<Core>; PAGES] = [const { AtomicPtr::new(ptr::null_mut()) }; PAGES];

struct Heap {
    map: MmapRaw,
    /// By page number in the address space.
    free: FrameAllocator,
    /// The first pages of free slabs of one huge page that are still resident.
    warm: Vec<usize>,
}

impl Heap {
    /// Reserves address space only. Under a limit on that, takes half of the most that is granted.
    fn reserve() -> Self {
        let reserve = |bytes: usize| {
            MmapOptions::new().len(bytes + bytes / STATUS_RATIO + HUGE_PAGE).no_reserve_swap().map_anon()
        };
        let map: MmapRaw = reserve(MOST_BYTES)
            .or_else(|error| {
                let mut sizes = (1..10).map(|halvings| MOST_BYTES >> halvings);
                sizes.find(|&bytes| reserve(bytes * 2).is_ok()).map_or(Err(error), reserve)
            })
            .unwrap_or_else(|error| panic!("cannot reserve address space for trees: {error}"))
            .into();
        let base = map.as_mut_ptr().expose_provenance().next_multiple_of(HUGE_PAGE);
        BASE.store(base, Ordering::Relaxed);
        let bytes = (map.len() - HUGE_PAGE) / (STATUS_RATIO + 1) * STATUS_RATIO;
        STATUSES.store(base + bytes, Ordering::Relaxed);
        let mut free = FrameAllocator::new();
        free.add_frame(base / PAGE, (base + bytes) / PAGE);
        Self { map, free, warm: Vec::new() }
    }
}

/// Memory that one tree owns. It never moves, and starts with any contents.
pub(crate) struct Slab {
    pub start: usize,
    pub bytes: usize,
}

impl Slab {
    /// At least `bytes`, aligned to a page.
    pub fn new(bytes: usize, owner: &Core) -> Self {
        let bytes = bytes.max(PAGE).next_power_of_two();
        let mut heap = HEAP.lock();
        let heap = heap.get_or_insert_with(Heap::reserve);
        let warm = heap.warm.pop_if(|_| bytes == HUGE_PAGE);
        let Some(page) = warm.or_else(|| heap.free.alloc(bytes / PAGE)) else {
            panic!("the trees of this process have used up the address space reserved for them");
        };
        let start = page * PAGE;
        for page in page..page + bytes / PAGE {
            OWNERS[page % PAGES].store(ptr::from_ref(owner).cast_mut(), Ordering::Relaxed);
        }
        #[cfg(target_os = "linux")]
        if bytes >= HUGE_PAGE && warm.is_none() {
            // Only a hint, which a kernel may refuse.
            _ = heap.map.advise_range(memmap2::Advice::HugePage, start - heap.map.as_ptr().addr(), bytes);
        }
        Self { start, bytes }
    }

    /// Leaves the statuses zero, as the next owner expects them.
    pub fn clear_statuses(&mut self) {
        let (first, bytes) = (status(self.start), self.bytes / STATUS_RATIO);
        // Only Linux promises zeros in pages that were given back.
        if !(cfg!(target_os = "linux")
            && HEAP.lock().as_ref().is_some_and(|heap| self.give_back(heap, first, bytes)))
        {
            // SAFETY: these are the slab's own statuses.
            unsafe { ptr::with_exposed_provenance_mut::<u8>(first).write_bytes(0, bytes) };
        }
    }

    /// Returns the pages of a large slab, or of its statuses, to the system. Small ones stay for the next tree.
    fn give_back(&self, Heap { map, .. }: &Heap, start: usize, bytes: usize) -> bool {
        #[cfg(unix)]
        if self.bytes >= HUGE_PAGE {
            let (advice, offset) = (memmap2::UncheckedAdvice::DontNeed, start - map.as_ptr().addr());
            // SAFETY: this discards contents that nothing refers to any more.
            return unsafe { map.unchecked_advise_range(advice, offset, bytes) }.is_ok();
        }
        false
    }
}

impl Drop for Slab {
    fn drop(&mut self) {
        let mut heap = HEAP.lock();
        let heap = heap.as_mut().expect("a slab comes from the heap");
        if self.bytes == HUGE_PAGE && heap.warm.len() < MOST_WARM {
            return heap.warm.push(self.start / PAGE);
        }
        self.give_back(heap, self.start, self.bytes);
        heap.free.dealloc(self.start / PAGE, self.bytes / PAGE);
    }
}

/// The address of the status of the record at `address`. It is zero in a new slab.
#[inline]
pub(super) fn status(address: usize) -> usize {
    let index = (address - BASE.load(Ordering::Relaxed)) / BYTES_PER_STATUS;
    STATUSES.load(Ordering::Relaxed) + index * size_of::<u16>()
}

/// The tree whose slab holds `address`.
#[inline]
pub(super) fn owner(address: usize) -> *const Core {
    OWNERS[address / PAGE % PAGES].load(Ordering::Relaxed)
}

/// An address in a slab, in 32 bits.
#[inline]
pub(crate) fn compress(address: usize) -> u32 {
    (address / WORD) as u32
}

/// The address that was compressed. The highest bit does not matter.
#[inline]
pub(crate) fn expand(compressed: u32) -> usize {
    let base = BASE.load(Ordering::Relaxed);
    base + compressed.wrapping_sub(compress(base)) as usize * WORD % MOST_BYTES
}
