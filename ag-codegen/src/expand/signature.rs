//! Tells the runtime the types of a declaration, and how each is passed.

use ag_core::syntax::aspect::{Caching, Declaration, Item, OnCycle};
use ag_core::syntax::grammar::Count;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{GenericArgument, Lifetime, PathArguments, Type};

use super::definition::Types;
use super::types::{Passing, blame, in_tree, passing, shape};
use crate::Rt;
use crate::symbols::nested;

/// The types of a declaration, in which nodes live for `'t`.
pub(super) struct Signature<'d> {
    syntax: &'d Declaration,
    params: Vec<Type>,
    pub result: Type,
}

impl<'d> Signature<'d> {
    pub fn new(class: &Ident, syntax: &'d Declaration) -> Self {
        let mut result = in_tree(&syntax.result, class);
        // The type of a list NTA may leave out its lifetime.
        if let (Some((Count::List, _)), Type::Path(path)) = (&syntax.nta, &mut result)
            && let Some(PathArguments::AngleBracketed(list)) =
                path.path.segments.last_mut().map(|it| &mut it.arguments)
            && !matches!(list.args.first(), Some(GenericArgument::Lifetime(_)))
        {
            list.args.insert(0, GenericArgument::Lifetime(Lifetime::new("'t", Span::call_site())));
        }
        Self { syntax, params: syntax.params.iter().map(|(_, ty)| in_tree(ty, class)).collect(), result }
    }

    /// The types of the accessor's parameters. A reference that is not part of a value lives for `'__a`.
    pub fn public(&self) -> impl Iterator<Item = TokenStream> {
        self.params.iter().map(|ty| self.public_type(ty))
    }

