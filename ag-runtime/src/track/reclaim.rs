//! Frees what edits leave behind: outdated records, rows that nothing reads, and discarded derived subtrees.
//!
//! It runs when these may have doubled what is kept, and takes time for all that is kept. It runs no equation again,
//! unless there are so many rows without a reader that they go too.

use rustc_hash::{FxHashMap, FxHashSet};

use super::index::Index;
use super::mark::Marker;
use super::old::{self, Cause};
use super::tape::{Item, RECORD, Record, Status, Tape};
use crate::attribute::unit::OnCycle;
use crate::cache::slot::{Entry, State};
use crate::cache::table;
use crate::edit::Edit;
use crate::tree::node::Raw;

/// Less than this is not worth reclaiming.
const FEW_BYTES: usize = 64 << 10;
/// What a row or a derived node counts as.
const BYTES_EACH: usize = 64;
/// So many rows without a reader stay, or one for this many nodes.
const SPARE_ROWS: usize = 4096;
const NODES_FOR_A_SPARE_ROW: usize = 16;

impl Edit<'_> {
    /// Drops what earlier edits have given up. That runs user code, so it comes before an edit writes.
    #[inline(never)]
    pub fn reclaim(self) {
        let Some(mut marker) = self.marker() else { return };
        let regions = marker.regions;
        let baseline = regions.baseline.get().unwrap_or_else(|| marker.bytes());
        regions.baseline.set(Some(baseline));
        if marker.bytes() > 2 * baseline + FEW_BYTES {
            let records = marker.drop_spare_rows();
            let dead = marker.dead_subtrees(&records);
            marker.copy(&records);
            drop(marker);
            // SAFETY: no value that can be read or compared holds these.
            self.delete_all(unsafe { self.core.give_up_derived(|top| dead.contains(&top)) });
            regions.baseline.set(self.marker().map(|marker| marker.bytes()));
            tracing::debug!(records = records.len(), subtrees = dead.len(), "memory is reclaimed");
        } else {
            drop(marker);
        }
        regions.trash.take();
    }
}

/// The items that still matter.
fn items<'t>(record: Record) -> &'t [Item] {
    // SAFETY: it is current, and nothing else runs during an edit.
    if record.status() == Status::Dirty { &[] } else { unsafe { record.items() } }
}

/// The current record that `item` stands for, if it is one.
fn input(item: Item) -> Option<Record> {
    // SAFETY: a record names only records of its own tree.
    let (record, status) = (item & RECORD != 0).then(|| unsafe { Record::at(item) })?.latest();
    status.is_current().then_some(record)
}

