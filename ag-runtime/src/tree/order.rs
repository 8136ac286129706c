//! Orders nodes as a preorder walk meets them, so that no result depends on where they are in memory.

use std::cmp::Ordering;
use std::hash::Hasher;
use std::ptr;

use rustc_hash::FxHasher;

use super::compare;
use super::derived::Seat;
use super::node::Raw;

/// Takes time for each ancestor of the two, and under different roots for each root.
pub fn document_order(one: &Raw, other: &Raw) -> Ordering {
    if ptr::eq(one.above(), other.above()) && one.parent().is_some() && other.parent().is_some() {
        return beside(one, other);
    }
    let (depth, other_depth) = (one.lineage().count(), other.lineage().count());
    let level = one
        .lineage()
        .skip(depth.saturating_sub(other_depth))
        .zip(other.lineage().skip(other_depth.saturating_sub(depth)));
    match level.take_while(|&(one, other)| !ptr::eq(one, other)).last() {
        Some((one, other)) => beside(one, other),
        None => depth.cmp(&other_depth),
    }
}

/// Nodes share a position if they are an NTA's for different arguments, or stages of a rewrite. The order in
/// which those were built depends on the queries, so it counts only if they are alike.
fn beside(one: &Raw, other: &Raw) -> Ordering {
    let content = |node: &Raw| {
        let mut hasher = FxHasher::default();
        compare::hash(node, &mut hasher, |_| ());
        (hasher.finish(), node.address())
    };
    let by_content = || if ptr::eq(one, other) { Ordering::Equal } else { content(one).cmp(&content(other)) };
    position(one).cmp(&position(other)).then_with(by_content)
}

/// Orders siblings by component and index, and roots by tree and by the order added.
fn position(node: &Raw) -> (u64, usize) {
    match Seat::of(node) {
        Some(seat) => (seat.rank as u64, seat.index.unwrap_or(0)),
        None => {
            let root = node.core().statuses.roots.borrow().iter().position(|&root| root == node.compress());
            (node.core().serial, root.expect("a node that can be read is below a root"))
        }
    }
}
