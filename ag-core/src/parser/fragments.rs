//! Finds the *fragments*: rules that yield several values, or name some, without building a node round them.
//!
//! A fragment is written out where a node uses it, so that each of its values finds its own component.

use petgraph::graph::DiGraph;

use super::definition::{Definition, Symbol};
use super::yields::{Amount, Yields};
use crate::syntax::concrete::Form;

/// Both by rule.
pub(super) struct Fragments {
    /// It is a fragment, and would not have to be written out within itself.
    pub is_written_out: Vec<bool>,
    /// It names components of a node that it does not build.
    pub has_captures: Vec<bool>,
}

pub(super) fn fragments(definition: &Definition, yields: &Yields) -> Fragments {
    let rules = 0..definition.rules.len();
    let is_plural = |rule| !matches!(yields.rule(rule).amount, Amount::ONE | Amount { most: 0, .. });
    let mut is_fragment = Vec::from_iter(rules.clone().map(is_plural));
    let (mut uses, mut loose_uses) = (DiGraph::<(), (), usize>::default(), Vec::new());
    let mut naming = Vec::new();
    for rule in rules.clone() {
        uses.add_node(());
        for body in definition.bodies(rule) {
            body.walk(&mut |expr| match &expr.form {
                Form::Capture(..) => {
                    naming.push(rule);
                    false
                }
                Form::Atom(atom) if let Symbol::Rule(used) = definition.symbol(atom) => {
                    loose_uses.push((rule, used));
                    false
                }
                Form::Node(descriptor, _) => descriptor.class().is_none(),
                _ => true,
            });
        }
    }
    let mut has_captures = vec![false; is_fragment.len()];
    while let Some(rule) = naming.pop() {
        if !std::mem::replace(&mut has_captures[rule], true) {
            is_fragment[rule] = true;
            naming.extend(loose_uses.iter().filter(|&&(_, used)| used == rule).map(|&(user, _)| user));
        }
    }
    for rule in rules.filter(|&rule| is_fragment[rule]) {
        for body in definition.bodies(rule) {
            body.walk(&mut |expr| {
                if let Form::Atom(atom) = &expr.form
                    && let Symbol::Rule(used) = definition.symbol(atom)
                {
                    uses.update_edge(rule.into(), used.into(), ());
                }
                true
            });
        }
    }
    for component in petgraph::algo::kosaraju_scc(&uses) {
        if component.len() > 1 || uses.contains_edge(component[0], component[0]) {
            component.iter().for_each(|rule| is_fragment[rule.index()] = false);
        }
    }
    Fragments { is_written_out: is_fragment, has_captures }
}
