//! Tells whether an id's node still exists, and whether it is attached to a root.
//!
//! Each record has a status beside the heap: a generation, and flags. A tree that has never deleted,
//! detached or derived a node, or named one before attaching it, does not touch those.
//!
//! Invariant: a node that is not below a root, and whose id the user can have, is `DETACHED` or lies in a
//! subtree whose top is `PENDING`. So detaching and attaching a subtree do not visit it. While one is out,
//! a check climbs towards the root. Once the climbs have cost about as much as marking the pending subtrees
//! node by node would, they are marked. So the checks cost the lesser of the two, within a constant factor.
//!
//! Nothing is pending while workers share a tree. Each writes only the statuses of nodes that it has the one handle of.

use std::cell::{Cell, RefCell};
use std::sync::atomic::Ordering;

use super::Core;
use super::handle::AnyId;
use super::heap;
use super::holder::Holder;
use super::node::Raw;
use super::traverse::Preorder;
use crate::error::TreeError;
use crate::sync::{self, Order};

const DETACHED: u16 = 1;
const PENDING: u16 = 2;
/// Detached, and never attached so far, so that the node has just one handle.
const FRESH: u16 = DETACHED | PENDING;
const ROOT: u16 = 4;
/// A root has no place and a derived node has one, so they share a bit.
const DERIVED: u16 = ROOT;
const GENERATION: u16 = 8;
/// How many steps checks may climb before they first consider marking.
const FIRST_ALLOWANCE: usize = 64;

#[derive(Default)]
pub(crate) struct Statuses {
    /// In the order added.
    pub roots: RefCell<Vec<u32>>,
    /// The subtrees that have been `PENDING`, the latest last.
    pending: RefCell<Vec<u32>>,
    /// How many steps checks were last granted, which doubles each time, and what is left of them.
    allowance: Cell<usize>,
    steps_left: Cell<usize>,
}

impl Statuses {
    /// For a thread that has left a shared tree: its list may name subtrees that others come to own.
    pub fn forget_pending(&self) {
        self.pending.take();
    }
}

impl Core {
    /// Relaxed: a thread that has a node with a status, or its id, comes after the one that gave it that.
    #[inline]
    pub fn has_statuses(&self) -> bool {
        self.has_statuses.load(Ordering::Relaxed)
    }

    /// Two workers may do this at once, and write the same.
    #[cold]
    pub fn start_statuses(&self) {
        if !self.has_statuses() {
            self.roots(|roots| roots.iter().for_each(|&root| self.set_status(heap::expand(root), ROOT)));
            self.has_statuses.store(true, Ordering::Relaxed);
        }
    }

    /// Shows `read`, which runs no user code, the roots.
    pub fn roots<R>(&self, read: impl FnOnce(&[u32]) -> R) -> R {
        // SAFETY: nothing changes them meanwhile. Workers read them at once, and so cannot count borrows.
        read(unsafe { &*self.home().statuses.roots.as_ptr() })
    }

    /// `address` is that of a record of this tree.
    #[inline]
    fn status(&self, address: usize) -> u16 {
        // SAFETY: the record's slab, and with it its statuses, belongs to this tree.
        unsafe { sync::status(heap::status(address)) }.load(Order::Resolve.get())
    }

    #[inline]
    fn set_status(&self, address: usize, status: u16) {
        // SAFETY: as above.
        unsafe { sync::status(heap::status(address)) }.store(status, Order::Attach.get());
    }

    #[inline]
    pub fn generation(&self, address: usize) -> u16 {
        if self.has_statuses() { self.status(address) / GENERATION } else { 0 }
    }

    #[inline]
    fn change(&self, address: usize, change: impl FnOnce(u16) -> u16) {
        if !self.has_statuses() {
            self.start_statuses();
        }
        self.set_status(address, change(self.status(address)));
    }

    pub fn set_root(&self, node: &Raw, is_root: bool) {
        self.change(node.address(), |status| if is_root { status | ROOT } else { status & !ROOT });
    }

