//! Makes random specifications. Each uses only a few kinds of attribute, so that those meet often.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use crate::spec::Kind::*;
use crate::spec::{Bits, Kind, Place, Spec, Term, mask};

/// Which cycles a specification may have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cycles {
    /// Each has a circular member.
    Legal,
    /// Here a formula never stops reading a place, so that the fixed point shows every cycle that was met.
    Any,
}

/// The kinds that can be read, each with the kinds whose formulas give it its value.
const FAMILIES: &[(&[Kind], &[Kind])] = &[
    (&[Circular], &[Circular]),
    (&[CircularAt(false), CircularAt(true)], &[CircularAt(false), CircularAt(true)]),
    (&[CircularSet], &[CircularSet]),
    (&[CircularInherited], &[CircularInherited]),
    (&[Tied, Paired], &[Tied, Paired]),
    (&[CircularGathered], &[Condition, Targets, Gift]),
    (&[Lazy], &[Lazy]),
    (&[LazyAt(false), LazyAt(true)], &[LazyAt(false), LazyAt(true)]),
    (&[LazySet], &[LazySet]),
    (&[LazySetAt(false), LazySetAt(true)], &[LazySetAt(false), LazySetAt(true)]),
    (&[Unmarked], &[Unmarked]),
    (&[Uncached], &[Uncached]),
    (&[Inherited], &[Inherited]),
    (&[LazyInherited], &[LazyInherited]),
    (&[Subtree], &[Lazy]),
    (&[Masked(false), Masked(true)], &[Unmarked]),
    (&[Passed], &[Lazy]),
    (&[Gathered], &[Condition, Targets, Gift]),
    (&[Total], &[Condition, Gift]),
];
const CIRCULAR_FAMILIES: usize = 6;

/// A specification, and the instances to read in it.
pub fn generate(rng: &mut Rng, cycles: Cycles) -> (Spec, Vec<Place>) {
    let size = if rng.u8(..8) == 0 { rng.usize(5..=8) } else { rng.usize(1..=4) };
    let parents = (0..size).map(|vertex| rng.usize(..=vertex).checked_sub(1)).collect();
    let is_open = (0..size).map(|_| rng.bool()).collect();
    let spec = Spec { parents, is_open, formulas: BTreeMap::new() };

    let mut families = vec![FAMILIES[rng.usize(..CIRCULAR_FAMILIES)]];
    families.extend((0..rng.usize(1..5)).map(|_| FAMILIES[rng.usize(..FAMILIES.len())]));
    if cycles == Cycles::Legal && rng.u8(..4) == 0 {
        families.push((&[Seeded], &[Seeded, Seed]));
    }
    let places = |kinds: BTreeSet<&Kind>| -> Vec<Place> {
        kinds.into_iter().flat_map(|&kind| (0..size).map(move |vertex| (kind, vertex))).collect()
    };
    let readable = places(families.iter().flat_map(|family| family.0).collect());
    let writable = places(families.iter().flat_map(|family| family.1).collect());

    let mut generator = Generator { rng, cycles, spec, readable };
    for place in generator.readable.clone() {
        generator.add_fixed_terms(place);
    }
    for &place in &writable {
        let bits = if generator.rng.bool() { generator.few_bits() } else { 0 };
        generator.spec.formulas.entry(place).or_default().insert(0, Term::Constant(bits));
    }
    for _ in 0..generator.rng.usize(writable.len()..=3 * writable.len()) {
        let place = writable[generator.rng.usize(..writable.len())];
        generator.add_random_term(place);
    }
    (generator.spec, generator.readable)
}

/// Adds and removes terms in the formulas of one vertex.
pub fn mutate(rng: &mut Rng, cycles: Cycles, spec: Spec, readable: &[Place], vertex: usize) -> Spec {
    let is_writable = |terms: &[Term]| matches!(terms, [Term::Constant(_), ..]);
    let places = spec.formulas.iter().filter(|(place, terms)| place.1 == vertex && is_writable(terms));
    let places = Vec::from_iter(places.map(|(&place, _)| place));
    let mut generator = Generator { rng, cycles, spec, readable: readable.to_vec() };
    for _ in 0..generator.rng.usize(..4) {
        let place = places[generator.rng.usize(..places.len())];
        if generator.rng.bool() {
            generator.add_random_term(place);
        } else {
            let terms = &mut generator.spec.formulas.get_mut(&place).unwrap();
            // A term that the aspect's own text states comes before those that can go.
            let fixed = 1 + usize::from(matches!(place.0, Seeded | Tied | Paired));
            terms.truncate(generator.rng.usize(1..=terms.len()).max(fixed));
        }
    }
    generator.spec
}

