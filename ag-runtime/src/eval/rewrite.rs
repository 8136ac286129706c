//! Rewrites, as circular NTAs (Söderberg and Hedin 2015, "Declarative rewriting through circular nonterminal
//! attributes").
//!
//! Each node of a class with rules has a *step*: the result of the first rule that holds, attached in the node's
//! own place, or none. Its final form is at the end of the steps. A step is circular and starts as none, so a
//! condition that comes upon its own node sees it as built. A rewrite cannot be undone, so a step counts only once
//! it is final; `fixpoint` says when that is.
#![allow(unsafe_code)]

use std::marker::PhantomData;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::fail;
use super::higher::attach;
use crate::attribute::results::{Cacheable, Delivery};
use crate::attribute::types::{Shared, Types};
use crate::attribute::unit::Unit;
use crate::cache::slot::{Entry, State};
use crate::error::{EvalError, Instance};
use crate::token::EqFn;
use crate::tree::derived::{Seat, built_alike};
use crate::tree::handle::New;
use crate::tree::node::{Class, Grammar, Raw};
use crate::value::Check;

/// This many rewrites may build on each other whatever their size.
const FREE_STEPS: usize = 8;
/// As may this many copies of the first result.
const FREE_COPIES: usize = 16;
/// A longer way to a final form is worth remembering.
const SHORT: usize = 8;

/// What readers see of `node`, which is not a root.
pub(crate) fn final_form(mut node: &Raw) -> &Raw {
    for _ in 0..SHORT {
        let Some(next) = step(node) else { return node };
        node = next;
    }
    far_form(node)
}

#[inline]
fn step(node: &Raw) -> Option<&Raw> {
    // SAFETY: the schema names the unit of the node's class, which has the types of a `Step`, and is
    // cached in the node.
    node.info().rewrites.and_then(|unit| unsafe {
        unit.read::<(), Option<&Raw>>(node, ()).filter(|_| Entry::of(node, unit).state() == State::Done)
    })
}

/// Like `final_form`, but skips the steps that an earlier call has found to be final.
#[cold]
fn far_form(start: &Raw) -> &Raw {
    let lineages = &start.core().home().evaluator.lineages;
    let known = lineages.with(|known| known.reached.get(&start.compress()).copied());
    known.inspect(|_| start.note_anything());
    // SAFETY: it was compressed from a result, and those are freed only after the lineages are cleared.
    let mut node = known.map_or(start, |node| unsafe { Raw::expand(node) });
    while let Some(next) = step(node) {
        node = next;
    }
    lineages.with(|known| known.reached.insert(start.compress(), node.compress()));
    node
}

/// The same, for nothing if `G` has no rewrites.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn final_form_in<G: Grammar>(node: &Raw) -> &Raw {
    if G::HAS_REWRITES && G::SCHEMA.class(node.class()).rewrites.is_some() { final_form(node) } else { node }
}

/// # Safety
///
/// `node` stands in a place that takes a `T`. The generator has checked that results fit those.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) unsafe fn rewritten<T: Class>(node: &Raw) -> &T {
    // SAFETY: the caller's promise.
    unsafe { if T::Grammar::HAS_REWRITES { final_form_in::<T::Grammar>(node) } else { node }.typed() }
}

/// What the units for the rewrites of the grammar `G` are made from.
pub struct Rewrites<G>(PhantomData<G>);

impl<G: Grammar> Rewrites<G> {
    pub const TYPES: Types = Types::cached::<(), Step<'_, G>>(&Shared::cached::<(), Step<'_, G>>(None, None));

    pub fn start(_: &Raw, (): ()) -> Option<New<G>> {
        None
    }
}

struct Step<'t, G>(PhantomData<&'t G>);

impl<'t, G> Delivery for Step<'t, G> {
    type Yield = Option<New<G>>;
    type Out = Option<&'t Raw>;
}

