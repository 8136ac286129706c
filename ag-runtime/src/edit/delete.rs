//! Deletes subtrees, and takes one out of another that is given up.
//!
//! Invariant: a subtree that is given up is freed by the next edit, not at once, so that `replace_with` can
//! put it back. Until then it keeps its link to what was taken out. A node therefore counts as a child here
//! only if its header agrees.

use std::cell::RefCell;

use super::Edit;
use crate::error::TreeError;
use crate::tree::arena::FILLER;
use crate::tree::component::CLAIMED;
use crate::tree::handle::{AnyId, Id, New};
use crate::tree::holder::{Holder, set_parent};
use crate::tree::node::{Class, Grammar, Link, Raw};
use crate::tree::traverse::Preorder;
use crate::tree::{Core, Tree};

/// The place of a subtree that is given up. No handle is accepted for it.
const GIVEN_UP: u16 = u16::MAX;

#[derive(Default)]
pub(crate) struct Garbage {
    tops: RefCell<Vec<u32>>,
    /// The nodes that were taken out, each with its parent, place and index, the latest last.
    taken: RefCell<Vec<(u32, u32, u16, usize)>>,
    /// Room for the nodes of one subtree.
    doomed: RefCell<Vec<(u32, bool)>>,
}

impl Garbage {
    pub fn absorb(&self, other: &Self) {
        other.taken.take();
        self.tops.borrow_mut().extend(other.tops.take());
    }
}

impl<G: Grammar> Tree<G> {
    /// Drops a subtree. Its ids become stale, references to it read as `None`, and its memory is reused.
    ///
    /// # Panics
    ///
    /// Where [`try_delete`](Self::try_delete) returns an error.
    #[track_caller]
    pub fn delete<T: Class<Grammar = G>>(&mut self, subtree: New<T>) {
        TreeError::or_raise(self.try_delete(subtree));
    }

    /// Drops a subtree, unless it is of another tree.
    pub fn try_delete<T: Class<Grammar = G>>(&mut self, subtree: New<T>) -> Result<(), TreeError> {
        let edit = self.edit();
        edit.delete(subtree.resolve(edit.core)?);
        Ok(())
    }

    /// The handle of the detached subtree whose root is `id`, such as one that a refused edit was given.
    pub fn recover<T: Class<Grammar = G>>(&mut self, id: Id<T>) -> Result<New<T>, TreeError> {
        let core = self.edit().core;
        if id.resolve(core).is_ok() {
            return Err(TreeError::Attached { class: T::NAME });
        }
        let node = core.alive(id.erase(), T::NAME)?;
        // No constructor is running, so the one that claimed the node has panicked.
        if node.place() == CLAIMED {
            // SAFETY: the tree is borrowed mutably.
            unsafe { set_parent(node.address(), Link::NONE, 0) };
        }
        core.note_recovered(core.parentless(id.erase(), T::NAME)?);
        Ok(New::own(id.erase()))
    }
}

impl<T: Class> New<T> {
    /// The id that the root of this subtree has once it is attached, for a reference to it.
    ///
    /// # Panics
    ///
    /// If `b` is the builder of another tree.
    #[track_caller]
    pub fn id(&self, b: <T::Grammar as Grammar>::Builder<'_>) -> Id<T> {
        let core = T::Grammar::site(b).core();
        TreeError::or_raise(self.resolve(core));
        core.expose(self.unexposed_id()).cast().expect("a handle has its node's class")
    }

    /// Keeps only the node `part` of this subtree, with what is below it, and deletes the rest.
    ///
    /// This is how [`Tree::replace_with`] hoists a child.
    ///
    /// # Panics
    ///
    /// If `part` is not in this subtree, or `b` is the builder of another tree.
    #[track_caller]
    pub fn extract<P: Class<Grammar = T::Grammar>>(
        self,
        b: <T::Grammar as Grammar>::Builder<'_>,
        part: Id<P>,
    ) -> New<P::Sort> {
        let core = T::Grammar::site(b).core();
        let (top, node) =
            (TreeError::or_raise(self.resolve(core)), TreeError::or_raise(core.alive(part.erase(), P::NAME)));
        // Climbing from `part` could meet another thread's nodes. All that this passes is deleted anyway.
        let mut walk = Preorder::new(top);
        while walk.peek().is_none_or(|it| !std::ptr::eq(it, node)) {
            walk.next().unwrap_or_else(|| TreeError::Outside { class: P::NAME }.raise());
        }
        if let Some((holder, index)) = Holder::of(node) {
            core.local().garbage.taken.borrow_mut().push((
                node.compress(),
                holder.host.compress(),
                node.place(),
                index,
            ));
            // SAFETY: nothing borrows a node that is not attached.
            unsafe { set_parent(node.address(), Link::NONE, 0) };
            core.note_detached(node);
            core.give_up(top);
        }
        New::own(AnyId::of(node))
    }
}

