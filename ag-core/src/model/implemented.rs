//! Says the attributes of a `.parseq` file as an aspect, which is then woven like any other.

use std::collections::BTreeMap;
use std::iter;

use super::{ClassId, Classes, TokenType};
use crate::names;
use crate::source::{Sources, Span};
use crate::syntax::grammar::{Implemented, JavaType};

pub struct Aspect {
    /// The inside of the `aspect!` block. Each item is on the line of its original, so that messages name that.
    pub text: String,
    /// For each item, where it starts in the text, and its original's name.
    origins: Vec<(usize, Span)>,
}

impl Aspect {
    /// `attributes` are of one file, and there is at least one.
    pub fn new(attributes: &[Implemented], classes: &Classes, sources: &Sources) -> Self {
        let (mut text, mut origins, mut done) = (String::new(), Vec::new(), 0);
        for (attribute, name) in attributes.iter().zip(method_names(attributes, classes)) {
            let span = attribute.name.span;
            let between = sources[span.file].text[done..span.start].replace("\r\n", "\n");
            text.extend(between.matches(['\n', '\r']).map(|_| '\n'));
            origins.push((text.len(), span));
            text += &item(attribute, &name, classes);
            done = span.start;
        }
        Self { text, origins }
    }

    /// What the user wrote for this byte of the text.
    pub fn origin(&self, byte: usize) -> Span {
        self.origins[self.origins.partition_point(|&(start, _)| start <= byte).saturating_sub(1)].1
    }
}

/// Rust has no overloading, so an attribute that overloads an earlier one has its number of parameters appended.
fn method_names(attributes: &[Implemented], classes: &Classes) -> Vec<String> {
    let mut named = BTreeMap::<String, Vec<(ClassId, Vec<TokenType>)>>::new();
    let name = |attribute: &Implemented| {
        let class = classes.find(&names::identifier(&attribute.class.text)).expect("the class was checked");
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
    TokenType::new(ty, &|name| classes.find(&names::identifier(name)))
}

fn item(attribute: &Implemented, name: &str, classes: &Classes) -> String {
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
    let class = names::identifier(&attribute.class.text);
    let circular = attribute.start.as_ref().map(|start| format!(" circular [{start}()]")).unwrap_or_default();
    let (mark, function) = (if is_cached { "lazy" } else { "uncached" }, &attribute.function);
    let head = format!("{mark} syn {class}.{name}({})", declared.join(", "));
    format!(
        "#[doc = \"Computed by `{function}`.\"] {head} -> {result}{circular} = {function}(self{passed}); "
    )
}
