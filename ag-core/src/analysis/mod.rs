//! The scheduler: what reads what, and from that the order of evaluation and what is cached.
//!
//! Everything here only optimises. A read that it misses or invents changes no value.

mod caching;
mod reads;
mod units;

use std::collections::BTreeMap;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

pub use self::caching::{Leaf, Policy};
pub use self::units::{Role, Unit};
use crate::model::Model;

pub struct Schedule {
    /// The model's attributes under their own numbers, and then the other units.
    pub units: Vec<Unit>,
    /// By unit.
    pub policies: Vec<Policy>,
    /// By attribute and equation, those of metered attributes that are run where they are read.
    pub leaves: BTreeMap<(usize, usize), Leaf>,
    /// The strongly connected components of the dependency graph, each after those that it reads.
    pub components: Vec<Vec<usize>>,
    /// By unit: whether it lies on a cycle with a circular attribute, and so has room for a fixed point.
    pub is_iterated: Vec<bool>,
    /// By unit: the places where the parent's own equation for it always reads it.
    pub implied: Vec<Vec<u16>>,
}

impl Schedule {
    pub fn new(model: &Model<'_>) -> Self {
        let units = units::collect(model);
        let components = components(units.len(), |unit| &units[unit].reads);
        let mut is_iterated = vec![false; units.len()];
        for component in
            components.iter().filter(|component| component.iter().any(|&unit| units[unit].is_circular))
        {
            component.iter().for_each(|&unit| is_iterated[unit] = true);
        }
        let (policies, leaves) = caching::choose(model, &units, &components);
        let implied = (0..units.len()).map(|unit| caching::implied_places(model, &units, unit)).collect();
        Self { units, policies, leaves, components, is_iterated, implied }
    }

    /// Whether a unit is an inherited equation that reads nothing, so that it can be on no cycle and needs no guard.
    pub fn runs_in_place(&self, unit: usize) -> bool {
        let Unit { role, reads, may_be_lent, .. } = &self.units[unit];
        matches!(role, Role::Equation(_))
            && reads.is_empty()
            && !may_be_lent
            && self.policies[unit] == Policy::Direct
    }
}

/// The strongly connected components of a graph, readers last.
pub(crate) fn components<'r>(count: usize, reads: impl Fn(usize) -> &'r [usize]) -> Vec<Vec<usize>> {
    let mut graph = DiGraph::<(), ()>::new();
    let nodes: Vec<_> = (0..count).map(|_| graph.add_node(())).collect();
    for reader in 0..count {
        graph.extend_with_edges(reads(reader).iter().map(|&read| (nodes[reader], nodes[read])));
    }
    // This one does not recurse, and gives the components in reverse topological order.
    kosaraju_scc(&graph)
        .into_iter()
        .map(|component| component.into_iter().map(|node| node.index()).collect())
        .collect()
}
