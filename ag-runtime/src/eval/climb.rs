//! Finds the nearest node, at or above a given one, whose place is in a set.
//!
//! That is the child through which an inherited attribute is defined, or the way to a collection's root.
//! Most climbs are a few steps. Longer ones are remembered, so that asking every node of a tree takes time
//! in proportion to its size, however deep it is.
#![allow(unsafe_code)]

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::fail;
use crate::attribute::unit::Unit;
use crate::error::{EvalError, Instance};
use crate::schema::{Bits, Label};
use crate::tree::node::{Owner, Raw, owner};

/// A climb this long is worth remembering exactly.
const SHORT: usize = 16;
const RECENT_LINES: usize = 256;

/// One kind of climb.
pub struct Route {
    /// No other route of the grammar has it.
    pub id: u32,
    /// Where the climb ends. This includes 0, the place of a root.
    pub stops: Bits,
    /// The stops, and the lists on the way to them: their elements are many and share the rest of the climb.
    pub pauses: Bits,
    pub has_regions: bool,
}

/// Where a climb has ended.
#[derive(Clone, Copy)]
pub struct Edge<'t> {
    pub child: &'t Raw,
    /// The child's parent, or the child if it is a root.
    pub host: &'t Raw,
    pub owner: Owner<'t>,
}

/// The first of `node` and its ancestors whose place is a stop of `route`.
///
/// The processor often guesses the last step wrong, so all that follows it is loaded beforehand.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn climb<'t>(node: &'t Raw, route: &Route) -> Edge<'t> {
    if route.has_regions {
        node.note_place();
    }
    let (owner, mut child, mut host, mut steps) = (owner(node), node, node.above(), SHORT);
    while !route.pauses.contains(child.place()) && steps != 0 {
        (child, host, steps) = (host, host.above(), steps - 1);
    }
    if !route.stops.contains(child.place()) {
        child = far(host, route);
        host = child.above();
    }
    Edge { child, host, owner }
}

/// The `Reader` of an inherited attribute that leaves caching to the units of its equations.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) unsafe fn forward<A, O>(unit: &'static Unit, node: &Raw, args: A, _: Option<Owner<'_>>) -> O {
    let edge = climb(node, unit.route.expect("a forwarder has a route"));
    // SAFETY: a forwarder points to such a function.
    unsafe { unit.compute.typed::<fn(Edge<'_>, A, &Raw, &Label) -> O>()(edge, args, node, &unit.label) }
}

/// Reports that the climb from `node` reached a root.
#[cold]
pub fn no_equation(node: &Raw, label: &Label) -> ! {
    node.lineage().last().inspect(|root| root.refuse_leaving());
    fail(EvalError::NoEquation { at: Instance::new(label, node) })
}

/// Where climbs have ended, by route and starting node. Nodes are compressed.
#[derive(Default)]
pub(super) struct Shortcuts(RefCell<Option<Box<Known>>>);

struct Known {
    /// Direct-mapped, for the hosts of lists.
    recent: [Option<((u32, u32), u32)>; RECENT_LINES],
    /// For a sample of the nodes on long climbs.
    exact: FxHashMap<(u32, u32), u32>,
}

impl Shortcuts {
    #[inline]
    pub fn clear(&self) {
        self.0.take();
    }
}

#[inline(never)]
fn far<'t>(start: &'t Raw, route: &Route) -> &'t Raw {
    let mut known = start.core().local().evaluator.shortcuts.0.borrow_mut();
    let known = known
        .get_or_insert_with(|| Box::new(Known { recent: [None; RECENT_LINES], exact: FxHashMap::default() }));
    let key = |node: &Raw| (route.id, node.compress());
    let mix = |node: &Raw| (node.compress().wrapping_add(route.id).wrapping_mul(0x9E37_79B9) >> 24) as usize;
    let (mut node, mut holds_list, mut steps, mut sampled) = (start, true, 0, Vec::new());
    let end = loop {
        if holds_list && let Some((_, end)) = known.recent[mix(node)].filter(|&(other, _)| other == key(node))
        {
            break end;
        }
        if route.stops.contains(node.place()) {
            break node.compress();
        }
        if steps >= SHORT && mix(node).is_multiple_of(SHORT) {
            match known.exact.get(&key(node)) {
                Some(&end) => break end,
                None => sampled.push(key(node)),
            }
        }
        (holds_list, node, steps) = (route.pauses.contains(node.place()), node.above(), steps + 1);
    };
    known.recent[mix(start)] = Some((key(start), end));
    if !sampled.is_empty() {
        known.exact.extend(sampled.into_iter().map(|key| (key, end)));
    }
    // SAFETY: `end` was compressed from a node of this tree since the shortcuts were last cleared.
    unsafe { Raw::expand(end) }
}
