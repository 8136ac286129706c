//! Turns rules into terms, with the steps that build their nodes.

mod captures;
mod nodes;

use std::ops::RangeInclusive;

use ag_parser::{END, Kind, Step};

use super::Action;
use super::definition::{Definition, Symbol};
use super::filling::Filling;
use super::fragments::Fragments;
use super::terms::{Loop, Routine, Term, TermId, Terms};
use super::yields::{Amount, Yield, Yields};
use crate::diagnostic::Diagnostic;
use crate::model::Classes;
use crate::source::Span;
use crate::syntax::concrete::{Expr, Form};

/// Fragments are written out, which could take exponentially many terms.
const MOST_TERMS: usize = 500_000;
const MOST_FRAGMENT_DEPTH: usize = 16;

pub(super) struct Lowered {
    pub terms: Terms,
    pub actions: Vec<Action>,
    pub comments: Vec<(Kind, usize)>,
}

/// `None` after noting errors.
pub(super) fn lower(
    definition: &Definition,
    classes: &Classes,
    yields: &Yields,
    fragments: &Fragments,
    errors: &mut Vec<Diagnostic>,
) -> Option<Lowered> {
    let (before, terms) =
        (errors.len(), Terms { kinds: definition.vocabulary.kinds.len(), ..Terms::default() });
    let (actions, copies, depth) = Default::default();
    let mut this = Lowering { definition, classes, yields, errors, terms, actions, copies, fragments, depth };
    // Rules mostly use later ones, and facts are found in the order of the terms.
    for (number, rule) in definition.rules.iter().enumerate().rev() {
        let (body, label) = (this.rule(number, &mut Sink::Rule(number), Lowering::expr), rule.label.as_ref());
        let label = label.map(|label| this.terms.label(label));
        this.terms.routines.push(Routine { name: rule.name.clone(), label, body });
    }
    this.terms.routines.reverse();
    this.terms.routines.append(&mut this.copies);
    this.terms.entries = definition.starts.iter().map(|&(_, rule)| rule).collect();
    let comments = this.comments();
    let Lowering { terms, actions, errors, .. } = this;
    if terms.all.len() > MOST_TERMS || actions.len() > u16::MAX.into() {
        errors.truncate(before);
        errors.push(Diagnostic::new(definition.rules[0].name.span, super::code::TOO_LARGE));
    }
    (errors.len() == before).then_some(Lowered { terms, actions, comments })
}

/// Where the values of an expression go.
enum Sink<'s, 'c> {
    /// Nobody wants them.
    Void,
    /// Whoever calls this rule gets them.
    Rule(usize),
    /// With the slot that a capture names, and the terms so far that tag values.
    Node(&'s mut Filling<'c>, Option<usize>, &'s mut Vec<TermId>),
}

/// How the parts of a choice or a repetition are lowered.
type Part<'l> = fn(&mut Lowering<'l>, &Expr, &mut Sink<'_, 'l>) -> TermId;

struct Lowering<'l> {
    definition: &'l Definition,
    classes: &'l Classes,
    yields: &'l Yields,
    errors: &'l mut Vec<Diagnostic>,
    terms: Terms,
    actions: Vec<Action>,
    /// Fragments that are written out and have a label, which only a call can carry.
    copies: Vec<Routine>,
    fragments: &'l Fragments,
    /// How many fragments are being written out.
    depth: usize,
}

impl<'l> Lowering<'l> {
    fn yield_of(&self, expr: &Expr) -> Yield {
        self.yields.of(expr, self.definition, self.classes)
    }

    fn is_too_large(&self) -> bool {
        self.terms.all.len() > MOST_TERMS
    }

    fn rule(&mut self, rule: usize, sink: &mut Sink<'_, 'l>, part: Part<'l>) -> TermId {
        let all = self.alternatives(self.definition.bodies(rule), sink, part);
        self.terms.add(Term::Choice(all), self.definition.rules[rule].name.span)
    }

    fn sequence(&mut self, span: Span, before: Option<Step>, body: TermId, after: Step) -> [TermId; 3] {
        let before = self.terms.add(before.map_or(Term::Sequence(Vec::new()), Term::Step), span);
        let after = self.terms.add(Term::Step(after), span);
        [self.terms.add(Term::Sequence(vec![before, body, after]), span), before, after]
    }