    /// The record of `id`, which is its node if the tree has no statuses.
    #[inline]
    fn unchecked(&self, id: AnyId, class: &'static str) -> Result<&Raw, TreeError> {
        if id.tree != self.serial {
            return Err(TreeError::Foreign { class });
        }
        // SAFETY: an id of this tree names a record, and records are reused only as records.
        Ok(unsafe { Raw::expand(id.node) })
    }

    /// The node of `id`, if it exists, wherever it is.
    #[inline]
    pub fn alive(&self, id: AnyId, class: &'static str) -> Result<&Raw, TreeError> {
        let node = self.unchecked(id, class)?;
        if self.has_statuses() {
            if self.generation(node.address()) != id.generation {
                return Err(TreeError::Stale { class });
            }
            if self.part().is_some_and(|part| !part.has(id.node)) {
                return Err(TreeError::Outside { class });
            }
            // The class differs while a record is still being filled in.
            if node.class() != id.class {
                return Err(TreeError::Stale { class });
            }
        }
        Ok(node)
    }

    /// The node of `id`, if it is at or below a root.
    #[inline]
    pub fn attached(&self, id: AnyId, class: &'static str) -> Result<&Raw, TreeError> {
        let node = self.alive(id, class)?;
        if self.has_statuses() {
            if self.schema.has_regions && self.is_derived(node) {
                self.is_still_derived(node).then_some(()).ok_or(TreeError::Stale { class })?;
            } else if !self.is_attached(node) {
                return Err(TreeError::Detached { class });
            }
        }
        sync::reading(node.address());
        Ok(node)
    }

    /// The node of `id`, if it has no parent and is no root.
    #[inline]
    pub fn parentless(&self, id: AnyId, class: &'static str) -> Result<&Raw, TreeError> {
        if self.has_statuses() { self.parentless_by_status(id, class) } else { self.unchecked(id, class) }
    }

    #[inline(never)]
    fn parentless_by_status(&self, id: AnyId, class: &'static str) -> Result<&Raw, TreeError> {
        let node = self.alive(id, class)?;
        // Two handles for one node come only from undoing or recovering a detachment.
        let status = self.status(node.address());
        if matches!(status & FRESH, DETACHED | PENDING) && self.lane().worker.is_some() {
            return Err(TreeError::Shared { class });
        }
        if node.place() != 0 || status & ROOT != 0 { Err(TreeError::Attached { class }) } else { Ok(node) }
    }

    pub(crate) fn is_attached(&self, node: &Raw) -> bool {
        let is_flagged = |node: &Raw| self.status(node.address()) & (DETACHED | PENDING) != 0;
        if is_flagged(node) || self.local().statuses.pending.borrow().is_empty() {
            return !is_flagged(node);
        }
        let Statuses { steps_left, allowance, .. } = &self.local().statuses;
        let mut above = node;
        while let Some(parent) = above.parent() {
            if steps_left.get() == 0 {
                allowance.update(|steps| steps.saturating_mul(2));
                if self.has_fewer_pending_than(allowance.get()) {
                    self.mark_pending();
                    return !is_flagged(node);
                }
                steps_left.set(allowance.get());
            }
            steps_left.update(|steps| steps - 1);
            if is_flagged(parent) {
                return false;
            }
            above = parent;
        }
        true
    }

    /// Whether the pending subtrees have fewer nodes than `limit`, in time proportional to it at most.
    #[cold]
    fn has_fewer_pending_than(&self, limit: usize) -> bool {
        let pending = self.local().statuses.pending.borrow();
        let mut seen = pending.len();
        if seen >= limit {
            return false;
        }
        let tops = pending.iter().filter(|&&top| self.is_pending(top));
        // SAFETY: deleting a node clears its flags.
        let mut waiting = Vec::from_iter(tops.map(|&top| unsafe { Raw::expand(top) }));
        while let Some(node) = waiting.pop() {
            seen += Holder::all(node).map(|holder| holder.links().len()).sum::<usize>();
            if seen >= limit {
                return false;
            }
            waiting.extend(Holder::all(node).flat_map(Holder::children));
        }
        true
    }

