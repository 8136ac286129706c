//! Reads the types in a signature: where nodes' lifetimes go, and which parts are plain data.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{GenericArgument, Lifetime, PathArguments, Type};

use crate::Rt;

/// `ty` with every lifetime but `'static` made `'t`, and `Self` made `class`.
pub(super) fn in_tree(ty: &Type, class: &Ident) -> Type {
    struct Rewrite<'c>(&'c Ident);

    impl VisitMut for Rewrite<'_> {
        fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
            if lifetime.ident != "static" {
                *lifetime = Lifetime::new("'t", Span::call_site());
            }
        }

        fn visit_type_mut(&mut self, ty: &mut Type) {
            match ty {
                // Its elided lifetimes are its own.
                Type::FnPtr(_) => return,
                Type::Reference(reference) => {
                    _ = reference.lifetime.get_or_insert_with(|| Lifetime::new("'t", Span::call_site()))
                }
                Type::Path(path) if path.path.is_ident("Self") => path.path = self.0.clone().into(),
                _ => {}
            }
            visit_mut::visit_type_mut(self, ty);
        }

        fn visit_parenthesized_generic_arguments_mut(&mut self, _: &mut syn::ParenthesizedGenericArguments) {}
    }

    let mut ty = ty.clone();
    Rewrite(class).visit_type_mut(&mut ty);
    ty
}

/// How a parameter or a result is passed.
pub(crate) enum Passing<'y> {
    /// By value. This includes `&'static` and `&mut`.
    Value,
    /// The others have what is referred to.
    Text(&'y Type),
    /// `&[T]`, also with `T`.
    Slice(&'y Type, &'y Type),
    /// `&X` for a bare name, which may be a class.
    NodeOrData(&'y Type),
    Data(&'y Type),
}

pub(crate) fn passing(ty: &Type) -> Passing<'_> {
    let Type::Reference(reference) = ty else { return Passing::Value };
    if reference.mutability.is_some() || reference.lifetime.as_ref().is_some_and(|it| it.ident == "static") {
        return Passing::Value;
    }
    match &*reference.elem {
        text @ Type::Path(path) if path.path.is_ident("str") => Passing::Text(text),
        whole @ Type::Slice(slice) => Passing::Slice(whole, &slice.elem),
        named @ Type::Path(path) if path.path.segments.iter().all(|segment| segment.arguments.is_none()) => {
            Passing::NodeOrData(named)
        }
        other => Passing::Data(other),
    }
}

/// A span for generated code that rustc should blame on these tokens, and lints should leave alone.
pub(super) fn blame(tokens: &impl Spanned) -> Span {
    Span::call_site().located_at(tokens.span())
}

/// The shape of `ty` for the runtime's `Value`. `params` are the type parameters in scope, with their shapes.
pub(super) fn shape(ty: &Type, params: &[(Ident, TokenStream)]) -> TokenStream {
    if is_plain(ty.to_token_stream(), params) {
        return quote!(#Rt::Plain);
    }
    let parts: Vec<&Type> = match ty {
        Type::Group(inner) => return shape(&inner.elem, params),
        Type::Paren(inner) => return shape(&inner.elem, params),
        Type::Array(array) => vec![&array.elem],
        Type::Slice(slice) => vec![&slice.elem],
        Type::Tuple(tuple) => tuple.elems.iter().collect(),
        Type::Path(path) => {
            if let Some((_, shape)) = params.iter().find(|(param, _)| path.path.is_ident(param)) {
                return shape.clone();
            }
            let arguments = path.path.segments.last().into_iter().flat_map(|last| match &last.arguments {
                PathArguments::AngleBracketed(arguments) => Some(&arguments.args),
                _ => None,
            });
            arguments
                .flatten()
                .filter_map(|it| if let GenericArgument::Type(ty) = it { Some(ty) } else { None })
                .collect()
        }
        _ => Vec::new(),
    };
    let parts = parts.into_iter().rfold(quote!(#Rt::Unwritten), |rest, part| {
        let first = shape(part, params);
        quote!(#Rt::Parts<#first, #rest>)
    });
    quote!(#Rt::Of<#parts>)
}

/// Whether the tokens mention no lifetime but `'static`, and no type parameter.
fn is_plain(tokens: TokenStream, params: &[(Ident, TokenStream)]) -> bool {
    let mut is_lifetime = false;
    tokens.into_iter().all(|token| match (std::mem::take(&mut is_lifetime), token) {
        (true, token) => token.to_string() == "static",
        (_, TokenTree::Group(group)) => is_plain(group.stream(), params),
        (_, TokenTree::Ident(word)) => params.iter().all(|(param, _)| *param != word),
        (_, token) => {
            is_lifetime = token.to_string() == "'";
            true
        }
    })
}
