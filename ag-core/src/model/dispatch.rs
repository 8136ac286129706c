//! Chooses the equation for each concrete class, or child of one, and reports where there is none or no best.

use std::collections::BTreeMap;

use super::weave::Weaver;
use super::{Attribute, Case, ClassId, Definition, Model, Source, Written};
use crate::diagnostic::Diagnostic;
use crate::syntax::aspect::{AttributeKind, Caching, Item, OnCycle};

const MOST_SHOWN: usize = 20;

impl Weaver<'_, '_> {
    pub(super) fn dispatch(&mut self) {
        for (name, attributes) in std::mem::take(&mut self.by_name) {
            let equations = self.model.by_class(self.synthesized.get(&name).map_or(&[], Vec::as_slice));
            for &id in &attributes {
                if self.model.attributes[id].syntax.kind == AttributeKind::Synthesized {
                    self.model.attributes[id].definition =
                        Definition::Synthesized(self.cases(id, &attributes, &equations));
                }
            }
        }
        for family in 0..self.model.families.len() {
            for (class, equations) in self.model.by_class(&self.model.families[family].equations) {
                for (component, ..) in self.model.classes.edges(class).collect::<Vec<_>>() {
                    let (model, classes) = (&self.model, &self.model.classes);
                    let applies = |&id: &usize| {
                        model.equations[id]
                            .component
                            .is_none_or(|named| classes[named].rust == classes[component].rust)
                    };
                    if let Some(equation) =
                        self.choose(class, equations.iter().copied().filter(applies).collect())
                    {
                        self.model.equations[equation].serves.push((class, component));
                    }
                }
            }
        }
    }

    /// `namesakes` include the attribute, and `equations` are those of all of them.
    fn cases(
        &mut self,
        id: usize,
        namesakes: &[usize],
        equations: &BTreeMap<ClassId, Vec<usize>>,
    ) -> Vec<Case> {
        let (mut cases, mut without) = (BTreeMap::<Source, Vec<ClassId>>::new(), Vec::new());
        for class in self.model.classes.concrete(self.model.attributes[id].written.class).collect::<Vec<_>>()
        {
            let (classes, attributes) = (&self.model.classes, &self.model.attributes);
            let declared =
                namesakes.iter().copied().filter(|&it| classes.is_a(class, attributes[it].written.class));
            let home = declared.min_by_key(|&it| {
                let Attribute { syntax, written, .. } = attributes[it];
                let is_unmarked = (syntax.caching, syntax.cycle) == (Caching::Chosen, OnCycle::Nothing);
                (is_unmarked, classes[written.class].is_union, written.class)
            });
            let source = match (home, attributes[id].component) {
                (Some(home), _) if home != id => Some(Source::Attribute(home)),
                (_, Some(component)) if classes[class].components.contains(&component) => {
                    Some(Source::Stored(component))
                }
                _ => self
                    .choose(class, equations.get(&class).cloned().unwrap_or_default())
                    .map(Source::Equation),
            };
            match source {
                Some(source) => cases.entry(source).or_default().push(class),
                None => without.extend((!self.model.classes.is_doubtful(class)).then_some(class)),
            }
        }
        let attribute = &self.model.attributes[id];
        if !without.is_empty() && !self.incomplete.contains(&attribute.name) {
            self.errors.push(no_equation(&self.model, attribute, &without));
        }
        cases.into_iter().rev().map(|(source, classes)| Case { classes, source }).collect()
    }

    fn choose(&mut self, class: ClassId, candidates: Vec<usize>) -> Option<usize> {
        let any = candidates.last().copied()?;
        self.model.most_specific(candidates).unwrap_or_else(|[rival, best]| {
            let (classes, attribute) =
                (&self.model.classes, &self.model.attributes[self.model.equations[any].attribute]);
            let name = &classes[class].rust;
            let message = format!(
                "`{name}` belongs to both `{}` and `{}`, and each has an equation for `{}`",
                rival.item.class, best.item.class, best.item.name
            );
            let error = Diagnostic::new(best.span(), message).related(rival.span(), "the other one");
            if !self.incomplete.contains(&attribute.name) && !classes.is_doubtful(class) {
                self.errors.push(error.help(format!("give `{name}` an equation of its own")));
            }
            Some(any)
        })
    }
}

impl<'s> Model<'s> {
    /// For each concrete class, those of `equations` that are written for it or a supertype.
    fn by_class(&self, equations: &[usize]) -> BTreeMap<ClassId, Vec<usize>> {
        let mut by_class = BTreeMap::<_, Vec<usize>>::new();
        for &id in equations {
            self.classes
                .concrete(self.equations[id].written.class)
                .for_each(|class| by_class.entry(class).or_default().push(id));
        }
        by_class
    }

    /// The equation of the most specific class, or else of the most specific interface; and within one class
    /// that for a named child. The error has two that neither goes before.
    pub(super) fn most_specific(
        &self,
        mut candidates: Vec<usize>,
    ) -> Result<Option<usize>, [Written<'s>; 2]> {
        let (classes, class_of) = (&self.classes, |id: usize| self.equations[id].written.class);
        if candidates.iter().any(|&id| !classes[class_of(id)].is_interface) {
            candidates.retain(|&id| !classes[class_of(id)].is_interface);
        }
        let rank =
            |&id: &usize| (classes[class_of(id)].supertypes.len(), self.equations[id].component.is_some());
        let Some(best) = candidates.iter().copied().max_by_key(rank) else { return Ok(None) };
        match candidates.into_iter().find(|&other| !classes.is_a(class_of(best), class_of(other))) {
            Some(rival) => Err([rival, best].map(|id| self.equations[id].written)),
            None => Ok(Some(best)),
        }
    }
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
