//! What a cache miss does in a grammar with regions: take the old value back if it can, and write the record.
//!
//! Demanding the old inputs in order, up to the first that has changed, runs only what the equation itself would.
//! For a cycle that holds only at the member where it was entered. So any other member takes its value back only if
//! that one has been confirmed, and otherwise runs again.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};

use super::frame;
use super::old::{self, Cause, Old};
use super::tape::{EXPORTED, Item, MEMBER, RECORD, Record, Status};
use super::trail::Trail;
use crate::attribute::unit::OnCycle;
use crate::cache::slot::{Entry, State};
use crate::error::EvalError;
use crate::tree::dump::Location;
use crate::tree::local::Lane;

/// For the owner of a slot that is not `Done`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn old<'t>(entry: Entry) -> Option<&'t Old> {
    let word = entry.word().get();
    // SAFETY: only an edit changes the list.
    (word != 0).then(|| unsafe { &*entry.node().core().home().regions().olds.get() }.get(word))
}

/// Fills the slot as `Entry::compute` does, and with its safety rules.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) unsafe fn compute(entry: Entry, lane: Lane<'_>) -> bool {
    // SAFETY: the caller's promise.
    unsafe { if entry.word().get() == 0 { entry.compute() } else { compute_again(entry, lane) } }
}

/// An input that has unwound.
pub(super) struct Thrown {
    input: Entry,
    payload: Box<dyn Any + Send>,
    reads: Vec<Item>,
}

/// Why an old value cannot be taken back.
enum Failure {
    Changed(Option<Entry>),
    Threw(Thrown),
}

#[inline(never)]
unsafe fn compute_again(entry: Entry, lane: Lane<'_>) -> bool {
    struct Restore<'t>(&'t Trail, Option<Thrown>);

    impl Drop for Restore<'_> {
        fn drop(&mut self) {
            // One that was not needed may have read for a cycle further out.
            self.0.extend(self.0.thrown.replace(self.1.take()).into_iter().flat_map(|it| it.reads));
        }
    }

    let mut outer = Restore(lane.trail(), lane.trail().thrown.take());
    if let Some(Thrown { payload, reads, .. }) = outer.1.take_if(|it| it.input == entry) {
        lane.trail().extend(reads);
        panic::resume_unwind(payload);
    }
    // SAFETY: the promise made to `compute`.
    unsafe { confirm(entry, lane) || entry.compute() }
}

/// Puts the old value back, with its reads on the stack, if none of them has changed.
#[inline(never)]
unsafe fn confirm(entry: Entry, lane: Lane<'_>) -> bool {
    let Some(old) = (entry.state() == State::Running).then(|| old(entry)).flatten() else { return false };
    if old.record.status() != Status::Suspect {
        let why = match old.cause {
            Cause::Region => "its region was edited or moved",
            Cause::Component => "a component that it read has changed",
            Cause::Instance => "checking its inputs was cut short",
        };
        runs_again(entry, &why);
        return false;
    }
    old.record.set_status(Status::Dirty);
    let (trail, reads) = (lane.trail(), lane.fixpoint().reads());
    trail.rechecks.update(|depth| depth + 1);
    let inputs = renew_inputs(old.record, entry, lane);
    trail.rechecks.update(|depth| depth - 1);
    lane.worker.inspect(|worker| worker.resume());
    match inputs {
        // An input may have read this instance, and so have run it.
        Ok(items) if entry.state() == State::Running && lane.fixpoint().reads() == reads => {
            items.into_iter().for_each(|item| trail.push(item));
            // SAFETY: the slot is this thread's and is empty. Having read no approximation, it is published next.
            unsafe { old.restore(entry) };
            return true;
        }
        Err(Failure::Changed(Some(input))) => runs_again(
            entry,
            &format_args!("`{}` on {} has changed", input.unit.label.name(), Location(input.node())),
        ),
        // The equation may catch that. A cycle is found once more, since checks pass over steps without a cache.
        Err(Failure::Threw(thrown)) => {
            runs_again(entry, &"an attribute that it read has failed");
            let is_cycle = matches!(thrown.payload.downcast_ref(), Some(EvalError::Cycle { .. }));
            if is_cycle && trail.rechecks.get() == 0 {
                trail.extend(thrown.reads)
            } else {
                trail.thrown.set(Some(thrown))
            }
        }
        _ => runs_again(entry, &"an attribute that it read has changed"),
    }
    false
}

fn runs_again(entry: Entry, why: &dyn std::fmt::Display) {
    let (attribute, node) = (entry.unit.label.name(), Location(entry.node()));
    tracing::debug!(attribute, %node, %why, "equation runs again");
}

