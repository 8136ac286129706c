//! What each part of a rule leaves for the node around it: nodes, and pieces of text.

use std::collections::{BTreeMap, BTreeSet};

use super::Conversion;
use super::definition::{Definition, Symbol};
use crate::diagnostic::Diagnostic;
use crate::model::{ClassId, Classes};
use crate::source::Span;
use crate::syntax::concrete::{Expr, Form};
use crate::syntax::grammar::Name;

/// How many values there can be.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Amount {
    pub least: u32,
    pub most: u32,
}

impl Amount {
    pub const ONE: Self = Self { least: 1, most: 1 };
    /// A rule that can yield more than this is taken to have no bound, so that the fixed point is soon found.
    const MANY: u32 = 8;

    pub fn plus(self, other: Self) -> Self {
        Self { least: self.least.saturating_add(other.least), most: self.most.saturating_add(other.most) }
    }

    pub fn or(self, other: Self) -> Self {
        Self { least: self.least.min(other.least), most: self.most.max(other.most) }
    }

    pub fn times(self, least: u32, most: u32) -> Self {
        Self { least: self.least.saturating_mul(least), most: self.most.saturating_mul(most) }
    }
}

#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Yield {
    pub classes: BTreeSet<ClassId>,
    /// Of its pieces of text.
    pub conversions: BTreeSet<u16>,
    pub amount: Amount,
}

impl Yield {
    pub fn text(conversion: u16) -> Self {
        Self { conversions: [conversion].into(), amount: Amount::ONE, ..Self::default() }
    }

    fn join(mut self, other: Self, amount: fn(Amount, Amount) -> Amount) -> Self {
        self.classes.extend(other.classes);
        self.conversions.extend(other.conversions);
        Self { amount: amount(self.amount, other.amount), ..self }
    }

    fn times(self, least: u32, most: u32) -> Self {
        if most == 0 { Self::default() } else { Self { amount: self.amount.times(least, most), ..self } }
    }
}

pub(super) struct Yields {
    /// By rule. It is `None` only while they are being found.
    rules: Vec<Option<Yield>>,
    pub conversions: Vec<Conversion>,
    numbers: BTreeMap<Span, u16>,
}

impl Yields {
    pub const TRUE: u16 = 1;
    pub const FALSE: u16 = 2;

    /// `None` after noting errors.
    pub fn new(definition: &Definition, classes: &Classes, errors: &mut Vec<Diagnostic>) -> Option<Self> {
        let (count, before) = (definition.rules.len(), errors.len());
        let mut this = Self {
            rules: vec![None; count],
            conversions: vec![Conversion::None, Conversion::Truth(true), Conversion::Truth(false)],
            numbers: BTreeMap::new(),
        };
        let mut add = |name: &Name, conversion: fn(Name) -> Conversion| {
            let number = u16::try_from(this.conversions.len());
            errors.extend(
                number.is_err().then(|| Diagnostic::new(name.span, "there are too many conversions")),
            );
            this.numbers.entry(name.span).or_insert(number.unwrap_or(0));
            this.conversions.push(conversion(name.clone()));
        };
        let tokens = definition.vocabulary.kinds.iter();
        tokens.flat_map(|token| &token.conversion).for_each(|name| add(name, Conversion::Function));
        let mut users = vec![BTreeSet::new(); count];
        for (user, body) in (0..count).flat_map(|rule| definition.bodies(rule).map(move |body| (rule, body)))
        {
            body.walk(&mut |expr| {
                match &expr.form {
                    Form::Convert(name, _) => add(name, Conversion::Function),
                    Form::Constant(text) => {
                        add(&Name { text: text.clone(), span: expr.span }, Conversion::Constant)
                    }
                    Form::Atom(atom) if let Symbol::Rule(rule) = definition.symbol(atom) => {
                        _ = users[rule].insert(user)
                    }
                    _ => {}
                }
                true
            });
        }
        let mut waiting = BTreeSet::from_iter(0..count);
        while let Some(rule) = waiting.pop_last() {
            let all = definition.bodies(rule).filter_map(|body| this.find(body, definition, classes));
            let mut new =
                all.chain(this.rules[rule].clone()).reduce(|one, other| one.join(other, Amount::or));
            for Yield { amount, .. } in new.iter_mut().filter(|it| it.amount.most > Amount::MANY) {
                *amount = Amount { least: amount.least.min(Amount::MANY), most: u32::MAX };
            }
            if std::mem::replace(&mut this.rules[rule], new) != this.rules[rule] {
                waiting.extend(&users[rule]);
            }
        }
        this.report_endless(definition, &users, errors);
        (errors.len() == before).then_some(this)
    }

    /// A rule is left without a yield if it needs itself, or a rule that does. Only the first kind is reported.
    fn report_endless(
        &self,
        definition: &Definition,
        users: &[BTreeSet<usize>],
        errors: &mut Vec<Diagnostic>,
    ) {
        let is_endless = |rule: usize| self.rules[rule].is_none();
        let edges =
            users.iter().enumerate().flat_map(|(rule, users)| users.iter().map(move |&user| (user, rule)));
        let edges = edges.filter(|&(user, rule)| is_endless(user) && is_endless(rule));
        let graph = petgraph::graph::DiGraph::<(), (), usize>::from_edges(edges);
        for component in petgraph::algo::kosaraju_scc(&graph) {
            let first = *component.iter().min().expect("a component is not empty");
            if component.len() > 1 || graph.contains_edge(first, first) {
                let Name { text, span } = &definition.rules[first.index()].name;
                let error = Diagnostic::new(*span, format!("no text matches `{text}`, as it never ends"));
                errors.push(error.help("give it an alternative that does not lead back to it"));
            }
        }
    }

