//! Walks a tree by its schema, with no stack per level.

use std::marker::PhantomData;

use super::holder::Holder;
use super::node::{Class, FAR, Grammar, Raw, down};
use crate::eval::rewrite::{final_form, final_form_in};
use crate::schema::{ClassInfo, ComponentInfo, Kind};

/// A node and all below it, each before its children.
#[derive(Clone)]
pub(crate) struct Preorder<'t> {
    next: Option<&'t Raw>,
    /// The node after `next` and its subtree is last.
    waiting: Vec<&'t Raw>,
}

impl<'t> Preorder<'t> {
    #[inline]
    pub fn new(root: &'t Raw) -> Self {
        Self { next: Some(root), waiting: Vec::new() }
    }

    /// For a walk that is likely to go on for long.
    #[inline]
    pub fn with_room(root: &'t Raw) -> Self {
        Self { next: Some(root), waiting: Vec::with_capacity(64) }
    }

    #[inline]
    pub fn peek(&self) -> Option<&'t Raw> {
        self.next
    }

    /// The next node. What is below it comes later only for the components that `enters` accepts.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn next_entering(&mut self, enters: impl Fn(&ComponentInfo) -> bool) -> Option<&'t Raw> {
        let node = self.next?;
        node.prefetch(FAR);
        self.pass(node, node.info(), enters);
        Some(node)
    }

    /// Goes through the subtrees in `waiting`, the last first.
    pub fn of_stack(mut waiting: Vec<&'t Raw>) -> Self {
        Self { next: waiting.pop(), waiting }
    }

    /// Gives up the later half of the subtrees after the next, for `of_stack`.
    pub fn split(&mut self) -> Option<Vec<&'t Raw>> {
        let count = self.waiting.len().div_ceil(2);
        (count > 0).then(|| self.waiting.drain(..count).collect())
    }

    /// Moves past the next `count` subtrees, if the last of them is at `last`.
    pub fn skip_to(&mut self, count: usize, last: &Raw) -> bool {
        let Some(later) = count.checked_sub(1) else { return true };
        let end = if later == 0 { self.next } else { self.waiting.iter().rev().nth(later - 1).copied() };
        let are_next = end.is_some_and(|end| std::ptr::eq(end, last));
        if are_next {
            self.waiting.truncate(self.waiting.len() - later);
            self.next = self.waiting.pop();
        }
        are_next
    }

    /// Makes these subtrees come before the next node.
    pub fn insert(&mut self, tops: Vec<&'t Raw>) {
        self.waiting.extend(self.next.into_iter().chain(tops.into_iter().rev()));
        self.next = self.waiting.pop();
    }

    /// Makes the walk go on with what the next node is rewritten to.
    #[inline]
    pub fn rewrite_next(&mut self) {
        self.next = self.next.map(final_form);
    }

    /// The same, for nothing if `G` has no rewrites.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn rewrite_next_in<G: Grammar>(&mut self) {
        self.next = self.next.map(final_form_in::<G>);
    }

    /// Like `next`, for user code, with the code for each layout of the grammar `G` specialised.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn next_in<G: Grammar>(&mut self) -> Option<&'t Raw> {
        let node = self.next?;
        node.prefetch(FAR);
        if G::HAS_REGIONS {
            node.note_shape();
        }
        G::with_layout(
            node.class(),
            #[cfg_attr(not(debug_assertions), inline(always))]
            |info| self.pass(node, info, |_| true),
        );
        Some(node)
    }

    /// Moves on from `node`, which is `next` and has the layout `info`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn pass(&mut self, node: &'t Raw, info: &'static ClassInfo, enters: impl Fn(&ComponentInfo) -> bool) {
        let mut first = None;
        info.for_children_in_reverse(
            #[cfg_attr(not(debug_assertions), inline(always))]
            |component| {
                if !enters(component) {
                    return;
                }
                let holder = Holder { host: node, component };
                if let Some(later) = first.take() {
                    self.waiting.push(later);
                }
                if component.kind == Kind::List {
                    defer(&mut self.waiting, holder)
                } else {
                    first = holder.child(0)
                }
            },
        );
        self.next = first.or_else(|| self.waiting.pop());
    }
}

/// Apart from `pass`, which has a copy of its body for each component.
#[inline(never)]
fn defer<'t>(waiting: &mut Vec<&'t Raw>, list: Holder<'t>) {
    waiting.extend(list.children().rev());
}

impl<'t> Iterator for Preorder<'t> {
    type Item = &'t Raw;

    #[inline]
    fn next(&mut self) -> Option<&'t Raw> {
        self.next_entering(|_| true)
    }
}

/// The nodes of class `T` below a node, in preorder.
pub struct Descendants<'t, T>(Preorder<'t>, PhantomData<&'t T>);

impl<'t, T: Class> Descendants<'t, T> {
    pub(super) fn new(node: &'t Raw) -> Self {
        if T::Grammar::HAS_REGIONS {
            node.note_shape();
        }
        let mut walk = Preorder::new(node);
        walk.next();
        Self(walk, PhantomData)
    }
}

impl<'t, T: Class> Iterator for Descendants<'t, T> {
    type Item = &'t T;

    #[inline]
    fn next(&mut self) -> Option<&'t T> {
        loop {
            self.0.rewrite_next_in::<T::Grammar>();
            let node = self.0.next_in::<T::Grammar>()?;
            if T::contains(node.class()) {
                return Some(down(node));
            }
        }
    }
}

impl<T> Clone for Descendants<'_, T> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

/// What a visitor's method wants next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visit {
    /// Go on, into this node's children.
    Continue,
    /// Go on, but not below this node.
    Skip,
    /// End the walk.
    Stop,
    /// Ask the method for the next supertype, as a method that is not implemented does.
    Fallback,
}

/// Calls `visit` on `root` and below it, as far as it asks. Returns whether it went to the end.
#[inline]
pub fn visit<'t, G: Grammar>(root: &'t Raw, mut visit: impl FnMut(&'t Raw) -> Visit) -> bool {
    let mut walk = Preorder::new(root);
    while let Some(node) = walk.peek() {
        match visit(node) {
            Visit::Continue | Visit::Fallback => walk.next_in::<G>(),
            Visit::Skip => walk.next_entering(|_| false),
            Visit::Stop => return false,
        };
        walk.rewrite_next_in::<G>();
    }
    true
}
