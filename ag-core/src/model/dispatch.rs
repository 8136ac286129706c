//! Chooses the equation for each concrete class, or child of one, and reports where there is none or no best.

use std::collections::BTreeMap;

use super::{Attribute, ClassId, Definition, Model, Served};
use crate::diagnostic::Diagnostic;
use crate::syntax::aspect::Item;

const MOST_SHOWN: usize = 20;

/// Fills in whom each equation serves. `is_sound` says whether all of an attribute's items were woven.
pub(super) fn resolve(
    model: &mut Model<'_>,
    is_sound: impl Fn(&Attribute<'_>) -> bool,
    errors: &mut Vec<Diagnostic>,
) {
    let (classes, mut served) = (&model.classes, Vec::new());
    let mut choose = |class: ClassId, candidates: Vec<usize>| {
        let is_echo =
            candidates.first().is_some_and(|&it| !is_sound(&model.attributes[model.equations[it].attribute]));
        best(model, class, &candidates)
            .map_err(|error| errors.extend((!is_echo).then_some(error)))
            .unwrap_or(candidates.last().copied())
    };
    let mut missing = Vec::new();
    for attribute in &model.attributes {
        let Definition::Synthesized(equations) = &attribute.definition else { continue };
        let (mut candidates, mut without) = (by_class(model, equations), Vec::new());
        for class in classes.concrete(attribute.written.class) {
            match choose(class, candidates.remove(&class).unwrap_or_default()) {
                Some(equation) => served.push((equation, Served { class, component: None })),
                None => without.push(class),
            }
        }
        missing.extend(
            (!without.is_empty() && is_sound(attribute)).then(|| no_equation(model, attribute, &without)),
        );
    }
    for (class, equations) in model.families.iter().flat_map(|family| by_class(model, &family.equations)) {
        for (component, ..) in classes.children(class) {
            let applies = |&id: &usize| {
                model.equations[id]
                    .component
                    .is_none_or(|named| classes[named].rust == classes[component].rust)
            };
            let equation = choose(class, equations.iter().copied().filter(applies).collect());
            served.extend(equation.map(|equation| (equation, Served { class, component: Some(component) })));
        }
    }
    errors.extend(missing);
    served.into_iter().for_each(|(equation, served)| model.equations[equation].serves.push(served));
}

/// For each concrete class, those of `equations` that are written for it or a supertype.
fn by_class(model: &Model<'_>, equations: &[usize]) -> BTreeMap<ClassId, Vec<usize>> {
    let mut by_class = BTreeMap::<_, Vec<usize>>::new();
    for &id in equations {
        model
            .classes
            .concrete(model.equations[id].written.class)
            .for_each(|class| by_class.entry(class).or_default().push(id));
    }
    by_class
}

/// The equation of the most specific class, and within one class that for a named child.
fn best(model: &Model<'_>, class: ClassId, candidates: &[usize]) -> Result<Option<usize>, Diagnostic> {
    let (classes, class_of) = (&model.classes, |id: usize| model.equations[id].written.class);
    let rank =
        |&id: &usize| (classes[class_of(id)].supertypes.len(), model.equations[id].component.is_some());
    let Some(best) = candidates.iter().copied().max_by_key(rank) else { return Ok(None) };
    let Some(&rival) = candidates.iter().find(|&&other| !classes.is_a(class_of(best), class_of(other)))
    else {
        return Ok(Some(best));
    };
    let (best, rival, name) =
        (model.equations[best].written, model.equations[rival].written, &classes[class].rust);
    let message = format!(
        "`{name}` is both a `{}` and a `{}`, and each has an equation for `{}`",
        rival.item.class, best.item.class, best.item.name
    );
    Err(Diagnostic::new(best.span(), message)
        .related(rival.span(), "the other one")
        .help(format!("give `{name}` an equation of its own")))
}

fn no_equation(model: &Model<'_>, attribute: &Attribute<'_>, without: &[ClassId]) -> Diagnostic {
    let mut names: Vec<_> =
        without.iter().take(MOST_SHOWN).map(|&class| format!("`{}`", model.classes[class].rust)).collect();
    names.extend((without.len() > MOST_SHOWN).then(|| format!("and {} more", without.len() - MOST_SHOWN)));
    let (Item { class, name, .. }, first) = (attribute.written.item, &model.classes[without[0]]);
    let error = Diagnostic::new(
        attribute.written.span(),
        format!("`{class}.{name}` has no equation for {}", names.join(", ")),
    );
    error
        .related(first.span, "a concrete class without one")
        .help(format!("add `eq {}.{name}(..) = ..;`", first.rust))
}
