//! Finds the declarations of a block that have the same types, so that those are written and checked once.
//!
//! The macro and the build script both ask, and get the same answer, since it depends on the block alone.

use std::collections::BTreeMap;

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;

use crate::syntax::aspect::{AttributeKind, Block, Caching, Item, ItemKind};

/// Each declaration, with the one whose types it uses. That is itself, or an earlier one in the same words.
pub fn shared(block: &Block) -> impl Iterator<Item = (&Item, &Item)> {
    let mut firsts = BTreeMap::new();
    block.items.iter().filter_map(move |item| {
        let ItemKind::Declaration(syntax) = &item.kind else { return None };
        let types =
            syntax.params.iter().map(|(_, ty)| ty).chain([&syntax.result]).map(ToTokens::to_token_stream);
        let conditions = item
            .attrs
            .iter()
            .filter(|attr| attr.path().is_ident("cfg") || attr.path().is_ident("cfg_attr"))
            .map(ToTokens::to_token_stream);
        let mut words = Vec::new();
        types.chain(conditions).for_each(|tokens| spell(tokens, &mut words));
        if words.iter().any(|word| word == "Self") {
            words.push(item.class.to_string());
        }
        // What a macro in a type expands to may depend on its place.
        if words.iter().any(|word| word == "!") {
            return Some((item, item));
        }
        let key = (
            words,
            syntax.params.len(),
            syntax.caching == Caching::Uncached,
            syntax.nta.is_some(),
            syntax.cycle as u8,
        );
        // The macro drops an inherited declaration that repeats another, so none may depend on one.
        let is_sure = syntax.kind != AttributeKind::Inherited;
        Some((
            item,
            if is_sure {
                *firsts.entry(key).or_insert(item)
            } else {
                firsts.get(&key).copied().unwrap_or(item)
            },
        ))
    })
}

/// A word for each token. rustc and `proc_macro2` print whole streams differently.
fn spell(tokens: TokenStream, words: &mut Vec<String>) {
    for token in tokens {
        match token {
            TokenTree::Group(group) => {
                words.push(format!("{:?}", group.delimiter()));
                spell(group.stream(), words);
            }
            token => words.push(token.to_string()),
        }
    }
    words.push(String::new());
}
