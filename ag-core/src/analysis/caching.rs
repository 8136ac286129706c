//! Chooses how each unit is cached.
//!
//! Everything is cached unless there is a reason not to. No choice makes evaluation exponential: a `Direct`
//! unit does a bounded amount of work before it reaches a cache, and the runtime caches a `Metered` or
//! `Recent` one after all if it runs too often.

use std::collections::{BTreeMap, BTreeSet};

use super::reads::{Receiver, Site};
use super::units::{Body, Role, Unit};
use crate::model::{Content, Model};
use crate::syntax::aspect::Caching;

/// Up to this many calls are cheaper to repeat than to cache.
const MOST_DIRECT_CALLS: usize = 16;
/// What finding an inherited equation counts as.
const CLIMB_CALLS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    /// Runs at every read: it is `uncached`, or trivial.
    Direct,
    /// Runs at every read, as each instance seems to be read once.
    Metered,
    /// Has parameters and is cheap, so only its latest results are kept.
    Recent,
    /// Cached in the node.
    Inline,
    /// Cached in a table, by node and arguments.
    Table,
}

/// An equation that is run where it is read, without being metered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leaf {
    /// It reads other attributes, so it may be on a cycle.
    Reading,
    Plain,
}

/// By unit, its policy; and the equations of metered attributes that end the recursion at a bounded cost.
pub(super) fn choose(
    model: &Model<'_>,
    units: &[Unit],
    components: &[Vec<usize>],
) -> (Vec<Policy>, BTreeMap<(usize, usize), Leaf>) {
    let is_free: Vec<bool> = units.iter().map(is_free).collect();
    let is_read_once = read_once(model, units);
    let mut policies = vec![Policy::Table; units.len()];
    for component in components {
        for &id in component {
            let unit = &units[id];
            // A meter counts runs, so the work of a metered unit must lie in runs of metered units.
            let is_countable =
                unit.has_params || unit.reads.contains(&id) || component.len() > 1 && !has_loop(unit);
            policies[id] = match unit.role {
                Role::Survey | Role::Contributors | Role::Values => Policy::Table,
                Role::Forwarder => Policy::Direct,
                _ if unit.caching == Caching::Uncached => Policy::Direct,
                Role::Attribute if is_free[id] && is_read_once[id] && is_countable => Policy::Metered,
                _ if is_free[id] && unit.has_params => Policy::Recent,
                Role::Equation(_) if is_free[id] && defers_upwards(units, id) => Policy::Metered,
                _ if unit.has_params || model.classes[unit.host].is_union => Policy::Table,
                _ => Policy::Inline,
            };
        }
    }

    // Readers come last, so that the cost of all that a unit reads is known when its turn comes.
    // Between regions, a look-up in a map that has changed is where an edit can stop.
    let is_barrier = |unit: &Unit| model.classes.has_regions && unit.has_params && !unit.reads.is_empty();
    let may_be_direct = |id: usize| {
        units[id].role == Role::Forwarder || is_free[id] && !has_loop(&units[id]) && !is_barrier(&units[id])
    };
    let mut costs: Vec<Option<usize>> =
        policies.iter().map(|policy| matches!(policy, Policy::Inline | Policy::Table).then_some(0)).collect();
    for component in
        super::components(units.len(), |id| if may_be_direct(id) { &units[id].reads } else { &[] })
    {
        let is_recursive = component.len() > 1 || units[component[0]].reads.contains(&component[0]);
        // A forwarder reads only equations, so within a cycle those are settled already.
        for id in component.into_iter().filter(|&id| may_be_direct(id)) {
            let unit = &units[id];
            if unit.role == Role::Forwarder {
                costs[id] = unit
                    .reads
                    .iter()
                    .try_fold(0, |most, &read| Some(costs[read]?.max(most)))
                    .map(|most| most + CLIMB_CALLS);
            } else if let Some(cost) =
                cost(unit, &costs).filter(|&cost| cost <= MOST_DIRECT_CALLS && !is_recursive)
            {
                (policies[id], costs[id]) = (Policy::Direct, Some(cost));
            } else if policies[id] == Policy::Metered && !is_recursive {
                // It is read once and does little itself, so the meters of what it reads are enough.
                policies[id] = Policy::Direct;
            }
        }
    }

    let mut leaves = BTreeMap::new();
    for id in
        (0..model.attributes.len()).filter(|&id| policies[id] == Policy::Metered && !units[id].may_be_lent)
    {
        let is_bounded = |body: &&Body| {
            !body.reads.has_loop && body_cost(body, &costs).is_some_and(|cost| cost <= MOST_DIRECT_CALLS)
        };
        for body in units[id].bodies.iter().filter(is_bounded) {
            let leaf = if body.reads.sites.is_empty() { Leaf::Plain } else { Leaf::Reading };
            leaves.extend(body.equation.map(|equation| ((id, equation), leaf)));
        }
    }
    (policies, leaves)
}

