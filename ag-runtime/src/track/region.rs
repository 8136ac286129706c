//! Which region a node is in, and what reading each part of a node depends on.
//!
//! Invariant: in a grammar with regions, every attached node names the top of its region in the word after its header.
//! A top is a root, a node of a `region` class, a `@source` child, or the top of what an NTA or a rewrite has built.
//!
//! Moving a subtree drops the values of all regions in it. So nothing records where its own region is.

use std::ptr::with_exposed_provenance_mut as pointer;

use super::frame;
use super::tape::{Item, RECORD, word_at};
use crate::error::TreeError;
use crate::schema::{FieldInfo, Kind};
use crate::tree::handle::AnyId;
use crate::tree::heap;
use crate::tree::holder::Holder;
use crate::tree::node::{FAR, Grammar, Header, Raw};
use crate::tree::traverse::Preorder;

/// Every edit changes it. If a node has this word too, its readers only run more often.
pub(super) const ANYTHING: Item = !RECORD;

/// The word at the top's address, with the high bit set.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Region(u32);

/// The first three words of a top stand for its place, and for these two.
impl Region {
    /// That of a node that has never been attached, and of a thread that is in no equation.
    pub(super) const NONE: Self = Self(0);

    /// It changes with every edit of the region. For a derived one, it changes when its instance is doubted.
    #[inline]
    pub(super) fn content(self) -> Item {
        (self.0 + 1) & !RECORD
    }

    /// It changes when the region's values are dropped. For a derived one, it keeps the nodes from being freed.
    #[inline]
    pub(super) fn values(self) -> Item {
        (self.0 + 2) & !RECORD
    }

    /// # Safety
    ///
    /// The top has not been freed.
    #[inline]
    pub(super) unsafe fn top<'t>(self) -> &'t Raw {
        // SAFETY: the caller's promise.
        unsafe { Raw::at(heap::expand(self.0)) }
    }
}

impl FieldInfo {
    /// Whether this token is no part of its region, so that a change reaches only those who have read it.
    pub(crate) fn is_incidental(&self) -> bool {
        self.is_source || !self.is_compared
    }
}

/// Notes that the component at `offset` is read. Only a grammar with regions calls this.
#[inline(always)]
pub fn note_component(node: &Raw, offset: usize, is_incidental: bool) {
    if is_incidental || !node.is_near() {
        frame::note_word(node, word_at(node.address() + offset));
    }
}

/// All of these are for a grammar with regions.
impl Raw {
    #[inline(always)]
    fn label(&self) -> *mut Region {
        pointer(self.address() + size_of::<Header>())
    }

    #[inline(always)]
    pub(crate) fn region(&self) -> Region {
        // SAFETY: the invariant. It changes only while nothing borrows the node.
        unsafe { self.label().read() }
    }

    /// The region that this node would be the top of.
    #[inline]
    pub(super) fn as_top(&self) -> Region {
        Region(self.place_word() | RECORD)
    }

    /// It changes when the node or one above it is attached, detached or deleted.
    #[inline(always)]
    pub(super) fn place_word(&self) -> Item {
        word_at(self.address())
    }

    /// Whether it is in the region of the equation that is running.
    #[inline(always)]
    pub(crate) fn is_near(&self) -> bool {
        self.region() == frame::region()
    }