    fn expr(&mut self, expr: &Expr, sink: &mut Sink<'_, 'l>) -> TermId {
        let span = expr.span;
        if self.is_too_large() {
            return 0;
        }
        let term = match &expr.form {
            Form::Atom(atom) => match self.definition.symbol(atom) {
                Symbol::Rule(rule) => return self.call(rule, span, sink),
                Symbol::Token(END) => Term::End,
                Symbol::Token(kind) => {
                    let also = self.definition.vocabulary[kind].also.iter().copied();
                    let token = self.terms.add(Term::Token(also.chain([kind]).collect(), vec![kind]), span);
                    return match self.yield_of(expr).conversions.first() {
                        Some(&conversion) => self.text(token, conversion, sink),
                        None => {
                            sink.filling().into_iter().for_each(|filling| filling.is_after_loop = false);
                            token
                        }
                    };
                }
            },
            Form::Constant(_) => {
                let empty = self.terms.add(Term::Sequence(Vec::new()), span);
                return self.text(empty, self.yields.conversion(Some(span)), sink);
            }
            Form::Convert(name, body) => {
                if !self.yield_of(body).classes.is_empty() {
                    self.errors.push(Diagnostic::new(span, "`as` converts text, but this builds nodes"));
                }
                self.refuse_captures(body);
                let body = self.expr(body, &mut Sink::Void);
                return self.text(body, self.yields.conversion(Some(name.span)), sink);
            }
            Form::Not(body) => Term::Not(self.expr(body, &mut Sink::Void)),
            Form::Sequence(parts) => Term::Sequence(parts.iter().map(|part| self.expr(part, sink)).collect()),
            Form::Choice(parts) => {
                let all = self.alternatives(parts.iter(), sink, Self::expr);
                self.token_set(&all).unwrap_or(Term::Choice(all))
            }
            Form::Repeat(parts, counts) => self.repeat(parts, counts, span, sink, Self::expr),
            Form::Capture(name, body) => return self.capture(name, body, sink),
            Form::Node(descriptor, body) => match descriptor.class() {
                Some(_) if !matches!(sink, Sink::Void) => {
                    let node = self.node(descriptor, body);
                    return self.give(node, &self.yield_of(expr), sink);
                }
                None if self.yield_of(expr).amount.most == 0 => {
                    let (term, is_bare) =
                        (self.expr(body, &mut Sink::Void), self.yield_of(body).amount.most == 0);
                    // A rule yields its values whoever calls it.
                    let is_silent = is_bare || matches!(self.terms[term], Term::Token(..));
                    return if is_silent {
                        term
                    } else {
                        self.sequence(span, Some(Step::Open), term, Step::Discard)[0]
                    };
                }
                _ => return self.expr(body, sink),
            },
        };
        self.terms.add(term, span)
    }

    /// The alternatives as one token, if each is another.
    fn token_set(&self, alternatives: &[TermId]) -> Option<Term> {
        let (mut all, mut all_shown) = (Vec::new(), Vec::new());
        for &alternative in alternatives {
            let Term::Token(kinds, shown) = &self.terms[alternative] else { return None };
            kinds.iter().any(|kind| !all.contains(kind)).then(|| all.extend(kinds))?;
            all_shown.extend(shown);
        }
        Some(Term::Token(all, all_shown))
    }

    fn call(&mut self, rule: usize, span: Span, sink: &mut Sink<'_, 'l>) -> TermId {
        match *sink {
            Sink::Node(..) if self.fragments.is_written_out[rule] => {
                return self.write_out(rule, span, sink, Self::expr);
            }
            Sink::Rule(user) if self.fragments.has_captures[rule] && user != rule => {
                self.require_fragment(user, span)
            }
            _ => {}
        }
        let call = self.terms.add(Term::Call(rule), span);
        self.give(call, self.yields.rule(rule), sink)
    }

    fn write_out(&mut self, rule: usize, span: Span, sink: &mut Sink<'_, 'l>, part: Part<'l>) -> TermId {
        if self.depth == MOST_FRAGMENT_DEPTH {
            let message =
                format!("rules that build no node are nested more than {MOST_FRAGMENT_DEPTH} deep here");
            self.errors
                .extend(sink.filling().and_then(|filling| filling.fail(Diagnostic::new(span, message))));
            return self.terms.add(Term::Call(rule), span);
        }
        self.depth += 1;
        let body = self.rule(rule, sink, part);
        self.depth -= 1;
        self.terms.written_out.insert(body);
        let Some(label) = &self.definition.rules[rule].label else { return body };
        let (name, label) = (self.definition.rules[rule].name.clone(), Some(self.terms.label(label)));
        self.copies.push(Routine { name, label, body });
        self.terms.add(Term::Call(self.definition.rules.len() + self.copies.len() - 1), span)
    }

    /// Makes one piece of text of all that `body` matches.
    fn text(&mut self, body: TermId, conversion: u16, sink: &mut Sink<'_, 'l>) -> TermId {
        let span = self.terms.spans[body];
        let [text, ..] = match self.terms[body] {
            _ if matches!(sink, Sink::Void) => return body,
            Term::Token(..) => self.sequence(span, None, body, Step::Keep(conversion)),
            _ => self.sequence(span, Some(Step::Open), body, Step::Text(conversion)),
        };
        self.give(text, &Yield::text(conversion), sink)
    }

