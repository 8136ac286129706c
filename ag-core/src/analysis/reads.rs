//! Guesses from its tokens which attributes a body reads, on which nodes, and how much else it does.
//!
//! The scan follows chains of method calls and the variables bound to them. Where it loses track of a
//! receiver it assumes every attribute of that name, and a call that it does not know counts as real work.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::ToTokens;

use crate::model::{ClassId, ComponentId, Content, Model};
use crate::syntax::grammar::Count;
use crate::syntax::is_sign;

/// Methods of the standard library and of nodes that take constant time and give what their receiver holds.
const PASSING: &[&str] = &[
    "as_ref",
    "copied",
    "expect",
    "filter",
    "first",
    "get",
    "last",
    "or",
    "or_else",
    "unwrap",
    "unwrap_or",
    "unwrap_or_else",
];
/// Others that take constant time, apart from their closures.
const CONSTANT: &[&str] = &[
    "abs",
    "and",
    "and_then",
    "case",
    "cast",
    "checked_add",
    "checked_div",
    "checked_mul",
    "checked_sub",
    "clamp",
    "contains_key",
    "count_ones",
    "is",
    "is_empty",
    "is_none",
    "is_none_or",
    "is_some",
    "is_some_and",
    "len",
    "map",
    "map_or",
    "map_or_else",
    "max",
    "min",
    "parent",
    "saturating_add",
    "saturating_sub",
    "then",
    "then_some",
    "unwrap_or_default",
    "wrapping_add",
    "wrapping_mul",
    "wrapping_sub",
    "zip",
];
/// What may be done with a list of children, for one step an element.
const ADAPTERS: &[&str] = &["filter", "into_iter", "iter", "rev", "skip", "take"];
const MAPPERS: &[&str] = &["filter_map", "map"];
const SEARCHES: &[&str] = &["find", "rfind"];
const FOLDS: &[&str] =
    &["all", "any", "count", "find_map", "fold", "max", "min", "position", "product", "sum"];
/// Methods whose last argument is a function.
const HIGHER_ORDER: &[&str] = &[
    "all",
    "and_then",
    "any",
    "filter",
    "filter_map",
    "find",
    "find_map",
    "fold",
    "is_none_or",
    "is_some_and",
    "map",
    "map_or",
    "map_or_else",
    "or_else",
    "position",
    "rfind",
    "then",
    "unwrap_or_else",
];
/// Of the methods above, those that call their function for every element.
const EXHAUSTIVE: &[&str] =
    &["count", "fold", "into_iter", "iter", "map", "max", "min", "product", "rev", "sum"];
const PURE_MODULES: &[&str] = &["cmp", "i32", "i64", "isize", "u8", "u16", "u32", "u64", "usize"];
/// A body with more variables in scope, with bindings nested deeper in each other's values, or with more tokens
/// in a pattern, is opaque. So the scan takes bounded stack, and bounded time for each token.
const MOST_VARIABLES: usize = 256;
const MOST_BINDINGS: usize = 16;
const MOST_PATTERN: usize = 32;

#[derive(Default)]
pub(super) struct Reads {
    pub sites: Vec<Site>,
    /// How many calls there are.
    pub calls: usize,
    /// It iterates over a list of children.
    pub has_loop: bool,
    /// Some of its reads may be skipped.
    pub has_branch: bool,
    /// It does something whose cost, or whose reads, cannot be seen.
    pub is_opaque: bool,
    /// It calls `overridden()` or `refined()`, once.
    pub runs_other: bool,
}

impl Reads {
    /// Adds what the equation behind `overridden()` or `refined()` does.
    pub fn absorb(&mut self, overridden: Self) {
        self.sites.extend(overridden.sites);
        self.calls += overridden.calls;
        self.has_loop |= overridden.has_loop;
        self.has_branch |= overridden.has_branch;
        self.is_opaque |= overridden.is_opaque;
    }
}

/// One place where an attribute is read.
pub(super) struct Site {
    pub attribute: usize,
    pub receiver: Receiver,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Receiver {
    /// `self`, once.
    Own,
    /// Each child in this component, once.
    Child(ComponentId),
    #[default]
    Other,
}

/// What is known of an expression: the node that it is or holds.
#[derive(Clone, Copy, Default)]
struct Known {
    class: Option<ClassId>,
    receiver: Receiver,
    /// It is a list of children, or an iterator made from one.
    is_list: bool,
    /// It is an iterator over something else, whose `min` or `next` is no attribute.
    is_iterator: bool,
    /// It is the element that the enclosing loop is at.
    is_element: bool,
}

pub(super) struct Scanner<'m, 's> {
    model: &'m Model<'s>,
    /// By name and number of parameters.
    attributes: BTreeMap<(&'m str, usize), Vec<usize>>,
    components: BTreeSet<&'m str>,
}

impl<'m, 's> Scanner<'m, 's> {
    pub fn new(model: &'m Model<'s>) -> Self {
        let mut attributes = BTreeMap::<_, Vec<usize>>::new();
        for (id, attribute) in model.attributes.iter().enumerate() {
            attributes.entry((attribute.name.as_str(), attribute.syntax.params.len())).or_default().push(id);
        }
        Self {
            model,
            attributes,
            components: model.classes.components().iter().map(|it| it.rust.as_str()).collect(),
        }
    }

