//! Weaves equations: finds the attribute and the child of each, and puts refinements in order.

use std::collections::BTreeMap;

use syn::ext::IdentExt;

use super::weave::{Checked, Weaver};
use super::{Attribute, ComponentId, Content, Definition, Equation, Written};
use crate::diagnostic::Diagnostic;
use crate::syntax::aspect::{self, AttributeKind, Item, ItemKind};
use crate::syntax::grammar::Count;

type Rival<'s> = (Written<'s>, &'s aspect::Equation);

impl<'s> Weaver<'_, 's> {
    /// `items` have superclasses first.
    pub(super) fn define_all(&mut self, items: &[Written<'s>]) {
        let (mut positions, mut groups) = (BTreeMap::new(), Vec::<Vec<Rival<'s>>>::new());
        for &written in items {
            let ItemKind::Equation(syntax) = &written.item.kind else { continue };
            let position = *positions.entry((written.class, syntax.head)).or_insert(groups.len());
            groups.resize_with(groups.len().max(position + 1), Vec::new);
            groups[position].push((written, syntax));
        }
        groups.iter().for_each(|rivals| self.define_chain(rivals));
    }

    /// `rivals` are all equations with one head: the original, and the refinements that replace it in turn.
    fn define_chain(&mut self, rivals: &[Rival<'s>]) {
        // By equation, the one that replaces it.
        let mut successors = vec![None; rivals.len()];
        let mut original = None;
        let mut is_sound = true;
        for (at, &(written, syntax)) in rivals.iter().enumerate() {
            self.attempt(written, |weaver| {
                let placed = weaver.place(rivals, at, &mut original, &mut successors);
                is_sound &= placed.is_ok();
                weaver.defined(written, syntax).and(placed)
            });
        }
        let chain: Vec<usize> = std::iter::successors(original, |&at| successors[at]).collect();
        if is_sound && let Some(first) = (0..rivals.len()).find(|at| !chain.contains(at)) {
            let lap =
                std::iter::successors(successors[first], |&at| successors[at]).take_while(|&at| at != first);
            let written = rivals[first].0;
            let error = Diagnostic::new(
                written.span(),
                format!("the refinements of `{}` form a loop", written.title()),
            );
            let error = lap.fold(error, |error, at| error.related(rivals[at].0.span(), "also in the loop"));
            self.attempt(written, |_| Err(error.into()));
        }
        let mut last = None;
        for (written, syntax) in chain.into_iter().map(|at| rivals[at]) {
            self.attempt(written, |weaver| weaver.define(written, syntax, last).map(|id| last = Some(id)));
        }
        let Some(last) = last else { return };
        let attribute = &self.model.attributes[self.model.equations[last].attribute];
        match attribute.definition {
            Definition::Inherited { family } => self.model.families[family].equations.push(last),
            _ => self.synthesized.entry(attribute.name.clone()).or_default().push(last),
        }
    }

    /// Makes the rival `at` the original, or the successor of the one that it refines.
    fn place(
        &self,
        rivals: &[Rival<'s>],
        at: usize,
        original: &mut Option<usize>,
        successors: &mut [Option<usize>],
    ) -> Checked {
        let (written, syntax) = rivals[at];
        let (slot, message) = match &syntax.refines {
            None => {
                (original, format!("`{}` has two equations for `{}`", written.item.class, written.item.name))
            }
            Some(aspect) => {
                let name = aspect.unraw().to_string();
                let others = || (0..rivals.len()).filter(|&other| other != at);
                // If that aspect has several, its original is meant, wherever it is in the text.
                let named = others().filter(|&other| rivals[other].0.block.name == name);
                let Some(target) = named.min_by_key(|&other| &rivals[other].1.refines) else {
                    return Err(self.nothing_to_refine(
                        written,
                        aspect,
                        others().map(|other| rivals[other].0),
                    ));
                };
                (
                    &mut successors[target],
                    format!("the equation for `{}` in `{name}` is refined twice", written.title()),
                )
            }
        };
        let first = *slot.get_or_insert(at);
        let error =
            || Diagnostic::new(written.span(), message).related(rivals[first].0.span(), "the other one");
        match (first == at, &syntax.refines) {
            (true, _) => Ok(()),
            (false, None) => Err(error().into()),
            (false, Some(_)) => Err(error().help("let one of them refine the aspect of the other").into()),
        }
    }

    fn nothing_to_refine(
        &self,
        written: Written<'s>,
        aspect: &syn::Ident,
        mut others: impl Iterator<Item = Written<'s>> + Clone,
    ) -> Option<Diagnostic> {
        let (name, span) = (aspect.unraw().to_string(), written.file.token(aspect.span()));
        let may_be_it = |other: Written<'_>| other.block.name.is_empty() && !other.block.errors.is_empty();
        if self.incomplete.contains(&written.item.name.unraw().to_string()) || others.clone().any(may_be_it) {
            return None;
        }
        let error = if self.aspects.contains(&*name) {
            Diagnostic::new(
                span,
                format!("the aspect `{name}` has no such equation for `{}` to refine", written.title()),
            )
        } else {
            Diagnostic::new(span, format!("there is no aspect `{name}`"))
                .suggest(&name, self.aspects.iter().copied())
        };
        Some(match others.next() {
            Some(other) if other.block.name.is_empty() => {
                error.related(other.span(), "this one is in a block without `aspect name;`")
            }
            Some(other) => error.related(other.span(), format!("this one is in `{}`", other.block.name)),
            None => error,
        })
    }

    fn define(
        &mut self,
        written: Written<'s>,
        syntax: &'s aspect::Equation,
        replaced: Option<usize>,
    ) -> Checked<usize> {
        let attribute = self.defined(written, syntax)?;
        let component = syntax.child.as_ref().map(|child| self.child(written, child)).transpose()?.flatten();
        let refines = replaced.filter(|_| !syntax.calls("refined").is_empty());
        let has_index = syntax.child.as_ref().is_some_and(|child| child.index.is_some())
            || refines.is_some_and(|it| self.model.equations[it].has_index);
        let (overrides, serves) = (self.overridden(written, syntax, attribute)?, Vec::new());
        self.model.equations.push(Equation {
            written,
            syntax,
            attribute,
            component,
            has_index,
            overrides,
            refines,
            serves,
        });
        Ok(self.model.equations.len() - 1)
    }

    /// The equation that `overridden()` runs, if the body calls it.
    fn overridden(
        &self,
        written: Written<'s>,
        syntax: &aspect::Equation,
        attribute: usize,
    ) -> Checked<Option<usize>> {
        let Some(call) = syntax.calls("overridden").pop() else { return Ok(None) };
        let (model, span) = (&self.model, written.file.token(call.span()));
        let name = &model.attributes[attribute].name;
        let all =
            self.synthesized.get(name).into_iter().flatten().copied().filter(|_| syntax.child.is_none());
        let above = all.filter(|&it| model.classes.is_a(written.class, model.equations[it].written.class));
        match model.most_specific(above.collect()) {
            Ok(Some(equation)) => Ok(Some(equation)),
            _ if self.incomplete.contains(name) => Err(None),
            Ok(None) => {
                let message = "`overridden()` needs a synthesized attribute with an equation in a superclass";
                Err(Diagnostic::new(span, message).into())
            }
            Err([one, other]) => {
                let message = format!(
                    "`overridden()` could mean the equation of `{}` or that of `{}`",
                    one.item.class, other.item.class
                );
                let error = Diagnostic::new(span, message)
                    .related(one.span(), "one")
                    .related(other.span(), "the other");
                Err(error.help("give the one that you mean an attribute of its own, and read that").into())
            }
        }
    }

    /// The attribute that an equation is for.
    fn defined(&self, written: Written<'s>, syntax: &aspect::Equation) -> Checked<usize> {
        let Item { class, name, .. } = written.item;
        self.require_sound(name)?;
        let is_visible = |other: &Attribute<'_>| self.model.classes.is_a(written.class, other.written.class);
        let fits = |other: &Attribute<'_>| match syntax.child {
            Some(_) => other.syntax.kind == AttributeKind::Inherited,
            None => other.syntax.kind == AttributeKind::Synthesized && is_visible(other),
        };
        let best = self.namesakes(name).min_by_key(|(_, other)| {
            (!fits(other), other.syntax.params.len() != syntax.params.len(), !is_visible(other))
        });
        let Some((id, other)) = best else {
            let (keyword, text) =
                (if syntax.child.is_some() { "inh" } else { "syn" }, name.unraw().to_string());
            if self.model.classes.doubtful.contains(&text) {
                return Err(None);
            }
            if let Some(component) = self.model.classes.component(written.class, &text) {
                let error = Diagnostic::new(
                    written.span(),
                    format!("`{name}` is stored in the node, so it has no equation"),
                );
                let error = error.related(self.model.classes[component].span, "the component");
                return Err(error.help("to compute it, put it between slashes in the grammar").into());
            }
            let known =
                self.model.attributes.iter().filter(|other| fits(other)).map(|other| other.name.as_str());
            let error = Diagnostic::new(written.span(), format!("no attribute `{name}` is declared"));
            return Err(error
                .help(format!("declare it with `{keyword} Class.{name}(..) -> Type;`"))
                .suggest(&text, known)
                .into());
        };
        let (declared, given) = (other.syntax.params.len(), syntax.params.len());
        let message = match other.syntax.kind {
            _ if fits(other) && declared == given => return Ok(id),
            _ if fits(other) => {
                format!("the parameters of `{name}` number {declared}, but this equation names {given}")
            }
            AttributeKind::Collection => {
                format!("`{name}` is a collection, which takes contributions and no equations")
            }
            AttributeKind::Inherited => {
                format!(
                    "`{name}` is inherited, so its equation names a child, as in `eq {class}.*.{name}(..)`"
                )
            }
            AttributeKind::Synthesized if syntax.child.is_some() => {
                format!("`{name}` is synthesized, so its equation names no child")
            }
            AttributeKind::Synthesized => {
                format!("`{name}` is not declared for `{class}` or a superclass of it")
            }
        };
        Err(Diagnostic::new(written.span(), message).related(other.written.span(), "declared here").into())
    }

    /// The component that an inherited equation names.
    fn child(&self, written: Written<'s>, child: &aspect::Child) -> Checked<Option<ComponentId>> {
        let (classes, class) = (&self.model.classes, &written.item.class);
        let Some(name) = &child.name else { return Ok(None) };
        let text = name.unraw().to_string();
        let own = || classes.edges(written.class).map(|(component, ..)| component);
        let shared = || {
            let components = classes.shared(written.class).into_iter().map(|components| components[0]);
            components.filter(|&it| matches!(classes[it].content, Content::Children(..)))
        };
        let is_it = |&it: &ComponentId| classes[it].rust == text;
        let Some(component) = own().find(is_it).or_else(|| shared().find(is_it)) else {
            self.require_sound(name)?;
            // An interface has the children of its members, and an error may have cost it all of those.
            if classes.concrete(written.class).next().is_none() && !classes.doubtful.is_empty() {
                return Err(None);
            }
            let known: Vec<&str> = own().chain(shared()).map(|it| classes[it].rust.as_str()).collect();
            let error =
                Diagnostic::new(written.file.token(name.span()), format!("`{class}` has no child `{name}`"));
            let help = (!known.is_empty()).then(|| format!("its children are `{}`", known.join("`, `")));
            return Err(Diagnostic { help, ..error }.suggest(&text, known).into());
        };
        match (&classes[component].content, &child.index) {
            (Content::Children(Count::List, _), _) | (_, None) => Ok(Some(component)),
            (_, Some(index)) => Err(Diagnostic::new(
                written.file.token(index.span()),
                format!("`{name}` is not a list, so it has no index"),
            )
            .into()),
        }
    }
}
