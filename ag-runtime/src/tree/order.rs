//! Orders nodes as a preorder walk meets them, so that no result depends on where they are in memory.

use std::cmp::Ordering;
use std::ptr;

use super::holder::Holder;
use super::node::Raw;

/// Takes time for each ancestor of the two, and under different roots for each root.
pub fn document_order(one: &Raw, other: &Raw) -> Ordering {
    if ptr::eq(one.above(), other.above()) && one.parent().is_some() && other.parent().is_some() {
        return position(one).cmp(&position(other));
    }
    let (depth, other_depth) = (one.lineage().count(), other.lineage().count());
    let level = one
        .lineage()
        .skip(depth.saturating_sub(other_depth))
        .zip(other.lineage().skip(other_depth.saturating_sub(depth)));
    match level.take_while(|&(one, other)| !ptr::eq(one, other)).last() {
        Some((one, other)) => position(one).cmp(&position(other)),
        None => depth.cmp(&other_depth),
    }
}

/// Orders siblings by component and index, and roots by tree and by the order added.
fn position(node: &Raw) -> (u64, usize) {
    match Holder::of(node) {
        Some((holder, index)) => (holder.component.field.position as u64, index),
        None => {
            let root = node.core().statuses.roots.borrow().iter().position(|&root| root == node.compress());
            (node.core().serial, root.expect("a node that can be read is below a root"))
        }
    }
}
