//! The slots whose equations one worker is running.
//!
//! State bits do not say who has a slot, so each worker lists its own. Most are never looked for, and the others
//! are indexed when one first is.

use rustc_hash::FxHashSet;

use crate::cache::slot::Entry;

#[derive(Default)]
pub(crate) struct Claims {
    /// The innermost is last.
    stack: Vec<Entry>,
    /// How many of the first ones are in `index`.
    indexed: usize,
    index: FxHashSet<Entry>,
}

/// So many are searched faster than they are indexed.
const FEW: usize = 16;

impl Claims {
    pub fn len(&self) -> usize {
        self.stack.len()
    }

    #[inline(always)]
    pub fn push(&mut self, entry: Entry) {
        self.stack.push(entry);
    }

    #[inline(always)]
    pub fn pop(&mut self) {
        if self.stack.len() == self.indexed {
            self.unindex_last();
        }
        self.stack.pop();
    }

    #[cold]
    fn unindex_last(&mut self) {
        self.indexed -= 1;
        self.index.remove(&self.stack[self.indexed]);
    }

    /// Makes `contains` quick.
    pub fn index(&mut self) {
        if self.stack.len() - self.indexed > FEW {
            self.index.extend(&self.stack[self.indexed..]);
            self.indexed = self.stack.len();
        }
    }

    pub fn contains(&self, entry: Entry) -> bool {
        self.stack[self.indexed..].contains(&entry) || self.index.contains(&entry)
    }
}
