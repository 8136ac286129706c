//! Reads JastAdd's abstract grammars, with our additions for what only `.parseq` could say.
//!
//! ```text
//! file      = ((class | sum | "region" NAME | "modification" "counts" ":" NAME ("," NAME)*) ";")*
//! class     = "abstract"? NAME (":" NAME)? ("::=" component*)?
//! sum       = NAME "=" NAME ("|" NAME)*
//! component = marks (plain | "/" plain "/")
//! plain     = child "*"? | "[" child "]" | "<" NAME (":" type)? ">"
//! child     = NAME (":" NAME)?
//! ```

use super::grammar::{Class, Component, Count, File, Form, Marks};
use super::java::{Parsed, Parser, Token};
use crate::diagnostic::Diagnostic;

/// After an error it carries on at the next `;`.
pub(super) fn parse(mut parser: Parser<'_>, errors: &mut Vec<Diagnostic>) -> File {
    let mut file = File::default();
    while parser.token != Token::End {
        if let Err(error) = parser.declaration(&mut file) {
            let help = error.help.clone().or_else(|| advice(parser.token).map(String::from));
            errors.push(Diagnostic { help, ..error });
            while !parser.eat(';') && parser.token != Token::End {
                parser.advance();
            }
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
        Token::Produces => Some("is the `;` after the previous class missing?"),
        _ => None,
    }
}

impl Parser<'_> {
    fn declaration(&mut self, file: &mut File) -> Parsed<()> {
        let counted = self.counted_classes()?;
        if !counted.is_empty() {
            file.counted.extend(counted);
            return self.expect(';');
        }
        let mut name = self.name("a class")?;
        if self.eat('=') {
            let mut alternatives = vec![self.name("a class")?];
            while self.eat('|') {
                alternatives.push(self.name("a class")?);
            }
            if !self.eat(';') {
                return Err(self
                    .expected("`|` or `;`")
                    .help("`=` lists alternatives; a class's components follow `::=`"));
            }
            file.classes.push(Class::sum(name, alternatives));
            return Ok(());
        }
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
        file.classes.push(Class { name, is_abstract, base, components, alternatives: Vec::new() });
        Ok(())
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
