//! Makes the action that builds a node, and the steps round its values.

use std::collections::BTreeSet;

use ag_parser::{Kind, Role, Step};

use super::{Lowering, MOST_FRAGMENT_DEPTH, Sink};
use crate::diagnostic::Diagnostic;
use crate::parser::Action;
use crate::parser::definition::Symbol;
use crate::parser::filling::Filling;
use crate::parser::terms::{Term, TermId};
use crate::parser::yields::Yield;
use crate::source::Span;
use crate::syntax::concrete::{Descriptor, Expr, Form};

impl Lowering<'_> {
    /// Marks the slots that `expr` names, so that no value goes to them by order.
    fn reserve(&self, expr: &Expr, filling: &mut Filling<'_>, seen: &mut BTreeSet<usize>, depth: usize) {
        expr.walk(&mut |expr| match &expr.form {
            Form::Capture(name, _) => {
                _ = filling.named(name);
                true
            }
            Form::Atom(atom) if let Symbol::Rule(rule) = self.definition.symbol(atom) => {
                if self.fragments.is_written_out[rule] && depth < MOST_FRAGMENT_DEPTH && seen.insert(rule) {
                    self.definition
                        .bodies(rule)
                        .for_each(|body| self.reserve(body, filling, seen, depth + 1));
                }
                false
            }
            Form::Node(descriptor, _) => descriptor.class().is_none(),
            other => !matches!(other, Form::Not(_)),
        });
    }

    pub(super) fn node(&mut self, descriptor: &Descriptor, body: &Expr) -> TermId {
        let class = self.classes.named(&descriptor.name.text).expect("classes have been checked");
        let (mut filling, mut tags) = (Filling::new(class, self.classes), Vec::new());
        self.reserve(body, &mut filling, &mut BTreeSet::new(), 0);
        let is_bare = self.yield_of(body).amount.most == 0 && descriptor.counts == Descriptor::ALWAYS;
        filling.deciding = self.deciding(body, *descriptor.counts.start());
        let is_said = self.truth(body).is_some()
            || matches!(&body.form, Form::Choice(parts) if parts.iter().all(|it| self.truth(it).is_some()));
        if is_bare && !is_said && filling.only_token().is_some_and(|slot| filling.is_flag(slot)) {
            let error = Diagnostic::new(
                body.span,
                format!("nothing says whether this `{}` is true or false", descriptor.name.text),
            );
            self.errors.push(error.help("give its component a constant, as in `Value:{true}`"));
        }
        let term = match filling.only_token().filter(|_| is_bare) {
            Some(slot) => self.captured::<false>(body, &mut Sink::Node(&mut filling, Some(slot), &mut tags)),
            None => self.expr(body, &mut Sink::Node(&mut filling, None, &mut tags)),
        };
        let span = Span { end: descriptor.name.span.end.max(body.span.end), ..body.span };
        let (inputs, has_tags) = filling
            .finish(if span.file == descriptor.name.span.file { span } else { body.span }, self.errors);
        tags.into_iter()
            .filter(|_| !has_tags)
            .for_each(|tag| self.terms.all[tag] = Term::Sequence(Vec::new()));
        let action = self.actions.len() as u16;
        self.actions.push(Action { class, counts: descriptor.counts.clone(), inputs });
        if let [token, keep] = self.terms.items(term)[..]
            && let (Term::Token(..), Term::Step(Step::Keep(_))) = (&self.terms[token], &self.terms[keep])
            && descriptor.counts == Descriptor::ALWAYS
        {
            return self.sequence(body.span, None, token, Step::Leaf(action))[0];
        }
        self.sequence(body.span, Some(Step::Open), term, Step::Close(action))[0]
    }

    pub(super) fn comments(&mut self) -> Vec<(Kind, usize)> {
        let mut comments = Vec::new();
        for (kind, token) in (0..).zip(&self.definition.vocabulary.kinds) {
            let Some(name) = token.descriptor.as_ref().and_then(Descriptor::class) else { continue };
            if !self.definition.settings.default_tree {
                let error = Diagnostic::new(name.span, "only the default tree has classes of tokens");
                self.errors.push(error.help(format!("write `{}#{}` in a rule", token.name, name.text)));
            } else if token.role == Role::Comment {
                let class = self.classes.named(&name.text).expect("the default tree has it");
                let mut filling = Filling::new(class, self.classes);
                self.errors.extend(filling.give(&Yield::text(0), None, name.span).err());
                comments.push((kind, self.actions.len()));
                let (inputs, _) = filling.finish(name.span, self.errors);
                self.actions.push(Action { class, counts: Descriptor::ALWAYS, inputs });
            }
        }
        comments
    }

    /// The option or repetition in `body` that must have matched for it to yield `least` values, if just one could.
    fn deciding(&self, body: &Expr, least: u32) -> Option<Span> {
        let parts =
            if let Form::Sequence(parts) = &body.form { &parts[..] } else { std::slice::from_ref(body) };
        let amounts = Vec::from_iter(parts.iter().map(|part| self.yield_of(part).amount));
        let varying = Vec::from_iter(parts.iter().zip(&amounts).filter(|(_, it)| it.least != it.most));
        let is_short = amounts.iter().fold(0, |sum, it| it.least.saturating_add(sum)) < least;
        let [(part, _)] = varying[..] else { return None };
        let repeat = if let Form::Capture(_, inner) = &part.form { inner } else { part };
        is_short.then_some(repeat.span)
    }
}
