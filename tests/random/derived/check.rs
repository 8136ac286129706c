//! NTAs, rewrites and fallbacks on random scripts, which are edited and read in random order.

use std::panic::{self, AssertUnwindSafe};

use ag_runtime::{EvalError, Id, New, Tree};
use fastrand::Rng;

use super::ast::*;
use super::naive::{Kind, Model, NAMES, Solution};
use crate::faults::{ALONE, FUSES, INJECTED, ON_THREADS, race, seeds};

const HEIGHT: u32 = 3;

#[test]
fn ntas_rewrites_and_fallbacks_depend_on_no_earlier_read_edit_or_panic() {
    check(ALONE, Case::read_alone);
}

#[test]
fn threads_get_the_same_nodes_from_ntas_and_rewrites() {
    check(ON_THREADS, Case::read_on_threads);
}

/// Each seed of a read, with the nodes that it has come to.
type Seen = Vec<(u64, Vec<Id<Term>>)>;

fn check(cases: u64, read: fn(&mut Case, &Solution) -> Seen) {
    for seed in seeds(cases) {
        let mut case = Case::new(seed);
        if panic::catch_unwind(AssertUnwindSafe(|| case.play(read))).is_err() {
            panic!("AG_SEED={seed} fails on {:#?}", case.script);
        }
    }
}

fn build(b: Builder<'_>, Model { kind, number, terms }: &Model) -> New<Term> {
    let terms = Vec::from_iter(terms.iter().map(|it| build(b, it)));
    match kind {
        Kind::Lit => b.lit(*number, terms),
        Kind::Sum => b.sum(*number, terms),
        Kind::Delay => b.delay(*number, terms),
        Kind::Twice => b.twice(*number, terms),
        Kind::Def => b.def(*number, terms),
        Kind::Guarded => b.guarded(*number, terms),
        Kind::Var => b.var(*number, terms),
        Kind::Use => b.use_(*number, terms),
    }
}

struct Case {
    seed: u64,
    rng: Rng,
    script: Vec<Model>,
    tree: Tree<ASTNode>,
    root: Id<Script>,
}

impl Case {
    fn new(seed: u64) -> Self {
        let (mut rng, mut tree) = (Rng::with_seed(seed), Tree::<ASTNode>::new());
        let script = Vec::from_iter((0..rng.usize(1..8)).map(|_| Model::random(&mut rng, HEIGHT)));
        let b = tree.build();
        let root = tree.add_root(b.script(script.iter().map(|it| build(b, it))));
        Self { seed, rng, script, tree, root }
    }

    fn play(&mut self, read: fn(&mut Self, &Solution) -> Seen) {
        for _ in 0..4 {
            let solution = Solution::new(&self.script);
            let seen = read(self, &solution);
            for &(read, ref nodes) in &seen {
                assert_eq!(&check_read(&self.tree[self.root], read, &solution), nodes, "a node has changed");
            }
            let is_derived = |&id: &Id<Term>| self.tree[id].as_built() != Some(ASTNode::of(&self.tree[id]));
            let derived = Vec::from_iter(seen.into_iter().flat_map(|(_, nodes)| nodes).filter(is_derived));
            self.edit();
            let kept = derived.into_iter().filter(|&id| self.tree.try_get(id).is_ok()).count();
            let has_regions = module_path!().contains("with_regions");
            assert!(kept == 0 || has_regions, "a node outlives its cache");
        }
    }

    fn read_alone(&mut self, solution: &Solution) -> Seen {
        let eval = |read| self.tree.eval(self.root, |script| check_read(script, read, solution));
        (0..6).map(|_| read_with_faults(&mut self.rng, eval)).collect()
    }

    fn read_on_threads(&mut self, solution: &Solution) -> Seen {
        let cx = self.tree.concurrent().threads(self.rng.usize(1..5));
        let eval = |read| cx.eval(self.root, |script| check_read(script, read, solution));
        race(self.seed, &mut self.rng, |mut rng| [(); 2].map(|()| read_with_faults(&mut rng, eval)))
            .into_iter()
            .flatten()
            .collect()
    }

    /// Edits a node of the tree as built, by way of what it is rewritten to.
    fn edit(&mut self) {
        let (mut models, mut list, mut height) = (&mut self.script, self.tree[self.root].terms(), HEIGHT);
        let mut at = self.rng.usize(..models.len());
        while !models[at].terms.is_empty() && self.rng.bool() {
            let original = list.at(at).as_built().and_then(|it| it.cast::<Term>()).unwrap();
            (models, list, height) = (&mut models[at].terms, original.terms(), height - 1);
            at = self.rng.usize(..models.len());
        }
        let new = Vec::from_iter(
            (0..self.rng.usize(usize::from(models.len() == 1)..3))
                .map(|_| Model::random(&mut self.rng, height)),
        );
        let built = Vec::from_iter(new.iter().map(|it| build(self.tree.build(), it)));
        let old = self.tree.replace_by_many(Id::of(list.at(at)), built);
        self.tree.delete(old);
        models.splice(at..=at, new);
    }
}

fn read_with_faults<R>(rng: &mut Rng, eval: impl Fn(u64) -> Result<R, EvalError>) -> (u64, R) {
    let read = rng.u64(..);
    loop {
        FUSES.set(Vec::from_iter(rng.bool().then(|| rng.u32(..40))));
        let result = eval(read);
        FUSES.take();
        match result {
            Ok(nodes) => return (read, nodes),
            Err(EvalError::Panicked { message, .. }) if message == INJECTED => {}
            Err(error) => panic!("{error}"),
        }
    }
}

/// Makes the read that `seed` stands for, and returns the nodes that it has come to.
fn check_read(script: &Script, seed: u64, solution: &Solution) -> Vec<Id<Term>> {
    let mut rng = Rng::with_seed(seed);
    match rng.u8(..6) {
        0 => {
            assert_eq!(script.uses(), solution.uses(&solution.terms, 0));
            Vec::new()
        }
        1 => {
            let name = rng.u32(..NAMES);
            assert!(script.needs(name).iter().map(|it| it.number()).eq(solution.needs(name)));
            script.needs(name).iter().map(|it| Id::of(it).upcast()).collect()
        }
        _ => {
            let at = rng.usize(..solution.terms.len());
            vec![descend(script.terms().at(at), &solution.terms[at], 0, solution, &mut rng)]
        }
    }
}

fn descend(term: &Term, model: &Model, depth: usize, solution: &Solution, rng: &mut Rng) -> Id<Term> {
    assert_eq!(
        (term.class_name(), term.number(), term.terms().len()),
        (&*format!("{:?}", model.kind), model.number, model.terms.len())
    );
    match (term.cast::<Twice>(), rng.usize(..=model.terms.len())) {
        (Some(twice), _) if rng.bool() => {
            descend(twice.expansion(), &solution.expansion(model), depth + 1, solution, rng)
        }
        (_, at) if at < model.terms.len() => {
            descend(term.terms().at(at), &model.terms[at], depth + 1, solution, rng)
        }
        _ => {
            assert_eq!((term.value(), term.depth()), (solution.value(model), depth), "{term:?}");
            Id::of(term)
        }
    }
}
