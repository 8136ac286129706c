//! Rewrites, as circular NTAs (Söderberg and Hedin 2015, "Declarative rewriting through circular nonterminal
//! attributes").
//!
//! Each node of a class with rules has a *step*: the result of the first rule that holds, attached in the node's
//! own place, or none. Its final form is at the end of the steps. A step is circular and starts as none, so a
//! condition that comes upon its own node sees it as built. Once a rule has held, the node stays rewritten.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::marker::PhantomData;

use rustc_hash::FxHashMap;

use super::fail;
use super::higher::attach;
use crate::attribute::results::{Cacheable, Delivery};
use crate::attribute::types::{Shared, Types};
use crate::attribute::unit::Unit;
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

/// What readers see of `node`, which is not a root.
pub(crate) fn final_form(mut node: &Raw) -> &Raw {
    // SAFETY: the schema names the unit of the node's class, which has the types of a `Step`.
    while let Some(next) = node.info().rewrites.and_then(|unit| unsafe { unit.read(node, ()) }) {
        node = next;
    }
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
    const EQUAL: Option<EqFn> = Some(|old, new| {
        // SAFETY: the caller passes two kept values.
        let [old, new] = [old, new].map(|step| unsafe { *step.cast::<Option<&Raw>>() });
        new.is_none() || built_alike(old.into_iter(), new.into_iter())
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
            node.core().evaluator.lineages.note(node, top, size, unit);
            Some(top)
        }
    }

    #[inline]
    unsafe fn lend(kept: *const Self::Out) -> Self::Out {
        // SAFETY: the caller's promise.
        unsafe { *kept }
    }

    fn check(_: &Self::Out, _: Check<'_>) {}
}

/// Finds rules that never stop, whether they apply to their own result or to a node within it.
///
/// Results that get smaller end by themselves, so only the others count.
#[derive(Default)]
pub(super) struct Lineages(RefCell<Option<FxHashMap<u32, Lineage>>>);

/// The rewrites that have led to one result.
#[derive(Clone, Copy)]
struct Lineage {
    steps: usize,
    size: usize,
    /// How many more nodes may be built.
    allowance: usize,
}

impl Lineages {
    #[inline]
    pub fn clear(&self) {
        self.0.take();
    }

    /// Notes that `node` has been rewritten to the subtree at `top`, which has `size` nodes.
    fn note(&self, node: &Raw, top: &Raw, size: usize, unit: &Unit) {
        let (core, mut lineages) = (node.core(), self.0.borrow_mut());
        let known = lineages.get_or_insert_default();
        let mut around = node.lineage().take_while(|it| core.is_derived(it));
        let lineage = match around.find_map(|it| known.get(&it.compress())) {
            None => {
                let allowance = core.limits.get().rewritten_nodes.saturating_add(FREE_COPIES * size);
                Lineage { steps: 1, size, allowance }
            }
            Some(&earlier) => {
                let (steps, cost) = (earlier.steps + 1, if size < earlier.size { 0 } else { size });
                if cost > earlier.allowance && steps > FREE_STEPS {
                    fail(EvalError::Endless { at: Instance::new(&unit.label, node), steps });
                }
                Lineage { steps, size, allowance: earlier.allowance.saturating_sub(cost) }
            }
        };
        known.insert(top.compress(), lineage);
    }
}