// SAFETY: what is kept is a node that `keep` has attached in the same tree.
unsafe impl<G: Grammar> Cacheable for Step<'_, G> {
    // SAFETY: the caller passes two kept values.
    const ALIKE: Option<EqFn> = Some(|old, new| unsafe {
        let (old, new): (Self::Out, Self::Out) = (*old.cast(), *new.cast());
        built_alike(old.into_iter(), new.into_iter())
    });
    type Kept = Self::Out;

    #[inline]
    fn keep(result: Option<New<G>>, node: &Raw, unit: &Unit) -> Self::Out {
        let result = result?;
        // SAFETY: the node's tree is borrowed for as long as readers have the result. Only a node with a parent
        // is asked for its step, and the result fits wherever it stands.
        unsafe {
            let node = Raw::at(node.address());
            let (top, size) = attach(result, node.above(), node.place(), Seat::of(node)?.index, unit);
            node.core().home().evaluator.lineages.note(node, top, size, unit);
            Some(top)
        }
    }

    #[inline]
    unsafe fn lend(kept: *const Self::Out) -> Self::Out {
        // SAFETY: the caller's promise.
        unsafe { *kept }
    }

    fn check(_: &Self::Out, _: Check<'_>) {}

    fn visit(kept: &Self::Out, check: Check<'_>) {
        kept.inspect(|top| check.node(top));
    }
}

/// Finds rules that never stop, whether they apply to their own result or to a node within it.
///
/// Results that get smaller end by themselves, so only the others count. Workers take turns on one chain, so they
/// share these.
#[derive(Default)]
pub(crate) struct Lineages(Mutex<Option<Known>>);

/// Nodes are compressed.
#[derive(Default)]
struct Known {
    /// For each result, and for each other derived node that a search has passed: that of the nearest result at
    /// or above it.
    lineages: FxHashMap<u32, Option<Lineage>>,
    /// For a node with many steps, how far those are final.
    reached: FxHashMap<u32, u32>,
}

/// The rewrites that have led to one result.
#[derive(Clone, Copy)]
struct Lineage {
    steps: usize,
    first_size: usize,
    size: usize,
    /// How many nodes the later results that count have had.
    built: usize,
}

impl Lineages {
    #[inline]
    pub fn clear(&self) {
        self.0.lock().take();
    }

    /// `work` runs no user code.
    fn with<R>(&self, work: impl FnOnce(&mut Known) -> R) -> R {
        work(self.0.lock().get_or_insert_default())
    }

    /// Notes that `node` has been rewritten to the subtree at `top`, which has `size` nodes.
    fn note(&self, node: &Raw, top: &Raw, size: usize, unit: &Unit) {
        let lineage = match self.with(|known| known.around(node)) {
            None => Lineage { steps: 1, first_size: size, size, built: 0 },
            Some(earlier) => {
                let (steps, cost) = (earlier.steps + 1, if size < earlier.size { 0 } else { size });
                let limit = node.core().limits.get().rewritten_nodes;
                let (built, most) =
                    (earlier.built + cost, limit.saturating_add(FREE_COPIES * earlier.first_size));
                if cost > 0 && built > most && steps > FREE_STEPS {
                    fail(EvalError::Endless { at: Instance::new(&unit.label, node), steps });
                }
                Lineage { steps, size, built, ..earlier }
            }
        };
        self.with(|known| known.lineages.insert(top.compress(), Some(lineage)));
    }
}

impl Known {
    /// The lineage of the nearest result at or above `node`. No search passes a node that an earlier one has.
    fn around(&mut self, node: &Raw) -> Option<Lineage> {
        let way = || node.lineage().take_while(|it| node.core().is_derived(it)).map(Raw::compress);
        let found = way().find_map(|it| self.lineages.get(&it).copied()).flatten();
        for passed in way() {
            if self.lineages.insert(passed, found).is_some() {
                break;
            }
        }
        found
    }
}
