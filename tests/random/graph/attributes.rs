//! An attribute of every kind, whose equations interpret the formulas of a specification.

use std::collections::BTreeSet;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::ast::*;
use crate::faults::{INJECTED, step};
use crate::spec::{Bits, Kind, Place, Reader, Spec, Term, mask};

/// What the vertices of one tree share, until an edit gives one other formulas. Each `Set` holds one too, so the count shows what is not dropped.
pub type SharedRun = Arc<Run>;

pub struct Run {
    pub spec: Spec,
    /// Whether `Term::Retry` catches injected panics.
    pub retries: bool,
    /// How many formulas of cached attributes have begun.
    pub cached_runs: Arc<AtomicUsize>,
}

ag_runtime::aspect! {
    aspect attributes;

    inh Vertex.graph() -> &Graph;
    eq Graph.*.graph() = self;

    syn Graph.by_number() -> &[&Vertex] {
        let mut vertices: Vec<&Vertex> = self.descendants().collect();
        vertices.sort_by_key(|vertex| vertex.number());
        vertices
    }

    syn Vertex.circular() -> Bits circular [start(self, Kind::Circular)] = run(self, Kind::Circular);
    syn Vertex.circular_at(at: bool) -> Bits circular [start(self, Kind::CircularAt(at))] =
        run(self, Kind::CircularAt(at));
    syn Vertex.circular_set() -> &Set circular [Set::new(self, start(self, Kind::CircularSet))] =
        Set::new(self, run(self, Kind::CircularSet));
    syn Vertex.seeded() -> &Set circular [Set::new(self, run(self, Kind::Seed))] =
        Set::new(self, run(self, Kind::Seeded));

    syn Vertex.tied() -> Bits circular [0] = run(self, Kind::Tied) | if self.is_open() { self.paired() } else { 0 };
    lazy syn Vertex.paired() -> Bits = run(self, Kind::Paired) | if self.is_open() { self.tied() } else { 0 };

    lazy syn Vertex.lazy() -> Bits = run(self, Kind::Lazy);
    lazy syn Vertex.lazy_at(at: bool) -> Bits = run(self, Kind::LazyAt(at));
    lazy syn Vertex.lazy_set() -> &Set = Set::new(self, run(self, Kind::LazySet));
    lazy syn Vertex.lazy_set_at(at: bool) -> &Set = Set::new(self, run(self, Kind::LazySetAt(at)));
    syn Vertex.unmarked() -> Bits = run(self, Kind::Unmarked);
    uncached syn Vertex.uncached() -> Bits = run(self, Kind::Uncached);

    inh Vertex.inherited() -> Bits;
    eq Graph.vertices(i).inherited() = run(&self.vertices()[i], Kind::Inherited);
    eq Vertex.kids(i).inherited() = run(&self.kids()[i], Kind::Inherited);

    lazy inh Vertex.lazy_inherited() -> Bits;
    eq Graph.vertices(i).lazy_inherited() = run(&self.vertices()[i], Kind::LazyInherited);
    eq Vertex.kids(i).lazy_inherited() = run(&self.kids()[i], Kind::LazyInherited);

    inh Vertex.circular_inherited() -> Bits circular [start(self, Kind::CircularInherited)];
    eq Graph.vertices(i).circular_inherited() = run(&self.vertices()[i], Kind::CircularInherited);
    eq Vertex.kids(i).circular_inherited() = run(&self.kids()[i], Kind::CircularInherited);

    syn Vertex.subtree() -> Bits = self.kids().iter().fold(self.lazy(), |all, kid| all | kid.subtree());

    syn Vertex.masked(mask: Bits) -> Bits =
        self.kids().iter().rev().fold(self.unmarked() & mask, |all, kid| all | kid.masked(mask) | kid.masked(mask));

    inh Vertex.passed() -> Bits;
    eq Graph.vertices().passed() = self.vertices().first().map_or(0, |first| first.lazy());
    eq Vertex.kids().passed() = if self.is_open() { self.passed() } else { 0 };

    coll Vertex.gathered() -> &Set [Set::new(self, 0)];
    Vertex contributes run(self, Kind::Gift) when run(self, Kind::Condition) != 0
        to Vertex.gathered() for each targets(self);

    coll Vertex.circular_gathered() -> &Set circular [Set::new(self, 0)];
    Vertex contributes run(self, Kind::Gift) when run(self, Kind::Condition) != 0
        to Vertex.circular_gathered() for each targets(self);

    coll Graph.total() -> &Set [Set::new(&self.vertices()[0], 0)];
    Vertex contributes run(self, Kind::Gift) when run(self, Kind::Condition) != 0 to Graph.total();
}

