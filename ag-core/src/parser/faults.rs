//! Finds what would keep a parse from ending, and alternatives that can never be taken. Each fault is certain.

use std::collections::BTreeSet;

use petgraph::algo::{astar, kosaraju_scc};
use petgraph::graph::{DiGraph, NodeIndex};

use super::facts::{Facts, without};
use super::terms::{Loop, Term, TermId, Terms};
use crate::diagnostic::Diagnostic;

/// How many terms are looked at to tell whether one alternative begins another.
const MOST_STEPS: usize = 200;

/// `None` after noting errors.
pub(super) fn left_recursion(terms: &Terms, errors: &mut Vec<Diagnostic>) -> Option<()> {
    let mut may_be_empty = vec![false; terms.all.len()];
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for term in 0..terms.all.len() {
            let new = match &terms[term] {
                Term::Token(..) => false,
                Term::Call(routine) => may_be_empty[terms.routines[*routine].body],
                Term::Sequence(parts) => parts.iter().all(|&part| may_be_empty[part]),
                Term::Choice(parts) => parts.iter().any(|&part| may_be_empty[part]),
                _ => true,
            };
            has_changed |= std::mem::replace(&mut may_be_empty[term], new) != new;
        }
    }
    // An edge leads to each term that can begin where its own does.
    let graph = DiGraph::<(), (), usize>::from_edges((0..terms.all.len()).flat_map(|term| {
        let parts = match &terms[term] {
            Term::Call(routine) => std::slice::from_ref(&terms.routines[*routine].body),
            Term::Sequence(parts) => {
                parts.split_inclusive(|&part| !may_be_empty[part]).next().unwrap_or_default()
            }
            _ => terms.parts(term),
        };
        parts.iter().map(move |&part| (term, part))
    }));
    let name = |node: &NodeIndex<usize>| match terms[node.index()] {
        Term::Call(routine) => Some(&*terms.routines[routine].name.text),
        _ => None,
    };
    let before = errors.len();
    for component in kosaraju_scc(&graph).into_iter().filter(|component| component.len() > 1) {
        let calls = component.iter().filter(|node| name(node).is_some());
        let call = *calls.max_by_key(|node| terms.spans[node.index()]).expect("only a call leads back");
        let body = graph.neighbors(call).next().expect("a routine has a body");
        let (_, way) = astar(&graph, body, |node| node == call, |_| 1, |_| 0).expect("it is on a cycle");
        let mut names = Vec::from_iter([call].iter().chain(&way).filter_map(name));
        let (own, span) = (names[0], terms.spans[call.index()]);
        names.dedup();
        errors.push(if names.len() == 1 {
            Diagnostic::new(span, format!("`{own}` can come back to itself here before it has taken a token"))
                .help("a rule may begin with itself only as the very first item of an alternative")
        } else {
            Diagnostic::new(
                span,
                format!("`{own}` is left-recursive through other rules: {}", names.join(" > ")),
            )
            .help(format!("move the alternatives that begin with `{own}` into `{own}` itself"))
        });
    }
    (errors.len() == before).then_some(())
}

pub(super) fn dead_ends(terms: &Terms, facts: &Facts, errors: &mut Vec<Diagnostic>) {
    // A fragment that is written out where it is used is looked at more than once.
    let mut found = BTreeSet::new();
    for term in (0..terms.all.len()).filter(|&term| facts.is_used[term]) {
        match &terms[term] {
            Term::Loop(Loop { body, .. }) if !facts.outlooks[*body].empty.is_clear() => {
                _ = found.insert(
                    Diagnostic::new(
                        terms.spans[term],
                        "this would repeat for ever, as it can go round without taking a token",
                    )
                    .help("let each round take at least one"),
                )
            }
            Term::Choice(parts) if parts.len() > 1 => {
                found.extend((0..parts.len()).filter_map(|at| dead(terms, facts, &parts[..at], parts[at])));
            }
            _ => {}
        }
    }
    errors.extend(found);
}

