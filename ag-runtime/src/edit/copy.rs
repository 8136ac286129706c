//! Copies subtrees, within a tree or to another, and compacts a tree by moving all of it.
//!
//! Invariant: a copy is laid out in preorder. One that a panic leaves unfinished has no handle and no id,
//! so that only the arena's last walk meets its nodes, which reads no link.

use std::mem::{self, ManuallyDrop};
use std::ptr::with_exposed_provenance_mut as pointer;

use rustc_hash::FxHashMap;

use crate::error::TreeError;
use crate::schema::{ClassInfo, Kind, TokenInfo};
use crate::tree::arena::Arena;
use crate::tree::component::Children;
use crate::tree::handle::{AnyId, Id, New};
use crate::tree::holder::{Holder, set_parent};
use crate::tree::node::{Class, FAR, Grammar, Header, Is, Link, Raw, raw};
use crate::tree::traverse::Preorder;
use crate::tree::{Core, Tree};

/// A copy has no cached values, and its modification counts are zero. Copying panics if it comes to a token
/// that is not `Clone`, or to one that holds a reference to repair and is not a [`Token`](crate::Token).
impl<T: Class> New<T> {
    /// A copy of `node` and all below it, in the same tree. Its references point where the originals do.
    pub fn copy_of(node: &impl Is<T, Grammar = T::Grammar>) -> Self {
        let node = raw(node);
        Self::own(AnyId::of(copy::<T::Grammar>(node, node.core(), Tokens::Clone, |_, _| ())))
    }

    /// Like [`copy_of`](Self::copy_of), but a reference to a node that is copied points to that node's copy.
    pub fn copy_with_refs(node: &impl Is<T, Grammar = T::Grammar>) -> Self {
        Self::own(copy_with_refs::<T::Grammar>(raw(node), raw(node).core()))
    }
}

impl<G: Grammar> Tree<G> {
    /// Like [`New::copy_with_refs`], from any tree into this one. A reference to a node of another tree that
    /// is not copied reads as `None`.
    pub fn copy_from<T: Class<Grammar = G>>(&self, node: &impl Is<T>) -> New<T> {
        New::own(copy_with_refs::<G>(raw(node), self.core()))
    }

    /// Moves a detached subtree here from another tree: it is copied as by [`copy_from`](Self::copy_from), and
    /// then deleted there.
    ///
    /// # Panics
    ///
    /// If `subtree` is not of `from`, or as copying does.
    #[track_caller]
    pub fn move_from<T: Class<Grammar = G>>(&self, from: &mut Self, subtree: New<T>) -> New<T> {
        let edit = from.edit();
        let original = TreeError::or_raise(subtree.resolve(edit.core));
        let copy = copy_with_refs::<G>(original, self.core());
        edit.delete(original);
        New::own(copy)
    }

    /// Moves the nodes together, in preorder, and frees deleted and dropped ones. That makes a tree fast and
    /// small again after heavy editing.
    ///
    /// All old handles become foreign. References in the tree are repaired, and the result maps other ids.
    ///
    /// # Panics
    ///
    /// Before changing anything, if a token holds references and is not a [`Token`](crate::Token).
    #[track_caller]
    pub fn compact(&mut self) -> IdMap {
        self.whole("compacting").forget_values();
        let (mut ids, mut referring) = (FxHashMap::default(), Vec::new());
        ids.reserve(self.core().nodes());
        for node in self.roots().flat_map(|root| Preorder::new(raw(root))) {
            node.info().tokens.iter().for_each(|token| _ = refers(node.info(), token));
        }
        // Until the old nodes are abandoned their tokens are in both trees, so an unwinding leaks the new one.
        let mut new = ManuallyDrop::new(Self::new());
        new.set_limits(self.core().limits.get());
        for root in self.roots() {
            let root = copy::<G>(raw(root), new.core(), Tokens::Move, |from, to| {
                ids.insert(AnyId::of(from), AnyId::of(to));
                referring.extend(has_references(to.info()).then(|| to.address()));
            });
            // SAFETY: nothing borrows the copy.
            unsafe { root.enrol(None) };
            new.core().own.statuses.roots.borrow_mut().push(root.compress());
        }
        if G::SCHEMA.has_drops {
            for old in ids.keys() {
                // SAFETY: the node's tokens have moved, and the old tree is only dropped after this.
                unsafe { Arena::abandon(Raw::expand(old.node).address(), G::SCHEMA.class(old.class)) };
            }
        }
        let _old = mem::replace(self, ManuallyDrop::into_inner(new));
        for node in referring {
            // SAFETY: it is a node of this tree, which is borrowed mutably.
            unsafe { repair(Raw::at(node), |id| ids.get(&id).copied()) };
        }
        IdMap(ids)
    }
}

