//! The nodes that NTAs and rewrites build.
//!
//! Invariant: the top of such a subtree names its parent and its place, but no record links to it: only caches
//! do. It is freed with the caches and no sooner, even if it was only an approximation, so no value dangles.

use std::cell::RefCell;
use std::ptr::{self, with_exposed_provenance_mut as pointer};

use rustc_hash::FxHashMap;

use super::handle::{AnyId, New};
use super::holder::{Holder, set_index, set_parent};
use super::node::{Class, Link, Raw};
use super::traverse::Preorder;
use super::{Core, heap};
use crate::error::TreeError;
use crate::schema::{Kind, TokenInfo};

/// Compressed addresses.
#[derive(Default)]
pub(crate) struct Derived {
    tops: RefCell<Vec<u32>>,
    /// Those of list NTAs. None is empty.
    arrays: RefCell<Vec<u32>>,
}

impl Derived {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.tops.borrow().is_empty()
    }

    pub fn absorb(&self, other: &Self) {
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
        }
        self.local().derived.tops.borrow_mut().push(top.compress());
        Ok((top, self.note_derived(top)))
    }

    /// The links from `host` to the elements of a list NTA, which have been derived.
    pub fn derive_list(&self, host: &Raw, elements: &[&Raw]) -> &[Link] {
        if elements.is_empty() {
            return &[];
        }
        let array = self.local().arena.array(elements.len(), self);
        self.local().derived.arrays.borrow_mut().push(heap::compress(array));
        // SAFETY: the array has room for these, and is freed only with the caches.
        unsafe {
            for (index, element) in elements.iter().enumerate() {
                pointer::<Link>(array).add(index).write(Link::between(host.address(), element.address()));
            }
            std::slice::from_raw_parts(pointer(array), elements.len())
        }
    }

    /// The subtrees that the caller must delete.
    ///
    /// # Safety
    ///
    /// Nothing refers to a derived node or list.
    pub unsafe fn give_up_derived(&self) -> impl Iterator<Item = &Raw> {
        let local = self.local();
        for array in local.derived.arrays.take() {
            // SAFETY: the caller's promise.
            unsafe { local.arena.free_array(heap::expand(array)) };
        }
        // SAFETY: no edit frees a derived node in any other way.
        local.derived.tops.take().into_iter().map(|top| unsafe { Raw::expand(top) })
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
        let is_equal = token.ops.eq.is_some_and(|eq| unsafe { eq(old.token(token), new.token(token)) });
        is_equal
            || new.datum(token).is_some_and(|mut datum| {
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
