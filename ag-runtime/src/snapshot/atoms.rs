//! The flat sequence that a snapshot's nodes are written as. The variants' order is part of the format.

use serde::{Deserialize, Serialize};

use super::SnapshotError;
use crate::token::Datum;

pub(super) const MOST_NESTING: usize = 128;

/// What a reference in a snapshot points to.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Target {
    /// A node of the snapshot, by its position in preorder.
    Inside(usize),
    Symbol(String),
}

#[derive(Serialize, Deserialize)]
enum Atom<'b> {
    /// A class's number, or how many children a component has.
    Number(usize),
    None,
    Bool(bool),
    Int(i128),
    Text(&'b str),
    /// Each of these is followed by this many values.
    List(usize),
    Set(usize),
    Inside(usize),
    Symbol(&'b str),
}

#[derive(Default)]
pub(super) struct Writer(pub Vec<u8>);

impl Writer {
    pub fn number(&mut self, number: usize) {
        self.atom(&Atom::Number(number));
    }

    /// Writes a value, with each set in the order of its elements.
    pub fn datum(&mut self, mut datum: Datum<Target>) -> Result<(), SnapshotError> {
        sort(&mut datum, 0)?;
        self.sorted(&datum);
        Ok(())
    }

    fn sorted(&mut self, datum: &Datum<Target>) {
        self.atom(&match datum {
            Datum::None => Atom::None,
            Datum::Bool(value) => Atom::Bool(*value),
            Datum::Int(value) => Atom::Int(*value),
            Datum::Text(text) => Atom::Text(text),
            Datum::List(parts) => Atom::List(parts.len()),
            Datum::Set(parts) => Atom::Set(parts.len()),
            Datum::Node(Target::Inside(position)) => Atom::Inside(*position),
            Datum::Node(Target::Symbol(symbol)) => Atom::Symbol(symbol),
        });
        if let Datum::List(parts) | Datum::Set(parts) = datum {
            parts.iter().for_each(|part| self.sorted(part));
        }
    }

    fn atom(&mut self, atom: &Atom<'_>) {
        self.0 = postcard::to_extend(atom, std::mem::take(&mut self.0)).expect("a vector takes any atom");
    }
}

fn sort(datum: &mut Datum<Target>, depth: usize) -> Result<(), SnapshotError> {
    if let Datum::List(parts) | Datum::Set(parts) = datum {
        if depth == MOST_NESTING {
            return Err(SnapshotError::TooDeep);
        }
        parts.iter_mut().try_for_each(|part| sort(part, depth + 1))?;
    }
    if let Datum::Set(parts) = datum {
        parts.sort_unstable();
    }
    Ok(())
}

/// Each method gives `None` if the bytes hold something else.
pub(super) struct Reader<'b>(pub &'b [u8]);

impl<'b> Reader<'b> {
    pub fn number(&mut self) -> Option<usize> {
        if let Atom::Number(number) = self.atom()? { Some(number) } else { None }
    }

    pub fn datum(&mut self, depth: usize) -> Option<Datum<Target>> {
        let atom = self.atom()?;
        let mut parts = |count| {
            (0..count).map(|_| (depth < MOST_NESTING).then(|| self.datum(depth + 1))?).collect::<Option<_>>()
        };
        Some(match atom {
            Atom::Number(_) => return None,
            Atom::None => Datum::None,
            Atom::Bool(value) => Datum::Bool(value),
            Atom::Int(value) => Datum::Int(value),
            Atom::Text(text) => Datum::Text(text.into()),
            Atom::List(count) => Datum::List(parts(count)?),
            Atom::Set(count) => Datum::Set(parts(count)?),
            Atom::Inside(position) => Datum::Node(Target::Inside(position)),
            Atom::Symbol(symbol) => Datum::Node(Target::Symbol(symbol.into())),
        })
    }

    fn atom(&mut self) -> Option<Atom<'b>> {
        let atom;
        (atom, self.0) = postcard::take_from_bytes(self.0).ok()?;
        Some(atom)
    }
}