/// From the ids of a tree before it was compacted to those after.
#[derive(Clone, Debug)]
pub struct IdMap(FxHashMap<AnyId, AnyId>);

impl IdMap {
    /// The new id of a node that was attached.
    pub fn get<T: Class>(&self, old: Id<T>) -> Option<Id<T>> {
        self.0.get(&old.erase())?.cast()
    }
}

fn copy_with_refs<G: Grammar>(root: &Raw, into: &Core) -> AnyId {
    let (mut pairs, mut referring) = (Vec::new(), Vec::new());
    let top = copy::<G>(root, into, Tokens::Clone, |from, to| {
        pairs.push((from.compress(), to.compress()));
        referring.extend(has_references(G::SCHEMA.class(to.class())).then_some(to));
    });
    // Few nodes are targets, so only those are entered in the map.
    let mut copies =
        FxHashMap::<u32, Option<u32>>::with_capacity_and_hasher(referring.len(), Default::default());
    for node in &referring {
        let tokens = node.info().tokens.iter().filter(|token| refers(node.info(), token));
        tokens
            .filter_map(|token| node.datum(token))
            .for_each(|mut datum| datum.each_node(&mut |id| _ = copies.insert(id.node, None)));
    }
    for (from, to) in pairs {
        if let Some(copy) = copies.get_mut(&from) {
            *copy = Some(to);
        }
    }
    for node in referring {
        let redirect = |id: AnyId| {
            let copy = (*copies.get(&root.core().alive(id, "").ok()?.compress())?)?;
            // SAFETY: it was compressed from a node of the copy.
            Some(into.expose(AnyId::of(unsafe { Raw::expand(copy) })))
        };
        // SAFETY: nothing borrows the tokens of a copy that has no handle yet.
        unsafe { repair(node, redirect) };
    }
    AnyId::of(top)
}

/// Whether a value of this token can hold an id.
#[inline]
fn refers(class: &ClassInfo, token: &TokenInfo) -> bool {
    if token.holds_nodes && token.ops.codec.is_none() {
        TreeError::unsupported(class, token, "ag_runtime::Token").raise();
    }
    token.encodes_nodes()
}

#[inline]
pub(super) fn has_references(class: &ClassInfo) -> bool {
    class.tokens.iter().any(|token| refers(class, token))
}

