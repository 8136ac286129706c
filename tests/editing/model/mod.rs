//! Makes random edits to two trees and to a naive model of them, and compares all that can be observed.
//!
//! `AG_EDIT_SEEDS` sets the number of runs.

mod compare;
mod edits;
mod naive;

use ag_runtime::{Id, New, Tree};

use self::naive::Model;
use crate::Probe;

ag_runtime::grammar!("../terms.ast");

ag_runtime::aspect! {
    lazy syn Term.size() -> usize = 1 + self.children::<Term>().map(|child| child.size()).sum::<usize>();

    lazy syn Term.multiples(of: i32) -> usize =
        usize::from(self.tag() % of == 0) + self.children::<Term>().map(|it| it.multiples(of)).sum::<usize>();

    lazy inh Term.item_index() -> Option<usize>;
    eq Seq.items(index).item_index() = Some(index);
    eq Seq.notes().item_index() = None;

    syn Term.greatest() -> i32 circular [0] =
        self.children::<Term>().chain(self.target()).map(|next| next.greatest()).fold(self.tag(), i32::max);

    coll Term.users() -> &[i32] root Top;
    Term contributes self.tag() to Term.users() for self.target();
}

/// A subtree that is not attached, in the model and in its tree.
type Loose = (usize, New<Term>);

struct World {
    rng: fastrand::Rng,
    trees: [Tree<ASTNode>; 2],
    /// The tree that is being edited.
    home: usize,
    model: Model,
    /// The handles that are kept for later, by tree.
    held: [Vec<Loose>; 2],
    /// The ids from before a compaction.
    outdated: Vec<Id<Term>>,
    probe: Probe,
}

fn run(seed: u64) {
    let (trees, model, held, outdated, probe) = Default::default();
    let mut world =
        World { rng: fastrand::Rng::with_seed(seed), trees, home: 0, model, held, outdated, probe };
    world.plant();
    // Checking ids settles a tree's notes on what is detached, so some runs let those pile up.
    let edits_per_check = [1, 1, 3, 10][seed as usize % 4];
    for _ in 0..60 {
        world.compare();
        (0..edits_per_check).for_each(|_| world.edit());
    }
    world.compare();
    drop(world.trees);
    assert_eq!(world.probe.live(), 0);
}

#[test]
fn random_edits_agree_with_a_naive_model() {
    let seeds = std::env::var("AG_EDIT_SEEDS").map_or(40, |seeds| seeds.parse().expect("a number of seeds"));
    for seed in 0..seeds {
        assert!(std::panic::catch_unwind(|| run(seed)).is_ok(), "seed {seed} failed");
    }
}
