//! Parses statements and their labels.

use ag_runtime::New;

use super::tokens::Kind;
use super::{Parsed, Parser};
use crate::ast::*;
use crate::stack::nested;

impl Parser<'_, '_> {
    pub(super) fn program(&mut self) -> Parsed<New<Program>> {
        let statements = self.sequence()?;
        if self.tokens.peek().kind != Kind::End {
            return Err(self.tokens.expected("`;` or the end of the program"));
        }
        Ok(self.b.program(match <[_; 1]>::try_from(statements) {
            Ok([only]) => only,
            Err(several) => self.b.compound_s(several),
        }))
    }

    fn sequence(&mut self) -> Parsed<Vec<New<S>>> {
        let mut statements = vec![self.statement()?];
        while self.tokens.eat(";")? {
            if matches!(self.tokens.peek().text, "" | "}" | ")") {
                return Err(self.tokens.expected("another statement after `;`"));
            }
            statements.push(self.statement()?);
        }
        Ok(statements)
    }

    fn statement(&mut self) -> Parsed<New<S>> {
        nested(|| match self.tokens.peek().text {
            "if" => self.conditional(),
            "while" => self.loop_(),
            "{" => self.group("}"),
            "(" => self.group(")"),
            _ => self.action(),
        })
    }

    fn conditional(&mut self) -> Parsed<New<S>> {
        let test = self.test("if", "then")?;
        let then = self.statement()?;
        self.tokens.expect("else")?;
        Ok(self.b.if_s(test, then, self.statement()?))
    }

    fn loop_(&mut self) -> Parsed<New<S>> {
        Ok(self.b.while_s(self.test("while", "do")?, self.statement()?))
    }

    fn group(&mut self, closer: &str) -> Parsed<New<S>> {
        self.tokens.take()?;
        let statements = self.sequence()?;
        if !self.tokens.eat(closer)? {
            return Err(self.tokens.expected(&format!("`;` or `{closer}`")));
        }
        Ok(self.b.compound_s(statements))
    }

    fn action(&mut self) -> Parsed<New<S>> {
        let (label, assignment) = self.block(|parser| {
            if parser.tokens.eat("skip")? {
                return Ok(None);
            }
            if parser.tokens.peek().kind != Kind::Name {
                return Err(parser.tokens.expected("a statement"));
            }
            let variable = parser.tokens.take()?.text;
            parser.tokens.expect(":=")?;
            Ok(Some((variable, parser.arithmetic()?)))
        })?;
        Ok(match assignment {
            Some((variable, value)) => self.b.assign_s(label, variable, value),
            None => self.b.skip_s(label),
        })
    }

    /// A test, with the keywords on each side of it.
    fn test(&mut self, before: &str, after: &str) -> Parsed<New<LabeledBExpr>> {
        self.tokens.expect(before)?;
        let (label, condition) = self.block(Self::boolean)?;
        self.tokens.expect(after)?;
        Ok(self.b.labeled_b_expr(label, condition))
    }

    /// `contents`, either bare or as `[contents]^NUMBER`.
    fn block<T>(&mut self, contents: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<(New<Label>, T)> {
        if !self.tokens.eat("[")? {
            return Ok((self.b.implicit_label(), contents(self)?));
        }
        let contents = contents(self)?;
        self.tokens.expect("]")?;
        self.tokens.expect("^")?;
        if self.tokens.peek().kind != Kind::Number {
            return Err(self.tokens.expected("the number of a label"));
        }
        let number = self.tokens.take()?;
        Ok((self.b.num_label(number.text, number.offset), contents))
    }
}
