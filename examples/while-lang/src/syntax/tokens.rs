//! Splits text into tokens, as the parser asks for them.

use super::Parsed;
use crate::source::{Diagnostic, abridge};

const KEYWORDS: [&str; 11] =
    ["and", "do", "else", "false", "if", "not", "or", "skip", "then", "true", "while"];
/// Each comes before any that it starts with.
const PUNCTUATION: [&str; 20] =
    [":=", "<=", ">=", "==", "!=", "<", ">", "=", "+", "-", "*", "/", "(", ")", "{", "}", "[", "]", "^", ";"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Name,
    Number,
    Keyword,
    Punctuation,
    End,
}

#[derive(Clone, Copy)]
pub(super) struct Token<'s> {
    pub kind: Kind,
    pub text: &'s str,
    pub offset: usize,
}

pub(super) struct Tokens<'s> {
    text: &'s str,
    next: Token<'s>,
}

impl<'s> Tokens<'s> {
    pub fn new(text: &'s str) -> Parsed<Self> {
        Ok(Self { text, next: scan(text, 0)? })
    }

    pub fn peek(&self) -> Token<'s> {
        self.next
    }

    pub fn take(&mut self) -> Parsed<Token<'s>> {
        let token = self.next;
        self.next = scan(self.text, token.offset + token.text.len())?;
        Ok(token)
    }

    /// Takes the next token if it is `text`.
    pub fn eat(&mut self, text: &str) -> Parsed<bool> {
        if self.next.text == text { self.take().map(|_| true) } else { Ok(false) }
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text)? { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    /// The error that the next token is not what was `wanted`.
    pub fn expected(&self, wanted: &str) -> Diagnostic {
        let Token { kind, text, offset } = self.next;
        let found = match kind {
            Kind::End => "the end of the program".to_owned(),
            Kind::Keyword => format!("the keyword `{text}`"),
            Kind::Name | Kind::Number | Kind::Punctuation => format!("`{}`", abridge(text)),
        };
        Diagnostic { offset, message: format!("expected {wanted}, found {found}") }
    }
}

/// The first token at or after `from`. The end is placed at `from`, where something could have been added.
fn scan(text: &str, from: usize) -> Parsed<Token<'_>> {
    let mut rest = text[from..].trim_ascii_start();
    while rest.starts_with('%') {
        rest = rest.trim_start_matches(|c| c != '\n' && c != '\r').trim_ascii_start();
    }
    let offset = text.len() - rest.len();
    let run_of = |belongs: fn(char) -> bool| &rest[..rest.find(|c| !belongs(c)).unwrap_or(rest.len())];
    let (kind, text) = match rest.chars().next() {
        None => return Ok(Token { kind: Kind::End, text: "", offset: from }),
        Some('0'..='9') => (Kind::Number, run_of(|c| c.is_ascii_digit())),
        Some(first) if is_in_name(first) => {
            let word = run_of(is_in_name);
            (if KEYWORDS.contains(&word) { Kind::Keyword } else { Kind::Name }, word)
        }
        Some(first) => match PUNCTUATION.into_iter().find(|&mark| rest.starts_with(mark)) {
            Some(mark) => (Kind::Punctuation, mark),
            None => return Err(Diagnostic { offset, message: stray(first) }),
        },
    };
    Ok(Token { kind, text, offset })
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '\''
}

fn stray(c: char) -> String {
    match c {
        '\0' => "unexpected zero byte; if the file is in UTF-16, save it as UTF-8".to_owned(),
        char::REPLACEMENT_CHARACTER => "unexpected byte that is not UTF-8".to_owned(),
        _ if c.is_control() => format!("unexpected control character U+{:04X}", u32::from(c)),
        _ if c.is_ascii_graphic() => format!("unexpected character `{c}`"),
        _ => {
            format!("unexpected character U+{:04X}; outside comments a program is plain ASCII", u32::from(c))
        }
    }
}
