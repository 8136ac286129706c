//! Weaves declarations: which of them are one attribute, which clash, and which are components.

use proc_macro2::{Spacing, TokenStream, TokenTree};
use quote::ToTokens;
use syn::Type;
use syn::ext::IdentExt;

use super::weave::{Checked, Weaver};
use super::{Attribute, ClassId, Classes, ComponentId, Content, Definition, Family, Written, implemented};
use crate::diagnostic::Diagnostic;
use crate::syntax::aspect::{AttributeKind, Caching, Declaration, OnCycle};
use crate::syntax::grammar::Count;

/// What a declaration is to an earlier one of the same name.
enum Relation {
    Unrelated,
    /// It is on the same class, and says nothing new.
    Repeats,
    /// It is on a subclass, and says nothing new.
    Redeclares,
    /// They share equations.
    Joins,
}

impl<'s> Weaver<'_, 's> {
    pub(super) fn declare(&mut self, written: Written<'s>, syntax: &'s Declaration) -> Checked {
        let name = written.item.name.unraw().to_string();
        let component = self.declared_component(written, syntax, &name)?;
        let is_lent =
            syntax.caching != Caching::Uncached && borrows_data(&syntax.result, &self.model.classes);
        let is_reference = matches!(&syntax.result, Type::Reference(it) if it.lifetime.as_ref().is_none_or(|it| it.ident != "static"));
        let may_be_lent = is_reference && !is_lent && syntax.caching == Caching::Chosen;
        let mut attribute = Attribute {
            written,
            syntax,
            name,
            is_lent,
            may_be_lent,
            component,
            definition: Definition::Synthesized(Vec::new()),
        };
        let mut joined = Vec::new();
        for id in self.by_name.get(&attribute.name).cloned().unwrap_or_default() {
            let other = self.model.attributes[id].written;
            match relation(&attribute, &self.model.attributes[id], &self.model.classes)? {
                Relation::Unrelated => {}
                Relation::Joins => joined.push(id),
                Relation::Repeats => {
                    self.model.repeated.push(written);
                    return Ok(());
                }
                Relation::Redeclares => {
                    if let Some(first) = self.heads.insert((written.class, written.item.key), written) {
                        return Err(twice(written, first).into());
                    }
                    self.model.alike.push([written, other]);
                    self.model.redeclared.push((written, id));
                    return Ok(());
                }
            }
        }
        let id = self.model.attributes.len();
        if syntax.kind == AttributeKind::Collection {
            let root = syntax.root.as_ref().map(|root| self.class(written.file, root)).transpose()?;
            attribute.definition = Definition::Collection { contributions: Vec::new(), root };
        } else if syntax.kind == AttributeKind::Inherited {
            joined.truncate(1);
            let family = match joined.first().map(|&other| &self.model.attributes[other].definition) {
                Some(&Definition::Inherited { family }) => family,
                _ => {
                    self.model.families.push(Family::default());
                    self.model.families.len() - 1
                }
            };
            self.model.families[family].attributes.push(id);
            attribute.definition = Definition::Inherited { family };
        }
        self.model
            .alike
            .extend(joined.into_iter().map(|other| [written, self.model.attributes[other].written]));
        self.by_name.entry(attribute.name.clone()).or_default().push(id);
        self.model.attributes.push(attribute);
        Ok(())
    }

    /// The NTA of the grammar that a declaration is for. It must not have the name of any other component.
    fn declared_component(
        &self,
        written: Written<'s>,
        syntax: &Declaration,
        name: &str,
    ) -> Checked<Option<ComponentId>> {
        let classes = &self.model.classes;
        let nodes = self.nta_nodes(written, syntax)?;
        if let Some(id) = classes.computed(written.class, name) {
            let (mark, result) = implemented::nta_form(&classes[id].content, classes);
            let spelt = |ty: TokenStream| words([ty].into_iter());
            let fits = match classes[id].content {
                Content::Children(count, class) => nodes == Some((count, class)),
                Content::Token(_) => {
                    nodes.is_none()
                        && result.parse().is_ok_and(|it| spelt(it) == spelt(syntax.result.to_token_stream()))
                }
            };
            if fits && syntax.kind == AttributeKind::Synthesized && syntax.params.is_empty() {
                return Ok(Some(id));
            }
            let (title, result) =
                (written.title(), result.replace("::core::primitive::", "").replace("::core::option::", ""));
            let error = Diagnostic::new(
                written.span(),
                format!("`{title}` is an NTA of the grammar, in another way"),
            );
            let help = format!("write `eq {title}() = ..;`, or declare it as `{mark} {title}() -> {result}`");
            return Err(error.related(classes[id].span, "the component").help(help).into());
        }
        match classes.components_named(name).find(|it| classes.overlap(it.owner, written.class)) {
            Some(component) => {
                let error = Diagnostic::new(
                    written.span(),
                    format!("`{}` has the name of a component", written.title()),
                );
                Err(error.related(component.span, "the component").into())
            }
            None => Ok(None),
        }
    }

    /// How many nodes an NTA has, and of which class.
    fn nta_nodes(&self, written: Written<'s>, syntax: &Declaration) -> Checked<Option<(Count, ClassId)>> {
        let Some((count, name)) = &syntax.nta else { return Ok(None) };
        let class = if name == "Self" { Ok(written.class) } else { self.class(written.file, name) };
        let explain = |error: Diagnostic| Diagnostic {
            message: format!("an NTA consists of nodes, but the grammar has no class `{name}`"),
            ..error
        };
        Ok(Some((*count, class.map_err(|error| error.map(explain))?)))
    }

    /// Makes a component of each NTA that only an aspect declares. Their names decide their order.
    pub(super) fn add_ntas(&mut self) {
        for &id in self.by_name.values().flatten() {
            let Attribute { written, syntax, component: None, ref name, .. } = self.model.attributes[id]
            else {
                continue;
            };
            if let Ok(Some((count, class))) = self.nta_nodes(written, syntax) {
                let content = Content::Children(count, class);
                let component =
                    self.model.classes.add_nta(written.class, name, written.span(), content, self.errors);
                self.model.attributes[id].component = Some(component);
            }
        }
    }
}

