//! What the next token says about each term, and so where a choice needs no guard.
//!
//! Choice is ordered, as in a parsing expression grammar (Ford 2004). A guard is left out only where the alternatives
//! after it could not lead to a parse, so prediction changes no result.

use ag_parser::END;
use fixedbitset::FixedBitSet as Set;

use super::terms::{Loop, Term, TermId, Terms};

/// By the kind of the next token.
#[derive(Clone, PartialEq)]
pub(super) struct Outlook {
    /// It may succeed and take the token.
    pub first: Set,
    /// It may succeed and take nothing.
    pub empty: Set,
    /// It cannot fail.
    pub sure: Set,
    /// The kinds and labels that a message should name.
    pub shown: Set,
}

impl Outlook {
    pub fn viable(&self) -> Set {
        &self.first | &self.empty
    }

    /// The tokens that can come first in it and what follows it.
    fn before(&self, follow: &Set) -> Set {
        &self.first | &(&self.empty & follow)
    }
}

pub(super) struct Guard {
    /// The tokens before which a later alternative could lead to a parse.
    pub always: Set,
    /// There are some, or a later alternative could close a guard that is open.
    pub is_ever_needed: bool,
}

/// All by term.
pub(super) struct Facts {
    pub outlooks: Vec<Outlook>,
    /// The tokens that can come after it.
    follows: Vec<Set>,
    /// Its success can close a guard, whatever comes after it.
    is_last: Vec<bool>,
    /// It can run while a guard is open.
    pub is_guarded: Vec<bool>,
    /// A routine has it. Others were left behind when a rule was unfolded.
    pub is_used: Vec<bool>,
    pub all: Set,
    none: Set,
}

pub(super) fn without(set: &Set, other: &Set) -> Set {
    let mut rest = set.clone();
    rest.difference_with(other);
    rest
}

