//! Sets of arithmetic expressions, among them the set of all.

use std::cmp::Ordering;

use ag_runtime::Symbol;

use super::Set;
use crate::ast::ABinaryExpr;

/// An arithmetic operation, wherever it occurs: terms are equal and ordered by their text.
#[derive(Clone, Copy, Debug, ag_runtime::Value)]
pub struct Term<'t> {
    text: Symbol,
    occurrence: &'t ABinaryExpr,
}

/// A set of terms that may be infinite.
///
/// A greatest solution starts from all expressions. To list those at each block of a loop would take
/// quadratic space, so they are described instead. Equal sets have equal fields.
#[derive(Clone, Debug, PartialEq, Eq, ag_runtime::Value)]
pub struct Terms<'t> {
    /// The set has every term that mentions none of these variables.
    all_avoiding: Option<Set<Symbol>>,
    /// The other terms that it has.
    listed: Set<Term<'t>>,
}

impl<'t> Terms<'t> {
    /// The empty set.
    pub fn none() -> Self {
        Self { all_avoiding: None, listed: Set::new() }
    }

    /// Every term there could be.
    pub fn all() -> Self {
        Self { all_avoiding: Some(Set::new()), listed: Set::new() }
    }

    /// What is in every one of `sets`.
    pub fn intersection<'s>(sets: impl IntoIterator<Item = &'s Self>) -> Self
    where
        't: 's,
    {
        let mut sets = sets.into_iter();
        let first = sets.next().map_or_else(Self::all, Self::clone);
        sets.fold(first, |common, set| common.intersect(set))
    }

    /// This set and `more`.
    pub fn with<'s>(&'s self, more: impl IntoIterator<Item = &'s Term<'t>>) -> Self {
        let new = more.into_iter().filter(|&&term| !self.describes(term));
        Self { all_avoiding: self.all_avoiding.clone(), listed: self.listed.with(new) }
    }

    /// This set, less the terms that an assignment to `variable` spoils.
    pub fn without_mentions_of(&self, variable: Option<Symbol>) -> Self {
        let Some(variable) = variable else { return self.clone() };
        Self {
            all_avoiding: self.all_avoiding.as_ref().map(|avoided| avoided.with(&[variable])),
            listed: self.listed.without(|term| term.variables().contains(variable)),
        }
    }

    /// The terms, if the set is finite. Every solution is, as each block is on a path from start to end.
    pub fn finite(&self) -> Option<&Set<Term<'t>>> {
        self.all_avoiding.is_none().then_some(&self.listed)
    }

    fn intersect(&self, other: &Self) -> Self {
        let both_avoid = self.all_avoiding.as_ref().zip(other.all_avoiding.as_ref());
        let ours = self.listed.without(|term| !other.describes(term) && !other.listed.contains(term));
        Self {
            all_avoiding: both_avoid.map(|(ours, theirs)| ours.with(theirs)),
            listed: ours.with(other.listed.iter().filter(|&&term| self.describes(term))),
        }
    }

    /// Whether `term` is in the set without being listed.
    fn describes(&self, term: Term<'_>) -> bool {
        self.all_avoiding
            .as_ref()
            .is_some_and(|avoided| !term.variables().iter().any(|&x| avoided.contains(x)))
    }
}

impl<'t> Term<'t> {
    /// The term that `occurrence` computes. This takes time in proportion to its text.
    pub fn of(occurrence: &'t ABinaryExpr) -> Self {
        Self { text: String::from(occurrence.unparse()).into(), occurrence }
    }

    /// The fully parenthesised text.
    pub fn text(self) -> Symbol {
        self.text
    }

    fn variables(self) -> &'t Set<Symbol> {
        self.occurrence.variables()
    }
}

impl PartialEq for Term<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for Term<'_> {}

impl Ord for Term<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.text.cmp(&other.text)
    }
}

impl PartialOrd for Term<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