fn dead(terms: &Terms, facts: &Facts, earlier: &[TermId], own: TermId) -> Option<Diagnostic> {
    let (viable, mut culprit) = (facts.outlooks[own].viable(), None);
    let mut left = viable.clone();
    for &other in earlier.iter().filter(|&&other| !viable.is_disjoint(&facts.outlooks[other].viable())) {
        let comparison = &mut Comparison { terms, facts, steps: MOST_STEPS };
        let is_prefix = comparison.begins(other, own);
        if is_prefix || !left.is_disjoint(&facts.outlooks[other].sure) {
            (culprit, left) =
                (Some(other), without(&left, if is_prefix { &viable } else { &facts.outlooks[other].sure }));
        }
        if left.is_clear() {
            break;
        }
    }
    left.is_clear().then(|| {
        let error = Diagnostic::new(terms.spans[own], "this alternative can never be taken");
        culprit.map_or(error.clone(), |other| {
            error
                .related(terms.spans[other], "this one matches first")
                .help("put the longer alternative first")
        })
    })
}

struct Comparison<'c> {
    terms: &'c Terms,
    facts: &'c Facts,
    steps: usize,
}

impl Comparison<'_> {
    /// Whether `one` is sure to match wherever `other` does.
    fn begins(&mut self, one: TermId, other: TermId) -> bool {
        self.rest(one, other)
            .is_some_and(|(rest, _)| rest.iter().all(|&it| self.facts.outlooks[it].sure == self.facts.all))
    }

    fn is_same(&mut self, one: TermId, other: TermId) -> bool {
        self.rest(one, other).is_some_and(|(own, others)| own.is_empty() && others.is_empty())
    }

    /// What is left of each, last first, after the items that they have in common. `None` if that takes too long.
    fn rest(&mut self, one: TermId, other: TermId) -> Option<(Vec<TermId>, Vec<TermId>)> {
        let (terms, mut own, mut others) = (self.terms, vec![one], vec![other]);
        loop {
            self.steps = self.steps.checked_sub(1)?;
            if self.open(&mut own, false) || self.open(&mut others, false) {
                continue;
            }
            let (Some(&one), Some(&other)) = (own.last(), others.last()) else { return Some((own, others)) };
            let is_same = match (&terms[one], &terms[other]) {
                (Term::Token(one, _), Term::Token(other, _)) => one == other,
                (Term::Call(one), Term::Call(other)) => one == other,
                (Term::Call(_), _) | (_, Term::Call(_)) => false,
                (first, second) => {
                    std::mem::discriminant(first) == std::mem::discriminant(second)
                        && terms.parts(one).len() == terms.parts(other).len()
                        && terms
                            .parts(one)
                            .iter()
                            .zip(terms.parts(other))
                            .all(|(&one, &other)| self.is_same(one, other))
                }
            };
            if is_same {
                (_, _) = (own.pop(), others.pop());
            } else if !self.open(&mut others, true) && !self.open(&mut own, true) {
                return Some((own, others));
            }
        }
    }

    /// Puts the items of the next term in its place, if it is a sequence or, on request, a call of one.
    fn open(&self, items: &mut Vec<TermId>, enters_calls: bool) -> bool {
        let Some(&next) = items.last() else { return false };
        let parts = match &self.terms[next] {
            Term::Call(routine) if enters_calls => {
                let body = &self.terms.routines[*routine].body;
                if matches!(&self.terms[*body], Term::Choice(parts) if parts.len() > 1) {
                    return false;
                }
                std::slice::from_ref(body)
            }
            Term::Choice(parts) if parts.len() == 1 => parts,
            Term::Sequence(_) | Term::Step(_) => self.terms.parts(next),
            _ => return false,
        };
        items.pop();
        items.extend(parts.iter().rev());
        true
    }
}
