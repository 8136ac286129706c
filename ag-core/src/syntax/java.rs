//! The words, comments, annotations and Java types that the grammar formats are made of.
//!
//! ```text
//! marks    = ("@" NAME)*
//! type     = segment ("." segment)* ("[" "]")*
//! segment  = NAME ("<" argument ("," argument)* ">")?
//! argument = marks type | "?" (("extends" | "super") type)?
//! ```

use std::fmt;
use std::ops::Range;

use super::grammar::{JavaType, Marks, Name};
use crate::diagnostic::Diagnostic;
use crate::source::{FileId, MOST_GRAMMAR_BYTES, Sources, Span};

const MOST_TYPE_NESTING: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Token<'s> {
    Word(&'s str),
    Sign(char),
    Produces,
    Quoted,
    OpenComment,
    End,
}

impl fmt::Display for Token<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Word(word) => write!(f, "`{word}`"),
            Self::Sign(char::REPLACEMENT_CHARACTER) => f.write_str("a byte that is not UTF-8"),
            Self::Sign(sign) if sign.is_ascii_graphic() => write!(f, "`{sign}`"),
            Self::Sign(sign) => write!(f, "the character U+{:04X}", u32::from(*sign)),
            Self::Quoted => f.write_str("a string"),
            Self::Produces => f.write_str("`::=`"),
            Self::OpenComment => f.write_str("a comment that is never closed"),
            Self::End => f.write_str("the end of the file"),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Parser<'s> {
    file: FileId,
    text: &'s str,
    pub token: Token<'s>,
    start: usize,
    end: usize,
    last_end: usize,
    /// How far the current token is indented, if it is the first on its line.
    indentation: Option<usize>,
}

pub(super) type Parsed<T> = Result<T, Diagnostic>;

impl<'s> Parser<'s> {
    /// `None` after an error, if the file is too large or is not text.
    pub fn new(sources: &'s Sources, file: FileId, errors: &mut Vec<Diagnostic>) -> Option<Self> {
        let source = &sources[file];
        // DOS editors end a file with Ctrl-Z.
        let text = source.text.trim_end_matches('\x1a');
        let mut parser =
            Self { file, text, token: Token::End, start: 0, end: 0, last_end: 0, indentation: None };
        if source.saved_offset(source.text.len()) > MOST_GRAMMAR_BYTES {
            let message = format!("this file is larger than {} MiB", MOST_GRAMMAR_BYTES >> 20);
            errors.push(Diagnostic::new(file.span(0..0), message).help("a grammar may have several files"));
            return None;
        }
        if parser.text.contains('\0') {
            let error = Diagnostic::new(file.span(0..0), "this file is not UTF-8 text");
            errors.push(error.help("if it was saved as UTF-16 or \"Unicode\", save it again as UTF-8"));
            return None;
        }
        parser.advance();
        Some(parser)
    }

