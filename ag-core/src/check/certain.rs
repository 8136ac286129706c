//! Finds the calls on `self` that a body makes whatever happens.
//!
//! It reads from the start, and gives up at the first token that could make what follows conditional or lazy.

use std::ops::ControlFlow;

use proc_macro2::{Delimiter, Ident, Spacing, TokenStream, TokenTree};

const STOPS: &[&str] =
    &["async", "break", "const", "continue", "else", "fn", "impl", "loop", "move", "return", "static"];

/// `self.first()`, and perhaps `.second()` after it.
pub(super) struct Call {
    pub first: Ident,
    pub second: Option<Ident>,
}

pub(super) fn calls(body: TokenStream) -> Vec<Call> {
    let mut calls = Vec::new();
    _ = scan(body, &mut calls);
    calls
}

fn scan(tokens: TokenStream, calls: &mut Vec<Call>) -> ControlFlow<()> {
    let tokens = Vec::from_iter(tokens);
    for (at, token) in tokens.iter().enumerate() {
        match token {
            TokenTree::Ident(word) if word == "self" => {
                calls.extend(
                    method(&tokens[at + 1..]).map(|first| Call { first, second: method(&tokens[at + 4..]) }),
                );
            }
            TokenTree::Ident(word) if STOPS.iter().any(|stop| word == stop) => return ControlFlow::Break(()),
            TokenTree::Punct(sign) => match (sign.as_char(), sign.spacing(), &tokens[..at]) {
                ('?' | '|' | '#', ..) | ('&', Spacing::Joint, _) => return ControlFlow::Break(()),
                ('!', Spacing::Alone, [.., TokenTree::Ident(name)]) if name != "if" => {
                    return ControlFlow::Break(());
                }
                _ => {}
            },
            TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => return ControlFlow::Break(()),
            TokenTree::Group(group) => scan(group.stream(), calls)?,
            _ => {}
        }
    }
    ControlFlow::Continue(())
}

/// The name in `.name()`.
fn method(tokens: &[TokenTree]) -> Option<Ident> {
    let [TokenTree::Punct(dot), TokenTree::Ident(name), TokenTree::Group(arguments), ..] = tokens else {
        return None;
    };
    let is_call = dot.as_char() == '.'
        && arguments.delimiter() == Delimiter::Parenthesis
        && arguments.stream().is_empty();
    is_call.then(|| name.clone())
}
