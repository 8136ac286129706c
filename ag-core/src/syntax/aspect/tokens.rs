//! Where items end, and the pieces that several kinds of item have.

use proc_macro2::{Delimiter, Group, Ident, Spacing, Span, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::{Error, Result, Token, Type, token};

use crate::syntax::is_sign;

/// An item ends with a `;`, with the block that is its body, or where the next one clearly begins.
pub(super) fn item_length(tokens: &[TokenTree]) -> usize {
    let (mut in_expression, mut has_begun, mut is_rule, mut angles) = (false, false, false, 0);
    for (at, token) in tokens.iter().enumerate() {
        match token {
            _ if has_begun && begins_item(tokens, at) => return at,
            TokenTree::Punct(sign) => match sign.as_char() {
                ';' => return at + 1,
                '<' => angles += 1,
                '>' if angles > 0 && !is_sign(&tokens[at - 1], '-') => angles -= 1,
                '=' if angles == 0 => in_expression = true,
                '.' => has_begun = true,
                _ => {}
            },
            TokenTree::Ident(word) if word == "contributes" => in_expression = true,
            TokenTree::Ident(word) if word == "rewrite" && !has_begun && begins_item(tokens, at) => {
                (in_expression, has_begun, is_rule) = (true, true, true);
            }
            _ if is_rule && begins_result(tokens, at) => (in_expression, is_rule, angles) = (false, false, 0),
            TokenTree::Group(group) if group.delimiter() == Delimiter::Brace && !in_expression => {
                return at + 1 + usize::from(tokens.get(at + 1).is_some_and(|next| is_sign(next, ';')));
            }
            _ => {}
        }
    }
    tokens.len()
}

/// No expression or type has one of these words next to another name.
fn begins_item(tokens: &[TokenTree], at: usize) -> bool {
    let is_word = |at: usize| matches!(tokens.get(at), Some(TokenTree::Ident(word)) if ["as", "in", "to", "when"].iter().all(|it| word != it));
    let starts = ["syn", "inh", "coll", "eq", "lazy", "uncached", "refine", "rewrite", "interface"];
    is_word(at)
        && is_word(at + 1)
        && (starts.iter().any(|word| is_keyword(tokens, at, word))
            || is_word(at + 2) && is_keyword(tokens, at + 1, "implements")
            || is_keyword(tokens, at + 1, "contributes"))
}

/// Whether `to Class` and the body of a rewrite rule stand at `at`.
pub(super) fn begins_result(tokens: &[TokenTree], at: usize) -> bool {
    is_keyword(tokens, at, "to")
        && match &tokens[at + 1..] {
            [TokenTree::Ident(_), TokenTree::Group(body), ..] => body.delimiter() == Delimiter::Brace,
            [TokenTree::Ident(_), next, ..] => is_sign(next, '='),
            _ => false,
        }
}

/// Whether `word` stands at `at`, and is not a method, a field or the end of a path.
pub(super) fn is_keyword(tokens: &[TokenTree], at: usize, word: &str) -> bool {
    let is_member = || match &tokens[..at] {
        [.., first, second] if is_sign(first, ':') && is_sign(second, ':') => true,
        [.., TokenTree::Punct(first), second] if first.as_char() == '.' && is_sign(second, '.') => {
            first.spacing() == Spacing::Alone
        }
        [.., last] => is_sign(last, '.'),
        [] => false,
    };
    matches!(&tokens[at], TokenTree::Ident(found) if found == word) && !is_member()
}

/// Whether the arguments of a call of `function` are at `at`.
pub fn is_call(tokens: &[TokenTree], at: usize, function: &str) -> bool {
    matches!(&tokens[at], TokenTree::Group(group) if group.delimiter() == Delimiter::Parenthesis)
        && at > 0
        && is_keyword(tokens, at - 1, function)
}

/// The arguments of each call of `function`.
pub(super) fn calls(body: TokenStream, function: &str) -> Vec<Group> {
    let (mut calls, mut waiting) = (Vec::new(), vec![body]);
    while let Some(stream) = waiting.pop() {
        let tokens: Vec<TokenTree> = stream.into_iter().collect();
        for (at, token) in tokens.iter().enumerate() {
            let TokenTree::Group(group) = token else { continue };
            waiting.push(group.stream());
            if is_call(&tokens, at, function) {
                calls.push(group.clone());
            }
        }
    }
    calls
}

/// Takes `word`, unless it is the name of a class in front of a dot.
pub(super) fn eat(input: ParseStream<'_>, word: &str) -> Option<Ident> {
    let (found, after) = input.cursor().ident()?;
    let is_class = || after.punct().is_some_and(|(sign, _)| sign.as_char() == '.');
    if found == word && !is_class() { input.call(Ident::parse_any).ok() } else { None }
}

pub(super) fn member(input: ParseStream<'_>) -> Result<(Ident, Ident)> {
    let class: Ident = input.parse()?;
    if input.parse::<Token![.]>().is_err() {
        return Err(Error::new(
            class.span(),
            "expected `Class.name(..)`; a result type comes last, after `->`",
        ));
    }
    Ok((class, input.parse()?))
}

pub(super) fn parameters(input: ParseStream<'_>) -> Result<Vec<(Ident, Option<Type>)>> {
    let inside;
    syn::parenthesized!(inside in input);
    let parameter = |input: ParseStream<'_>| {
        let name = if input.peek(Token![_]) { input.call(Ident::parse_any)? } else { input.parse()? };
        Ok((name, input.parse::<Option<Token![:]>>()?.map(|_| input.parse()).transpose()?))
    };
    Ok(inside.parse_terminated(parameter, Token![,])?.into_iter().collect())
}

pub(super) fn body(input: ParseStream<'_>, last: Span) -> Result<Group> {
    if input.peek(token::Brace) {
        let body = input.parse()?;
        input.parse::<Option<Token![;]>>()?;
        return Ok(body);
    }
    if !input.peek(Token![=]) {
        return Err(input.error("expected `=` or a block"));
    }
    let equals = input.parse::<Token![=]>()?;
    let tokens = nonempty(&expression(input, last)?, equals.span)?;
    Ok(block(tokens, equals.span))
}

/// Braces round `tokens`. They stand at `span` but belong to the macro, so that no lint takes them for the user's.
pub(super) fn block(tokens: TokenStream, span: Span) -> Group {
    let mut group = Group::new(Delimiter::Brace, tokens);
    group.set_span(Span::call_site().located_at(span));
    group
}

/// The tokens up to the `;` that ends the item.
pub(super) fn expression(input: ParseStream<'_>, last: Span) -> Result<Vec<TokenTree>> {
    let mut tokens = Vec::new();
    while !input.is_empty() && !input.peek(Token![;]) {
        tokens.push(input.parse()?);
    }
    end(input, last).map(|()| tokens)
}

pub(super) fn end(input: ParseStream<'_>, last: Span) -> Result<()> {
    if input.is_empty() {
        return Err(Error::new(last, "expected `;` after this"));
    }
    input.parse::<Token![;]>().map(drop)
}

pub(super) fn nonempty(tokens: &[TokenTree], after: Span) -> Result<TokenStream> {
    if tokens.is_empty() {
        return Err(Error::new(after, "expected an expression after this"));
    }
    Ok(tokens.iter().cloned().collect())
}
