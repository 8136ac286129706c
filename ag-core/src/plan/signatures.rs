//! Finds the items of a block whose types the block itself gives, so that each signature is written and checked once.
//!
//! The macro and the build script both ask, and get the same answer.

use std::collections::BTreeMap;

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;

use crate::names;
use crate::syntax::aspect::{AttributeKind, Block, Caching, Declaration, Item, ItemKind};

/// Where an item has its types from.
#[derive(Clone, Copy)]
pub struct Origin<'b> {
    /// The first declaration of the block that has them, in the same words.
    pub first: &'b Item,
    pub syntax: &'b Declaration,
}

/// By item, its origin, unless only the woven code can tell. `is_repeat` knows the inherited declarations that
/// repeat another, which have none.
pub fn origins<'b>(block: &'b Block, is_repeat: impl Fn(&Item) -> bool) -> Vec<Option<Origin<'b>>> {
    let (mut firsts, mut inherited) = (BTreeMap::new(), BTreeMap::new());
    let declare = |item: &'b Item| {
        let ItemKind::Declaration(syntax) = &item.kind else { return None };
        let is_inherited = syntax.kind == AttributeKind::Inherited;
        if is_inherited && is_repeat(item) {
            return None;
        }
        let own = Origin { first: item, syntax };
        let origin = words(item, syntax).map_or(own, |words| *firsts.entry(words).or_insert(own));
        if is_inherited && !item.is_conditional() {
            inherited.insert(item.key, origin);
        }
        Some(origin)
    };
    let mut origins: Vec<_> = block.items.iter().map(declare).collect();
    for (at, item) in block.items.iter().enumerate() {
        // A synthesized attribute of that name may be another class's, but there is only one inherited one.
        if let ItemKind::Equation(equation) = &item.kind {
            origins[at] = if equation.is_inline {
                origins[at - 1]
            } else {
                inherited.get(&item.declaration_key()).copied()
            };
        }
    }
    origins
}

/// Hashes of all that the woven code takes for granted, each with an item: one for each item that has a `cfg`, and
/// one for all others. The macro checks them, so code that was woven for another text does not compile.
pub fn fingerprints<'b>(block: &'b Block, origins: &[Option<Origin<'_>>]) -> Vec<(&'b Item, u64)> {
    let (mut conditional, mut first, mut others) = (Vec::new(), None, String::new());
    for (item, origin) in block.items.iter().zip(origins) {
        let nodes = match &item.kind {
            ItemKind::Declaration(syntax) => {
                syntax.nta.as_ref().map(|(count, class)| format!("{count:?} {class}"))
            }
            ItemKind::Rule(rule) => Some(rule.result.to_string()),
            _ => None,
        };
        let types = origin.map(|Origin { first, .. }| format!("{} {}", first.class, first.key));
        let facts = format!(
            "{} {} {} {};",
            item.class,
            item.key,
            nodes.unwrap_or_default(),
            types.unwrap_or_default()
        );
        if item.is_conditional() {
            conditional.push((item, names::key(&facts)));
        } else {
            first.get_or_insert(item);
            others += &facts;
        }
    }
    conditional.into_iter().chain(first.map(|item| (item, names::key(&others)))).collect()
}

/// All that decides the types of a declaration, unless it has a `cfg`, or a macro whose result may depend on its place.
fn words(item: &Item, syntax: &Declaration) -> Option<(Vec<String>, [usize; 4])> {
    let types = syntax.params.iter().map(|(_, ty)| ty).chain([&syntax.result]).map(ToTokens::to_token_stream);
    let mut words = Vec::new();
    types.for_each(|tokens| spell(tokens, &mut words));
    if words.iter().any(|word| word == "Self") {
        words.push(item.class.to_string());
    }
    let marks = [
        syntax.params.len(),
        usize::from(syntax.caching == Caching::Uncached),
        syntax.nta.iter().len(),
        syntax.cycle as usize,
    ];
    (!item.is_conditional() && words.iter().all(|word| word != "!")).then_some((words, marks))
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
