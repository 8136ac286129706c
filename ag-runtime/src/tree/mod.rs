//! A tree: its memory, its nodes, and the handles that name them.
#![allow(unsafe_code)]

pub(crate) mod arena;
mod compare;
pub(crate) mod component;
mod core;
pub(crate) mod derived;
pub(crate) mod dump;
mod free;
pub(crate) mod handle;
pub(crate) mod heap;
pub(crate) mod holder;
pub(crate) mod list;
pub(crate) mod local;
pub(crate) mod navigate;
pub(crate) mod node;
pub(crate) mod order;
mod status;
pub(crate) mod traverse;

use std::fmt;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::num::NonZeroU64;
use std::ops::Index;
use std::panic::{RefUnwindSafe, UnwindSafe};

use self::component::Site;
pub(crate) use self::core::Core;
use self::handle::{Id, New};
use self::local::WithSides;
use self::node::{Class, Grammar, Raw, down, raw};
use crate::cache::Slots;
use crate::concurrent::parts::Part;
use crate::concurrent::seat;
use crate::edit::Edit;
use crate::error::{EvalError, TreeError};
use crate::eval::schedule;
use crate::eval::{self, Limits};
use crate::track::Reuse;

/// Owns nodes of the grammar `G`, and the attribute values cached for them.
///
/// Build nodes with [`build`](Self::build), hand the finished root to [`add_root`](Self::add_root), and
/// read it as `tree[id]`. A tree may have any number of roots. It is `Send` if its tokens and cached values are,
/// and never `Sync`: threads share it through [`concurrent`](Self::concurrent).
pub struct Tree<G: Grammar> {
    core: ManuallyDrop<WithSides<Core>>,
    /// For a view, which does not own the core, the serial number of its part.
    part: Option<NonZeroU64>,
    grammar: PhantomData<G>,
}

impl<G: Grammar> Tree<G> {
    /// A tree with no nodes.
    pub fn new() -> Self {
        Self { core: ManuallyDrop::new(Core::new(G::SCHEMA)), part: None, grammar: PhantomData }
    }

