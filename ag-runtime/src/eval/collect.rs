//! Collection attributes (Magnusson, Ekman and Hedin 2007, "Extending attribute grammars with collection
//! attributes").
//!
//! A collection whose contributions all go to its root is filled in one walk. Any other is found in two
//! steps: a survey of the root records who contributes to whom, and each target then asks its contributors
//! for their values. The survey is a cached attribute like any other, so it can be part of a cycle.
#![allow(unsafe_code)]

use std::collections::hash_map::Entry;
use std::marker::PhantomData;
use std::{mem, ptr};

use rustc_hash::FxHashMap;

use super::climb::{Route, climb};
use super::fail;
use super::walk::Walk;
use crate::attribute::results::Lent;
use crate::attribute::types::{Shared, Types};
use crate::concurrent::pieces::Piece;
use crate::error::{EvalError, Instance};
use crate::schema::Label;
use crate::tree::node::{Class, Is, Raw, raw};
use crate::value::{Check, Deep, Value};

/// Goes on with a walk until it pauses, and adds to what has been found.
type Step<'t, T> = fn(&mut Walk<'t>, &mut Vec<T>);

/// Adds to `found` what `step` finds from `root` on, in document order. A `T` is a [`Record`] or part of a cached value.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn gather<'t, T: 't>(root: &'t Raw, found: Vec<T>, step: Step<'t, T>) -> Vec<T> {
    let mut piece = Found(found, step);
    Walk::new(root).finish(&mut piece);
    piece.0
}

struct Found<'t, T>(Vec<T>, Step<'t, T>);

// SAFETY: by what `gather` asks of `T`.
unsafe impl<'t, T: 't> Piece<'t> for Found<'t, T> {
    fn step(&mut self, walk: &mut Walk<'t>) {
        (self.1)(walk, &mut self.0);
    }

    fn fresh(&self) -> Box<dyn Piece<'t> + 't> {
        Box::new(Self(Vec::new(), self.1))
    }

    unsafe fn append(&mut self, later: &mut dyn Piece<'t>) {
        // SAFETY: the caller's promise.
        self.0.append(unsafe { &mut (*ptr::from_mut(later).cast::<Self>()).0 });
    }
}

/// The nearest `R` at or above `node`. The stops of `route` are the places in an `R`.
#[inline]
pub fn root_above<'t, R: Class>(node: &'t Raw, route: &Route, label: &Label) -> &'t Raw {
    let is_root = |node: &Raw| R::contains(node.class());
    let root = if is_root(node) { node } else { climb(node, route).host };
    if is_root(root) { root } else { no_root(node, label, R::NAME) }
}

/// The root of the tree that `node` is in, which must be of one of the classes `names`.
#[inline]
pub fn topmost<'t>(
    node: &'t Raw,
    route: &Route,
    label: &Label,
    (is_root, names): (impl Fn(u16) -> bool, &'static str),
) -> &'t Raw {
    let top = climb(node, route).child;
    top.refuse_leaving();
    if is_root(top.class()) { top } else { no_root(node, label, names) }
}

#[cold]
fn no_root(node: &Raw, label: &Label, root: &'static str) -> ! {
    node.lineage().last().inspect(|top| top.refuse_leaving());
    fail(EvalError::NoRoot { at: Instance::new(label, node), root })
}

/// Who contributes to each target below one root, in order.
pub struct Survey<'t> {
    /// The first and last record of each target.
    by_target: FxHashMap<u32, (u32, u32)>,
    records: Vec<Record<'t>>,
}

/// One contribution to one target.
#[derive(Clone, Copy)]
pub struct Record<'t> {
    node: &'t Raw,
    contribution: u32,
    /// At first the target. In a survey it is the target's next record, or for the last 0, which cannot follow any.
    link: u32,
}

/// In the number of a contribution until it is in a survey: its target is the root.
const TO_ROOT: u32 = 1 << 31;

impl PartialEq for Record<'_> {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self.node, other.node) && (self.contribution, self.link) == (other.contribution, other.link)
    }
}

// SAFETY: it holds a node below the one that it is cached for, or below that one's root, and compares only its address.
unsafe impl Value for Record<'_> {
    type Data = ();

    fn check(&self, _: Check<'_>) {}
}