    /// The token `count` places after the current one.
    pub fn peek(&self, count: usize) -> Token<'s> {
        let mut ahead = *self;
        (0..count).for_each(|_| ahead.advance());
        ahead.token
    }

    /// The byte at which the current token starts.
    pub fn position(&self) -> usize {
        self.start
    }

    /// Whether the current token is the first on its line, and is indented no further than that of `other`.
    pub fn lines_up_with(&self, other: &Self) -> bool {
        self.indentation.is_some_and(|own| other.indentation.is_none_or(|most| own <= most))
    }

    /// The words from the current token up to that of `end`. A stray quote or `/*` hides none.
    pub fn words_until(mut self, end: &Self) -> Vec<String> {
        let mut words = Vec::new();
        while self.start < end.start {
            let parts = self.text[self.start..self.end].split(|letter| !continues_word(letter));
            words.extend(parts.filter(|part| part.starts_with(starts_word)).map(String::from));
            self.advance();
        }
        words
    }

    /// The empty place after the previous token.
    pub fn gap(&self) -> Span {
        self.file.span(self.last_end..self.last_end)
    }

    pub fn missing_semicolon(&self) -> Diagnostic {
        Diagnostic::new(self.gap(), "expected `;` before the next declaration")
    }

    /// From `start` to the end of the previous token.
    pub fn since(&self, start: usize) -> Span {
        self.file.span(start..self.last_end)
    }

    /// The text from the current token on.
    pub fn rest(&self) -> &'s str {
        &self.text[self.start..]
    }

    /// The place of these bytes of the rest.
    pub fn part(&self, bytes: Range<usize>) -> Span {
        self.file.span(self.start + bytes.start..self.start + bytes.end)
    }

    /// Passes so many bytes of the rest, as one token.
    pub fn take(&mut self, length: usize) {
        self.end = self.start + length;
        self.advance();
    }

    /// Takes these signs, if they come next with nothing between them.
    pub fn eat_signs(&mut self, signs: &str) -> bool {
        self.rest().starts_with(signs).then(|| self.take(signs.len())).is_some()
    }

    pub fn is_unindented(&self) -> bool {
        self.indentation == Some(0)
    }

    /// Takes these words and signs, if they all come next.
    pub fn eat_phrase(&mut self, phrase: &[&str]) -> bool {
        let mut ahead = *self;
        let is_next = phrase.iter().all(|part| {
            let is_part = ahead.text[ahead.start..ahead.end] == **part;
            ahead.advance();
            is_part
        });
        if is_next {
            *self = ahead;
        }
        is_next
    }

    /// `modification counts: A, B`, if that comes next.
    pub fn counted_classes(&mut self) -> Parsed<Vec<Name>> {
        let mut names = Vec::new();
        while if names.is_empty() { self.eat_phrase(&["modification", "counts", ":"]) } else { self.eat(',') }
        {
            names.push(self.name("a class")?);
        }
        Ok(names)
    }

    /// The annotations in front of a component.
    pub fn marks(&mut self) -> Parsed<Marks> {
        self.more_marks(Marks::default())
    }

    pub fn more_marks(&mut self, mut marks: Marks) -> Parsed<Marks> {
        while self.eat('@') {
            let name = self.name("an annotation")?;
            match name.text.as_str() {
                "ignoreForEquality" => marks.is_ignored = true,
                "source" => marks.is_source = true,
                "field" => marks.is_field = true,
                // A node owns its containers, and sees every change to them.
                "tracked" => {}
                "Nullable" => marks.is_nullable = true,
                other => {
                    let error = Diagnostic::new(name.span, format!("there is no annotation `@{other}`"));
                    return Err(error.help(
                        "there are `@ignoreForEquality`, `@source`, `@tracked`, `@field` and `@Nullable`",
                    ));
                }
            }
        }
        Ok(marks)
    }

    pub fn java_type(&mut self, depth: usize) -> Parsed<JavaType> {
        if depth > 0 && self.eat('?') {
            let Token::Word("extends" | "super") = self.token else {
                return Ok(JavaType::Named(vec!["Object".into()], Vec::new()));
            };
            self.advance();
        }
        self.check_nesting(depth)?;
        let marks = if depth > 0 { self.marks()? } else { Marks::default() };
        let (mut path, mut arguments) = (Vec::new(), Vec::new());
        while path.is_empty() || self.eat('.') {
            path.push(self.name("a type")?.text);
            // A type goes by its last name, so those of `Outer<A>.Inner<B>` are `B` alone.
            arguments = self.type_arguments(depth + 1)?;
        }
        let (mut ty, mut depth) = (JavaType::Named(path, arguments), depth);
        while self.eat('[') {
            (ty, depth) = (JavaType::Array(Box::new(ty)), depth + 1);
            self.check_nesting(depth)?;
            self.expect(']')?;
        }
        Ok(ty.marked(marks))
    }

    fn type_arguments(&mut self, depth: usize) -> Parsed<Vec<JavaType>> {
        let mut arguments = Vec::new();
        if self.eat('<') {
            while arguments.is_empty() || self.eat(',') {
                arguments.push(self.java_type(depth)?);
            }
            self.expect('>')?;
        }
        Ok(arguments)
    }

    fn check_nesting(&self, depth: usize) -> Parsed<()> {
        if depth > MOST_TYPE_NESTING {
            let message = format!("this type nests more than {MOST_TYPE_NESTING} deep");
            return Err(Diagnostic::new(self.file.span(self.start..self.end), message));
        }
        Ok(())
    }

    pub fn name(&mut self, what: &str) -> Parsed<Name> {
        let Token::Word(word) = self.token else { return Err(self.expected(what)) };
        let name = Name { text: word.to_owned(), span: self.file.span(self.start..self.end) };
        self.advance();
        Ok(name)
    }

    pub fn expect(&mut self, sign: char) -> Parsed<()> {
        if self.eat(sign) { Ok(()) } else { Err(self.expected(&format!("`{sign}`"))) }
    }

    pub fn eat(&mut self, sign: char) -> bool {
        let is_next = self.token == Token::Sign(sign);
        if is_next {
            self.advance();
        }
        is_next
    }

    pub fn expected(&self, what: &str) -> Diagnostic {
        let span = match self.token {
            Token::End => self.gap(),
            Token::OpenComment => self.file.span(self.start..self.start + 2),
            _ => self.file.span(self.start..self.end),
        };
        Diagnostic::new(span, format!("expected {what}, found {}", self.token))
    }

    pub fn advance(&mut self) {
        let mut rest = self.text[self.end..].trim_start();
        loop {
            if rest.starts_with("//") {
                rest = rest.trim_start_matches(|letter| letter != '\n' && letter != '\r').trim_start();
            } else if let Some((_, after)) =
                rest.strip_prefix("/*").and_then(|inside| inside.split_once("*/"))
            {
                rest = after.trim_start();
            } else {
                break;
            }
        }
        let (token, length) = match rest.chars().next() {
            None => (Token::End, 0),
            Some(_) if rest.starts_with("/*") => (Token::OpenComment, rest.len()),
            Some(_) if rest.starts_with("::=") => (Token::Produces, 3),
            Some('"') if let Some(length) = rest[1..].find('"') => (Token::Quoted, length + 2),
            Some(first) if starts_word(first) => {
                let length = rest.find(|letter| !continues_word(letter)).unwrap_or(rest.len());
                (Token::Word(&rest[..length]), length)
            }
            Some(sign) => (Token::Sign(sign), sign.len_utf8()),
        };
        (self.token, self.last_end, self.start) = (token, self.end, self.text.len() - rest.len());
        self.end = self.start + length;
        let gap = &self.text[self.last_end..self.start];
        let after_break = gap.rsplit_once(['\n', '\r']).map(|(_, indentation)| indentation);
        self.indentation = after_break.or((self.last_end == 0).then_some(gap)).map(str::len);
    }
}

fn starts_word(letter: char) -> bool {
    unicode_ident::is_xid_start(letter) || letter == '_' || is_currency(letter)
}

fn continues_word(letter: char) -> bool {
    unicode_ident::is_xid_continue(letter) || is_currency(letter)
}

/// Java takes these for letters.
fn is_currency(letter: char) -> bool {
    matches!(letter, '$' | '\u{a2}'..='\u{a5}' | '\u{20a0}'..='\u{20c0}')
}
