//! A declaration becomes the accessor, and a signature that tells the runtime its types.

use ag_core::syntax::aspect::{AttributeKind, Caching, Declaration, Item};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Index, Type, parse_quote};

use super::definition;
use super::types::{Passing, in_tree, passing, shape};
use crate::{Rt, site};

pub(super) fn expand(item: &Item, syntax: &Declaration) -> TokenStream {
    let Item { class, name, key, .. } = item;
    if syntax.kind == AttributeKind::Inherited && site::answer(name.span()).is_some() {
        // Another aspect declares the same on this class. Its types are named, so that their imports are used.
        let types =
            syntax.params.iter().map(|(_, ty)| ty).chain([&syntax.result]).map(|ty| in_tree(ty, class));
        return quote!(type __Repeated<'t> = (&'t #class, #(#types,)*););
    }
    let is_cacheable = syntax.caching != Caching::Uncached;
    let result = in_tree(&syntax.result, class);
    let params: Vec<Param> = (syntax.params.iter().enumerate())
        .map(|(position, (name, ty))| Param::new(name, &in_tree(ty, class), position, is_cacheable))
        .collect();
    let (yielded, cacheable) = if is_cacheable { cacheable(&result) } else { (quote!(#result), quote!()) };
    let (params_type, parameters) = if params.is_empty() {
        (quote!(()), quote!())
    } else {
        (quote!(__Sig), parameters(&params, is_cacheable))
    };
    let accessor = accessor(item, &params, &result);
    let start = start(item, syntax, &yielded);
    quote! {
        use #Rt::{Incomparable as _, NotNode as _};
        pub struct __Sig;
        impl #Rt::Declares<#key> for #class {
            type Sig = __Sig;
        }
        impl #Rt::Signature for __Sig {
            type Host = #class;
            type Params = #params_type;
            type Yield<'t> = #yielded;
            type Out<'t> = #result;
        }
        #cacheable #parameters #accessor #start
    }
}

/// A span for generated code that rustc should blame on `ty`, and lints should leave alone.
fn blame(ty: &Type) -> Span {
    Span::call_site().located_at(ty.span())
}

fn accessor(item: &Item, params: &[Param], result: &Type) -> TokenStream {
    let Item { class, name, key, .. } = item;
    let attrs = item
        .attrs
        .iter()
        .filter(|attr| ["doc", "deprecated", "must_use"].iter().any(|it| attr.path().is_ident(it)));
    let (names, types): (Vec<_>, Vec<_>) = params.iter().map(|param| (&param.name, &param.public)).unzip();
    let arguments = params.iter().map(|param| &param.admit);
    let label = (!params.is_empty()).then(|| quote!(let __label = <Self as #Rt::Read<#key>>::LABEL;));
    quote! {
        impl #class {
            #(#attrs)*
            #[inline]
            #[allow(dead_code, clippy::all, clippy::pedantic)]
            pub fn #name<'t>(&'t self, #(#names: #types),*) -> #result {
                #label
                <Self as #Rt::Read<#key>>::read(self, (#(#arguments,)*))
            }
        }
    }
}

/// What the equations yield, and how readers get at it in a cache.
fn cacheable(result: &Type) -> (TokenStream, TokenStream) {
    let (yielded, checked, is_copied): (TokenStream, Option<Type>, _) = match passing(result) {
        Passing::Value => (quote!(#result), Some(result.clone()), quote!(true)),
        Passing::Text => (quote!(::std::string::String), None, quote!(false)),
        Passing::Slice(element) => {
            let vector: Type = parse_quote!(::std::vec::Vec<#element>);
            (quote!(#vector), Some(vector), quote!(false))
        }
        Passing::Data(data) => (quote!(#data), Some(data.clone()), quote!(false)),
        // With no lifetime to name, it is a node or plain data.
        Passing::NodeOrData(named, is_node) => {
            (quote!(<#is_node as #Rt::Choose<#result, #named>>::Chosen), None, quote!(<#named>::__IS_NODE))
        }
    };
    let check = checked.map(|ty| assert_value(&quote!(#ty), &ty));
    let lent = match passing(result) {
        Passing::Value => quote_spanned!(blame(result)=> <#result as #Rt::Copied>::copied(value)),
        _ => quote!(value),
    };
    let code = quote! {
        unsafe impl #Rt::Cacheable for __Sig {
            const COPIED: ::core::primitive::bool = #is_copied;
            #[inline(always)]
            fn lend<'t>(value: &'t Self::Yield<'t>) -> Self::Out<'t> {
                #check
                #lent
            }
        }
    };
    (yielded, code)
}

/// Checks that a cache may hold `kept`, which has the parts of `written`.
fn assert_value(kept: &TokenStream, written: &Type) -> TokenStream {
    let shape = shape(written, &[]);
    quote_spanned!(blame(written)=> #Rt::assert_value::<#kept, #shape>();)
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

/// One parameter on its way from the accessor to the equation, and into a cache's key.
struct Param {
    name: Ident,
    span: Span,
    /// Its type in the accessor.
    public: TokenStream,
    /// The argument for the equation, after checking its tree; and the type of that.
    admit: TokenStream,
    argument: TokenStream,
    /// Its type in a key; the key from `args`; the argument from `key`.
    kept: TokenStream,
    own: TokenStream,
    borrow: TokenStream,
}

impl Param {
    fn new(name: &Ident, ty: &Type, position: usize, is_cacheable: bool) -> Self {
        let (span, at) = (blame(ty), Index::from(position));
        let checked = |reference: TokenStream, ty: &Type| {
            let shape = shape(ty, &[]);
            let check = is_cacheable.then(
                || quote_spanned!(span=> #Rt::admit::<#ty, #shape>(#reference, #Rt::raw(self), __label);),
            );
            quote!({ #check #name })
        };
        let by_reference = |data: &Type| {
            let kept = quote_spanned!(span=> <#data as ::std::borrow::ToOwned>::Owned);
            let check = assert_value(&kept, data);
            let own = quote_spanned!(span=> { #check <#data as ::std::borrow::ToOwned>::to_owned(args.#at) });
            let borrow = quote!(<#kept as ::core::borrow::Borrow<#data>>::borrow(&key.#at));
            [quote!(&#data), checked(quote!(#name), data), quote!(&'__a #data), kept, own, borrow]
        };
        let [public, admit, argument, kept, own, borrow] = match (passing(ty), ty) {
            (Passing::Value, Type::Reference(syn::TypeReference { mutability: Some(_), elem, .. }))
                if !is_cacheable =>
            {
                [quote!(&mut #elem), quote!(#name), quote!(&'__a mut #elem), quote!(), quote!(), quote!()]
            }
            (Passing::Value, _) => {
                let copy = |of: TokenStream| quote_spanned!(span=> <#ty as #Rt::Copied>::copied(&#of.#at));
                [
                    quote!(#ty),
                    checked(quote!(&#name), ty),
                    quote!(#ty),
                    quote!(#ty),
                    copy(quote!(args)),
                    copy(quote!(key)),
                ]
            }
            (Passing::Text, _) => {
                let (text, own) = (quote!(::core::primitive::str), quote!(#Rt::SmolStr::new(args.#at)));
                [
                    quote!(&#text),
                    quote!(#name),
                    quote!(&'__a #text),
                    quote!(#Rt::SmolStr),
                    own,
                    quote!(key.#at.as_str()),
                ]
            }
            (Passing::Slice(element), _) => by_reference(&parse_quote!([#element])),
            (Passing::Data(data), _) => by_reference(data),
            (Passing::NodeOrData(named, is_node), _) => [
                quote!(&#named),
                quote!(<#is_node>::admit(#name, #Rt::raw(self), __label)),
                quote!(<#is_node as #Rt::Choose<&'t #named, &'__a #named>>::Chosen),
                quote_spanned!(span=> <#is_node as #Rt::Keep<'t, #named>>::Kept),
                quote_spanned!(span=> <#is_node>::own::<#named>(args.#at)),
                quote_spanned!(span=> <#is_node>::borrow::<#named>(&key.#at)),
            ],
        };
        Self { name: name.clone(), span, public, admit, argument, kept, own, borrow }
    }
}

fn parameters(params: &[Param], is_cacheable: bool) -> TokenStream {
    let arguments = params.iter().map(|param| &param.argument);
    let keyed = is_cacheable.then(|| {
        let (kept, own, borrow) =
            (params.iter().map(|it| &it.kept), params.iter().map(|it| &it.own), params.iter().map(|it| &it.borrow));
        let (hashes, matches): (Vec<_>, Vec<_>) = (params.iter().enumerate())
            .map(|(position, Param { span, argument, .. })| {
                let at = Index::from(position);
                (
                    quote_spanned!(*span=> <#argument as ::core::hash::Hash>::hash(&args.#at, hasher);),
                    quote_spanned!(*span=> key.#at == args.#at),
                )
            })
            .unzip();
        quote! {
            unsafe impl #Rt::Keyed for __Sig {
                type Key<'t> = (#(#kept,)*);
                #[inline]
                fn key<'t: '__a, '__a>(args: &Self::Args<'t, '__a>) -> Self::Key<'t> {
                    (#(#own,)*)
                }
                #[inline]
                fn args<'t: '__a, '__a>(key: &'__a Self::Key<'t>) -> Self::Args<'t, '__a> {
                    (#(#borrow,)*)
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
    });
    quote! {
        impl #Rt::Parameters for __Sig {
            type Args<'t: '__a, '__a> = (#(#arguments,)*);
            fn comparer<'t: '__a, '__a>() -> ::core::option::Option<#Rt::Comparer<Self::Args<'t, '__a>>> {
                #Rt::Probe::<Self::Args<'t, '__a>>(::core::marker::PhantomData).comparer()
            }
        }
        #keyed
    }
}