impl Facts {
    /// There is no left recursion in `terms`.
    pub fn new(terms: &Terms) -> Self {
        let (none, count) = (Set::with_capacity(terms.kinds + terms.labels.len()), terms.all.len());
        let mut all = none.clone();
        all.insert_range(..terms.kinds);
        // From knowing nothing, every round is sound and knows more.
        let unknown =
            Outlook { first: all.clone(), empty: all.clone(), sure: none.clone(), shown: none.clone() };
        let mut is_used = vec![false; count];
        terms.routines.iter().for_each(|routine| is_used[routine.body] = true);
        for term in (0..count).rev() {
            terms.parts(term).iter().for_each(|&part| is_used[part] |= is_used[term]);
        }
        let (outlooks, follows) = (vec![unknown; count], vec![none.clone(); count]);
        let mut this = Self {
            outlooks,
            follows,
            is_last: vec![false; count],
            is_guarded: vec![false; count],
            is_used,
            all,
            none,
        };
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for term in 0..count {
                let new = this.outlook(terms, term);
                has_changed |= new != this.outlooks[term];
                this.outlooks[term] = new;
            }
        }
        terms.entries.iter().for_each(|&entry| this.follows[terms.routines[entry].body].insert(END.into()));
        while (0..count).rev().fold(false, |has_changed, term| this.pass_down(terms, term) | has_changed) {}
        this
    }

    pub fn set(&self, members: impl IntoIterator<Item = impl Into<usize>>) -> Set {
        let mut set = self.none.clone();
        set.extend(members.into_iter().map(Into::into));
        set
    }

    /// That of a term which takes nothing, and succeeds before these tokens.
    fn still(&self, before: Set) -> Outlook {
        Outlook { first: self.none.clone(), empty: before.clone(), sure: before, shown: self.none.clone() }
    }

    fn outlook(&self, terms: &Terms, term: TermId) -> Outlook {
        let of = |part: &TermId| &self.outlooks[*part];
        let labelled = |inner: Outlook, label: Option<usize>| match label {
            Some(label) => Outlook { shown: self.set([label]), ..inner },
            None => inner,
        };
        let optional = |body| Outlook { empty: self.all.clone(), sure: self.all.clone(), ..of(body).clone() };
        match &terms[term] {
            Term::Token(kinds, shown) => {
                let (first, shown) = (self.set(kinds.iter().copied()), self.set(shown.iter().copied()));
                Outlook { sure: first.clone(), first, empty: self.none.clone(), shown }
            }
            Term::End => Outlook { shown: self.set([END]), ..self.still(self.set([END])) },
            Term::Step(_) => self.still(self.all.clone()),
            Term::Call(routine) => {
                labelled(of(&terms.routines[*routine].body).clone(), terms.routines[*routine].label)
            }
            Term::Optional(body) => optional(body),
            Term::Loop(Loop { body, label, .. }) => labelled(optional(body), *label),
            Term::Not(body) => Outlook {
                first: self.none.clone(),
                empty: without(&self.all, &of(body).sure),
                sure: without(&self.all, &of(body).viable()),
                shown: if let Term::Not(wanted) = &terms[*body] { &of(wanted).shown } else { &self.none }
                    .clone(),
            },
            Term::Choice(parts) => {
                parts.iter().map(of).fold(self.still(self.none.clone()), |all, part| Outlook {
                    first: &all.first | &part.first,
                    empty: &all.empty | &part.empty,
                    sure: &all.sure | &part.sure,
                    shown: &all.shown | &part.shown,
                })
            }
            Term::Sequence(parts) => {
                parts.iter().map(of).fold(self.still(self.all.clone()), |all, part| Outlook {
                    sure: if part.sure == self.all {
                        all.sure
                    } else {
                        &without(&all.sure, &all.first) & &part.sure
                    },
                    first: &all.first | &(&all.empty & &part.first),
                    shown: if all.empty.is_clear() { all.shown } else { &all.shown | &part.shown },
                    empty: &all.empty & &part.empty,
                })
            }
        }
    }

    /// For each alternative of a choice, an option or a loop, the guard that it needs.
    pub fn guards(&self, terms: &Terms, term: TermId) -> Vec<Guard> {
        let follows = [&self.follows[term], if self.is_last[term] { &self.all } else { &self.follows[term] }];
        let mut later =
            follows.map(|follow| if let Term::Choice(_) = terms[term] { &self.none } else { follow }.clone());
        let guards = terms.parts(term).iter().rev().map(|&part| {
            let part = &self.outlooks[part];
            let doubtful = without(&part.viable(), &part.sure);
            let guard =
                Guard { always: &doubtful & &later[0], is_ever_needed: !doubtful.is_disjoint(&later[1]) };
            later.iter_mut().zip(follows).for_each(|(later, follow)| *later |= part.before(follow));
            guard
        });
        Vec::from_iter(guards).into_iter().rev().collect()
    }

    /// Tells the parts of `term` what surrounds them. Returns whether that is news to one that has had its turn.
    fn pass_down(&mut self, terms: &Terms, term: TermId) -> bool {
        let (mut follow, parts) = (self.follows[term].clone(), terms.parts(term));
        let (is_guarded, mut is_last) = (self.is_guarded[term], self.is_last[term]);
        match &terms[term] {
            _ if !self.is_used[term] => {}
            Term::Call(routine) => {
                let body = terms.routines[*routine].body;
                return self.add(body, &follow, [is_guarded, is_last]) && body >= term;
            }
            Term::Not(body) => _ = self.add(*body, &self.none.clone(), [true; 2]),
            Term::Sequence(_) => {
                for &part in parts.iter().rev() {
                    self.add(part, &follow, [is_guarded, is_last]);
                    is_last &= !self.outlooks[part].empty.is_clear();
                    follow = self.outlooks[part].before(&follow);
                }
            }
            other => {
                if let Term::Loop(Loop { body, .. }) = other {
                    follow |= &self.outlooks[*body].first;
                }
                for (&part, guard) in parts.iter().zip(self.guards(terms, term)) {
                    self.add(part, &follow, [is_guarded, is_last].map(|flag| flag || guard.is_ever_needed));
                }
            }
        }
        false
    }

    fn add(&mut self, term: TermId, follow: &Set, [is_guarded, is_last]: [bool; 2]) -> bool {
        let set = |flag: &mut bool, is_set: bool| is_set && !std::mem::replace(flag, true);
        let is_news = !follow.is_subset(&self.follows[term]);
        self.follows[term] |= follow;
        is_news | set(&mut self.is_guarded[term], is_guarded) | set(&mut self.is_last[term], is_last)
    }
}
