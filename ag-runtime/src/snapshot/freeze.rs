//! Writes a subtree as a snapshot: once whole, and once without its source information.

use rustc_hash::{FxHashMap, FxHashSet};

use super::atoms::{Target, Writer};
use super::sources::Numbers;
use super::{Snapshot, SnapshotError, classes_by_name};
use crate::error::TreeError;
use crate::schema::{ClassInfo, FieldInfo, Kind, TokenInfo};
use crate::token::Datum;
use crate::tree::dump::Location;
use crate::tree::holder::Holder;
use crate::tree::navigate::Node;
use crate::tree::node::{Grammar, Raw, down};
use crate::tree::traverse::Preorder;

impl<G: Grammar> Node<G> {
    /// Freezes this node and all below it. Every token's type must be a [`Token`](crate::Token).
    ///
    /// For each node outside the subtree that a reference leads to, `symbol` is asked once for a name by which
    /// it can be found again. A reference whose target is not in the tree is frozen as not set.
    pub fn freeze(&self, mut symbol: impl FnMut(&G) -> Option<String>) -> Result<Snapshot, SnapshotError> {
        self.0.note_subtree();
        let mut numbers = vec![0; G::SCHEMA.classes.len() + 1];
        classes_by_name(G::SCHEMA)
            .into_iter()
            .enumerate()
            .for_each(|(number, class)| numbers[usize::from(class)] = number);
        let (symbols, meant) = Default::default();
        let mut freezer =
            Freezer { root: &self.0, numbers, symbol: &mut |node| symbol(down(node)), symbols, meant };
        let whole = freezer.write(Scope::Whole)?;
        let is_source = |class: &ClassInfo| {
            class.tokens.iter().any(|it| it.field.is_source)
                || class.children.iter().any(|it| it.field.is_source)
        };
        let meaning = G::SCHEMA.classes.iter().any(is_source).then(|| freezer.write_meaning()).transpose()?;
        Ok(Snapshot::new(G::SCHEMA, meaning.as_ref().unwrap_or(&whole), &whole))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    Whole,
    Meaning,
}

struct Freezer<'t, 'f> {
    root: &'t Raw,
    /// By class, its number in the snapshot.
    numbers: Vec<usize>,
    symbol: &'f mut dyn FnMut(&Raw) -> Option<String>,
    /// For the targets outside the subtree.
    symbols: FxHashMap<u32, Option<String>>,
    /// The nodes that a meaningful reference leads to, and their ancestors. Even as source they have meaning.
    meant: FxHashSet<u32>,
}

impl<'t> Freezer<'t, '_> {
    fn write_meaning(&mut self) -> Result<Vec<u8>, SnapshotError> {
        let (root, mut inside) = (self.root, None::<FxHashSet<u32>>);
        // Source information that gains a meaning passes it on through its own references.
        let mut tops = vec![root];
        self.meant.insert(root.compress());
        while let Some(mut walk) = tops.pop().map(Preorder::new) {
            while let Some(node) = walk.next_entering(|component| !component.field.is_source) {
                let refers = |it: &&TokenInfo| !it.field.is_source && it.encodes_nodes();
                for token in node.info().tokens.iter().filter(refers) {
                    node.try_datum(token)?.each_node(&mut |id| {
                        let inside =
                            inside.get_or_insert_with(|| Preorder::new(root).map(Raw::compress).collect());
                        let target =
                            root.core().attached(*id, "").ok().filter(|it| inside.contains(&it.compress()));
                        let above = target.into_iter().flat_map(Raw::lineage);
                        let gained = above.take_while(|node| self.meant.insert(node.compress()));
                        tops.extend(gained.filter(|node| {
                            Holder::of(node).is_some_and(|(it, _)| it.component.field.is_source)
                        }));
                    });
                }
            }
        }
        self.write(Scope::Meaning)
    }

    fn children(&self, holder: Holder<'t>, scope: Scope) -> impl DoubleEndedIterator<Item = &'t Raw> {
        let is_wanted = wants(scope, &holder.component.field);
        holder.children().filter(move |child| is_wanted || self.meant.contains(&child.compress()))
    }

    fn write(&mut self, scope: Scope) -> Result<Vec<u8>, SnapshotError> {
        let (mut nodes, mut waiting) = (Vec::new(), vec![self.root]);
        while let Some(node) = waiting.pop() {
            nodes.push(node);
            waiting.extend(Holder::all(node).flat_map(|holder| self.children(holder, scope)).rev());
        }
        let (mut positions, mut writer) = (None::<FxHashMap<u32, usize>>, Writer::default());
        let mut sources = Numbers::default();
        for &node in &nodes {
            writer.number(self.numbers[usize::from(node.class())]);
            for holder in Holder::all(node)
                .filter(|it| it.component.kind != Kind::Child || !wants(scope, &it.component.field))
            {
                writer.number(self.children(holder, scope).count());
            }
            let mut span = (scope == Scope::Whole).then(|| sources.encode(node)).flatten();
            for token in node.info().tokens.iter().filter(|token| wants(scope, &token.field)) {
                writer.datum(span.take().map_or_else(|| node.try_datum(token), Ok)?.try_map_nodes(
                    &mut |id| {
                        let target = match node.target(id, 0) {
                            Ok(target) => target,
                            Err(error @ TreeError::Outside { .. }) => return Err(error.into()),
                            Err(_) => return Ok(Datum::None),
                        };
                        let positions = positions.get_or_insert_with(|| {
                            nodes.iter().map(|node| node.compress()).zip(0..).collect()
                        });
                        if let Some(&position) = positions.get(&target.compress()) {
                            return Ok(Datum::Node(Target::Inside(position)));
                        }
                        match self.symbols.entry(target.compress()).or_insert_with(|| (self.symbol)(target)) {
                            Some(symbol) => Ok(Datum::Node(Target::Symbol(symbol.clone()))),
                            None => Err(SnapshotError::Unnamed {
                                node: Location(node).to_string().into(),
                                token: token.field.name,
                            }),
                        }
                    },
                )?)?;
            }
        }
        Ok(writer.0)
    }
}

fn wants(scope: Scope, field: &FieldInfo) -> bool {
    scope == Scope::Whole || !field.is_source
}
