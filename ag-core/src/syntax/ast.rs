//! Reads JastAdd's abstract grammars.
//!
//! ```text
//! file      = (class | "region" NAME ";")*
//! class     = "abstract"? NAME (":" NAME)? ("::=" component*)? ";"
//! component = plain | "/" plain "/"
//! plain     = child "*"? | "[" child "]" | "<" NAME (":" type)? ">"
//! child     = NAME (":" NAME)?
//! type      = NAME ("." NAME)* ("<" argument ("," argument)* ">")? ("[" "]")*
//! argument  = type | "?" (("extends" | "super") type)?
//! ```

use std::fmt;

use crate::diagnostic::Diagnostic;
use crate::source::{FileId, Sources, Span};

const MOST_TYPE_NESTING: usize = 32;

#[derive(Default)]
pub struct File {
    pub classes: Vec<Class>,
    pub regions: Vec<Name>,
}

#[derive(Clone)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

pub struct Class {
    pub name: Name,
    pub is_abstract: bool,
    pub base: Option<Name>,
    pub components: Vec<Component>,
}

pub struct Component {
    pub name: Name,
    pub form: Form,
    pub is_nta: bool,
}

pub enum Form {
    Children(Count, Name),
    /// A token with no type written is a string.
    Token(Option<JavaType>),
}

/// How many children a component holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    One,
    Optional,
    List,
}

pub enum JavaType {
    /// The dotted name, and the type arguments. A wildcard stands as its bound, or as `Object`.
    Named(Vec<String>, Vec<JavaType>),
    Array(Box<JavaType>),
}

/// Reads one file. After an error it carries on at the next `;`.
pub fn parse(sources: &Sources, file: FileId, errors: &mut Vec<Diagnostic>) -> File {
    let mut parser =
        Parser { file, text: &sources[file].text, token: Token::End, start: 0, end: 0, last_end: 0 };
    let mut parsed = File::default();
    if parser.text.contains('\0') {
        let error = Diagnostic::new(file.span(0..0), "this file is not UTF-8 text");
        errors.push(error.help("if it was saved as UTF-16 or \"Unicode\", save it again as UTF-8"));
        return parsed;
    }
    parser.advance();
    while parser.token != Token::End {
        if let Err(error) = parser.declaration(&mut parsed) {
            errors.push(error);
            while !parser.eat(';') && parser.token != Token::End {
                parser.advance();
            }
        }
    }
    parsed
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Token<'s> {
    Word(&'s str),
    Sign(char),
    Produces,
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
            Self::Produces => f.write_str("`::=`"),
            Self::OpenComment => f.write_str("a comment that is never closed"),
            Self::End => f.write_str("the end of the file"),
        }
    }
}

struct Parser<'s> {
    file: FileId,
    text: &'s str,
    token: Token<'s>,
    start: usize,
    end: usize,
    last_end: usize,
}

type Parsed<T> = Result<T, Diagnostic>;