impl<'t> Record<'t> {
    #[inline]
    pub fn new(node: &'t Raw, contribution: u32, target: &Raw) -> Self {
        Self { node, contribution, link: target.compress() }
    }

    #[inline]
    pub fn to_root(node: &'t Raw, contribution: u32) -> Self {
        Self { node, contribution: contribution | TO_ROOT, link: 0 }
    }

    /// The contributor, and the number of its contribution.
    #[inline]
    pub fn parts(&self) -> (&'t Raw, u32) {
        (self.node, self.contribution & !TO_ROOT)
    }
}

impl<'t> Survey<'t> {
    /// Links the records of each target, leaving out one that repeats the last.
    pub fn new(root: &Raw, mut records: Vec<Record<'t>>) -> Self {
        let mut by_target = FxHashMap::<u32, (u32, u32)>::default();
        for new in 0..records.len() as u32 {
            let Record { node, contribution, ref mut link } = records[new as usize];
            let target = mem::take(link);
            match by_target.entry(if contribution & TO_ROOT == 0 { target } else { root.compress() }) {
                Entry::Vacant(ends) => _ = ends.insert((new, new)),
                Entry::Occupied(mut ends) => {
                    let last = &mut records[ends.get().1 as usize];
                    if !ptr::eq(last.node, node) || last.contribution != contribution {
                        (last.link, ends.get_mut().1) = (new, new);
                    }
                }
            }
        }
        Self { by_target, records }
    }

    /// The contributions to `target`.
    pub fn of(&self, target: &Raw) -> impl Iterator<Item = Record<'t>> {
        let first = self.by_target.get(&target.compress()).map(|&(first, _)| &self.records[first as usize]);
        std::iter::successors(first, |record| (record.link != 0).then(|| &self.records[record.link as usize]))
            .map(|record| Record { link: 0, ..*record })
    }
}

impl Survey<'_> {
    pub const TYPES: Types = Types::cached::<(), Lent<&Self, Self, Deep>>(&Shared::cached::<
        (),
        Lent<&Self, Self, Deep>,
    >(None, None));
}

// SAFETY: a survey holds numbers, and nodes below the root that it is cached for.
unsafe impl Value for Survey<'_> {
    type Data = ();

    fn check(&self, _: Check<'_>) {}
}

/// Takes the targets of a contribution to a collection that is declared on `H`.
pub struct Targets<'s, 't, H> {
    records: &'s mut Vec<Record<'t>>,
    contributor: &'t Raw,
    contribution: u32,
    host: PhantomData<H>,
}

impl<'s, 't, H> Targets<'s, 't, H> {
    #[inline]
    pub fn new(records: &'s mut Vec<Record<'t>>, contributor: &'t Raw, contribution: u32) -> Self {
        Self { records, contributor, contribution, host: PhantomData }
    }

    #[inline]
    pub fn one<Form>(&mut self, target: impl Target<'t, H, Form>) {
        if let Some(target) = target.node() {
            self.records.push(Record::new(self.contributor, self.contribution, target));
        }
    }

    #[inline]
    pub fn each<Form>(&mut self, targets: impl IntoIterator<Item: Target<'t, H, Form>>) {
        targets.into_iter().for_each(|target| self.one(target));
    }
}

/// What may follow `for`. `Form` only keeps the impls apart.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the target of a collection on `{H}`",
    label = "expected a `&{H}`, or an `Option` of one"
)]
pub trait Target<'t, H, Form> {
    fn node(self) -> Option<&'t Raw>;
}

impl<'t, H, T: Is<H>> Target<'t, H, [(); 0]> for &'t T {
    fn node(self) -> Option<&'t Raw> {
        Some(raw(self))
    }
}

impl<'t, H, T: Is<H>> Target<'t, H, [(); 1]> for Option<&'t T> {
    fn node(self) -> Option<&'t Raw> {
        self.map(raw)
    }
}

impl<'t, H, T: Is<H>> Target<'t, H, [(); 2]> for &&'t T {
    fn node(self) -> Option<&'t Raw> {
        Some(raw(*self))
    }
}
