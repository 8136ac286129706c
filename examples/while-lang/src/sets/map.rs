//! Maps from small numbers, where a changed map shares all but one path with the old one.
//!
//! A map is a binary trie with no empty node, so its shape depends only on its keys, and its depth is the
//! logarithm of the largest.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// A persistent map. Cloning takes constant time.
#[derive(Clone, Debug)]
pub struct Map<V>(Option<Arc<Node<V>>>);

#[derive(Debug)]
struct Node<V> {
    /// For key 0.
    value: Option<V>,
    /// For the odd keys and the other even ones.
    halves: [Map<V>; 2],
    len: usize,
    /// Never 0, and never reused as an address might be.
    serial: u64,
    /// The serials of nodes that were found to have every entry of this one. Without them, a nest of
    /// branches would find the same differences again at each level. They change no result, and publish
    /// no other data, so their accesses are relaxed.
    within: [AtomicU64; 2],
}

impl<V: Copy + Eq> Map<V> {
    /// The map with no entries.
    pub const EMPTY: Self = Self(None);

    /// The value for `key`.
    pub fn get(&self, key: usize) -> Option<V> {
        let node = self.0.as_ref()?;
        key.checked_sub(1).map_or(node.value, |rest| node.halves[rest % 2].get(rest / 2))
    }

    /// This map with `value` for `key`, or with no entry for it.
    pub fn with(&self, key: usize, value: Option<V>) -> Self {
        if self.get(key) == value { self.clone() } else { self.rewrite(key, value) }
    }

    /// The entries that both maps have. What they share is not visited.
    pub fn common(&self, other: &Self) -> Self {
        let (Some(ours), Some(theirs)) = (&self.0, &other.0) else { return Self::EMPTY };
        if ours.is_known_within(theirs) {
            return self.clone();
        }
        if theirs.is_known_within(ours) {
            return other.clone();
        }
        let value = ours.value.filter(|_| ours.value == theirs.value);
        let halves = [0, 1].map(|half| ours.halves[half].common(&theirs.halves[half]));
        let common = match count(value, &halves) {
            len if len == ours.len => self.clone(),
            len if len == theirs.len => other.clone(),
            _ => Self::node(value, halves),
        };
        if let Some(node) = &common.0 {
            for (note, whole) in node.within.iter().zip([ours, theirs]) {
                if whole.serial != node.serial {
                    note.store(whole.serial, Relaxed);
                }
            }
        }
        common
    }

    fn rewrite(&self, key: usize, new: Option<V>) -> Self {
        let (mut value, mut halves) = match &self.0 {
            Some(node) => (node.value, node.halves.clone()),
            None => (None, [Self::EMPTY; 2]),
        };
        match key.checked_sub(1) {
            None => value = new,
            Some(rest) => halves[rest % 2] = halves[rest % 2].rewrite(rest / 2, new),
        }
        Self::node(value, halves)
    }

    fn node(value: Option<V>, halves: [Self; 2]) -> Self {
        static NEXT_SERIAL: AtomicU64 = AtomicU64::new(1);
        let (len, serial) = (count(value, &halves), NEXT_SERIAL.fetch_add(1, Relaxed));
        Self((len > 0).then(|| Arc::new(Node { value, halves, len, serial, within: Default::default() })))
    }
}

impl<V> Map<V> {
    fn len(&self) -> usize {
        self.0.as_ref().map_or(0, |node| node.len)
    }
}

impl<V: Copy + Eq> PartialEq for Map<V> {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.common(other).len() == self.len()
    }
}

impl<V> Node<V> {
    fn is_known_within(&self, other: &Self) -> bool {
        self.serial == other.serial || self.within.iter().any(|note| note.load(Relaxed) == other.serial)
    }
}

fn count<V>(value: Option<V>, [odd, even]: &[Map<V>; 2]) -> usize {
    usize::from(value.is_some()) + odd.len() + even.len()
}
