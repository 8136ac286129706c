//! Collections in a grammar with regions: the walk takes what each region gives from a cached *part*.
//!
//! A part holds values if its collection is of a type that can be merged, and otherwise contributors. A long list has a
//! tree of parts for stretches of it, so that after an edit the walk passes few of them.
#![allow(unsafe_code)]

use std::collections::{BTreeSet, HashSet};
use std::hash::{BuildHasher, Hash};
use std::marker::PhantomData;
use std::ptr;

use super::collect::Record;
use super::walk::Walk;
use crate::attribute::results::{ByValue, Cacheable, Delivery, Lent};
use crate::attribute::types::{Shared, Types};
use crate::attribute::unit::Unit;
use crate::concurrent::pieces::Piece;
use crate::token::{EqFn, Ops};
use crate::tree::holder::Holder;
use crate::tree::node::Raw;
use crate::tree::traverse::Preorder;
use crate::value::{Check, Deep, Plain};

/// A stretch has so many elements, or shorter stretches.
const BRANCHES: usize = 16;

/// A part repeats all that is in those below it, so regions that lie deeper than this get none.
pub(super) const MOST_DEPTH: u8 = 8;

/// What a part covers of its node.
#[derive(Clone, Copy, PartialEq, Hash)]
pub enum Stretch {
    /// The node and all below it. It lies within so many other regions of the walk.
    Whole(u8),
    /// Up to `len` elements from `start` on, of the list at `offset`.
    Elements { offset: u32, start: u32, len: u32, depth: u8 },
    /// Not a walk: the contributions that a survey has for this target.
    Share,
}

type Key = (ByValue<Stretch, Plain>, ());

/// How to join the parts of a `C`. Only for these types is it known how a value is added: see `Adder`.
pub struct Merge<C>(fn() -> C, fn(&mut C, &C));

macro_rules! mergeable {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        impl<$($generics)*> Merge<$ty> {
            pub const MERGE: Option<Self> = Some(Self(<$ty>::default, |all, part| all.extend(part.iter().cloned())));
        }
    )*};
}

mergeable! {
    [T: Clone] Vec<T>;
    [T: Clone + Ord] BTreeSet<T>;
    [T: Clone + Eq + Hash, S: BuildHasher + Default] HashSet<T, S>;
}

/// The `MERGE` of any other type.
pub trait Unmergeable: Sized {
    const MERGE: Option<Self> = None;
}

impl<C> Unmergeable for Merge<C> {}

/// The parts of a collection whose result is `R`, or by default those that hold contributors.
pub struct Parts<R = Lent<&'static [Record<'static>], Vec<Record<'static>>, Deep>>(PhantomData<R>);

impl<R: Cacheable> Delivery for Parts<R> {
    type Yield = R::Yield;
    type Out = *const R::Kept;
}

// SAFETY: it keeps what `R` does.
unsafe impl<R: Cacheable> Cacheable for Parts<R> {
    type Kept = R::Kept;

    fn keep(value: R::Yield, node: &Raw, unit: &Unit) -> R::Kept {
        R::keep(value, node, unit)
    }

    unsafe fn lend(kept: *const R::Kept) -> Self::Out {
        kept
    }

    fn check(_: &Self::Out, _: Check<'_>) {}

    fn visit(kept: &R::Kept, check: Check<'_>) {
        R::visit(kept, check);
    }
}

impl<R: Cacheable> Parts<R> {
    pub const TYPES: Types = Types::cached::<Key, Self>(&Shared::cached::<Key, Self>(None, None));
}

impl Parts {
    pub const SAME: Option<EqFn> = Ops::<Vec<Record<'static>>>::EQ;
}

impl Stretch {
    /// The part of `node`.
    ///
    /// # Safety
    ///
    /// `unit` has the parts of a `C`.
    pub unsafe fn read<'t, C>(self, node: &'t Raw, unit: &'static Unit) -> &'t C {
        // SAFETY: the caller's promise. A collection keeps what it yields.
        unsafe { &*unit.pass::<_, *const C>(node, (self, ()), None) }
    }

