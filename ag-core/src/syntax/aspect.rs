//! Reads the inside of an `aspect!` block, for the macro and for the build script alike.
//!
//! Bodies stay opaque tokens with their spans. A faulty item is skipped, and the others are still read.

use std::collections::BTreeMap;

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Error, Result, Token, Type, token};

use crate::names;

#[derive(Default)]
pub struct Block {
    pub items: Vec<Item>,
    pub errors: Vec<Error>,
}

pub struct Item {
    /// Documentation, `cfg` and lint attributes.
    pub attrs: Vec<Attribute>,
    /// The class that the item is written for.
    pub class: Ident,
    /// The attribute's name.
    pub name: Ident,
    /// Identifies the item among those of its class, and does not change when a body or a type does.
    pub key: u64,
    pub kind: ItemKind,
}

pub enum ItemKind {
    Declaration(Box<Declaration>),
    Equation(Equation),
    Contribution(Contribution),
}

pub struct Declaration {
    pub kind: AttributeKind,
    pub caching: Caching,
    pub params: Vec<(Ident, Type)>,
    pub result: Type,
    pub is_circular: bool,
    /// The start value of a circular attribute or a collection. It is an equation under the item's key.
    pub start: Option<Group>,
    pub root: Option<Ident>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttributeKind {
    Synthesized,
    Inherited,
    Collection,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caching {
    Chosen,
    Lazy,
    Uncached,
}

pub struct Equation {
    /// For an inherited attribute, the child that it is defined for.
    pub child: Option<Child>,
    pub params: Vec<(Ident, Option<Type>)>,
    pub body: Group,
}

pub struct Child {
    /// `None` for `*`.
    pub name: Option<Ident>,
    pub index: Option<Ident>,
}

pub struct Contribution {
    /// The class that the collection is declared on.
    pub host: Ident,
    pub value: Operand,
    pub condition: Option<TokenStream>,
    pub target: Option<Operand>,
}

/// An expression, perhaps after `each`.
pub struct Operand {
    pub is_each: bool,
    pub tokens: TokenStream,
}

impl Equation {
    /// The arguments of each call of `overridden`.
    pub fn overridden_calls(&self) -> Vec<Group> {
        let (mut calls, mut waiting) = (Vec::new(), vec![self.body.stream()]);
        while let Some(stream) = waiting.pop() {
            let tokens: Vec<TokenTree> = stream.into_iter().collect();
            for (at, token) in tokens.iter().enumerate() {
                let TokenTree::Group(group) = token else { continue };
                waiting.push(group.stream());
                if at > 0
                    && group.delimiter() == Delimiter::Parenthesis
                    && is_keyword(&tokens, at - 1, "overridden")
                {
                    calls.push(group.clone());
                }
            }
        }
        calls
    }
}

pub fn parse(tokens: TokenStream) -> Block {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let mut reader = Reader::default();
    let mut rest = &tokens[..];
    while !rest.is_empty() {
        let item;
        (item, rest) = rest.split_at(item_length(rest));
        let last = item[item.len() - 1].span();
        if let Err(error) =
            (|input: ParseStream<'_>| reader.item(input, last)).parse2(item.iter().cloned().collect())
        {
            // At the end of the tokens, syn has no place to point at.
            let is_at_end = error.to_string().starts_with("unexpected end of input");
            reader.block.errors.push(if is_at_end { Error::new(last, error) } else { error });
        }
    }
    reader.block
}

/// An item ends with a `;`, with the block that is its body, or where the next one clearly begins.
fn item_length(tokens: &[TokenTree]) -> usize {
    let (mut in_expression, mut has_begun, mut angles) = (false, false, 0);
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
    let is_word = |at: usize| matches!(tokens.get(at), Some(TokenTree::Ident(word)) if word != "as" && word != "when" && word != "to");
    let starts = ["syn", "inh", "coll", "eq", "lazy", "uncached"];
    is_word(at)
        && is_word(at + 1)
        && (starts.iter().any(|word| is_keyword(tokens, at, word))
            || is_keyword(tokens, at + 1, "contributes"))
}

fn is_sign(token: &TokenTree, sign: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == sign)
}

/// Whether `word` stands at `at`, and is not a method, a field or the end of a path.
fn is_keyword(tokens: &[TokenTree], at: usize, word: &str) -> bool {
    let is_member = match &tokens[..at] {
        [.., first, second] if is_sign(first, ':') && is_sign(second, ':') => true,
        [.., last] => is_sign(last, '.'),
        [] => false,
    };
    !is_member && matches!(&tokens[at], TokenTree::Ident(found) if found == word)
}

#[derive(Default)]
struct Reader {
    block: Block,
    aspect: String,
    /// How many contributions each class has made to each collection.
    contributions: BTreeMap<String, usize>,
}

impl Reader {
    fn item(&mut self, input: ParseStream<'_>, last: Span) -> Result<()> {
        let attrs = input.call(Attribute::parse_outer)?;
        let is_class = input.peek2(Token![.]) || input.peek2(word::contributes);
        if !is_class && eat(input, "aspect") {
            self.aspect = input.call(Ident::parse_any)?.to_string();
            return end(input, last);
        }
        if !is_class && eat(input, "eq") {
            return self.equation(attrs, input, last);
        }
        if input.peek2(word::contributes) {
            return self.contribution(attrs, input, last);
        }
        let mut caching = modifier(input);
        let kinds = [
            ("syn", AttributeKind::Synthesized),
            ("inh", AttributeKind::Inherited),
            ("coll", AttributeKind::Collection),
        ];
        let Some((_, kind)) = kinds.into_iter().find(|(word, _)| eat(input, word)) else {
            for feature in ["refine", "rewrite", "interface"] {
                refuse(input, feature)?;
            }
            return Err(input.error("expected `syn`, `inh`, `coll`, `eq`, or a class and `contributes`"));
        };
        if caching == Caching::Chosen && !input.peek2(Token![.]) {
            caching = modifier(input);
        }
        self.declaration(attrs, kind, caching, input, last)
    }

    fn declaration(
        &mut self,
        attrs: Vec<Attribute>,
        kind: AttributeKind,
        caching: Caching,
        input: ParseStream<'_>,
        last: Span,
    ) -> Result<()> {
        refuse(input, "nta")?;
        let (class, name) = member(input)?;
        let typed = |(name, ty): (Ident, Option<Type>)| match ty {
            Some(ty) if name != "_" => Ok((name, ty)),
            _ => Err(Error::new(
                name.span(),
                "a declared parameter needs a name and a type, as in `name: &str`",
            )),
        };
        let params = parameters(input)?.into_iter().map(typed).collect::<Result<Vec<_>>>()?;
        input.parse::<Token![->]>()?;
        let result = input.parse()?;
        refuse(input, "on_cycle")?;
        let is_circular = eat(input, "circular");
        let start = (input.peek(token::Bracket) && (is_circular || kind == AttributeKind::Collection))
            .then(|| input.parse::<Group>().map(|group| block(group.stream(), group.span())))
            .transpose()?;
        let root =
            (kind == AttributeKind::Collection && eat(input, "root")).then(|| input.parse()).transpose()?;
        let fault = match kind {
            AttributeKind::Collection if !params.is_empty() => Some("a collection has no parameters"),
            AttributeKind::Collection if caching == Caching::Uncached => {
                Some("a collection is always cached")
            }
            AttributeKind::Collection => None,
            _ if is_circular && start.is_none() => {
                Some("`circular` needs a start value, as in `circular [0]`")
            }
            _ if is_circular && caching == Caching::Uncached => Some("a circular attribute is always cached"),
            _ => None,
        };
        if let Some(fault) = fault {
            return Err(Error::new(name.span(), fault));
        }
        let has_body = input.peek(Token![=]) || input.peek(token::Brace);
        if has_body && kind != AttributeKind::Synthesized {
            return Err(input.error(if kind == AttributeKind::Inherited {
                "an inherited attribute gets its value from an ancestor: `eq Parent.child().name() = ..;`"
            } else {
                "a collection gets its values from contributions, and its start value is written `[start]`"
            }));
        }
        let body = if has_body { Some(body(input, last)?) } else { end(input, last).map(|()| None)? };

        let equation = body.map(|body| {
            let params = params.iter().map(|(name, _)| (name.clone(), None)).collect();
            let attrs = attrs
                .iter()
                .filter(|attr| !attr.path().is_ident("doc") && !attr.path().is_ident("deprecated"));
            equation_item(
                attrs.cloned().collect(),
                class.clone(),
                name.clone(),
                Equation { child: None, params, body },
            )
        });
        let key = names::key(&name.unraw().to_string());
        let declaration = Declaration { kind, caching, params, result, is_circular, start, root };
        self.block.items.push(Item {
            attrs,
            class,
            name,
            key,
            kind: ItemKind::Declaration(Box::new(declaration)),
        });
        self.block.items.extend(equation);
        Ok(())
    }

    fn equation(&mut self, attrs: Vec<Attribute>, input: ParseStream<'_>, last: Span) -> Result<()> {
        let class = input.parse()?;
        input.parse::<Token![.]>()?;
        let mut name: Option<Ident> =
            if input.parse::<Option<Token![*]>>()?.is_some() { None } else { Some(input.parse()?) };
        let mut params =
            if name.is_some() || input.peek(token::Paren) { parameters(input)? } else { Vec::new() };
        let mut child = None;
        if name.is_none() || input.peek(Token![.]) {
            if let Some((extra, _)) = params.get(1) {
                return Err(Error::new(extra.span(), "a child takes one index at most"));
            }
            child = Some(Child {
                name,
                index: params.pop().map(|(index, _)| index).filter(|index| index != "_"),
            });
            input.parse::<Token![.]>()?;
            (name, params) = (Some(input.parse()?), parameters(input)?);
        }
        let equation = Equation { child, params, body: body(input, last)? };
        self.block.items.push(equation_item(
            attrs,
            class,
            name.expect("`*` is followed by a name"),
            equation,
        ));
        Ok(())
    }

    fn contribution(&mut self, attrs: Vec<Attribute>, input: ParseStream<'_>, last: Span) -> Result<()> {
        let class: Ident = input.parse()?;
        let keyword = input.parse::<word::contributes>()?.span;
        if input.peek2(syn::Ident) && !input.peek2(word::to) && !input.peek2(word::when) {
            refuse(input, "nta")?;
        }
        let tokens = expression(input, last)?;
        let is_to = |&at: &usize| {
            is_keyword(&tokens, at, "to") && tokens.get(at + 2).is_some_and(|dot| is_sign(dot, '.'))
        };
        let to = (0..tokens.len()).rfind(is_to);
        let to = to.ok_or_else(|| Error::new(keyword, "expected `to Class.collection()` after the value"))?;
        let when = (1..to).find(|&at| is_keyword(&tokens, at, "when"));
        let value = operand(&tokens[..when.unwrap_or(to)], keyword)?;
        let condition = when.map(|when| nonempty(&tokens[when + 1..to], tokens[when].span())).transpose()?;
        let collection = |input: ParseStream<'_>| {
            let (host, name) = member(input)?;
            if let Some((extra, _)) = parameters(input)?.first() {
                return Err(Error::new(extra.span(), "a collection has no parameters"));
            }
            if input.is_empty() {
                return Ok((host, name, None));
            }
            let keyword = input.parse::<Token![for]>()?.span;
            Ok((host, name, Some(operand(&Vec::from_iter(input.parse::<TokenStream>()?), keyword)?)))
        };
        let (host, name, target) = collection.parse2(tokens[to + 1..].iter().cloned().collect())?;

        let head = format!("{} {class} to {host}.{}", self.aspect, name.unraw());
        let earlier = self.contributions.entry(head.clone()).or_default();
        let key = names::key(&format!("{head} {earlier}"));
        *earlier += 1;
        let kind = ItemKind::Contribution(Contribution { host, value, condition, target });
        self.block.items.push(Item { attrs, class, name, key, kind });
        Ok(())
    }
}

mod word {
    syn::custom_keyword!(contributes);
    syn::custom_keyword!(to);
    syn::custom_keyword!(when);
}

fn equation_item(attrs: Vec<Attribute>, class: Ident, name: Ident, equation: Equation) -> Item {
    let child =
        equation.child.as_ref().map(|child| child.name.as_ref().map_or("*".into(), ToString::to_string));
    let key =
        names::key(&format!("eq {} {} {}", child.unwrap_or_default(), name.unraw(), equation.params.len()));
    Item { attrs, class, name, key, kind: ItemKind::Equation(equation) }
}

fn eat(input: ParseStream<'_>, word: &str) -> bool {
    input.cursor().ident().is_some_and(|(found, _)| found == word) && input.call(Ident::parse_any).is_ok()
}

/// Names a JastAdd construct that ag lacks, rather than stumbling over it.
fn refuse(input: ParseStream<'_>, word: &str) -> Result<()> {
    let (span, is_class) = (input.span(), input.peek2(Token![.]));
    if !is_class && eat(input, word) {
        Err(Error::new(span, format!("`{word}` is not supported")))
    } else {
        Ok(())
    }
}

fn modifier(input: ParseStream<'_>) -> Caching {
    let modifiers = [("lazy", Caching::Lazy), ("uncached", Caching::Uncached)];
    modifiers.into_iter().find(|(word, _)| eat(input, word)).map_or(Caching::Chosen, |(_, caching)| caching)
}

fn member(input: ParseStream<'_>) -> Result<(Ident, Ident)> {
    let class: Ident = input.parse()?;
    if input.parse::<Token![.]>().is_err() {
        return Err(Error::new(
            class.span(),
            "expected `Class.name(..)`; a result type comes last, after `->`",
        ));
    }
    Ok((class, input.parse()?))
}

fn parameters(input: ParseStream<'_>) -> Result<Vec<(Ident, Option<Type>)>> {
    let inside;
    syn::parenthesized!(inside in input);
    let parameter = |input: ParseStream<'_>| {
        let name = if input.peek(Token![_]) { input.call(Ident::parse_any)? } else { input.parse()? };
        Ok((name, input.parse::<Option<Token![:]>>()?.map(|_| input.parse()).transpose()?))
    };
    Ok(inside.parse_terminated(parameter, Token![,])?.into_iter().collect())
}