    /// Scans a body in which `self` is of `class`.
    pub fn scan(&self, class: ClassId, body: TokenStream) -> Reads {
        let own = Known { class: Some(class), receiver: Receiver::Own, ..Known::default() };
        let mut scan = Scan {
            scanner: self,
            reads: Reads::default(),
            variables: vec![("self".into(), own)],
            loops: 0,
            bindings: 0,
        };
        scan.sequence(&Vec::from_iter(body));
        scan.reads
    }

    /// The class that some tokens mention, if there is just one.
    fn class_in(&self, tokens: TokenStream) -> Option<ClassId> {
        let classes: BTreeSet<ClassId> =
            words(tokens).iter().filter_map(|word| self.model.classes.find(word)).collect();
        classes.first().copied().filter(|_| classes.len() == 1)
    }
}

struct Scan<'c, 'm, 's> {
    scanner: &'c Scanner<'m, 's>,
    reads: Reads,
    /// Innermost last.
    variables: Vec<(String, Known)>,
    /// How many loops the current token is in.
    loops: usize,
    /// How many values of `let` or `for` it is in.
    bindings: usize,
}

impl Scan<'_, '_, '_> {
    /// Returns what is known of the last expression.
    fn sequence(&mut self, mut rest: &[TokenTree]) -> Known {
        let (scope, mut last) = (self.variables.len(), Known::default());
        while let [first, after @ ..] = rest {
            (last, rest) = match first {
                TokenTree::Punct(sign) if sign.as_char() == '.' => self.member(last, after),
                TokenTree::Punct(sign) => {
                    let is_doubled = after.first().is_some_and(|next| is_sign(next, sign.as_char()));
                    self.reads.has_branch |=
                        sign.as_char() == '?' || is_doubled && "&|".contains(sign.as_char());
                    (if sign.as_char() == '?' { last } else { Known::default() }, after)
                }
                TokenTree::Group(group) => (self.sequence(&Vec::from_iter(group.stream())), after),
                TokenTree::Ident(word) => self.word(&word.to_string(), rest),
                TokenTree::Literal(_) => (Known::default(), after),
            };
        }
        self.variables.truncate(scope);
        last
    }