impl Marker<'_> {
    fn bytes(&self) -> usize {
        let trail = &self.regions.trail;
        trail.bytes()
            + self.index.bytes()
            + BYTES_EACH * (trail.rows.borrow().len() + self.edit.local.derived.nodes())
    }

    /// Returns the records that stay, in order.
    fn drop_spare_rows(&mut self) -> Vec<Record> {
        let schema = self.edit.core.schema;
        let mut records = Vec::from_iter(self.index.records().filter(|it| it.status().is_current()));
        let is_row = |it: Entry| it.unit.ops.params > 0 && !it.tracking().is_part;
        // How many calls it stands for, unless it is a bundle of reads.
        let calls = |record: Record| match record.group() {
            // SAFETY: a valid anchor keeps its group.
            Some(group) => Some(unsafe { &*group }.entries(schema).filter(|&it| is_row(it)).count()),
            None => record.entry(schema).map(|it| usize::from(is_row(it))),
        };
        let (needed, mut spare): (Vec<_>, Vec<_>) =
            records.iter().filter_map(|&it| Some((it, calls(it)?))).partition(|&(_, calls)| calls == 0);
        let mut kept = FxHashSet::default();
        reach(needed.into_iter().map(|(record, _)| record).collect(), &mut kept);
        // A group stays with its reader. So does a fallback with its cycle, which it would not find if it ran alone.
        for &(record, _) in &spare {
            let is_tied = record.entry(schema).is_none_or(|it| it.unit.on_cycle == OnCycle::FallsBack);
            let reads = items(record).first().and_then(|&it| input(it)).filter(|it| it.is_bundle());
            if is_tied && reads.is_some_and(|it| kept.contains(&it.item())) {
                reach(vec![record], &mut kept);
            }
        }
        spare.retain(|(record, _)| !kept.contains(&record.item()));
        let most = SPARE_ROWS.max(self.edit.core.nodes() / NODES_FOR_A_SPARE_ROW);
        if spare.iter().map(|(_, calls)| calls).sum::<usize>() <= most {
            reach(spare.into_iter().map(|(record, _)| record).collect(), &mut kept);
        } else {
            for (record, _) in spare {
                match record.entry(schema) {
                    Some(entry) => self.drop(record, entry),
                    None => self.doubt(record, None, Cause::Component),
                }
            }
            self.finish();
        }
        records.retain(|it| kept.contains(&it.item()) && it.status().is_current());

        // A group may still list a row that has left it.
        let regions = self.regions;
        // SAFETY: a valid anchor keeps its group.
        let groups = records.iter().filter_map(|it| it.group()).map(|group| unsafe { &*group });
        let listed = groups.flat_map(|group| group.entries(schema)).filter(|it| it.unit.at.row.is_some());
        let is_unused = |entry: Entry| entry.state() == State::Empty && entry.word().get() == 0;
        let listed = FxHashSet::from_iter(listed.filter(|&it| is_unused(it)));
        let is_empty = |entry: Entry| is_unused(entry) && !listed.contains(&entry);
        regions.keyed.borrow_mut().retain(|_, rows| {
            rows.retain(|&row| !is_empty(row));
            !rows.is_empty()
        });
        for origin in regions.origins.lock().values_mut() {
            origin.entry.take_if(|it| self.edit.core.alive(origin.host, "").is_err() || is_empty(*it));
        }
        let empty =
            Vec::from_iter(regions.trail.rows.borrow_mut().extract_if(.., |row| is_empty(row.entry())));
        // SAFETY: they are rows of this tree, which nothing borrows.
        empty.iter().for_each(|row| unsafe { table::remove(self.edit.local, row.entry()) });
        regions.discard(empty);
        records
    }

    /// The compressed tops of the derived subtrees that no value needs, or whose hosts are gone.
    fn dead_subtrees(&self, records: &[Record]) -> FxHashSet<u32> {
        let (Edit { core, local }, mut dead) = (self.edit, FxHashSet::default());
        if local.derived.is_empty() {
            return dead;
        }
        let mut needed = FxHashSet::from_iter(records.iter().flat_map(|&it| items(it)).copied());
        for entry in
            records.iter().filter(|it| it.status() != Status::Valid).filter_map(|it| it.entry(core.schema))
        {
            // SAFETY: that is the old value of this slot.
            let tops = unsafe { old::tops(entry, self.olds.get(entry.word().get()).value()) };
            needed.extend(tops.map(|top| top.as_top().values()));
        }
        // A host is built before what it hosts.
        for top in local.derived.tops() {
            // SAFETY: it has not been freed.
            let word = unsafe { Raw::expand(top) }.as_top().values();
            let origin = self.regions.origins.lock().get(&top).copied();
            let host = origin.and_then(|it| core.alive(it.host, "").ok());
            let is_dead =
                |host: &Raw| core.is_derived(host) && dead.contains(&self.regions.origin(host).0.compress());
            if !needed.contains(&word) || host.is_none_or(is_dead) {
                dead.insert(top);
            }
        }
        self.regions.origins.lock().retain(|top, _| !dead.contains(top));
        dead
    }

    /// Moves `records` to a new tape, and makes a new index.
    fn copy(&mut self, records: &[Record]) {
        let (core, trail, mut tape) = (self.edit.core, &self.regions.trail, Tape::default());
        let gone = tape.write(None, 0, &[], core);
        gone.set_status(Status::Changed);
        let mut copies = FxHashMap::default();
        for &record in records {
            let entry = record.entry(core.schema);
            let copy = match record.group() {
                // SAFETY: the anchor is new, and takes the group over.
                Some(group) => unsafe {
                    let copy = tape.write_anchor(core);
                    copy.fill(group, items(record)[0]);
                    (*group).members(record, core.schema, |_| true).for_each(|it| it.word().set(copy.item()));
                    copy
                },
                None => tape.write(entry, record.flags(), items(record), core),
            };
            copy.set_status(record.status());
            copies.insert(record.item(), copy);
            match entry.map(Entry::word) {
                Some(word) if copy.status() == Status::Valid => {
                    word.set(copy.item() & (word.get() | !RECORD))
                }
                Some(word) => self.olds.get_mut(word.get()).record = copy,
                None => {}
            }
        }
        let moved = |item: Item| match input(item).and_then(|it| copies.get(&it.item())) {
            _ if item & RECORD == 0 => item,
            copy => copy.unwrap_or(&gone).item(),
        };
        // SAFETY: nothing else refers to the new tape.
        copies.values().for_each(|copy| unsafe { copy.map_items(moved) });
        drop(trail.take_tape(&mut self.index));
        *self.index = Index::default();
        tape.close();
        trail.add_tape(tape);
        trail.flush(&mut self.index);
    }
}

/// Adds `waiting` to `seen`, with all that they have read.
fn reach(mut waiting: Vec<Record>, seen: &mut FxHashSet<Item>) {
    while let Some(record) = waiting.pop() {
        if seen.insert(record.item()) {
            waiting.extend(items(record).iter().copied().filter_map(input));
        }
    }
}