    /// Adds to `found`, or else to nothing, what `step` finds in this stretch of `node`, and the parts that it comes to.
    ///
    /// # Safety
    ///
    /// `unit` has the parts of a `C`, and the running equation is one for `node`.
    pub unsafe fn gather<'t, C: 't>(
        self,
        node: &'t Raw,
        found: Option<C>,
        step: fn(&mut Walk<'t>, &mut C),
        (merge, unit): (Option<Merge<C>>, &'static Unit),
    ) -> C {
        let (Merge(empty, merge), mut walk) = (merge.expect("only such a type has parts"), Walk::new(node));
        let mut own = usize::MAX;
        if let Self::Whole(depth) | Self::Elements { depth, .. } = self {
            walk.depth = depth;
        }
        if let Self::Elements { offset, start, len, .. } = self {
            own = len as usize;
            let list = Holder::at(node, offset as usize).expect("the class has the list");
            let indices = (start as usize..list.links().len().min(start as usize + own)).rev();
            walk.nodes = Preorder::of_stack(indices.filter_map(|index| list.child(index)).collect());
        }
        let found = found.unwrap_or_else(empty);
        let mut piece = Gathered { found, step, empty, merge, unit, own };
        walk.finish(&mut piece);
        piece.found
    }
}

struct Gathered<'t, C> {
    found: C,
    step: fn(&mut Walk<'t>, &mut C),
    empty: fn() -> C,
    merge: fn(&mut C, &C),
    unit: &'static Unit,
    /// The length of the stretch that it walks, if it is one.
    own: usize,
}

impl<'t, C> Gathered<'t, C> {
    /// Moves the walk past the region that it has come to, or past a stretch that begins there.
    fn next_part(&self, walk: &mut Walk<'t>) -> (&'t Raw, Stretch) {
        let top = walk.nodes.next_entering(|_| false).expect("the walk has paused there");
        let (depth, whole) = (walk.depth, (top, Stretch::Whole(walk.depth + 1)));
        let Some((list, start)) = Holder::of(top) else { return whole };
        let (offset, all) = (list.component.field.offset as u32, list.links().len());
        let around = if ptr::eq(list.host, walk.root) { self.own.min(all) } else { all };
        for len in (1..=(around.max(2) - 1).ilog(BRANCHES)).rev().map(|level| BRANCHES.pow(level)) {
            let rest = len.min(all - start) - 1;
            if start.is_multiple_of(len)
                && list.child(start + rest).is_some_and(|last| walk.nodes.skip_to(rest, last))
            {
                return (
                    list.host,
                    Stretch::Elements { offset, start: start as u32, len: len as u32, depth },
                );
            }
        }
        whole
    }
}

// SAFETY: it has functions, and part of a cached value.
unsafe impl<'t, C: 't> Piece<'t> for Gathered<'t, C> {
    fn step(&mut self, walk: &mut Walk<'t>) {
        loop {
            (self.step)(walk, &mut self.found);
            if !std::mem::take(&mut walk.is_at_region) {
                return;
            }
            let (node, stretch) = self.next_part(walk);
            // SAFETY: the promise made to `gather`.
            (self.merge)(&mut self.found, unsafe { stretch.read(node, self.unit) });
            if walk.fuel != usize::MAX {
                return;
            }
        }
    }

    fn fresh(&self) -> Box<dyn Piece<'t> + 't> {
        Box::new(Self { found: (self.empty)(), ..*self })
    }

    unsafe fn append(&mut self, later: &mut dyn Piece<'t>) {
        // SAFETY: the caller's promise.
        (self.merge)(&mut self.found, unsafe { &(*ptr::from_mut(later).cast::<Self>()).found });
    }
}