    /// A keyword, a variable, or a path and perhaps its call. `tokens` begins with `word`.
    fn word<'t>(&mut self, word: &str, tokens: &'t [TokenTree]) -> (Known, &'t [TokenTree]) {
        match word {
            "let" | "for" => return self.binding(word, &tokens[1..]),
            "while" | "loop" => self.reads.is_opaque = true,
            "if" | "match" | "else" | "return" | "break" | "continue" => self.reads.has_branch = true,
            "in" | "mut" | "move" | "as" => {}
            _ => {
                let (path, after) = path(tokens);
                return match after {
                    [bang, TokenTree::Group(_), ..] if is_sign(bang, '!') => {
                        self.reads.has_branch = true;
                        self.reads.is_opaque |= word != "matches" && word != "unreachable";
                        (Known::default(), &after[1..])
                    }
                    [TokenTree::Group(arguments), ..] if arguments.delimiter() == Delimiter::Parenthesis => {
                        self.function(&path, Known::default(), split(arguments).len());
                        self.sequence(&Vec::from_iter(arguments.stream()));
                        (Known::default(), &after[1..])
                    }
                    _ => (
                        self.variables
                            .iter()
                            .rfind(|(name, _)| name == word)
                            .map(|it| it.1)
                            .unwrap_or_default(),
                        after,
                    ),
                };
            }
        }
        (Known::default(), &tokens[1..])
    }

    /// What follows `let` or `for`.
    fn binding<'t>(&mut self, keyword: &str, tokens: &'t [TokenTree]) -> (Known, &'t [TokenTree]) {
        let is_word =
            |token: &TokenTree, word: &str| matches!(token, TokenTree::Ident(found) if found == word);
        let is_block = |token: &TokenTree| matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace);
        let split = tokens
            .iter()
            .take(MOST_PATTERN)
            .position(|token| is_sign(token, '=') || is_sign(token, ';') || is_word(token, "in"));
        let Some(split) = split.filter(|_| self.bindings < MOST_BINDINGS) else {
            self.reads.is_opaque = true;
            return (Known::default(), tokens);
        };
        let (pattern, rest) = tokens.split_at(split);
        let end = rest.iter().position(|token| is_sign(token, ';') || is_block(token));
        let (value, rest) = rest.split_at(end.unwrap_or(rest.len()));
        self.bindings += 1;
        let known = self.sequence(value);
        self.bindings -= 1;
        if keyword == "let" {
            self.bind(pattern, known);
            return (Known::default(), rest);
        }
        self.reads.is_opaque |= !known.is_list;
        self.reads.has_loop = true;
        self.bind(pattern, Known { is_list: false, is_iterator: false, is_element: true, ..known });
        let (body, rest) = rest.split_at(rest.len().min(1));
        self.loops += 1;
        self.sequence(body);
        self.loops -= 1;
        (Known::default(), rest)
    }

    /// Binds the last variable in `pattern` to `known`, and the others to nothing.
    fn bind(&mut self, pattern: &[TokenTree], known: Known) {
        let mut names = words(pattern.iter().cloned().collect());
        names.retain(|name| name.starts_with(char::is_lowercase) && name != "mut");
        if self.variables.len() + names.len() > MOST_VARIABLES {
            self.reads.is_opaque = true;
            return;
        }
        let last = names.pop();
        self.variables.extend(
            names.into_iter().map(|name| (name, Known::default())).chain(last.map(|name| (name, known))),
        );
    }

    /// A function that is called, or passed to be called, with `first` as its first argument.
    fn function(&mut self, path: &[String], first: Known, arguments: usize) {
        match path {
            [name]
                if (name == "overridden" || name == "refined")
                    && self.loops == 0
                    && !self.reads.runs_other =>
            {
                self.reads.runs_other = true;
            }
            [.., last] if last.starts_with(char::is_uppercase) => {}
            [.., module, _] if PURE_MODULES.contains(&module.as_str()) => {}
            [.., class, name] if let Some(class) = self.scanner.model.classes.find(class) => {
                let read =
                    self.accessor(Known { class: Some(class), ..first }, name, arguments.saturating_sub(1));
                self.reads.is_opaque |= read.is_none() && name != "of";
            }
            _ => self.reads.is_opaque = true,
        }
    }

    /// What follows a dot.
    fn member<'t>(&mut self, receiver: Known, tokens: &'t [TokenTree]) -> (Known, &'t [TokenTree]) {
        if tokens.first().is_some_and(|second| is_sign(second, '.')) {
            return (Known::default(), &tokens[1..]);
        }
        let (path, after) = path(tokens);
        let ([name], [TokenTree::Group(group), rest @ ..]) = (&path[..], after) else {
            return (Known::default(), after);
        };
        if group.delimiter() != Delimiter::Parenthesis {
            return (Known::default(), after);
        }
        let (name, arguments) = (name.as_str(), split(group));
        self.reads.calls += 1;
        if let Some(result) = (!receiver.is_list && !receiver.is_iterator)
            .then(|| self.accessor(receiver, name, arguments.len()))
            .flatten()
        {
            arguments.iter().for_each(|argument| _ = self.sequence(argument));
            return (result, rest);
        }

        let is_one_of = |lists: &[&[&str]]| lists.iter().any(|names| names.contains(&name));
        let is_loop = receiver.is_list && is_one_of(&[ADAPTERS, MAPPERS, SEARCHES, FOLDS]);
        self.reads.has_loop |= is_loop;
        self.reads.is_opaque |= !is_loop && !is_one_of(&[PASSING, CONSTANT]);
        self.reads.has_branch |=
            if is_loop { !is_one_of(&[EXHAUSTIVE]) } else { receiver.is_list || is_one_of(&[HIGHER_ORDER]) };
        self.loops += usize::from(is_loop);
        let element = Known {
            is_list: false,
            is_iterator: false,
            is_element: is_loop || receiver.is_element,
            ..receiver
        };
        for (position, argument) in arguments.iter().enumerate() {
            let is_function =
                name == "map_or_else" || position + 1 == arguments.len() && is_one_of(&[HIGHER_ORDER]);
            self.argument(argument, element, is_function);
        }
        self.loops -= usize::from(is_loop);

        let result = match name {
            "cast" => Known {
                class: self.scanner.class_in(tokens[..tokens.len() - after.len()].iter().cloned().collect()),
                ..receiver
            },
            _ if is_loop && is_one_of(&[ADAPTERS]) => receiver,
            _ if is_loop && is_one_of(&[MAPPERS]) => Known { is_list: true, ..Known::default() },
            // An element picked from a list may be picked again.
            _ if receiver.is_list && is_one_of(&[PASSING, SEARCHES]) => {
                Known { class: receiver.class, ..Known::default() }
            }
            "iter" | "into_iter" => Known { class: receiver.class, is_iterator: true, ..Known::default() },
            _ if receiver.is_iterator && is_one_of(&[ADAPTERS, &["cloned", "copied"]]) => receiver,
            _ if receiver.is_iterator && is_one_of(&[MAPPERS, &["chain", "flat_map"]]) => {
                Known { is_iterator: true, ..Known::default() }
            }
            _ if is_one_of(&[PASSING]) => Known { is_iterator: false, ..receiver },
            _ => Known::default(),
        };
        (result, rest)
    }

    fn argument(&mut self, tokens: &[TokenTree], element: Known, is_function: bool) {
        let scope = self.variables.len();
        match tokens {
            [bar, rest @ ..] if is_sign(bar, '|') => {
                let (pattern, body) =
                    rest.split_at(rest.iter().position(|token| is_sign(token, '|')).unwrap_or(0));
                self.bind(pattern, element);
                self.sequence(body.get(1..).unwrap_or_default());
            }
            _ => match path(tokens) {
                (path, []) if is_function => self.function(&path, element, 1),
                _ => _ = self.sequence(tokens),
            },
        }
        self.variables.truncate(scope);
    }

    /// Notes the read if `name` is a component or an attribute, and returns what is known of its result.
    fn accessor(&mut self, on: Known, name: &str, arguments: usize) -> Option<Known> {
        let (model, name) = (self.scanner.model, name.trim_start_matches("r#"));
        if let Some(component) =
            on.class.and_then(|class| model.classes.component(class, name)).filter(|_| arguments == 0)
        {
            let Content::Children(count, class) = model.classes[component].content else {
                return Some(Known::default());
            };
            let receiver = if on.receiver == Receiver::Own && self.loops == 0 {
                Receiver::Child(component)
            } else {
                Receiver::Other
            };
            return Some(Known {
                class: Some(class),
                receiver,
                is_list: count == Count::List,
                ..Known::default()
            });
        }
        let Some(namesakes) = self.scanner.attributes.get(&(name, arguments)) else {
            return (arguments == 0 && self.scanner.components.contains(name)).then(Known::default);
        };
        let class_of = |&id: &usize| model.attributes[id].written.class;
        // Method lookup finds the declaration in the nearest superclass, and those come last.
        let found =
            on.class.and_then(|class| namesakes.iter().rfind(|id| model.classes.is_a(class, class_of(id))));
        let attributes = found.map_or(&namesakes[..], std::slice::from_ref);
        let receiver = if self.loops == usize::from(on.is_element) { on.receiver } else { Receiver::Other };
        self.reads.sites.extend(attributes.iter().map(|&attribute| Site { attribute, receiver }));
        let [attribute] = attributes else { return Some(Known::default()) };
        Some(Known {
            class: self.scanner.class_in(model.attributes[*attribute].syntax.result.to_token_stream()),
            ..Known::default()
        })
    }
}

