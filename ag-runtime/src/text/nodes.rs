//! The spans of nodes.
#![allow(unsafe_code)]

use super::span::Span;
use crate::TreeError;
use crate::track::region::note_component;
use crate::tree::handle::New;
use crate::tree::navigate::Node;
use crate::tree::node::{Class, Grammar, Raw, down, raw};

/// A grammar whose nodes have spans: one with a `.syntax` file, or with `keep spans;`.
///
/// # Safety
///
/// Only `grammar!` implements this: every record has a [`Span`] at the offset.
#[diagnostic::on_unimplemented(
    message = "the nodes of this grammar have no spans",
    note = "add `keep spans;` to the grammar"
)]
pub unsafe trait Spanned: Grammar {
    #[doc(hidden)]
    const SPAN_AT: usize;
}

#[inline]
fn field<G: Spanned>(node: &Raw) -> *mut Span {
    std::ptr::with_exposed_provenance_mut(node.address() + G::SPAN_AT)
}

impl<G: Spanned> Node<G> {
    /// The innermost node at or below this one whose span has the byte at `offset`, in this node's source.
    ///
    /// It looks at each child of the nodes on the way down.
    pub fn node_at(&self, offset: usize) -> Option<&G> {
        let span = |node: &Raw| {
            if G::HAS_REGIONS {
                note_component(node, G::SPAN_AT, true);
            }
            // SAFETY: the node is of this grammar, and its tree is borrowed as long as `self`.
            unsafe { &*field::<G>(node) }
        };
        let (own, mut found, mut waiting) = (span(&self.0), None, vec![&self.0]);
        while let Some(node) = waiting.pop() {
            // A node that was built by hand, or for another text, may still have children from this one.
            if span(node).is_known() && (!own.is_known() || span(node).source() == own.source()) {
                if !span(node).range().contains(&offset) {
                    continue;
                }
                found = Some(down(node));
                waiting.clear();
            }
            waiting.extend(Self::wrap(down(node)).children::<G>().rev().map(raw));
        }
        found
    }
}

impl<T: Class<Grammar: Spanned>> New<T> {
    /// The same subtree, whose top has this span.
    ///
    /// # Panics
    ///
    /// If `b` is the builder of another tree.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub fn spanned(self, b: <T::Grammar as Grammar>::Builder<'_>, span: Span) -> Self {
        let node = TreeError::or_raise(self.resolve(T::Grammar::site(b).core()));
        // SAFETY: the node is of this grammar, and nothing borrows one that is not attached.
        unsafe { *field::<T::Grammar>(node) = span };
        self
    }

    /// Gives every node of the subtree this span.
    pub(crate) fn respan(&self, b: <T::Grammar as Grammar>::Builder<'_>, span: &Span) {
        let top = TreeError::or_raise(self.resolve(T::Grammar::site(b).core()));
        // SAFETY: as above.
        crate::tree::traverse::Preorder::new(top)
            .for_each(|node| unsafe { *field::<T::Grammar>(node) = span.clone() });
    }
}
