//! Text to syntax. Each reader reports every error that it can find, and looks up no name.

pub mod aspect;
mod ast;
pub mod concrete;
pub mod grammar;
mod java;
pub mod modules;
mod parseq;
pub mod scope;

pub(crate) fn is_sign(token: &proc_macro2::TokenTree, sign: char) -> bool {
    matches!(token, proc_macro2::TokenTree::Punct(punct) if punct.as_char() == sign)
}
