//! Turns rules into terms, with the steps that build their nodes.

use std::collections::BTreeSet;

use ag_parser::{END, Kind, Role, Step};

use super::Action;
use super::definition::{Definition, Symbol};
use super::filling::Filling;
use super::terms::{Loop, Routine, Term, TermId, Terms};
use super::yields::{Amount, Yield, Yields};
use crate::diagnostic::Diagnostic;
use crate::model::Classes;
use crate::source::Span;
use crate::syntax::concrete::{Descriptor, Expr, Form};
use crate::syntax::grammar::Name;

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
    fragments: &[bool],
    errors: &mut Vec<Diagnostic>,
) -> Option<Lowered> {
    let (before, terms) =
        (errors.len(), Terms { kinds: definition.vocabulary.kinds.len(), ..Terms::default() });
    let (actions, copies, depth) = Default::default();
    let mut this = Lowering { definition, classes, yields, errors, terms, actions, copies, fragments, depth };
    // Rules mostly use later ones, and facts are found in the order of the terms.
    for (number, rule) in definition.rules.iter().enumerate().rev() {
        let (body, label) = (this.rule(number, &mut Sink::Rule(number)), rule.label.as_ref());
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

struct Lowering<'l> {
    definition: &'l Definition,
    classes: &'l Classes,
    yields: &'l Yields,
    errors: &'l mut Vec<Diagnostic>,
    terms: Terms,
    actions: Vec<Action>,
    /// Fragments that are written out and have a label, which only a call can carry.
    copies: Vec<Routine>,
    fragments: &'l [bool],
    /// How many fragments are being written out.
    depth: usize,
}

impl<'l> Lowering<'l> {
    fn yield_of(&self, expr: &Expr) -> Yield {
        self.yields.of(expr, self.definition, self.classes)
    }

    fn rule(&mut self, rule: usize, sink: &mut Sink<'_, 'l>) -> TermId {
        let all = self.alternatives(self.definition.bodies(rule), sink);
        self.terms.add(Term::Choice(all), self.definition.rules[rule].name.span)
    }

    fn sequence(&mut self, span: Span, before: Option<Step>, body: TermId, after: Step) -> [TermId; 3] {
        let before = self.terms.add(before.map_or(Term::Sequence(Vec::new()), Term::Step), span);
        let after = self.terms.add(Term::Step(after), span);
        [self.terms.add(Term::Sequence(vec![before, body, after]), span), before, after]
    }

    fn expr(&mut self, expr: &Expr, sink: &mut Sink<'_, 'l>) -> TermId {
        let span = expr.span;
        if self.terms.all.len() > MOST_TERMS {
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
                        None => token,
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
                let body = self.expr(body, &mut Sink::Void);
                return self.text(body, self.yields.conversion(Some(name.span)), sink);
            }
            Form::Not(body) => Term::Not(self.expr(body, &mut Sink::Void)),
            Form::Sequence(parts) => Term::Sequence(parts.iter().map(|part| self.expr(part, sink)).collect()),
            Form::Choice(parts) => {
                let all = self.alternatives(parts.iter(), sink);
                self.token_set(&all).unwrap_or(Term::Choice(all))
            }
            Form::Repeat(parts, counts) => self.repeat(parts, (*counts.start(), *counts.end()), span, sink),
            Form::Capture(name, body) => return self.capture(name, body, sink),
            Form::Node(descriptor, body) => match descriptor.class() {
                Some(_) if !matches!(sink, Sink::Void) => {
                    let node = self.node(descriptor, body);
                    return self.give(node, &self.yield_of(expr), sink);
                }
                _ if self.yield_of(expr).amount.most == 0 => return self.expr(body, &mut Sink::Void),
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
        if self.fragments[rule] && matches!(sink, Sink::Node(_, None, _)) {
            if self.depth < MOST_FRAGMENT_DEPTH {
                self.depth += 1;
                let body = self.rule(rule, sink);
                self.depth -= 1;
                let Some(label) = &self.definition.rules[rule].label else { return body };
                let (name, label) = (self.definition.rules[rule].name.clone(), Some(self.terms.label(label)));
                self.copies.push(Routine { name, label, body });
                return self.terms.add(Term::Call(self.definition.rules.len() + self.copies.len() - 1), span);
            }
            let message =
                format!("rules that build no node are nested more than {MOST_FRAGMENT_DEPTH} deep here");
            self.errors.push(Diagnostic::new(span, message));
        }
        let call = self.terms.add(Term::Call(rule), span);
        self.give(call, self.yields.rule(rule), sink)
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
            self.errors.extend((!std::mem::replace(&mut filling.has_failed, true)).then_some(error));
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
    ) -> Vec<TermId> {
        let before = sink.amounts();
        let (mut terms, mut after) = (Vec::new(), None::<Vec<Amount>>);
        for alternative in all {
            terms.push(match sink {
                Sink::Node(_, Some(_), _) => self.captured(alternative, sink),
                _ => self.expr(alternative, sink),
            });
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
        (least, most): (u32, u32),
        span: Span,
        sink: &mut Sink<'_, 'l>,
    ) -> Term {
        let (mut lowered, repeats) = (Vec::new(), usize::from(most > 1));
        let (mut all, first_value) = (sink.amounts(), sink.filling().map_or(0, |it| it.order.len()));
        sink.filling().into_iter().for_each(|filling| filling.repetitions += repeats);
        for (part, (least, most)) in parts.iter().zip([(least, most), (least.saturating_sub(1), most - 1)]) {
            let start = sink.amounts();
            let term = match sink {
                Sink::Node(_, Some(_), _) if lowered.is_empty() => self.captured(part, sink),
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

    fn capture(&mut self, name: &Name, body: &Expr, sink: &mut Sink<'_, 'l>) -> TermId {
        match sink {
            Sink::Node(filling, _, tags) => match filling.named(name) {
                Ok(slot) => return self.captured(body, &mut Sink::Node(filling, Some(slot), tags)),
                Err(error) => {
                    filling.has_failed = true;
                    self.errors.push(error);
                }
            },
            Sink::Rule(rule) if !self.fragments[*rule] => self.errors.push(
                Diagnostic::new(name.span, format!("no node is built here that could have `{}`", name.text))
                    .help("a rule that leads back to itself must build the nodes whose components it names"),
            ),
            _ => {}
        }
        // A fragment by itself is called only where its values go to one place.
        let inner = self.yield_of(body);
        let is_text = inner.amount.most == 0 && matches!(sink, Sink::Rule(_));
        let term =
            self.expr(body, &mut if let Sink::Rule(rule) = *sink { Sink::Rule(rule) } else { Sink::Void });
        if is_text { self.text(term, 0, sink) } else { term }
    }

    /// What a capture is of. A token takes its pieces of text if they are as many as it needs, or else the whole text.
    fn captured(&mut self, body: &Expr, sink: &mut Sink<'_, 'l>) -> TermId {
        let (values, Sink::Node(filling, Some(slot), _)) = (self.yield_of(body), &*sink) else {
            unreachable!("a capture has named the slot")
        };
        let is_split = match body.form {
            Form::Repeat(ref parts, ref counts) => {
                filling.can_take(*slot, Amount { least: 1, most: *counts.end() })
                    && (parts.len() == 1 || values.amount.most > 0)
            }
            Form::Choice(_) => values.amount.most > 0,
            _ => values.amount.most > 0 && filling.can_take(*slot, values.amount),
        };
        if filling.is_token(*slot) && values.classes.is_empty() && !is_split {
            let body = self.expr(body, &mut Sink::Void);
            return self.text(body, 0, sink);
        }
        self.expr(body, sink)
    }

    /// Marks the slots that `expr` names, so that no value goes to them by order.
    fn reserve(&self, expr: &Expr, filling: &mut Filling<'_>, seen: &mut BTreeSet<usize>, depth: usize) {
        expr.walk(&mut |expr| match &expr.form {
            Form::Capture(name, _) => {
                _ = filling.named(name);
                true
            }
            Form::Atom(atom) if let Symbol::Rule(rule) = self.definition.symbol(atom) => {
                if self.fragments[rule] && depth < MOST_FRAGMENT_DEPTH && seen.insert(rule) {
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

    fn node(&mut self, descriptor: &Descriptor, body: &Expr) -> TermId {
        let class = self.classes.named(&descriptor.name.text).expect("classes have been checked");
        let (mut filling, mut tags) = (Filling::new(class, self.classes), Vec::new());
        self.reserve(body, &mut filling, &mut BTreeSet::new(), 0);
        let is_bare = self.yield_of(body).amount.most == 0 && descriptor.counts == Descriptor::ALWAYS;
        let term = match filling.only_token().filter(|_| is_bare) {
            Some(slot) => self.captured(body, &mut Sink::Node(&mut filling, Some(slot), &mut tags)),
            None => self.expr(body, &mut Sink::Node(&mut filling, None, &mut tags)),
        };
        let span = Span { end: descriptor.name.span.end.max(body.span.end), ..body.span };
        let (inputs, has_tags) = filling
            .finish(if span.file == descriptor.name.span.file { span } else { body.span }, self.errors);
        tags.into_iter()
            .filter(|_| !has_tags)
            .for_each(|tag| self.terms.all[tag] = Term::Sequence(Vec::new()));
        let action = self.actions.len() as u16;
        self.actions.push(Action {
            span: descriptor.name.span,
            class,
            counts: descriptor.counts.clone(),
            inputs,
        });
        if let [token, keep] = self.terms.items(term)[..]
            && let (Term::Token(..), Term::Step(Step::Keep(_))) = (&self.terms[token], &self.terms[keep])
            && descriptor.counts == Descriptor::ALWAYS
        {
            return self.sequence(body.span, None, token, Step::Leaf(action))[0];
        }
        self.sequence(body.span, Some(Step::Open), term, Step::Close(action))[0]
    }

    fn comments(&mut self) -> Vec<(Kind, usize)> {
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
                self.actions.push(Action { span: name.span, class, counts: Descriptor::ALWAYS, inputs });
            }
        }
        comments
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
