//! From each item to the blocks of the tape that have read it.
//!
//! It names blocks and not records, so that neighbours that read the same share one edge. A valid record needs no
//! edge to a record before it in its own block, since a block is searched from the front.

use std::iter;

use rustc_hash::FxHashMap;

use super::tape::{self, Block, Item, RECORD, Record, Status, Tape};
use crate::schema::Schema;

const NONE: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Index {
    pub blocks: Vec<Block>,
    /// The latest edge of each item. An item is taken out when it changes.
    readers: FxHashMap<Item, Edge>,
    earlier: Vec<Edge>,
}

#[derive(Clone, Copy)]
struct Edge {
    block: u32,
    earlier: u32,
}

impl Index {
    pub fn records(&self) -> impl Iterator<Item = Record> {
        self.blocks.iter().flat_map(tape::records)
    }

    pub fn bytes(&self) -> usize {
        size_of::<Edge>() * (self.earlier.len() + 2 * self.readers.len()) + size_of_val(&self.blocks[..])
    }

    #[inline(never)]
    pub fn add_all(&mut self, tape: &mut Tape, schema: &Schema) {
        tape.closed.drain(..).for_each(|block| self.add(block, schema));
    }

    /// Adds a block, with an edge from the region of each instance in it, and from the node of each that is dirty.
    fn add(&mut self, block: Block, schema: &Schema) {
        let (number, first) = (self.blocks.len() as u32, tape::word_at(block.start) | RECORD);
        // Most items repeat within a block, and this spares them the map.
        let (mut seen, mut region) = ([NONE; 256], None);
        for record in tape::records(&block).filter(|it| it.status().is_current()) {
            if let Some(node) = record.entry(schema).map(|entry| entry.node()) {
                if region.replace(node.region()) != Some(node.region()) {
                    self.link(node.region().values(), number);
                }
                if record.status() == Status::Dirty {
                    self.link(node.place_word(), number);
                }
            }
            // SAFETY: a block is closed by its own thread, and what it has just written is not renewed.
            for &item in unsafe { record.items() } {
                if !(first..record.item()).contains(&item)
                    && std::mem::replace(&mut seen[(item.wrapping_mul(0x9E37_79B9) >> 24) as usize], item)
                        != item
                {
                    self.link(item, number);
                }
            }
        }
        self.blocks.push(block);
    }

    #[inline]
    pub fn link(&mut self, item: Item, block: u32) {
        let latest = self.readers.entry(item).or_insert(Edge { block, earlier: NONE });
        if latest.block != block {
            self.earlier.push(*latest);
            *latest = Edge { block, earlier: self.earlier.len() as u32 - 1 };
        }
    }

    /// Removes the edges of `item`, and returns their blocks.
    #[inline]
    pub fn take(&mut self, item: Item) -> impl Iterator<Item = u32> {
        let earlier = |edge: &Edge| self.earlier.get(edge.earlier as usize).copied();
        iter::successors(self.readers.remove(&item), earlier).map(|edge| edge.block)
    }
}
