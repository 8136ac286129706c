//! Expands the macros in place. The user's tokens keep their spans, so errors land in the user's file.

mod declaration;
mod definition;
mod derive;
mod signature;
pub(crate) mod types;

use std::collections::BTreeMap;

use ag_core::plan::signatures;
use ag_core::syntax::aspect::{self, Item, ItemKind};
use ag_core::syntax::modules;
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Meta, Token};

use self::definition::Types;
pub use self::derive::derive_value;
use crate::Rt;
use crate::site::{self, Crate};

/// The attributes that apply to the user's code in an item.
const LINTS: &[&str] = &["allow", "expect", "warn", "deny", "forbid"];

/// `grammar!`: includes what the build script wove for this call.
pub fn grammar(arguments: TokenStream) -> TokenStream {
    let include = modules::grammar_files(arguments).and_then(|files| {
        let first = files.first().ok_or_else(|| Error::new(Span::call_site(), "expected a file, as in `grammar!(\"lang.ast\")`"))?;
        let file = site::answer(first.span()).or_else(|| site::written(Crate::current().file_for_arguments(&files)));
        let message = "this grammar has not been woven: `build.rs` must call `ag_codegen::build()`, and reach this \
                       call through `mod` declarations; after adding a new kind of target, save `build.rs` again";
        let path = format!("/{}/{}", site::FOLDER, file.ok_or_else(|| Error::new(first.span(), message))?);
        Ok(quote!(::core::include!(::core::concat!(::core::env!("OUT_DIR"), #path));))
    });
    include.unwrap_or_else(Error::into_compile_error)
}

/// `aspect!`: writes the types of each declaration, and the body of each equation, contribution and rule.
pub fn aspect(tokens: TokenStream) -> TokenStream {
    let block = aspect::parse(tokens);
    // Each method call searches every `impl` of its class, so there are few.
    let mut classes = BTreeMap::<String, (&Ident, Expansion)>::new();
    let origins = signatures::origins(&block, |item| site::answer(item.name.span()).is_some());
    for (item, &origin) in block.items.iter().zip(&origins) {
        // A class that is named only under a `cfg` may not be there.
        let (cfgs, lints) = (attributes(item, &["cfg"]), attributes(item, LINTS));
        let group = format!("{} {cfgs} {lints}", item.class);
        let (_, out) = classes
            .entry(group)
            .or_insert_with(|| (&item.class, Expansion { cfgs, lints, ..Expansion::default() }));
        match &item.kind {
            ItemKind::Declaration(syntax) => declaration::expand(item, syntax, origin, out),
            ItemKind::Equation(syntax) => {
                let types = origin.map_or_else(|| Types::woven(item), Types::of);
                out.bodies.extend(definition::equation(item, syntax, &types));
            }
            ItemKind::Contribution(syntax) => out.bodies.extend(definition::contribution(item, syntax)),
            ItemKind::Rule(syntax) => out.bodies.extend(definition::rule(item, syntax)),
            ItemKind::Interface(others) | ItemKind::Implements(others) => {
                // They are named, so that their imports are used and an editor can follow them.
                let (class, cfgs) = (&item.class, &out.cfgs);
                out.items.extend(quote!(#cfgs const _: ::core::option::Option<(&#class, #(&#others,)*)> = ::core::option::Option::None;));
            }
        }
    }
    let classes = classes.into_values().map(|(class, Expansion { cfgs, lints, items, accessors, bodies })| {
        let accessors = (!accessors.is_empty()).then(|| quote!(#cfgs #[allow(dead_code, clippy::all, clippy::pedantic)] impl #class { #accessors }));
        // The braces of a body are its syntax, and `|| overridden()` reads as a call.
        let bodies = (!bodies.is_empty()).then(|| quote!(#cfgs #[allow(dead_code, unused_braces, clippy::redundant_closure)] #lints impl #class { #bodies }));
        quote!(#items #accessors #bodies)
    });
    let is_woven = signatures::fingerprints(&block, &origins).into_iter().map(|(item, hash)| {
        let (cfgs, class) = (attributes(item, &["cfg"]), &item.class);
        quote!(#cfgs #Rt::is_woven::<#class, #hash>();)
    });
    let errors = block.errors.iter().map(Error::to_compile_error);
    quote! {
        #[allow(non_local_definitions)]
        const _: () = {
            use #Rt::{Lacks as _, NotNode as _};
            #(#classes)*
            #(#is_woven)*
        };
        #(#errors)*
    }
}

/// What a block has for one class, under the same attributes.
#[derive(Default)]
struct Expansion {
    cfgs: TokenStream,
    lints: TokenStream,
    items: TokenStream,
    /// Methods, without and with the user's code.
    accessors: TokenStream,
    bodies: TokenStream,
}

/// The attributes of `item` that have one of these names, as they are or in a `cfg_attr`.
fn attributes(item: &Item, names: &[&str]) -> TokenStream {
    let is_wanted = |meta: &Meta| names.iter().any(|name| meta.path().is_ident(name));
    let pick = |attr: &Attribute| {
        if !attr.path().is_ident("cfg_attr") {
            return is_wanted(&attr.meta).then(|| quote!(#attr));
        }
        let mut parts =
            attr.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated).ok()?.into_iter();
        let (condition, wanted) = (parts.next(), Vec::from_iter(parts.filter(is_wanted)));
        (!wanted.is_empty()).then(|| quote!(#[cfg_attr(#condition, #(#wanted),*)]))
    };
    item.attrs.iter().filter_map(pick).collect()
}
