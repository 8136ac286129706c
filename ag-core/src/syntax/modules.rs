//! Finds the modules, `grammar!`s and `aspect!`s in the tokens of a Rust file, and evaluates `cfg`.
//!
//! It parses nothing else, so a syntax error elsewhere in the file is left for rustc to explain. Nothing here
//! recurses as deep as the file nests, and [`check_limits`] guards the stages that do.

use proc_macro2::{Delimiter, Group, Ident, Spacing, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, LitStr, Token};

use crate::names;

/// Whether a `cfg` option, with or without a value, is set.
pub type Cfg<'c> = &'c dyn Fn(&str, Option<&str>) -> bool;

/// How deep brackets may nest in an aspect, and how deep a `cfg` is evaluated.
const MOST_NESTING: usize = 512;
/// syn may recurse for each bracket, operator and keyword of a type, with 60 KB of stack in a debug build.
const MOST_TYPE_PARTS: usize = 64;

/// Something in a file that weaving needs.
pub enum Found {
    Grammar(Span, TokenStream),
    Aspect(Span, TokenStream),
    /// A `struct`, an `enum` or a `union` without `pub`.
    Private(Ident),
    /// `mod name;`
    Module(Module),
    /// The start of an inline module, a function's body or any other brackets, with something in them.
    Open(Option<Module>),
    Close,
}

pub struct Module {
    pub name: String,
    /// What its `#[path]` says.
    pub path: Option<String>,
}

/// What is in `tokens` under `cfg`, in the order of the text.
pub fn scan(tokens: TokenStream, cfg: Cfg<'_>) -> Vec<Found> {
    let (mut found, mut scopes) = (Vec::new(), vec![Scope::new(tokens, 0)]);
    while let Some(scope) = scopes.last_mut() {
        if scope.done < scope.tokens.len() {
            if let Some((module, inside)) = scope.step(&mut found, cfg) {
                found.push(Found::Open(module));
                scopes.push(Scope::new(inside, found.len()));
            }
            continue;
        }
        let is_empty = found.len() == scope.first;
        scopes.pop();
        if is_empty {
            found.pop();
        } else if !scopes.is_empty() {
            found.push(Found::Close);
        }
    }
    found
}

/// A file, or the inside of a pair of brackets, while it is scanned.
struct Scope {
    tokens: Vec<TokenTree>,
    done: usize,
    attributes: Attributes,
    /// Where its findings start.
    first: usize,
}

impl Scope {
    fn new(tokens: TokenStream, first: usize) -> Self {
        Self { tokens: tokens.into_iter().collect(), done: 0, attributes: Attributes::default(), first }
    }

    /// Takes the next few tokens, and returns the inside of any brackets among them that must be scanned.
    fn step(&mut self, found: &mut Vec<Found>, cfg: Cfg<'_>) -> Option<(Option<Module>, TokenStream)> {
        use TokenTree::{Group as Brackets, Ident as Word, Punct as Sign};
        let (rest, is_on, mut inside) = (&self.tokens[self.done..], !self.attributes.is_off, None);
        let length = match rest {
            [Sign(hash), Sign(bang), Brackets(inner), ..]
                if hash.as_char() == '#' && bang.as_char() == '!' =>
            {
                self.attributes.read(inner.stream(), cfg, 0);
                if self.attributes.is_off {
                    found.truncate(self.first);
                    rest.len()
                } else {
                    3
                }
            }
            [Sign(hash), Brackets(outer), ..] if hash.as_char() == '#' => {
                self.attributes.read(outer.stream(), cfg, 0);
                2
            }
            [Word(keyword), Word(name), after, ..] if keyword == "mod" => {
                let module = Module { name: name.unraw().to_string(), path: self.attributes.path.take() };
                match after {
                    Brackets(body) => inside = Some((Some(module), body.stream())),
                    _ => found.extend(is_on.then_some(Found::Module(module))),
                }
                3
            }
            [Word(keyword), Word(name), ..]
                if keyword == "struct" || keyword == "enum" || keyword == "union" =>
            {
                let mut before = self.tokens[..self.done].iter().rev().take(2);
                let is_public = before.any(|token| matches!(token, Word(word) if word == "pub"));
                found.extend((is_on && !is_public).then(|| Found::Private(name.clone())));
                2
            }
            [Word(keyword), Sign(_), Word(_), Brackets(_), ..] if keyword == "macro_rules" => 4,
            [Word(name), Sign(bang), Brackets(arguments), ..] if bang.as_char() == '!' => {
                if is_on && name == "aspect" {
                    found.push(Found::Aspect(name.span(), arguments.stream()));
                } else if is_on && name == "grammar" {
                    found.push(Found::Grammar(name.span(), arguments.stream()));
                }
                3
            }
            [Brackets(group), ..] => {
                inside = Some((None, group.stream()));
                1
            }
            _ => 1,
        };
        if is_sign(&rest[length - 1], ";") || brackets(&rest[length - 1], Delimiter::Brace).is_some() {
            self.attributes = Attributes::default();
        }
        self.done += length;
        inside.filter(|_| is_on)
    }
}

