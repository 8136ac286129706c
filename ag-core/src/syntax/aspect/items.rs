//! Reads the items of a block.
//!
//! ```text
//! item = "aspect" NAME ";" | declaration
//!      | ("refine" NAME)? "eq" CLASS "." ((NAME index | "*" index?) ".")? NAME parameters body
//!      | CLASS "contributes" (operand | "nta" NAME arguments) ("when" expression)?
//!        "to" CLASS "." NAME "(" ")" ("for" operand)? ";"
//!      | "rewrite" CLASS ("when" expression)? "to" CLASS body
//!      | "interface" NAME (":" interfaces)? ";" | CLASS "implements" interfaces ";"
//! body = "=" expression ";" | block
//! ```

use std::collections::BTreeMap;

use proc_macro2::{Delimiter, Ident, Span, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Error, Result, Token, token};

use super::tokens::{
    begins_result, body, eat, end, expression, is_keyword, item_length, member, nonempty, parameters,
};
use super::{
    AttributeKind, Block, Child, Contribution, Declaration, Equation, Gift, Item, ItemKind, Operand, Rule,
    declaration,
};
use crate::names;
use crate::syntax::is_sign;

pub fn parse(tokens: TokenStream) -> Block {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let mut reader = Reader {
        block: Block::default(),
        attrs: Vec::new(),
        last: Span::call_site(),
        counts: BTreeMap::new(),
    };
    let mut rest = &tokens[..];
    while !rest.is_empty() {
        let item;
        (item, rest) = rest.split_at(item_length(rest));
        reader.last = item[item.len() - 1].span();
        if let Err(error) =
            (|input: ParseStream<'_>| reader.item(input)).parse2(item.iter().cloned().collect())
        {
            reader.skip(item, error);
        }
    }
    reader.block
}

struct Reader {
    block: Block,
    /// Those of the current item, and its last token.
    attrs: Vec<Attribute>,
    last: Span,
    /// How many items with each head there have been.
    counts: BTreeMap<String, usize>,
}

impl Reader {
    fn skip(&mut self, item: &[TokenTree], error: Error) {
        // At the end of the tokens, syn has no place to point at.
        let is_at_end = error.to_string().starts_with("unexpected end of input");
        self.block.errors.push(if is_at_end { Error::new(self.last, error) } else { error });
        let head = item.iter().take_while(|token| !is_sign(token, '='));
        let words: Vec<String> = head
            .filter_map(
                |it| if let TokenTree::Ident(word) = it { Some(word.unraw().to_string()) } else { None },
            )
            .collect();
        let is_rule = words.first().is_some_and(|word| word == "rewrite");
        if !is_rule && !item.iter().any(|token| is_sign(token, '.')) {
            self.block.skipped_types.extend(words.iter().cloned());
        }
        self.block.skipped.extend(words);
    }

    fn add(&mut self, class: Ident, name: Ident, key: u64, kind: ItemKind) {
        self.block.items.push(Item { attrs: self.attrs.clone(), class, name, key, kind });
    }

    /// The key of the next item with this head, of which a class may have several.
    fn next_key(&mut self, head: &str) -> u64 {
        let earlier = self.counts.entry(head.to_owned()).or_default();
        *earlier += 1;
        names::key(&format!("{} {head} {earlier}", self.block.name))
    }

    fn item(&mut self, input: ParseStream<'_>) -> Result<()> {
        self.attrs = input.call(Attribute::parse_outer)?;
        let second = input.cursor().ident().and_then(|(_, after)| after.ident()).map(|(word, _)| word);
        if second.as_ref().is_some_and(|word| word == "contributes") {
            self.contribution(input)
        } else if second.is_some_and(|word| word == "implements") {
            let (class, keyword) = (input.parse()?, input.parse()?);
            let interfaces = self.interfaces(input)?;
            self.add(class, keyword, 0, ItemKind::Implements(interfaces));
            Ok(())
        } else if eat(input, "eq").is_some() {
            self.equation(None, input)
        } else if let Some((class, name, declaration)) = declaration::head(input)? {
            self.declaration(class, name, declaration, input)
        } else if let Some(keyword) = eat(input, "aspect") {
            if !self.block.name.is_empty() || !self.block.items.is_empty() {
                return Err(Error::new(keyword.span(), "a block has one `aspect name;`, at its start"));
            }
            self.block.name = input.call(Ident::parse_any)?.unraw().to_string();
            end(input, self.last)
        } else if eat(input, "refine").is_some() {
            let aspect = input.call(Ident::parse_any)?;
            eat(input, "eq")
                .ok_or_else(|| input.error("expected `eq`, as in `refine types eq Num.ty() = ..;`"))?;
            self.equation(Some(aspect), input)
        } else if let Some(keyword) = eat(input, "rewrite") {
            self.rule(keyword, input)
        } else if let Some(keyword) = eat(input, "interface") {
            self.interface(keyword, input)
        } else {
            Err(input.error(
                "expected `syn`, `inh`, `coll`, `eq`, `refine`, `rewrite`, `interface`, \
                 or a class and `contributes` or `implements`",
            ))
        }
    }

    fn declaration(
        &mut self,
        class: Ident,
        name: Ident,
        syntax: Declaration,
        input: ParseStream<'_>,
    ) -> Result<()> {
        let has_body = input.peek(Token![=]) || input.peek(token::Brace);
        if has_body && syntax.kind != AttributeKind::Synthesized {
            return Err(input.error(if syntax.kind == AttributeKind::Inherited {
                "an inherited attribute gets its value from an ancestor: `eq Parent.child().name() = ..;`"
            } else {
                "a collection gets its values from contributions, and its start value is written `[start]`"
            }));
        }
        let body =
            if has_body { Some(body(input, self.last)?) } else { end(input, self.last).map(|()| None)? };
        let (params, key) = (
            syntax.params.iter().map(|(name, _)| (name.clone(), None)).collect(),
            syntax.kind.key(&name, syntax.params.len()),
        );
        self.add(class.clone(), name.clone(), key, ItemKind::Declaration(Box::new(syntax)));
        if let Some(body) = body {
            self.attrs.retain(|attr| !attr.path().is_ident("doc") && !attr.path().is_ident("deprecated"));
            self.add_equation(
                class,
                name,
                Equation { child: None, params, body, refines: None, is_inline: true, head: 0 },
            );
        }
        Ok(())
    }

    fn equation(&mut self, refines: Option<Ident>, input: ParseStream<'_>) -> Result<()> {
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
        let equation =
            Equation { child, params, body: body(input, self.last)?, refines, is_inline: false, head: 0 };
        self.add_equation(class, name.expect("`*` is followed by a name"), equation);
        Ok(())
    }

    fn add_equation(&mut self, class: Ident, name: Ident, equation: Equation) {
        let child = equation
            .child
            .as_ref()
            .map(|it| it.name.as_ref().map_or("*".into(), |it| it.unraw().to_string()));
        let head = names::key(&format!(
            "eq {} {} {}",
            child.unwrap_or_default(),
            name.unraw(),
            equation.params.len()
        ));
        let key = equation
            .refines
            .as_ref()
            .map_or(head, |aspect| names::key(&format!("refine {} {head}", aspect.unraw())));
        self.add(class, name, key, ItemKind::Equation(Equation { head, ..equation }));
    }

    fn contribution(&mut self, input: ParseStream<'_>) -> Result<()> {
        let (class, keyword): (Ident, Ident) = (input.parse()?, input.parse()?);
        let tokens = expression(input, self.last)?;
        let is_to = |&at: &usize| {
            is_keyword(&tokens, at, "to") && tokens.get(at + 2).is_some_and(|dot| is_sign(dot, '.'))
        };
        let to = (0..tokens.len()).rfind(is_to);
        let to =
            to.ok_or_else(|| Error::new(keyword.span(), "expected `to Class.collection()` after the value"))?;
        let when = (1..to).find(|&at| is_keyword(&tokens, at, "when"));
        let gift = match &tokens[..when.unwrap_or(to)] {
            [TokenTree::Ident(word), TokenTree::Ident(name), rest @ ..] if word == "nta" && name != "as" => {
                match rest {
                    [TokenTree::Group(arguments)] if arguments.delimiter() == Delimiter::Parenthesis => {
                        Gift::Nta(name.clone(), arguments.clone())
                    }
                    _ => {
                        return Err(Error::new(
                            name.span(),
                            "expected the NTA as a call, as in `nta desugared()`",
                        ));
                    }
                }
            }
            value => Gift::Value(operand(value, keyword.span())?),
        };
        let condition = when.map(|when| nonempty(&tokens[when + 1..to], tokens[when].span())).transpose()?;
        let collection = |input: ParseStream<'_>| {
            let (host, name) = member(input)?;
            if let Some((extra, _)) = parameters(input)?.first() {
                return Err(Error::new(extra.span(), "a collection has no parameters"));
            }
            if input.is_empty() {
                return Ok((host, name, None));
            }
            if let Some(when) = eat(input, "when") {
                return Err(Error::new(when.span(), "the condition goes before `to`"));
            }
            let keyword = input.parse::<Token![for]>()?.span;
            if matches!(gift, Gift::Nta(..)) {
                return Err(Error::new(keyword, "the contributors in an NTA have targets of their own"));
            }
            Ok((host, name, Some(operand(&Vec::from_iter(input.parse::<TokenStream>()?), keyword)?)))
        };
        let (host, name, target) = collection.parse2(tokens[to + 1..].iter().cloned().collect())?;
        let key = self.next_key(&format!("{class} to {host}.{}", name.unraw()));
        self.add(class, name, key, ItemKind::Contribution(Contribution { host, gift, condition, target }));
        Ok(())
    }

    fn rule(&mut self, keyword: Ident, input: ParseStream<'_>) -> Result<()> {
        let class: Ident = input.parse()?;
        let tokens = Vec::from_iter(input.parse::<TokenStream>()?);
        let to = (0..tokens.len()).find(|&at| begins_result(&tokens, at));
        let to = to.filter(|&to| to == 0 || is_keyword(&tokens, 0, "when")).ok_or_else(|| {
            Error::new(class.span(), "a rule is written `rewrite Class when condition to Result = ..;`")
        })?;
        let condition = (to > 0).then(|| nonempty(&tokens[1..to], tokens[0].span())).transpose()?;
        let result = |input: ParseStream<'_>| Ok((input.parse()?, body(input, self.last)?));
        let (result, body) = result.parse2(tokens[to + 1..].iter().cloned().collect())?;
        let key = self.next_key(&format!("rewrite {class}"));
        self.add(class, keyword, key, ItemKind::Rule(Rule { condition, result, body }));
        Ok(())
    }

    fn interface(&mut self, keyword: Ident, input: ParseStream<'_>) -> Result<()> {
        let name = input.parse()?;
        let above = if input.parse::<Option<Token![:]>>()?.is_some() {
            self.interfaces(input)?
        } else if input.is_empty() || input.peek(Token![;]) {
            end(input, self.last).map(|()| Vec::new())?
        } else {
            return Err(
                input.error("expected `;`, or the interfaces that it extends, as in `interface A: B + C;`")
            );
        };
        self.add(name, keyword, 0, ItemKind::Interface(above));
        Ok(())
    }

    /// Names with `+` or `,` between them, up to the end of the item.
    fn interfaces(&self, input: ParseStream<'_>) -> Result<Vec<Ident>> {
        let mut names = vec![input.parse()?];
        while input.parse::<Option<Token![+]>>()?.is_some() || input.parse::<Option<Token![,]>>()?.is_some() {
            names.push(input.parse()?);
        }
        end(input, self.last).map(|()| names)
    }
}

fn operand(tokens: &[TokenTree], after: Span) -> Result<Operand> {
    let is_each = tokens.len() > 1 && is_keyword(tokens, 0, "each");
    Ok(Operand { is_each, tokens: nonempty(&tokens[usize::from(is_each)..], after)? })
}
