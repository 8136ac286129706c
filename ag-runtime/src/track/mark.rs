//! What an edit does to the values that have read what it changes.
//!
//! It gathers the words that change, and searches the blocks that have read them. Each record that it finds is set
//! aside, and has its own readers searched in turn. None of this runs user code, so it can be done amid any edit.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::Regions;
use super::group::Group;
use super::index::Index;
use super::old::{self, Cause, Old, Olds};
use super::region::{ANYTHING, Region};
use super::tape::{self, EXPORTED, Item, RECORD, Record, Status, word_at};
use super::trail::Fresh;
use crate::attribute::unit::OnCycle;
use crate::cache::slot::{Entry, State};
use crate::cache::table;
use crate::edit::Edit;
use crate::schema::{FieldInfo, Kind};
use crate::sync::MutexGuard;
use crate::tree::dump::Location;
use crate::tree::holder::{Holder, set_index};
use crate::tree::node::Raw;
use crate::tree::traverse::Preorder;

pub(crate) struct Marker<'t> {
    pub(super) edit: Edit<'t>,
    pub(super) regions: &'t Regions,
    pub(super) index: MutexGuard<'t, Index>,
    pub(super) olds: &'t mut Olds,
    /// The items that have changed and have readers.
    fired: Fired,
    /// The blocks to search, each with whether a word has led there.
    waiting: BTreeMap<u32, bool>,
    /// The nodes whose place has fired are being deleted.
    is_deleting: bool,
}

/// A set that is mostly asked for items that it does not have.
#[derive(Default)]
struct Fired {
    filter: [u64; 16],
    items: FxHashSet<Item>,
}

impl Fired {
    #[inline(always)]
    fn bit(item: Item) -> (usize, u64) {
        let hash = item.wrapping_mul(0x9E37_79B9) >> 22;
        (hash as usize / 64, 1 << (hash % 64))
    }

    fn insert(&mut self, item: Item) -> bool {
        let (word, bit) = Self::bit(item);
        self.filter[word] |= bit;
        self.items.insert(item)
    }

    #[inline(always)]
    fn contains(&self, &item: &Item) -> bool {
        let (word, bit) = Self::bit(item);
        self.filter[word] & bit != 0 && self.items.contains(&item)
    }
}

impl<'t> Edit<'t> {
    /// There is none if the grammar has no regions, or nothing is cached.
    #[inline]
    pub fn marker(self) -> Option<Marker<'t>> {
        self.local.regions.as_deref().filter(|it| it.is_used()).map(|regions| Marker::new(self, regions))
    }
}

impl<'t> Marker<'t> {
    #[inline(never)]
    fn new(edit: Edit<'t>, regions: &'t Regions) -> Self {
        // SAFETY: the tree is borrowed mutably, and the lock is refused to a second marker.
        let (index, olds) = (regions.index.lock(), unsafe { &mut *regions.olds.get() });
        let (fired, waiting, is_deleting) = Default::default();
        let mut marker = Self { edit, regions, index, olds, fired, waiting, is_deleting };
        if regions.trail.has_run.take() {
            marker.end_revision();
        }
        marker
    }

    /// Takes stock of what has been evaluated since the last edit.
    fn end_revision(&mut self) {
        let (Edit { local, .. }, regions) = (self.edit, self.regions);
        regions.revision.update(|revision| revision + 1);
        regions.trail.flush(&mut self.index);
        let Fresh { spent, keyed } = regions.trail.fresh.take();
        let spent = Vec::from_iter(spent.into_iter().map(|it| self.olds.remove(it)));
        regions.discard((spent, local.take_memos()));
        local.evaluator.lineages.clear();
        for (word, row) in keyed {
            regions.keyed.borrow_mut().entry(word).or_default().push(row);
        }
        self.remove_rows(ANYTHING);
        self.fire(ANYTHING);
        self.finish();
    }

    /// A token of `host` is about to change.
    pub fn token(mut self, host: &Raw, offset: usize) {
        let field = host.info().tokens.iter().map(|it| &it.field).find(|it| it.offset == offset);
        self.component(host, offset, field.is_some_and(FieldInfo::is_incidental));
        self.finish();
    }

    /// `nodes` are about to take the place of the children in `range`.
    pub fn splice(mut self, holder: Holder<'_>, range: Range<usize>, nodes: &[&Raw]) {
        self.component(holder.host, holder.component.field.offset, false);
        let shifted = holder.children().skip(range.end).take_while(|_| nodes.len() != range.len());
        for (index, node) in (range.start..).zip(nodes.iter().copied().chain(shifted)) {
            if !holder.holds(node) {
                self.moved(node);
            } else if holder.component.kind == Kind::List && node.index(node.info()) != index {
                self.shift(node, index);
            }
        }
        self.finish();
    }

