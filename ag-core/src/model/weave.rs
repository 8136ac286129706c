//! Resolves the items of all aspects against the classes and against each other.

use std::collections::BTreeMap;

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::Type;
use syn::ext::IdentExt;

use super::{
    Attribute, ClassId, Classes, Content, Contribution, Definition, Equation, Family, Model, Written,
};
use crate::diagnostic::Diagnostic;
use crate::source::FileId;
use crate::syntax::aspect::{self, AttributeKind, Caching, Item, ItemKind};
use crate::syntax::grammar::Count;

type Checked<T = ()> = Result<T, Diagnostic>;

pub(super) fn weave<'s>(
    classes: Classes,
    items: &[(FileId, &'s Item)],
) -> Result<Model<'s>, Vec<Diagnostic>> {
    let (attributes, families, equations, contributions, redeclared, repeated) = Default::default();
    let model = Model { classes, attributes, families, equations, contributions, redeclared, repeated };
    let mut weaver =
        Weaver { roots: model.classes.roots(), model, by_name: BTreeMap::new(), heads: BTreeMap::new() };
    let (mut errors, mut faulty_names) = (Vec::new(), Vec::new());
    let mut written = Vec::new();
    for &(file, item) in items {
        match weaver.class(file, &item.class) {
            Ok(class) => written.push(Written { file, item, class }),
            Err(error) => {
                errors.push(error);
                faulty_names.push((&item.name, matches!(item.kind, ItemKind::Declaration(_))));
            }
        }
    }
    // Declarations go first, and superclasses before subclasses. The sort keeps the order of the text.
    let depth = |written: &Written<'_>| weaver.model.classes[written.class].supertypes.len();
    written.sort_by_key(|written| (!matches!(written.item.kind, ItemKind::Declaration(_)), depth(written)));
    for written in written {
        let (name, is_declaration) =
            (&written.item.name, matches!(written.item.kind, ItemKind::Declaration(_)));
        let result = match &written.item.kind {
            ItemKind::Declaration(syntax) => weaver.declare(written, syntax),
            _ if faulty_names.contains(&(name, true)) => Ok(()),
            ItemKind::Equation(syntax) => weaver.define(written, syntax),
            ItemKind::Contribution(syntax) => weaver.contribute(written, syntax),
        };
        if let Err(error) = result {
            errors.push(error);
            faulty_names.push((name, is_declaration));
        }
    }
    let mut model = weaver.model;
    let is_sound = |attribute: &Attribute<'_>| {
        faulty_names.iter().all(|(name, _)| **name != attribute.written.item.name)
    };
    super::dispatch::resolve(&mut model, is_sound, &mut errors);
    if errors.is_empty() { Ok(model) } else { Err(errors) }
}

struct Weaver<'s> {
    model: Model<'s>,
    roots: Vec<ClassId>,
    by_name: BTreeMap<String, Vec<usize>>,
    /// The equations and contributions so far, by class and key.
    heads: BTreeMap<(ClassId, u64), Written<'s>>,
}

impl<'s> Weaver<'s> {
    fn class(&self, file: FileId, name: &Ident) -> Checked<ClassId> {
        let unknown =
            || Diagnostic::new(file.token(name.span()), format!("the grammar has no class `{name}`"));
        self.model.classes.find(&name.to_string()).ok_or_else(unknown)
    }

    /// The attributes that have the item's name.
    fn namesakes(&self, item: &Item) -> impl Iterator<Item = (usize, &Attribute<'s>)> + use<'_, 's> {
        let ids = self.by_name.get(&item.name.unraw().to_string()).into_iter().flatten();
        ids.map(|&id| (id, &self.model.attributes[id]))
    }

