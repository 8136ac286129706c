//! Reads JastAdd's abstract grammars, with our additions for what only `.parseq` could say.
//!
//! ```text
//! file      = ((class | sum | "region" NAME | "keep" "spans" | "modification" "counts" ":" NAME ("," NAME)*) ";")*
//! class     = "abstract"? NAME (":" NAME)? ("::=" component*)?
//! sum       = NAME "=" NAME ("|" NAME)*
//! component = marks (plain | "/" plain "/")
//! plain     = child "*"? | "[" child "]" | "<" NAME (":" type)? ">"
//! child     = NAME (":" NAME)?
//! ```

use super::grammar::{Class, Component, Count, File, Form, Marks};
use super::java::{Parsed, Parser, Token};
use crate::diagnostic::Diagnostic;

pub(super) fn parse(mut parser: Parser<'_>, errors: &mut Vec<Diagnostic>) -> File {
    let mut file = File::default();
    while parser.token != Token::End {
        let start = parser;
        if let Err(error) = parser.declaration(&mut file) {
            let help = error.help.clone().or_else(|| advice(parser.token).map(String::from));
            errors.push(Diagnostic { help, ..error });
            parser.skip_declaration(start);
            file.skipped.extend(start.words_until(&parser));
        }
    }
    file
}

/// What the author may have meant by a token that was not expected.
fn advice(token: Token<'_>) -> Option<&'static str> {
    match token {
        Token::Sign('+') => Some("a list is written `B*`, and may be empty"),
        Token::Sign('?') => Some("an optional child is written `[B]`"),
        Token::Sign('|') => Some("each alternative is a subclass: `abstract A; B : A; C : A;`"),
        _ => None,
    }
}

impl Parser<'_> {
    fn declaration(&mut self, file: &mut File) -> Parsed<()> {
        let (start, counted) = (*self, self.counted_classes()?);
        if !counted.is_empty() {
            file.counted.extend(counted);
            return self.end(&start, "`;`");
        }
        if self.eat_phrase(&["keep", "spans"]) {
            file.spans = Some(self.since(start.position()));
            return self.end(&start, "`;`");
        }
        let mut name = self.name("a class")?;
        if self.eat('=') {
            let mut alternatives = vec![self.name("a class")?];
            while self.eat('|') {
                alternatives.push(self.name("a class")?);
            }
            let (help, is_cut_short) =
                ("`=` lists alternatives; a class's components follow `::=`", self.begins_line(&start));
            self.end(&start, "`|` or `;`")
                .map_err(|error| if is_cut_short { error } else { error.help(help) })?;
            file.classes.push(Class::sum(name, alternatives));
            return Ok(());
        }
        let modifier = matches!(self.token, Token::Word(_)).then_some(name.text.as_str());
        if modifier == Some("region") {
            file.regions.push(self.name("a class")?);
            return self.end(&start, "`;`");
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
                if self.begins_class() || self.begins_other(&start) {
                    return Err(self.missing_semicolon());
                }
                components.push(self.component()?);
            }
        }
        self.end(&start, "`::=` or `;`")?;
        file.classes.push(Class { name, is_abstract, base, components, alternatives: Vec::new() });
        Ok(())
    }

    /// Takes the `;` of the declaration at `start`.
    fn end(&mut self, start: &Self, expected: &str) -> Parsed<()> {
        if self.eat(';') {
            return Ok(());
        }
        Err(if self.begins_line(start) { self.missing_semicolon() } else { self.expected(expected) })
    }

    /// Skips the rest of the faulty declaration at `start`: past its `;`, or to where the next one begins.
    fn skip_declaration(&mut self, start: Self) {
        let (fault, mut in_components) = (self.position(), false);
        *self = start;
        while !self.eat(';') && self.token != Token::End {
            in_components |= self.token == Token::Produces;
            self.advance();
            // Before `::=`, what looks like the head of a class in the middle of a line is part of this one's.
            let begins = self.begins_line(&start) && (self.position() == fault || self.begins_class())
                || in_components && self.begins_class()
                || self.begins_other(&start);
            if begins && self.position() >= fault {
                return;
            }
        }
    }

    /// Whether a declaration could begin here, on a line of its own after the one at `start`.
    fn begins_line(&self, start: &Self) -> bool {
        matches!(self.token, Token::Word(_))
            && self.lines_up_with(start)
            && !matches!(self.peek(1), Token::Sign(sign) if !":;=".contains(sign))
    }

    /// Whether the head of a class comes next, and cannot be taken for components.
    fn begins_class(&self) -> bool {
        match (self.token, self.peek(1)) {
            (Token::Word("abstract"), Token::Word(_)) | (Token::Word(_), Token::Produces) => true,
            (Token::Word(_), Token::Sign(':')) => self.peek(3) == Token::Produces,
            _ => false,
        }
    }

    /// Whether the next line is a sum or a region.
    fn begins_other(&self, start: &Self) -> bool {
        self.begins_line(start)
            && matches!(
                (self.token, self.peek(1)),
                (_, Token::Sign('=')) | (Token::Word("region"), Token::Word(_))
            )
    }

    fn component(&mut self) -> Parsed<Component> {
        let marks = self.marks()?;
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
        Ok(Component { name, form, marks: Marks { is_nta, ..marks } })
    }
}
