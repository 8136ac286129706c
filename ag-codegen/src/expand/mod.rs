//! Expands the macros in place. The user's tokens keep their spans, so errors land in the user's file.

mod declaration;
mod definition;
mod derive;
mod parameters;
mod types;

use ag_core::syntax::aspect::{self, Item, ItemKind};
use ag_core::syntax::modules;
use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{Attribute, Error};

pub use self::derive::derive_value;
use crate::site::{self, Crate};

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

/// `aspect!`: writes the types of each declaration, and the body of each equation and contribution.
pub fn aspect(tokens: TokenStream) -> TokenStream {
    let block = aspect::parse(tokens);
    let items = block.items.iter().map(|item| {
        let code = match &item.kind {
            ItemKind::Declaration(syntax) => declaration::expand(item, syntax),
            ItemKind::Equation(syntax) => definition::equation(item, syntax),
            ItemKind::Contribution(syntax) => definition::contribution(item, syntax),
        };
        let cfgs = item.attrs.iter().filter(|attr| attr.path().is_ident("cfg"));
        quote!(#(#cfgs)* #[allow(non_local_definitions)] const _: () = { #code };)
    });
    items.chain(block.errors.iter().map(Error::to_compile_error)).collect()
}

/// The attributes that apply to the user's code in an item.
fn lints(item: &Item) -> impl Iterator<Item = &Attribute> {
    item.attrs
        .iter()
        .filter(|attr| ["allow", "expect", "warn", "deny"].iter().any(|name| attr.path().is_ident(name)))
}
