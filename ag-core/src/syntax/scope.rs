//! Finds two faults in the Rust round an aspect, which rustc would repeat for every line of woven code: a class
//! that is not imported, and a private type in a signature. It reports only what is certain.

use std::collections::BTreeSet;

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;

use super::aspect::{Block, Item, ItemKind};
use super::is_sign;
use crate::diagnostic::Diagnostic;
use crate::source::FileId;

/// Every word of a Rust file outside its aspects, or `None` if it may have names in scope that it does not spell.
pub fn spelt_names(file: TokenStream) -> Option<BTreeSet<String>> {
    let (mut names, mut waiting) = (BTreeSet::new(), vec![(file, true)]);
    while let Some((tokens, is_module)) = waiting.pop() {
        let tokens = Vec::from_iter(tokens);
        for (at, token) in tokens.iter().enumerate() {
            match (token, &tokens[..at]) {
                (TokenTree::Ident(word), _) => _ = names.insert(word.unraw().to_string()),
                (TokenTree::Punct(sign), _) if sign.as_char() == '*' => {
                    tokens.get(at + 1).filter(|next| !is_sign(next, ';') && !is_sign(next, ','))?;
                }
                (TokenTree::Group(_), [.., TokenTree::Ident(name), bang])
                    if is_sign(bang, '!') && name == "aspect" => {}
                (TokenTree::Group(_), [.., TokenTree::Ident(name), bang])
                    if is_sign(bang, '!') && (is_module || name == "grammar") =>
                {
                    return None;
                }
                (TokenTree::Group(group), before) => {
                    waiting.push((
                        group.stream(),
                        matches!(before, [.., TokenTree::Ident(word), _] if word == "mod"),
                    ));
                }
                _ => {}
            }
        }
    }
    Some(names)
}

/// `spelt` is of the block's file, and `private` has the private types of the block's own scope.
pub fn check(
    file: FileId,
    block: &Block,
    spelt: Option<&BTreeSet<String>>,
    private: &[Ident],
) -> Vec<Diagnostic> {
    let items = || block.items.iter().filter(|item| !item.is_conditional());
    let unimported =
        items().find(|item| spelt.is_some_and(|spelt| !spelt.contains(&item.class.unraw().to_string())));
    let unimported = unimported.map(|Item { class, .. }| {
        Diagnostic::new(file.token(class.span()), format!("`{class}` is not in scope here"))
            .help("import the classes from the module that has the `grammar!`, as in `use crate::ast::*;`")
    });
    let leaked = private.iter().filter_map(|ty| {
        let named = items().find_map(|item| {
            let ItemKind::Declaration(syntax) = &item.kind else { return None };
            let mut types = syntax.params.iter().map(|(_, ty)| ty).chain([&syntax.result]);
            types.find_map(|written| mention(written.to_token_stream(), ty))
        })?;
        let error = Diagnostic::new(
            file.token(named.span()),
            format!("`{ty}` is in a signature, so it must be `pub`"),
        );
        Some(error.related(file.token(ty.span()), "declared here"))
    });
    unimported.into_iter().chain(leaked).collect()
}

/// Where a type has `name` on its own, and not as part of a path or in the length of an array.
fn mention(ty: TokenStream, name: &Ident) -> Option<Ident> {
    let tokens: Vec<TokenTree> = ty.into_iter().take_while(|token| !is_sign(token, ';')).collect();
    let is_colon =
        |at: Option<usize>| at.and_then(|at| tokens.get(at)).is_some_and(|token| is_sign(token, ':'));
    tokens.iter().enumerate().find_map(|(at, token)| match token {
        TokenTree::Ident(word) if word == name && !is_colon(at.checked_sub(1)) && !is_colon(Some(at + 1)) => {
            Some(word.clone())
        }
        TokenTree::Group(group) => mention(group.stream(), name),
        _ => None,
    })
}
