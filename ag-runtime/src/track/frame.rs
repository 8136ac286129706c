//! Which equation's reads this thread is recording, and how a read gets to it.
//!
//! Invariant: the thread has a region and a trail exactly while a [`Frame`] is on its stack. Only the innermost frame
//! can have an open group.

use std::cell::Cell;
use std::{mem, ptr};

use super::group::EXACT;
use super::region::{ANYTHING, Region};
use super::tape::{EXPORTED, Item, RECORD, Record, Status, word_at};
use super::trail::{NO_ITEM, Trail};
use crate::attribute::unit::OnCycle;
use crate::cache::slot::Entry;
use crate::sync;
use crate::tree::Core;
use crate::tree::local::Lane;
use crate::tree::node::Raw;

#[derive(Clone, Copy)]
struct Running {
    core: *const Core,
    trail: *const Trail,
    region: Region,
    /// The anchor of the open group, or `NO_ITEM`.
    anchor: Item,
    /// How many more instances of this region get a frame.
    exact: u32,
}

sync::thread_local! {
    static RUNNING: Cell<Running> = const {
        let (core, trail, region) = (ptr::null(), ptr::null(), Region::NONE);
        Cell::new(Running { core, trail, region, anchor: NO_ITEM, exact: 0 })
    };
}

/// `work` does not call this again.
#[inline(always)]
fn with<R>(work: impl FnOnce(&mut Running) -> R) -> R {
    // SAFETY: by the above, this is the only reference.
    work(unsafe { &mut *RUNNING.with(Cell::as_ptr) })
}

#[inline(always)]
pub(super) fn region() -> Region {
    with(|running| running.region)
}

/// The trail of the running equation, unless that is of another tree.
#[inline(always)]
fn running(core: &Core) -> Option<&Trail> {
    // SAFETY: the invariant. A tree outlives its frames.
    with(|running| ptr::eq(running.core, core).then(|| unsafe { &*running.trail }))
}

#[inline]
pub(crate) fn is_recording(core: &Core) -> bool {
    running(core).is_some()
}

/// Whether an equation of another region is running.
#[inline(always)]
pub(crate) fn is_afar(node: &Raw) -> bool {
    !node.is_near() & (region() != Region::NONE)
}

#[inline(always)]
pub(crate) fn note_item(core: &Core, item: Item) {
    running(core).inspect(|trail| trail.push(item));
}

/// Notes a read of a word of the tree of `node`.
#[inline(always)]
pub(super) fn note_word(node: &Raw, word: Item) {
    #[inline(never)]
    fn note(node: &Raw, word: Item) {
        note_item(node.core(), word);
    }

    std::hint::cold_path();
    if region() != Region::NONE {
        note(node, word);
    }
}

/// A cycle or a limit depends on the equations further out, whose reads one that catches the fault does not have.
pub(crate) fn note_fault() {
    // SAFETY: the invariant.
    unsafe { with(|running| running.trail).as_ref() }.inspect(|trail| trail.push(ANYTHING));
}

/// Notes that an id was looked for, at the compressed address `node`, and not found.
pub(crate) fn note_absence(core: &Core, node: u32) {
    note_item(core, node & !RECORD);
}

/// Notes a read of the modification counts at `offset`, which edits in other regions change too.
pub(crate) fn note_counts(node: &Raw, offset: usize) {
    note_word(node, word_at(node.address() + offset));
}

/// Notes a read of a line of a memo, which has this item.
#[inline(always)]
pub(crate) fn note_line(core: &Core, item: Item) {
    if item != with(|running| running.anchor) && item != NO_ITEM {
        note_item(core, item);
    }
}

/// Gathers what a new line of a memo reads.
pub(crate) enum Line<'t> {
    /// It is in another region, and so reads just a row.
    Row,
    Group,
    Own(Frame<'t>),
}

impl<'t> Line<'t> {
    /// The running equation is of the tree of `node`.
    #[inline(always)]
    pub fn begin(node: &'t Raw, trail: &'t Trail) -> Self {
        match () {
            () if !node.is_near() => Self::Row,
            () if with(|running| running.anchor != NO_ITEM) => Self::Group,
            () => Self::Own(Frame::new(node, region(), trail)),
        }
    }

    /// The item that stands for its reads, if its value is final.
    #[inline(always)]
    pub fn end(self, node: &Raw, trail: &Trail, is_final: bool) -> Item {
        match self {
            Self::Row => trail.last_value.get(),
            Self::Group => anchor(node, trail),
            Self::Own(frame) if is_final => trail.collapse(frame.leave(), node.core()),
            Self::Own(frame) => (frame.leave(), NO_ITEM).1,
        }
    }
}

/// Notes a read of a slot that is `Done`. Its word has `RECORD` if the record has items.
#[inline(always)]
pub(crate) fn note_value(entry: Entry) {
    #[inline(never)]
    fn note(entry: Entry, word: u32) {
        if let Some(trail) = running(entry.node().core()) {
            let item = if entry.node().is_near() { word | RECORD } else { export(entry, word, trail) };
            trail.last_value.set(item);
            trail.push(item);
        }
    }

    let word = entry.word().get();
    if word != with(|running| running.anchor) && (word & RECORD != 0 || !entry.node().is_near()) {
        note(entry, word);
    }
}

