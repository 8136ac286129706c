//! Modification counts. An edit climbs only as far as a node can have a counting ancestor.

use std::ptr::with_exposed_provenance_mut as pointer;

use crate::schema::ClassInfo;
use crate::track::frame;
use crate::tree::node::Raw;

/// The semantic and the source modifications of a node of a counting class.
#[inline]
pub fn counts(node: &Raw) -> [u32; 2] {
    let offset = node.info().counts_at.expect("the class counts modifications");
    frame::note_counts(node, offset);
    // SAFETY: the schema has the counts here.
    unsafe { pointer::<[u32; 2]>(node.address() + offset).read() }
}

/// Counts one change to a component of `node`, in a tree that is borrowed mutably.
#[inline]
pub(super) fn note(node: &Raw, is_source: bool) {
    let changes = [u32::from(!is_source), u32::from(is_source)];
    add(node, node.info(), changes);
    pass_up(node, changes);
}

#[inline]
fn add(node: &Raw, info: &ClassInfo, changes: [u32; 2]) {
    if let Some(offset) = info.counts_at {
        // SAFETY: the schema has the counts here, and nothing borrows them.
        let counts = unsafe { &mut *pointer::<[u32; 2]>(node.address() + offset) };
        *counts = [0, 1].map(|kind| counts[kind].wrapping_add(changes[kind]));
    }
}

/// Counts the semantic and the source changes at or below `node` in the nodes above it.
#[inline]
pub(crate) fn pass_up(mut node: &Raw, mut changes: [u32; 2]) {
    let core = node.core();
    let mut info = core.schema.class(node.class());
    while info.is_below_count {
        let Some(parent) = node.parent() else {
            core.part().inspect(|part| part.count(node, changes));
            return;
        };
        info = core.schema.class(parent.class());
        if info.holder(node.place()).is_some_and(|it| it.field.is_source) {
            changes = [0, changes[0].wrapping_add(changes[1])];
        }
        add(parent, info, changes);
        node = parent;
    }
}