    fn give(&mut self, term: TermId, values: &Yield, sink: &mut Sink<'_, 'l>) -> TermId {
        let span = self.terms.spans[term];
        let Sink::Node(filling, named, tags) = sink else { return term };
        if values.amount.most == 0 {
            return term;
        }
        let slot = filling.give(values, *named, span).unwrap_or_else(|error| {
            self.errors.extend(filling.fail(error));
            0
        });
        let [tagged, steps @ ..] = match values.amount {
            Amount::ONE => self.sequence(span, None, term, Step::Tag(slot as u16)),
            _ => self.sequence(span, Some(Step::Open), term, Step::TagAll(slot as u16)),
        };
        tags.extend(steps);
        tagged
    }

    fn alternatives<'e>(
        &mut self,
        all: impl Iterator<Item = &'e Expr>,
        sink: &mut Sink<'_, 'l>,
        part: Part<'l>,
    ) -> Vec<TermId> {
        let before = sink.amounts();
        let (mut terms, mut after) = (Vec::new(), None::<Vec<Amount>>);
        for alternative in all {
            terms.push(part(self, alternative, sink));
            let own = sink.set_amounts(before.clone());
            after = Some(
                after.map_or(own.clone(), |all| all.iter().zip(own).map(|(all, own)| all.or(own)).collect()),
            );
        }
        sink.set_amounts(after.unwrap_or(before));
        terms
    }

    fn repeat(
        &mut self,
        parts: &[Expr],
        counts: &RangeInclusive<u32>,
        span: Span,
        sink: &mut Sink<'_, 'l>,
        body: Part<'l>,
    ) -> Term {
        let (least, most) = (*counts.start(), *counts.end());
        let sure = least.max(sink.filling().is_some_and(|it| it.deciding == Some(span)).into());
        let (mut lowered, repeats) = (Vec::new(), usize::from(most > 1));
        let (mut all, first_value) = (sink.amounts(), sink.filling().map_or(0, |it| it.order.len()));
        sink.filling().into_iter().for_each(|filling| filling.repetitions += repeats);
        for (part, (least, most)) in parts.iter().zip([(sure, most), (sure.saturating_sub(1), most - 1)]) {
            let start = sink.amounts();
            let term = match sink {
                _ if lowered.is_empty() => body(self, part, sink),
                // A separator is no part of what is captured.
                Sink::Node(filling, _, tags) => self.expr(part, &mut Sink::Node(filling, None, tags)),
                _ => self.expr(part, sink),
            };
            for ((all, start), end) in all.iter_mut().zip(start).zip(sink.amounts()) {
                let once = Amount { least: end.least - start.least, most: end.most - start.most };
                *all = all.plus(once.times(least, most));
            }
            // A choice of one hides the copies from whoever flattens sequences.
            lowered.push(self.terms.add(Term::Choice(vec![term]), part.span));
        }
        sink.set_amounts(all);
        if let Some(filling) = sink.filling() {
            filling.repetitions -= repeats;
            filling.is_after_loop |= most > 1;
            filling.is_in_order &=
                most == 1 || filling.order[first_value..].windows(2).all(|it| it[0] == it[1]);
        }
        let looped = |body| Term::Loop(Loop { body, reopens: false, label: None });
        if let [body, separator] = lowered[..] {
            let again = self.terms.add(Term::Sequence(vec![separator, body]), span);
            let rest = self.terms.add(looped(again), span);
            let some = self.terms.add(Term::Sequence(vec![body, rest]), span);
            return if least == 0 { Term::Optional(some) } else { Term::Sequence(vec![some]) };
        }
        let mut rest = self
            .terms
            .add(if most == u32::MAX { looped(lowered[0]) } else { Term::Sequence(Vec::new()) }, span);
        for _ in (least..most).take_while(|_| most < u32::MAX) {
            let more = self.terms.add(Term::Sequence(vec![lowered[0], rest]), span);
            rest = self.terms.add(Term::Optional(more), span);
        }
        Term::Sequence((0..least).map(|_| lowered[0]).chain([rest]).collect())
    }
}

impl<'c> Sink<'_, 'c> {
    fn filling(&mut self) -> Option<&mut Filling<'c>> {
        if let Self::Node(filling, ..) = self { Some(filling) } else { None }
    }

    fn amounts(&mut self) -> Vec<Amount> {
        self.filling().map(|filling| filling.amounts.clone()).unwrap_or_default()
    }

    /// Returns the old ones.
    fn set_amounts(&mut self, amounts: Vec<Amount>) -> Vec<Amount> {
        self.filling().map(|filling| std::mem::replace(&mut filling.amounts, amounts)).unwrap_or_default()
    }
}
