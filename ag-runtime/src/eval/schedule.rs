//! Evaluates attributes on a whole subtree, in the order that the scheduler derived.
//!
//! The subtree is taken a few hundred nodes at a time, so that they stay in the processor's cache. Each
//! step then runs on one class after another, so that its branches go the same way.

use std::marker::PhantomData;
use std::{fmt, iter, mem};

use crate::attribute::{Read, Signature};
use crate::error::EvalError;
use crate::schema::{Places, Schema};
use crate::tree::node::{Class, Raw, down};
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

/// The constant for the declarations at these steps.
pub const fn attr<G>(name: &'static str, steps: &'static [usize]) -> Attr<G> {
    Attr { name, steps, grammar: PhantomData }
}

impl<G> Attr<G> {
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

/// One attribute in the schedule. It comes after what it reads, unless they are on a cycle.
pub struct Step {
    pub reads: &'static [usize],
    /// The index of the type that has it.
    pub host: usize,
    /// Reads the attribute on each node. There is none if it takes arguments.
    pub force: Option<fn(&[&Raw])>,
    /// Whether it is worth running ahead of those that read it.
    pub is_early: bool,
    /// The places where the parent's equation is certain to read it, if it has no cache to fill.
    pub implied: Option<Places>,
}

/// Reads the declaration `K` of `T` on each node.
pub fn force<T: Class + Read<K, Sig: Signature<Params = ()>>, const K: u64>(nodes: &[&Raw]) {
    for node in nodes {
        down::<T>(node).read(());
    }
}

pub(crate) fn eval_all(root: &Raw, steps: &[Step], asked: &[usize]) -> Result<(), EvalError> {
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
    let _span = tracing::debug_span!("eval_all", steps = order.len()).entered();

    let schema = root.core().schema;
    let is_entered = entered_places(schema, &order.iter().map(|&step| &steps[step]).collect::<Vec<_>>());
    let mut by_class: Vec<Vec<&Raw>> = vec![Vec::new(); schema.classes.len() + 1];
    let mut walk = Preorder::new(root);
    let mut nodes = iter::from_fn(|| walk.next_entering(|it| is_entered[usize::from(it.place)])).peekable();
    while nodes.peek().is_some() {
        by_class.iter_mut().for_each(Vec::clear);
        nodes.by_ref().take(BATCH).for_each(|node| by_class[usize::from(node.class())].push(node));
        for step in order.clone() {
            if let Err(error) = super::catch(root.core(), || steps[step].run(root, &by_class)) {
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
    let components = || schema.classes.iter().flat_map(|class| class.children);
    let mut is_entered = vec![false; components().count() + 1];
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

impl Step {
    fn run(&self, root: &Raw, by_class: &[Vec<&Raw>]) {
        let Some(force) = self.force else { return };
        for nodes in root.core().schema.members(self.host).map(|class| &by_class[usize::from(class)]) {
            match self.implied {
                None => force(nodes),
                Some(implied) => nodes
                    .iter()
                    .filter(|node| !implied.contains(node.place()) || std::ptr::eq(**node, root))
                    .for_each(|&node| force(&[node])),
            }
        }
    }
}
