//! Runs random cases, and judges each outcome by the naive solution.

use std::collections::BTreeSet;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use ag_runtime::{EvalError, Id, Instance, New, Tree};
use fastrand::Rng;

use super::ast::*;
use super::attributes::{Run, SharedRun, ask};
use crate::faults::{ALONE, FUSES, INJECTED, ON_THREADS, race, seeds};
use crate::generate::{Cycles, generate, mutate};
use crate::naive::Solution;
use crate::spec::{Bits, Kind, Place};

#[test]
fn every_order_of_reads_gives_the_least_fixed_point() {
    check(Cycles::Legal, Faults::None);
}

#[test]
fn panics_that_end_an_evaluation_change_no_value() {
    check(Cycles::Legal, Faults::CaughtOutside);
}

#[test]
fn panics_that_an_equation_catches_change_no_value() {
    check(Cycles::Legal, Faults::CaughtAnywhere);
}

#[test]
fn exactly_the_reads_that_need_an_undeclared_cycle_report_one() {
    check(Cycles::Any, Faults::None);
}

#[test]
fn panics_neither_hide_nor_invent_an_undeclared_cycle() {
    check(Cycles::Any, Faults::CaughtAnywhere);
}

#[test]
fn threads_get_the_least_fixed_point() {
    check_on_threads(Cycles::Legal, Faults::None);
}

#[test]
fn threads_get_the_least_fixed_point_in_spite_of_panics() {
    check_on_threads(Cycles::Legal, Faults::CaughtAnywhere);
}

#[test]
fn threads_report_exactly_the_undeclared_cycles_that_they_need() {
    check_on_threads(Cycles::Any, Faults::CaughtOutside);
}

/// Which panics are injected.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Faults {
    None,
    CaughtOutside,
    CaughtAnywhere,
}

impl Faults {
    fn light_fuses(self, rng: &mut Rng) {
        let count = if self == Self::None { 0 } else { rng.usize(..8) };
        let longest = 4 << rng.u32(..5);
        FUSES.set((0..count).map(|_| rng.u32(..longest)).collect());
    }
}

/// The stack is so small that many evaluations continue on a new segment.
fn check(cycles: Cycles, faults: Faults) {
    let thread = std::thread::Builder::new().stack_size(256 << 10);
    thread.spawn(move || run_cases(cycles, faults, ALONE, Case::play)).unwrap().join().unwrap();
}

/// The same, where many threads read each cold tree.
fn check_on_threads(cycles: Cycles, faults: Faults) {
    run_cases(cycles, faults, ON_THREADS, Case::play_on_threads);
}

fn run_cases(cycles: Cycles, faults: Faults, cases: u64, play: fn(Case)) {
    for seed in seeds(cases) {
        let case = Case::new(seed, cycles, faults);
        let run = Arc::clone(&case.run);
        if panic::catch_unwind(AssertUnwindSafe(|| play(case))).is_err() {
            let formulas = run.spec.formulas.iter().map(|(place, terms)| format!("\n{place:?} = {terms:?}"));
            panic!("AG_SEED={seed} fails; parents {:?}{}", run.spec.parents, String::from_iter(formulas));
        }
        assert_eq!(Arc::strong_count(&run), 1, "AG_SEED={seed}: values or tokens outlive their tree");
    }
}

struct Case {
    seed: u64,
    rng: Rng,
    cycles: Cycles,
    faults: Faults,
    /// The latest, and those before it.
    run: SharedRun,
    earlier: Vec<SharedRun>,
    places: Vec<Place>,
    solution: Solution,
    tree: Tree<ASTNode>,
    root: Id<Graph>,
}

impl Case {
    fn new(seed: u64, cycles: Cycles, faults: Faults) -> Self {
        fn build(b: Builder<'_>, run: &SharedRun, parent: Option<usize>) -> Vec<New<Vertex>> {
            let vertex = |at: usize| {
                let (is_open, kids) = (run.spec.is_open[at], build(b, run, Some(at)));
                match at % 3 {
                    2 => b.vertex(at, is_open, Arc::clone(run), kids),
                    _ => b.hub(at, is_open, Arc::clone(run), kids),
                }
            };
            run.spec.kids(parent).map(vertex).collect()
        }

        let mut rng = Rng::with_seed(seed);
        let (spec, places) = generate(&mut rng, cycles);
        let (solution, retries) = (Solution::new(&spec), faults == Faults::CaughtAnywhere);
        let run = Arc::new(Run { spec, retries, cached_runs: Default::default() });
        let mut tree = Tree::<ASTNode>::new();
        let root = tree.add_root(tree.build().graph(build(tree.build(), &run, None)));
        Self { seed, rng, cycles, faults, run, earlier: Vec::new(), places, solution, tree, root }
    }

