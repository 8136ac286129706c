//! Weaves a crate's grammars and aspects. Call [`build`] from `fn main` in `build.rs`:
//!
//! ```no_run
//! ag_codegen::build();
//! ```
#![forbid(unsafe_code)]

mod build;
mod emit;
#[doc(hidden)]
pub mod expand;
mod site;
mod symbols;

pub use crate::build::build;
#[doc(hidden)]
pub use crate::build::{BuildError, Checker, Report, Target, Unreadable, Woven, weave};

/// Where generated code finds the runtime's internals.
struct Rt;

impl quote::ToTokens for Rt {
    fn to_tokens(&self, tokens: &mut proc_macro2::TokenStream) {
        tokens.extend(quote::quote!(::ag_runtime::__private));
    }
}

/// Forced inlining makes the frames of a debug build large, and so its chains of dependencies short.
fn inline_when_optimising() -> proc_macro2::TokenStream {
    quote::quote!(#[cfg_attr(not(debug_assertions), inline(always))])
}