    fn declare(&mut self, written: Written<'s>, syntax: &'s aspect::Declaration) -> Checked {
        let (classes, name) = (&self.model.classes, written.item.name.unraw().to_string());
        let title = format!("{}.{name}", written.item.class);
        if let Some(component) =
            classes.components().iter().find(|it| it.rust == name && classes.overlap(it.owner, written.class))
        {
            let error = Diagnostic::new(written.span(), format!("`{title}` has the name of a component"));
            return Err(error.related(component.span, "the component"));
        }
        let is_lent = syntax.caching != Caching::Uncached && borrows_data(&syntax.result, classes);
        let mut family = None;
        for &id in self.by_name.get(&name).into_iter().flatten() {
            let other = &self.model.attributes[id];
            let clash = |message: String| {
                Err(Diagnostic::new(written.span(), message)
                    .related(other.written.span(), "also declared here"))
            };
            let overlaps = classes.overlap(other.written.class, written.class);
            let is_same_class = other.written.class == written.class;
            let is_alike = signature(other.syntax) == signature(syntax) && other.is_lent == is_lent;
            let is_marked_alike =
                (syntax.caching, syntax.is_circular) == (other.syntax.caching, other.syntax.is_circular);
            let is_unmarked = syntax.caching == Caching::Chosen && !syntax.is_circular;
            match (&other.definition, syntax.kind) {
                (&Definition::Inherited { family: shared }, AttributeKind::Inherited)
                    if overlaps || other.syntax.params.len() == syntax.params.len() =>
                {
                    if !is_alike {
                        return clash(format!(
                            "the inherited attribute `{name}` is declared with two signatures"
                        ));
                    }
                    if is_same_class && !is_marked_alike {
                        return clash(format!(
                            "`{title}` is declared twice, with different caching or circularity"
                        ));
                    }
                    if is_same_class {
                        self.model.repeated.push(written);
                        return Ok(());
                    }
                    family = Some(shared);
                }
                (Definition::Synthesized(_), AttributeKind::Synthesized)
                    if !is_same_class && classes.is_a(written.class, other.written.class) =>
                {
                    if !is_alike || syntax.is_circular || !(is_unmarked || is_marked_alike) {
                        let message = format!("`{title}` is declared in a superclass, in another way");
                        return clash(message)
                            .map_err(|error: Diagnostic| error.help("to override it, write `eq`"));
                    }
                    if let Some(first) = self.heads.insert((written.class, written.item.key), written) {
                        let error = Diagnostic::new(written.span(), format!("`{title}` is declared twice"));
                        return Err(error.related(first.span(), "also declared here"));
                    }
                    self.model.redeclared.push((written, id));
                    return Ok(());
                }
                _ if overlaps => return clash(format!("`{title}` is declared twice")),
                _ => {}
            }
        }
        let id = self.model.attributes.len();
        let definition = match syntax.kind {
            AttributeKind::Synthesized => Definition::Synthesized(Vec::new()),
            AttributeKind::Collection => {
                let root = syntax.root.as_ref().map(|root| self.class(written.file, root)).transpose()?;
                Definition::Collection { contributions: Vec::new(), root }
            }
            AttributeKind::Inherited => {
                let family = family.unwrap_or_else(|| {
                    self.model.families.push(Family { attributes: Vec::new(), equations: Vec::new() });
                    self.model.families.len() - 1
                });
                self.model.families[family].attributes.push(id);
                Definition::Inherited { family }
            }
        };
        self.by_name.entry(name.clone()).or_default().push(id);
        self.model.attributes.push(Attribute { written, syntax, name, is_lent, definition });
        Ok(())
    }

    fn define(&mut self, written: Written<'s>, syntax: &'s aspect::Equation) -> Checked {
        let attribute = self.defined(written, syntax)?;
        let component = syntax.child.as_ref().map(|child| self.child(written, child)).transpose()?.flatten();
        if let Some(first) = self.heads.insert((written.class, written.item.key), written) {
            let message = format!("`{}` has two equations for `{}`", written.item.class, written.item.name);
            return Err(Diagnostic::new(written.span(), message).related(first.span(), "the other one"));
        }
        let model = &mut self.model;
        let id = model.equations.len();
        let mut overrides = None;
        if let Some(call) = syntax.overridden_calls().first() {
            let inherited = match &model.attributes[attribute].definition {
                Definition::Synthesized(equations) => &equations[..],
                _ => &[],
            };
            let class_of = |equation: usize| model.equations[equation].written.class;
            let mut above =
                inherited.iter().copied().filter(|&it| model.classes.is_a(written.class, class_of(it)));
            let span = written.file.token(call.span());
            let Some(nearest) = above.next_back() else {
                let message = "`overridden()` needs a synthesized attribute with an equation in a superclass";
                return Err(Diagnostic::new(span, message));
            };
            if let Some(rival) = above.rfind(|&it| !model.classes.is_a(class_of(nearest), class_of(it))) {
                let [one, other] = [rival, nearest].map(|it| model.equations[it].written);
                let message = format!(
                    "`overridden()` could mean the equation of `{}` or that of `{}`",
                    one.item.class, other.item.class
                );
                return Err(Diagnostic::new(span, message)
                    .related(one.span(), "one")
                    .related(other.span(), "the other")
                    .help("give the one that you mean an attribute of its own, and read that"));
            }
            overrides = Some(nearest);
        }
        match &mut model.attributes[attribute].definition {
            Definition::Synthesized(equations) => equations.push(id),
            Definition::Inherited { family } => model.families[*family].equations.push(id),
            Definition::Collection { .. } => unreachable!("`defined` finds no collection"),
        }
        model.equations.push(Equation {
            written,
            syntax,
            attribute,
            component,
            overrides,
            serves: Vec::new(),
        });
        Ok(())
    }

    /// The attribute that an equation is for.
    fn defined(&self, written: Written<'s>, syntax: &aspect::Equation) -> Checked<usize> {
        let Item { class, name, .. } = written.item;
        let is_visible = |other: &Attribute<'_>| self.model.classes.is_a(written.class, other.written.class);
        let fits = |other: &Attribute<'_>| match syntax.child {
            Some(_) => other.syntax.kind == AttributeKind::Inherited,
            None => other.syntax.kind == AttributeKind::Synthesized && is_visible(other),
        };
        let best = self.namesakes(written.item).min_by_key(|(_, other)| {
            (!fits(other), other.syntax.params.len() != syntax.params.len(), !is_visible(other))
        });
        let Some((id, other)) = best else {
            let keyword = if syntax.child.is_some() { "inh" } else { "syn" };
            let error = Diagnostic::new(written.span(), format!("no attribute `{name}` is declared"));
            return Err(error.help(format!("declare it with `{keyword} Class.{name}(..) -> Type;`")));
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
        Err(Diagnostic::new(written.span(), message).related(other.written.span(), "declared here"))
    }

