//! `#[derive(Value)]`: every field must be a `Value`, and the type must not run code when it is dropped.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::visit_mut::{self, VisitMut};
use syn::{Data, DeriveInput, Error, Field, Fields, Result, Type, parse_quote};

use super::types::{blame, shape};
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
    let variants: Vec<(TokenStream, &Fields)> = match &input.data {
        Data::Struct(data) => vec![(quote!(Self), &data.fields)],
        Data::Enum(data) => data
            .variants
            .iter()
            .map(|syn::Variant { ident, fields, .. }| (quote!(Self::#ident), fields))
            .collect(),
        Data::Union(_) => return Err(Error::new(name.span(), "a union cannot be a `Value`")),
    };
    let (declared, arguments, own_bounds) = input.generics.split_for_impl();
    let of_value = |field: &Field, item: &str| {
        let ty = without_self(&field.ty, &parse_quote!(#name #arguments));
        let shape = shape(&ty, &params);
        let item = Ident::new(item, blame(&field.ty));
        quote_spanned!(blame(&field.ty)=> <#ty as ::ag_runtime::Value<#shape>>::#item)
    };
    let arms = variants.iter().map(|(constructor, fields)| {
        let (members, checks) = (fields.members(), fields.iter().map(|field| of_value(field, "check")));
        let bindings: Vec<Ident> = (0..fields.len()).map(|position| format_ident!("__{position}")).collect();
        quote!(#constructor { #(#members: ref #bindings),* } => { #(#checks(#bindings, __check);)* })
    });
    let data = variants.iter().flat_map(|(_, fields)| *fields).map(|field| of_value(field, "Data"));

    let mut generics = input.generics.clone();
    generics.params.push(parse_quote!(__Shape: #Rt::Nested));
    for (param, shape) in &params {
        generics.make_where_clause().predicates.push(parse_quote!(#param: ::ag_runtime::Value<#shape>));
    }
    let (with_shape, shaped, bounds) = generics.split_for_impl();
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
            // A struct, so that a recursive type has data of finite size.
            #[allow(dead_code, private_bounds)]
            pub struct __Data #with_shape (
                ::core::marker::PhantomData<fn() -> (*const #name #arguments, __Shape)>,
                #(::core::marker::PhantomData<#data>,)*
            ) #bounds;
            unsafe impl #with_shape ::ag_runtime::Value<#Rt::Of<__Shape>> for #name #arguments #bounds {
                type Data = __Data #shaped;
                #[inline]
                fn check(&self, __check: #Rt::Check<'_>) {
                    match *self { #(#arms)* }
                }
            }
            #no_drop
        };
    })
}

fn without_self(ty: &Type, own: &Type) -> Type {
    struct Rewrite<'o>(&'o Type);

    impl VisitMut for Rewrite<'_> {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            match ty {
                Type::Path(path) if path.path.is_ident("Self") => ty.clone_from(self.0),
                _ => visit_mut::visit_type_mut(self, ty),
            }
        }
    }

    let mut ty = ty.clone();
    Rewrite(own).visit_type_mut(&mut ty);
    ty
}
