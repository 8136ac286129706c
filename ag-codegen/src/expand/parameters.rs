//! The way of each argument from the accessor to the equation, and into a cache's key.

use ag_core::syntax::aspect::Caching;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Index, Type, parse_quote};

use super::types::{Kept, Passing, blame, passing};
use crate::Rt;

pub(super) struct Param {
    pub name: Ident,
    /// Its type in the accessor, where a reference that is not part of a value lives for `'__a`.
    pub public: TokenStream,
    /// The argument for the equation, after `__check` has seen its nodes.
    pub admit: TokenStream,
    /// The type of that.
    argument: TokenStream,
    kept: Kept,
    /// The functions from a reference to the argument to the key, and back.
    own: TokenStream,
    borrow: TokenStream,
    span: Span,
}

impl Param {
    pub fn new(name: &Ident, ty: &Type, caching: Caching) -> Self {
        let span = blame(ty);
        let checked = |reference: TokenStream, ty: &Type| {
            let check = Kept::of(ty).check();
            let check = (caching != Caching::Uncached).then(|| quote!(#check(#reference, __check);));
            quote!({ #check #name })
        };
        let by_reference = |data: &Type| {
            let kept = Kept::shaped(quote_spanned!(span=> <#data as ::std::borrow::ToOwned>::Owned), data);
            let (own, borrow) =
                (quote!(#Rt::IsNode::<false>::own::<#data>), quote!(#Rt::IsNode::<false>::borrow::<#data>));
            (quote!(&'__a #data), checked(quote!(#name), data), quote!(&'__a #data), kept, own, borrow)
        };
        let (public, admit, argument, kept, own, borrow) = match (passing(ty), ty) {
            (Passing::Value, Type::Reference(syn::TypeReference { mutability: Some(_), elem, .. }))
                if caching == Caching::Uncached =>
            {
                (
                    quote!(&'__a mut #elem),
                    quote!(#name),
                    quote!(&'__a mut #elem),
                    Kept::of(ty),
                    quote!(),
                    quote!(),
                )
            }
            (Passing::Value, _) => {
                let copy = quote_spanned!(span=> <#ty as #Rt::Copied>::copied);
                (quote!(#ty), checked(quote!(&#name), ty), quote!(#ty), Kept::of(ty), copy.clone(), copy)
            }
            (Passing::Text, _) => {
                let (text, kept) = (quote!(::core::primitive::str), Kept::of(&parse_quote!(#Rt::SmolStr)));
                (
                    quote!(&'__a #text),
                    quote!(#name),
                    quote!(&'__a #text),
                    kept,
                    quote!(#Rt::SmolStr::new),
                    quote!(#Rt::SmolStr::as_str),
                )
            }
            (Passing::Slice(element), _) => by_reference(&parse_quote!([#element])),
            (Passing::Data(data), _) => by_reference(data),
            (Passing::NodeOrData(named, is_node), _) => (
                quote!(&'__a #named),
                quote!(<#is_node>::admit(#name, __check)),
                quote!(<#is_node as #Rt::Choose<&'t #named, &'__a #named>>::Chosen),
                Kept::node_or_plain(
                    quote_spanned!(span=> <#is_node as #Rt::Keep<'t, #named>>::Kept),
                    &is_node,
                    named,
                ),
                quote_spanned!(span=> <#is_node>::own::<#named>),
                quote_spanned!(span=> <#is_node>::borrow::<#named>),
            ),
        };
        Self { name: name.clone(), public, admit, argument, kept, own, borrow, span }
    }
}

/// Makes `__Sig` a parameter list, and unless it is `uncached` a key.
pub(super) fn impls(params: &[Param], caching: Caching) -> TokenStream {
    let arguments = params.iter().map(|param| &param.argument);
    let keyed = (caching != Caching::Uncached).then(|| keyed(params));
    let types = params.iter().enumerate().map(|(position, Param { public, .. })| {
        quote!(impl #Rt::HasParam<#position> for __Sig { type Type<'t: '__a, '__a> = #public; })
    });
    quote! {
        #(#types)*
        impl #Rt::Parameters for __Sig {
            type Args<'t: '__a, '__a> = (#(#arguments,)*);
            fn comparer<'t: '__a, '__a>() -> ::core::option::Option<#Rt::Comparer<Self::Args<'t, '__a>>> {
                #Rt::Probe::<Self::Args<'t, '__a>>(::core::marker::PhantomData).comparer()
            }
        }
        #keyed
    }
}

fn keyed(params: &[Param]) -> TokenStream {
    let at: Vec<Index> = (0..params.len()).map(Index::from).collect();
    let (kept, checks): (Vec<_>, Vec<_>) =
        params.iter().map(|param| (&param.kept.ty, param.kept.check())).unzip();
    let (own, borrow) = (params.iter().map(|param| &param.own), params.iter().map(|param| &param.borrow));
    let (hashes, matches): (Vec<_>, Vec<_>) = (params.iter().zip(&at))
        .map(|(Param { span, argument, .. }, at)| {
            let hash = quote_spanned!(*span=> <#argument as ::core::hash::Hash>::hash(&args.#at, hasher););
            (hash, quote_spanned!(*span=> key.#at == args.#at))
        })
        .unzip();
    let data = Kept::data(&quote!(__KeyData), params.iter().map(|param| &param.kept));
    quote! {
        #data
        unsafe impl #Rt::Keyed for __Sig {
            type Key<'t> = (#(#kept,)*);
            type Data<'t> = __KeyData<'t>;
            #[inline]
            fn key<'t: '__a, '__a>(args: &Self::Args<'t, '__a>, check: #Rt::Check<'_>) -> Self::Key<'t> {
                let key: Self::Key<'t> = (#(#own(&args.#at),)*);
                #(#checks(&key.#at, check);)*
                key
            }
            #[inline]
            fn args<'t: '__a, '__a>(key: &'__a Self::Key<'t>) -> Self::Args<'t, '__a> {
                (#(#borrow(&key.#at),)*)
            }
            #[inline]
            fn hash<'t: '__a, '__a>(args: &Self::Args<'t, '__a>, hasher: &mut #Rt::FxHasher) {
                #(#hashes)*
            }
            #[inline]
            fn matches<'t: '__a, '__a>(key: &Self::Key<'t>, args: &Self::Args<'t, '__a>) -> ::core::primitive::bool {
                let key = <Self as #Rt::Keyed>::args(key);
                #(#matches)&&*
            }
        }
    }
}