/// Whether the unit can do without a cache, and all the work in its bodies is in plain sight.
fn is_free(unit: &Unit) -> bool {
    unit.caching == Caching::Chosen && unit.bodies.iter().all(|body| !body.reads.is_opaque)
}

/// Whether an inherited equation only sometimes reads anything, and then just its own attribute further up.
fn defers_upwards(units: &[Unit], id: usize) -> bool {
    let is_upwards =
        |site: &Site| site.receiver == Receiver::Own && units[site.attribute].reads.contains(&id);
    units[id].bodies.iter().all(|Body { reads, .. }| {
        reads.has_branch && !reads.has_loop && matches!(&reads.sites[..], [site] if is_upwards(site))
    })
}

fn has_loop(unit: &Unit) -> bool {
    unit.bodies.iter().any(|body| body.reads.has_loop)
}

/// The most calls that one run makes before it reaches caches, if that is bounded.
fn cost(unit: &Unit, costs: &[Option<usize>]) -> Option<usize> {
    unit.bodies.iter().try_fold(0, |most, body| Some(body_cost(body, costs)?.max(most)))
}

fn body_cost(body: &Body, costs: &[Option<usize>]) -> Option<usize> {
    body.reads.sites.iter().try_fold(body.reads.calls, |sum, site| Some(sum + costs[site.attribute]?))
}

/// By unit: whether no instance has two readers, and some instance has one.
fn read_once(model: &Model<'_>, units: &[Unit]) -> Vec<bool> {
    let classes = &model.classes;
    // By unit, the concrete classes that read it on themselves, or with a component on its children.
    let mut readers = vec![BTreeSet::new(); units.len()];
    let mut is_once = vec![true; units.len()];
    for reader in units {
        let is_uncached = reader.caching == Caching::Uncached;
        for (body, site) in
            reader.bodies.iter().flat_map(|body| body.reads.sites.iter().map(move |site| (body, site)))
        {
            let read = site.attribute;
            let component =
                if let Receiver::Child(component) = site.receiver { Some(component) } else { None };
            is_once[read] = is_once[read]
                && site.receiver != Receiver::Other
                && !(body.is_repeated || is_uncached || reader.has_params && !units[read].has_params)
                && body.classes.iter().all(|&class| readers[read].insert((class, component)));
        }
    }
    for (is_once, readers) in is_once.iter_mut().zip(readers) {
        let mut read_by_parent = BTreeSet::new();
        for component in readers.iter().filter_map(|&(_, component)| component) {
            if let Content::Children(_, child) = classes[component].content {
                read_by_parent.insert(child);
            }
        }
        let mut read_by_self = readers.iter().filter(|(_, component)| component.is_none());
        *is_once &= !readers.is_empty()
            && !read_by_self.any(|&(class, _)| {
                classes[class].supertypes.iter().any(|above| read_by_parent.contains(above))
            });
    }
    is_once
}

/// The places where the parent's equation for `id` reads `id` on the child, whatever happens.
pub(super) fn implied_places(model: &Model<'_>, units: &[Unit], id: usize) -> Vec<u16> {
    let mut places = Vec::new();
    for body in units[id].bodies.iter().filter(|body| !body.reads.has_branch && !body.reads.is_opaque) {
        for site in body.reads.sites.iter().filter(|site| site.attribute == id) {
            if let Receiver::Child(component) = site.receiver {
                places.extend(body.classes.iter().map(|&class| model.classes.place(class, component)));
            }
        }
    }
    places
}
