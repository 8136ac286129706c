//! What the equations that are running on one thread have read so far.
//!
//! The items are on one stack. An instance that ends with a final value takes its own off, and any other leaves them
//! to its caller. So the root of a cycle gets the reads of all rounds and members, and an equation that catches a
//! panic those of the call that failed.

use std::cell::{Cell, RefCell, UnsafeCell};
use std::mem;

use super::Reuse;
use super::frame::Outer;
use super::group::Slots;
use super::index::Index;
use super::recheck::Thrown;
use super::region::ANYTHING;
use super::tape::{Item, MOST_ITEMS, Record, Tape, word_at};
use crate::cache::slot::Entry;
use crate::cache::table::OwnedRow;
use crate::schema::Schema;
use crate::tree::Core;
use crate::tree::local::Lane;
use crate::value::Found;

const SEEN_BITS: u32 = 9;
/// No record starts in the last word of a page.
pub(crate) const NO_ITEM: Item = u32::MAX;

pub(crate) struct Trail {
    pub(super) schema: &'static Schema,
    /// No user code runs while it is borrowed.
    stack: UnsafeCell<Stack>,
    /// Since the last edit.
    pub(super) has_run: Cell<bool>,
    pub(super) fresh: RefCell<Fresh>,
    pub(super) rows: RefCell<Vec<OwnedRow>>,
    /// About how many slots are in groups.
    pub(super) grouped: Cell<usize>,
    /// The item of the slot that was noted last.
    pub(super) last_value: Cell<Item>,
    /// How many instances are demanding their old inputs.
    pub(super) rechecks: Cell<usize>,
    /// What an old input has just thrown, for the equation that is about to read it.
    pub(super) thrown: Cell<Option<Thrown>>,
    pub(super) reuse: Cell<Reuse>,
}

/// What the next edit takes stock of.
#[derive(Default)]
pub(super) struct Fresh {
    /// The old values whose instances have new ones.
    pub spent: Vec<u32>,
    /// The rows with a node in their arguments, each with the word of its place.
    pub keyed: Vec<(Item, Entry)>,
}

pub(super) struct Stack {
    pub items: Vec<Item>,
    /// Where those of the innermost frame begin.
    pub start: usize,
    pub frames: Vec<Outer>,
    /// By hash, where an item was last put. It spares a frame most repeats.
    seen: [u32; 1 << SEEN_BITS],
    /// Those of the group that is open.
    pub slots: Slots,
    tape: Tape,
    /// Its anchor is not filled yet, so the index has to wait.
    has_open_group: bool,
}

#[inline(always)]
fn hash(item: Item) -> usize {
    (item.wrapping_mul(0x9E37_79B9) >> (32 - SEEN_BITS)) as usize
}

impl Stack {
    /// Groups the items from `from` on in bundles, until one record can hold them.
    #[cold]
    fn shorten(&mut self, from: usize, core: &Core) {
        while self.items.len() - from > MOST_ITEMS {
            let bundle = |items| self.tape.write(None, 0, items, core).item();
            let bundles = Vec::from_iter(self.items[from..].chunks(MOST_ITEMS).map(bundle));
            self.items.splice(from.., bundles);
        }
    }
}

impl Trail {
    pub(super) fn new(schema: &'static Schema) -> Self {
        let (
            (has_run, fresh, rows, grouped, last_value, rechecks, thrown, reuse),
            (items, start, frames, slots, tape, has_open_group),
        ) = Default::default();
        let stack =
            UnsafeCell::new(Stack { items, start, frames, seen: [0; _], slots, tape, has_open_group });
        Self { schema, stack, has_run, fresh, rows, grouped, last_value, rechecks, thrown, reuse }
    }

    /// `work` runs no user code and does not call this again.
    #[inline(always)]
    pub(super) fn with<R>(&self, work: impl FnOnce(&mut Stack) -> R) -> R {
        // SAFETY: by the above, this is the only reference.
        work(unsafe { &mut *self.stack.get() })
    }