fn relation(new: &Attribute<'_>, old: &Attribute<'_>, classes: &Classes) -> Result<Relation, Diagnostic> {
    let (class, old_class) = (new.written.class, old.written.class);
    let clash = |message: String| {
        Diagnostic::new(new.written.span(), message).related(old.written.span(), "also declared here")
    };
    let overlaps = classes.overlap(old_class, class);
    let is_alike = || {
        signature(old.syntax) == signature(new.syntax)
            && (old.is_lent, old.syntax.nta.is_some()) == (new.is_lent, new.syntax.nta.is_some())
    };
    let [marks, old_marks] = [new, old].map(|it| (it.syntax.caching, it.syntax.cycle));
    let unmarked = (Caching::Chosen, OnCycle::Nothing);
    let says_nothing_new = marks == unmarked || marks == old_marks && marks.1 == OnCycle::Nothing;
    match (old.syntax.kind, new.syntax.kind) {
        (AttributeKind::Inherited, AttributeKind::Inherited)
            if overlaps || old.syntax.params.len() == new.syntax.params.len() =>
        {
            if !is_alike() {
                Err(clash(format!("the inherited attribute `{}` is declared with two signatures", new.name)))
            } else if class != old_class {
                Ok(Relation::Joins)
            } else if marks == old_marks {
                Ok(Relation::Repeats)
            } else {
                Err(clash(format!(
                    "`{}` is declared twice, with different caching or circularity",
                    new.written.title()
                )))
            }
        }
        _ if !overlaps => Ok(Relation::Unrelated),
        (AttributeKind::Synthesized, AttributeKind::Synthesized) if class != old_class => {
            let is_below = classes.is_a(class, old_class);
            // Each node has one cache for them, which is that of the marked one.
            let can_join = (says_nothing_new || old_marks == unmarked) && new.syntax.nta.is_none();
            if is_alike() && is_below && says_nothing_new {
                Ok(Relation::Redeclares)
            } else if is_below && !classes[old_class].is_interface {
                let message =
                    format!("`{}` is declared in a superclass, in another way", new.written.title());
                Err(clash(message).help("to override it, write `eq`"))
            } else if is_alike() && can_join {
                Ok(Relation::Joins)
            } else {
                let (name, old_class, class) = (&new.name, &old.written.item.class, &new.written.item.class);
                let message = format!(
                    "a node can be both `{old_class}` and `{class}`, whose declarations of `{name}` conflict"
                );
                Err(clash(message)
                    .help("give them one signature, and make at most one of them circular or an NTA"))
            }
        }
        _ => Err(twice(new.written, old.written)),
    }
}

fn twice(written: Written<'_>, first: Written<'_>) -> Diagnostic {
    Diagnostic::new(written.span(), format!("`{}` is declared twice", written.title()))
        .related(first.span(), "also declared here")
}

/// Whether `ty` is a reference to anything but a node or static data.
fn borrows_data(ty: &Type, classes: &Classes) -> bool {
    let Type::Reference(reference) = ty else { return false };
    let is_class = matches!(&*reference.elem, Type::Path(path) if path.path.segments.last().is_some_and(|last| {
        last.arguments.is_none() && (last.ident == "Self" || classes.find(&last.ident.to_string()).is_some())
    }));
    !is_class && reference.lifetime.as_ref().is_none_or(|lifetime| lifetime.ident != "static")
}

fn signature(declaration: &Declaration) -> Vec<String> {
    words(
        declaration
            .params
            .iter()
            .map(|(_, ty)| ty)
            .chain([&declaration.result])
            .map(ToTokens::to_token_stream),
    )
}

/// Types, without what two spellings of them may differ in: paths and lifetimes.
fn words(types: impl Iterator<Item = TokenStream>) -> Vec<String> {
    fn flatten(tokens: TokenStream, words: &mut Vec<String>) {
        for token in tokens {
            match token {
                TokenTree::Group(group) => flatten(group.stream(), words),
                TokenTree::Punct(sign) if sign.as_char() == ':' && sign.spacing() == Spacing::Joint => {
                    words.pop_if(|word| word.starts_with(unicode_ident::is_xid_continue));
                }
                TokenTree::Punct(sign) if ":<>,".contains(sign.as_char()) => words.push(String::new()),
                _ if words.pop_if(|word| word == "'").is_some() => {}
                token => words.push(token.to_string()),
            }
        }
    }
    let mut words = Vec::new();
    for ty in types {
        flatten(ty, &mut words);
        words.push(";".into());
    }
    words.retain(|word| !word.is_empty());
    words
}
