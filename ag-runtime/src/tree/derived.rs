//! The nodes that NTAs and rewrites build.
//!
//! Invariant: the top of such a subtree names its parent and its place, but no record links to it: only caches
//! do. It is freed with the caches, or in a grammar with regions by `track/reclaim.rs`. That is no sooner even if it
//! was only an approximation, so no value dangles.

use std::cell::{Cell, RefCell};
use std::ptr::{self, with_exposed_provenance_mut as pointer};

use rustc_hash::FxHashMap;

use super::handle::{AnyId, New};
use super::holder::{Holder, set_index, set_parent};
use super::local::Local;
use super::node::{Class, Link, Raw};
use super::traverse::Preorder;
use super::{Core, heap};
use crate::error::TreeError;
use crate::schema::{Kind, TokenInfo};

/// Compressed addresses.
#[derive(Default)]
pub(crate) struct Derived {
    /// Each with its number of nodes, in the order built.
    tops: RefCell<Vec<(u32, u32)>>,
    /// Those of list NTAs, each with its first element.
    arrays: RefCell<Vec<(u32, u32)>>,
    nodes: Cell<usize>,
}

impl Derived {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.tops.borrow().is_empty()
    }

    pub fn nodes(&self) -> usize {
        self.nodes.get()
    }

    pub fn tops(&self) -> Vec<u32> {
        self.tops.borrow().iter().map(|&(top, _)| top).collect()
    }

    pub fn absorb(&self, other: &Self) {
        self.nodes.update(|nodes| nodes + other.nodes.take());
        self.tops.borrow_mut().extend(other.tops.take());
        self.arrays.borrow_mut().extend(other.arrays.take());
    }
}

impl Core {
    /// Hangs `new` below `host`, and returns its top and its number of nodes.
    ///
    /// # Safety
    ///
    /// `host` is an attached node of this tree, and `place` is one of its class that takes a `T`. There is an
    /// index if that is the place of a list.
    pub unsafe fn derive<T: Class>(
        &self,
        new: New<T>,
        host: &Raw,
        place: u16,
        index: Option<usize>,
    ) -> Result<(&Raw, usize), TreeError> {
        let top = new.resolve(self)?;
        // SAFETY: nothing borrows a node that is not attached; and the caller's promise.
        unsafe {
            set_parent(top.address(), Link::between(top.address(), host.address()), place);
            index.inspect(|&index| set_index(top, index, self.schema));
            if let Some(regions) = &self.home().regions {
                top.enrol(None);
                regions.note_derived(top, host);
            }
        }
        let (derived, size) = (&self.local().derived, self.note_derived(top));
        derived.tops.borrow_mut().push((top.compress(), size as u32));
        derived.nodes.update(|nodes| nodes + size);
        Ok((top, size))
    }

    /// The links from `host` to the elements of a list NTA, which have been derived.
    pub fn derive_list(&self, host: &Raw, elements: &[&Raw]) -> &[Link] {
        if elements.is_empty() {
            return &[];
        }
        let array = self.local().arena.array(elements.len(), self);
        self.local().derived.arrays.borrow_mut().push((heap::compress(array), elements[0].compress()));
        // SAFETY: the array has room for these, and is freed only with the caches.
        unsafe {
            for (index, element) in elements.iter().enumerate() {
                pointer::<Link>(array).add(index).write(Link::between(host.address(), element.address()));
            }
            std::slice::from_raw_parts(pointer(array), elements.len())
        }
    }

    /// The subtrees whose compressed tops `is_dead` accepts, which the caller must delete.
    ///
    /// # Safety
    ///
    /// Nothing refers to their nodes, or to a list of them.
    pub unsafe fn give_up_derived(&self, is_dead: impl Fn(u32) -> bool) -> Vec<&Raw> {
        let Local { derived: Derived { tops, arrays, nodes }, arena, .. } = self.local();
        for (array, _) in arrays.borrow_mut().extract_if(.., |(_, first)| is_dead(*first)) {
            // SAFETY: the caller's promise.
            unsafe { arena.free_array(heap::expand(array)) };
        }
        let mut tops = tops.borrow_mut();
        let dead = tops.extract_if(.., |(top, _)| is_dead(*top));
        let dead = dead.inspect(|&(_, size)| nodes.update(|nodes| nodes - size as usize));
        // SAFETY: no edit frees a derived node in any other way.
        dead.map(|(top, _)| unsafe { Raw::expand(top) }).collect()
    }
}

/// `node`, or the original that was rewritten to it, if that was not derived itself.
#[inline]
pub(crate) fn as_built(node: &Raw) -> Option<&Raw> {
    let core = node.core();
    if !core.is_derived(node) {
        return Some(node);
    }
    let (holder, index) = Holder::of(node).filter(|(holder, _)| !core.is_derived(holder.host))?;
    holder.child(index)
}

/// Where a node is in its parent, as a child or as an NTA.
pub(crate) struct Seat {
    pub name: &'static str,
    /// Orders the components of one class.
    pub rank: usize,
    pub index: Option<usize>,
}

impl Seat {
    pub fn of(node: &Raw) -> Option<Self> {
        let (host, place) = (node.parent()?.info(), node.place());
        let (name, rank, kind) = match host.holder(place) {
            Some(component) => (component.field.name, component.field.position, component.kind),
            None => {
                let mut ntas = node.core().schema.ntas.iter().zip(host.children.len() + host.tokens.len()..);
                ntas.find(|(nta, _)| nta.places.contains(&place))
                    .map(|(nta, rank)| (nta.name, rank, nta.kind))?
            }
        };
        Some(Self { name, rank, index: (kind == Kind::List).then(|| node.index(node.info())) })
    }
}

/// Whether two runs of an equation have built the same subtrees, so that either can stand for the other.
///
/// Unlike structural equality this skips no component, runs no rewrite, and lets references lead to nodes that
/// correspond. Tokens that cannot be compared differ.
pub(crate) fn built_alike<'t>(
    old: impl Iterator<Item = &'t Raw> + Clone,
    new: impl Iterator<Item = &'t Raw> + Clone,
) -> bool {
    let pairs = || old.clone().flat_map(Preorder::new).zip(new.clone().flat_map(Preorder::new));
    let lengths = |node: &'t Raw| Holder::all(node).map(|holder| holder.links().len());
    let mut counterparts = None::<FxHashMap<AnyId, AnyId>>;
    let mut is_same = |token: &TokenInfo, old: &Raw, new: &Raw| {
        // SAFETY: both nodes have this token, and the operation is that of its type.
        let is_equal = token.ops.eq.map(|eq| unsafe { eq(old.token(token), new.token(token)) });
        // A datum may say less than its token, as that of a span does.
        is_equal == Some(true)
            || (is_equal.is_none() || token.encodes_nodes())
                && new.datum(token).is_some_and(|mut datum| {
                    datum.each_node(&mut |id| {
                        let make = || pairs().map(|(old, new)| (AnyId::of(new), AnyId::of(old))).collect();
                        *id = counterparts.get_or_insert_with(make).get(id).copied().unwrap_or(*id);
                    });
                    old.datum(token).is_some_and(|old| old.sorted() == datum.sorted())
                })
    };
    old.clone().count() == new.clone().count()
        && pairs().all(|(old, new)| {
            ptr::eq(old.info(), new.info())
                && lengths(old).eq(lengths(new))
                && old.info().tokens.iter().all(|token| is_same(token, old, new))
        })
}
