//! Finds a way down from a root to an inherited attribute that passes no equation for it.
//!
//! A breadth-first search meets each class once, so it ends on recursive grammars and finds a shortest way.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use crate::diagnostic::Diagnostic;
use crate::model::{Attribute, ClassId, Classes, ComponentId, Family, Model};

/// A longer way is shown without its middle.
const MOST_STEPS: usize = 12;

pub(super) fn check(model: &Model<'_>, is_complete: &dyn Fn(&str) -> bool) -> Vec<Diagnostic> {
    let classes = &model.classes;
    let held: BTreeSet<ClassId> =
        classes.concrete(Classes::TOP).flat_map(|class| classes.edges(class)).map(|(.., ty)| ty).collect();
    // If any node can be a child, nothing says which ones are roots.
    if held.contains(&Classes::TOP) {
        return Vec::new();
    }
    let is_never_held = |class: ClassId| !classes[class].supertypes.iter().any(|above| held.contains(above));
    let on_root = |attribute: &Attribute<'_>| {
        let (mut members, written) = (classes.concrete(attribute.written.class), attribute.written);
        (members.clone().next().is_some() && members.all(is_never_held)).then(|| {
            let message = format!(
                "`{}` is inherited, but no `{}` is ever a child",
                written.title(),
                written.item.class
            );
            Diagnostic::new(written.span(), message)
                .related(classes[written.class].span, "a root class")
                .help("a root has no ancestor to give it a value; declare the attribute with `syn`")
        })
    };
    let mut errors = Vec::new();
    for family in
        model.families.iter().filter(|family| is_complete(&model.attributes[family.attributes[0]].name))
    {
        errors.extend(family.attributes.iter().filter_map(|&id| on_root(&model.attributes[id])));
        errors.extend(search(model, family));
    }
    errors
}

fn search(model: &Model<'_>, family: &Family) -> Option<Diagnostic> {
    let classes = &model.classes;
    let served: BTreeSet<_> = family.equations.iter().flat_map(|&id| &model.equations[id].serves).collect();
    let (mut waiting, mut entered) = (VecDeque::from(model.roots.clone()), BTreeSet::new());
    // By class, the parent and the component through which it was first reached.
    let mut came_from = BTreeMap::<ClassId, (ClassId, ComponentId)>::new();
    while let Some(host) = waiting.pop_front() {
        for (component, _, ty) in classes.edges(host) {
            if served.contains(&(host, component)) || !entered.insert(ty) {
                continue;
            }
            for class in classes.concrete(ty) {
                let mut declarations = family.attributes.iter().map(|&id| &model.attributes[id]);
                if let Some(attribute) = declarations.find(|it| classes.is_a(class, it.written.class)) {
                    let way = std::iter::successors(Some((host, component)), |(host, _)| {
                        came_from.get(host).copied()
                    });
                    return Some(report(classes, attribute, way.collect(), class));
                }
                if !came_from.contains_key(&class) && !model.roots.contains(&class) {
                    came_from.insert(class, (host, component));
                    waiting.push_back(class);
                }
            }
        }
    }
    None
}

/// `way` leads up from `class`.
fn report(
    classes: &Classes,
    attribute: &Attribute<'_>,
    way: Vec<(ClassId, ComponentId)>,
    class: ClassId,
) -> Diagnostic {
    let mut steps: Vec<String> = way
        .iter()
        .rev()
        .map(|&(host, component)| format!("{}.{}", classes[host].rust, classes[component].rust))
        .collect();
    if steps.len() > MOST_STEPS {
        steps.splice(MOST_STEPS / 2..steps.len() - MOST_STEPS / 2, ["...".into()]);
    }
    let (root, component) = way[way.len() - 1];
    let (title, name) = (attribute.written.title(), &attribute.written.item.name);
    let message =
        format!("`{title}` has no equation on the path {} > {}", steps.join(" > "), classes[class].rust);
    Diagnostic::new(attribute.written.span(), message)
        .related(
            classes[component].span,
            format!("the path starts here, as `{}` is a root", classes[root].rust),
        )
        .help(format!(
            "add `eq {}.*.{name}(..) = ..;`, or an equation further down the path",
            classes[root].rust
        ))
}
