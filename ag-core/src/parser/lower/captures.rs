//! Gives what a capture matches to the component that it names.
//!
//! For a token, a capture reaches into options, choices and rules, and for a list into one repetition. What it comes to
//! is one piece of text. So moving a part of it to a rule of its own changes nothing.

use ag_parser::Step;

use super::{Lowering, Sink};
use crate::diagnostic::Diagnostic;
use crate::parser::definition::Symbol;
use crate::parser::terms::{Term, TermId};
use crate::parser::yields::{Amount, Yield, Yields};
use crate::source::Span;
use crate::syntax::concrete::{Atom, Expr, Form};
use crate::syntax::grammar::Name;

const NESTED: &str = "this names a component within another capture";

impl<'l> Lowering<'l> {
    pub(super) fn capture(&mut self, name: &Name, body: &Expr, sink: &mut Sink<'_, 'l>) -> TermId {
        match sink {
            Sink::Node(filling, Some(_), _) => {
                self.errors.extend(filling.fail(Diagnostic::new(name.span, NESTED)))
            }
            Sink::Node(filling, None, tags) => match filling.named(name) {
                Ok(slot) if filling.is_list(slot) => {
                    return self.captured::<true>(body, &mut Sink::Node(filling, Some(slot), tags));
                }
                Ok(slot) => return self.captured::<false>(body, &mut Sink::Node(filling, Some(slot), tags)),
                Err(error) => self.errors.extend(filling.fail(error)),
            },
            Sink::Rule(rule) => self.require_fragment(*rule, name.span),
            Sink::Void => {}
        }
        // A fragment is called, rather than written out, only where nobody wants its values.
        self.expr(body, &mut Sink::Void)
    }

    /// Refuses a capture at `span`, unless `rule` is written out where a node uses it.
    pub(super) fn require_fragment(&mut self, rule: usize, span: Span) {
        self.errors.extend((!self.fragments.is_written_out[rule]).then(|| {
            Diagnostic::new(span, "this names a component, but no node is built here")
                .help("a rule that leads back to itself must build the nodes whose components it names")
        }));
    }

    /// `sink` names a slot. With `MANY`, `body` may give it several pieces.
    pub(super) fn captured<const MANY: bool>(&mut self, body: &Expr, sink: &mut Sink<'_, 'l>) -> TermId {
        let (values, Sink::Node(filling, Some(slot), _)) = (self.yield_of(body), &*sink) else {
            unreachable!("a capture has named the slot")
        };
        let (is_token, is_flag, is_bare) =
            (filling.is_token(*slot), filling.is_flag(*slot), values.amount.most == 0);
        let is_literal = |part: &Expr| matches!(part.form, Form::Atom(Atom::Literal(_)));
        let term = match &body.form {
            _ if !is_token || self.is_too_large() => return self.expr(body, sink),
            Form::Repeat(parts, counts) if *counts.end() == 1 => {
                self.repeat(parts, counts, body.span, sink, Self::captured::<MANY>)
            }
            Form::Repeat(parts, counts) if MANY => {
                self.repeat(parts, counts, body.span, sink, Self::captured::<false>)
            }
            Form::Choice(parts) if is_flag || !parts.iter().all(is_literal) => {
                Term::Choice(self.alternatives(parts.iter(), sink, Self::captured::<MANY>))
            }
            Form::Atom(atom)
                if let Symbol::Rule(rule) = self.definition.symbol(atom)
                    && values.classes.is_empty()
                    && !self.definition.is_recursive(rule) =>
            {
                return self.write_out(rule, body.span, sink, Self::captured::<MANY>);
            }
            Form::Capture(..) | Form::Constant(_) | Form::Convert(..) => return self.expr(body, sink),
            _ if !values.classes.is_empty() => return self.expr(body, sink),
            Form::Atom(_)
                if !is_bare
                    && (MANY || values.amount == Amount::ONE)
                    && !(is_flag && self.literal(body).is_some()) =>
            {
                return self.expr(body, sink);
            }
            _ => {
                self.errors.extend(self.doubt(body, &values, MANY, is_flag));
                let conversion = match self.truth(body) {
                    _ if !is_flag || !is_bare && self.literal(body).is_none() => 0,
                    Some(false) => Yields::FALSE,
                    _ => Yields::TRUE,
                };
                return self.whole(body, conversion, sink);
            }
        };
        self.terms.add(term, body.span)
    }

