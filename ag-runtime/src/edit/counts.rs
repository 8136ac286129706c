//! Modification counts. An edit climbs only as far as a node can have a counting ancestor.

use std::ptr::with_exposed_provenance_mut as pointer;

use crate::tree::node::Raw;

/// The semantic and the source modifications of a node of a counting class.
#[inline]
pub fn counts(node: &Raw) -> [u32; 2] {
    let offset = node.info().counts_at.expect("the class counts modifications");
    // SAFETY: the schema has the counts here.
    unsafe { pointer::<[u32; 2]>(node.address() + offset).read() }
}

/// Counts one change to a component of `node`, in a tree that is borrowed mutably.
#[inline]
pub(super) fn note(mut node: &Raw, mut is_source: bool) {
    let schema = node.core().schema;
    let mut info = schema.class(node.class());
    loop {
        if let Some(offset) = info.counts_at {
            // SAFETY: the schema has the counts here, and nothing borrows them.
            let count =
                unsafe { &mut (*pointer::<[u32; 2]>(node.address() + offset))[usize::from(is_source)] };
            *count = count.wrapping_add(1);
        }
        let Some(parent) = node.parent().filter(|_| info.is_below_count) else { return };
        info = schema.class(parent.class());
        is_source |= info.holder(node.place()).is_some_and(|it| it.field.is_source);
        node = parent;
    }
}
