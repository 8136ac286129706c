//! The macros of ag. Use them through `ag_runtime`.
#![forbid(unsafe_code)]

use ag_codegen::expand;
use proc_macro::TokenStream;

/// Declares the classes of the grammar in these `.ast`, `.parseq` and `.syntax` files, which are named relative to this file.
///
/// `mod ast { ag_runtime::grammar!("lang.ast"); }` gives `ast` a type for each class, a `Builder`, the
/// module `case` and the enum `attr`; and with a `.syntax` file the module `parse`. The crate's build script must call `ag_codegen::build()`.
#[proc_macro]
pub fn grammar(input: TokenStream) -> TokenStream {
    expand::grammar(input.into()).into()
}

/// Declares attributes (`syn`, `inh`, `coll`), defines them (`eq`, `refine`, `contributes`), and adds
/// interfaces and rewrites.
///
/// The block belongs to the `grammar!` in the nearest enclosing module, or in a direct child of that module.
#[proc_macro]
pub fn aspect(input: TokenStream) -> TokenStream {
    expand::aspect(input.into()).into()
}

/// Lets attributes cache a type that holds nodes.
#[proc_macro_derive(Value)]
pub fn value(input: TokenStream) -> TokenStream {
    expand::derive_value(input.into()).into()
}
