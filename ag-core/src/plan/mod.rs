//! Decides layout and dispatch, so that the generator only has to write them down.

mod dispatch;
mod layout;
mod members;
pub mod signatures;

use std::collections::BTreeSet;

pub use self::dispatch::{Edge, Gathering, Helpers, Inheritance, Route, Visit};
pub use self::layout::{Field, Record, Slot};
pub use self::members::Members;
use crate::analysis::{Policy, Role, Schedule};
use crate::model::{ClassId, ComponentId, Content, Definition, Model};

pub struct Plan<'s> {
    pub model: Model<'s>,
    pub schedule: Schedule,
    /// By attribute, its position in the order of evaluation, and the attributes that it reads.
    pub steps: Vec<(usize, Vec<usize>)>,
    /// By unit, its number at run time. The first `cached` numbers are of the units that may have a cache.
    pub numbers: Vec<usize>,
    pub cached: usize,
    /// By class.
    pub records: Vec<Record>,
    pub members: Vec<Members>,
    /// The concrete classes, in runs that have one layout.
    pub alike: Vec<Vec<ClassId>>,
    /// By unit, for those that are cached in the node.
    pub slots: Vec<Option<Slot>>,
    /// By family.
    pub inheritances: Vec<Inheritance>,
    /// By attribute, for the collections.
    pub gatherings: Vec<Option<Gathering>>,
    /// By equation, for the inherited ones that are units.
    pub equation_units: Vec<Option<usize>>,
    /// By class, the unit of its rewrites.
    pub rewrites: Vec<Option<usize>>,
    /// The components that hold the nodes of NTAs, in order.
    pub ntas: Vec<ComponentId>,
}

impl<'s> Plan<'s> {
    pub fn new(model: Model<'s>) -> Self {
        let schedule = Schedule::new(&model);
        let order = schedule.components.concat();
        let (mut by_number, direct): (Vec<usize>, Vec<usize>) = (0..order.len())
            .partition(|&unit| schedule.policies[unit] != Policy::Direct || schedule.units[unit].may_be_lent);
        let cached = by_number.len();
        by_number.extend(direct);
        let (positions, numbers) = (inverse(&order), inverse(&by_number));
        let is_attribute = |&unit: &usize| unit < model.attributes.len();
        let steps = (0..model.attributes.len()).map(|id| {
            // The other units read only attributes.
            let (own, others): (Vec<usize>, Vec<usize>) =
                schedule.units[id].reads.iter().partition(|unit| is_attribute(unit));
            let reads: BTreeSet<usize> =
                others.iter().flat_map(|&unit| &schedule.units[unit].reads).copied().chain(own).collect();
            (positions[id], reads.into_iter().collect())
        });
        let (steps, classes) = (steps.collect(), &model.classes);
        let ntas: BTreeSet<ComponentId> =
            classes.ids().flat_map(|class| &classes[class].computed).copied().collect();
        let ntas =
            ntas.into_iter().filter(|&it| matches!(classes[it].content, Content::Children(..))).collect();
        let mut rewrites = vec![None; classes.ids().count()];
        let (mut equation_units, mut helpers) =
            (vec![None; model.equations.len()], vec![Helpers::default(); model.attributes.len()]);
        for (id, unit) in schedule.units.iter().enumerate() {
            let attribute = unit.attribute.unwrap_or_default();
            match unit.role {
                Role::Equation(equation) => equation_units[equation] = Some(id),
                Role::Survey => helpers[attribute].survey = Some(id),
                Role::Contributors => helpers[attribute].contributors = Some(id),
                Role::Values => helpers[attribute].values = Some(id),
                Role::Rewrites(_) => {
                    classes.concrete(unit.host).for_each(|class| rewrites[class.0] = Some(id))
                }
                Role::Attribute | Role::Forwarder => {}
            }
        }
        let (records, slots) = layout::lay_out(&model.classes, &schedule);
        let (members, alike) = (members::members(&model), layout::alike(&model.classes, &records));
        let lists = dispatch::list_places(classes);
        let inheritances =
            model.families.iter().map(|family| Inheritance::new(&model, family, &lists)).collect();
        let gatherings = (model.attributes.iter().zip(helpers))
            .map(|(attribute, helpers)| match &attribute.definition {
                Definition::Collection { contributions, root } => {
                    Some(Gathering::new(&model, contributions, *root, helpers, &lists))
                }
                _ => None,
            })
            .collect();
        Self {
            model,
            schedule,
            steps,
            numbers,
            cached,
            records,
            members,
            alike,
            slots,
            inheritances,
            gatherings,
            equation_units,
            rewrites,
            ntas,
        }
    }
}

/// Where each number stands in `permutation`.
fn inverse(permutation: &[usize]) -> Vec<usize> {
    let mut positions = vec![0; permutation.len()];
    permutation.iter().enumerate().for_each(|(position, &number)| positions[number] = position);
    positions
}
