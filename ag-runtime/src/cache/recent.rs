//! A small memo of an attribute's latest results, for look-ups that are cheaper to redo than to keep.
//!
//! Invariant: it holds final values only, and only ones that readers copy.

use std::cell::Cell;
use std::num::NonZeroU32;
use std::ptr;

use super::table::hash;
use crate::attribute::parameters::Keyed;
use crate::attribute::results::Cacheable;
use crate::attribute::unit::Unit;
use crate::eval::uncached::through_meter;
use crate::track::Item;
use crate::track::frame::{self, Frame};
use crate::tree::Core;
use crate::tree::node::{Owner, Raw};
use crate::value::Check;

/// Enough for the scopes around one point of a program, and small enough for the first-level cache.
const MOST_LINES: usize = 1024;

/// A line of a direct-mapped cache, whose length is a power of two.
/// In a grammar with regions it has one item, for all that the value has read.
type Line<K, V, const ITEMS: usize> = Cell<Option<(NonZeroU32, K, V, [Item; ITEMS])>>;

/// The `Reader` of a unit with a memo.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) unsafe fn recent<P: Keyed, R: Cacheable, const ITEMS: usize>(
    unit: &'static Unit,
    node: &Raw,
    args: P::Args,
    owner: Option<Owner<'_>>,
) -> R::Out {
    let core = owner.map_or_else(|| node.core(), |Owner(core)| core);
    let make = || (0..core.nodes().next_power_of_two().min(MOST_LINES)).map(|_| Line::new(None)).collect();
    // SAFETY: the unit has a side of its own, and the nodes in keys and values are all of this tree. There is
    // at least one line.
    let line: &Line<P::Key, R::Out, ITEMS> = unsafe {
        let lines = core.local().lines(unit.id, make);
        lines.get_unchecked(hash::<P>(node, &args) as u32 as usize & (lines.len() - 1))
    };
    // The line is empty while the user's `Eq` runs, in case that reads this attribute.
    if let Some((other, key, value, items)) = line.take()
        && other == tag::<ITEMS>(node)
        && P::matches(&key, &args)
    {
        // SAFETY: `Cacheable` promises that `Out` is `Copy`.
        line.set(Some((other, key, unsafe { ptr::read(&value) }, items)));
        items.into_iter().for_each(|item| frame::note_line(core, item));
        return value;
    }
    // SAFETY: the caller's promise.
    unsafe { refill::<P, R, ITEMS>(unit, node, args, line, core) }
}

/// Apart from `recent`, so that a hit saves no registers.
#[inline(never)]
unsafe fn refill<P: Keyed, R: Cacheable, const ITEMS: usize>(
    unit: &'static Unit,
    node: &Raw,
    args: P::Args,
    line: &Line<P::Key, R::Out, ITEMS>,
    core: &Core,
) -> R::Out {
    if ITEMS > 0 && !frame::is_recording(core) {
        // SAFETY: the caller's promise.
        return Frame::aside(node, || unsafe { unit.pass(node, args, None) });
    }
    let lane = core.lane();
    let check = Check::result(node, &unit.label);
    let (key, reads) = (P::key(&args, check), lane.fixpoint().reads());
    let gathered = [(); ITEMS].map(|()| frame::Line::begin(node, lane.trail()));
    // SAFETY: a unit with a memo is metered too.
    let value = unsafe { through_meter(unit, node, args, None) };
    let is_final = lane.fixpoint().reads() == reads;
    let items = gathered.map(|it| it.end(node, lane.trail(), is_final));
    lane.worker.inspect(|worker| worker.resume());
    if is_final {
        R::check(&value, check);
        // SAFETY: `Cacheable` promises that `Out` is `Copy`.
        line.set(Some((tag::<ITEMS>(node), key, unsafe { ptr::read(&value) }, items)));
    }
    value
}

/// Nodes are at least two words apart, and their highest bit follows from the others. So the lowest bit is free, and
/// the highest can tell the lines for other regions apart, since those have not read the same.
#[inline]
fn tag<const ITEMS: usize>(node: &Raw) -> NonZeroU32 {
    NonZeroU32::MIN | node.compress() ^ u32::from(ITEMS > 0 && frame::is_afar(node)) << 31
}
