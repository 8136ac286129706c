//! Finds the modules, `grammar!`s and `aspect!`s in the tokens of a Rust file, and evaluates `cfg`.
//!
//! It parses nothing else, so a syntax error elsewhere in the file is left for rustc to explain.

use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Attribute, LitStr, Token};

/// Whether a `cfg` option, with or without a value, is set.
pub type Cfg<'c> = &'c dyn Fn(&str, Option<&str>) -> bool;

/// Something in a module, or in a block, that weaving needs.
pub enum Found {
    Grammar(Span, TokenStream),
    Aspect(Span, TokenStream),
    /// `mod name;` has no contents here.
    Module {
        name: String,
        path: Option<String>,
        contents: Option<Vec<Found>>,
    },
    /// A function's body, or any other brackets.
    Block(Vec<Found>),
}

/// What is in `tokens` under `cfg`.
pub fn scan(tokens: TokenStream, cfg: Cfg<'_>) -> Vec<Found> {
    use TokenTree::{Group as Brackets, Ident as Word, Punct as Sign};
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let (mut found, mut attributes, mut rest) = (Vec::new(), Attributes::default(), &tokens[..]);
    while !rest.is_empty() {
        let is_on = !attributes.is_off;
        let length = match rest {
            [Sign(hash), Sign(bang), Brackets(inner), ..]
                if hash.as_char() == '#' && bang.as_char() == '!' =>
            {
                attributes.read(inner.stream(), cfg);
                if attributes.is_off {
                    return Vec::new();
                }
                3
            }
            [Sign(hash), Brackets(outer), ..] if hash.as_char() == '#' => {
                attributes.read(outer.stream(), cfg);
                2
            }
            [Word(keyword), Word(name), after, ..] if keyword == "mod" => {
                if is_on {
                    let contents =
                        if let Brackets(body) = after { Some(scan(body.stream(), cfg)) } else { None };
                    found.push(Found::Module {
                        name: name.unraw().to_string(),
                        path: attributes.path.take(),
                        contents,
                    });
                }
                3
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
            [Brackets(group), ..] if is_on => {
                let inside = scan(group.stream(), cfg);
                found.extend((!inside.is_empty()).then_some(Found::Block(inside)));
                1
            }
            _ => 1,
        };
        let ends_item = match &rest[length - 1] {
            Sign(sign) => sign.as_char() == ';',
            Brackets(group) => group.delimiter() == Delimiter::Brace,
            _ => false,
        };
        if ends_item {
            attributes = Attributes::default();
        }
        rest = &rest[length..];
    }
    found
}

/// The file names in `grammar!(..)`.
pub fn grammar_files(arguments: TokenStream) -> syn::Result<Vec<LitStr>> {
    Ok(Punctuated::<LitStr, Token![,]>::parse_terminated.parse2(arguments)?.into_iter().collect())
}

/// Whether an item with these attributes is compiled.
pub fn is_enabled(attrs: &[Attribute], cfg: Cfg<'_>) -> bool {
    let mut attributes = Attributes::default();
    attrs.iter().for_each(|attr| attributes.read(attr.meta.to_token_stream(), cfg));
    !attributes.is_off
}

/// What the attributes of the coming item say.
#[derive(Default)]
struct Attributes {
    is_off: bool,
    path: Option<String>,
}

impl Attributes {
    fn read(&mut self, attribute: TokenStream, cfg: Cfg<'_>) {
        match &Vec::from_iter(attribute)[..] {
            [TokenTree::Ident(name)] if name == "test" => self.is_off |= !cfg("test", None),
            [TokenTree::Ident(name), _, path] if name == "path" => self.path = string(path),
            [TokenTree::Ident(name), TokenTree::Group(list)] if name == "cfg" => {
                self.is_off |= !operands(list).iter().all(|predicate| holds(predicate, cfg));
            }
            [TokenTree::Ident(name), TokenTree::Group(list)] if name == "cfg_attr" => {
                if let [predicate, attributes @ ..] = &operands(list)[..]
                    && holds(predicate, cfg)
                {
                    attributes.iter().for_each(|tokens| self.read(tokens.iter().cloned().collect(), cfg));
                }
            }
            _ => {}
        }
    }
}

fn holds(predicate: &[TokenTree], cfg: Cfg<'_>) -> bool {
    match predicate {
        [TokenTree::Ident(name)] => name == "true" || cfg(&name.to_string(), None),
        [TokenTree::Ident(name), _, value] => cfg(&name.to_string(), string(value).as_deref()),
        [TokenTree::Ident(operator), TokenTree::Group(list)] => {
            let operands = operands(list);
            let mut values = operands.iter().map(|operand| holds(operand, cfg));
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
    let parts = tokens.split(|token| matches!(token, TokenTree::Punct(sign) if sign.as_char() == ','));
    parts.filter(|part| !part.is_empty()).map(<[_]>::to_vec).collect()
}

fn string(token: &TokenTree) -> Option<String> {
    syn::parse2::<LitStr>(token.to_token_stream()).ok().map(|literal| literal.value())
}