    fn play(mut self) {
        for _ in 0..4 {
            if self.rng.u8(..100) == 0 {
                self.wear_out_meters();
            }
            self.rng.shuffle(&mut self.places);
            let count = self.rng.usize(1..=2 * self.places.len());
            for place in self.places.clone().into_iter().take(count) {
                self.faults.light_fuses(&mut self.rng);
                if self.rng.u8(..12) == 0 { self.eval_all(place) } else { self.read(place) }
            }
            self.change();
        }
    }

    /// The owner reads some places before the threads, and all of them afterwards.
    fn play_on_threads(mut self) {
        for _ in 0..3 {
            self.rng.shuffle(&mut self.places);
            self.places.iter().take(self.rng.usize(..3)).for_each(|&place| self.read(place));
            let cx = self.tree.concurrent().threads(self.rng.usize(1..5));
            let outcomes = race(self.seed, &mut self.rng, |mut rng| {
                let mut read = || {
                    let place = self.places[rng.usize(..self.places.len())];
                    self.faults.light_fuses(&mut rng);
                    match attribute(place.0).filter(|_| rng.u8(..12) == 0) {
                        Some(attr) => (place, None, cx.eval_all(self.root, [attr]).err()),
                        None => match cx.eval(self.root, |graph| ask(graph, place)) {
                            Ok(value) => (place, Some(value), None),
                            Err(error) => (place, None, Some(error)),
                        },
                    }
                };
                [(); 4].map(|()| read())
            });
            drop(cx);
            for (place, value, error) in outcomes.into_iter().flatten() {
                value.inspect(|&value| self.check_value(place, value));
                let asked = Vec::from_iter(self.run.spec.vertices().map(|vertex| (place.0, vertex)));
                error.inspect(|error| self.judge(error, &asked));
            }
            self.places.iter().for_each(|&place| self.read(place));
            self.change();
        }
    }

    /// Clears the caches, or gives one vertex other formulas, which may make, break, merge or split cycles.
    fn change(&mut self) {
        FUSES.take();
        if self.rng.u8(..4) == 0 {
            self.tree.clear_caches();
            let holders: usize =
                self.earlier.iter().chain([&self.run]).map(|it| Arc::strong_count(it) - 1).sum();
            return assert_eq!(holders, 1 + self.run.spec.vertices().len(), "values outlive `clear_caches`");
        }
        let (vertex, Run { spec, retries, cached_runs }) =
            (self.rng.usize(self.run.spec.vertices()), &*self.run);
        let spec = mutate(&mut self.rng, self.cycles, spec.clone(), &self.places, vertex);
        self.solution = Solution::new(&spec);
        let run = Arc::new(Run { spec, retries: *retries, cached_runs: Arc::clone(cached_runs) });
        self.earlier.push(std::mem::replace(&mut self.run, run));
        let vertex = Id::of(self.tree[self.root].by_number()[vertex]);
        Vertex::set_run(&mut self.tree, vertex, Arc::clone(&self.run));
    }

    fn check_value(&self, place: Place, value: Bits) {
        assert!(!self.solution.is_faulty(place), "{place:?} has a value in spite of a cycle");
        assert_eq!(value, self.solution.value(place), "{place:?}");
    }

    fn read(&self, place: Place) {
        let read = || self.tree.eval(self.root, |graph| ask(graph, place));
        match read() {
            Ok(value) => {
                self.check_value(place, value);
                FUSES.take();
                let runs = self.run.cached_runs.load(Ordering::Relaxed);
                assert_eq!(read(), Ok(value), "{place:?}, read again");
                assert_eq!(
                    self.run.cached_runs.load(Ordering::Relaxed),
                    runs,
                    "reading {place:?} again ran a cached equation"
                );
            }
            Err(error) => self.judge(&error, &[place]),
        }
    }

    /// Evaluates the attribute of `place` on its vertex and those below.
    fn eval_all(&self, (kind, top): Place) {
        let Some(attr) = attribute(kind) else { return };
        let top = self.tree[self.root].by_number()[top];
        let places: Vec<Place> =
            top.descendants::<Vertex>().chain([top]).map(|vertex| (kind, vertex.number())).collect();
        if let Err(error) = self.tree.eval_all(Id::of(top), [attr]) {
            return self.judge(&error, &places);
        }
        FUSES.take();
        let runs = self.run.cached_runs.load(Ordering::Relaxed);
        for place in places {
            assert!(!self.solution.is_faulty(place), "`eval_all` hid the cycle that {place:?} needs");
            self.read(place);
        }
        assert_eq!(
            self.run.cached_runs.load(Ordering::Relaxed),
            runs,
            "`eval_all` left a cache of {kind:?} empty"
        );
    }