    pub fn rule(&self, rule: usize) -> &Yield {
        self.rules[rule].as_ref().expect("every rule can end")
    }

    /// The number of the conversion that is written here.
    pub fn conversion(&self, span: Option<Span>) -> u16 {
        span.map_or(0, |span| self.numbers[&span])
    }

    pub fn of(&self, expr: &Expr, definition: &Definition, classes: &Classes) -> Yield {
        self.find(expr, definition, classes).expect("every rule can end")
    }

    /// How many pieces of text a capture of `body` can give, whichever the component.
    fn pieces(body: &Expr, definition: &Definition) -> Amount {
        match &body.form {
            Form::Atom(atom) if let Symbol::Token(_) = definition.symbol(atom) => Amount::ONE,
            Form::Constant(_) | Form::Convert(..) => Amount::ONE,
            Form::Choice(parts) => {
                parts.iter().map(|it| Self::pieces(it, definition)).reduce(Amount::or).unwrap_or_default()
            }
            Form::Repeat(parts, counts) => {
                Self::pieces(&parts[0], definition).times(1.min(*counts.start()), *counts.end())
            }
            _ => Amount { least: 0, most: u32::MAX },
        }
    }

    /// What `expr` can yield where that is at most so many values. The amount means nothing.
    fn within(&self, expr: &Expr, most: u32, definition: &Definition, classes: &Classes) -> Yield {
        let least = |part: &Expr| self.find(part, definition, classes).map_or(u32::MAX, |it| it.amount.least);
        let (parts, whole) = (expr.parts().iter(), self.find(expr, definition, classes).unwrap_or_default());
        let budgets = match &expr.form {
            _ if most == 0 || whole.amount.least > most => return Yield::default(),
            Form::Sequence(_) => {
                Vec::from_iter(parts.clone().map(|it| (most - whole.amount.least).saturating_add(least(it))))
            }
            Form::Choice(_) => vec![most; parts.len()],
            Form::Repeat(all, _) => vec![most, most.saturating_sub(least(&all[0]).saturating_mul(2))],
            _ => return whole,
        };
        let parts = parts.zip(budgets).map(|(part, most)| self.within(part, most, definition, classes));
        parts.fold(Yield::default(), |all, part| all.join(part, Amount::or))
    }

    fn find(&self, expr: &Expr, definition: &Definition, classes: &Classes) -> Option<Yield> {
        let of = |part: &Expr| self.find(part, definition, classes);
        Some(match &expr.form {
            Form::Atom(atom) => match definition.symbol(atom) {
                Symbol::Rule(rule) => self.rules[rule].clone()?,
                Symbol::Token(kind) if definition.vocabulary.is_kept(atom, kind) => Yield::text(
                    self.conversion(definition.vocabulary[kind].conversion.as_ref().map(|it| it.span)),
                ),
                Symbol::Token(_) => Yield::default(),
            },
            Form::Constant(_) => Yield::text(self.conversion(Some(expr.span))),
            Form::Convert(name, body) => of(body).map(|_| Yield::text(self.conversion(Some(name.span))))?,
            Form::Not(_) => Yield::default(),
            Form::Sequence(parts) => parts
                .iter()
                .try_fold(Yield::default(), |all, part| Some(all.join(of(part)?, Amount::plus)))?,
            Form::Choice(parts) => {
                parts.iter().filter_map(of).reduce(|one, other| one.join(other, Amount::or))?
            }
            Form::Repeat(parts, counts) => {
                let (least, most) = (*counts.start(), *counts.end());
                let Some(body) = of(&parts[0]) else { return (least == 0).then(Yield::default) };
                let separators = parts.get(1).and_then(of).unwrap_or_default();
                body.times(least, most)
                    .join(separators.times(least.saturating_sub(1), most - 1), Amount::plus)
            }
            // Whether text is taken piece by piece or as a whole depends on the component.
            Form::Capture(_, body) => match of(body)? {
                inner
                    if matches!(&body.form, Form::Repeat(parts, _) if parts.len() > 1 && of(&parts[0]).is_some_and(|it| it.classes.is_empty()))
                        && !inner.classes.is_empty() =>
                {
                    inner.join(Yield::text(0).times(0, u32::MAX), Amount::plus)
                }
                inner if !inner.classes.is_empty() => inner,
                inner => {
                    Yield { amount: Self::pieces(body, definition), ..inner.join(Yield::text(0), Amount::or) }
                }
            },
            Form::Node(descriptor, body) => {
                let inner = of(body)?;
                let Some(class) = descriptor.class().and_then(|name| classes.named(&name.text)) else {
                    return Some(if inner.classes.is_empty() { Yield::default() } else { inner });
                };
                let node = Yield { classes: [class].into(), amount: Amount::ONE, ..Yield::default() };
                let (Amount { least, most }, counts) = (inner.amount, &descriptor.counts);
                let passed = if least < *counts.start() {
                    Amount { least, most: most.min(counts.start() - 1) }
                } else if most > *counts.end() {
                    Amount { least: least.max(counts.end() + 1), most }
                } else {
                    return Some(node);
                };
                let inner = self.within(body, passed.most, definition, classes);
                let inner =
                    if passed.most == 0 { Yield::default() } else { Yield { amount: passed, ..inner } };
                node.join(inner, Amount::or)
            }
        })
    }
}