/// The file names in `grammar!(..)`.
pub fn grammar_files(arguments: TokenStream) -> syn::Result<Vec<LitStr>> {
    check_nesting(&arguments)?;
    Ok(Punctuated::<LitStr, Token![,]>::parse_terminated.parse2(arguments)?.into_iter().collect())
}

/// Refuses the inside of an `aspect!` that could overflow the stack of a later stage.
pub fn check_limits(aspect: &TokenStream) -> syn::Result<()> {
    check_nesting(aspect)?;
    let tokens = Vec::from_iter(aspect.clone());
    check_types(&tokens)?;
    for pair in tokens.windows(2) {
        if let Some(parameters) = brackets(&pair[1], Delimiter::Parenthesis) {
            check_types(&Vec::from_iter(parameters.stream()))?;
        } else if let Some(attribute) = brackets(&pair[1], Delimiter::Bracket)
            && is_sign(&pair[0], "#")
        {
            let value = attribute.stream().into_iter().skip_while(|token| !is_sign(token, "="));
            check_size(value.skip(1).collect(), "value")?;
        }
    }
    Ok(())
}

fn check_nesting(tokens: &TokenStream) -> syn::Result<()> {
    let is_too_deep =
        |(depth, token): &(usize, TokenTree)| *depth == MOST_NESTING && matches!(token, TokenTree::Group(_));
    match flatten(tokens.clone()).find(is_too_deep) {
        Some((_, token)) => {
            Err(error_at(&token, format!("these brackets nest more than {MOST_NESTING} deep")))
        }
        None => Ok(()),
    }
}

/// Checks what follows each `->` and each lone `:`.
fn check_types(mut tokens: &[TokenTree]) -> syn::Result<()> {
    loop {
        tokens = match tokens {
            [] => return Ok(()),
            [TokenTree::Punct(first), second, rest @ ..]
                if first.as_char() == ':' && first.spacing() == Spacing::Joint && is_sign(second, ":") =>
            {
                rest
            }
            [first, second, rest @ ..] if is_sign(first, "-") && is_sign(second, ">") => after_type(rest)?,
            [first, rest @ ..] if is_sign(first, ":") => after_type(rest)?,
            [_, rest @ ..] => rest,
        };
    }
}

/// Checks the type that `tokens` begin with, and returns the others.
fn after_type(tokens: &[TokenTree]) -> syn::Result<&[TokenTree]> {
    // A `[` opens a slice or an array where a type is awaited, and a start value after a whole one.
    let (mut angles, mut awaits_type) = (0, true);
    let length = (0..tokens.len()).position(|at| {
        let (token, follows) = (&tokens[at], |sign| at > 0 && is_sign(&tokens[at - 1], sign));
        let is_end = is_sign(token, ",;=|")
            || brackets(token, Delimiter::Brace).is_some() && !follows("!")
            || brackets(token, Delimiter::Bracket).is_some() && !awaits_type;
        let (is_outermost, closes) = (angles == 0, angles > 0 && is_sign(token, ">") && !follows("-"));
        angles = angles + usize::from(is_sign(token, "<")) - usize::from(closes);
        awaits_type = match token {
            TokenTree::Ident(word) => word == "mut" || word == "const" || follows("'"),
            TokenTree::Punct(_) => !closes,
            _ => false,
        };
        is_end && is_outermost
    });
    let (ty, rest) = tokens.split_at(length.unwrap_or(tokens.len()));
    check_size(ty.iter().cloned().collect(), "type").map(|()| rest)
}

