//! Modification counts. An edit climbs only as far as a node can have a counting ancestor.

use std::ptr::with_exposed_provenance_mut as pointer;

use super::Edit;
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

impl Edit<'_> {
    /// Counts one change to a component of `node`.
    #[inline]
    pub(super) fn count(self, node: &Raw, is_source: bool) {
        self.add_counts(node, node.info(), one(is_source));
        self.pass_up(node, one(is_source));
    }

    #[inline]
    pub(super) fn add_counts(self, node: &Raw, info: &ClassInfo, changes: [u32; 2]) {
        if let Some(offset) = info.counts_at {
            self.marker().into_iter().for_each(|marker| marker.counts(node, offset));
            // SAFETY: the schema has the counts here, and nothing borrows them.
            let counts = unsafe { &mut *pointer::<[u32; 2]>(node.address() + offset) };
            *counts = sum(*counts, changes);
        }
    }

    /// Counts the semantic and the source changes at or below `node` in the nodes above it.
    #[inline]
    pub fn pass_up(self, mut node: &Raw, mut changes: [u32; 2]) {
        let mut info = self.core.schema.class(node.class());
        while info.is_below_count {
            let Some(parent) = node.parent() else {
                self.core.part().inspect(|part| part.count(node, changes));
                return;
            };
            info = self.core.schema.class(parent.class());
            changes = for_parent(node, info, changes);
            self.add_counts(parent, info, changes);
            node = parent;
        }
    }
}

#[inline]
pub(super) fn one(is_source: bool) -> [u32; 2] {
    [u32::from(!is_source), u32::from(is_source)]
}

#[inline]
pub(crate) fn sum(one: [u32; 2], other: [u32; 2]) -> [u32; 2] {
    [0, 1].map(|kind| one[kind].wrapping_add(other[kind]))
}

/// What the changes at or below `node` are to its parent, which is of the class `parent`.
#[inline]
pub(super) fn for_parent(node: &Raw, parent: &ClassInfo, changes: [u32; 2]) -> [u32; 2] {
    let is_source = parent.holder(node.place()).is_some_and(|it| it.field.is_source);
    if is_source { [0, changes[0].wrapping_add(changes[1])] } else { changes }
}