fn body(input: ParseStream<'_>, last: Span) -> Result<Group> {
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
fn block(tokens: TokenStream, span: Span) -> Group {
    let mut group = Group::new(Delimiter::Brace, tokens);
    group.set_span(Span::call_site().located_at(span));
    group
}

/// The tokens up to the `;` that ends the item.
fn expression(input: ParseStream<'_>, last: Span) -> Result<Vec<TokenTree>> {
    let mut tokens = Vec::new();
    while !input.is_empty() && !input.peek(Token![;]) {
        tokens.push(input.parse()?);
    }
    end(input, last).map(|()| tokens)
}

fn end(input: ParseStream<'_>, last: Span) -> Result<()> {
    if input.is_empty() {
        return Err(Error::new(last, "expected `;` after this"));
    }
    input.parse::<Token![;]>().map(drop)
}

fn operand(tokens: &[TokenTree], after: Span) -> Result<Operand> {
    let is_each = tokens.len() > 1 && is_keyword(tokens, 0, "each");
    Ok(Operand { is_each, tokens: nonempty(&tokens[usize::from(is_each)..], after)? })
}

fn nonempty(tokens: &[TokenTree], after: Span) -> Result<TokenStream> {
    if tokens.is_empty() {
        return Err(Error::new(after, "expected an expression after this"));
    }
    Ok(tokens.iter().map(ToTokens::to_token_stream).collect())
}
