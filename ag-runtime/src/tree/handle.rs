//! Names for nodes that borrow nothing, and are checked when they are used.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

use super::Core;
use super::node::{Class, Grammar, Is, Raw, raw};
use crate::error::TreeError;

/// Names a node of any class and grammar, as reflection and [`Datum`](crate::Datum) do.
///
/// Its order is arbitrary, and differs from run to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AnyId {
    pub(crate) tree: u64,
    pub(crate) node: u32,
    /// How often the record had been reused.
    pub(crate) generation: u16,
    pub(crate) class: u16,
}

impl AnyId {
    #[inline]
    pub(crate) fn of(node: &Raw) -> Self {
        Self::at(node.core(), node.address(), node.class())
    }

    /// The id of the record at `address`, which has `class` or is about to.
    #[inline]
    pub(crate) fn at(core: &Core, address: usize, class: u16) -> Self {
        Self {
            tree: core.serial,
            node: super::heap::compress(address),
            generation: core.generation(address),
            class,
        }
    }

    /// The id as one of a `T`, if the node is one. One of another grammar is refused where it is used.
    #[inline]
    pub fn cast<T: Class>(self) -> Option<Id<T>> {
        (T::contains(self.class) || self.class == 0).then_some(Id(self, PhantomData))
    }
}

/// The number of the class of the node that `id` names.
#[inline]
pub fn class_of(id: AnyId) -> u16 {
    id.class
}

/// An id that is known to be one of a `T`.
#[inline]
pub fn narrow<T: Class>(id: AnyId) -> Id<T> {
    id.cast().expect("dispatch chose the class")
}

/// Names a node without borrowing its tree. `tree[id]` gives the node back.
///
/// It stays valid through edits and moves, until its node is deleted or the tree compacted.
pub struct Id<T>(AnyId, PhantomData<fn() -> T>);

impl<T: Class> Id<T> {
    /// The id of `node`.
    #[inline]
    pub fn of(node: &T) -> Self {
        if T::Grammar::HAS_REGIONS {
            raw(node).note_place();
        }
        Self(AnyId::of(raw(node)), PhantomData)
    }

    /// The same id, as one of a superclass.
    #[inline]
    pub fn upcast<S>(self) -> Id<S>
    where
        T: Is<S>,
    {
        Id(self.0, PhantomData)
    }

    /// The same id, as one of a `U`, if the node is one.
    #[inline]
    pub fn cast<U: Class<Grammar = T::Grammar>>(self) -> Option<Id<U>> {
        self.0.cast()
    }

    /// The same id, without its class.
    #[inline]
    pub fn erase(self) -> AnyId {
        self.0
    }

    /// An id that every tree refuses.
    pub(crate) fn dangling() -> Self {
        Self(AnyId { tree: u64::MAX, node: 0, generation: 0, class: 0 }, PhantomData)
    }

    /// The node, if it is in the tree of `core`, which has the grammar of `T`.
    #[inline]
    pub(crate) fn resolve(self, core: &Core) -> Result<&Raw, TreeError> {
        core.attached(self.0, T::NAME)
    }

    /// The same for an edit, which frees the nodes of NTAs and rewrites.
    #[inline]
    pub(crate) fn resolve_built(self, core: &Core) -> Result<&Raw, TreeError> {
        let node = self.resolve(core)?;
        if core.is_derived(node) { Err(TreeError::Derived { class: T::NAME }) } else { Ok(node) }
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
        self.0 == other.0
    }
}

impl<T> Eq for Id<T> {}

impl<T> Hash for Id<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl<T: Class> fmt::Debug for Id<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Id<{}>({}:{:x}.{})", T::NAME, self.0.tree, self.0.node, self.0.generation)
    }
}

/// A subtree that has no parent. It is attached exactly once, and cannot be read before that.
///
/// One that is dropped instead of [deleted](crate::Tree::delete) is reclaimed by compaction or with its tree.
#[must_use = "attach or delete the subtree; dropped, it stays until the tree is compacted"]
pub struct New<T> {
    /// An `AnyId` as two words, which functions pass in registers.
    tree: u64,
    rest: u64,
    class: PhantomData<fn() -> T>,
}

impl<T> New<T> {
    /// Like `own`, where nothing says that `T` is a class.
    #[inline]
    pub(crate) fn unchecked(id: AnyId) -> Self {
        let rest = u64::from(id.node) | u64::from(id.generation) << 32 | u64::from(id.class) << 48;
        Self { tree: id.tree, rest, class: PhantomData }
    }
}

impl<T: Class> New<T> {
    /// The same subtree, to fill a place that takes a superclass.
    #[inline]
    pub fn upcast<S>(self) -> New<S>
    where
        T: Is<S>,
    {
        New { tree: self.tree, rest: self.rest, class: PhantomData }
    }

    /// The same subtree as a `U`, or itself if it is not one.
    pub fn cast<U: Class<Grammar = T::Grammar>>(self) -> Result<New<U>, Self> {
        let id = self.unexposed_id();
        if U::contains(id.class) { Ok(New::own(id)) } else { Err(self) }
    }

    /// `id` names a `T` that has no parent.
    #[inline]
    pub(crate) fn own(id: AnyId) -> Self {
        debug_assert!(T::contains(id.class));
        Self::unchecked(id)
    }

    /// For checks only: until `Core::expose` has seen it, a tree takes this id for that of an attached node.
    #[inline]
    pub(crate) fn unexposed_id(&self) -> AnyId {
        let Self { tree, rest, .. } = *self;
        AnyId { tree, node: rest as u32, generation: (rest >> 32) as u16, class: (rest >> 48) as u16 }
    }

    /// The subtree's root, if it is of the tree of `core` and still has no parent.
    #[inline]
    pub(crate) fn resolve<'t>(&self, core: &'t Core) -> Result<&'t Raw, TreeError> {
        core.parentless(self.unexposed_id(), T::NAME)
    }
}

impl<T: Class> fmt::Debug for New<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "New<{}>", T::NAME)
    }
}
