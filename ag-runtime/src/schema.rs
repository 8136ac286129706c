//! The static tables through which the runtime sees a grammar.

use std::ops::Range;

/// A grammar's concrete classes, and what its trees need room for.
pub struct Schema {
    /// By class number, which counts from 1 and keeps the subclasses of each class together.
    pub classes: &'static [ClassInfo],
    /// How many attributes are `Cached`. Their `ID`s come first.
    pub cached: usize,
}

impl Schema {
    #[inline]
    pub(crate) fn class(&self, number: u16) -> &ClassInfo {
        &self.classes[usize::from(number) - 1]
    }
}

/// The layout of one concrete class.
pub struct ClassInfo {
    pub name: &'static str,
    pub size: usize,
    /// Drops the tokens of a record.
    pub drop: Option<unsafe fn(*mut u8)>,
    /// Where a node keeps its index in a list, if the class can stand in one.
    pub index_at: Option<usize>,
    /// The components that hold children, in order.
    pub children: &'static [ComponentInfo],
}

/// One component of a concrete class that holds children.
pub struct ComponentInfo {
    pub name: &'static str,
    pub kind: Kind,
    pub offset: usize,
    /// The numbers of the classes that its children can have.
    pub classes: Range<u16>,
    /// The number that children held here carry in their header. No other class shares it.
    pub place: u16,
}

/// How many children a component holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Child,
    Optional,
    List,
}

/// A set of places, as bits. It has a word for every 64 places of the grammar.
#[derive(Clone, Copy)]
pub struct Places(pub &'static [u64]);

impl Places {
    #[inline(always)]
    pub(crate) fn contains(self, place: u16) -> bool {
        // `min` changes no index, but lets a one-word set become a constant.
        let word = usize::from(place / 64).min(self.0.len() - 1);
        self.0[word] >> (place % 64) & 1 != 0
    }
}

/// How messages name an attribute.
pub struct Label {
    /// `Class.attribute`, or `Class.child().attribute` for an inherited equation.
    pub name: &'static str,
    /// `FILE:LINE` of the declaration.
    pub declared: &'static str,
    /// `FILE:LINE` of the equation for each range of class numbers, the most specific last.
    pub equations: &'static [(u16, u16, &'static str)],
}

impl Label {
    pub(crate) fn location(&self, class: u16) -> &'static str {
        let equation = self.equations.iter().rfind(|&&(start, end, _)| (start..end).contains(&class));
        equation.map_or(self.declared, |&(.., location)| location)
    }
}
