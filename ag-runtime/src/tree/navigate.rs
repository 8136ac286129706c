//! What every node can do: tell its class, and lead to the nodes around it.

use std::marker::PhantomData;
use std::{iter, ptr};

use super::component::Site;
use super::derived::{Seat, as_built};
use super::handle::Id;
use super::holder::Holder;
use super::node::{Class, Grammar, Raw, down};
use super::traverse::Descendants;
use crate::error::TreeError;
use crate::eval::fail;
use crate::eval::rewrite::final_form_in;
use crate::track::frame;

/// What every node can do. Each class derefs to its superclass, and `ASTNode` to this.
///
/// No method uses stack for each level of the tree.
#[repr(transparent)]
pub struct Node<G>(pub(crate) Raw, PhantomData<G>);

impl<G: Grammar> Node<G> {
    #[doc(hidden)]
    #[inline]
    pub fn wrap(node: &G) -> &Self {
        // SAFETY: both are transparent wrappers of `Raw`.
        unsafe { &*ptr::from_ref(node).cast() }
    }

    /// This node as a `T`, if it is one.
    #[inline]
    pub fn cast<T: Class<Grammar = G>>(&self) -> Option<&T> {
        cast(&self.0)
    }

    /// Whether this node's class is `T` or a subclass of it.
    #[inline]
    pub fn is<T: Class<Grammar = G>>(&self) -> bool {
        T::contains(self.0.class())
    }

    /// The name of this node's own class.
    pub fn class_name(&self) -> &'static str {
        self.0.info().name
    }

    /// The node that holds this one as a child, in an option or in a list, or as an NTA. A root has none.
    #[inline]
    pub fn parent(&self) -> Option<&G> {
        self.0.visible_parent::<G>().map(down)
    }

    /// The nodes of class `T` above this one, the nearest first.
    pub fn ancestors<T: Class<Grammar = G>>(&self) -> impl Iterator<Item = &T> + Clone {
        let mut node = &self.0;
        // Lazier than `successors`, so that a search that ends in time does not ask a root for its parent.
        let above = iter::from_fn(move || {
            node = node.visible_parent::<G>()?;
            Some(node)
        });
        above.filter_map(cast)
    }

    /// The children of class `T`, in order. A list stands for its elements.
    pub fn children<T: Class<Grammar = G>>(&self) -> impl DoubleEndedIterator<Item = &T> + Clone {
        if G::HAS_REGIONS {
            self.0.note_children();
        }
        Holder::all(&self.0).flat_map(Holder::children).map(final_form_in::<G>).filter_map(cast)
    }

    /// The nodes of class `T` below this one, in preorder, without this one.
    pub fn descendants<T: Class<Grammar = G>>(&self) -> Descendants<'_, T> {
        Descendants::new(&self.0)
    }

    /// The nearest ancestor of class `T`.
    pub fn first_ancestor<T: Class<Grammar = G>>(&self) -> Option<&T> {
        self.ancestors().next()
    }

    /// The first child of class `T`.
    pub fn first_child<T: Class<Grammar = G>>(&self) -> Option<&T> {
        self.children().next()
    }

    /// The first node of class `T` below this one.
    pub fn first_descendant<T: Class<Grammar = G>>(&self) -> Option<&T> {
        self.descendants().next()
    }

    /// This node's position among all children of its parent. An NTA has none. It takes no time per sibling.
    pub fn index_in_parent(&self) -> Option<usize> {
        self.0.visible_parent::<G>()?;
        let (holder, index) = Holder::of(&self.0)?;
        if G::HAS_REGIONS {
            holder.host.note_children();
        }
        let before =
            Holder::all(holder.host).take_while(|other| other.component.place != holder.component.place);
        Some(before.map(|other| other.links().len()).sum::<usize>() + index)
    }

    /// This node's position in the list that holds it, if one does.
    pub fn index_in_list(&self) -> Option<usize> {
        self.0.visible_parent::<G>()?;
        if G::HAS_REGIONS {
            self.0.note_index();
        }
        Seat::of(&self.0)?.index
    }

    /// The parent's next child, in whichever component.
    pub fn next_sibling(&self) -> Option<&G> {
        self.sibling(self.index_in_parent()? + 1)
    }

    /// The parent's previous child, in whichever component.
    pub fn previous_sibling(&self) -> Option<&G> {
        self.sibling(self.index_in_parent()?.checked_sub(1)?)
    }

    fn sibling(&self, mut index: usize) -> Option<&G> {
        Holder::all(self.0.parent()?).find_map(|holder| {
            let child = holder.child(index);
            index = index.saturating_sub(holder.links().len());
            child.map(final_form_in::<G>).map(down)
        })
    }

    /// The builder of this node's tree, for an NTA or a rewrite.
    #[inline]
    pub fn build(&self) -> G::Builder<'_> {
        G::builder(Site::new(self.0.core()))
    }

    /// The node that edits know in this one's place: itself, or the original that was rewritten to it. There is
    /// none within an NTA, or below the result of a rewrite.
    pub fn as_built(&self) -> Option<&G> {
        self.0.note_path(1);
        as_built(&self.0).map(down)
    }

    /// The node that `id` names, if it is attached in this node's tree. This follows an id in a token.
    #[inline]
    pub fn follow<T: Class<Grammar = G>>(&self, id: Id<T>) -> Option<&T> {
        match id.resolve(self.0.core()) {
            Ok(node) => {
                if G::HAS_REGIONS {
                    node.note_place();
                }
                Some(down(node))
            }
            Err(error @ TreeError::Outside { .. }) => fail(error.into()),
            Err(_) => {
                frame::note_absence(self.0.core(), id.erase().node);
                None
            }
        }
    }
}

/// `node` is of the grammar of `T`.
#[inline]
fn cast<T: Class>(node: &Raw) -> Option<&T> {
    // SAFETY: the class was just checked.
    if T::contains(node.class()) { Some(unsafe { node.typed() }) } else { None }
}
