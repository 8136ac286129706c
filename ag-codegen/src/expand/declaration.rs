//! A declaration becomes the accessor, and a signature that tells the runtime its types.

use ag_core::syntax::aspect::{AttributeKind, Caching, Declaration, Item};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Type, parse_quote};

use super::definition;
use super::parameters::{self, Param};
use super::types::{Kept, Passing, blame, in_tree, passing};
use crate::{Rt, site};

pub(super) fn expand(item: &Item, syntax: &Declaration) -> TokenStream {
    let Item { class, name, key, .. } = item;
    if syntax.kind == AttributeKind::Inherited && site::answer(name.span()).is_some() {
        // Another aspect declares the same on this class. Its types are named, so that their imports are used.
        let types =
            syntax.params.iter().map(|(_, ty)| ty).chain([&syntax.result]).map(|ty| in_tree(ty, class));
        return quote!(#[allow(dead_code)] type __Repeated<'t> = (&'t #class, #(#types,)*););
    }
    let result = in_tree(&syntax.result, class);
    let params: Vec<Param> = syntax
        .params
        .iter()
        .map(|(name, ty)| Param::new(name, &in_tree(ty, class), syntax.caching))
        .collect();
    let (yielded, cacheable) =
        if syntax.caching == Caching::Uncached { (quote!(#result), quote!()) } else { cacheable(&result) };
    let (params_type, parameters) = if params.is_empty() {
        (quote!(()), quote!())
    } else {
        (quote!(__Sig), parameters::impls(&params, syntax.caching))
    };
    let (accessor, start) = (accessor(item, &params, &result), start(item, syntax, &yielded));
    quote! {
        use #Rt::{Incomparable as _, NotNode as _, Unshown as _};
        pub struct __Sig;
        impl #Rt::Declares<#key> for #class {
            type Sig = __Sig;
        }
        impl #Rt::Signature for __Sig {
            type Host = #class;
            type Params = #params_type;
            type Yield<'t> = #yielded;
            type Out<'t> = #result;
            fn debug(value: &Self::Out<'_>) -> ::core::option::Option<::std::string::String> {
                #Rt::Show(value).show()
            }
        }
        #cacheable #parameters #accessor #start
    }
}

fn accessor(item: &Item, params: &[Param], result: &Type) -> TokenStream {
    let Item { class, name, key, .. } = item;
    let attrs = item
        .attrs
        .iter()
        .filter(|attr| ["doc", "deprecated", "must_use"].iter().any(|it| attr.path().is_ident(it)));
    let (names, types): (Vec<_>, Vec<_>) = params.iter().map(|param| (&param.name, &param.public)).unzip();
    let call = (!params.is_empty()).then(|| quote!('__a));
    let arguments = params.iter().map(|param| &param.admit);
    let check = (!params.is_empty()).then(
        || quote!(let __check = #Rt::Check::argument(#Rt::raw(self), <Self as #Rt::Read<#key>>::LABEL);),
    );
    quote_spanned! {blame(name)=>
        impl #class {
            #(#attrs)*
            #[inline]
            #[allow(dead_code, clippy::all, clippy::pedantic)]
            pub fn #name<'t, #call>(&'t self, #(#names: #types),*) -> #result {
                #check
                <Self as #Rt::Read<#key>>::read(self, (#(#arguments,)*))
            }
        }
    }
}

/// What the equations yield, and how readers get at it in a cache.
fn cacheable(result: &Type) -> (TokenStream, TokenStream) {
    let (kept, is_copied) = match passing(result) {
        Passing::Value => (Kept::of(result), quote!(true)),
        Passing::Text => (Kept::of(&parse_quote!(::std::string::String)), quote!(false)),
        Passing::Slice(element) => {
            (Kept::shaped(quote!(::std::vec::Vec<#element>), &parse_quote!([#element])), quote!(false))
        }
        Passing::Data(data) => (Kept::of(data), quote!(false)),
        Passing::NodeOrData(named, is_node) => {
            let ty = quote!(<#is_node as #Rt::Choose<#result, #named>>::Chosen);
            (Kept::node_or_plain(ty, &is_node, named), quote!(<#named>::__IS_NODE))
        }
    };
    let lent = match passing(result) {
        Passing::Value => quote_spanned!(blame(result)=> <#result as #Rt::Copied>::copied(value)),
        _ => quote!(value),
    };
    let (check, value) = match passing(result) {
        Passing::Value => (kept.check(), quote!(&value)),
        Passing::Text => (Kept::of(&parse_quote!(::core::primitive::str)).check(), quote!(value)),
        Passing::Slice(element) => (Kept::of(&parse_quote!([#element])).check(), quote!(value)),
        Passing::Data(_) => (kept.check(), quote!(value)),
        Passing::NodeOrData(_, is_node) => (quote!(<#is_node>::admit), quote!(value)),
    };
    let data = Kept::data(&quote!(__Data), [&kept]);
    let code = quote! {
        #data
        unsafe impl #Rt::Cacheable for __Sig {
            const COPIED: ::core::primitive::bool = #is_copied;
            type Data<'t> = __Data<'t>;
            #[inline]
            fn lend<'t>(value: &'t Self::Yield<'t>) -> Self::Out<'t> {
                #lent
            }
            #[inline(always)]
            fn check<'t>(value: Self::Out<'t>, check: #Rt::Check<'_>) {
                #check(#value, check);
            }
        }
    };
    (kept.ty, code)
}

/// The start value as an equation, and for a circular attribute its equality.
fn start(item: &Item, syntax: &Declaration, yielded: &TokenStream) -> TokenStream {
    let (Item { class, key, .. }, span) = (item, blame(&syntax.result));
    let body = match &syntax.start {
        Some(start) => quote!(#start),
        None if syntax.kind == AttributeKind::Collection => {
            quote_spanned!(span=> <#yielded as ::core::default::Default>::default())
        }
        None => return quote!(),
    };
    let params: Vec<_> = syntax.params.iter().map(|(name, _)| (name.clone(), None)).collect();
    let equation = definition::run(item, None, &params, body);
    let circular = syntax.is_circular.then(|| {
        let equal = quote_spanned!(span=> <#yielded as ::core::cmp::PartialEq>::eq(old, new));
        quote! {
            impl #Rt::Circular for __Sig {
                #[inline]
                fn equal<'t>(old: &Self::Yield<'t>, new: &Self::Yield<'t>) -> ::core::primitive::bool {
                    #equal
                }
            }
        }
    });
    quote! {
        impl #Rt::Head<#key> for #class {
            type Sig = __Sig;
        }
        #equation #circular
    }
}
