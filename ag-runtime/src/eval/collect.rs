//! Collection attributes (Magnusson, Ekman and Hedin 2007, "Extending attribute grammars with collection
//! attributes").
//!
//! A collection whose contributions all go to its root is filled in one walk. Any other is found in two
//! steps: a survey of the root records who contributes to whom, and each target then asks its contributors
//! for their values. The survey is a cached attribute like any other, so it can be part of a cycle.
#![allow(unsafe_code)]

use std::collections::hash_map::Entry;
use std::marker::PhantomData;
use std::ptr;

use rustc_hash::{FxHashMap, FxHashSet};

use super::climb::{Route, climb};
use super::fail;
use super::higher::Nodes;
use crate::attribute::results::Lent;
use crate::attribute::types::{Shared, Types};
use crate::error::{EvalError, Instance};
use crate::schema::{Bits, ClassInfo, Label};
use crate::tree::node::{Class, Grammar, Is, NEAR, Raw, raw};
use crate::tree::traverse::Preorder;
use crate::value::{Check, Deep, Value};

/// Calls `visit` in preorder, which must have the walk enter each node.
///
/// There is one instance for a grammar. An optimiser inlines `visit`, and works out what each layout enters.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn walk<'t, G: Grammar>(root: &'t Raw, visit: &mut dyn FnMut(&'t Raw, &mut Walk<'t>)) {
    let mut walk = Walk { nodes: Preorder::with_room(root), hosts: Vec::new() };
    while let Some(node) = walk.nodes.peek() {
        node.prefetch(NEAR);
        visit(node, &mut walk);
        // The root may come up again after its NTAs, and is taken as it is.
        if G::HAS_REWRITES && walk.nodes.peek().is_some_and(|next| !ptr::eq(next, root)) {
            walk.nodes.rewrite_next();
        }
    }
}

pub struct Walk<'t> {
    nodes: Preorder<'t>,
    /// The nodes whose NTAs it is in.
    hosts: Vec<&'t Raw>,
}

impl<'t> Walk<'t> {
    /// Goes on into those components of `node` whose type is in `types`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn enter<G: Grammar>(&mut self, node: &'t Raw, types: Bits) {
        G::with_layout(
            node.class(),
            #[cfg_attr(not(debug_assertions), inline(always))]
            |info| self.enter_as(node, types, info),
        );
    }

    /// The same, where the layout of the node is known.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn enter_as(&mut self, node: &'t Raw, types: Bits, info: &'static ClassInfo) {
        self.nodes.pass(node, info, |component| types.contains(component.ty as u16));
    }

    /// Makes the NTAs that `gather` adds come next, and then `host` again, which has just been entered.
    #[inline]
    pub fn turn_to_ntas(&mut self, host: &'t Raw, gather: &mut dyn FnMut(&mut Ntas<'t>)) {
        let mut ntas = Ntas::default();
        gather(&mut ntas);
        self.hosts.push(host);
        ntas.tops.push(host);
        self.nodes.insert(ntas.tops);
    }

    /// Whether the walk has come back to `host` from its NTAs. If so it moves on, in place of entering it.
    #[inline]
    pub fn is_back(&mut self, host: &'t Raw) -> bool {
        let is_back = self.hosts.pop_if(|last| ptr::eq(*last, host)).is_some();
        is_back && self.nodes.next_entering(|_| false).is_some()
    }
}

/// The NTAs that one host has opted in, each once.
#[derive(Default)]
pub struct Ntas<'t> {
    tops: Vec<&'t Raw>,
    seen: FxHashSet<u32>,
}

impl<'t> Ntas<'t> {
    pub fn add(&mut self, nta: impl Nodes<'t>) {
        self.tops.extend(nta.tops().filter(|top| self.seen.insert(top.compress())));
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
    if is_root(top.class()) { top } else { no_root(node, label, names) }
}

#[cold]
fn no_root(node: &Raw, label: &Label, root: &'static str) -> ! {
    fail(EvalError::NoRoot { at: Instance::new(label, node), root })
}

/// Who contributes to each target below one root, in order.
#[derive(Default)]
pub struct Survey<'t> {
    /// The first and last record of each target.
    by_target: FxHashMap<u32, (u32, u32)>,
    records: Vec<Record<'t>>,
}

struct Record<'t> {
    contributor: &'t Raw,
    contribution: u32,
    /// The target's next record. The last one has 0, which cannot follow any.
    next: u32,
}

impl<'t> Survey<'t> {
    /// Takes the targets of one node's contribution.
    #[inline]
    pub fn targets<H>(&mut self, contributor: &'t Raw, contribution: u32) -> Targets<'_, 't, H> {
        Targets { survey: self, contributor, contribution, host: PhantomData }
    }

    /// Records a contribution to `target`, unless that was its latest already.
    pub fn record(&mut self, contributor: &'t Raw, contribution: u32, target: &Raw) {
        let new = self.records.len() as u32;
        match self.by_target.entry(target.compress()) {
            Entry::Vacant(ends) => _ = ends.insert((new, new)),
            Entry::Occupied(mut ends) => {
                let last = &mut self.records[ends.get().1 as usize];
                if ptr::eq(last.contributor, contributor) && last.contribution == contribution {
                    return;
                }
                (last.next, ends.get_mut().1) = (new, new);
            }
        }
        self.records.push(Record { contributor, contribution, next: 0 });
    }

    /// The contributors to `target`, each with the number of its contribution.
    pub fn of(&self, target: &Raw) -> impl Iterator<Item = (&'t Raw, u32)> {
        let first = self.by_target.get(&target.compress()).map(|&(first, _)| &self.records[first as usize]);
        std::iter::successors(first, |record| (record.next != 0).then(|| &self.records[record.next as usize]))
            .map(|record| (record.contributor, record.contribution))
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
    survey: &'s mut Survey<'t>,
    contributor: &'t Raw,
    contribution: u32,
    host: PhantomData<H>,
}

impl<'t, H> Targets<'_, 't, H> {
    #[inline]
    pub fn one<Form>(&mut self, target: impl Target<'t, H, Form>) {
        if let Some(target) = target.node() {
            self.survey.record(self.contributor, self.contribution, target);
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
