//! Says the attributes that a grammar file declares as an aspect, which is then woven like any other. Those are
//! the NTAs of an `.ast` file, and the implemented attributes of a `.parseq` file.

use std::collections::BTreeMap;
use std::iter;

use super::{ClassId, Classes, Content, TokenType};
use crate::names;
use crate::source::{FileId, Sources, Span};
use crate::syntax::grammar::{Count, File, Implemented, JavaType};

pub struct Aspect {
    /// The inside of the `aspect!` block. Each item is on the line of its original, so that messages name that.
    pub text: String,
    /// For each item, where it starts in the text, and its original's name.
    origins: Vec<(usize, Span)>,
}

impl Aspect {
    /// The aspect of each file that needs one. An NTA is left out if `is_declared` has its class and its name.
    pub fn all(
        files: &[File],
        classes: &Classes,
        is_declared: impl Fn(&str, &str) -> bool,
        sources: &Sources,
    ) -> Vec<(FileId, Self)> {
        let mut items = Vec::new();
        for file in files {
            let attributes: Vec<_> =
                file.implemented.iter().filter_map(|it| Some((classes.named(&it.class.text)?, it))).collect();
            let named = attributes.iter().zip(method_names(&attributes, classes));
            items.extend(named.map(|(&(class, attribute), name)| {
                (attribute.name.span, item(class, attribute, &name, classes))
            }));
        }
        for &(class, component, span) in &classes.ntas {
            let (class, name) = (&classes[class].rust, &classes[component].rust);
            let (mark, result) = nta_form(&classes[component].content, classes);
            let item = format!("#[doc = \"An NTA of the grammar.\"] {mark} {class}.{name}() -> {result}; ");
            items.extend((!is_declared(class, name)).then_some((span, item)));
        }
        items.sort();
        items
            .chunk_by(|one, next| one.0.file == next.0.file)
            .map(|items| (items[0].0.file, Self::new(items, sources)))
            .collect()
    }

    fn new(items: &[(Span, String)], sources: &Sources) -> Self {
        let (mut text, mut origins, mut done) = (String::new(), Vec::new(), 0);
        for (span, item) in items {
            let between = sources[span.file].text[done..span.start].replace("\r\n", "\n");
            text.extend(between.matches(['\n', '\r']).map(|_| '\n'));
            origins.push((text.len(), *span));
            text += item;
            done = span.start;
        }
        Self { text, origins }
    }

    /// What the user wrote for this byte of the text.
    pub fn origin(&self, byte: usize) -> Span {
        self.origins[self.origins.partition_point(|&(start, _)| start <= byte).saturating_sub(1)].1
    }
}

/// The keywords and the result type that declare a component as an attribute.
pub(super) fn nta_form(content: &Content, classes: &Classes) -> (&'static str, String) {
    let owned = |ty: &TokenType| ty.rust(&|class| format!("::ag_runtime::Id<{}>", classes[class].rust));
    let optional = |class: ClassId| format!("::core::option::Option<&{}>", classes[class].rust);
    match content {
        &Content::Children(Count::One, class) => ("syn nta", format!("&{}", classes[class].rust)),
        &Content::Children(Count::Optional, class) => ("syn nta", optional(class)),
        &Content::Children(Count::List, class) => {
            ("syn nta", format!("::ag_runtime::List<{}>", classes[class].rust))
        }
        Content::Token(TokenType::Text) => ("lazy syn", "&str".into()),
        Content::Token(ty @ (TokenType::Symbol | TokenType::Primitive(_))) => ("lazy syn", owned(ty)),
        &Content::Token(TokenType::Reference(class)) => ("lazy syn", optional(class)),
        Content::Token(TokenType::List(element)) => ("lazy syn", format!("&[{}]", owned(element))),
        Content::Token(ty) => ("lazy syn", format!("&{}", owned(ty))),
    }
}

/// Rust has no overloading, so an attribute that overloads an earlier one has its number of parameters appended.
fn method_names(attributes: &[(ClassId, &Implemented)], classes: &Classes) -> Vec<String> {
    let mut named = BTreeMap::<String, Vec<(ClassId, Vec<TokenType>)>>::new();
    let name = |&(class, attribute): &(ClassId, &Implemented)| {
        let params: Vec<_> = attribute.params.iter().flatten().map(|(_, ty)| resolve(ty, classes)).collect();
        let is_free = |name: &String| {
            named
                .get(name)
                .into_iter()
                .flatten()
                .all(|(other, its)| *its == params || !classes.overlap(*other, class))
        };
        let numbered = names::method(&format!("{}_{}", attribute.name.text, params.len()));
        let others = iter::successors(Some(numbered), |name| Some(format!("{name}_")));
        let name = iter::once(names::method(&attribute.name.text)).chain(others).find(is_free);
        let name = name.expect("the names do not end");
        named.entry(name.clone()).or_default().push((class, params));
        name
    };
    attributes.iter().map(name).collect()
}

fn resolve(ty: &JavaType, classes: &Classes) -> TokenType {
    TokenType::new(ty, &|name| classes.named(name))
}

fn item(class: ClassId, attribute: &Implemented, name: &str, classes: &Classes) -> String {
    let owned = |ty: &TokenType| ty.rust(&|class: ClassId| format!("&{}", classes[class].rust));
    let borrowed = |ty: &TokenType| match ty {
        TokenType::Text => "&str".to_owned(),
        TokenType::List(element) => format!("&[{}]", owned(element)),
        TokenType::Primitive(_) | TokenType::Symbol | TokenType::Reference(_) => owned(ty),
        TokenType::Optional(inner)
            if matches!(**inner, TokenType::Primitive(_) | TokenType::Reference(_)) =>
        {
            owned(ty)
        }
        _ => format!("&{}", owned(ty)),
    };
    let is_cached = attribute.params.is_none() || attribute.start.is_some();
    let param = |ty: &JavaType| match resolve(ty, classes) {
        TokenType::Optional(inner) if !is_cached => format!("::core::option::Option<{}>", borrowed(&inner)),
        ty => borrowed(&ty),
    };
    let params = attribute.params.iter().flatten().map(|(name, ty)| (names::method(&name.text), param(ty)));
    let (declared, passed): (Vec<_>, String) =
        params.map(|(name, ty)| (format!("{name}: {ty}"), format!(", {name}"))).unzip();
    let result = match resolve(&attribute.result, classes) {
        TokenType::Named(name, _) if name == "void" => "()".to_owned(),
        ty if is_cached => borrowed(&ty),
        ty => owned(&ty),
    };
    let class = &classes[class].rust;
    let circular = attribute.start.as_ref().map(|start| format!(" circular [{start}()]")).unwrap_or_default();
    let (mark, function) = (if is_cached { "lazy" } else { "uncached" }, &attribute.function);
    let head = format!("{mark} syn {class}.{name}({})", declared.join(", "));
    format!(
        "#[doc = \"Computed by `{function}`.\"] {head} -> {result}{circular} = {function}(self{passed}); "
    )
}