struct Generator<'r> {
    rng: &'r mut Rng,
    cycles: Cycles,
    spec: Spec,
    readable: Vec<Place>,
}

impl Generator<'_> {
    /// States as terms what the aspect's own text reads.
    fn add_fixed_terms(&mut self, (kind, vertex): Place) {
        let spec = &mut self.spec;
        let read = |kind: Kind, vertex: usize| Term::Read((kind, vertex));
        let once = |guard: Term, bits: Bits, term: Term| Term::Once(guard.into(), bits, term.into());
        let when = |giver: usize, term: Term| once(read(Condition, giver), Bits::MAX, term);
        let kids = Vec::from_iter(spec.kids(Some(vertex))).into_iter().map(|kid| read(kind, kid));
        let terms = match kind {
            Seeded => vec![read(Seed, vertex)],
            Tied if spec.is_open[vertex] => vec![read(Paired, vertex)],
            Paired if spec.is_open[vertex] => vec![read(Tied, vertex)],
            Subtree => kids.chain([read(Lazy, vertex)]).collect(),
            Masked(is_low) => kids.chain([Term::Mask(mask(is_low), read(Unmarked, vertex).into())]).collect(),
            Passed => match spec.parents[vertex] {
                None => vec![read(Lazy, 0)],
                Some(parent) => Vec::from_iter(spec.is_open[parent].then(|| read(Passed, parent))),
            },
            Total => spec.vertices().map(|giver| when(giver, read(Gift, giver))).collect(),
            Gathered | CircularGathered => {
                let survey = if kind == Gathered { Survey } else { CircularSurvey };
                let surveyed = spec.vertices().map(|giver| when(giver, read(Targets, giver))).collect();
                spec.formulas.insert((survey, 0), surveyed);
                let gift = |giver| when(giver, once(read(Targets, giver), 1 << vertex, read(Gift, giver)));
                spec.vertices().map(gift).chain([Term::Mask(0, read(survey, 0).into())]).collect()
            }
            _ => Vec::new(),
        };
        spec.formulas.insert((kind, vertex), terms);
    }

    fn add_random_term(&mut self, place: Place) {
        let term = self.term(3);
        let may_close_cycle = self.cycles == Cycles::Any && self.rng.u8(..4) == 0;
        if may_close_cycle || !self.leads_plainly_to(&term, place) {
            self.spec.formulas.entry(place).or_default().push(term);
        }
    }

    fn term(&mut self, depth: u32) -> Term {
        let part = |this: &mut Self| Box::new(this.term(depth - 1));
        match if depth == 0 { 0 } else { self.rng.u8(..14) } {
            0..6 => Term::Read(self.readable[self.rng.usize(..self.readable.len())]),
            6 => Term::Mask(self.rng.u16(..), part(self)),
            7..9 => Term::Shift(part(self)),
            9 if self.cycles == Cycles::Legal => {
                Term::Mask(self.few_bits(), Term::Until(part(self), self.rng.u16(..), part(self)).into())
            }
            9..12 => Term::Once(part(self), self.rng.u16(..), part(self)),
            _ => Term::Retry(part(self)),
        }
    }

    fn few_bits(&mut self) -> Bits {
        1 << self.rng.u32(..Bits::BITS) | 1 << self.rng.u32(..8)
    }

    /// Whether `term` may read `goal` with no circular attribute on the way, other than for its start value.
    fn leads_plainly_to(&self, term: &Term, goal: Place) -> bool {
        let (mut seen, mut waiting) = (BTreeSet::new(), Vec::new());
        term.mentions(&mut waiting);
        while let Some((kind, vertex)) = waiting.pop() {
            if kind == Seeded {
                waiting.push((Seed, vertex));
            } else if !kind.is_circular() && seen.insert((kind, vertex)) {
                self.spec.formula((kind, vertex)).iter().for_each(|term| term.mentions(&mut waiting));
            }
        }
        seen.contains(&goal)
    }
}
