//! The methods that a class has besides those of its own components and attributes.

use std::collections::BTreeSet;

use crate::model::{ClassId, Classes, ComponentId, Model};

/// Methods that every reference has from the prelude, which method lookup finds before it follows `Deref`.
const PRELUDE: &[&str] = &["clone", "clone_from", "clone_into", "eq", "into", "ne", "to_owned", "try_into"];

pub struct Members {
    /// What can stand where a node of this class does.
    pub sort: ClassId,
    /// Attributes of supertypes that `Deref` does not reach.
    pub forwarded: Vec<usize>,
    /// For a sum type, the components that all its members have alike: for each, that of each concrete class.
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
        let components = classes[class].components.iter().map(|&it| classes[it].rust.clone());
        let mut taken: BTreeSet<String> = components.collect();
        let mut forwarded = Vec::new();
        for &above in &classes[class].supertypes {
            let is_reached = classes[class].base.is_none_or(|base| classes.is_a(base, above));
            for &id in &declared[above.0] {
                let name = &model.attributes[id].name;
                let is_hidden = !is_reached || PRELUDE.contains(&name.as_str());
                if taken.insert(name.clone()) && above != class && is_hidden {
                    forwarded.push(id);
                }
            }
        }
        let sort = classes[class]
            .supertypes
            .iter()
            .copied()
            .find(|&above| is_child[above.0] && classes[above].number.is_none())
            .unwrap_or(class);
        Members { sort, forwarded, shared: shared(classes, class), taken }
    });
    members.collect()
}

fn shared(classes: &Classes, class: ClassId) -> Vec<Vec<ComponentId>> {
    let first = classes.concrete(class).next().into_iter().flat_map(|first| &classes[first].components);
    let candidates =
        first.filter(|&&it| classes[class].is_sum || class == Classes::TOP && classes[it].marks.is_field);
    let in_all = |&component: &ComponentId| {
        let component = &classes[component];
        let alike = |member| {
            classes.component(member, &component.rust).filter(|&it| classes[it].content == component.content)
        };
        classes.concrete(class).map(alike).collect()
    };
    candidates.filter_map(in_all).collect()
}