impl Parser<'_> {
    fn declaration(&mut self, file: &mut File) -> Parsed<()> {
        let mut name = self.name("a class")?;
        let modifier = matches!(self.token, Token::Word(_)).then_some(name.text.as_str());
        if modifier == Some("region") {
            file.regions.push(self.name("a class")?);
            return self.expect(';');
        }
        let is_abstract = modifier == Some("abstract");
        if is_abstract {
            name = self.name("a class")?;
        }
        let base = self.eat(':').then(|| self.name("a superclass")).transpose()?;
        let mut components = Vec::new();
        if self.token == Token::Produces {
            self.advance();
            while self.token != Token::Sign(';') {
                components.push(self.component()?);
            }
        }
        if !self.eat(';') {
            return Err(self.expected("`::=` or `;`"));
        }
        file.classes.push(Class { name, is_abstract, base, components });
        Ok(())
    }

    fn component(&mut self) -> Parsed<Component> {
        let is_nta = self.eat('/');
        let (name, form) = if self.eat('<') {
            let name = self.name("the token's name")?;
            let ty = self.eat(':').then(|| self.java_type(0)).transpose()?;
            self.expect('>')?;
            (name, Form::Token(ty))
        } else {
            let is_optional = self.eat('[');
            let name = self.name(if is_optional || is_nta { "a class" } else { "a component or `;`" })?;
            let class = if self.eat(':') { self.name("a class")? } else { name.clone() };
            let count = if is_optional {
                self.expect(']').map(|()| Count::Optional)?
            } else if self.eat('*') {
                Count::List
            } else {
                Count::One
            };
            (name, Form::Children(count, class))
        };
        if is_nta {
            self.expect('/')?;
        }
        Ok(Component { name, form, is_nta })
    }

    fn java_type(&mut self, depth: usize) -> Parsed<JavaType> {
        if depth > 0 && self.eat('?') {
            let Token::Word("extends" | "super") = self.token else {
                return Ok(JavaType::Named(vec!["Object".into()], Vec::new()));
            };
            self.advance();
        }
        self.check_nesting(depth)?;
        let mut path = vec![self.name("a type")?.text];
        while self.eat('.') {
            path.push(self.name("a type")?.text);
        }
        let mut arguments = Vec::new();
        if self.eat('<') {
            arguments.push(self.java_type(depth + 1)?);
            while self.eat(',') {
                arguments.push(self.java_type(depth + 1)?);
            }
            self.expect('>')?;
        }
        let (mut ty, mut depth) = (JavaType::Named(path, arguments), depth);
        while self.eat('[') {
            (ty, depth) = (JavaType::Array(Box::new(ty)), depth + 1);
            self.check_nesting(depth)?;
            self.expect(']')?;
        }
        Ok(ty)
    }

    fn check_nesting(&self, depth: usize) -> Parsed<()> {
        if depth > MOST_TYPE_NESTING {
            let message = format!("this type nests more than {MOST_TYPE_NESTING} deep");
            return Err(Diagnostic::new(self.file.span(self.start..self.end), message));
        }
        Ok(())
    }

    fn name(&mut self, what: &str) -> Parsed<Name> {
        let Token::Word(word) = self.token else { return Err(self.expected(what)) };
        let name = Name { text: word.to_owned(), span: self.file.span(self.start..self.end) };
        self.advance();
        Ok(name)
    }

    fn expect(&mut self, sign: char) -> Parsed<()> {
        if self.eat(sign) { Ok(()) } else { Err(self.expected(&format!("`{sign}`"))) }
    }

    fn eat(&mut self, sign: char) -> bool {
        let is_next = self.token == Token::Sign(sign);
        if is_next {
            self.advance();
        }
        is_next
    }

    fn expected(&self, what: &str) -> Diagnostic {
        let bytes = match self.token {
            Token::End => self.last_end..self.last_end,
            Token::OpenComment => self.start..self.start + 2,
            _ => self.start..self.end,
        };
        let error = Diagnostic::new(self.file.span(bytes), format!("expected {what}, found {}", self.token));
        match self.token {
            Token::Sign('+') => error.help("a list is written `B*`, and may be empty"),
            Token::Sign('?') => error.help("an optional child is written `[B]`"),
            Token::Sign('|') => error.help("each alternative is a subclass: `abstract A; B : A; C : A;`"),
            Token::Produces => error.help("is the `;` after the previous class missing?"),
            _ => error,
        }
    }

    fn advance(&mut self) {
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
            Some(first) if unicode_ident::is_xid_start(first) || first == '_' || first == '$' => {
                let after =
                    rest.trim_start_matches(|letter| unicode_ident::is_xid_continue(letter) || letter == '$');
                let length = rest.len() - after.len();
                (Token::Word(&rest[..length]), length)
            }
            Some(sign) => (Token::Sign(sign), sign.len_utf8()),
        };
        (self.token, self.last_end, self.start) = (token, self.end, self.text.len() - rest.len());
        self.end = self.start + length;
    }
}
