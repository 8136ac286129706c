//! Changes a tree.
//!
//! Every edit goes the same way: it checks all that it was given, prepares, and only then writes, which cannot
//! fail. So a refused edit changes nothing. Preparing drops the caches, unless the grammar has regions: then each
//! write marks the values that have read it. So no value outlives what it was computed from.
#![allow(unsafe_code)]

pub(crate) mod copy;
pub(crate) mod counts;
pub(crate) mod delete;
pub(crate) mod field;
pub(crate) mod list;
pub(crate) mod plan;
mod replace;
mod update;
mod validate;

use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::cache::Slots;
use crate::error::TreeError;
use crate::tree::Core;
use crate::tree::component::Site;
use crate::tree::handle::{AnyId, New};
use crate::tree::holder::{Holder, set_parent};
use crate::tree::local::Local;
use crate::tree::node::{Class, Grammar, Link, Raw};

/// Proof that a tree is borrowed mutably, so that all references to its nodes are the edit's own.
#[derive(Clone, Copy)]
pub(crate) struct Edit<'t> {
    pub core: &'t Core,
    pub local: &'t Local,
}

/// Where a subtree is attached.
#[derive(Clone, Copy)]
pub(crate) enum Position<'t> {
    Root(usize),
    Child(Holder<'t>, usize),
}

impl<'t> Edit<'t> {
    #[inline]
    pub fn new(core: &'t Core) -> Self {
        Self { core, local: core.local() }
    }

    /// Does all that comes before a write and may run user code.
    #[inline]
    pub fn prepare(self) {
        if self.local.regions.is_some() {
            self.local.evaluator.clear();
            self.reclaim();
        } else {
            self.forget_values();
        }
    }

    /// Drops all values, and the nodes of NTAs and rewrites.
    #[inline]
    pub fn forget_values(self) {
        self.local.evaluator.clear();
        if !self.local.used_sides.borrow().is_empty()
            || self.local.regions.as_ref().is_some_and(|it| it.is_used())
            || !self.local.derived.is_empty()
            || self.core.has_shared_values.get()
        {
            self.forget_all();
        }
    }

    #[inline(never)]
    fn forget_all(self) {
        /// Dropping a value may panic, and no id of an NTA may outlast its cache.
        struct Nodes<'t>(Edit<'t>);

        impl Drop for Nodes<'_> {
            fn drop(&mut self) {
                if !self.0.local.derived.is_empty() {
                    // SAFETY: the caches are empty, and no edit keeps a derived node.
                    self.0.delete_all(unsafe { self.0.core.give_up_derived(|_| true) });
                }
            }
        }

        let _nodes = Nodes(self);
        self.local.evaluator.lineages.clear();
        // SAFETY: nothing borrows a value: no reference that an edit lends out is alive when it calls this.
        unsafe { self.core.clear_caches(self.local, Slots::Reset) };
    }

    pub fn builder<G: Grammar>(self) -> G::Builder<'t> {
        G::builder(Site::new(self.core))
    }

    pub fn position(self, node: &'t Raw) -> Position<'t> {
        Holder::of(node).map_or_else(
            || {
                let root =
                    self.local.statuses.roots.borrow().iter().rposition(|&root| root == node.compress());
                Position::Root(root.expect("an attached node without a parent is a root"))
            },
            |(holder, index)| Position::Child(holder, index),
        )
    }

    /// The roots of `new`, if they are distinct and can all be attached.
    pub fn check_all<T: Class>(
        self,
        new: impl IntoIterator<Item = New<T>>,
    ) -> Result<Vec<&'t Raw>, TreeError> {
        let nodes = new.into_iter().map(|new| new.resolve(self.core)).collect::<Result<Vec<_>, _>>()?;
        let mut seen = FxHashSet::default();
        if nodes.len() > 1
            && self.core.has_statuses()
            && !nodes.iter().all(|node| seen.insert(node.address()))
        {
            return Err(TreeError::Attached { class: T::NAME });
        }
        Ok(nodes)
    }

    /// Refuses `new` unless it can take the place of one node at `position`.
    pub fn check_fit(self, position: Position<'_>, new: &[&Raw]) -> Result<(), TreeError> {
        let Position::Child(Holder { host, component }, _) = position else { return Ok(()) };
        self.core.schema.check_fit(host.info(), component, new)
    }

    /// Puts `new`, which has passed the checks, in place of `old`, which is at `position`.
    pub fn exchange(self, position: Position<'t>, old: &'t Raw, new: &[&'t Raw]) -> AnyId {
        self.prepare();
        let id = self.release(old);
        self.put(position, new);
        id
    }

    /// Puts `new` at `position`, whose node has been released.
    pub fn put(self, position: Position<'t>, new: &[&'t Raw]) {
        match position {
            Position::Child(holder, index) => self.splice(holder, index..index + 1, new),
            Position::Root(index) => self.splice_roots(index..index + 1, new),
        }
    }

    /// Puts `new`, which has passed the checks, in place of released roots.
    pub fn splice_roots(self, range: Range<usize>, new: &[&'t Raw]) {
        self.local.statuses.roots.borrow_mut().splice(range, new.iter().map(|root| root.compress()));
        for root in new {
            self.marker().into_iter().for_each(|mut marker| marker.moved(root));
            // SAFETY: the tree is borrowed mutably.
            unsafe { root.enrol(None) };
            self.core.note_attached(root);
        }
    }

    /// Puts `new`, which has passed the checks, in place of released children.
    pub fn splice(self, holder: Holder<'t>, range: Range<usize>, new: &[&'t Raw]) {
        self.relink(holder, range, new);
        new.iter().for_each(|child| self.core.note_attached(child));
    }

    /// Writes and counts a splice, without noting which of the nodes are new to the tree.
    fn relink(self, holder: Holder<'t>, range: Range<usize>, nodes: &[&Raw]) {
        self.write_links(holder, range, nodes);
        self.count(holder.host, holder.component.field.is_source);
    }

    /// Like `relink`, but it counts nothing.
    fn write_links(self, holder: Holder<'t>, range: Range<usize>, nodes: &[&Raw]) {
        if self.local.regions.is_some() {
            self.marker().into_iter().for_each(|marker| marker.splice(holder, range.clone(), nodes));
            // SAFETY: the tree is borrowed mutably.
            nodes.iter().filter(|it| !holder.holds(it)).for_each(|it| unsafe { it.enrol(Some(holder)) });
        }
        // SAFETY: the tree is borrowed mutably. The caller has checked the nodes and their number, and takes
        // them from any other parent.
        unsafe { holder.splice(range, nodes) };
    }

    /// Marks the readers of the token at `offset`.
    #[inline]
    fn note_token(self, host: &Raw, offset: usize) {
        self.marker().into_iter().for_each(|marker| marker.token(host, offset));
    }

    /// Makes `node` the root of a detached subtree. Its parent must give up its link next.
    pub fn release(self, node: &Raw) -> AnyId {
        self.marker().into_iter().for_each(|mut marker| marker.moved(node));
        // SAFETY: the tree is borrowed mutably.
        unsafe { set_parent(node.address(), Link::NONE, 0) };
        self.core.note_detached(node);
        AnyId::of(node)
    }
}
