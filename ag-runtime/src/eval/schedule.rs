//! Evaluates attributes on a whole subtree, in the order that the scheduler derived.
//!
//! The subtree is taken a few hundred nodes at a time, so that they stay in the processor's cache. Each
//! step then runs on one class after another, so that its branches go the same way.
#![allow(unsafe_code)]

use std::{iter, mem, ptr};

use super::steps::Step;
use super::walk::Walk;
use crate::attribute::unit::{Declared, Unit};
use crate::concurrent::pieces::Piece;
use crate::error::EvalError;
use crate::schema::Schema;
use crate::tree::node::Raw;

const BATCH: usize = 1024;

/// Reads an attribute without parameters on nodes that have it.
pub(crate) type Force = unsafe fn(&'static Unit, &[&Raw]);

pub(crate) unsafe fn force<O>(unit: &'static Unit, nodes: &[&Raw]) {
    for node in nodes {
        // SAFETY: the caller's promise.
        unsafe { unit.read::<(), O>(node, ()) };
    }
}

/// The attributes and their steps are those of the grammar of `root`, and `names` are variants of its `attr`.
pub(crate) fn eval_all(
    root: &Raw,
    attributes: &'static [Declared],
    steps: &'static [Step],
    names: &[usize],
) -> Result<(), EvalError> {
    let asked: Vec<usize> =
        (0..steps.len()).filter(|&step| steps[step].name.is_some_and(|name| names.contains(&name))).collect();
    let mut is_needed = vec![false; steps.len()];
    let mut waiting = asked.clone();
    while let Some(step) = waiting.pop() {
        if !mem::replace(&mut is_needed[step], true) {
            waiting.extend(&steps[step].reads);
        }
    }
    let mut order: Vec<usize> = (0..steps.len())
        .filter(|step| is_needed[*step] && (steps[*step].is_early || asked.contains(step)))
        .collect();
    order.sort_unstable_by_key(|&step| steps[step].turn);
    let _span = tracing::debug_span!("eval_all", steps = order.len()).entered();

    let schema = root.core().schema;
    let is_entered = entered_places(schema, &order.iter().map(|&step| &steps[step]).collect::<Vec<_>>());
    let mut pass =
        Pass { attributes, steps, asked: &asked, is_entered: &is_entered, order, by_class: Vec::new() };
    super::catch(root.core(), || Walk::new(root).finish(&mut pass))
}

struct Pass<'t> {
    attributes: &'static [Declared],
    steps: &'static [Step],
    asked: &'t [usize],
    is_entered: &'t [bool],
    order: Vec<usize>,
    /// The current batch.
    by_class: Vec<Vec<&'t Raw>>,
}

// SAFETY: it has only numbers, tables and nodes.
unsafe impl<'t> Piece<'t> for Pass<'t> {
    fn step(&mut self, walk: &mut Walk<'t>) {
        let root = walk.root;
        self.by_class.resize(root.core().schema.classes.len() + 1, Vec::new());
        while walk.fuel > 0 && !walk.is_over() {
            self.by_class.iter_mut().for_each(Vec::clear);
            let next = || {
                if walk.nodes.peek().is_some_and(|next| !ptr::eq(next, root)) {
                    walk.nodes.rewrite_next();
                }
                walk.nodes.next_entering(|it| self.is_entered[usize::from(it.place)])
            };
            let batch = walk.fuel.min(BATCH);
            iter::from_fn(next)
                .take(batch)
                .for_each(|node| self.by_class[usize::from(node.class())].push(node));
            walk.fuel -= batch;
            self.order.retain(|&step| {
                let run = || run(self.attributes[step].0, &self.steps[step], root, &self.by_class);
                if self.asked.contains(&step) {
                    run();
                    return true;
                }
                // Nobody may need a value that fails, so from here on it is left to whoever reads it.
                super::catch(root.core(), run).is_ok()
            });
        }
    }

    fn fresh(&self) -> Box<dyn Piece<'t> + 't> {
        Box::new(Self { order: self.order.clone(), by_class: Vec::new(), ..*self })
    }

    unsafe fn append(&mut self, _: &mut dyn Piece<'t>) {}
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

fn run(unit: &'static Unit, step: &Step, root: &Raw, by_class: &[Vec<&Raw>]) {
    let Some(force) = unit.ops.force else { return };
    // SAFETY: the nodes are of the attribute's class.
    let force = |nodes: &[&Raw]| unsafe { force(unit, nodes) };
    for nodes in root.core().schema.members(step.host).map(|class| &by_class[usize::from(class)]) {
        if step.implied.is_empty() {
            force(nodes);
            continue;
        }
        let is_implied =
            |node: &Raw| step.implied.binary_search(&node.place().into()).is_ok() && !ptr::eq(node, root);
        nodes.iter().filter(|node| !is_implied(node)).for_each(|&node| force(&[node]));
    }
}