/// The names in the path at the start of `tokens`, without type arguments, and what follows it.
fn path(mut tokens: &[TokenTree]) -> (Vec<String>, &[TokenTree]) {
    let mut names = Vec::new();
    loop {
        match tokens {
            [TokenTree::Ident(name), rest @ ..] => {
                names.push(name.to_string());
                tokens = rest;
            }
            [open, ..] if !names.is_empty() && is_sign(open, '<') => {
                let mut depth = 0;
                let close = tokens.iter().position(|token| {
                    depth += i32::from(is_sign(token, '<')) - i32::from(is_sign(token, '>'));
                    depth == 0
                });
                tokens = close.map_or(&[], |close| &tokens[close + 1..]);
            }
            _ => return (names, tokens),
        }
        match tokens {
            [first, second, rest @ ..] if is_sign(first, ':') && is_sign(second, ':') => tokens = rest,
            _ => return (names, tokens),
        }
    }
}

/// The arguments of a call. The commas between a closure's parameters part none.
fn split(arguments: &Group) -> Vec<Vec<TokenTree>> {
    let mut parts: Vec<Vec<TokenTree>> = vec![Vec::new()];
    for token in arguments.stream() {
        let last = parts.len() - 1;
        let in_parameters = matches!(&parts[last][..], [bar, rest @ ..] if is_sign(bar, '|') && !rest.iter().any(|it| is_sign(it, '|')));
        if is_sign(&token, ',') && !in_parameters { parts.push(Vec::new()) } else { parts[last].push(token) }
    }
    parts.retain(|part| !part.is_empty());
    parts
}

/// Every identifier in `tokens`.
fn words(tokens: TokenStream) -> Vec<String> {
    let words = tokens.into_iter().flat_map(|token| match token {
        TokenTree::Ident(word) => vec![word.to_string()],
        TokenTree::Group(group) => words(group.stream()),
        _ => Vec::new(),
    });
    words.collect()
}
