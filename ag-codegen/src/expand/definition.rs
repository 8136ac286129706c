//! An equation or a contribution becomes a trait method round the user's tokens.

use ag_core::syntax::aspect::{Contribution, Equation, Item, Operand};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::Type;

use super::lints;
use super::types::blame;
use crate::Rt;

pub(super) fn equation(item: &Item, syntax: &Equation) -> TokenStream {
    let (key, body) = (item.key, &syntax.body);
    let calls = syntax.overridden_calls();
    // Called with no arguments, it passes on the equation's own.
    let overridden = calls.first().map(|_| {
        let call = quote!(<Self as #Rt::Overrides<#key>>::overridden);
        if calls.iter().all(|arguments| arguments.stream().is_empty()) {
            return quote!(let overridden = || #call(self, __args););
        }
        let names: Vec<Ident> =
            (0..syntax.params.len()).map(|position| format_ident!("__{position}")).collect();
        quote!(let overridden = |#(#names),*| #call(self, (#(#names,)*));)
    });
    let index = syntax.child.as_ref().and_then(|child| child.index.as_ref());
    run(item, index, &syntax.params, quote!(#overridden #body))
}

/// The impl that runs `body` with the index and the parameters in scope.
pub(super) fn run(
    item: &Item,
    index: Option<&Ident>,
    params: &[(Ident, Option<Type>)],
    body: TokenStream,
) -> TokenStream {
    let (Item { class, key, .. }, lints) = (item, lints(item));
    let inline = crate::inline_when_optimising();
    let index = index.map(|index| quote!(#[allow(unused_variables)] let #index = __index;));
    let names = params.iter().map(|(name, _)| name);
    let types = params.iter().map(|(_, ty)| ty.as_ref().map_or(quote!(_), |ty| quote!(#ty)));
    quote! {
        impl #Rt::Equation<#key> for #class {
            #inline
            // The braces of a body are its syntax, and `|| overridden()` reads as a call.
            #[allow(unused_braces, clippy::redundant_closure)]
            #(#lints)*
            fn run<'t: '__a, '__a>(
                &'t self,
                __index: ::core::primitive::usize,
                __args: #Rt::Args<'t, '__a, Self::Sig>,
            ) -> #Rt::Yield<'t, Self::Sig> {
                #index
                #[allow(unused_variables)]
                let (#(#names,)*): (#(#types,)*) = __args;
                #body
            }
        }
    }
}

pub(super) fn contribution(item: &Item, syntax: &Contribution) -> TokenStream {
    let (Item { class, key, .. }, lints) = (item, lints(item));
    let when = syntax.condition.as_ref().map(|condition| {
        quote! {
            #[inline]
            fn when(&self) -> ::core::primitive::bool { #condition }
        }
    });
    let targets = syntax.target.as_ref().map(|Operand { is_each, tokens }| {
        let take = Ident::new(if *is_each { "each" } else { "one" }, blame(tokens));
        quote! {
            #[inline]
            fn targets<'t>(&'t self, mut __targets: #Rt::Targets<'_, 't, <Self::Sig as #Rt::Signature>::Host>) {
                __targets.#take(#tokens);
            }
        }
    });
    let Operand { is_each, tokens } = &syntax.value;
    let add = if *is_each {
        quote_spanned! {blame(tokens)=>
            for __item in ::core::iter::IntoIterator::into_iter(#tokens) {
                use #Rt::AsItIs as _;
                let __item = #Rt::Item::new(__collection, __item).element();
                #Rt::Adder::new(__collection).put(__item);
            }
        }
    } else {
        quote_spanned!(blame(tokens)=> #Rt::Adder::new(__collection).put(#tokens))
    };
    let host = &syntax.host;
    quote! {
        #(#lints)*
        impl #Rt::Contribution<#key> for #class {
            #when #targets
            #[inline]
            fn add<'t>(&'t self, __collection: &mut #Rt::Yield<'t, Self::Sig>) {
                let _: ::core::marker::PhantomData<#host>;
                #add;
            }
        }
    }
}
