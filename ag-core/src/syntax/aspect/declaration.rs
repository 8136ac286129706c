//! Reads a declaration.
//!
//! ```text
//! declaration = mark* ("syn" | "inh" | "coll") mark* CLASS "." NAME parameters "->" type clause* (body | ";")
//! mark        = "lazy" | "uncached" | "nta"
//! clause      = "circular" start? | "on_cycle" start | start | "root" CLASS
//! start       = "[" expression "]"
//! ```

use proc_macro2::{Group, Ident};
use syn::parse::ParseStream;
use syn::{Error, GenericArgument, PathArguments, Result, Token, Type, token};

use super::tokens::{block, eat, member, parameters};
use super::{AttributeKind, Caching, Declaration, OnCycle};
use crate::syntax::grammar::Count;

/// The class, the name and all up to the body; or `None` if no declaration begins here.
pub(super) fn head(input: ParseStream<'_>) -> Result<Option<(Ident, Ident, Declaration)>> {
    let (mut caching, mut is_nta) = (Caching::Chosen, false);
    let mut marks = || -> Result<()> {
        while let Some(mark) = ["lazy", "uncached", "nta"].into_iter().find_map(|word| eat(input, word)) {
            if mark == "nta" {
                is_nta = true;
            } else if caching == Caching::Chosen {
                caching = if mark == "lazy" { Caching::Lazy } else { Caching::Uncached };
            } else {
                return Err(Error::new(mark.span(), "an attribute is marked `lazy` or `uncached` only once"));
            }
        }
        Ok(())
    };
    marks()?;
    let kinds = [
        ("syn", AttributeKind::Synthesized),
        ("inh", AttributeKind::Inherited),
        ("coll", AttributeKind::Collection),
    ];
    let Some((_, kind)) = kinds.into_iter().find(|(word, _)| eat(input, word).is_some()) else {
        return Ok(None);
    };
    marks()?;
    let (class, name) = member(input)?;
    let typed = |(name, ty): (Ident, Option<Type>)| match ty {
        Some(ty) if name != "_" => Ok((name, ty)),
        _ => Err(Error::new(name.span(), "a declared parameter needs a name and a type, as in `name: &str`")),
    };
    let params = parameters(input)?.into_iter().map(typed).collect::<Result<Vec<_>>>()?;
    input.parse::<Token![->]>()?;
    let result = input.parse()?;
    let nta = is_nta.then(|| nodes(&result)).transpose()?;
    let (caching, cycle) = (if is_nta { Caching::Lazy } else { caching }, OnCycle::Nothing);
    let mut declaration = Declaration { kind, caching, cycle, nta, params, result, start: None, root: None };
    clauses(input, &mut declaration)?;
    match fault(&declaration) {
        Some(fault) => Err(Error::new(name.span(), fault)),
        None => Ok(Some((class, name, declaration))),
    }
}

fn clauses(input: ParseStream<'_>, declaration: &mut Declaration) -> Result<()> {
    let is_collection = declaration.kind == AttributeKind::Collection;
    loop {
        if let Some(word) = eat(input, "circular").or_else(|| eat(input, "on_cycle")) {
            if declaration.cycle != OnCycle::Nothing {
                return Err(Error::new(word.span(), "an attribute is either `circular` or has `on_cycle`"));
            }
            declaration.cycle = if word == "circular" { OnCycle::Iterates } else { OnCycle::FallsBack };
        } else if input.peek(token::Bracket)
            && declaration.start.is_none()
            && (is_collection || declaration.cycle != OnCycle::Nothing)
        {
            let start: Group = input.parse()?;
            declaration.start = Some(block(start.stream(), start.span()));
        } else if is_collection && declaration.root.is_none() && eat(input, "root").is_some() {
            declaration.root = Some(input.parse()?);
        } else {
            return Ok(());
        }
    }
}

fn fault(Declaration { kind, caching, cycle, nta, params, start, .. }: &Declaration) -> Option<&'static str> {
    Some(match (kind, cycle) {
        _ if nta.is_some() && *kind != AttributeKind::Synthesized => "an NTA is declared with `syn nta`",
        (AttributeKind::Collection, _) if !params.is_empty() => "a collection has no parameters",
        (AttributeKind::Collection, _) if *caching == Caching::Uncached => "a collection is always cached",
        (AttributeKind::Collection, OnCycle::FallsBack) => {
            "a collection cannot have `on_cycle`; it can be `circular`"
        }
        (AttributeKind::Collection, _) | (_, OnCycle::Nothing) => return None,
        (_, OnCycle::Iterates) if start.is_none() => "`circular` needs a start value, as in `circular [0]`",
        (_, OnCycle::FallsBack) if start.is_none() => "`on_cycle` needs a fallback, as in `on_cycle [0]`",
        (_, OnCycle::Iterates) if *caching == Caching::Uncached => "a circular attribute is always cached",
        (_, OnCycle::FallsBack) if *caching == Caching::Uncached => {
            "an attribute with `on_cycle` is always cached"
        }
        _ => return None,
    })
}

/// What the result type of an NTA says of its nodes.
fn nodes(result: &Type) -> Result<(Count, Ident)> {
    /// The last name of a path, and its first type argument.
    fn named(ty: &Type) -> Option<(&Ident, Option<&Type>)> {
        let Type::Path(path) = ty else { return None };
        let last = path.path.segments.last()?;
        let PathArguments::AngleBracketed(arguments) = &last.arguments else {
            return Some((&last.ident, None));
        };
        let mut types = arguments
            .args
            .iter()
            .filter_map(|it| if let GenericArgument::Type(ty) = it { Some(ty) } else { None });
        Some((&last.ident, types.next()))
    }

    let class = |ty| named(ty).filter(|(_, argument)| argument.is_none()).map(|(name, _)| name.clone());
    let found = match (result, named(result)) {
        (Type::Reference(node), _) => Some(Count::One).zip(class(&node.elem)),
        (_, Some((name, Some(Type::Reference(node))))) if name == "Option" => {
            Some(Count::Optional).zip(class(&node.elem))
        }
        (_, Some((name, Some(element)))) if name == "List" => Some(Count::List).zip(class(element)),
        _ => None,
    };
    let message = "the type of an NTA is `&Class`, `Option<&Class>` or `ag_runtime::List<Class>`";
    found.ok_or_else(|| Error::new_spanned(result, message))
}
