//! An equation, a contribution or a rule becomes methods round the user's tokens.

use ag_core::plan::signatures::Origin;
use ag_core::syntax::aspect::{Contribution, Equation, Gift, Item, Operand, Rule, is_call};
use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::{format_ident, quote, quote_spanned};
use syn::Type;

use super::signature::Signature;
use super::types::blame;
use crate::Rt;
use crate::symbols::{Symbol, nested};

/// The types of a body's arguments and result.
pub(super) struct Types {
    pub args: TokenStream,
    pub yielded: TokenStream,
}

impl Types {
    /// As the woven code gives them to the class of `item`.
    pub fn woven(item: &Item) -> Self {
        Self::projected(&quote!(Self), item.declaration_key())
    }

    pub fn of(Origin { first, syntax }: Origin<'_>) -> Self {
        Signature::new(&first.class, syntax).for_body(first)
    }

    pub fn projected(class: &impl quote::ToTokens, key: u64) -> Self {
        Self {
            args: quote!(#Rt::Args<'t, '__a, #class, #key>),
            yielded: quote!(#Rt::Yield<'t, #class, #key>),
        }
    }
}

pub(super) fn equation(item: &Item, syntax: &Equation, types: &Types) -> TokenStream {
    let passed_index = syntax.takes_index().then(|| quote!(__index));
    let (mut prelude, mut code) = (TokenStream::new(), syntax.body.clone());
    for (function, symbol, index) in
        [("overridden", Symbol::Overridden, None), ("refined", Symbol::Refined, passed_index)]
    {
        let (bare, given): (Vec<_>, Vec<_>) =
            syntax.calls(function).into_iter().partition(|it| it.stream().is_empty());
        if !given.is_empty() {
            let names = (0..syntax.params.len()).map(|position| format_ident!("__{position}"));
            let (name, symbol, arguments) =
                (format_ident!("{function}"), symbol.of(item), nested(names.clone()));
            prelude.extend(quote!(let #name = |#(#names),*| Self::#symbol(self, #arguments, #index);));
        }
        // Called with no arguments, it passes on the equation's own. That is another closure.
        if !bare.is_empty() {
            let (name, symbol) = (format_ident!("__{function}"), symbol.of(item));
            prelude.extend(quote!(let #name = || Self::#symbol(self, __args, #index);));
            code = rename_bare_calls(&code, function);
        }
    }
    let index = syntax.child.as_ref().filter(|_| syntax.takes_index()).map(|child| child.index.as_ref());
    body(item, types, &syntax.params, index, quote!(#prelude #code))
}

/// Turns each `function()` into `__function()`.
fn rename_bare_calls(group: &Group, function: &str) -> Group {
    let mut tokens = Vec::from_iter(group.stream());
    for at in 0..tokens.len() {
        let TokenTree::Group(inner) = &tokens[at] else { continue };
        if is_call(&tokens, at, function) && inner.stream().is_empty() {
            tokens[at - 1] = Ident::new(&format!("__{function}"), tokens[at - 1].span()).into();
        } else {
            tokens[at] = rename_bare_calls(inner, function).into();
        }
    }
    let mut renamed = Group::new(group.delimiter(), tokens.into_iter().collect());
    renamed.set_span(group.span());
    renamed
}

/// The method that runs `code` with the parameters in scope. It may take an index, which may have a name.
pub(super) fn body(
    item: &Item,
    Types { args, yielded }: &Types,
    params: &[(Ident, Option<Type>)],
    index: Option<Option<&Ident>>,
    code: TokenStream,
) -> TokenStream {
    let (name, inline) = (Symbol::Body.of(item), crate::inline_when_optimising());
    let named = index.flatten().map(|index| quote!(let #index = __index; let _ = #index;));
    let index = index.map(|_| quote!(__index: ::core::primitive::usize));
    if params.is_empty() {
        return quote! {
            #inline
            pub(crate) fn #name<'t>(&'t self, __args: (), #index) -> #yielded { #named #code }
        };
    }
    // Allowing the lint would not do: rustc still searches the crate for what an unused name could have meant.
    let used = params.iter().map(|(name, _)| name).filter(|name| *name != "_");
    let names = nested(params.iter().map(|(name, _)| name));
    let types = nested(params.iter().map(|(_, ty)| ty.as_ref().map_or(quote!(_), |ty| quote!(#ty))));
    quote! {
        #inline
        pub(crate) fn #name<'t: '__a, '__a>(&'t self, __args: #args, #index) -> #yielded {
            #named
            let #names: #types = __args;
            #(let _ = #used;)*
            #code
        }
    }
}

pub(super) fn contribution(item: &Item, syntax: &Contribution) -> TokenStream {
    let (host, key) = (&syntax.host, item.declaration_key());
    let targets = syntax.target.as_ref().map(|Operand { is_each, tokens }| {
        let take = Ident::new(if *is_each { "each" } else { "one" }, blame(tokens));
        let signature = quote!(<'t>(&'t self, mut __targets: #Rt::Targets<'_, 't, #host>));
        method(item, Symbol::Targets, &signature, &quote!(__targets.#take(#tokens);))
    });
    let collection = quote!(<'t>(&'t self, __collection: &mut #Rt::Yield<'t, #host, #key>));
    let (signature, code) = match &syntax.gift {
        Gift::Nta(name, arguments) => (
            quote!(<'t>(&'t self, __ntas: &mut #Rt::Ntas<'t>)),
            quote!(let _: &#host; __ntas.add(self.#name #arguments);),
        ),
        Gift::Value(Operand { is_each: true, tokens }) => (
            collection,
            quote_spanned! {blame(tokens)=>
                for __item in ::core::iter::IntoIterator::into_iter(#tokens) {
                    use #Rt::AsItIs as _;
                    let __item = #Rt::Item::new(__collection, __item).element();
                    #Rt::Adder::new(__collection).put(__item);
                }
            },
        ),
        Gift::Value(Operand { tokens, .. }) => {
            (collection, quote_spanned!(blame(tokens)=> #Rt::Adder::new(__collection).put(#tokens);))
        }
    };
    let (when, add) =
        (condition(item, syntax.condition.as_ref()), method(item, Symbol::Body, &signature, &code));
    quote!(#when #targets #add)
}

pub(super) fn rule(item: &Item, Rule { condition: when, result, body }: &Rule) -> TokenStream {
    let build = method(item, Symbol::Body, &quote!((&self) -> ::ag_runtime::New<#result>), &quote!(#body));
    let when = condition(item, when.as_ref());
    quote!(#when #build)
}

fn condition(item: &Item, condition: Option<&TokenStream>) -> Option<TokenStream> {
    condition.map(|code| method(item, Symbol::Condition, &quote!((&self) -> ::core::primitive::bool), code))
}

fn method(item: &Item, symbol: Symbol, signature: &TokenStream, code: &TokenStream) -> TokenStream {
    let (name, inline) = (symbol.of(item), crate::inline_when_optimising());
    quote!(#inline pub(crate) fn #name #signature { #code })
}