/// The record of a slot that another region reads. One in a group gets its own.
#[inline(always)]
fn export(entry: Entry, word: u32, trail: &Trail) -> Item {
    // SAFETY: the word of a slot that is `Done` names a record.
    let record = unsafe { Record::at(word) };
    if !record.is_bundle() {
        record.export();
        return record.item();
    }
    let own = trail.record_one(entry, EXPORTED, word);
    entry
        .word()
        .exchange(word, own.item())
        .inspect_err(|_| own.set_status(Status::Changed))
        .unwrap_or_else(|it| it)
}

/// The anchor of the innermost frame's group, which is opened if need be. `node` is in its region.
#[inline(always)]
pub(super) fn anchor(node: &Raw, trail: &Trail) -> Item {
    #[inline(never)]
    fn open(node: &Raw, trail: &Trail) -> Item {
        let anchor = trail.open_group(node.core());
        trail.push(node.shape_word());
        with(|running| running.anchor = anchor);
        anchor
    }

    match with(|running| running.anchor) {
        NO_ITEM => open(node, trail),
        anchor => anchor,
    }
}

#[inline(always)]
fn close_group() {
    #[inline(never)]
    fn close() {
        let (anchor, trail, core) = with(|it| (mem::replace(&mut it.anchor, NO_ITEM), it.trail, it.core));
        // SAFETY: the invariant.
        unsafe { (*trail).close_group(anchor, &*core) };
    }

    if with(|running| running.anchor != NO_ITEM) {
        close();
    }
}

impl Entry {
    /// Whether the running frame's group can have this slot, which is this thread's.
    #[inline(always)]
    pub(super) fn fits_group(self) -> bool {
        // A fallback that was dropped and ran again alone would not find its cycle.
        !(self.tracking().derives || self.tracking().is_part)
            && self.unit.on_cycle != OnCycle::FallsBack
            && self.node().is_near()
            && self.word().get() == 0
    }

    /// The frame for running its equation, unless it needs none.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn frame(self, lane: Lane<'_>) -> Option<Frame<'_>> {
        let needs_none =
            self.unit.tracking.is_none() || self.fits_group() && with(|running| running.exact == 0);
        (!needs_none).then(|| Frame::enter(self.node(), lane.trail()))
    }
}

/// While it lives, reads are recorded as those of an equation for one node. Dropping it stands for a panic.
pub(crate) struct Frame<'t>(&'t Trail);

/// What a frame keeps on the trail, so that equations without one carry nothing.
pub(super) struct Outer {
    running: Running,
    start: usize,
    node: *const Raw,
}

impl<'t> Frame<'t> {
    #[inline(always)]
    pub fn enter(node: &'t Raw, trail: &'t Trail) -> Self {
        Self::new(node, node.region(), trail)
    }

    /// It ends the open group, so that what reads one of that depends only on what came before.
    #[inline(never)]
    fn new(node: &'t Raw, region: Region, trail: &'t Trail) -> Self {
        close_group();
        let running = with(|running| {
            let exact = if running.region == region { running.exact.saturating_sub(1) } else { EXACT };
            mem::replace(running, Running { core: node.core(), trail, region, anchor: NO_ITEM, exact })
        });
        trail.has_run.set(true);
        trail.with(|stack| {
            let start = mem::replace(&mut stack.start, stack.items.len());
            stack.frames.push(Outer { running, start, node });
        });
        Self(trail)
    }

    /// Leaves its items on the stack, and returns where they begin.
    #[inline(always)]
    pub fn leave(self) -> usize {
        mem::ManuallyDrop::new(self).end(false)
    }

    /// The same for a value that is not final. Its reads in its own region are in no record, so a cycle depends on all.
    #[inline(always)]
    pub fn leave_unfinished(self) -> usize {
        mem::ManuallyDrop::new(self).end(true)
    }

    /// Runs `work` for a reader that keeps no record.
    pub fn aside<R>(node: &'t Raw, work: impl FnOnce() -> R) -> R {
        let frame = Self::enter(node, node.core().lane().trail());
        let (trail, result) = (frame.0, work());
        let start = frame.leave();
        trail.with(|stack| stack.items.truncate(start));
        result
    }

    #[inline(never)]
    fn end(&self, is_unfinished: bool) -> usize {
        close_group();
        let outer = self.0.with(|stack| stack.frames.pop()).expect("it has been entered");
        if is_unfinished {
            // SAFETY: the node is borrowed for as long as the frame lives.
            self.0.push(unsafe { &*outer.node }.shape_word());
        }
        with(|running| {
            let exact =
                if running.region == outer.running.region { running.exact } else { outer.running.exact };
            *running = Running { exact, ..outer.running };
        });
        self.0.with(|stack| mem::replace(&mut stack.start, outer.start))
    }
}

impl Drop for Frame<'_> {
    #[cold]
    #[inline(never)]
    fn drop(&mut self) {
        let start = self.end(true);
        self.0.with(|stack| stack.items.truncate(if stack.frames.is_empty() { start } else { usize::MAX }));
    }
}
