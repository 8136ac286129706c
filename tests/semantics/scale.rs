//! Trees and dependency chains far deeper than the stack, and the cost of attributes left unmarked.

use std::cell::Cell;
use std::rc::Rc;

use ag_runtime::{EvalError, Id, Limits, Tree};

use self::ast::*;
use crate::probe::plant;

mod ast {
    use super::Tally;

    ag_runtime::grammar!("grammars/chain.ast");
}

const MILLION: usize = 1_000_000;

type Read = fn(&Link) -> usize;

/// Counts the runs of equations, and fails them once there are too many.
#[derive(Clone)]
pub struct Tally(Rc<Cell<usize>>);

impl Tally {
    fn allowing(runs: usize) -> Self {
        Self(Rc::new(Cell::new(runs)))
    }

    /// Gives 1. The scheduler takes a method of this name to be cheap, so counting changes none of its choices.
    fn get(&self) -> usize {
        self.0.set(self.0.get().checked_sub(1).expect("too many equations have run"));
        1
    }
}

ag_runtime::aspect! {
    aspect scale;

    inh Link.top() -> &Top;
    eq Top.links().top() = self;

    inh Link.following() -> Option<&Link>;
    eq Top.links(i).following() = self.links().get(i + 1);

    syn Link.height() -> usize = self.tally().get() + self.next().map_or(0, |next| next.height());
    inh Link.depth() -> usize;
    eq Top.links().depth() = 0;
    eq Link.next().depth() = self.tally().get() + self.depth();

    inh Link.marked() -> usize;
    eq Top.links().marked() = 7;
    eq Link.next().marked() = if self.tally().get() == 0 { 0 } else { self.marked() };

    inh Link.find(name: usize) -> usize;
    eq Top.links().find(name) = name;
    eq Link.next().find(name) = self.tally().get() * self.find(name);

    syn Link.twice() -> usize = self.tally().get() + self.next().map_or(0, |next| next.twice().max(next.twice()));
    syn Link.twice_at(n: usize) -> usize =
        self.tally().get() + self.next().map_or(n, |next| next.twice_at(n).max(next.twice_at(n)));
    syn Link.paths(n: usize) -> usize =
        self.tally().get().max(self.next().map_or(n, |next| next.paths(n).max(next.paths(n + 1)).max(next.paths(n))));
    syn Link.left() -> usize = self.tally().get() + self.next().map_or(0, |next| next.left().max(next.right()));
    syn Link.right() -> usize = self.tally().get() + self.next().map_or(0, |next| next.right().max(next.left()));
    syn Link.hidden() -> usize = self.tally().get() + self.next().map_or(0, |next| next.hidden().max(next.get()));
    inh Link.twice_above() -> usize;
    eq Top.links().twice_above() = 1;
    eq Link.next().twice_above() = self.tally().get() + self.twice_above().max(self.twice_above());

    syn Link.spiral() -> usize circular [0] = (self.doubled() + 1).min(3);
    syn Link.doubled() -> usize =
        self.tally().get() * self.next().map_or_else(|| self.top().links().first().map_or(0, |first| first.spiral()), |next| {
            next.doubled().max(next.doubled())
        });

    coll Top.leaves() -> &[&Link];
    Link contributes self when self.next().is_none() to Top.leaves();
    coll Link.holders() -> &[&Link];
    Link contributes self to Link.holders() for self.next();

    lazy syn Link.rest() -> usize = 1 + self.following().map_or(0, |next| next.rest());
    uncached syn Link.uncached_rest() -> usize = 1 + self.following().map_or(0, |next| next.uncached_rest());
    lazy syn Link.rest_from(n: u8) -> usize = 1 + self.following().map_or(n.into(), |next| next.rest_from(n));
    syn Link.is_live() -> bool circular [false] =
        self.following().map_or_else(|| self.top().links()[0].is_live() | true, |next| next.is_live());

    lazy syn Top.endless(n: u64) -> u64 = self.endless(n + 1) + 1;
    syn Top.endless_unmarked(n: u64) -> u64 = self.endless_unmarked(n + 1) + 1;
    syn Top.endless_circular(n: u64) -> u64 circular [0] = self.endless_circular(n + 1) + 1;
    uncached syn Top.endless_uncached(n: f64) -> u64 = self.endless_uncached(n + 1.0) + 1;
}

impl Link {
    /// A read that the scheduler does not see.
    fn get(&self) -> usize {
        self.hidden()
    }
}

fn nested(depth: usize, runs: usize) -> (Tree<ASTNode>, Id<Top>) {
    let tally = Tally::allowing(runs);
    plant::<Top>(|b| b.top((0..depth).fold(None, |next, _| Some(b.link(tally.clone(), next)))))
}

