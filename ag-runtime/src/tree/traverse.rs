//! Walks a tree by its schema, with no stack per level.

use std::ptr::with_exposed_provenance;

use super::component::Children;
use super::node::{Link, NEAR, Raw};
use crate::schema::{ComponentInfo, Kind, Schema};

/// A node and all below it, each before its children.
pub(crate) struct Preorder<'t> {
    schema: &'static Schema,
    /// The next node is last.
    waiting: Vec<&'t Raw>,
}

impl<'t> Preorder<'t> {
    pub fn new(root: &'t Raw) -> Self {
        Self { schema: root.core().schema, waiting: vec![root] }
    }

    /// The next node. What is below it comes later only for the components that `enters` accepts.
    #[inline(always)]
    pub fn next_entering(&mut self, enters: impl Fn(&ComponentInfo) -> bool) -> Option<&'t Raw> {
        let node = self.waiting.pop()?;
        node.prefetch(NEAR);
        for component in self.schema.class(node.class()).children.iter().rev().filter(|it| enters(it)) {
            // SAFETY: the component is one of this node's class, and its links lead to nodes of this tree.
            unsafe {
                let links = links(node, component).iter().rev();
                self.waiting.extend(links.map(|link| Raw::at(link.target(node))));
            }
        }
        Some(node)
    }
}

impl<'t> Iterator for Preorder<'t> {
    type Item = &'t Raw;

    #[inline]
    fn next(&mut self) -> Option<&'t Raw> {
        self.next_entering(|_| true)
    }
}

/// The links to the children in one component.
///
/// # Safety
///
/// `component` is one of the class of `node`.
#[inline]
unsafe fn links<'t>(node: &'t Raw, component: &ComponentInfo) -> &'t [Link] {
    let field = with_exposed_provenance::<Link>(node.address() + component.offset);
    // SAFETY: the schema gives the field's offset and kind; the element type does not affect its layout.
    unsafe {
        match component.kind {
            Kind::Child | Kind::Optional => {
                std::slice::from_raw_parts(field, usize::from(*field != Link::NONE))
            }
            Kind::List => (*field.cast::<Children<()>>()).links(node),
        }
    }
}