    /// Why the whole text of `body`, which yields `values`, may not be what its capture was meant to take.
    fn doubt(&self, body: &Expr, values: &Yield, takes_many: bool, is_flag: bool) -> Option<Diagnostic> {
        let error = |message, help| Some(Diagnostic::new(body.span, message).help(help));
        if takes_many && values.amount.most > 1 {
            error(
                "this could be one piece of text or several",
                "capture each item, as in `Names:NAME ++ \",\"`",
            )
        } else if values.conversions.iter().any(|&conversion| conversion != 0) {
            error(
                "the whole text of this is taken, so the conversion in it would not run",
                "capture only the token, or put an `as` after the whole",
            )
        } else if is_flag
            && self.literal(body).is_none()
            && self.has_within(body, &|it| self.truth(it).is_some())
        {
            error("this has more in it than `true` or `false`", "capture only those")
        } else {
            None
        }
    }

    /// Gives the slot of `sink` all that `body` matches. If that is nothing, one that can stay unfilled does.
    fn whole(&mut self, body: &Expr, conversion: u16, sink: &mut Sink<'_, 'l>) -> TermId {
        self.refuse_captures(body);
        let term = self.expr(body, &mut Sink::Void);
        let is_needed = matches!(sink, Sink::Node(filling, Some(slot), _) if filling.is_needed(*slot));
        if is_needed || matches!(self.terms[term], Term::Token(..)) {
            return self.text(term, conversion, sink);
        }
        let [text, ..] = self.sequence(body.span, Some(Step::Open), term, Step::TextIfAny(conversion));
        self.give(text, &Yield { amount: Amount { least: 0, most: 1 }, ..Yield::text(conversion) }, sink)
    }

    /// `body` is taken as one piece of text.
    pub(super) fn refuse_captures(&mut self, body: &Expr) {
        let is_capture = |part: &Expr| match &part.form {
            Form::Atom(atom) if let Symbol::Rule(rule) = self.definition.symbol(atom) => {
                self.fragments.has_captures[rule]
            }
            other => matches!(other, Form::Capture(..)),
        };
        let error = self.has_within(body, &is_capture).then(|| Diagnostic::new(body.span, NESTED));
        self.errors.extend(error);
    }

    /// Whether `test` holds for a part of `expr` that is in no lookahead, or for an alternative of a rule there.
    fn has_within(&self, expr: &Expr, test: &dyn Fn(&Expr) -> bool) -> bool {
        let mut is_found = false;
        expr.walk(&mut |part| {
            is_found |= test(part)
                || matches!(&part.form, Form::Atom(atom) if matches!(self.definition.symbol(atom), Symbol::Rule(rule) if self.definition.bodies(rule).any(test)));
            !matches!(part.form, Form::Not(_))
        });
        is_found
    }

    /// The text of a token that has only one, and no conversion.
    fn literal(&self, expr: &Expr) -> Option<&str> {
        let Form::Atom(atom) = &expr.form else { return None };
        let Symbol::Token(kind) = self.definition.symbol(atom) else { return None };
        let token = &self.definition.vocabulary[kind];
        let Some(Atom::Literal(text)) = &token.pattern else { return None };
        Some(text.as_str()).filter(|_| {
            token.hook.is_none() && (token.conversion.is_none() || matches!(atom, Atom::Literal(_)))
        })
    }

    /// What it says, if it is the literal `true` or `false` in any case.
    pub(super) fn truth(&self, expr: &Expr) -> Option<bool> {
        self.literal(expr)?.to_lowercase().parse().ok()
    }
}
