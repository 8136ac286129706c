//! Builds a subtree from a snapshot. Its shape is read and checked before the first node is allocated.
//!
//! A child or a token that does not fit shows only later. What was built by then stays until compaction.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::atoms::{Reader, Target};
use super::sources::{Sources, set_span};
use super::{MEANING, Snapshot, SnapshotError, classes_by_name, schema_hash};
use crate::codec::Blank;
use crate::schema::{Kind, Schema};
use crate::text::span::Span;
use crate::token::{Datum, Token};
use crate::tree::Tree;
use crate::tree::handle::{AnyId, Id, New};
use crate::tree::node::{Class, Grammar};

impl<G: Grammar> Tree<G> {
    /// A new subtree with the content of `snapshot`, whose root must be a `T`.
    ///
    /// `resolve` is asked once for each symbol, and gives the node of this tree that it stands for.
    pub fn materialize<T: Class<Grammar = G>>(
        &mut self,
        snapshot: &Snapshot,
        mut resolve: impl FnMut(&Self, &str) -> Option<Id<G>>,
    ) -> Result<New<T>, SnapshotError> {
        if snapshot.schema_hash() != schema_hash(G::SCHEMA) {
            return Err(SnapshotError::Schema);
        }
        let mut frozen = read(G::SCHEMA, &snapshot.0[MEANING.end..]).ok_or(SnapshotError::Damaged)?;
        if !T::contains(frozen.classes[0]) {
            let found = G::SCHEMA.class(frozen.classes[0]).name;
            return Err(SnapshotError::Root { found, expected: T::NAME });
        }
        let (mut symbols, mut outside) = (Vec::new(), FxHashMap::<String, _>::default());
        for datum in &mut frozen.tokens {
            datum.each_node(&mut |target| {
                symbols.extend(if let Target::Symbol(symbol) = target { Some(symbol.clone()) } else { None })
            });
        }
        for symbol in symbols {
            if let Entry::Vacant(entry) = outside.entry(symbol) {
                let symbol = entry.key();
                let id = resolve(self, symbol).ok_or_else(|| SnapshotError::Unresolved(symbol.clone()))?;
                self.core().alive(id.erase(), G::NAME)?;
                entry.insert(id.erase());
            }
        }

        let edit = self.edit();
        let blanks: Vec<Blank<'_>> = frozen.classes.iter().map(|&class| Blank::new(edit, class)).collect();
        let mut locate = |target| match target {
            Target::Inside(position) => {
                blanks.get(position).map(|blank| Datum::Node(blank.id())).ok_or(SnapshotError::Damaged)
            }
            Target::Symbol(symbol) => Ok(Datum::Node(outside[&symbol])),
        };
        let mut tokens = frozen
            .tokens
            .into_iter()
            .map(|datum| datum.try_map_nodes(&mut locate))
            .collect::<Result<Vec<_>, _>>()?;
        let (mut sources, mut spans, mut first) = (Sources::default(), Vec::new(), 0);
        for &class in frozen.classes.iter().filter(|_| G::SCHEMA.span_at.is_some()) {
            let span = sources.decode(std::mem::replace(&mut tokens[first], Span::default().encode()));
            spans.push(span.ok_or(SnapshotError::Damaged)?);
            first += G::SCHEMA.class(class).tokens.len();
        }
        // Backwards through the preorder, a node's children are the last ones finished, the first on top.
        let mut finished = Vec::new();
        for (blank, &class) in blanks.into_iter().zip(&frozen.classes).rev() {
            let info = G::SCHEMA.class(class);
            let counts = frozen.counts.split_off(frozen.counts.len() - info.children.len());
            let mut children = finished.split_off(finished.len() - counts.iter().sum::<usize>());
            children.reverse();
            let node =
                blank.finish(&counts, &children, tokens.split_off(tokens.len() - info.tokens.len()))?;
            spans
                .pop()
                .into_iter()
                .for_each(|span| set_span(New::<G>::own(AnyId::of(node)), edit.core, span));
            finished.push(node);
        }
        Ok(New::own(AnyId::of(finished[0])))
    }
}

/// The nodes of one tree in preorder: their classes, their components' numbers of children, and their tokens.
#[derive(Default)]
struct Frozen {
    classes: Vec<u16>,
    counts: Vec<usize>,
    tokens: Vec<Datum<Target>>,
}

fn read(schema: &Schema, bytes: &[u8]) -> Option<Frozen> {
    let (classes, mut reader, mut frozen) = (classes_by_name(schema), Reader(bytes), Frozen::default());
    let mut missing = 1_usize;
    while missing > 0 {
        let class = *classes.get(reader.number()?)?;
        frozen.classes.push(class);
        missing -= 1;
        for component in schema.class(class).children {
            let count = if component.kind == Kind::Child { 1 } else { reader.number()? };
            frozen.counts.push(count);
            missing = missing.checked_add(count)?;
        }
        for _ in schema.class(class).tokens {
            frozen.tokens.push(reader.datum(0)?);
        }
    }
    reader.0.is_empty().then_some(frozen)
}
