//! Evaluates attributes on a whole subtree, in the order that the scheduler derived.
//!
//! The subtree is taken a few hundred nodes at a time, so that they stay in the processor's cache. Each
//! step then runs on one class after another, so that its branches go the same way.
#![allow(unsafe_code)]

use std::{iter, mem};

use super::steps::Step;
use crate::attribute::unit::{Declared, Unit};
use crate::error::EvalError;
use crate::schema::Schema;
use crate::tree::node::Raw;
use crate::tree::traverse::Preorder;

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
    attributes: &[Declared],
    steps: &[Step],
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
            if let Err(error) =
                super::catch(root.core(), || run(attributes[step].0, &steps[step], root, &by_class))
            {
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

fn run(unit: &'static Unit, step: &Step, root: &Raw, by_class: &[Vec<&Raw>]) {
    let Some(force) = unit.ops.force else { return };
    // SAFETY: the nodes are of the attribute's class.
    let force = |nodes: &[&Raw]| unsafe { force(unit, nodes) };
    for nodes in root.core().schema.members(step.host).map(|class| &by_class[usize::from(class)]) {
        if step.implied.is_empty() {
            force(nodes);
            continue;
        }
        let is_implied = |node: &Raw| {
            step.implied.binary_search(&node.place().into()).is_ok() && !std::ptr::eq(node, root)
        };
        nodes.iter().filter(|node| !is_implied(node)).for_each(|&node| force(&[node]));
    }
}