/// Reads an instance as a user of the tree would.
pub fn ask(graph: &Graph, place: Place) -> Bits {
    Equation { graph, borrowed: Vec::new() }.read(place)
}

fn run(vertex: &Vertex, kind: Kind) -> Bits {
    let shared = vertex.run();
    shared.cached_runs.fetch_add(usize::from(kind.is_cached()), Ordering::Relaxed);
    step();
    let mut equation = Equation { graph: vertex.graph(), borrowed: Vec::new() };
    let value = shared.spec.value((kind, vertex.number()), &mut equation);
    for (set, bits) in equation.borrowed {
        assert_eq!(set.bits(), bits, "a value changed while an equation borrowed it");
    }
    step();
    value
}

fn start(vertex: &Vertex, kind: Kind) -> Bits {
    step();
    vertex.run().spec.start((kind, vertex.number()))
}

fn targets(giver: &Vertex) -> impl Iterator<Item = &Vertex> {
    let bits = run(giver, Kind::Targets);
    giver.graph().by_number().iter().copied().filter(move |target| bits >> target.number() & 1 != 0)
}

/// One run of a formula, which holds on to all that it has borrowed.
struct Equation<'t> {
    graph: &'t Graph,
    borrowed: Vec<(&'t Set, Bits)>,
}

impl<'t> Equation<'t> {
    fn borrow(&mut self, set: &'t Set) -> Bits {
        self.borrowed.push((set, set.bits()));
        set.bits()
    }
}

impl Reader for Equation<'_> {
    fn read(&mut self, (kind, number): Place) -> Bits {
        let vertex = self.graph.by_number()[number];
        match kind {
            Kind::Circular => vertex.circular(),
            Kind::CircularAt(at) => vertex.circular_at(at),
            Kind::CircularSet => self.borrow(vertex.circular_set()),
            Kind::Seeded => self.borrow(vertex.seeded()),
            Kind::Tied => vertex.tied(),
            Kind::Paired => vertex.paired(),
            Kind::Lazy => vertex.lazy(),
            Kind::LazyAt(at) => vertex.lazy_at(at),
            Kind::LazySet => self.borrow(vertex.lazy_set()),
            Kind::LazySetAt(at) => self.borrow(vertex.lazy_set_at(at)),
            Kind::Unmarked => vertex.unmarked(),
            Kind::Uncached => vertex.uncached(),
            Kind::Inherited => vertex.inherited(),
            Kind::LazyInherited => vertex.lazy_inherited(),
            Kind::CircularInherited => vertex.circular_inherited(),
            Kind::Subtree => vertex.subtree(),
            Kind::Masked(is_low) => vertex.masked(mask(is_low)),
            Kind::Passed => vertex.passed(),
            Kind::Gathered => self.borrow(vertex.gathered()),
            Kind::CircularGathered => self.borrow(vertex.circular_gathered()),
            Kind::Total => self.borrow(self.graph.total()),
            Kind::Seed => run(vertex, kind),
            Kind::Survey | Kind::CircularSurvey | Kind::Condition | Kind::Targets | Kind::Gift => {
                unreachable!("only a collection reads its parts")
            }
        }
    }

    fn retry(&mut self, term: &Term) -> Bits {
        let retries = self.graph.by_number()[0].run().retries;
        loop {
            match panic::catch_unwind(AssertUnwindSafe(|| term.value(self))) {
                Ok(value) => return value,
                Err(payload) if retries && payload.downcast_ref() == Some(&INJECTED) => {}
                Err(payload) => panic::resume_unwind(payload),
            }
        }
    }
}

/// Bits on the heap, with an equality that may panic.
pub struct Set {
    elements: BTreeSet<u32>,
    _run: SharedRun,
}

impl Set {
    fn new(vertex: &Vertex, bits: Bits) -> Self {
        let mut set = Self { elements: BTreeSet::new(), _run: Arc::clone(vertex.run()) };
        set.extend([bits]);
        set
    }

    fn bits(&self) -> Bits {
        self.elements.iter().fold(0, |bits, element| bits | 1 << element)
    }
}

impl Extend<Bits> for Set {
    fn extend<I: IntoIterator<Item = Bits>>(&mut self, sets: I) {
        for bits in sets {
            self.elements.extend((0..Bits::BITS).filter(|element| bits >> element & 1 != 0));
        }
    }
}

impl PartialEq for Set {
    fn eq(&self, other: &Self) -> bool {
        step();
        self.elements == other.elements
    }
}
