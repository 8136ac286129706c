//! Makes the classes of a grammar from its files, and checks their components.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::hierarchy::{Hierarchy, TOP, unknown};
use super::{Class, ClassId, Classes, Component, ComponentId, Content, TokenType};
use crate::diagnostic::Diagnostic;
use crate::names;
use crate::source::Span;
use crate::syntax::grammar::{self, Count, File, Form, Marks, Name};

/// Class numbers and places are 16 bits, with a few values kept for the runtime.
const MOST_NUMBERS: usize = 65_000;

pub(super) fn classes(files: &[File]) -> Result<Classes, Vec<Diagnostic>> {
    let mut errors = Vec::new();
    let Some(hierarchy) = Hierarchy::new(files, &mut errors) else { return Err(errors) };
    if let Some(class) = hierarchy.declared.values().nth(MOST_NUMBERS) {
        return Err(vec![Diagnostic::new(
            class.name.span,
            format!("a grammar has at most {MOST_NUMBERS} classes"),
        )]);
    }
    let classes = Classes { places: 1, ..Classes::default() };
    let mut declarer = Declarer { classes, errors, ids: BTreeMap::new(), hierarchy: &hierarchy, numbers: 0 };
    declarer.add_class(None, None);
    if files.iter().any(|file| file.has_element) && !declarer.ids.contains_key("Element") {
        declarer.ids.insert("Element", Classes::TOP);
        declarer.classes.by_name.insert("Element".into(), Classes::TOP);
        declarer.classes.has_element = true;
    }
    declarer.relate();

    let mut fields = BTreeMap::<ClassId, Vec<&grammar::Component>>::new();
    for (class, field) in files.iter().flat_map(|file| &file.fields) {
        let class = declarer.find(class);
        let members = class.into_iter().flat_map(|class| declarer.classes.concrete(class));
        members.for_each(|member| fields.entry(member).or_default().push(field));
    }
    // Fields may come from several files, whose order must not show in a schema.
    fields.values_mut().for_each(|fields| fields.sort_by_key(|field| &field.name.text));
    for id in declarer.classes.ids().skip(1) {
        let own = &hierarchy.declared[&*declarer.classes[id].name].components;
        declarer.add_components(id, own.iter().chain(fields.remove(&id).unwrap_or_default()));
    }
    for name in files.iter().flat_map(|file| &file.counted) {
        declarer.find(name).inspect(|class| declarer.classes.classes[class.0].is_counted = true);
    }
    let others =
        files.iter().flat_map(|file| file.regions.iter().chain(file.implemented.iter().map(|it| &it.class)));
    others.for_each(|name| _ = declarer.find(name));
    declarer.check_constructors();
    if declarer.errors.is_empty() { Ok(declarer.classes) } else { Err(declarer.errors) }
}

struct Declarer<'h, 'f> {
    hierarchy: &'h Hierarchy<'f>,
    classes: Classes,
    /// By the name in the grammar.
    ids: BTreeMap<&'f str, ClassId>,
    numbers: u16,
    errors: Vec<Diagnostic>,
}

