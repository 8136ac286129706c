//! A declaration becomes the accessor, and a signature that tells the runtime its types.

use ag_core::syntax::aspect::{AttributeKind, Caching, Declaration, Item, OnCycle};
use ag_core::syntax::grammar::Count;
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{GenericArgument, PathArguments, Type, parse_quote};

use super::definition::Types;
use super::types::{Passing, blame, in_tree, passing, shape};
use super::{Expansion, definition};
use crate::symbols::{Symbol, nested};
use crate::{Rt, site};

/// `first` is the declaration whose types it uses. Returns those, for its body.
pub(super) fn expand(item: &Item, syntax: &Declaration, first: &Item, out: &mut Expansion) -> Types {
    let (Item { class, name, key, .. }, cfgs) = (item, &out.cfgs);
    let (params, result): (Vec<Type>, _) =
        (syntax.params.iter().map(|(_, ty)| in_tree(ty, class)).collect(), result_type(item, syntax));
    let mut types = Types::projected(&first.class, first.key);
    if syntax.nta.is_none() && matches!(passing(&result), Passing::Value) {
        types.yielded = quote!(#result);
    }
    if syntax.kind == AttributeKind::Inherited && site::answer(name.span()).is_some() {
        // Another aspect declares the same on this class. Its types are named, so that their imports are used.
        out.items.extend(quote!(#cfgs const _: ::core::option::Option<for<'t> fn(&'t #class, #(#params,)* #result)> = ::core::option::Option::None;));
        return types;
    }
    let (public, ways): (Vec<_>, Vec<_>) = params.iter().map(|ty| parameter(ty, syntax.caching)).unzip();
    if std::ptr::eq(item, first) {
        let (ways, delivery, checked) =
            (nested(ways.into_iter()), delivery(&result, syntax), checked(syntax, &result));
        out.items.extend(quote! {
            #cfgs
            impl<'t: '__a, '__a> #Rt::Typed<'t, '__a, #key> for #class {
                type Sig = #Rt::Sig<#ways, #delivery>;
                const TYPES: #Rt::Types = #checked;
            }
        });
    }

    let attrs = item
        .attrs
        .iter()
        .filter(|attr| ["doc", "deprecated", "must_use"].iter().any(|it| attr.path().is_ident(it)));
    let (names, unit) = (syntax.params.iter().map(|(name, _)| name), Symbol::Unit.of(item));
    let (call, arguments) = ((!params.is_empty()).then(|| quote!('__a)), nested(names.clone()));
    out.accessors.extend(quote_spanned! {blame(name)=>
        #(#attrs)*
        #[inline]
        pub fn #name<'t, #call>(&'t self, #(#names: #public),*) -> #result {
            unsafe { Self::#unit.0.read(#Rt::raw(self), #arguments) }
        }
    });
    let start = match &syntax.start {
        Some(start) => quote!(#start),
        None if syntax.kind == AttributeKind::Collection => {
            quote_spanned!(blame(&syntax.result)=> ::core::default::Default::default())
        }
        None => return types,
    };
    let params: Vec<_> = syntax.params.iter().map(|(name, _)| (name.clone(), None)).collect();
    out.bodies.extend(definition::body(item, &types, &params, None, start));
    types
}

/// The type that readers get. That of a list NTA may leave out its lifetime.
fn result_type(item: &Item, syntax: &Declaration) -> Type {
    let mut result = in_tree(&syntax.result, &item.class);
    if let (Some((Count::List, _)), Type::Path(path)) = (&syntax.nta, &mut result)
        && let Some(PathArguments::AngleBracketed(list)) =
            path.path.segments.last_mut().map(|last| &mut last.arguments)
        && !matches!(list.args.first(), Some(GenericArgument::Lifetime(_)))
    {
        list.args.insert(0, parse_quote!('t));
    }
    result
}

/// A parameter's type in the accessor, where a reference that is not part of a value lives for `'__a`, and the
/// runtime's type for its way to the equation.
fn parameter(ty: &Type, caching: Caching) -> (TokenStream, TokenStream) {
    match (passing(ty), ty) {
        (Passing::Value, Type::Reference(syn::TypeReference { mutability: Some(_), elem, .. }))
            if caching == Caching::Uncached =>
        {
            (quote!(&'__a mut #elem), quote!(#Rt::ByValue<&'__a mut #elem, ()>))
        }
        (Passing::Value, _) => (quote!(#ty), by_value(ty)),
        (Passing::Text(text), _) => (quote!(&'__a #text), quote!(#Rt::ByText<&'__a #text>)),
        (Passing::Slice(data, _) | Passing::Data(data), _) => {
            let shape = shape(data, &[]);
            (quote!(&'__a #data), quote!(#Rt::ByRef<&'__a #data, #shape>))
        }
        (Passing::NodeOrData(named), _) => (
            quote!(&'__a #named),
            quote!(#Rt::IfNode<{ <#named>::__IS_NODE }, #Rt::ByNode<&'t #named>, #Rt::ByRef<&'__a #named, #Rt::Plain>>),
        ),
    }
}

/// The runtime's type for the way of the result to a reader.
fn delivery(result: &Type, syntax: &Declaration) -> TokenStream {
    let lent = |owned: TokenStream, data: &Type| {
        let shape = shape(data, &[]);
        quote!(#Rt::Lent<#result, #owned, #shape>)
    };
    match passing(result) {
        _ if syntax.nta.is_some() => quote!(#Rt::Grown<'t, #result>),
        _ if syntax.caching == Caching::Uncached => quote!(#Rt::ByValue<#result, ()>),
        Passing::Value => by_value(result),
        Passing::Text(text) => lent(quote!(::std::string::String), text),
        Passing::Slice(slice, element) => lent(quote!(::std::vec::Vec<#element>), slice),
        Passing::Data(data) => lent(quote!(#data), data),
        Passing::NodeOrData(named) => {
            let data = lent(quote!(#named), named);
            quote!(#Rt::IfNode<{ <#named>::__IS_NODE }, #Rt::ByValue<#result, #Rt::Deep>, #data>)
        }
    }
}

fn by_value(ty: &Type) -> TokenStream {
    let shape = shape(ty, &[]);
    quote!(#Rt::ByValue<#ty, #shape>)
}

/// The constant that checks the types. Each fault is blamed on the parameters or on the result.
fn checked(syntax: &Declaration, result: &Type) -> TokenStream {
    let part = |name: &str, span| {
        let name = syn::Ident::new(name, span);
        quote_spanned!(span=> <Self::Sig as ::ag_runtime::__private::Signature>::#name)
    };
    let (on_params, on_result) =
        (syntax.params.first().map_or(&syntax.result, |(_, ty)| ty), blame(&syntax.result));
    let (params, delivery) = (part("Parameters", blame(on_params)), part("Result", on_result));
    let none = quote!(::core::option::Option::None);
    let (args, yielded) = (part("Args", on_result), part("Yield", on_result));
    let (make, equal) = match syntax.cycle {
        _ if syntax.caching == Caching::Uncached => (quote!(uncached), quote!(#Rt::Probe::<#args>::SAME)),
        OnCycle::Iterates if syntax.nta.is_none() => (quote!(cached), quote!(#Rt::equality::<#yielded>())),
        OnCycle::FallsBack => (quote!(cached), quote!(#Rt::Ops::<#yielded>::EQ)),
        _ => (quote!(cached), none.clone()),
    };
    let debug = if syntax.params.is_empty() { quote!(#Rt::Ops::<#result>::DEBUG) } else { none };
    quote!(#Rt::Types::#make::<#params, #delivery>(&#Rt::Shared::#make::<#params, #delivery>(#debug, #equal)))
}
