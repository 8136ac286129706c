//! Names for nodes that borrow nothing, and are checked when they are used.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

use super::Core;
use super::node::{Class, Is, Raw, raw};
use crate::error::TreeError;

/// Names a node without borrowing its tree. `tree[id]` gives the node back.
pub struct Id<T> {
    tree: u64,
    node: u32,
    class: PhantomData<fn() -> T>,
}

impl<T: Class> Id<T> {
    /// The id of `node`.
    #[inline]
    pub fn of(node: &T) -> Self {
        Self::new(raw(node).core(), raw(node))
    }

    /// The same id, as one of a superclass.
    #[inline]
    pub fn upcast<S>(self) -> Id<S>
    where
        T: Is<S>,
    {
        Id { tree: self.tree, node: self.node, class: PhantomData }
    }

    #[inline]
    fn new(core: &Core, node: &Raw) -> Self {
        Self { tree: core.serial, node: node.compress(), class: PhantomData }
    }

    #[inline]
    pub(super) fn resolve(self, core: &Core) -> Result<&Raw, TreeError> {
        if self.tree != core.serial {
            return Err(TreeError::Foreign { class: T::NAME });
        }
        // SAFETY: the id was made from a node of this tree, and a tree frees none before it is dropped.
        Ok(unsafe { Raw::expand(self.node) })
    }
}

impl<T> Clone for Id<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Id<T> {}

impl<T> PartialEq for Id<T> {
    fn eq(&self, other: &Self) -> bool {
        (self.tree, self.node) == (other.tree, other.node)
    }
}

impl<T> Eq for Id<T> {}

impl<T> Hash for Id<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.tree, self.node).hash(state);
    }
}

impl<T: Class> fmt::Debug for Id<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Id<{}>({}:{:x})", T::NAME, self.tree, self.node)
    }
}

/// A subtree that has no parent yet. It is attached exactly once, and cannot be read before that.
///
/// One that is dropped instead is reclaimed with its tree.
#[must_use = "a new node does nothing until it is attached"]
pub struct New<T>(Id<T>);

impl<T: Class> New<T> {
    /// The same subtree, to fill a place that takes a superclass.
    #[inline]
    pub fn upcast<S>(self) -> New<S>
    where
        T: Is<S>,
    {
        New(self.0.upcast())
    }

    /// `node` is a `T` of `core` that nothing else names.
    #[inline]
    pub(super) fn own(core: &Core, node: &Raw) -> Self {
        Self(Id::new(core, node))
    }

    #[inline]
    pub(super) fn into_id(self) -> Id<T> {
        self.0
    }
}

impl<T: Class> fmt::Debug for New<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "New<{}>", T::NAME)
    }
}