    #[cold]
    pub fn mark_pending(&self) {
        for top in self.local().statuses.pending.take().into_iter().filter(|&top| self.is_pending(top)) {
            // SAFETY: deleting a node clears its flags.
            for node in Preorder::new(unsafe { Raw::expand(top) }) {
                self.change(node.address(), |status| status & !PENDING | DETACHED);
            }
        }
    }

    fn is_pending(&self, node: u32) -> bool {
        self.status(heap::expand(node)) & FRESH == PENDING
    }

    /// Lets the user have `id`, whose node is not attached.
    pub fn expose(&self, id: AnyId) -> AnyId {
        self.change(
            heap::expand(id.node),
            |status| if status & FRESH == 0 { status | FRESH } else { status },
        );
        id
    }

    /// Notes that a node that is not attached may have two handles from now on.
    pub fn note_recovered(&self, node: &Raw) {
        self.change(
            node.address(),
            |status| if status & FRESH == FRESH { status & !PENDING } else { status },
        );
    }

    /// Notes that `node` has just lost its parent, or its place as a root.
    pub fn note_detached(&self, node: &Raw) {
        self.change(
            node.address(),
            |status| if status & DETACHED == 0 { status & !ROOT | PENDING } else { status },
        );
        let mut pending = self.local().statuses.pending.borrow_mut();
        if pending.is_empty() {
            self.local().statuses.allowance.set(FIRST_ALLOWANCE);
            self.local().statuses.steps_left.set(FIRST_ALLOWANCE);
        } else if pending.len() == pending.capacity() {
            self.prune(&mut pending);
        }
        pending.push(node.compress());
    }

    /// Leaves one entry for each subtree that is still pending, and room for as many more.
    #[cold]
    fn prune(&self, pending: &mut Vec<u32>) {
        let toggle = |top: u32| self.change(heap::expand(top), |status| status ^ PENDING);
        // With its flag off for the moment, a subtree's later entries look settled.
        pending.retain(|&top| self.is_pending(top).then(|| toggle(top)).is_some());
        pending.iter().copied().for_each(toggle);
        pending.reserve(pending.len());
    }

    /// Notes that the subtree at `top` is now attached. This visits its new nodes, and those that were marked.
    pub fn note_attached(&self, top: &Raw) {
        if !self.has_statuses() {
            return;
        }
        let mut walk = Preorder::new(top);
        while let Some(node) = walk.peek() {
            let was_pending = self.is_pending(node.compress());
            if self.status(node.address()) & (DETACHED | PENDING) != 0 {
                self.change(node.address(), |status| status & !(DETACHED | PENDING));
            }
            walk.next_entering(|_| !was_pending);
        }
        if top.parent().is_none() {
            self.set_root(top, true);
        }
        self.forget_settled();
    }

    /// Notes that an NTA or a rewrite has attached the subtree at `top`, and returns how many nodes that has.
    pub fn note_derived(&self, top: &Raw) -> usize {
        let mark =
            |node: &&Raw| self.change(node.address(), |status| status & !(DETACHED | PENDING) | DERIVED);
        let size = Preorder::new(top).inspect(mark).count();
        self.forget_settled();
        size
    }

    /// Whether an NTA or a rewrite has built `node`.
    #[inline]
    pub fn is_derived(&self, node: &Raw) -> bool {
        self.has_statuses() && self.status(node.address()) & DERIVED != 0 && node.place() != 0
    }

    /// Notes that `node` is deleted, and returns whether its record has a generation left to be used again.
    #[inline]
    pub fn note_deleted(&self, node: &Raw) -> bool {
        let generation = self.generation(node.address()) + 1;
        self.change(node.address(), |_| generation * GENERATION);
        generation < u16::MAX / GENERATION
    }

    /// Drops the latest entries of the pending list, as far as they are no longer pending.
    pub fn forget_settled(&self) {
        let mut pending = self.local().statuses.pending.borrow_mut();
        while pending.pop_if(|top| !self.is_pending(*top)).is_some() {}
    }
}