impl Core {
    /// Leaves a subtree that has no parent for the next edit to free.
    pub(crate) fn give_up(&self, top: &Raw) {
        // SAFETY: nothing borrows a node that is not attached.
        unsafe { set_parent(top.address(), Link::NONE, GIVEN_UP) };
        self.local().garbage.tops.borrow_mut().push(top.compress());
    }
}

impl<'t> Edit<'t> {
    /// Frees the subtrees that have been given up.
    #[inline]
    pub fn sweep(self) {
        if !self.local.garbage.tops.borrow().is_empty() {
            self.sweep_all();
        }
    }

    fn sweep_all(self) {
        self.local.garbage.taken.borrow_mut().clear();
        // SAFETY: the tops are distinct nodes of this tree.
        let tops = self.local.garbage.tops.take().into_iter().map(|top| unsafe { Raw::expand(top) });
        self.delete_all(tops.filter(|top| top.place() == GIVEN_UP));
    }

    /// Puts back all that `New::extract` has taken out since the last sweep.
    pub(super) fn undo_extractions(self) {
        for (node, host, place, index) in self.local.garbage.taken.take().into_iter().rev() {
            // SAFETY: neither has been freed, as there has been no sweep.
            let (node, host) = unsafe { (Raw::expand(node), Raw::expand(host)) };
            self.take_back(node);
            let component = host.info().holder(place).expect("it was a child");
            // SAFETY: the host still has its link to the node.
            unsafe { Holder { host, component }.adopt(node, index, self.core.schema) };
            self.core.note_attached(node);
        }
    }

    /// Leaves `node` without a parent, and gives up whatever has been built round it.
    pub(super) fn take_back(self, node: &Raw) {
        if let Some(top) = node.lineage().skip(1).last()
            && top.place() != GIVEN_UP
        {
            self.core.give_up(top);
        }
        // SAFETY: the tree is borrowed mutably.
        unsafe { set_parent(node.address(), Link::NONE, 0) };
    }

    /// Frees a subtree that has no parent.
    pub(super) fn delete(self, top: &'t Raw) {
        self.delete_all([top]);
    }

    /// First makes every id stale, and only then runs the tokens' `Drop`, which may panic.
    pub fn delete_all(self, tops: impl IntoIterator<Item = &'t Raw>) {
        let core = self.core;
        let mut doomed = self.local.garbage.doomed.take();
        doomed.extend(tops.into_iter().map(|top| (top.compress(), false)));
        let mut done = 0;
        while let Some(&(node, _)) = doomed.get(done) {
            // SAFETY: nothing has been freed yet.
            let node = unsafe { Raw::expand(node) };
            for holder in Holder::all(node) {
                let is_held = |child: &&Raw| {
                    child.class() != FILLER && child.parent().is_some_and(|it| std::ptr::eq(it, node))
                };
                doomed.extend(holder.children().filter(is_held).map(|child| (child.compress(), false)));
                // SAFETY: the node is not read again.
                holder.array().inspect(|&array| unsafe { self.local.arena.free_array(array) });
            }
            doomed[done].1 = core.note_deleted(node);
            done += 1;
        }
        core.forget_settled();
        if let Some(marker) = self.marker() {
            // SAFETY: nothing has been freed yet.
            marker.deleted(doomed.iter().map(|&(node, _)| unsafe { Raw::expand(node) }));
        }
        while let Some((node, is_reusable)) = doomed.pop() {
            // SAFETY: the node's ids are stale, and no node that remains has a link to it.
            unsafe {
                self.local.arena.free_record(
                    Raw::expand(node).address(),
                    Raw::expand(node).class(),
                    is_reusable,
                )
            };
        }
        doomed.shrink_to(1024);
        self.local.garbage.doomed.replace(doomed);
    }
}