    /// How many items are on the stack.
    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.with(|stack| stack.items.len())
    }

    #[inline(always)]
    pub(super) fn push(&self, item: Item) {
        self.with(|Stack { items, start, seen, .. }| {
            let seen = &mut seen[hash(item)];
            if (*seen as usize) < *start || items.get(*seen as usize) != Some(&item) {
                *seen = items.len() as u32;
                items.push(item);
            }
        });
    }

    /// Like `push`, but it leaves out no repeat.
    #[inline]
    pub(super) fn extend(&self, items: impl IntoIterator<Item = Item>) {
        self.with(|stack| stack.items.extend(items));
    }

    /// Takes the items from `from` on, to be noted again on any worker.
    pub fn split_off(&self, from: usize) -> Vec<Item> {
        self.with(|stack| stack.items.split_off(from))
    }

    /// Takes the items from `from` on as the reads of an instance, or else of a bundle.
    pub(super) fn record(&self, entry: Option<Entry>, flags: u8, from: usize, core: &Core) -> Record {
        self.with(|stack| {
            if stack.items.len() - from > MOST_ITEMS {
                stack.shorten(from, core);
            }
            let record = stack.tape.write(entry, flags, &stack.items[from..], core);
            stack.items.truncate(from);
            if !stack.tape.closed.is_empty() && !stack.has_open_group {
                core.home().regions().index.lock().add_all(&mut stack.tape, self.schema);
            }
            record
        })
    }

    /// A record with one item.
    pub(super) fn record_one(&self, entry: Entry, flags: u8, item: Item) -> Record {
        self.extend([item]);
        self.record(Some(entry), flags, self.len() - 1, entry.node().core())
    }

    /// Takes the items from `from` on as a bundle, without most repeats.
    pub(super) fn bundle(&self, from: usize, core: &Core) -> Record {
        self.with(|Stack { items, seen, .. }| {
            let mut kept = from;
            for at in from..items.len() {
                let (item, seen) = (items[at], &mut seen[hash(items[at])]);
                if !(from..kept).contains(&(*seen as usize)) || items[*seen as usize] != item {
                    (*seen, items[kept], kept) = (kept as u32, item, kept + 1);
                }
            }
            items.truncate(kept);
        });
        self.record(None, 0, from, core)
    }

    /// Leaves the running equation one item for those from `from` on, and returns it, or `NO_ITEM`.
    #[inline]
    pub(super) fn collapse(&self, from: usize, core: &Core) -> Item {
        let item = match self.len() - from {
            0 => return NO_ITEM,
            1 => self.with(|stack| stack.items.pop().unwrap_or(NO_ITEM)),
            _ => self.record(None, 0, from, core).item(),
        };
        self.push(item);
        item
    }

    /// The anchor for a new group.
    pub(super) fn open_group(&self, core: &Core) -> Item {
        self.with(|stack| {
            stack.has_open_group = true;
            stack.tape.write_anchor(core).item()
        })
    }

    /// Makes the group depend on what the innermost frame has read, which is one item from now on.
    pub(super) fn close_group(&self, anchor: Item, core: &Core) {
        let reads = self.record(None, 0, self.with(|stack| stack.start), core).item();
        self.extend([reads]);
        let group = self.with(|stack| {
            stack.has_open_group = false;
            stack.slots.finish()
        });
        self.grouped.update(|slots| slots + group.len());
        // SAFETY: the anchor is this thread's, and has waited.
        unsafe { Record::at(anchor).fill(Box::into_raw(group), reads) };
    }

    /// Keeps a new row, whose arguments hold the nodes in `found`.
    pub fn note_row(&self, row: OwnedRow, found: Found) {
        let (nodes, has_list) = found.into_parts();
        let words = nodes.into_iter().map(word_at).chain(has_list.then_some(ANYTHING));
        self.fresh.borrow_mut().keyed.extend(words.map(|word| (word, row.entry())));
        self.rows.borrow_mut().push(row);
        self.has_run.set(true);
    }

    #[inline(always)]
    pub(super) fn count(&self, figure: impl FnOnce(&mut Reuse) -> &mut u64) {
        let mut reuse = self.reuse.get();
        *figure(&mut reuse) += 1;
        self.reuse.set(reuse);
    }

    /// Puts all that has been written in the index. No equation is running.
    pub(super) fn flush(&self, index: &mut Index) {
        self.with(|Stack { items, tape, .. }| {
            // A failure outside any equation leaves some.
            items.clear();
            tape.close();
            index.add_all(tape, self.schema);
        });
    }

    /// Starts a new tape. The index names all blocks of the old one.
    pub(super) fn take_tape(&self, index: &mut Index) -> Tape {
        self.flush(index);
        self.with(|stack| mem::take(&mut stack.tape))
    }

    pub(super) fn add_tape(&self, tape: Tape) {
        self.with(|stack| stack.tape.absorb(tape));
    }

    pub(super) fn bytes(&self) -> usize {
        self.with(|stack| stack.tape.bytes()) + size_of::<Item>() * self.grouped.get()
    }

    pub(super) fn absorb(&self, other: &Self, index: &mut Index) {
        let (mut fresh, Fresh { spent, keyed }) = (self.fresh.borrow_mut(), other.fresh.take());
        fresh.spent.extend(spent);
        fresh.keyed.extend(keyed);
        self.grouped.update(|slots| slots + other.grouped.take());
        self.rows.borrow_mut().extend(other.rows.take());
        self.reuse.update(|reuse| reuse + other.reuse.take());
        self.has_run.update(|has_run| has_run | other.has_run.take());
        self.add_tape(other.take_tape(index));
    }
}

impl<'t> Lane<'t> {
    /// For a grammar that has regions.
    #[inline(always)]
    pub fn trail(self) -> &'t Trail {
        &self.local.regions().trail
    }
}
