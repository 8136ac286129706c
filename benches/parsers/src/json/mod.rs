//! JSON, in all three.

use std::borrow::Cow;
use std::fmt::Write;

use ag_runtime::{Id, Source, Tree};
use logos::Logos;
use pest::Parser;
use pest::iterators::Pair;

use crate::Language;

mod ast {
    ag_runtime::grammar!("json.ast", "json.syntax");
}

lalrpop_util::lalrpop_mod!(lalr, "/json/json.rs");

#[derive(Debug, PartialEq)]
pub enum Value {
    Object(Vec<(String, Value)>),
    Array(Vec<Value>),
    Text(String),
    Number(f64),
    Truth(bool),
    Null,
}

#[derive(Clone, Debug, Logos)]
#[logos(skip r"[ \t\r\n]+")]
#[rustfmt::skip]
pub enum Token<'s> {
    #[token("{")] OpenBrace, #[token("}")] CloseBrace, #[token("[")] OpenBracket, #[token("]")] CloseBracket,
    #[token(":")] Colon, #[token(",")] Comma, #[token("true")] True, #[token("false")] False, #[token("null")] Null,
    #[regex(r#""([^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*""#)] String(&'s str),
    #[regex(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?")] Number(&'s str),
}

#[derive(pest_derive::Parser)]
#[grammar = "json/json.pest"]
struct Pest;

/// What a string with its quotes stands for. All three parsers use it.
fn unquote(quoted: &str) -> Result<Cow<'_, str>, &'static str> {
    let inner = &quoted[1..quoted.len() - 1];
    if !inner.contains('\\') {
        return Ok(inner.into());
    }
    let (mut text, mut letters) = (String::with_capacity(inner.len()), inner.chars());
    while let Some(letter) = letters.next() {
        text.push(match (letter, if letter == '\\' { letters.next() } else { None }) {
            (_, Some('u')) => {
                let code = u32::from_str_radix(&String::from_iter(letters.by_ref().take(4)), 16);
                code.ok().and_then(char::from_u32).ok_or("this is half a surrogate pair")?
            }
            (_, Some('b')) => '\x08',
            (_, Some('f')) => '\x0c',
            (_, Some('n')) => '\n',
            (_, Some('r')) => '\r',
            (_, Some('t')) => '\t',
            (_, Some(same)) | (same, None) => same,
        });
    }
    Ok(text.into())
}

fn owned(quoted: &str) -> String {
    unquote(quoted).unwrap().into_owned()
}

fn from_pair(pair: Pair<'_, Rule>) -> Value {
    match pair.as_rule() {
        Rule::object => {
            let mut parts = pair.into_inner();
            let member = || Some((owned(parts.next()?.as_str()), from_pair(parts.next()?)));
            Value::Object(std::iter::from_fn(member).collect())
        }
        Rule::array => Value::Array(pair.into_inner().map(from_pair).collect()),
        Rule::string => Value::Text(owned(pair.as_str())),
        Rule::number => Value::Number(pair.as_str().parse().unwrap()),
        Rule::truth => Value::Truth(pair.as_str() == "true"),
        _ => Value::Null,
    }
}

fn from_node(node: &ast::Value) -> Value {
    use ast::case::Value as Case;
    match node.case() {
        Case::Object(it) => {
            Value::Object(it.member().iter().map(|it| (it.key().into(), from_node(it.value()))).collect())
        }
        Case::Array(it) => Value::Array(it.value().iter().map(from_node).collect()),
        Case::Text(it) => Value::Text(it.value().into()),
        Case::Number(it) => Value::Number(it.value()),
        Case::Truth(it) => Value::Truth(it.value()),
        Case::Null(_) => Value::Null,
    }
}

pub struct Json;

impl Language for Json {
    type Ours = (Tree<ast::ASTNode>, Id<ast::Value>);
    type Theirs = Value;

    fn ag(source: &Source) -> Self::Ours {
        let mut tree = Tree::<ast::ASTNode>::new();
        let root = tree.add_root(ast::parse::value(tree.build(), source).unwrap());
        (tree, root)
    }

    fn pest(text: &str) -> Value {
        from_pair(Pest::parse(Rule::json, text).unwrap().next().unwrap())
    }

    fn lalrpop(text: &str) -> Value {
        let tokens = Token::lexer(text).spanned().map(|(token, at)| Ok((at.start, token?, at.end)));
        lalr::ValueParser::new().parse(tokens).unwrap()
    }

    fn convert((tree, root): &Self::Ours) -> Value {
        from_node(&tree[*root])
    }

    /// An indented array of records, with short and long strings, some escapes, numbers and nested values.
    fn generate(bytes: usize, random: &mut fastrand::Rng) -> String {
        let mut text = String::from("[");
        while text.len() < bytes {
            text += if text.len() > 1 { ",\n" } else { "\n" };
            value(&mut text, 1, random);
        }
        text + "\n]"
    }
}

fn value(text: &mut String, depth: usize, random: &mut fastrand::Rng) {
    const KEYS: [&str; 8] = ["id", "name", "created_at", "tags", "position", "is_active", "description", "owner"];
    match if depth == 1 { 0 } else { random.usize(if depth < 5 { 0 } else { 2 }..12) } {
        kind @ (0 | 1) => {
            text.push(['{', '['][kind]);
            for (position, key) in KEYS.iter().take(random.usize(1..=8)).enumerate() {
                _ = write!(text, "{}\n{:2$}", if position > 0 { "," } else { "" }, "", 2 * depth);
                text.extend((kind == 0).then(|| format!("\"{key}\": ")));
                value(text, depth + 1, random);
            }
            text.push(['}', ']'][kind]);
        }
        2..=6 => {
            let most = if random.u8(..5) == 0 { 100 } else { 16 };
            let word = String::from_iter((0..random.usize(..most)).map(|_| random.alphabetic()));
            _ = write!(text, "\"{word}{}\"", if random.u8(..10) == 0 { "\\n\\u00e9" } else { "" });
        }
        7 | 8 => _ = write!(text, "{}", random.i32(-1000..100_000)),
        9 => _ = write!(text, "{:.6}", random.f64() * 360.0),
        10 => _ = write!(text, "{}", random.bool()),
        _ => *text += "null",
    }
}