fn check_size(tokens: TokenStream, what: &str) -> syn::Result<()> {
    let may_nest = |(_, token): &(usize, TokenTree)| match token {
        TokenTree::Group(_) => true,
        TokenTree::Punct(_) => !is_sign(token, ",:>'"),
        TokenTree::Ident(word) => word != "_" && *word != names::identifier(&word.to_string()),
        TokenTree::Literal(_) => false,
    };
    let Some((_, token)) = flatten(tokens).filter(may_nest).nth(MOST_TYPE_PARTS) else { return Ok(()) };
    Err(error_at(
        &token,
        format!("this {what} has more than {MOST_TYPE_PARTS} brackets, operators and keywords"),
    ))
}

/// Every token in the order of the text, with the number of brackets around it.
fn flatten(tokens: TokenStream) -> impl Iterator<Item = (usize, TokenTree)> {
    let mut open = vec![tokens.into_iter()];
    std::iter::from_fn(move || {
        loop {
            let Some(token) = open.last_mut()?.next() else {
                open.pop();
                continue;
            };
            let depth = open.len() - 1;
            if let TokenTree::Group(group) = &token {
                open.push(group.stream().into_iter());
            }
            return Some((depth, token));
        }
    })
}

/// Of a pair of brackets it marks only the first.
fn error_at(token: &TokenTree, message: String) -> Error {
    Error::new(if let TokenTree::Group(group) = token { group.span_open() } else { token.span() }, message)
}

/// Whether `token` is one of `signs`.
fn is_sign(token: &TokenTree, signs: &str) -> bool {
    matches!(token, TokenTree::Punct(sign) if signs.contains(sign.as_char()))
}

fn brackets(token: &TokenTree, delimiter: Delimiter) -> Option<&Group> {
    match token {
        TokenTree::Group(group) if group.delimiter() == delimiter => Some(group),
        _ => None,
    }
}

/// Whether an item with these attributes is compiled.
pub fn is_enabled(attrs: &[Attribute], cfg: Cfg<'_>) -> bool {
    let mut attributes = Attributes::default();
    attrs.iter().for_each(|attr| attributes.read(attr.meta.to_token_stream(), cfg, 0));
    !attributes.is_off
}

/// What the attributes of the coming item say.
#[derive(Default)]
struct Attributes {
    is_off: bool,
    path: Option<String>,
}

impl Attributes {
    fn read(&mut self, attribute: TokenStream, cfg: Cfg<'_>, depth: usize) {
        match &Vec::from_iter(attribute)[..] {
            [TokenTree::Ident(name)] if name == "test" => self.is_off |= !cfg("test", None),
            [TokenTree::Ident(name), _, path] if name == "path" => self.path = string(path),
            [TokenTree::Ident(name), TokenTree::Group(list)] if name == "cfg" => {
                self.is_off |= !operands(list).iter().all(|predicate| holds(predicate, cfg, depth));
            }
            [TokenTree::Ident(name), TokenTree::Group(list)]
                if name == "cfg_attr" && depth < MOST_NESTING =>
            {
                if let [predicate, attributes @ ..] = &operands(list)[..]
                    && holds(predicate, cfg, depth)
                {
                    attributes
                        .iter()
                        .for_each(|tokens| self.read(tokens.iter().cloned().collect(), cfg, depth + 1));
                }
            }
            _ => {}
        }
    }
}

fn holds(predicate: &[TokenTree], cfg: Cfg<'_>, depth: usize) -> bool {
    match predicate {
        [TokenTree::Ident(name)] => name == "true" || cfg(&name.to_string(), None),
        [TokenTree::Ident(name), _, value] => cfg(&name.to_string(), string(value).as_deref()),
        [TokenTree::Ident(operator), TokenTree::Group(list)] if depth < MOST_NESTING => {
            let operands = operands(list);
            let mut values = operands.iter().map(|operand| holds(operand, cfg, depth + 1));
            if operator == "any" {
                values.any(|value| value)
            } else {
                values.all(|value| value) != (operator == "not")
            }
        }
        _ => false,
    }
}

fn operands(list: &Group) -> Vec<Vec<TokenTree>> {
    let tokens = Vec::from_iter(list.stream());
    let parts = tokens.split(|token| is_sign(token, ","));
    parts.filter(|part| !part.is_empty()).map(<[_]>::to_vec).collect()
}

fn string(token: &TokenTree) -> Option<String> {
    let TokenTree::Literal(token) = token else { return None };
    syn::parse2::<LitStr>(token.to_token_stream()).ok().map(|literal| literal.value())
}
