//! Gives what a capture matches to the component that it names.
//!
//! For a token, a capture reaches into options, repetitions, choices and rules, down to single items and sequences. So
//! moving a part of it to a rule of its own changes nothing.

use super::{Lowering, Sink};
use crate::diagnostic::Diagnostic;
use crate::parser::definition::Symbol;
use crate::parser::terms::{Term, TermId};
use crate::parser::yields::Yields;
use crate::source::Span;
use crate::syntax::concrete::{Atom, Expr, Form};
use crate::syntax::grammar::Name;

impl<'l> Lowering<'l> {
    pub(super) fn capture(&mut self, name: &Name, body: &Expr, sink: &mut Sink<'_, 'l>) -> TermId {
        match sink {
            Sink::Node(filling, named, tags) => {
                let nested = || Diagnostic::new(name.span, "this names a component within another capture");
                match filling
                    .named(name)
                    .and_then(|slot| if named.is_some() { Err(nested()) } else { Ok(slot) })
                {
                    Ok(slot) => return self.captured(body, &mut Sink::Node(filling, Some(slot), tags)),
                    Err(error) => self.errors.extend(filling.fail(error)),
                }
            }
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

    /// `sink` names a slot.
    pub(super) fn captured(&mut self, body: &Expr, sink: &mut Sink<'_, 'l>) -> TermId {
        let (values, Sink::Node(filling, Some(slot), _)) = (self.yield_of(body), &*sink) else {
            unreachable!("a capture has named the slot")
        };
        if !filling.is_token(*slot) || !values.classes.is_empty() || self.is_too_large() {
            return self.expr(body, sink);
        }
        let (is_list, is_flag, is_bare) =
            (filling.is_list(*slot), filling.is_flag(*slot), values.amount.most == 0);
        let term = match &body.form {
            Form::Repeat(parts, counts) if is_list || *counts.end() == 1 => {
                self.repeat(parts, counts, body.span, sink, Self::captured)
            }
            Form::Choice(parts)
                if is_flag
                    || !parts.iter().all(|it| is_bare && matches!(it.form, Form::Atom(Atom::Literal(_)))) =>
            {
                Term::Choice(self.alternatives(parts.iter(), sink, Self::captured))
            }
            Form::Atom(atom)
                if let Symbol::Rule(rule) = self.definition.symbol(atom)
                    && !self.is_recursive(rule) =>
            {
                return self.write_out(rule, body.span, sink, Self::captured);
            }
            Form::Capture(..) | Form::Constant(_) | Form::Convert(..) => return self.expr(body, sink),
            _ if !is_bare
                && (is_list
                    || matches!(body.form, Form::Atom(_))
                        && values.amount.most == 1
                        && values.amount.least == 1) =>
            {
                return self.expr(body, sink);
            }
            _ => {
                if values.conversions.iter().any(|&conversion| conversion != 0) {
                    let error = Diagnostic::new(
                        body.span,
                        "the whole text of this is taken, so the conversion in it would not run",
                    );
                    self.errors.push(error.help("capture only the token, or put an `as` after the whole"));
                }
                let truth = if truth(body) == Some(false) { Yields::FALSE } else { Yields::TRUE };
                let text = self.expr(body, &mut Sink::Void);
                return self.text(text, if is_flag && is_bare { truth } else { 0 }, sink);
            }
        };
        self.terms.add(term, body.span)
    }

    fn is_recursive(&self, rule: usize) -> bool {
        let mut is_found = false;
        for body in self.definition.bodies(rule) {
            body.walk(&mut |expr| {
                is_found |= matches!(&expr.form, Form::Atom(it) if matches!(self.definition.symbol(it), Symbol::Rule(used) if used == rule));
                true
            });
        }
        is_found
    }
}

/// What it says, if it is the literal `true` or `false` in any case.
pub(super) fn truth(expr: &Expr) -> Option<bool> {
    let Form::Atom(Atom::Literal(text)) = &expr.form else { return None };
    text.to_lowercase().parse().ok()
}
