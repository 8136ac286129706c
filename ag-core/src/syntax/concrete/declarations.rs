//! Reads the declarations of a `.syntax` file.
//!
//! ```text
//! file     = ((rule | token | "start" NAME,* | "contextual" LITERAL,* | "filter" PATH | "set" NAME "=" NAME) ";")*
//! rule     = NAME LITERAL? ("#" descriptor)? ("::=" | "|=") level (">" ("left" | "right" | "none")? level)*
//! level    = "|"? alternative ("|" alternative)*
//! token    = ("token" | "skip" | "comment") (named ("=" pattern)? | pattern) ("then" PATH)? ("as" PATH)?
//! named    = NAME LITERAL? ("#" descriptor)?
//! pattern  = LITERAL | REGEX
//! ```

use ag_parser::Role;

use super::{Alternative, Associativity, Descriptor, Rule, Syntax};
use crate::diagnostic::Diagnostic;
use crate::syntax::grammar::{File, Name};
use crate::syntax::java::{Parsed, Parser, Token};

const KEYWORDS: [&str; 7] = ["comment", "contextual", "filter", "set", "skip", "start", "token"];

type Head = (Name, Option<String>, Option<Descriptor>);

pub(in crate::syntax) fn parse(mut parser: Parser<'_>, errors: &mut Vec<Diagnostic>) -> File {
    let (mut syntax, spans) = (Syntax::default(), Some(parser.gap()));
    while parser.token != Token::End {
        let start = parser.position();
        if let Err(error) = parser.syntax_declaration(&mut syntax).and_then(|()| parser.semicolon()) {
            errors.push(error);
            while parser.token != Token::End
                && !(parser.position() > start && parser.begins_declaration())
                && !parser.eat(';')
            {
                match parser.pattern() {
                    Err(_) if parser.is_at_literal() => parser.take(1),
                    Err(_) => parser.advance(),
                    Ok(_) => {}
                }
            }
        }
    }
    File { syntax: Some(syntax), spans, ..File::default() }
}

impl Parser<'_> {
    fn syntax_declaration(&mut self, syntax: &mut Syntax) -> Parsed<()> {
        if self.begins_rule() {
            syntax.rules.push(self.rule()?);
            return Ok(());
        }
        let keyword = self.name("a rule or a token")?;
        match &*keyword.text {
            "token" => syntax.tokens.push(self.token_declaration(Role::Token)?),
            "skip" => syntax.tokens.push(self.token_declaration(Role::Skip)?),
            "comment" => syntax.tokens.push(self.token_declaration(Role::Comment)?),
            "start" => syntax.starts.extend(self.with_commas(|parser| parser.name("a rule"))?),
            "contextual" => syntax.contextual.extend(self.with_commas(Self::literal)?),
            "filter" => syntax.filters.push(self.rust_path()?),
            "set" => {
                let name = self.name("a setting")?;
                self.expect('=')?;
                let value = if self.is_at_literal() { self.literal()? } else { self.name("a value")? };
                syntax.settings.push((name, value));
            }
            other => {
                self.label_and_descriptor()?;
                let help = "a rule is `name ::= ..;`, and a token `token NAME = /../;`";
                return Err(self.expected("`::=`").help(help).suggest(other, KEYWORDS));
            }
        }
        Ok(())
    }

    fn semicolon(&mut self) -> Parsed<()> {
        match self.eat(';') {
            true => Ok(()),
            false if self.begins_declaration() => Err(self.missing_semicolon()),
            false => Err(self.expected("`;`")),
        }
    }

    fn with_commas(&mut self, one: impl Fn(&mut Self) -> Parsed<Name>) -> Parsed<Vec<Name>> {
        let mut all = vec![one(self)?];
        while self.eat(',') {
            all.push(one(self)?);
        }
        Ok(all)
    }

    fn head(&mut self) -> Parsed<Head> {
        let name = self.name("a name")?;
        self.label_and_descriptor().map(|(label, descriptor)| (name, label, descriptor))
    }

    fn label_and_descriptor(&mut self) -> Parsed<(Option<String>, Option<Descriptor>)> {
        let label = self.is_at_literal().then(|| self.literal()).transpose()?;
        Ok((label.map(|it| it.text), self.eat('#').then(|| self.descriptor()).transpose()?))
    }

    fn begins_rule(&self) -> bool {
        let mut ahead = *self;
        matches!(self.token, Token::Word(_))
            && ahead.head().is_ok()
            && (ahead.token == Token::Produces || ahead.eat_signs("|="))
    }

    /// Whether what comes next cannot be a part of a rule.
    pub(super) fn begins_declaration(&self) -> bool {
        let is_keyword = matches!(self.token, Token::Word(word) if KEYWORDS.contains(&word));
        self.begins_rule() || is_keyword && self.is_unindented()
    }

    fn token_declaration(&mut self, role: Role) -> Parsed<super::Token> {
        let (start, is_named) = (self.position(), matches!(self.token, Token::Word(_)));
        let head = (is_named || role == Role::Token).then(|| self.head()).transpose()?;
        let pattern = (!is_named || self.eat('=')).then(|| self.pattern()).transpose()?;
        if pattern.is_none() && self.token != Token::Sign(';') {
            return Err(self.expected("`=`"));
        }
        let span = self.since(start);
        let mut clause = |word| self.eat_phrase(&[word]).then(|| self.rust_path()).transpose();
        let (hook, conversion) = (clause("then")?, clause("as")?);
        let (name, label, descriptor) = head.map_or((None, None, None), |it| (Some(it.0), it.1, it.2));
        Ok(super::Token { span, role, name, label, descriptor, pattern, hook, conversion })
    }

    fn rule(&mut self) -> Parsed<Rule> {
        let (name, label, descriptor) = self.head()?;
        let is_extension = self.eat_signs("|=");
        if !is_extension {
            self.advance();
        }
        let (mut alternatives, mut levels) = (Vec::new(), vec![Associativity::Left]);
        loop {
            let level = levels.len() - 1;
            let own = self.alternatives(0)?.into_iter();
            alternatives.extend(own.map(|(body, descriptor)| Alternative { body, descriptor, level }));
            if !self.eat('>') {
                return Ok(Rule { name, label, descriptor, is_extension, alternatives, levels });
            }
            let words = [
                ("left", Associativity::Left),
                ("right", Associativity::Right),
                ("none", Associativity::None),
            ];
            let written = words.into_iter().find(|(word, _)| self.eat_phrase(&[word]));
            levels.push(written.map_or(Associativity::Left, |(_, associativity)| associativity));
        }
    }
}