    fn component(&mut self, host: &Raw, offset: usize, is_incidental: bool) {
        self.fire(word_at(host.address() + offset));
        self.fire(host.region().content());
        if !is_incidental {
            self.clear(host);
        }
    }

    /// The modification counts at `offset` are about to change.
    pub fn counts(mut self, node: &Raw, offset: usize) {
        self.fire(word_at(node.address() + offset));
        self.finish();
    }

    /// Gives `index` to what an element has been rewritten to, which keeps those nodes.
    fn shift(&mut self, element: &Raw, index: usize) {
        let mut next = Some(element);
        while let Some(node) = next {
            node.info().index_at.inspect(|offset| _ = self.fire(word_at(node.address() + offset)));
            // SAFETY: the schema names the step of the node's class, whose value lasts as long as its result. That
            // stands in the list, and nothing borrows it.
            next = node.info().rewrites.and_then(|unit| unsafe {
                let step = Entry::of(node, unit);
                self.record_of(step)?;
                let value = if step.state() == State::Done {
                    step.value()
                } else {
                    self.olds.get(step.word().get()).value()
                };
                old::tops(step, value)
                    .next()
                    .inspect(|result| set_index(result, index, self.edit.core.schema))
            });
        }
    }

    fn clear(&mut self, node: &Raw) {
        if self.fire(node.region().values()) {
            // SAFETY: a node that is in a region is below its top.
            tracing::debug!(region = %Location(unsafe { node.region().top() }), "values are dropped");
        }
    }

    /// The subtree at `top` is about to get another place, or none.
    pub fn moved(&mut self, top: &Raw) {
        if top.parent().is_some() {
            self.clear(top);
        }
        // A node without a parent can be given another span, and that is no edit.
        if let Some(offset) = self.edit.core.schema.span_at {
            for node in Preorder::new(top) {
                self.fire(word_at(node.address() + offset));
                if node.region() == node.as_top() {
                    self.fire(node.region().content());
                }
            }
        }
        self.uproot(Preorder::new(top));
    }

