//! NTAs, rewrites and fallbacks on random scripts, which are edited and read in random order.

mod attributes;
mod naive;

use std::panic::{self, AssertUnwindSafe};

use ag_runtime::{EvalError, Id, New, Tree};
use fastrand::Rng;

use self::ast::*;
use self::attributes::FUSE;
use self::naive::{Kind, Model, NAMES, Solution};
use crate::attributes::INJECTED;
use crate::check::seeds;

mod ast {
    ag_runtime::grammar!("script.ast");
}

const HEIGHT: u32 = 3;

#[test]
fn ntas_rewrites_and_fallbacks_depend_on_no_earlier_read_edit_or_panic() {
    for seed in seeds() {
        let mut case = Case::new(seed);
        if panic::catch_unwind(AssertUnwindSafe(|| case.play())).is_err() {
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
        Self { rng, script, tree, root }
    }

    fn play(&mut self) {
        for _ in 0..4 {
            let solution = Solution::new(&self.script);
            let reads = Vec::from_iter((0..6).map(|_| self.rng.u64(..)));
            let seen = Vec::from_iter(reads.iter().map(|&read| self.read_with_faults(read, &solution)));
            for (read, nodes) in reads.into_iter().zip(&seen) {
                assert_eq!(&check_read(&self.tree[self.root], read, &solution), nodes, "a node has changed");
            }
            let is_derived = |&id: &Id<Term>| self.tree[id].as_built() != Some(ASTNode::of(&self.tree[id]));
            let derived = Vec::from_iter(seen.into_iter().flatten().filter(is_derived));
            self.edit();
            assert!(
                derived.into_iter().all(|id| self.tree.try_get(id).is_err()),
                "a node outlives its cache"
            );
        }
    }

    fn read_with_faults(&mut self, read: u64, solution: &Solution) -> Vec<Id<Term>> {
        loop {
            FUSE.set(self.rng.bool().then(|| self.rng.u32(..40)));
            let result = self.tree.eval(self.root, |script| check_read(script, read, solution));
            FUSE.set(None);
            match result {
                Ok(nodes) => return nodes,
                Err(EvalError::Panicked { message, .. }) if message == INJECTED => {}
                Err(error) => panic!("{error}"),
            }
        }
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
