//! Parses expressions by precedence climbing.
//!
//! No fixed lookahead tells `(a + b) < c` from `(a < b)`. So both kinds of expression share one grammar,
//! and each operator checks the kind of its operands.

use ag_runtime::New;

use super::tokens::{Kind, Token};
use super::{Parsed, Parser};
use crate::ast::*;
use crate::source::Diagnostic;
use crate::stack::nested;

/// From the loosest binding to the tightest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Whole,
    Or,
    And,
    Relation,
    Sum,
    Product,
}

/// An expression, and where it starts.
struct Operand {
    offset: usize,
    node: Either,
}

enum Either {
    Arithmetic(New<AExpr>),
    Boolean(New<BExpr>),
}

impl Parser<'_, '_> {
    pub(super) fn arithmetic(&mut self) -> Parsed<New<AExpr>> {
        self.tighter_than(Level::Whole)?.arithmetic()
    }

    pub(super) fn boolean(&mut self) -> Parsed<New<BExpr>> {
        self.tighter_than(Level::Whole)?.boolean()
    }

    /// The longest expression whose operators, outside parentheses, all bind more tightly than `floor`.
    fn tighter_than(&mut self, floor: Level) -> Parsed<Operand> {
        let mut left = nested(|| self.primary())?;
        while let Some(level) = Level::of(self.tokens.peek().text).filter(|&level| level > floor) {
            left = Operand { offset: left.offset, node: self.operation(left, level)? };
        }
        Ok(left)
    }

    /// The operator that follows `left`, applied to it and to a right operand.
    fn operation(&mut self, left: Operand, level: Level) -> Parsed<Either> {
        let (b, Token { text: op, offset, .. }) = (self.b, self.tokens.take()?);
        if level < Level::Relation {
            let (left, right) = (left.boolean()?, self.tighter_than(level)?.boolean()?);
            return Ok(Either::Boolean(b.logic_expr(left, b.op_b(op), right)));
        }
        let (left, right) = (left.arithmetic()?, self.tighter_than(level)?.arithmetic()?);
        if level > Level::Relation {
            return Ok(Either::Arithmetic(b.a_binary_expr(left, b.op_a(op, offset), right)));
        }
        let next = self.tokens.peek();
        if Level::of(next.text) == Some(Level::Relation) {
            let message = "comparisons do not chain; join them with `and`".to_owned();
            return Err(Diagnostic { offset: next.offset, message });
        }
        Ok(Either::Boolean(b.rel_expr(left, b.op_r(if op == "=" { "==" } else { op }), right)))
    }

    fn primary(&mut self) -> Parsed<Operand> {
        let (b, first) = (self.b, self.tokens.peek());
        let node = match (first.kind, first.text) {
            (Kind::Name, _) => Either::Arithmetic(b.var_ref_expr(self.tokens.take()?.text)),
            (Kind::Number, _) => Either::Arithmetic(b.num_lit_expr(self.tokens.take()?.text)),
            (_, "true" | "false") => Either::Boolean(b.bool_lit_expr(self.tokens.take()?.text)),
            (_, "not") => {
                self.tokens.take()?;
                Either::Boolean(b.not_expr(self.tighter_than(Level::And)?.boolean()?))
            }
            (_, "(") => {
                self.tokens.take()?;
                let inner = self.tighter_than(Level::Whole)?;
                self.tokens.expect(")")?;
                inner.node
            }
            _ => return Err(self.tokens.expected("an expression")),
        };
        Ok(Operand { offset: first.offset, node })
    }
}

impl Level {
    fn of(operator: &str) -> Option<Self> {
        match operator {
            "or" => Some(Self::Or),
            "and" => Some(Self::And),
            "<" | "<=" | ">" | ">=" | "==" | "!=" | "=" => Some(Self::Relation),
            "+" | "-" => Some(Self::Sum),
            "*" | "/" => Some(Self::Product),
            _ => None,
        }
    }
}

impl Operand {
    fn arithmetic(self) -> Parsed<New<AExpr>> {
        match self.node {
            Either::Arithmetic(node) => Ok(node),
            Either::Boolean(_) => Err(self.error("expected an arithmetic expression, found a boolean one")),
        }
    }

    fn boolean(self) -> Parsed<New<BExpr>> {
        match self.node {
            Either::Boolean(node) => Ok(node),
            Either::Arithmetic(_) => {
                Err(self.error("expected a boolean expression, found an arithmetic one"))
            }
        }
    }

    fn error(&self, message: &str) -> Diagnostic {
        Diagnostic { offset: self.offset, message: message.to_owned() }
    }
}
