//! Finds where a rule can come last in one of its own alternatives, and puts the routine of a level there.

use std::collections::BTreeMap;

use ag_parser::Step;

use super::definition::Definition;
use super::terms::{Loop, Routine, Term, TermId, Terms};

/// How many rules deep an operand is looked for.
const MOST_DEPTH: usize = 16;

pub(super) struct Operands<'o> {
    pub terms: &'o mut Terms,
    pub definition: &'o Definition,
    pub rule: usize,
    pub routine: usize,
    /// An operand may be in another rule, if that builds no node round it.
    pub enters_rules: bool,
    pub known: BTreeMap<(TermId, bool), (TermId, bool)>,
}

impl Operands<'_> {
    pub fn replace(mut self, term: TermId) -> TermId {
        self.term(term, 0, true).0
    }

    /// The term, with its operands replaced if `is_open`, and whether it can take nothing before an operator.
    fn term(&mut self, term: TermId, mut depth: usize, mut is_open: bool) -> (TermId, bool) {
        let (key, old, span) = ((term, is_open), self.terms[term].clone(), self.terms.spans[term]);
        if let Some(&known) = self.known.get(&key) {
            return known;
        }
        let mut parts = self.terms.parts(term).to_vec();
        match old {
            Term::Call(rule) if rule == self.rule => {
                return (if is_open { self.terms.add(Term::Call(self.routine), span) } else { term }, false);
            }
            Term::Call(rule) if depth >= MOST_DEPTH || self.definition.is_recursive(rule) => {
                return (term, false);
            }
            Term::Call(rule) => parts.push(self.terms.routines[rule].body),
            _ => {}
        }
        if matches!(old, Term::Call(_)) || self.terms.written_out.contains(&term) {
            (depth, is_open) = (depth + 1, is_open && self.enters_rules);
        }
        let before = parts.clone();
        let mut change = |part: &mut TermId| {
            let closes = depth > 0 && matches!(self.terms[*part], Term::Step(Step::Close(_)));
            let may_be_empty;
            (*part, may_be_empty) = self.term(*part, depth, is_open);
            is_open &= !closes;
            may_be_empty
        };
        let may_be_empty = match old {
            Term::Sequence(_) | Term::Call(_) => parts.iter_mut().rev().all(change),
            Term::Choice(_) => parts.iter_mut().fold(false, |any, part| change(part) | any),
            Term::Optional(_) | Term::Loop(_) => change(&mut parts[0]) | true,
            Term::Token(..) | Term::End => false,
            Term::Step(_) | Term::Not(_) => true,
        };
        let new = (parts != before).then(|| match old {
            Term::Call(rule) => {
                let Routine { name, label, .. } = &self.terms.routines[rule];
                self.terms.routines.push(Routine { name: name.clone(), label: *label, body: parts[0] });
                Term::Call(self.terms.routines.len() - 1)
            }
            Term::Sequence(_) => Term::Sequence(parts),
            Term::Choice(_) => Term::Choice(parts),
            Term::Loop(repeated) => Term::Loop(Loop { body: parts[0], ..repeated }),
            _ => Term::Optional(parts[0]),
        });
        let result = (new.map_or(term, |new| self.terms.add(new, span)), may_be_empty);
        self.known.insert(key, result);
        result
    }
}