    /// Reads the attributes that start without a cache until they get one.
    fn wear_out_meters(&self) {
        FUSES.take();
        let mut places = self.places.clone();
        places.retain(|&(kind, _)| matches!(kind, Kind::Subtree | Kind::Masked(_) | Kind::Passed));
        places.retain(|&place| !self.solution.is_faulty(place));
        for &place in places.iter().take(1).cycle().take(6000) {
            assert_eq!(ask(&self.tree[self.root], place), self.solution.value(place), "{place:?}");
        }
    }

    fn judge(&self, error: &EvalError, asked: &[Place]) {
        match error {
            EvalError::Panicked { message, .. } if message == INJECTED => {}
            EvalError::Cycle { chain } => {
                let needed = asked.iter().flat_map(|&place| self.solution.reach(place, |_| true)).collect();
                assert!(self.is_undeclared_cycle(chain, &needed), "{asked:?} does not need this: {error}");
            }
            _ => panic!("{asked:?}: {error}"),
        }
    }

    /// A report leaves out arguments, so each of its instances may stand for several places.
    fn is_undeclared_cycle(&self, chain: &[Instance], needed: &BTreeSet<Place>) -> bool {
        let is = |place: Place, instance: &Instance| {
            !place.0.is_circular()
                && self.report(place) == Some((instance.attribute, instance.node.to_string()))
        };
        let step = |readers: BTreeSet<Place>, next: &Instance| {
            let is_part = |place: Place| self.report(place).is_none();
            let reads = readers.into_iter().flat_map(|reader| self.solution.reach(reader, is_part));
            reads.filter(|&read| is(read, next)).collect()
        };
        needed.iter().filter(|&&first| is(first, &chain[0])).any(|&first| {
            chain[1..].iter().chain(&chain[..1]).fold(BTreeSet::from([first]), step).contains(&first)
        })
    }

    /// The attribute and node by which an error names `place`, unless that is only a part of an equation.
    fn report(&self, (kind, number): Place) -> Option<(&'static str, String)> {
        let graph = &self.tree[self.root];
        let vertex = graph.by_number()[number];
        let parent = vertex.parent().expect("a vertex is in the graph");
        let (attribute, node): (_, &ASTNode) = match kind {
            Kind::Condition | Kind::Targets | Kind::Gift | Kind::Seed => return None,
            Kind::Paired => ("Vertex.paired", vertex),
            Kind::Lazy => ("Vertex.lazy", vertex),
            Kind::LazyAt(_) => ("Vertex.lazy_at", vertex),
            Kind::LazySet => ("Vertex.lazy_set", vertex),
            Kind::LazySetAt(_) => ("Vertex.lazy_set_at", vertex),
            Kind::Unmarked => ("Vertex.unmarked", vertex),
            Kind::Uncached => ("Vertex.uncached", vertex),
            Kind::Inherited if parent.is::<Graph>() => ("Graph.vertices().inherited", vertex),
            Kind::Inherited => ("Vertex.kids().inherited", vertex),
            Kind::LazyInherited => ("Vertex.lazy_inherited", vertex),
            Kind::Subtree => ("Vertex.subtree", vertex),
            Kind::Masked(_) => ("Vertex.masked", vertex),
            Kind::Passed if parent.is::<Graph>() => ("Graph.vertices().passed", parent),
            Kind::Passed => ("Vertex.kids().passed", parent),
            Kind::Gathered => ("Vertex.gathered", vertex),
            Kind::Survey => ("survey for Vertex.gathered", graph),
            Kind::CircularSurvey => ("survey for Vertex.circular_gathered", graph),
            Kind::Total => ("Graph.total", graph),
            _ => ("a circular attribute", vertex),
        };
        Some((attribute, node.location()))
    }
}

fn attribute(kind: Kind) -> Option<attr> {
    Some(match kind {
        Kind::Circular => attr::circular,
        Kind::CircularSet => attr::circular_set,
        Kind::Seeded => attr::seeded,
        Kind::Tied => attr::tied,
        Kind::Paired => attr::paired,
        Kind::Lazy => attr::lazy,
        Kind::LazySet => attr::lazy_set,
        Kind::Unmarked => attr::unmarked,
        Kind::Uncached => attr::uncached,
        Kind::Inherited => attr::inherited,
        Kind::LazyInherited => attr::lazy_inherited,
        Kind::CircularInherited => attr::circular_inherited,
        Kind::Subtree => attr::subtree,
        Kind::Passed => attr::passed,
        Kind::Gathered => attr::gathered,
        Kind::CircularGathered => attr::circular_gathered,
        _ => return None,
    })
}