impl<'f> Declarer<'_, 'f> {
    fn find(&mut self, name: &Name) -> Option<ClassId> {
        let found = self.ids.get(&*name.text).copied();
        self.errors.extend(found.is_none().then(|| unknown(name)));
        found
    }

    fn add_class(&mut self, syntax: Option<&'f grammar::Class>, base: Option<ClassId>) {
        let (id, name) = (ClassId(self.classes.classes.len()), syntax.map_or(TOP, |class| &class.name.text));
        let (rust, span) = (names::identifier(name), syntax.map(|class| class.name.span));
        if let Some((other, span)) = self.classes.by_name.insert(rust.clone(), id).zip(span) {
            self.errors.push(same_spelling(span, &rust, self.classes[other].span));
        }
        self.ids.insert(name, id);
        let number = syntax.is_some_and(|class| !class.is_abstract).then(|| {
            self.numbers += 1;
            self.numbers
        });
        let (is_sum, is_union) =
            (syntax.is_some_and(|it| !it.alternatives.is_empty()), self.hierarchy.unions.contains(name));
        self.classes.classes.push(Class {
            name: name.into(),
            rust,
            span,
            number,
            base,
            is_sum,
            is_union,
            ..Class::default()
        });
        for subclass in self.hierarchy.subclasses.get(name).into_iter().flatten() {
            self.add_class(Some(subclass), Some(id));
        }
    }

    /// Fills in the supertypes and the concrete classes of each class.
    fn relate(&mut self) {
        let supertypes = &self.hierarchy.supertypes;
        for id in self.classes.ids() {
            let mut above: Vec<&str> =
                supertypes.get(&*self.classes[id].name).into_iter().flatten().copied().collect();
            above.sort_by_key(|name| Reverse(supertypes[name].len()));
            let above = above
                .into_iter()
                .map(|name| self.ids[name])
                .chain((id != Classes::TOP).then_some(Classes::TOP));
            let all: Vec<ClassId> = std::iter::once(id).chain(above).collect();
            if self.classes[id].number.is_some() {
                all.iter().for_each(|above| self.classes.classes[above.0].concrete.push(id));
            }
            self.classes.classes[id.0].supertypes = all;
        }
    }

    fn add_components(&mut self, id: ClassId, components: impl Iterator<Item = &'f grammar::Component>) {
        let inherited = self.classes[id].base.map_or(&[][..], |base| &self.classes[base].components).to_vec();
        let mut kept: BTreeMap<String, ComponentId> =
            inherited.iter().map(|&it| (self.classes[it].rust.clone(), it)).collect();
        let (mut own, mut seen) = (Vec::new(), BTreeMap::new());
        for component in components {
            let (Name { text, span }, rust) = (&component.name, names::method(&component.name.text));
            if let Some(first) = seen.insert(rust.clone(), *span) {
                let message = format!("`{}` has two components named `{rust}`", self.classes[id].name);
                let error = Diagnostic::new(*span, message).related(first, "the first");
                self.errors.push(error.help("give them names of their own, as in `Left:Expr Right:Expr`"));
                continue;
            }
            let Some(content) = self.content(component) else { continue };
            let Some(again) = kept.remove(&rust) else {
                own.push(self.add_component(Component {
                    rust,
                    span: *span,
                    owner: id,
                    content,
                    marks: component.marks,
                    first_place: 0,
                }));
                continue;
            };
            let first = &self.classes[again];
            if first.content != content
                || ![first.marks, Marks::default()].contains(&component.marks) && !component.marks.is_nta
            {
                let what = if first.content == content { "other annotations" } else { "another type" };
                let error = Diagnostic::new(*span, format!("`{text}` is inherited with {what}"));
                self.errors.push(error.related(first.span, "declared here"));
            }
            own.push(again);
        }
        let inherited =
            inherited.into_iter().filter(|&component| kept.contains_key(&self.classes[component].rust));
        self.classes.classes[id.0].components = inherited.chain(own).collect();
    }

    fn content(&mut self, component: &grammar::Component) -> Option<Content> {
        let (span, marks) = (component.name.span, component.marks);
        if marks.is_nta {
            self.errors.push(Diagnostic::new(span, "nonterminal attributes (`/B/`) are not supported"));
        }
        Some(match &component.form {
            Form::Children(count, class) => {
                let count = if marks.is_nullable && *count == Count::One { Count::Optional } else { *count };
                if marks.is_field && count == Count::One {
                    self.errors.push(Diagnostic::new(
                        span,
                        "a `@field` starts empty, so it cannot be a plain child",
                    ));
                }
                Content::Children(count, self.find(class)?)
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

    fn add_component(&mut self, component: Component) -> ComponentId {
        let first_place = self.classes.places;
        if matches!(component.content, Content::Children(..)) {
            self.classes.places += self.classes[component.owner].concrete.len();
            if first_place <= MOST_NUMBERS && self.classes.places > MOST_NUMBERS {
                let message =
                    format!("the concrete classes have more than {MOST_NUMBERS} child components in all");
                self.errors.push(Diagnostic::new(component.span, message));
            }
        }
        self.classes.components.push(Component { first_place, ..component });
        ComponentId(self.classes.components.len() - 1)
    }

    fn check_constructors(&mut self) {
        let mut seen = BTreeMap::new();
        for class in self.classes.concrete(Classes::TOP).map(|id| &self.classes[id]) {
            let constructor = names::method(&class.name);
            if let Some((other, span)) = seen.insert(constructor.clone(), class).zip(class.span)
                && other.rust != class.rust
            {
                self.errors.push(same_spelling(span, &constructor, other.span));
            }
        }
    }
}

fn same_spelling(span: Span, rust: &str, other: Option<Span>) -> Diagnostic {
    Diagnostic::new(span, format!("two classes are both spelt `{rust}` in Rust")).related(other, "the other")
}
