//! Turns direct left recursion and levels of precedence into loops, as precedence climbing does.
//!
//! An alternative that begins with its own rule is an *operator*. The routine for a level parses any other
//! alternative, and then any number of the operators of that level and of tighter ones.

use ag_parser::Step;

use super::definition::Definition;
use super::operands::Operands;
use super::terms::{Loop, Routine, Term, TermId, Terms};
use super::yields::{Amount, Yields};
use crate::diagnostic::Diagnostic;
use crate::syntax::concrete::{Associativity, Rule};

const MOST_LEVELS: usize = 64;
/// If a rule with levels has more operators than this, a message does not list them.
const MOST_SIGNS: usize = 4;

pub(super) fn unfold(
    terms: &mut Terms,
    definition: &Definition,
    yields: &Yields,
    errors: &mut Vec<Diagnostic>,
) {
    for (number, rule) in definition.rules.iter().enumerate() {
        if rule.levels.len() > MOST_LEVELS {
            errors.push(Diagnostic::new(rule.name.span, format!("a rule has at most {MOST_LEVELS} levels")));
        } else if rule.levels.len() > 1 || definition.is_recursive(number) {
            let is_single = yields.rule(number).amount == Amount::ONE;
            Unfolding { first_routine: terms.routines.len(), terms, definition, number, rule, is_single }
                .run(errors);
        }
    }
}

struct Unfolding<'u> {
    terms: &'u mut Terms,
    definition: &'u Definition,
    number: usize,
    rule: &'u Rule,
    /// The rule always yields one value.
    is_single: bool,
    first_routine: usize,
}

