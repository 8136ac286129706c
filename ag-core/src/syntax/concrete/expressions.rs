//! Reads the right-hand side of a rule.
//!
//! ```text
//! alternative = item+ ("=>" descriptor)?
//! item        = ("&" | "!") item | NAME ":" ("{" RUST "}" | postfix) | postfix
//! postfix     = primary ("?" | "*" | "+" | "{" bounds "}" | ("**" | "++") primary | "#" descriptor | "as" PATH)*
//! primary     = NAME | LITERAL | REGEX | "(" ")" | "(" level ")" | "[" level "]"
//! bounds      = NUMBER ("," NUMBER?)?
//! descriptor  = NAME ("(" (">" | ">=" | "<" | "<=") NUMBER ")")?
//! ```

use std::ops::RangeInclusive;

use super::{Atom, Descriptor, Expr, Form};
use crate::diagnostic::Diagnostic;
use crate::syntax::grammar::Name;
use crate::syntax::java::{Parsed, Parser, Token};

const MOST_NESTING: usize = 64;
/// A bounded repetition is written out.
const MOST_COPIES: u32 = 255;
/// How many closing braces a constant may have.
const MOST_BRACES: usize = 64;

impl Parser<'_> {
    pub(super) fn alternatives(&mut self, depth: usize) -> Parsed<Vec<(Expr, Option<Descriptor>)>> {
        let mut all = Vec::new();
        self.eat('|');
        while all.is_empty() || self.eat('|') {
            let (start, mut items) = (self.position(), vec![self.item(depth)?]);
            while matches!(
                self.token,
                Token::Word(_) | Token::Quoted | Token::Sign('(' | '[' | '/' | '\'' | '"' | '&' | '!')
            ) && !self.begins_declaration()
            {
                items.push(self.item(depth)?);
            }
            let body = <[_; 1]>::try_from(items)
                .map_or_else(|items| self.expr(start, Form::Sequence(items)), |[only]| only);
            all.push((body, self.eat_signs("=>").then(|| self.descriptor()).transpose()?));
        }
        Ok(all)
    }

    fn expr(&self, start: usize, form: Form) -> Expr {
        Expr { span: self.since(start), form }
    }

    fn deeper(&self, depth: usize) -> Parsed<usize> {
        let error = || Diagnostic::new(self.gap(), format!("this rule nests more than {MOST_NESTING} deep"));
        Some(depth + 1).filter(|&depth| depth <= MOST_NESTING).ok_or_else(error)
    }

    fn item(&mut self, depth: usize) -> Parsed<Expr> {
        let start = self.position();
        if let Token::Sign(sign @ ('&' | '!')) = self.token {
            self.advance();
            let body = self.item(self.deeper(depth)?)?;
            let negative = self.expr(start, Form::Not(Box::new(body)));
            return Ok(if sign == '!' { negative } else { self.expr(start, Form::Not(Box::new(negative))) });
        }
        if !matches!(self.token, Token::Word(_)) || self.peek(1) != Token::Sign(':') {
            return self.postfix(depth);
        }
        let component = self.name("a component")?;
        self.advance();
        let body = if self.token == Token::Sign('{') { self.constant()? } else { self.postfix(depth)? };
        Ok(self.expr(start, Form::Capture(component, Box::new(body))))
    }

    fn constant(&mut self) -> Parsed<Expr> {
        let (start, rest) = (self.position(), self.rest());
        let line = &rest[..rest.find(['\n', '\r']).unwrap_or(rest.len())];
        let mut groups = line.match_indices('}').take(MOST_BRACES).map(|(end, _)| &line[..=end]);
        let Some(code) = groups.find(|code| code.parse::<proc_macro2::TokenStream>().is_ok()) else {
            return Err(self.expected("a Rust expression in braces, on one line"));
        };
        self.take(code.len());
        Ok(self.expr(start, Form::Constant(code.to_owned())))
    }

    fn postfix(&mut self, mut depth: usize) -> Parsed<Expr> {
        let (start, mut body) = (self.position(), self.primary(depth)?);
        loop {
            let form = if let Token::Sign(sign @ ('*' | '+')) = self.token {
                self.advance();
                let separator = self.eat(sign).then(|| self.primary(self.deeper(depth)?)).transpose()?;
                Form::Repeat([body].into_iter().chain(separator).collect(), u32::from(sign == '+')..=u32::MAX)
            } else if self.eat('?') {
                Form::Repeat(vec![body], 0..=1)
            } else if self.token == Token::Sign('{') {
                Form::Repeat(vec![body], self.bounds()?)
            } else if self.eat('#') {
                Form::Node(self.descriptor()?, Box::new(body))
            } else if self.eat_phrase(&["as"]) {
                Form::Convert(self.rust_path()?, Box::new(body))
            } else {
                return Ok(body);
            };
            (body, depth) = (self.expr(start, form), self.deeper(depth)?);
        }
    }

    fn bounds(&mut self) -> Parsed<RangeInclusive<u32>> {
        let start = self.position();
        self.advance();
        let least = self.number().map_err(|error| error.help(REPETITION))?;
        let most = match self.eat(',') {
            true if self.token == Token::Sign('}') => u32::MAX,
            true => self.number()?,
            false => least,
        };
        self.expect('}')?;
        let fault = match most {
            0 => "this repeats nothing".into(),
            _ if most < least => "the lower bound is above the upper one".into(),
            _ if least > MOST_COPIES || (MOST_COPIES + 1..u32::MAX).contains(&most) => {
                format!("a bound is at most {MOST_COPIES}")
            }
            _ => return Ok(least..=most),
        };
        Err(Diagnostic::new(self.since(start), fault))
    }

    fn number(&mut self) -> Parsed<u32> {
        let rest = self.rest();
        let digits = &rest[..rest.find(|it: char| !it.is_ascii_digit()).unwrap_or(rest.len())];
        let number = digits.parse::<u16>().map_err(|_| self.expected("a small number"))?;
        self.take(digits.len());
        Ok(number.into())
    }

    fn primary(&mut self, depth: usize) -> Parsed<Expr> {
        let start = self.position();
        let token = self.token;
        let form = match token {
            Token::Word(_) if !self.begins_declaration() => Form::Atom(Atom::Name(self.name("a name")?.text)),
            Token::Quoted | Token::Sign('"' | '\'' | '/') => Form::Atom(self.pattern()?),
            Token::Sign('(') if self.eat_phrase(&["(", ")"]) => Form::Sequence(Vec::new()),
            Token::Sign('(') => self.group(')', depth)?.form,
            Token::Sign('[') => Form::Repeat(vec![self.group(']', depth)?], 0..=1),
            other => {
                let help = if other == Token::Sign('{') { REPETITION } else { "the empty sequence is `()`" };
                return Err(self.expected("a token, a rule or `(`").help(help));
            }
        };
        Ok(self.expr(start, form))
    }

    fn group(&mut self, closer: char, depth: usize) -> Parsed<Expr> {
        let start = self.position();
        self.advance();
        let mut all = Vec::new();
        for (mut body, descriptor) in self.alternatives(self.deeper(depth)?)? {
            descriptor.into_iter().for_each(|descriptor| body.wrap(descriptor));
            all.push(body);
        }
        self.expect(closer)?;
        Ok(<[_; 1]>::try_from(all).map_or_else(|all| self.expr(start, Form::Choice(all)), |[only]| only))
    }

    pub(super) fn descriptor(&mut self) -> Parsed<Descriptor> {
        let name = self.name("a class or `void`")?;
        let signs = [">=", ">", "<=", "<"];
        let mut ahead = *self;
        let Some(sign) = ahead.eat('(').then(|| signs.into_iter().find(|it| ahead.eat_signs(it))).flatten()
        else {
            return Ok(Descriptor { name, counts: Descriptor::ALWAYS });
        };
        *self = ahead;
        let counts = match (sign, self.number()?) {
            (">=", bound) => bound..=u32::MAX,
            (">", bound) => bound + 1..=u32::MAX,
            ("<=", bound) => 0..=bound,
            (_, 0) => return Err(Diagnostic::new(self.since(name.span.start), "this node is never built")),
            (_, bound) => 0..=bound - 1,
        };
        self.expect(')')?;
        Ok(Descriptor { name, counts })
    }

    pub(super) fn rust_path(&mut self) -> Parsed<Name> {
        let (start, mut text) = (self.position(), String::new());
        loop {
            let part = self.name("a Rust function")?;
            if syn::parse_str::<syn::Path>(&part.text).is_err() {
                return Err(Diagnostic::new(part.span, format!("`{}` is not a name in Rust", part.text)));
            }
            text += &part.text;
            if !self.eat_signs("::") {
                return Ok(Name { text, span: self.since(start) });
            }
            text += "::";
        }
    }

    pub(super) fn is_at_literal(&self) -> bool {
        self.rest().starts_with(['"', '\''])
    }

    /// A literal or a regular expression. After an error the parser has not moved.
    pub(super) fn pattern(&mut self) -> Parsed<Atom> {
        if self.token != Token::Sign('/') {
            return Ok(Atom::Literal(self.literal()?.text));
        }
        let (rest, mut in_class, mut is_escaped) = (self.rest(), false, false);
        for (at, letter) in rest.char_indices().skip(1).take_while(|(_, it)| !"\n\r".contains(*it)) {
            match letter {
                _ if std::mem::take(&mut is_escaped) => {}
                '\\' => is_escaped = true,
                '[' | ']' => in_class = letter == '[',
                '/' if !in_class => {
                    self.take(at + 1);
                    return Ok(Atom::Regex(rest[1..at].to_owned()));
                }
                _ => {}
            }
        }
        let error = Diagnostic::new(self.part(0..1), "this regular expression does not end on its line");
        Err(error.help("alternatives are separated by `|`"))
    }

    pub(super) fn literal(&mut self) -> Parsed<Name> {
        let mut letters = self.rest().char_indices().take_while(|(_, it)| !"\n\r".contains(*it));
        let Some((_, quote @ ('"' | '\''))) = letters.next() else {
            return Err(self.expected("a literal in quotes"));
        };
        let mut text = String::new();
        while let Some((at, letter)) = letters.next() {
            text.push(match letter {
                '\\' => match letters.next().map(|(_, it)| it) {
                    Some('n') => '\n',
                    Some('r') => '\r',
                    Some('t') => '\t',
                    Some(same @ ('\\' | '"' | '\'')) => same,
                    _ => {
                        let error = Diagnostic::new(self.part(at..at + 1), "this is no escape");
                        return Err(error.help(r#"a literal has `\\`, `\"`, `\'`, `\n`, `\r` and `\t`"#));
                    }
                },
                char::REPLACEMENT_CHARACTER => {
                    return Err(Diagnostic::new(self.part(at..at + 3), "this byte is not UTF-8"));
                }
                _ if letter == quote => {
                    let span = self.part(0..at + 1);
                    self.take(at + 1);
                    return Ok(Name { text, span });
                }
                _ => letter,
            });
        }
        Err(Diagnostic::new(self.part(0..1), "this literal does not end on its line"))
    }
}

const REPETITION: &str = "a repetition is `x*`, `x+`, `x{2,4}`, or `x ++ \",\"` with a separator";