    /// `enrol` for the grammar `G`, with its safety rules.
    #[doc(hidden)]
    pub unsafe fn enrol_in<G: Grammar>(&self, host: Option<Holder<'_>>) {
        let schema = self.core().schema;
        let below = |holder: Holder<'_>| {
            if holder.component.field.is_source { Region::NONE } else { holder.host.region() }
        };
        let (mut next, mut waiting) = (Some((self, host.map_or(Region::NONE, below))), Vec::new());
        while let Some((node, outer)) = next.take().or_else(|| waiting.pop()) {
            node.prefetch(FAR);
            let is_top = outer == Region::NONE || schema.class(node.class()).is_region;
            // SAFETY: the caller's promise.
            unsafe { node.label().write(if is_top { node.as_top() } else { outer }) };
            G::with_layout(
                node.class(),
                #[cfg_attr(not(debug_assertions), inline(always))]
                |info| {
                    info.for_children_in_reverse(
                        #[cfg_attr(not(debug_assertions), inline(always))]
                        |component| {
                            let holder = Holder { host: node, component };
                            let mut children = holder.children().map(|child| (child, below(holder)));
                            next.take().into_iter().for_each(|later| waiting.push(later));
                            if component.kind == Kind::List {
                                waiting.extend(children.rev())
                            } else {
                                next = children.next()
                            }
                        },
                    );
                },
            );
        }
    }

    /// Puts this subtree in the region of `host`, or in one of its own, if the grammar has regions.
    ///
    /// # Safety
    ///
    /// Nothing else borrows the subtree.
    pub(crate) unsafe fn enrol(&self, host: Option<Holder<'_>>) {
        // SAFETY: the caller's promise.
        self.core().schema.enrol.inspect(|enrol| unsafe { enrol(self, host) });
    }

    /// Notes a read of its parent, of anything above, or of the fact that it exists.
    #[inline(always)]
    pub(crate) fn note_place(&self) {
        if !self.is_near() {
            frame::note_word(self, self.place_word());
        }
    }

    /// Notes a read of its index in a list, which belongs to the parent.
    #[inline]
    pub(crate) fn note_index(&self) {
        if !self.above().is_near()
            && let Some(offset) = self.info().index_at
        {
            frame::note_word(self, word_at(self.address() + offset));
        }
    }

    pub(crate) fn note_children(&self) {
        Holder::all(self).for_each(|holder| note_component(self, holder.component.field.offset, false));
    }

    /// Notes a read of any children in its region.
    #[inline]
    pub(crate) fn note_shape(&self) {
        if !self.is_near() {
            frame::note_word(self, self.shape_word());
        }
    }

    /// What changes when the values of its region are dropped.
    pub(super) fn shape_word(&self) -> Item {
        self.unless_fixed(Region::values)
    }

    /// A derived region does not change until it is freed.
    #[inline(never)]
    fn unless_fixed(&self, word: fn(Region) -> Item) -> Item {
        // SAFETY: a top is above its nodes.
        let top = unsafe { self.region().top() };
        if self.core().is_derived(top) { top.place_word() } else { word(self.region()) }
    }
}

/// These are for any grammar.
impl Raw {
    fn is_recorded(&self) -> bool {
        self.core().schema.has_regions && frame::is_recording(self.core())
    }

    /// Notes a read of any component of its region.
    pub(crate) fn note_content(&self) {
        if self.is_recorded() {
            frame::note_word(self, self.unless_fixed(Region::content));
        }
    }

    /// Notes a read of any component at or below it, as built.
    pub(crate) fn note_subtree(&self) {
        if self.is_recorded() {
            let mut region = Region::NONE;
            let is_new = |node: &&Raw| std::mem::replace(&mut region, node.region()) != node.region();
            Preorder::new(self).filter(is_new).for_each(Raw::note_content);
        }
    }

    /// Notes a read of where it is, with the indices of so many nodes from it up.
    pub(crate) fn note_path(&self, steps: usize) {
        if self.is_recorded() {
            self.note_place();
            self.lineage().take(steps).for_each(Raw::note_index);
        }
    }

    /// The node that a reference in this one leads to. It notes a read of that with `note_path`.
    pub(crate) fn target(&self, id: AnyId, steps: usize) -> Result<&Raw, TreeError> {
        let target = self.core().attached(id, "node");
        target.inspect(|it| it.note_path(steps)).inspect_err(|_| frame::note_absence(self.core(), id.node))
    }

    /// Notes a read that is not worth recording exactly.
    pub(crate) fn note_anything(&self) {
        if self.is_recorded() {
            frame::note_word(self, ANYTHING);
        }
    }
}
