//! The edits that put something else where a node is, whichever component holds it.

use super::{Edit, Position};
use crate::error::TreeError;
use crate::tree::Tree;
use crate::tree::derived::as_built;
use crate::tree::handle::{Id, New};
use crate::tree::node::{Class, Grammar, Raw};

/// Each edit has a `try_` form that returns a [`TreeError`], and otherwise panics with it. An edit that is
/// refused changes nothing. One that is made leaves no stale value. Given the result of a rewrite, they
/// work on its original.
impl<G: Grammar> Tree<G> {
    /// Puts `new` where the node `id` is, and returns that node's subtree.
    #[track_caller]
    pub fn replace<T: Class<Grammar = G>>(&mut self, id: Id<T>, new: New<T::Sort>) -> New<T::Sort> {
        TreeError::or_raise(self.try_replace(id, new))
    }

    /// See [`replace`](Self::replace).
    pub fn try_replace<T: Class<Grammar = G>>(
        &mut self,
        id: Id<T>,
        new: New<T::Sort>,
    ) -> Result<New<T::Sort>, TreeError> {
        let edit = self.edit();
        edit.replace(id, &[new.resolve(edit.core)?])
    }

    /// Puts any number of subtrees where the node `id` is, and returns that node's subtree.
    ///
    /// A list takes any number and an option at most one. It takes time for each later element of a list.
    #[track_caller]
    pub fn replace_by_many<T: Class<Grammar = G>>(
        &mut self,
        id: Id<T>,
        new: impl IntoIterator<Item = New<T::Sort>>,
    ) -> New<T::Sort> {
        TreeError::or_raise(self.try_replace_by_many(id, new))
    }

    /// See [`replace_by_many`](Self::replace_by_many).
    pub fn try_replace_by_many<T: Class<Grammar = G>>(
        &mut self,
        id: Id<T>,
        new: impl IntoIterator<Item = New<T::Sort>>,
    ) -> Result<New<T::Sort>, TreeError> {
        let edit = self.edit();
        edit.replace(id, &edit.check_all(new)?)
    }

    /// Takes a root, an optional child or an element of a list out of the tree. Its ids stay with it.
    #[track_caller]
    pub fn detach<T: Class<Grammar = G>>(&mut self, id: Id<T>) -> New<T::Sort> {
        TreeError::or_raise(self.try_detach(id))
    }

    /// See [`detach`](Self::detach).
    pub fn try_detach<T: Class<Grammar = G>>(&mut self, id: Id<T>) -> Result<New<T::Sort>, TreeError> {
        self.edit().replace(id, &[])
    }

    /// Replaces the node `id` by what `make` builds from its subtree: `|b, old| b.not(old)` wraps it, and
    /// `|b, old| old.extract(b, child)` hoists a child.
    ///
    /// If `make` panics, or its result does not fit, the tree is as it was.
    #[track_caller]
    pub fn replace_with<T: Class<Grammar = G>>(
        &mut self,
        id: Id<T>,
        make: impl FnOnce(G::Builder<'_>, New<T::Sort>) -> New<T::Sort>,
    ) {
        TreeError::or_raise(self.try_replace_with(id, make));
    }

    /// See [`replace_with`](Self::replace_with).
    pub fn try_replace_with<T: Class<Grammar = G>>(
        &mut self,
        id: Id<T>,
        make: impl FnOnce(G::Builder<'_>, New<T::Sort>) -> New<T::Sort>,
    ) -> Result<(), TreeError> {
        let edit = self.edit();
        let old = edit.target(id)?;
        // Dropping a value may panic, and only a node that has been released can be put back.
        edit.prepare();
        let undo = Undo { edit, old, position: edit.position(old) };
        let new = [make(edit.builder::<G>(), New::own(edit.release(old))).resolve(edit.core)?];
        edit.check_fit(undo.position, &new)?;
        edit.put(undo.position, &new);
        std::mem::forget(undo);
        edit.sweep();
        Ok(())
    }
}

impl<'t> Edit<'t> {
    /// The node that an edit works on. The result of a rewrite stands for its original.
    pub(super) fn original<T: Class>(self, id: Id<T>) -> Result<&'t Raw, TreeError> {
        let node = as_built(id.resolve(self.core)?).filter(|node| T::Sort::contains(node.class()));
        node.ok_or(TreeError::Derived { class: T::NAME })
    }

    /// The node to replace.
    fn target<T: Class>(self, id: Id<T>) -> Result<&'t Raw, TreeError> {
        let node = self.original(id)?;
        if node.parent().is_none() && self.core.is_shared.get() {
            return Err(TreeError::Partial { what: "replacing its root" });
        }
        Ok(node)
    }

    pub(super) fn replace<T: Class>(self, id: Id<T>, new: &[&'t Raw]) -> Result<New<T::Sort>, TreeError> {
        let old = self.target(id)?;
        let position = self.position(old);
        self.check_fit(position, new)?;
        Ok(New::own(self.exchange(position, old, new)))
    }
}

/// Puts a released node back. Its position has kept the link to it.
struct Undo<'t> {
    edit: Edit<'t>,
    old: &'t Raw,
    position: Position<'t>,
}

impl Drop for Undo<'_> {
    fn drop(&mut self) {
        self.edit.undo_extractions();
        self.edit.take_back(self.old);
        if let Position::Child(holder, index) = self.position {
            // SAFETY: the tree is borrowed mutably, and the node was there before.
            unsafe { holder.adopt(self.old, index, self.edit.core.schema) };
        }
        self.edit.core.note_attached(self.old);
        // What was put back into a wrapper now looks attached, so it must not outlast this edit.
        self.edit.sweep();
    }
}