    /// Clears the regions whose tops are among `nodes`, which lose their places.
    fn uproot<'n>(&mut self, nodes: impl Iterator<Item = &'n Raw> + Clone) {
        for top in nodes.clone().filter(|node| node.region() == node.as_top()) {
            self.fire(top.region().values());
        }
        // What that keeps is then found by its node.
        let is_deleting = std::mem::take(&mut self.is_deleting);
        self.finish();
        self.is_deleting = is_deleting;
        nodes.for_each(|node| _ = self.fire(node.place_word()));
        self.finish();
    }

    /// These nodes are about to be freed, and other nodes may get their addresses.
    pub fn deleted<'n>(mut self, nodes: impl Iterator<Item = &'n Raw> + Clone) {
        self.is_deleting = true;
        let nodes = nodes.filter(|node| node.region() != Region::NONE);
        self.uproot(nodes.clone());
        for node in nodes {
            self.remove_rows(node.place_word());
            let words =
                (node.address()..node.address() + node.info().layout.size()).step_by(size_of::<Item>());
            words.skip(1).for_each(|address| _ = self.fire(word_at(address)));
        }
        self.is_deleting = false;
        self.finish();
    }

    /// Removes the rows that have `word` in their arguments.
    fn remove_rows(&mut self, word: Item) {
        for row in self.regions.keyed.borrow_mut().remove(&word).into_iter().flatten() {
            if let Some(record) = self.record_of(row) {
                // A reader that had a deleted node is no longer valid. One that had a list may be, and has no edge.
                if word == ANYTHING {
                    self.clear(row.node());
                }
                if record.is_bundle() { self.empty(row, record) } else { self.drop(record, row) }
            }
            // SAFETY: it is a row of this tree, which nothing borrows.
            unsafe { table::remove(self.edit.local, row) };
        }
    }

    fn record_of(&self, entry: Entry) -> Option<Record> {
        match entry.word().get() {
            // SAFETY: the word of a slot that is `Done` names its record.
            word if entry.state() == State::Done => Some(unsafe { Record::at(word) }),
            0 => None,
            word => Some(self.olds.get(word).record),
        }
    }

    /// Returns whether the item had readers.
    #[inline]
    fn fire(&mut self, item: Item) -> bool {
        let mut has_readers = false;
        for block in self.index.take(item) {
            *self.waiting.entry(block).or_default() |= item & RECORD == 0;
            has_readers = true;
        }
        has_readers && self.fired.insert(item)
    }

    /// Searches the blocks in the order written, which is the order of their reads if one thread wrote them.
    pub(super) fn finish(&mut self) {
        while let Some((block, has_words)) = self.waiting.pop_first() {
            for record in tape::records(&self.index.blocks[block as usize]) {
                self.search(record, block, has_words);
            }
        }
        self.fired = Fired::default();
    }

    #[inline]
    fn search(&mut self, record: Record, block: u32, has_words: bool) {
        let status = record.status();
        if !status.is_current() || !has_words && status != Status::Valid {
            return;
        }
        let entry = record.entry(self.edit.core.schema);
        if has_words && let Some(entry) = entry {
            let node = entry.node();
            let is_uprooted = status == Status::Dirty && self.fired.contains(&node.place_word());
            if is_uprooted || self.fired.contains(&node.region().values()) {
                let is_lost = is_uprooted && (self.is_deleting || entry.tracking().derives);
                // What has been built may be built alike, and has values of its own.
                let is_idle =
                    entry.unit.on_cycle == OnCycle::Waits && status == Status::Valid && !entry.has_result();
                if is_lost || record.flags() & EXPORTED == 0 && (is_idle || !entry.tracking().derives) {
                    return self.drop(record, entry);
                }
                self.index.link(node.place_word(), block);
                return self.doubt(record, Some(entry), Cause::Region);
            }
        }
        // SAFETY: nothing else runs during an edit.
        let mut fired = unsafe { record.items() }.iter().filter(|item| self.fired.contains(item));
        match fired.next() {
            Some(first) if first & RECORD == 0 || fired.any(|item| item & RECORD == 0) => {
                self.doubt(record, entry, Cause::Component);
            }
            Some(_) if status == Status::Valid => self.doubt(record, entry, Cause::Instance),
            _ => {}
        }
    }

    pub(super) fn doubt(&mut self, record: Record, entry: Option<Entry>, cause: Cause) {
        let (was_valid, group) = (record.status() == Status::Valid, record.group());
        record.set_status(match (cause, entry) {
            (Cause::Instance, _) => Status::Suspect,
            (_, Some(_)) => Status::Dirty,
            (_, None) => Status::Changed,
        });
        match entry {
            Some(entry) if was_valid => {
                // SAFETY: the slot of a valid record is `Done`, and nothing borrows the tree.
                unsafe {
                    old::tops(entry, entry.value()).for_each(|top| _ = self.fire(top.as_top().content()));
                    entry.word().set(self.olds.add(Old::take(entry, record, cause)));
                }
                self.regions.trail.count(|it| &mut it.doubted);
            }
            Some(entry) => self.olds.get_mut(entry.word().get()).cause = cause,
            // SAFETY: an anchor is valid only once.
            None if let Some(group) = group => self.drop_group(record, &*unsafe { Box::from_raw(group) }),
            None => {}
        }
        if was_valid {
            self.fire_record(record);
        }
    }

    /// Its readers in its own block have no edge.
    fn fire_record(&mut self, record: Record) {
        self.fire(record.item());
        self.fired.insert(record.item());
    }

    fn drop_group(&mut self, anchor: Record, group: &Group) {
        self.regions.trail.grouped.update(|slots| slots - group.len());
        group.members(anchor, self.edit.core.schema, |_| true).for_each(|entry| self.empty(entry, anchor));
    }

    /// Leaves an instance as if it had never been computed.
    pub(super) fn drop(&mut self, record: Record, entry: Entry) {
        let was_valid = record.status() == Status::Valid;
        record.set_status(Status::Changed);
        self.empty(entry, record);
        if was_valid {
            self.fire_record(record);
        }
    }

    /// Gives up the value of a slot, or its old one.
    #[inline(always)]
    fn empty(&mut self, entry: Entry, record: Record) {
        if entry.state() != State::Done || entry.unit.ops.drop.is_some() || entry.tracking().derives {
            self.give_up(entry, record);
        }
        // SAFETY: nothing borrows the tree, and a value that is still there needs no drop.
        unsafe { entry.set_state(State::Empty, None) };
        entry.word().set(0);
        self.regions.trail.count(|it| &mut it.dropped);
    }

    #[inline(never)]
    fn give_up(&mut self, entry: Entry, record: Record) {
        let old = match entry.state() {
            // SAFETY: nothing borrows the tree.
            State::Done => Some(unsafe { Old::take(entry, record, Cause::Region) }),
            _ => self.olds.remove(entry.word().get()),
        };
        if let Some(old) = old {
            // SAFETY: the value is one of that unit.
            for top in unsafe { old::tops(entry, old.value()) } {
                self.regions.origins.lock().entry(top.compress()).and_modify(|origin| origin.entry = None);
                self.fire(top.as_top().content());
            }
            self.regions.discard(old);
        }
    }
}