/// Replaces each id in the tokens of `node` for which `redirect` has another, of a node of the same class.
///
/// # Safety
///
/// Nothing borrows those tokens.
pub(super) unsafe fn repair(node: &Raw, mut redirect: impl FnMut(AnyId) -> Option<AnyId>) {
    for token in node.info().tokens.iter().filter(|token| refers(node.info(), token)) {
        let (Some(codec), Some(mut datum)) = (token.ops.codec, node.datum(token)) else { continue };
        let mut has_changed = false;
        datum.each_node(&mut |id| {
            if let Some(new) = redirect(*id) {
                (*id, has_changed) = (new, true);
            }
        });
        // SAFETY: the caller's promise, and the operation is that of the token's type.
        if has_changed && !unsafe { (codec.assign)(node.token(token).cast_mut(), datum) } {
            panic!("the token `{}.{}` does not decode what it encodes", node.info().name, token.field.name);
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Tokens {
    Clone,
    /// Bit for bit, with the modification counts.
    Move,
}

/// A node that is still to be copied, and what to write into and about its copy.
struct Job<'s> {
    from: &'s Raw,
    /// The copy's parent, and the link there that is to lead to it.
    parent: usize,
    link: *mut Link,
}

/// Copies the subtree at `root`, and shows `note` each node with its copy, whose children are not there yet.
#[cfg_attr(not(debug_assertions), inline(always))]
fn copy<'s, 'd, G: Grammar>(
    root: &'s Raw,
    into: &'d Core,
    tokens: Tokens,
    mut note: impl FnMut(&'s Raw, &'d Raw),
) -> &'d Raw {
    if G::HAS_REGIONS {
        root.note_subtree();
    }
    // The root's copy is linked to the original, so that it needs no case of its own.
    let (arena, mut waiting, mut top) = (&into.local().arena, Vec::new(), Link::NONE);
    let mut next = Some(Job { from: root, parent: root.address(), link: &raw mut top });
    while let Some(job) = next.take().or_else(|| waiting.pop()) {
        job.from.prefetch(FAR);
        let to = G::with_layout(
            job.from.class(),
            #[cfg_attr(not(debug_assertions), inline(always))]
            |info| {
                // SAFETY: the layout is that of the node, and the job's link is in its parent's copy.
                let to = unsafe { copy_record(&job, info, (into, arena), tokens) };
                for component in info.children.iter().rev() {
                    let from = Holder { host: job.from, component };
                    let mut links = pointer::<Link>(to.address() + component.field.offset);
                    if component.kind == Kind::List {
                        let len = from.links().len();
                        let array = if len == 0 { to.address() } else { arena.array(len, into) };
                        // SAFETY: the field is a list, whose length has been copied.
                        unsafe { (*links.cast::<Children<()>>()).array = Link::between(to.address(), array) };
                        links = pointer(array);
                    }
                    if let Some(later) = next.take() {
                        waiting.push(later);
                    }
                    let job =
                        |(index, from)| Job { from, parent: to.address(), link: links.wrapping_add(index) };
                    let mut jobs = from.children().enumerate().map(job);
                    if component.kind == Kind::Child {
                        next = jobs.next()
                    } else {
                        waiting.extend(jobs.rev())
                    }
                }
                to
            },
        );
        note(job.from, to);
    }
    // SAFETY: the first job has written the link, and nothing borrows the copy's header.
    unsafe {
        set_parent(top.target(root), Link::NONE, 0);
        Raw::at(top.target(root))
    }
}

/// # Safety
///
/// `info` has the layout of the job's node, and nothing borrows the job's link.
#[cfg_attr(not(debug_assertions), inline(always))]
unsafe fn copy_record<'d>(
    job: &Job<'_>,
    info: &ClassInfo,
    (into, arena): (&'d Core, &Arena),
    tokens: Tokens,
) -> &'d Raw {
    const HEADER: usize = size_of::<Header>();
    let (from, class) = (job.from.address(), job.from.class());
    // SAFETY: the caller's promise. The record stays a filler until it owns its tokens, so that a panic in
    // a clone drops none twice.
    unsafe {
        let to = arena.record(class, info.layout, into);
        // Other threads may be filling the original's caches, so those are not even read.
        let (mut start, size) = (HEADER, info.layout.size());
        let copy = |start: usize, end: usize| {
            pointer::<u8>(to + start).copy_from_nonoverlapping(pointer(from + start), end - start)
        };
        for caches in info.caches {
            copy(mem::replace(&mut start, caches.end), caches.start);
            pointer::<u8>(to + caches.start).write_bytes(0, caches.len());
        }
        copy(start, size);
        if tokens == Tokens::Clone {
            if let Some(offset) = info.counts_at {
                pointer::<[u32; 2]>(to + offset).write([0; 2]);
            }
            for token in info.tokens {
                if !token.ops.is_copy {
                    let Some(clone) = token.ops.clone else {
                        TreeError::unsupported(job.from.info(), token, "Clone").raise()
                    };
                    clone(job.from.token(token), pointer(to + token.field.offset));
                }
            }
        }
        pointer::<Header>(to).write(Header {
            class,
            place: job.from.place(),
            parent: Link::between(to, job.parent),
        });
        job.link.write(Link::between(job.parent, to));
        Raw::at(to)
    }
}