    /// The component that an inherited equation names.
    fn child(&self, written: Written<'s>, child: &aspect::Child) -> Checked<Option<super::ComponentId>> {
        let (classes, class) = (&self.model.classes, &written.item.class);
        let Some(name) = &child.name else { return Ok(None) };
        let shared = classes.shared(written.class).into_iter().map(|components| components[0]);
        let components: Vec<_> = classes[written.class].components.iter().copied().chain(shared).collect();
        let component = components.iter().copied().find(|&it| *name == classes[it].rust);
        match (component.map(|component| &classes[component].content), &child.index) {
            (Some(Content::Children(Count::List, _)), _) | (Some(Content::Children(..)), None) => {
                Ok(component)
            }
            (Some(Content::Children(..)), Some(index)) => Err(Diagnostic::new(
                written.file.token(index.span()),
                format!("`{name}` is not a list, so it has no index"),
            )),
            _ => {
                let error = Diagnostic::new(
                    written.file.token(name.span()),
                    format!("`{class}` has no child `{name}`"),
                );
                let known: Vec<_> = components
                    .into_iter()
                    .filter(|&it| matches!(classes[it].content, Content::Children(..)))
                    .map(|it| format!("`{}`", classes[it].rust))
                    .collect();
                Err(if known.is_empty() {
                    error
                } else {
                    error.help(format!("its children are {}", known.join(", ")))
                })
            }
        }
    }

    fn contribute(&mut self, written: Written<'s>, syntax: &'s aspect::Contribution) -> Checked {
        let (classes, host) = (&self.model.classes, self.class(written.file, &syntax.host)?);
        let title = format!("{}.{}", syntax.host, written.item.name);
        let found = self.namesakes(written.item).find_map(|(id, other)| match other.definition {
            Definition::Collection { root, .. } if classes.is_a(host, other.written.class) => {
                Some((id, other, root))
            }
            _ => None,
        });
        let (attribute, collection, root) = found
            .ok_or_else(|| Diagnostic::new(written.span(), format!("no collection `{title}` is declared")))?;
        let sits_on_root = match root {
            Some(root) => classes.overlap(root, host),
            None => self.roots.iter().any(|&root| classes.is_a(root, host)),
        };
        if syntax.target.is_none() && !sits_on_root {
            let error = Diagnostic::new(
                written.span(),
                format!("this contribution does not say which node's `{title}` it is for"),
            );
            let help =
                format!("add `for` and the target, or declare the collection with `root {}`", syntax.host);
            return Err(error
                .related(collection.written.span(), "not declared on its root class")
                .help(help));
        }
        if let Some(first) = self.heads.insert((written.class, written.item.key), written) {
            let error = Diagnostic::new(
                written.span(),
                format!("two aspects of one name contribute from `{}` to `{title}`", written.item.class),
            );
            return Err(error
                .related(first.span(), "the other one")
                .help("give each block its own `aspect name;`"));
        }
        if let Definition::Collection { contributions, .. } = &mut self.model.attributes[attribute].definition
        {
            contributions.push(self.model.contributions.len());
        }
        self.model.contributions.push(Contribution { written, syntax, attribute });
        Ok(())
    }
}

/// Whether `ty` is a reference to anything but a node or static data.
fn borrows_data(ty: &Type, classes: &Classes) -> bool {
    let Type::Reference(reference) = ty else { return false };
    let is_class = matches!(&*reference.elem, Type::Path(path) if path.path.segments.last().is_some_and(|last| {
        last.arguments.is_none() && (last.ident == "Self" || classes.find(&last.ident.to_string()).is_some())
    }));
    !is_class && reference.lifetime.as_ref().is_none_or(|lifetime| lifetime.ident != "static")
}

/// The types of a declaration, without what two spellings of them may differ in: paths and lifetimes.
fn signature(declaration: &aspect::Declaration) -> Vec<String> {
    fn flatten(tokens: TokenStream, words: &mut Vec<String>) {
        for token in tokens {
            match token {
                TokenTree::Group(group) => flatten(group.stream(), words),
                TokenTree::Punct(sign)
                    if sign.as_char() == ':' && sign.spacing() == proc_macro2::Spacing::Joint =>
                {
                    words.pop_if(|word| word.starts_with(unicode_ident::is_xid_continue));
                }
                TokenTree::Punct(sign) if sign.as_char() == ':' => {}
                _ if words.pop_if(|word| word == "'").is_some() => {}
                token => words.push(token.to_string()),
            }
        }
    }
    let mut words = Vec::new();
    for ty in declaration.params.iter().map(|(_, ty)| ty).chain([&declaration.result]) {
        flatten(ty.to_token_stream(), &mut words);
        words.push(";".into());
    }
    words
}