    fn public_type(&self, ty: &Type) -> TokenStream {
        match (passing(ty), ty) {
            (_, Type::Reference(syn::TypeReference { mutability: Some(_), elem, .. }))
                if self.is_uncached() =>
            {
                quote!(&'__a mut #elem)
            }
            (Passing::Value, _) => quote!(#ty),
            (
                Passing::Text(data)
                | Passing::Slice(data, _)
                | Passing::Data(data)
                | Passing::NodeOrData(data),
                _,
            ) => quote!(&'__a #data),
        }
    }

    fn is_uncached(&self) -> bool {
        self.syntax.caching == Caching::Uncached
    }

    /// The types for a body. Where they depend on what is a node, they are those of the declaration `first`.
    pub fn for_body(&self, first: &Item) -> Types {
        let is_open = |ty: &Type| matches!(passing(ty), Passing::NodeOrData(_));
        let projected = Types::projected(&first.class, first.key);
        Types {
            args: if self.params.iter().any(is_open) { projected.args } else { self.args() },
            yielded: if is_open(&self.result) { projected.yielded } else { self.yielded() },
        }
    }

    fn args(&self) -> TokenStream {
        nested(self.params.iter().map(|ty| match passing(ty) {
            Passing::NodeOrData(named) => if_node(named, &quote!(&'t #named), &self.public_type(ty)),
            _ => self.public_type(ty),
        }))
    }

    fn yielded(&self) -> TokenStream {
        let result = &self.result;
        match passing(result) {
            _ if self.syntax.nta.is_some() => quote!(<#result as #Rt::Nodes<'t>>::Built),
            _ if self.is_uncached() => quote!(#result),
            Passing::Value => quote!(#result),
            Passing::Text(_) => quote!(::std::string::String),
            Passing::Slice(_, element) => quote!(::std::vec::Vec<#element>),
            Passing::Data(data) => quote!(#data),
            Passing::NodeOrData(named) => if_node(named, &quote!(#result), &quote!(#named)),
        }
    }

    /// The impls for the declaration `item`.
    pub fn declare(&self, Item { class, key, .. }: &Item, cfgs: &TokenStream) -> TokenStream {
        let (args, yielded, result) = (self.args(), self.yielded(), &self.result);
        let (ways, delivery, checked) =
            (nested(self.params.iter().map(|ty| self.way(ty))), self.delivery(), self.checked(*key));
        quote! {
            #cfgs
            impl<'t: '__a, '__a> #Rt::Typed<'t, '__a, #key> for #class {
                type Args = #args;
                type Yield = #yielded;
            }
            #cfgs
            impl<'t: '__a, '__a> #Rt::Declares<'t, '__a, #key> for #class {
                type Out = #result;
                type Parameters = #ways;
                type Result = #delivery;
                const TYPES: #Rt::Types = #checked;
            }
        }
    }

    /// The runtime's type for the way of an argument to the equation.
    fn way(&self, ty: &Type) -> TokenStream {
        let (public, shape) = (self.public_type(ty), |ty| shape(ty, &[]));
        let (way, shape) = match passing(ty) {
            Passing::Value => (quote!(ByValue), shape(ty)),
            Passing::Text(_) => return quote!(#Rt::ByText<#public>),
            Passing::Slice(data, _) | Passing::Data(data) => (quote!(ByRef), shape(data)),
            Passing::NodeOrData(named) => {
                return if_node(
                    named,
                    &quote!(#Rt::ByNode<&'t #named>),
                    &quote!(#Rt::ByRef<#public, #Rt::Plain>),
                );
            }
        };
        quote!(#Rt::#way<#public, #shape>)
    }

    /// The same for the way of the result to a reader.
    fn delivery(&self) -> TokenStream {
        let result = &self.result;
        let by_value = || {
            let shape = shape(result, &[]);
            quote!(#Rt::ByValue<#result, #shape>)
        };
        let lent = |owned: TokenStream, data: &Type| {
            let shape = shape(data, &[]);
            quote!(#Rt::Lent<#result, #owned, #shape>)
        };
        match passing(result) {
            _ if self.syntax.nta.is_some() => quote!(#Rt::Grown<'t, #result>),
            _ if self.is_uncached() => by_value(),
            Passing::Value => by_value(),
            Passing::Text(data) | Passing::Slice(data, _) | Passing::Data(data) => lent(self.yielded(), data),
            Passing::NodeOrData(named) => if_node(named, &by_value(), &lent(quote!(#named), named)),
        }
    }

    /// The constant that checks the types. Each fault is blamed on the parameters or on the result.
    fn checked(&self, key: u64) -> TokenStream {
        let (syntax, result, none) = (self.syntax, &self.result, quote!(::core::option::Option::None));
        let part = |name: &str, of: &str, blamed: &Type| {
            let (name, of) = (Ident::new(name, blame(blamed)), Ident::new(of, blame(blamed)));
            quote_spanned!(blame(blamed)=> <Self as ::ag_runtime::__private::#of<'t, '__a, #key>>::#name)
        };
        let on_params = syntax.params.first().map_or(&syntax.result, |(_, ty)| ty);
        let (params, delivery) =
            (part("Parameters", "Declares", on_params), part("Result", "Declares", &syntax.result));
        let (args, yielded) = (part("Args", "Typed", on_params), part("Yield", "Typed", &syntax.result));
        let make = if self.is_uncached() { quote!(uncached) } else { quote!(cached) };
        let equal = match syntax.cycle {
            _ if self.is_uncached() => quote!(#Rt::Probe::<#args>::SAME),
            OnCycle::Iterates if syntax.nta.is_none() => quote!(#Rt::equality::<#yielded>()),
            OnCycle::FallsBack => quote!(#Rt::Ops::<#yielded>::EQ),
            _ => none.clone(),
        };
        let debug = if syntax.params.is_empty() { quote!(#Rt::Ops::<#result>::DEBUG) } else { none };
        quote!(#Rt::Types::#make::<#params, #delivery>(&#Rt::Shared::#make::<#params, #delivery>(#debug, #equal)))
    }
}

/// The type `node` if `named` is a class, and else `data`.
fn if_node(named: &Type, node: &TokenStream, data: &TokenStream) -> TokenStream {
    quote!(#Rt::IfNode<{ <#named>::__IS_NODE }, #node, #data>)
}
