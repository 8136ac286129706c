//! Gives each class its components, and checks them against those that it inherits.

use std::collections::{BTreeMap, BTreeSet};

use super::declare::{Declarer, MOST_NUMBERS};
use super::{ClassId, Classes, Component, ComponentId, Content, TokenType};
use crate::diagnostic::Diagnostic;
use crate::names;
use crate::source::Span;
use crate::syntax::grammar::{self, Count, File, Form, Marks, Name};

impl<'f> Declarer<'_, 'f> {
    pub(super) fn add_all_components(&mut self, files: &'f [File]) {
        if let Some(span) = files.iter().find_map(|file| file.spans) {
            self.classes.add_span(span, self.errors);
        }
        let mut fields = BTreeMap::<ClassId, Vec<&grammar::Component>>::new();
        for (class, field) in files.iter().flat_map(|file| &file.fields) {
            let class = self.find(class);
            let members = class.into_iter().flat_map(|class| self.classes.concrete(class));
            members.for_each(|member| fields.entry(member).or_default().push(field));
        }
        // Fields may come from several files, whose order must not show in a schema.
        fields.values_mut().for_each(|fields| fields.sort_by_key(|field| &field.name.text));
        for id in self.classes.ids().skip(1) {
            let own = &self.hierarchy.declared[&*self.classes[id].name].components;
            self.add_components(id, own.iter().chain(fields.remove(&id).unwrap_or_default()));
        }
    }

    fn add_components(&mut self, id: ClassId, components: impl Iterator<Item = &'f grammar::Component>) {
        let base = &self.classes[self.classes[id].base.unwrap_or(Classes::TOP)];
        let (mut stored, mut computed) = (base.components.clone(), base.computed.clone());
        let all = || stored.iter().chain(&computed).map(|&it| (it, &self.classes[it]));
        let inherited: BTreeMap<String, ComponentId> = all().map(|(id, it)| (it.name.clone(), id)).collect();
        let mut taken: BTreeSet<String> = all().map(|(_, it)| it.rust.clone()).collect();
        let mut seen = BTreeMap::new();
        for component in components {
            let (Name { text, span }, marks) = (&component.name, Marks { is_nta: false, ..component.marks });
            if let Some(first) = seen.insert(text, *span) {
                let message = format!("`{}` has two components named `{text}`", self.classes[id].name);
                let error = Diagnostic::new(*span, message).related(first, "the first");
                self.refuse(id, error.help("give them names of their own, as in `Left:Expr Right:Expr`"));
                continue;
            }
            let Some(content) = self.content(id, component) else {
                self.refuse(id, None);
                continue;
            };
            let this = match inherited.get(text).filter(|&&it| Some(it) != self.classes.span) {
                Some(&again) => {
                    self.refuse_change(id, component, &content, again);
                    [&mut stored, &mut computed]
                        .into_iter()
                        .for_each(|list| list.retain(|&other| other != again));
                    again
                }
                None => {
                    let rust = names::first_free(names::method(text), |name| !taken.insert(name.to_owned()));
                    let new = Component {
                        name: text.clone(),
                        rust,
                        span: *span,
                        owner: id,
                        content,
                        marks,
                        is_stored: false,
                        first_place: 0,
                    };
                    self.classes.add_component(new, self.errors)
                }
            };
            if !component.marks.is_nta {
                self.classes.components[this.0].is_stored = true;
                stored.push(this);
                continue;
            }
            if !self.classes.bases(id).any(|base| self.classes[base].computed.contains(&this)) {
                self.classes.ntas.push((id, this, *span));
            }
            computed.insert(computed.partition_point(|&other| other < this), this);
        }
        (self.classes.classes[id.0].components, self.classes.classes[id.0].computed) = (stored, computed);
    }

    /// Notes an error in the components of `class`.
    fn refuse(&mut self, class: ClassId, error: impl Into<Option<Diagnostic>>) {
        self.errors.extend(error.into());
        self.classes.doubtful.insert(self.classes[class].rust.clone());
    }

    fn refuse_change(
        &mut self,
        class: ClassId,
        component: &grammar::Component,
        content: &Content,
        inherited: ComponentId,
    ) {
        let (first, marks) = (&self.classes[inherited], Marks { is_nta: false, ..component.marks });
        let what = match first.content == *content {
            true if [first.marks, Marks::default()].contains(&marks) => return,
            true => "other annotations",
            false => "another type",
        };
        let error = Diagnostic::new(
            component.name.span,
            format!("`{}` is inherited with {what}", component.name.text),
        );
        self.refuse(class, error.related(first.span, "declared here"));
    }

    fn content(&mut self, class: ClassId, component: &grammar::Component) -> Option<Content> {
        let (span, marks) = (component.name.span, component.marks);
        Some(match &component.form {
            Form::Children(count, child) => {
                let count = if marks.is_nullable && *count == Count::One { Count::Optional } else { *count };
                if marks.is_field && count == Count::One {
                    self.refuse(
                        class,
                        Diagnostic::new(span, "a `@field` starts empty, so it cannot be a plain child"),
                    );
                }
                Content::Children(count, self.find(child)?)
            }
            Form::Token(ty) => {
                let find = |name: &str| self.ids.get(name).copied();
                let ty = ty.as_ref().map_or(TokenType::Text, |ty| TokenType::new(ty, &find));
                let is_wrapped = match ty {
                    TokenType::Optional(_) | TokenType::Reference(_) => false,
                    // Like Java's null, for a type that may have no default.
                    TokenType::Named(..) | TokenType::Symbol => marks.is_field || marks.is_nullable,
                    _ => marks.is_nullable,
                };
                Content::Token(if is_wrapped { TokenType::Optional(Box::new(ty)) } else { ty })
            }
        })
    }
}

impl Classes {
    fn add_span(&mut self, span: Span, errors: &mut Vec<Diagnostic>) {
        let (name, rust, content) = ("Span".into(), "span".into(), Content::Token(TokenType::Span));
        let (owner, marks) = (Self::TOP, Marks { is_source: true, is_field: true, ..Marks::default() });
        let component =
            Component { name, rust, span, owner, content, marks, is_stored: true, first_place: 0 };
        self.span = Some(self.add_component(component, errors));
        self.classes[owner.0].components.extend(self.span);
    }

    /// Adds an NTA that an aspect declares to `owner` and all its subtypes.
    pub(super) fn add_nta(
        &mut self,
        owner: ClassId,
        name: &str,
        span: Span,
        content: Content,
        errors: &mut Vec<Diagnostic>,
    ) -> ComponentId {
        let (name, rust, marks) = (name.to_owned(), name.to_owned(), Marks::default());
        let id = self.add_component(
            Component { name, rust, span, owner, content, marks, is_stored: false, first_place: 0 },
            errors,
        );
        self.classes
            .iter_mut()
            .filter(|class| class.supertypes.contains(&owner))
            .for_each(|class| class.computed.push(id));
        id
    }

    fn add_component(&mut self, component: Component, errors: &mut Vec<Diagnostic>) -> ComponentId {
        let (id, first_place) = (ComponentId(self.components.len()), self.places);
        if matches!(component.content, Content::Children(..)) {
            self.places += self[component.owner].concrete.len();
            if first_place <= MOST_NUMBERS && self.places > MOST_NUMBERS {
                let message =
                    format!("the concrete classes have more than {MOST_NUMBERS} child components in all");
                errors.push(Diagnostic::new(component.span, message));
            }
        }
        self.components_by_name.entry(component.rust.clone()).or_default().push(id);
        self.components.push(Component { first_place, ..component });
        id
    }
}
