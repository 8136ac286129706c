//! Finite sets, with operations that make a new one.

use std::cmp::Ordering;
use std::slice;
use std::sync::Arc;

/// A set, kept as a sorted list. An operation that changes nothing shares the list.
#[derive(Clone, Debug, PartialEq, Eq, ag_runtime::Value)]
pub struct Set<T>(Arc<[T]>);

impl<T: Copy + Ord> Set<T> {
    /// The empty set.
    pub fn new() -> Self {
        Self(Arc::default())
    }

    /// What is in any of `sets`. They are merged by halves, as one at a time is quadratic if they are many.
    pub fn union<'s>(sets: impl IntoIterator<Item = &'s Self>) -> Self
    where
        T: 's,
    {
        Self::merge_all(&Vec::from_iter(sets))
    }

    /// This set and `more`.
    pub fn with<'s>(&'s self, more: impl IntoIterator<Item = &'s T>) -> Self {
        let mut more = more.into_iter().copied().peekable();
        if more.peek().is_none() { self.clone() } else { self.merge(&more.collect()) }
    }

    /// This set, less the elements that `is_killed` picks.
    pub fn without(&self, is_killed: impl Fn(T) -> bool) -> Self {
        self.changed_to(self.iter().copied().filter(|&element| !is_killed(element)).collect())
    }

    /// Whether `element` is in the set.
    pub fn contains(&self, element: T) -> bool {
        self.0.binary_search(&element).is_ok()
    }

    /// The elements in ascending order.
    pub fn iter(&self) -> slice::Iter<'_, T> {
        self.0.iter()
    }

    fn merge_all(sets: &[&Self]) -> Self {
        match *sets {
            [] => Self::new(),
            [only] => only.clone(),
            [one, other] => one.merge(other),
            _ => {
                let (some, others) = sets.split_at(sets.len() / 2);
                Self::merge_all(some).merge(&Self::merge_all(others))
            }
        }
    }

    fn merge(&self, other: &Self) -> Self {
        let (mut left, mut right) = (&*self.0, &*other.0);
        let mut merged = Vec::with_capacity(left.len() + right.len());
        while let ([a, after_a @ ..], [b, after_b @ ..]) = (left, right) {
            let least;
            (least, left, right) = match a.cmp(b) {
                Ordering::Less => (a, after_a, right),
                Ordering::Equal => (a, after_a, after_b),
                Ordering::Greater => (b, left, after_b),
            };
            merged.push(*least);
        }
        merged.extend(left.iter().chain(right));
        self.changed_to(merged)
    }

    /// `elements` is sorted, and is a subset or a superset of this set.
    fn changed_to(&self, elements: Vec<T>) -> Self {
        if elements.len() == self.0.len() { self.clone() } else { Self(elements.into()) }
    }
}

impl<T: Copy + Ord> Default for Set<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Ord> FromIterator<T> for Set<T> {
    fn from_iter<I: IntoIterator<Item = T>>(elements: I) -> Self {
        let mut elements = Vec::from_iter(elements);
        elements.sort_unstable();
        elements.dedup();
        Self(elements.into())
    }
}

impl<'s, T> IntoIterator for &'s Set<T> {
    type Item = &'s T;
    type IntoIter = slice::Iter<'s, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}
