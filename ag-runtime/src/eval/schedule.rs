//! Evaluates attributes on a whole subtree, in the order that the scheduler derived.
//!
//! The subtree is taken a few hundred nodes at a time, so that they stay in the processor's cache. Each
//! step then runs on one class after another, so that its branches go the same way.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::{fmt, iter, mem};

use crate::attribute::unit::Unit;
use crate::error::EvalError;
use crate::reflect::AttributeKind;
use crate::schema::{Places, Schema};
use crate::tree::node::Raw;
use crate::tree::traverse::Preorder;

const BATCH: usize = 1024;

/// Names the attributes of one name that have no parameters, for [`Tree::eval_all`](crate::Tree::eval_all).
///
/// The module `attr` of a grammar has a constant for each.
pub struct Attr<G> {
    name: &'static str,
    steps: &'static [usize],
    grammar: PhantomData<fn() -> G>,
}

impl<G> Attr<G> {
    /// The constant for the attributes with these numbers.
    #[doc(hidden)]
    pub const fn new(name: &'static str, steps: &'static [usize]) -> Self {
        Self { name, steps, grammar: PhantomData }
    }

    pub(crate) fn steps(self) -> impl Iterator<Item = usize> {
        self.steps.iter().copied()
    }
}

impl<G> Clone for Attr<G> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<G> Copy for Attr<G> {}

impl<G> fmt::Debug for Attr<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "attr::{}", self.name)
    }
}

/// What the schedule and reflection know of a declared attribute.
#[derive(Clone, Copy)]
pub struct Step {
    pub kind: AttributeKind,
    /// The index of the type that has it.
    pub host: usize,
    /// It comes after what it reads, unless they are on a cycle.
    pub turn: usize,
    /// The numbers of the attributes that it reads.
    pub reads: &'static [usize],
    /// Whether it is worth running ahead of those that read it.
    pub is_early: bool,
    /// The places where the parent's equation is certain to read it, if it has no cache to fill.
    pub implied: Option<Places>,
}

impl Step {
    pub(crate) const NONE: Self = Self {
        kind: AttributeKind::Synthesized,
        host: 0,
        turn: 0,
        reads: &[],
        is_early: false,
        implied: None,
    };
}

/// Reads an attribute without parameters on nodes that have it.
pub(crate) type Force = unsafe fn(&'static Unit, &[&Raw]);

pub(crate) unsafe fn force<O>(unit: &'static Unit, nodes: &[&Raw]) {
    for node in nodes {
        // SAFETY: the caller's promise.
        unsafe { unit.read::<(), O>(node, ()) };
    }
}

/// `attributes` are those of the grammar of `root`.
pub(crate) fn eval_all(root: &Raw, attributes: &[&'static Unit], asked: &[usize]) -> Result<(), EvalError> {
    let steps: Vec<&Step> = attributes.iter().map(|unit| &unit.step).collect();
    let mut is_needed = vec![false; steps.len()];
    let mut waiting = asked.to_vec();
    while let Some(step) = waiting.pop() {
        if !mem::replace(&mut is_needed[step], true) {
            waiting.extend(steps[step].reads);
        }
    }
    let mut order: Vec<usize> = (0..steps.len())
        .filter(|step| is_needed[*step] && (steps[*step].is_early || asked.contains(step)))
        .collect();
    order.sort_unstable_by_key(|&step| steps[step].turn);
    let _span = tracing::debug_span!("eval_all", steps = order.len()).entered();

    let schema = root.core().schema;
    let is_entered = entered_places(schema, &order.iter().map(|&step| steps[step]).collect::<Vec<_>>());
    let mut by_class: Vec<Vec<&Raw>> = vec![Vec::new(); schema.classes.len() + 1];
    let mut walk = Preorder::new(root);
    // Finding the next node runs its rewrites, which may fail like any equation.
    let mut next_batch = || {
        let mut next =
            || walk.next_entering(|it| is_entered[usize::from(it.place)]).inspect(|_| walk.rewrite_next());
        super::catch(root.core(), || iter::from_fn(&mut next).take(BATCH).collect::<Vec<_>>())
    };
    while let nodes @ [_, ..] = &next_batch()?[..] {
        by_class.iter_mut().for_each(Vec::clear);
        nodes.iter().for_each(|node| by_class[usize::from(node.class())].push(node));
        for step in order.clone() {
            if let Err(error) = super::catch(root.core(), || run(attributes[step], root, &by_class)) {
                if asked.contains(&step) {
                    return Err(error);
                }
                // Nobody may need that value, so from here on it is left to whoever reads it.
                order.retain(|&other| other != step);
            }
        }
    }
    Ok(())
}

/// By place: whether one of `steps` can have work on a child there, or below it.
fn entered_places(schema: &Schema, steps: &[&Step]) -> Vec<bool> {
    let mut is_entered = vec![false; schema.places];
    // By class number: whether a step has work on a node of it, or below one.
    let mut matters = vec![false; schema.classes.len() + 1];
    steps
        .iter()
        .flat_map(|step| schema.members(step.host))
        .for_each(|class| matters[usize::from(class)] = true);
    let mut is_growing = true;
    while mem::take(&mut is_growing) {
        for (number, class) in (1..).zip(schema.classes) {
            for component in class.children {
                let is_entered = &mut is_entered[usize::from(component.place)];
                if !*is_entered && schema.members(component.ty).any(|class| matters[usize::from(class)]) {
                    (*is_entered, matters[number], is_growing) = (true, true, true);
                }
            }
        }
    }
    is_entered
}

fn run(unit: &'static Unit, root: &Raw, by_class: &[Vec<&Raw>]) {
    let Some(force) = unit.ops.force else { return };
    // SAFETY: the nodes are of the attribute's class.
    let force = |nodes: &[&Raw]| unsafe { force(unit, nodes) };
    for nodes in root.core().schema.members(unit.step.host).map(|class| &by_class[usize::from(class)]) {
        match unit.step.implied {
            None => force(nodes),
            Some(implied) => nodes
                .iter()
                .filter(|node| !implied.contains(node.place()) || std::ptr::eq(**node, root))
                .for_each(|&node| force(&[node])),
        }
    }
}
