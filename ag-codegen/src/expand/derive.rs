//! `#[derive(Value)]`: every field must be a `Value`, and the type must not run code when it is dropped.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Fields, Result, parse_quote};

use super::types::shape;
use crate::Rt;

/// Expands the derive for `item`.
pub fn derive_value(item: TokenStream) -> TokenStream {
    syn::parse2(item).and_then(|input| derive(&input)).unwrap_or_else(Error::into_compile_error)
}

fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let name = &input.ident;
    let mut rest = quote!(__Shape);
    let params: Vec<(Ident, TokenStream)> = (input.generics.type_params())
        .map(|param| {
            let first = quote!(<#rest as #Rt::Nested>::First);
            rest = quote!(<#rest as #Rt::Nested>::Rest);
            (param.ident.clone(), first)
        })
        .collect();
    let arms: Vec<TokenStream> = match &input.data {
        Data::Struct(data) => vec![arm(&quote!(Self), &data.fields, &params)],
        Data::Enum(data) => (data.variants.iter())
            .map(|syn::Variant { ident, fields, .. }| arm(&quote!(Self::#ident), fields, &params))
            .collect(),
        Data::Union(_) => return Err(Error::new(name.span(), "a union cannot be a `Value`")),
    };

    let mut generics = input.generics.clone();
    generics.params.push(parse_quote!(__Shape: #Rt::Nested));
    for (param, shape) in &params {
        generics.make_where_clause().predicates.push(parse_quote!(#param: ::ag_runtime::Value<#shape>));
    }
    let (with_shape, _, bounds) = generics.split_for_impl();
    let (declared, arguments, own_bounds) = input.generics.split_for_impl();
    // A `Drop` could read a node whose caches are half cleared. If there is one, these two impls conflict.
    let no_drop = (!input.generics.params.is_empty()).then(|| {
        quote! {
            #[allow(dead_code)]
            trait AValueThatHoldsNodesCannotImplementDrop {}
            #[allow(drop_bounds)]
            impl<T: ::core::ops::Drop> AValueThatHoldsNodesCannotImplementDrop for T {}
            impl #declared AValueThatHoldsNodesCannotImplementDrop for #name #arguments #own_bounds {}
        }
    });
    Ok(quote! {
        const _: () = {
            unsafe impl #with_shape ::ag_runtime::Value<__Shape> for #name #arguments #bounds {
                #[inline]
                fn each_node(&self, __visit: &mut dyn ::core::ops::FnMut(&#Rt::Raw)) {
                    match *self { #(#arms)* }
                }
            }
            #no_drop
        };
    })
}

fn arm(constructor: &TokenStream, fields: &Fields, params: &[(Ident, TokenStream)]) -> TokenStream {
    let members = fields.members();
    let bindings: Vec<Ident> = (0..fields.len()).map(|position| format_ident!("__{position}")).collect();
    let visits = fields.iter().zip(&bindings).map(|(syn::Field { ty, .. }, binding)| {
        let shape = shape(ty, params);
        quote_spanned!(Span::call_site().located_at(ty.span())=> <#ty as ::ag_runtime::Value<#shape>>::each_node(#binding, __visit);)
    });
    quote!(#constructor { #(#members: ref #bindings),* } => { #(#visits)* })
}
