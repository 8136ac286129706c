//! A specification as data: a forest, and a monotone formula for each attribute instance.

use std::collections::BTreeMap;

/// A set of small numbers, ordered by inclusion.
pub type Bits = u16;

#[derive(Clone, Debug)]
pub struct Spec {
    /// By vertex. A parent comes before its children.
    pub parents: Vec<Option<usize>>,
    /// By vertex: whether it hands `Kind::Passed` on to its children.
    pub is_open: Vec<bool>,
    /// The terms to unite. An instance that is left out has none.
    pub formulas: BTreeMap<Place, Vec<Term>>,
}

/// An attribute instance, or a part of one that has its own formula: the kind and the vertex.
pub type Place = (Kind, usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Circular,
    CircularAt(bool),
    CircularSet,
    /// Circular, with a start value that reads other attributes.
    Seeded,
    /// Circular, and on a cycle with `Paired` that the scheduler can see.
    Tied,
    Paired,
    Lazy,
    LazyAt(bool),
    LazySet,
    LazySetAt(bool),
    Unmarked,
    Uncached,
    Inherited,
    LazyInherited,
    CircularInherited,
    /// Unmarked, with equations so plain that the scheduler tries to do without a cache.
    Subtree,
    Masked(bool),
    Passed,
    /// A collection with targets, a circular one, and one that is filled in one walk.
    Gathered,
    CircularGathered,
    Total,
    /// The parts.
    Seed,
    Survey,
    CircularSurvey,
    Condition,
    Targets,
    Gift,
}

#[derive(Clone, Debug)]
pub enum Term {
    Constant(Bits),
    Read(Place),
    Mask(Bits, Box<Term>),
    Shift(Box<Term>),
    /// The second term, which is read only once the first has one of these bits.
    Once(Box<Term>, Bits, Box<Term>),
    /// The second term, which is no longer read once the first has one of these bits: then it is all bits.
    Until(Box<Term>, Bits, Box<Term>),
    /// The term, evaluated again if an injected panic ends it.
    Retry(Box<Term>),
}

/// Where a formula gets its inputs.
pub trait Reader: Sized {
    fn read(&mut self, place: Place) -> Bits;

    fn retry(&mut self, term: &Term) -> Bits {
        term.value(self)
    }
}

impl Spec {
    pub fn vertices(&self) -> std::ops::Range<usize> {
        0..self.parents.len()
    }

    pub fn kids(&self, parent: Option<usize>) -> impl Iterator<Item = usize> {
        self.vertices().filter(move |&kid| self.parents[kid] == parent)
    }

    pub fn formula(&self, place: Place) -> &[Term] {
        self.formulas.get(&place).map_or(&[], Vec::as_slice)
    }

    pub fn value(&self, place: Place, reader: &mut impl Reader) -> Bits {
        self.formula(place).iter().fold(0, |all, term| all | term.value(reader))
    }

    /// A start value that is not empty, and still below the least fixed point.
    pub fn start(&self, place: Place) -> Bits {
        if let [Term::Constant(bits), ..] = self.formula(place) { bits & 0x5555 } else { 0 }
    }
}

impl Kind {
    pub fn is_circular(self) -> bool {
        use Kind::*;
        matches!(
            self,
            Circular | CircularAt(_) | CircularSet | Seeded | Tied | CircularInherited | CircularGathered
        )
    }

    /// Whether its formula must not run again once its value is known.
    pub fn is_cached(self) -> bool {
        use Kind::*;
        self.is_circular()
            || matches!(self, Paired | Lazy | LazyAt(_) | LazySet | LazySetAt(_) | LazyInherited)
    }
}

impl Term {
    pub fn value(&self, reader: &mut impl Reader) -> Bits {
        match self {
            Self::Constant(bits) => *bits,
            Self::Read(place) => reader.read(*place),
            Self::Mask(mask, term) => mask & term.value(reader),
            Self::Shift(term) => term.value(reader) << 1,
            Self::Once(guard, bits, _) if guard.value(reader) & bits == 0 => 0,
            Self::Until(guard, bits, _) if guard.value(reader) & bits != 0 => Bits::MAX,
            Self::Once(_, _, term) | Self::Until(_, _, term) => term.value(reader),
            Self::Retry(term) => reader.retry(term),
        }
    }

    /// Adds every place that it may read.
    pub fn mentions(&self, places: &mut Vec<Place>) {
        match self {
            Self::Constant(_) => {}
            Self::Read(place) => places.push(*place),
            Self::Mask(_, term) | Self::Shift(term) | Self::Retry(term) => term.mentions(places),
            Self::Once(guard, _, term) | Self::Until(guard, _, term) => {
                guard.mentions(places);
                term.mentions(places);
            }
        }
    }
}

/// The mask that the argument of `Kind::Masked` stands for.
pub fn mask(is_low: bool) -> Bits {
    if is_low { 0x00FF } else { 0xFFF0 }
}
