//! The records and arrays that an arena can use again.
//!
//! While a tree is shared its own lists stand still, and the other threads take batches off their ends.

use std::sync::atomic::{AtomicUsize, Ordering};

use rustc_hash::FxHashMap;

const BATCH: usize = 64;

#[derive(Clone, Copy)]
pub(super) enum Shape {
    /// By class number.
    Record(u16),
    /// By capacity.
    Array(usize),
}

#[derive(Default)]
pub(super) struct FreeLists {
    records: Vec<FreeList>,
    arrays: FxHashMap<usize, FreeList>,
}

#[derive(Default)]
pub(super) struct FreeList {
    /// Compressed.
    pub addresses: Vec<u32>,
    /// How many of the last ones are lent. Relaxed: it only tells the threads' shares apart.
    lent: AtomicUsize,
}

impl FreeLists {
    #[inline]
    pub fn of(&mut self, shape: Shape) -> &mut FreeList {
        match shape {
            Shape::Record(class) => {
                if self.records.len() <= usize::from(class) {
                    self.records.resize_with(usize::from(class) + 1, FreeList::default);
                }
                &mut self.records[usize::from(class)]
            }
            Shape::Array(capacity) => self.arrays.entry(capacity).or_default(),
        }
    }

    /// Some addresses that no other caller gets.
    pub fn lend(&self, shape: Shape) -> &[u32] {
        let list = match shape {
            Shape::Record(class) => self.records.get(usize::from(class)),
            Shape::Array(capacity) => self.arrays.get(&capacity),
        };
        let Some(list) = list.filter(|list| list.lent.load(Ordering::Relaxed) < list.addresses.len()) else {
            return &[];
        };
        let end = list.addresses.len().saturating_sub(list.lent.fetch_add(BATCH, Ordering::Relaxed));
        &list.addresses[end.saturating_sub(BATCH)..end]
    }

    /// Gives up what has been lent, and takes over all that `other` has.
    pub fn absorb(&mut self, other: &mut Self) {
        for list in self.records.iter_mut().chain(self.arrays.values_mut()) {
            list.addresses.truncate(list.addresses.len().saturating_sub(std::mem::take(list.lent.get_mut())));
        }
        let records = (0..).map(Shape::Record).zip(&mut other.records);
        let arrays = other.arrays.iter_mut().map(|(&capacity, list)| (Shape::Array(capacity), list));
        for (shape, list) in records.chain(arrays).filter(|(_, list)| !list.addresses.is_empty()) {
            self.of(shape).addresses.extend(std::mem::take(&mut list.addresses));
        }
    }
}
