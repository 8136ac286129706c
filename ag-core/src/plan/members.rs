//! The methods that a class has besides those of its own components and attributes.

use std::collections::BTreeSet;

use crate::model::{ClassId, Classes, ComponentId, Model};

/// Methods that any reference can have from a standard trait, which method lookup finds before it follows `Deref`.
const TRAIT_METHODS: &[&str] = &[
    "borrow",
    "borrow_mut",
    "clamp",
    "clone",
    "clone_from",
    "clone_into",
    "cmp",
    "deref",
    "eq",
    "fmt",
    "ge",
    "gt",
    "hash",
    "into",
    "into_iter",
    "le",
    "lt",
    "max",
    "min",
    "ne",
    "partial_cmp",
    "to_owned",
    "try_into",
    "type_id",
];

pub struct Members {
    /// What can stand where a node of this class does.
    pub sort: ClassId,
    /// Attributes of supertypes that `Deref` does not reach.
    pub forwarded: Vec<usize>,
    /// Its own stored components, and inherited ones whose accessors a trait's method would hide.
    pub accessors: Vec<ComponentId>,
    /// See [`Classes::shared`](crate::model::Classes::shared).
    pub shared: Vec<Vec<ComponentId>>,
    /// The names of its components and attributes, which no generated method may take.
    pub taken: BTreeSet<String>,
}

pub(super) fn members(model: &Model<'_>) -> Vec<Members> {
    let (classes, is_child) = (&model.classes, model.classes.child_types());
    let mut declared: Vec<Vec<usize>> = classes.ids().map(|_| Vec::new()).collect();
    let attributes = model.attributes.iter().enumerate().map(|(id, attribute)| (attribute.written, id));
    attributes
        .chain(model.redeclared.iter().copied())
        .for_each(|(written, id)| declared[written.class.0].push(id));
    let members = classes.ids().map(|class| {
        let (own, shared) = (&classes[class].components, classes.shared(class));
        let components = own.iter().chain(shared.iter().map(|components| &components[0]));
        let mut taken: BTreeSet<String> = components.map(|&it| classes[it].rust.clone()).collect();
        let needs_accessor =
            |&it: &ComponentId| classes[it].owner == class || TRAIT_METHODS.contains(&&*classes[it].rust);
        let accessors = own.iter().copied().filter(needs_accessor).collect();
        let mut forwarded = Vec::new();
        for &above in &classes[class].supertypes {
            let is_reached = classes[class].base.is_none_or(|base| classes.is_a(base, above));
            for &id in &declared[above.0] {
                let name = &model.attributes[id].name;
                let is_hidden = !is_reached || TRAIT_METHODS.contains(&name.as_str());
                if taken.insert(name.clone()) && above != class && is_hidden {
                    forwarded.push(id);
                }
            }
        }
        let sort = sort(classes, class, &is_child);
        Members { sort, forwarded, accessors, shared, taken }
    });
    members.collect()
}

/// An abstract class that is some child's type is its own sort. Otherwise that is the farthest such superclass,
/// or else the nearest such sum, as sums widen in several directions.
fn sort(classes: &Classes, class: ClassId, is_child: &[bool]) -> ClassId {
    let mut sorts = classes[class]
        .supertypes
        .iter()
        .copied()
        .filter(|&it| is_child[it.0] && classes[it].number.is_none());
    match sorts.clone().next() {
        Some(own) if own == class => class,
        nearest => sorts.rfind(|&it| !classes[it].is_sum).or(nearest).unwrap_or(class),
    }
}