fn listed(length: usize) -> (Tree<ASTNode>, Id<Top>) {
    let tally = Tally::allowing(0);
    plant::<Top>(|b| b.top((0..length).map(|_| b.link(tally.clone(), None))))
}

fn on_small_stack(work: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(work).unwrap().join().unwrap();
}

#[test]
fn a_million_levels_are_built_walked_surveyed_climbed_and_dropped_with_no_stack_per_level() {
    on_small_stack(|| {
        let (mut tree, root) = nested(MILLION, 0);
        tree.set_limits(Limits { stack_bytes: 0, ..Limits::default() });
        let top = &tree[root];
        let leaf = top.leaves()[0];
        assert_eq!(top.descendants::<Link>().count(), MILLION);
        assert_eq!((leaf.top(), leaf.holders()[0].next()), (top, Some(leaf)));
        assert_eq!(leaf.location(), format!("Link at ...Link{}", ".next".repeat(8)));
        tree.eval_all(root, [attr::top]).unwrap();
        tree.clear_caches();
    });
}

#[test]
fn dependencies_run_up_and_down_a_tree_far_deeper_than_the_stack() {
    on_small_stack(|| {
        let (tree, root) = nested(100_000, 200_000);
        assert_eq!(tree[root].links()[0].height(), 100_000);
        assert_eq!(tree[root].leaves()[0].depth(), 99_999);
    });
}

#[test]
fn a_dependency_chain_runs_along_a_million_elements() {
    on_small_stack(|| {
        let (tree, root) = listed(MILLION);
        assert_eq!(tree[root].links()[0].rest(), MILLION);
    });
}

#[test]
fn a_long_chain_may_be_uncached_parameterised_or_a_cycle() {
    on_small_stack(|| {
        let (tree, root) = listed(100_000);
        let first = &tree[root].links()[0];
        assert_eq!((first.uncached_rest(), first.rest_from(1)), (100_000, 100_001));
        assert!(tree[root].links().iter().all(|link| link.is_live()));
    });
}

#[test]
fn endless_recursion_stops_at_the_stack_limit_and_leaves_the_tree_usable() {
    let (mut tree, root) = listed(2000);
    tree.set_limits(Limits { stack_bytes: 16 << 20, ..Limits::default() });
    let check = |name, read: fn(&Top) -> u64| {
        let error = tree.eval(root, read).unwrap_err();
        assert!(
            matches!(&error, EvalError::TooDeep { at, limit } if at.attribute == name && *limit == 16 << 20),
            "{error}"
        );
    };
    check("Top.endless", |top| top.endless(0));
    check("Top.endless_unmarked", |top| top.endless_unmarked(0));
    check("Top.endless_circular", |top| top.endless_circular(0));
    check("Top.endless_uncached", |top| top.endless_uncached(0.0));
    assert_eq!(tree.eval(root, |top| top.links()[0].rest()), Ok(2000));
}

#[test]
fn an_unmarked_attribute_is_never_exponential() {
    const DEPTH: usize = 100;
    let reads: [(Read, usize); 7] = [
        (Link::twice, DEPTH),
        (|link| link.twice_at(0), DEPTH),
        (|link| link.paths(0), DEPTH - 1),
        (Link::left, DEPTH),
        (Link::hidden, DEPTH),
        (|link| link.top().leaves()[0].twice_above(), DEPTH),
        (Link::spiral, 3),
    ];
    for (read, expected) in reads {
        let (tree, root) = nested(DEPTH, 20_000);
        assert_eq!(read(&tree[root].links()[0]), expected);
    }
}

#[test]
fn an_unmarked_attribute_read_on_every_level_is_not_quadratic() {
    const DEPTH: usize = 5000;
    let sum = DEPTH * (DEPTH - 1) / 2;
    let reads: [(Read, usize); 4] = [
        (Link::height, sum + DEPTH),
        (Link::depth, sum),
        (Link::marked, 7 * DEPTH),
        (|link| link.find(3), 3 * DEPTH),
    ];
    for (read, expected) in reads {
        for stride in [1, DEPTH - 1, 1237] {
            let (tree, root) = nested(DEPTH, 10 * DEPTH);
            let links = Vec::from_iter(tree[root].descendants::<Link>());
            assert_eq!((0..DEPTH).map(|at| read(links[at * stride % DEPTH])).sum::<usize>(), expected);
        }
    }
}

/// No equation runs in a search, so there is nothing to count: if it were quadratic, this would not end.
#[test]
fn searching_for_an_equation_or_a_root_from_every_level_is_not_quadratic() {
    let (tree, root) = nested(300_000, 0);
    let links = Vec::from_iter(tree[root].descendants::<Link>());
    assert!(links.iter().rev().all(|link| link.top() == &tree[root]));
    assert_eq!(links.iter().map(|link| link.holders().len()).sum::<usize>(), links.len() - 1);
}