    /// The builder, which has a constructor for each concrete class.
    #[inline]
    pub fn build(&self) -> G::Builder<'_> {
        G::builder(Site::new(self.core()))
    }

    /// Makes a finished subtree a root, so that it can be read.
    ///
    /// # Panics
    ///
    /// If `root` was built in another tree.
    #[track_caller]
    pub fn add_root<T: Class<Grammar = G>>(&mut self, root: New<T>) -> Id<T> {
        let edit = self.whole("adding a root");
        let node = TreeError::or_raise(root.resolve(edit.core));
        // Only a reference can lead from an old root to the new one, and making one starts the statuses.
        if edit.core.has_statuses() {
            edit.prepare();
        }
        let end = edit.core.roots(<[u32]>::len);
        edit.splice_roots(end..end, &[node]);
        Id::of(down(node))
    }

    /// The roots, in the order added.
    pub fn roots(&self) -> impl Iterator<Item = &G> {
        // SAFETY: roots are nodes of this tree.
        self.core().roots(<[u32]>::to_vec).into_iter().map(|root| down(unsafe { Raw::expand(root) }))
    }

    /// The memory that the nodes take, with that of deleted ones, and without what tokens and values point to.
    pub fn node_bytes(&self) -> usize {
        let core = self.core();
        let others = (!core.is_shared.get()).then(|| core.other_locals()).into_iter().flatten();
        others.chain([core.local()]).map(|local| local.arena.bytes()).sum()
    }

    #[inline]
    pub(crate) fn core(&self) -> &Core {
        if let Some(part) = self.part {
            seat::require_owner(part);
        }
        &self.core
    }

    #[inline]
    pub(crate) fn edit(&mut self) -> Edit<'_> {
        let edit = Edit::new(self.core());
        edit.sweep();
        edit
    }

    /// An edit for `what`, which a view cannot do.
    #[track_caller]
    pub(crate) fn whole(&mut self, what: &'static str) -> Edit<'_> {
        if self.part.is_some() {
            TreeError::Partial { what }.raise();
        }
        self.edit()
    }

    /// Lends `work` a view.
    ///
    /// # Safety
    ///
    /// This thread is the owner of `part`, and has no other view of it.
    pub(crate) unsafe fn with_view<R>(&self, part: &Part, work: impl FnOnce(&mut Self) -> R) -> R {
        struct Lent<G: Grammar>(Tree<G>, NonZeroU64);

        impl<G: Grammar> Drop for Lent<G> {
            /// Whoever has the view now could borrow nodes for longer than the tree lives.
            fn drop(&mut self) {
                if self.0.part != Some(self.1) {
                    eprintln!("a parallel edit has moved its view of the tree away");
                    std::process::abort();
                }
            }
        }

        // SAFETY: the view ends with this call, and does not drop the core.
        let core = ManuallyDrop::new(unsafe { self.core.alias() });
        work(&mut Lent(Self { core, part: Some(part.serial), grammar: PhantomData }, part.serial).0)
    }

    /// The node that `id` names, or why there is none. `tree[id]` panics instead.
    #[inline]
    pub fn try_get<T: Class<Grammar = G>>(&self, id: Id<T>) -> Result<&T, TreeError> {
        id.resolve(self.core()).map(down)
    }

    /// Reads attributes of a node, and returns a fault or a panic in their equations as an error.
    pub fn eval<'t, T: Class<Grammar = G>, R>(
        &'t self,
        id: Id<T>,
        read: impl FnOnce(&'t T) -> R,
    ) -> Result<R, EvalError> {
        let node = self.try_get(id)?;
        eval::catch(self.core(), || read(node))
    }

    /// Evaluates `attrs` on `root` and on every node below it that has them, in the scheduler's order.
    ///
    /// This may run equations that reading on demand would not. A failure is returned only if one of
    /// `attrs` needs the value that failed.
    pub fn eval_all<T: Class<Grammar = G>>(
        &self,
        root: Id<T>,
        attrs: impl IntoIterator<Item = G::Attr>,
    ) -> Result<(), EvalError> {
        let root: &Raw = raw(self.try_get(root)?);
        schedule::eval_all(
            root,
            G::ATTRIBUTES,
            G::STEPS.get(),
            &attrs.into_iter().map(G::attr_number).collect::<Vec<_>>(),
        )
    }

    /// Drops every cached value, and the nodes of NTAs and rewrites, in time proportional to their number, to free memory or time a cold run.
    pub fn clear_caches(&mut self) {
        self.edit().forget_values();
    }

    /// What edits have done to the cached values so far, in a grammar with regions.
    pub fn reuse(&self) -> Reuse {
        self.core().reuse()
    }

    /// Sets the points at which an evaluation that may never end is stopped.
    pub fn set_limits(&mut self, limits: Limits) {
        self.whole("setting limits").core.limits.set(limits);
    }
}

impl<G: Grammar> Drop for Tree<G> {
    fn drop(&mut self) {
        if self.part.is_none() {
            // SAFETY: nothing borrows a tree that is being dropped, or reads it afterwards.
            unsafe {
                let core = ManuallyDrop::take(&mut self.core);
                core.clear_caches(&core.own, Slots::Abandon);
            }
        }
    }
}

impl<G: Grammar, T: Class<Grammar = G>> Index<Id<T>> for Tree<G> {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, id: Id<T>) -> &T {
        TreeError::or_raise(self.try_get(id))
    }
}

impl<G: Grammar> Default for Tree<G> {
    fn default() -> Self {
        Self::new()
    }
}

impl<G: Grammar> fmt::Debug for Tree<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tree").field("nodes", &self.core().nodes()).finish_non_exhaustive()
    }
}

// SAFETY: a tree's memory is reached only through references that borrow it, and its caches hold no node
// of another tree. Nothing that is kept for a thread outlasts an evaluation.
unsafe impl<G: Grammar<Contents: Send>> Send for Tree<G> {}

// An unwinding equation gives up its claims and its approximations.
impl<G: Grammar> UnwindSafe for Tree<G> {}
impl<G: Grammar> RefUnwindSafe for Tree<G> {}
