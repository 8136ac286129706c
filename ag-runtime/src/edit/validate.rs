//! Checks what no edit can check by itself: that references still have their targets.

use std::ptr;

use crate::error::TreeError;
use crate::tree::Tree;
use crate::tree::dump::Location;
use crate::tree::holder::Holder;
use crate::tree::node::{Grammar, raw};
use crate::tree::traverse::Preorder;

impl<G: Grammar> Tree<G> {
    /// Finds the first reference, in preorder, whose target is deleted, detached or in another tree.
    ///
    /// # Panics
    ///
    /// If a node disagrees with its parent about where it is, which would be a bug in ag.
    pub fn validate(&self) -> Result<(), TreeError> {
        for node in self.roots().flat_map(|root| Preorder::new(raw(root))) {
            for holder in Holder::all(node) {
                for (index, child) in holder.children().enumerate() {
                    let is_held = Holder::of(child).is_some_and(|(found, at)| {
                        ptr::eq(found.host, node)
                            && (found.component.place, at) == (holder.component.place, index)
                    });
                    let fits = G::SCHEMA.types[holder.component.ty].contains(child.class());
                    assert!(is_held && fits, "a child of {} is misplaced", Location(node));
                }
            }
            for token in node.info().tokens.iter().filter(|token| token.encodes_nodes()) {
                let mut is_dangling = false;
                if let Some(mut datum) = node.datum(token) {
                    datum.each_node(&mut |id| {
                        let found = self.core().attached(*id, "");
                        is_dangling |= !matches!(found, Ok(_) | Err(TreeError::Outside { .. }));
                    });
                }
                if is_dangling {
                    return Err(TreeError::Dangling {
                        node: Location(node).to_string().into(),
                        token: token.field.name,
                    });
                }
            }
        }
        Ok(())
    }
}
