//! Says the attributes of a `.parseq` file as an aspect, which is then woven like any other.

use super::{ClassId, Classes, TokenType};
use crate::names;
use crate::source::Sources;
use crate::syntax::grammar::{Implemented, JavaType};

/// The inside of the `aspect!` block. Each item is on the line of its original, so that messages name that.
pub fn as_aspect(attributes: &[Implemented], classes: &Classes, sources: &Sources) -> String {
    let (mut text, mut done) = (String::new(), 0);
    for attribute in attributes {
        let span = attribute.name.span;
        text.extend(sources[span.file].text[done..span.start].matches('\n'));
        text += &item(attribute, classes);
        done = span.start;
    }
    text
}

fn item(attribute: &Implemented, classes: &Classes) -> String {
    let resolve = |ty: &JavaType| TokenType::new(ty, &|name| classes.find(&names::identifier(name)));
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
    let params = attribute
        .params
        .iter()
        .flatten()
        .map(|(name, ty)| (names::method(&name.text), borrowed(&resolve(ty))));
    let (declared, passed): (Vec<_>, String) =
        params.map(|(name, ty)| (format!("{name}: {ty}"), format!(", {name}"))).unzip();
    let is_cached = attribute.params.is_none() || attribute.start.is_some();
    let result = match resolve(&attribute.result) {
        TokenType::Named(name, _) if name == "void" => "()".to_owned(),
        ty => {
            let ty = if attribute.is_nullable { TokenType::Optional(Box::new(ty)) } else { ty };
            if is_cached { borrowed(&ty) } else { owned(&ty) }
        }
    };
    let (class, name) = (names::identifier(&attribute.class.text), names::method(&attribute.name.text));
    let circular = attribute.start.as_ref().map(|start| format!(" circular [{start}()]")).unwrap_or_default();
    let (mark, function) = (if is_cached { "lazy" } else { "uncached" }, &attribute.function);
    let head = format!("{mark} syn {class}.{name}({})", declared.join(", "));
    format!(
        "#[doc = \"Computed by `{function}`.\"] {head} -> {result}{circular} = {function}(self{passed}); "
    )
}
