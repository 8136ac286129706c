//! The records of what each instance has read, in memory that is only added to.
//!
//! Invariant: a record never moves, and only its status and its successor change. It is freed with the whole tape,
//! when nothing names it any more.

use std::ops::Range;
use std::ptr::with_exposed_provenance_mut as pointer;
use std::sync::atomic::Ordering;
use std::{iter, slice};

use super::group::Group;
use crate::cache::slot::Entry;
use crate::schema::Schema;
use crate::sync::{self, Order};
use crate::tree::Core;
use crate::tree::heap::{self, HUGE_PAGE, PAGE, Slab};

/// One thing that was read: the compressed address of a word in a node, or with `RECORD` that of a record.
pub(crate) type Item = u32;

pub(super) const RECORD: Item = 1 << 31;
/// The most items of one record. More are grouped in bundles.
pub(super) const MOST_ITEMS: usize = 128;
/// The records of a block are searched together, and share its entries in the index.
const BLOCK_BYTES: usize = 2 << 10;
const BUNDLE: u16 = u16::MAX;
const WORD: usize = size_of::<Item>();

#[inline(always)]
pub(super) fn word_at(address: usize) -> Item {
    heap::compress(address) & !RECORD
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Status {
    Valid,
    /// An instance that it has read may have changed.
    Suspect,
    /// Its equation must run again.
    Dirty,
    /// It has a successor with the same value.
    Renewed,
    /// Its readers must run again.
    Changed,
}

impl Status {
    /// Whether the record is the latest of its instance, which thus exists.
    pub fn is_current(self) -> bool {
        matches!(self, Self::Valid | Self::Suspect | Self::Dirty)
    }
}

const STATUS: u8 = 7;
/// Another region has read it, so its value is worth comparing after an edit of its own.
pub(super) const EXPORTED: u8 = 8;
/// Its one item is a bundle that only another may check: the instance where its cycle was entered, or its group's frame.
pub(super) const MEMBER: u8 = 16;
/// Its base takes two words: the address of a row, or for an anchor that of its group.
const WIDE: u8 = 32;

#[repr(C)]
struct Head {
    bits: u8,
    len: u8,
    unit: u16,
    /// The node, or half of the row's address. A bundle has its successor here, and an instance in its first item.
    base: u32,
}

/// The reads of one run of an instance; or a *bundle*, which is some reads and no instance.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Record(usize);

impl Record {
    /// # Safety
    ///
    /// `item` names a record of a tape that outlives the result. The top bit does not matter.
    #[inline(always)]
    pub unsafe fn at(item: Item) -> Self {
        Self(heap::expand(item))
    }

    #[inline(always)]
    pub fn item(self) -> Item {
        word_at(self.0) | RECORD
    }

    #[inline(always)]
    fn head(self) -> *mut Head {
        pointer(self.0)
    }

    #[inline(always)]
    fn bits<'t>(self) -> &'t sync::AtomicU8 {
        // SAFETY: a record begins with them.
        unsafe { sync::states(self.0) }
    }

    #[inline(always)]
    pub fn flags(self) -> u8 {
        self.bits().load(Ordering::Relaxed) & !STATUS
    }

    /// Readers may do this at once: while the record is valid nothing else changes it.
    #[inline(always)]
    pub fn export(self) {
        let bits = self.bits().load(Ordering::Relaxed);
        if bits & EXPORTED == 0 {
            self.bits().fetch_or(EXPORTED, Ordering::Relaxed);
        }
    }

    #[inline(always)]
    pub fn status(self) -> Status {
        match self.bits().load(Order::Read.get()) & STATUS {
            0 => Status::Valid,
            1 => Status::Suspect,
            2 => Status::Dirty,
            3 => Status::Renewed,
            _ => Status::Changed,
        }
    }

    /// For an edit, or the owner of its slot.
    #[inline]
    pub fn set_status(self, status: Status) {
        self.bits().store(self.flags() | status as u8, Order::Publish.get());
    }

    #[inline(always)]
    pub fn is_bundle(self) -> bool {
        // SAFETY: the invariant.
        unsafe { (*self.head()).unit == BUNDLE }
    }

    /// The slot, if it has one. The record is current, or was during this evaluation.
    #[inline(always)]
    pub fn entry(self, schema: &Schema) -> Option<Entry> {
        // SAFETY: the invariant.
        unsafe {
            let unit = schema.units.get(usize::from((*self.head()).unit))?.0;
            let base = if unit.at.row.is_some() {
                self.wide().read_unaligned() as usize
            } else {
                heap::expand((*self.head()).base)
            };
            Some(Entry { base, unit })
        }
    }

    #[inline(always)]
    fn wide(self) -> *mut u64 {
        pointer(self.0 + std::mem::offset_of!(Head, base))
    }

    /// The group of an anchor, which has one until it is doubted.
    #[inline]
    pub fn group(self) -> Option<*mut Group> {
        let has_one = self.is_bundle() && self.bits().load(Ordering::Relaxed) & (WIDE | STATUS) == WIDE;
        // SAFETY: the invariant.
        has_one.then(|| pointer(unsafe { self.wide().read_unaligned() } as usize))
    }

    /// # Safety
    ///
    /// It is an anchor of this thread's that is not in the index yet.
    pub unsafe fn fill(self, group: *mut Group, reads: Item) {
        // SAFETY: the caller's promise. Other threads read only the first word.
        unsafe {
            self.wide().write_unaligned(group.expose_provenance() as u64);
            self.map_items(|_| reads);
        }
    }

    #[inline(always)]
    fn first(self) -> usize {
        self.0 + size_of::<Head>() + if self.flags() & WIDE == 0 { 0 } else { WORD }
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        // SAFETY: the invariant.
        usize::from(unsafe { (*self.head()).len })
    }

    /// # Safety
    ///
    /// The record is not renewed, and its items are not written, while the result is used.
    #[inline(always)]
    pub unsafe fn items<'t>(self) -> &'t [Item] {
        // SAFETY: the caller's promise.
        unsafe { slice::from_raw_parts(pointer(self.first()), self.len()) }
    }

    /// # Safety
    ///
    /// Nothing else refers to the items.
    pub unsafe fn map_items(self, map: impl Fn(Item) -> Item) {
        // SAFETY: the caller's promise.
        let items = unsafe { slice::from_raw_parts_mut(pointer::<Item>(self.first()), self.len()) };
        items.iter_mut().for_each(|item| *item = map(*item));
    }

    fn successor(self) -> usize {
        if self.is_bundle() { self.0 + std::mem::offset_of!(Head, base) } else { self.first() }
    }

    /// For the one thread that decides what becomes of it.
    pub fn renew(self, successor: Self) {
        sync::writing(self.successor());
        // SAFETY: no other thread reads this word before it sees the status.
        unsafe { pointer::<Item>(self.successor()).write(successor.item()) };
        self.set_status(Status::Renewed);
    }

    /// The last of its successors, with the status that that has.
    #[inline]
    pub fn latest(mut self) -> (Self, Status) {
        loop {
            let status = self.status();
            if status != Status::Renewed {
                return (self, status);
            }
            sync::reading(self.successor());
            // SAFETY: `renew` has put a record of the same tree there.
            self = unsafe { Self::at(pointer::<Item>(self.successor()).read()) };
        }
    }

    #[inline(always)]
    fn end(self) -> usize {
        self.first() + WORD * self.len().max(1)
    }
}

/// The addresses of some records that lie side by side.
pub(super) type Block = Range<usize>;

#[inline]
pub(super) fn records(block: &Block) -> impl Iterator<Item = Record> + use<> {
    let (mut next, end) = (block.start, block.end);
    iter::from_fn(move || {
        let record = (next < end).then_some(Record(next))?;
        next = record.end();
        Some(record)
    })
}

/// One thread writes it.
#[derive(Default)]
pub(super) struct Tape {
    slabs: Vec<Slab>,
    /// The block that is being written, and how far it may go.
    open: Block,
    limit: usize,
    slab_end: usize,
    /// The blocks that are not in the index yet.
    pub closed: Vec<Block>,
}

impl Tape {
    /// A valid record with `flags`, for an instance or else a bundle. There are at most `MOST_ITEMS`.
    #[inline(always)]
    pub fn write(&mut self, entry: Option<Entry>, flags: u8, items: &[Item], core: &Core) -> Record {
        let is_row = entry.is_some_and(|it| it.unit.at.row.is_some());
        let (unit, base) = entry.map_or((BUNDLE, 0), |it| (it.unit.id as u16, it.base));
        self.append(unit, base, flags & !WIDE | if is_row { WIDE } else { 0 }, items, core)
    }

    /// A valid anchor, to be filled.
    pub fn write_anchor(&mut self, core: &Core) -> Record {
        self.append(BUNDLE, 0, MEMBER | WIDE, &[0], core)
    }

    #[inline(always)]
    fn append(&mut self, unit: u16, base: usize, flags: u8, items: &[Item], core: &Core) -> Record {
        assert!(items.len() <= MOST_ITEMS);
        if self.open.end >= self.limit {
            self.next_block(core);
        }
        let record = Record(self.open.end);
        let is_wide = flags & WIDE != 0;
        let first = record.0 + size_of::<Head>() + if is_wide { WORD } else { 0 };
        // SAFETY: before the limit there is room for any record, and nothing refers to it.
        unsafe {
            record.head().write(Head { bits: 0, len: items.len() as u8, unit, base: heap::compress(base) });
            if is_wide {
                record.wide().write_unaligned(base as u64);
            }
            pointer::<Item>(first).copy_from_nonoverlapping(items.as_ptr(), items.len());
        }
        record.bits().store(flags, Ordering::Relaxed);
        self.open.end = first + WORD * items.len().max(1);
        record
    }

    #[cold]
    fn next_block(&mut self, core: &Core) {
        const LARGEST: usize = size_of::<Head>() + WORD * (1 + MOST_ITEMS);
        self.close();
        if self.open.end + LARGEST >= self.slab_end {
            let bytes = self.slabs.last().map_or(PAGE, |last| (2 * last.bytes).min(HUGE_PAGE / 2));
            let slab = self.slabs.push_mut(Slab::new(bytes, core));
            (self.open, self.slab_end) = (slab.start..slab.start, slab.start + slab.bytes);
        }
        self.limit = (self.open.end + BLOCK_BYTES).min(self.slab_end - LARGEST);
    }

    /// Ends the open block.
    pub fn close(&mut self) {
        self.closed.extend((!self.open.is_empty()).then(|| self.open.clone()));
        self.open.start = self.open.end;
    }

    /// Takes over the memory of a tape that is closed, and goes on in whichever has more room.
    pub fn absorb(&mut self, mut other: Self) {
        self.close();
        self.closed.append(&mut other.closed);
        self.slabs.append(&mut other.slabs);
        if other.slab_end - other.open.end > self.slab_end - self.open.end {
            (self.open, self.limit, self.slab_end) = (other.open, other.limit, other.slab_end);
        }
    }

    pub fn bytes(&self) -> usize {
        self.slabs.iter().map(|slab| slab.bytes).sum::<usize>() - (self.slab_end - self.open.end)
    }
}
