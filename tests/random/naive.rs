//! The oracle: every formula is run in turn, from the start values, until a whole round changes nothing.

use std::collections::{BTreeMap, BTreeSet};

use crate::spec::{Bits, Place, Reader, Spec};

/// The least fixed point of a specification, and what each formula reads there.
pub struct Solution {
    values: BTreeMap<Place, Bits>,
    reads: BTreeMap<Place, Vec<Place>>,
}

impl Solution {
    pub fn new(spec: &Spec) -> Self {
        let start = |place: Place| if place.0.is_circular() { spec.start(place) } else { 0 };
        let values = spec.formulas.keys().map(|&place| (place, start(place))).collect();
        let mut solution = Self { values, reads: BTreeMap::new() };
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &place in spec.formulas.keys() {
                let mut recorder = Recorder { solution: &solution, reads: Vec::new() };
                let (value, reads) = (spec.value(place, &mut recorder), recorder.reads);
                solution.reads.insert(place, reads);
                has_changed |= solution.values.insert(place, value) != Some(value);
            }
        }
        solution
    }

    pub fn value(&self, place: Place) -> Bits {
        self.values.get(&place).copied().unwrap_or(0)
    }

    /// What `place` reads, directly or by way of places that `is_way` accepts.
    pub fn reach(&self, place: Place, is_way: impl Fn(Place) -> bool) -> BTreeSet<Place> {
        let (mut found, mut waiting) = (BTreeSet::new(), vec![place]);
        while let Some(reader) = waiting.pop() {
            let reads = self.reads.get(&reader).into_iter().flatten();
            waiting.extend(reads.filter(|&&read| found.insert(read) && is_way(read)));
        }
        found
    }

    /// Whether the value needs a cycle with no circular member.
    pub fn is_faulty(&self, place: Place) -> bool {
        let is_plain = |(kind, _): Place| !kind.is_circular();
        let is_on_cycle = |place: Place| is_plain(place) && self.reach(place, is_plain).contains(&place);
        self.reach(place, |_| true).into_iter().any(is_on_cycle)
    }
}

struct Recorder<'s> {
    solution: &'s Solution,
    reads: Vec<Place>,
}

impl Reader for Recorder<'_> {
    fn read(&mut self, place: Place) -> Bits {
        self.reads.push(place);
        self.solution.value(place)
    }
}