impl Unfolding<'_> {
    /// The routine that takes the operators of so many levels.
    fn routine(&self, levels: usize) -> usize {
        if levels == self.rule.levels.len() { self.number } else { self.first_routine + levels }
    }

    fn is_own_call(&self, term: TermId) -> bool {
        matches!(self.terms[term], Term::Call(rule) if rule == self.number)
    }

    /// The positions of the items that are no steps.
    fn matching(&self, items: &[TermId]) -> Vec<usize> {
        (0..items.len()).filter(|&at| !matches!(self.terms[items[at]], Term::Step(_))).collect()
    }

    fn run(mut self, errors: &mut Vec<Diagnostic>) {
        let (span, body) = (self.rule.name.span, self.terms.routines[self.number].body);
        let (label, empty) =
            (self.terms.routines[self.number].label, self.terms.add(Term::Sequence(Vec::new()), span));
        let levels =
            self.rule.levels.iter().map(|_| Routine { name: self.rule.name.clone(), label, body: empty });
        self.terms.routines.extend(levels);
        let (mut operands, mut operators) = (Vec::new(), Vec::new());
        for (term, written) in self.terms.parts(body).to_vec().into_iter().zip(&self.rule.alternatives) {
            let (mut items, level, span) = (self.terms.items(term), written.level, written.body.span);
            let rest = self.after_operand(&items);
            let is_operator = rest.is_some();
            items = rest.unwrap_or(items);
            let takes_own = !is_operator || self.rule.levels[level] == Associativity::Right;
            let whole = self.terms.add(Term::Sequence(items), span);
            let (routine, enters_rules) =
                (self.routine(level + usize::from(takes_own)), is_operator || level > 0);
            let (definition, rule, known) = (self.definition, self.number, Default::default());
            let term =
                Operands { terms: self.terms, definition, rule, routine, enters_rules, known }.replace(whole);
            if level > 0 && !is_operator && term == whole {
                let message = format!(
                    "this neither begins nor ends with `{}`, so it has no precedence",
                    self.rule.name.text
                );
                errors.push(Diagnostic::new(span, message).help("put it before the first `>`"));
            }
            if is_operator { operators.push((level, term)) } else { operands.push(term) }
        }
        if operators.is_empty() && self.rule.levels.len() == 1 {
            return;
        }
        self.forbid_chains(&mut operators);
        let signs = operators.iter().map(|&(_, operator)| {
            let items = self.terms.items(operator);
            match self.matching(&items).first().map(|&first| &self.terms[items[first]]) {
                Some(Term::Token(_, shown)) => shown.len(),
                _ => 1,
            }
        });
        let operator = (self.rule.levels.len() > 1 && signs.sum::<usize>() > MOST_SIGNS)
            .then(|| self.terms.label("an operator"));
        let operand = self.terms.add(Term::Choice(operands), span);
        for levels in 0..=self.rule.levels.len() {
            let own = Vec::from_iter(operators.iter().filter(|it| it.0 < levels).map(|it| it.1));
            let body = if own.is_empty() && levels == 0 { operand } else { self.climb(own, operator) };
            let routine = self.routine(levels);
            self.terms.routines[routine].body = body;
        }
    }

    /// What an operator does after its first operand, which lies above a mark that stays.
    fn after_operand(&mut self, items: &[TermId]) -> Option<Vec<TermId>> {
        let first = self.matching(items).first().copied().filter(|&first| self.is_own_call(items[first]))?;
        let is_open = |&item: &TermId| matches!(self.terms[item], Term::Step(Step::Open));
        let (mut rest, mut depth) = (items[..first].iter().all(is_open).then(Vec::new)?, 0);
        for &item in &items[first + 1..] {
            rest.push(match self.terms[item] {
                Term::Step(Step::Close(action)) if depth == 0 => {
                    self.terms.add(Term::Step(Step::Wrap(action)), self.terms.spans[item])
                }
                Term::Step(Step::Text(_) | Step::TextIfAny(_) | Step::TagAll(_) | Step::Discard)
                    if depth == 0 =>
                {
                    return None;
                }
                Term::Step(
                    Step::Close(_) | Step::Text(_) | Step::TextIfAny(_) | Step::TagAll(_) | Step::Discard,
                ) => {
                    depth -= 1;
                    item
                }
                Term::Step(Step::Open) => {
                    depth += 1;
                    item
                }
                _ => item,
            });
        }
        Some(rest)
    }

    /// Lets no operator of a `none` level be followed by another of that level.
    fn forbid_chains(&mut self, operators: &mut [(usize, TermId)]) {
        let span = self.rule.name.span;
        for level in (0..self.rule.levels.len()).filter(|&it| self.rule.levels[it] == Associativity::None) {
            let signs = operators.iter().filter(|it| it.0 == level).map(|&(_, operator)| {
                let items = self.terms.items(operator);
                let mut matching = self.matching(&items);
                matching.truncate(matching.len().max(2) - 1);
                let sign =
                    self.terms.add(Term::Sequence(matching.into_iter().map(|at| items[at]).collect()), span);
                self.terms.add(Term::Not(sign), span)
            });
            let signs = Vec::from_iter(signs);
            for (_, operator) in operators.iter_mut().filter(|it| it.0 == level) {
                let items = [*operator].into_iter().chain(signs.iter().copied()).collect();
                *operator = self.terms.add(Term::Sequence(items), self.terms.spans[*operator]);
            }
        }
    }

    /// An operand, and then any number of `operators`.
    fn climb(&mut self, operators: Vec<TermId>, label: Option<usize>) -> TermId {
        let span = self.rule.name.span;
        let operand = self.terms.add(Term::Call(self.routine(0)), span);
        if operators.is_empty() {
            return operand;
        }
        let body = self.terms.add(Term::Choice(operators), span);
        let rest = self.terms.add(Term::Loop(Loop { body, reopens: self.is_single, label }), span);
        let mut items = vec![operand, rest];
        if !self.is_single {
            items.insert(0, self.terms.add(Term::Step(Step::Open), span));
            items.push(self.terms.add(Term::Step(Step::Leave), span));
        }
        self.terms.add(Term::Sequence(items), span)
    }
}
