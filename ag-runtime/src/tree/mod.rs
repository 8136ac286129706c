//! A tree: its memory, its nodes, and the handles that name them.
#![allow(unsafe_code)]

mod arena;
pub(crate) mod component;
mod core;
pub(crate) mod handle;
mod heap;
pub(crate) mod list;
pub(crate) mod node;
pub(crate) mod traverse;

use std::fmt;
use std::marker::PhantomData;
use std::ops::Index;
use std::panic::{RefUnwindSafe, UnwindSafe};

use self::component::Site;
pub(crate) use self::core::Core;
use self::core::CoreBox;
use self::handle::{Id, New};
use self::node::{Class, Grammar, Raw, down, raw};
use crate::cache::Slots;
use crate::error::{EvalError, TreeError};
use crate::eval::schedule::{self, Attr};
use crate::eval::{self, Limits};

/// Owns nodes of the grammar `G`, and the attribute values cached for them.
///
/// Build nodes with [`build`](Self::build), hand the finished root to [`add_root`](Self::add_root), and
/// read it as `tree[id]`. A tree may have any number of roots. It is `Send` if its tokens and cached values are,
/// and never `Sync`.
pub struct Tree<G: Grammar> {
    core: CoreBox,
    grammar: PhantomData<G>,
}

impl<G: Grammar> Tree<G> {
    /// A tree with no nodes.
    pub fn new() -> Self {
        Self { core: CoreBox::new(G::SCHEMA), grammar: PhantomData }
    }

    /// The builder, which has a constructor for each concrete class.
    #[inline]
    pub fn build(&self) -> G::Builder<'_> {
        G::builder(Site::new(&self.core))
    }

    /// Makes a finished subtree a root, so that it can be read.
    ///
    /// # Panics
    ///
    /// If `root` was built in another tree.
    #[track_caller]
    pub fn add_root<T: Class<Grammar = G>>(&mut self, root: New<T>) -> Id<T> {
        let id = root.into_id();
        Id::of(&self[id])
    }

    /// The node that `id` names, or why there is none. `tree[id]` panics instead.
    #[inline]
    pub fn try_get<T: Class<Grammar = G>>(&self, id: Id<T>) -> Result<&T, TreeError> {
        id.resolve(&self.core).map(down)
    }

    /// Reads attributes of a node, and returns a fault or a panic in their equations as an error.
    pub fn eval<'t, T: Class<Grammar = G>, R>(
        &'t self,
        id: Id<T>,
        read: impl FnOnce(&'t T) -> R,
    ) -> Result<R, EvalError> {
        let node = self.try_get(id)?;
        eval::catch(&self.core, || read(node))
    }

    /// Evaluates `attrs` on `root` and on every node below it that has them, in the scheduler's order.
    ///
    /// This may run equations that reading on demand would not. A failure is returned only if one of
    /// `attrs` needs the value that failed.
    pub fn eval_all<T: Class<Grammar = G>>(
        &self,
        root: Id<T>,
        attrs: impl IntoIterator<Item = Attr<G>>,
    ) -> Result<(), EvalError> {
        let root: &Raw = raw(self.try_get(root)?);
        schedule::eval_all(root, G::STEPS, &attrs.into_iter().flat_map(Attr::steps).collect::<Vec<_>>())
    }

    /// Drops every cached value, in time proportional to their number, to free memory or time a cold run.
    pub fn clear_caches(&mut self) {
        // SAFETY: `&mut self` shows that no cached value is borrowed and no equation is running.
        unsafe { self.core.clear_caches(Slots::Reset) };
        self.core.evaluator.clear();
    }

    /// Sets the points at which an evaluation that may never end is stopped.
    pub fn set_limits(&mut self, limits: Limits) {
        self.core.limits.set(limits);
    }
}

impl<G: Grammar> Drop for Tree<G> {
    fn drop(&mut self) {
        // SAFETY: nothing borrows a tree that is being dropped, or reads it afterwards.
        unsafe { self.core.clear_caches(Slots::Abandon) };
    }
}

impl<G: Grammar, T: Class<Grammar = G>> Index<Id<T>> for Tree<G> {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, id: Id<T>) -> &T {
        match self.try_get(id) {
            Ok(node) => node,
            Err(error) => panic!("{error}"),
        }
    }
}

impl<G: Grammar> Default for Tree<G> {
    fn default() -> Self {
        Self::new()
    }
}

impl<G: Grammar> fmt::Debug for Tree<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tree").field("nodes", &self.core.arena.nodes()).finish_non_exhaustive()
    }
}

// SAFETY: a tree's memory is reached only through references that borrow it, and its caches hold no node
// of another tree. Nothing that is kept for a thread outlasts an evaluation.
unsafe impl<G: Grammar<Contents: Send>> Send for Tree<G> {}

// An unwinding equation gives up its claims and its approximations.
impl<G: Grammar> UnwindSafe for Tree<G> {}
impl<G: Grammar> RefUnwindSafe for Tree<G> {}