/// The items of `record` with each record replaced by its valid successor.
fn renew_inputs(record: Record, entry: Entry, lane: Lane<'_>) -> Result<Vec<Item>, Failure> {
    let (core, trail, mut items) = (entry.node().core(), lane.trail(), Vec::with_capacity(record.len()));
    // The bundles that it is in, each with how far the one around it has got, and where its items begin.
    let (mut open, mut at, mut next) = (Vec::new(), record, 0);
    loop {
        if next == at.len() {
            let Some((outer, position, from)) = open.pop() else { return Ok(items) };
            let start = trail.len();
            trail.extend(items.drain(from..));
            let renewed = trail.record(None, at.flags(), start, core);
            items.push(decide(at, Some(renewed), entry).ok_or(Failure::Changed(None))?.item());
            (at, next) = (outer, position);
            continue;
        }
        // SAFETY: renewing writes only the first item of an instance, which this thread has and reads first.
        let item = unsafe { at.items()[next] };
        next += 1;
        if item & RECORD == 0 {
            items.push(item);
            continue;
        }
        // SAFETY: a record names only records of its own tree.
        let (input, status) = unsafe { Record::at(item) }.latest();
        match (status, status.is_current().then(|| input.entry(trail.schema)).flatten()) {
            (Status::Valid, _) => items.push(input.item()),
            (Status::Renewed | Status::Changed, _) => return Err(Failure::Changed(None)),
            (_, Some(slot)) => {
                let start = trail.len();
                panic::catch_unwind(AssertUnwindSafe(|| slot.demand())).map_err(|payload| {
                    Failure::Threw(Thrown { input: slot, payload, reads: trail.split_off(start) })
                })?;
                let (input, status) = input.latest();
                items.push(
                    (status == Status::Valid).then(|| input.item()).ok_or(Failure::Changed(Some(slot)))?,
                );
            }
            (_, None) if at.flags() & MEMBER != 0 => {
                items.push(decide(input, None, entry).ok_or(Failure::Changed(None))?.item());
            }
            (_, None) => {
                open.push((at, next, items.len()));
                (at, next) = (input, 0);
            }
        }
    }
}

/// Gives a suspect bundle its successor, if there is one, unless another thread was first. Returns the valid one.
fn decide(bundle: Record, successor: Option<Record>, reader: Entry) -> Option<Record> {
    let _lock = reader.node().core().home().regions().index.lock();
    match (bundle.status(), successor) {
        (Status::Suspect, Some(successor)) => bundle.renew(successor),
        // A fallback or a rewrite that runs again must meet its whole cycle.
        (Status::Suspect, None) if reader.unit.on_cycle != OnCycle::Iterates => {
            bundle.set_status(Status::Changed)
        }
        _ => {}
    }
    let (latest, status) = bundle.latest();
    (status == Status::Valid).then_some(latest)
}

/// Looks at a value that an equation has yielded. Returns whether it can stand for the old one.
///
/// # Safety
///
/// `new` is a value for `entry`, which this thread is computing, and nothing else borrows it.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) unsafe fn compare(entry: Entry, new: *mut u8) -> bool {
    #[inline(never)]
    unsafe fn slowly(entry: Entry, new: *mut u8) -> bool {
        let (core, old) = (entry.node().core(), (entry.state() != State::Done).then(|| old(entry)).flatten());
        // SAFETY: the caller's promise.
        unsafe {
            let is_same = old.is_some_and(|old| old.compare(entry, new));
            for top in old::tops(entry, new) {
                core.home().regions().note_origin(top, entry);
                core.lane().trail().push(top.as_top().values());
            }
            is_same
        }
    }

    // SAFETY: the caller's promise.
    (entry.word().get() != 0 || entry.tracking().derives) && unsafe { slowly(entry, new) }
}

/// Notes what `compare` has said of the value that is now in the slot.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn note_stored(entry: Entry, is_same: bool) {
    old(entry).inspect(|old| old.is_same.set(is_same));
}

/// Records the reads of an instance that is about to be published. They begin at `from`, if it had a frame.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn seal(entry: Entry, lane: Lane<'_>, from: Option<usize>) {
    match from {
        Some(from) => seal_as(entry, lane, from, 0),
        None => {
            entry.word().set(frame::anchor(entry.node(), lane.trail()));
            lane.trail().with(|stack| stack.slots.push(entry));
        }
    }
}

#[inline(never)]
fn seal_as(entry: Entry, lane: Lane<'_>, from: usize, flags: u8) {
    let has_items = if lane.trail().len() > from { RECORD } else { 0 };
    let record = match old(entry) {
        None => lane.trail().record(Some(entry), flags, from, entry.node().core()),
        Some(old) => succeed(old, entry, lane, from, flags),
    };
    entry.word().set(record.item() & !RECORD | has_items);
}

#[inline(never)]
fn succeed(old: &Old, entry: Entry, lane: Lane<'_>, from: usize, flags: u8) -> Record {
    let (trail, is_same) = (lane.trail(), old.is_same.get());
    let kept = if old.is_restored() { EXPORTED | MEMBER } else { EXPORTED * u8::from(is_same) };
    let record = trail.record(Some(entry), flags | old.record.flags() & kept, from, entry.node().core());
    if is_same {
        old.record.renew(record)
    } else {
        old.record.set_status(Status::Changed)
    }
    trail.fresh.borrow_mut().spent.push(entry.word().get());
    trail.count(|it| match (old.is_restored(), is_same) {
        (true, _) => &mut it.confirmed,
        (_, true) => &mut it.unchanged,
        _ => &mut it.changed,
    });
    record
}

/// Writes the records of the members of a cycle that are about to be published. It was entered at `root`, and its
/// reads begin at `from` if that had a frame.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn seal_cycle(
    root: Entry,
    members: impl Iterator<Item = Entry>,
    lane: Lane<'_>,
    from: Option<usize>,
) {
    let (node, trail) = (root.node(), lane.trail());
    let reads =
        from.map_or_else(|| frame::anchor(node, trail), |from| trail.bundle(from, node.core()).item());
    for member in members {
        if from.is_none() && member.fits_group() {
            seal(member, lane, None);
        } else {
            trail.extend([reads]);
            seal_as(member, lane, trail.len() - 1, if member == root || from.is_none() { 0 } else { MEMBER });
        }
    }
}
