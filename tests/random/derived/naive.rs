//! The oracle: plain values, rewritten as a whole, with no cache and no node.

use std::collections::BTreeSet;

use fastrand::Rng;

pub const NAMES: u32 = 4;
pub const MODULUS: u32 = 101;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Lit,
    Sum,
    Delay,
    Twice,
    Def,
    Guarded,
    Var,
    Use,
}

#[derive(Clone, Debug)]
pub struct Model {
    pub kind: Kind,
    pub number: u32,
    pub terms: Vec<Model>,
}

impl Model {
    pub fn random(rng: &mut Rng, height: u32) -> Self {
        use Kind::*;
        let kinds: &[Kind] = match height {
            0 => &[Lit, Var, Var],
            1 | 2 => &[Lit, Var, Var, Sum, Delay, Twice, Guarded],
            _ => &[Def, Guarded, Guarded, Guarded, Delay, Twice],
        };
        let kind = kinds[rng.usize(..kinds.len())];
        let number = rng.u32(..if kind == Guarded { NAMES * NAMES } else { NAMES });
        let count = if matches!(kind, Lit | Var) { 0 } else { rng.usize(..3) };
        Self { kind, number, terms: (0..count).map(|_| Self::random(rng, height - 1)).collect() }
    }

    fn rewritten(&self, defined: &BTreeSet<u32>) -> Self {
        let (number, terms) =
            (self.number, Vec::from_iter(self.terms.iter().map(|it| it.rewritten(defined))));
        match self.kind {
            Kind::Sum if terms.iter().all(|it| it.kind == Kind::Lit) => {
                let number = terms.iter().map(|it| it.number).sum::<u32>() % MODULUS;
                Self { kind: Kind::Lit, number, terms: Vec::new() }
            }
            Kind::Delay => terms.first().cloned().unwrap_or(Self { kind: Kind::Delay, number: 0, terms }),
            Kind::Guarded if defined.contains(&(number / NAMES)) => {
                Self { kind: Kind::Def, number: number % NAMES, terms }
            }
            Kind::Var if defined.contains(&number) => Self { kind: Kind::Use, number, terms },
            kind => Self { kind, number, terms },
        }
    }

    fn names_used(&self) -> Vec<u32> {
        let own = (self.kind == Kind::Use).then_some(self.number);
        self.terms.iter().flat_map(Self::names_used).chain(own).collect()
    }
}

/// A script in its final form.
pub struct Solution {
    pub terms: Vec<Model>,
    defined: BTreeSet<u32>,
}

impl Solution {
    pub fn new(script: &[Model]) -> Self {
        let mut defined = BTreeSet::new();
        loop {
            let terms = Vec::from_iter(script.iter().map(|it| it.rewritten(&defined)));
            let found = terms.iter().filter(|it| it.kind == Kind::Def).map(|it| it.number).collect();
            if found == defined {
                return Self { terms, defined };
            }
            defined = found;
        }
    }

    fn definition(&self, name: u32) -> Option<&Model> {
        self.terms.iter().find(|it| (it.kind, it.number) == (Kind::Def, name))
    }

    pub fn expansion(&self, twice: &Model) -> Model {
        Model { kind: Kind::Sum, number: 0, terms: [&twice.terms[..]; 2].concat() }.rewritten(&self.defined)
    }

    pub fn needs(&self, name: u32) -> BTreeSet<u32> {
        let (mut found, mut waiting) = (BTreeSet::new(), vec![name]);
        while let Some(name) = waiting.pop() {
            let direct = self.definition(name).into_iter().flat_map(Model::names_used);
            waiting.extend(direct.filter(|&it| found.insert(it)));
        }
        found
    }

    fn is_on_cycle(&self, def: &Model) -> bool {
        let is_first = self.definition(def.number).is_some_and(|first| std::ptr::eq(first, def));
        is_first && self.needs(def.number).contains(&def.number)
    }

    pub fn value(&self, term: &Model) -> u32 {
        match term.kind {
            Kind::Lit => term.number,
            Kind::Twice => self.value(&self.expansion(term)),
            Kind::Def if self.is_on_cycle(term) => MODULUS + term.number,
            Kind::Use => self.definition(term.number).map_or(0, |it| self.value(it)),
            _ => term.terms.iter().map(|it| self.value(it)).sum::<u32>() % MODULUS,
        }
    }

    pub fn uses(&self, terms: &[Model], depth: usize) -> Vec<(u32, usize)> {
        let mut uses = Vec::new();
        for term in terms {
            if term.kind == Kind::Twice && term.number > 0 {
                uses.extend(self.uses(&[self.expansion(term)], depth + 1));
            }
            uses.extend((term.kind == Kind::Use).then_some((term.number, depth)));
            uses.extend(self.uses(&term.terms, depth + 1));
        }
        uses
    }
}
