//! Rewrites whose conditions are on a cycle.

use ag_runtime::{Id, Tree};

use self::ast::*;
use crate::probe::plant;

mod ast {
    ag_runtime::grammar!("../grammars/jumps.ast");
}

ag_runtime::aspect! {
    aspect cycles;

    /// Whether the first statement leads here. A `Dead` one leads nowhere.
    inh Stmt.is_reachable() -> bool circular [false];
    eq Code.stmts(i).is_reachable() =
        i == 0 || self.children::<Jump>().any(|it| it.targets().contains(&i) && it.is_reachable());
    rewrite Jump when !self.is_reachable() to Dead = self.build().dead();

    inh Stmt.is_declared() -> bool;
    eq Code.stmts().is_declared() = self.first_child::<Declare>().is_some();
    rewrite Assign when !self.is_declared() to Declare = self.build().declare();

    syn Code.dead() -> usize on_cycle [99] = self.children::<Dead>().count();
    rewrite Probe when self.parent().and_then(|it| it.cast()).map_or(0, Code::dead) == 7 to Dead = self.build().dead();
}

fn jumps(targets: &[Vec<usize>]) -> (Tree<ASTNode>, Id<Code>) {
    plant::<Code>(|b| b.code(targets.iter().map(|targets| b.jump(targets.clone()))))
}

#[test]
fn a_condition_is_decided_on_converged_values_whichever_node_is_read_first() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let len = random.usize(2..7);
        let targets = Vec::from_iter((0..len).map(|_| vec![random.usize(..len), random.usize(..len)]));
        let (mut is_reached, mut waiting) = (vec![false; len], vec![0]);
        while let Some(at) = waiting.pop() {
            if !std::mem::replace(&mut is_reached[at], true) {
                waiting.extend(&targets[at]);
            }
        }
        for first in 0..len {
            let (tree, root) = jumps(&targets);
            let stmts = tree[root].stmts();
            stmts.at(first);
            let found = Vec::from_iter(stmts.iter().map(|it| [it.is::<Jump>(), it.is_reachable()]));
            assert_eq!(
                found,
                Vec::from_iter(is_reached.iter().map(|&it| [it; 2])),
                "{targets:?} from {first}"
            );
        }
    }
}

#[test]
fn rules_on_one_cycle_are_decided_together_and_stay_applied() {
    for first in 0..2 {
        let (tree, root) = plant::<Code>(|b| b.code([b.assign(), b.assign()]));
        tree[root].stmts().at(first);
        assert!(tree[root].stmts().iter().all(|it| it.is::<Declare>() && it.is_declared()));
    }
}

#[test]
fn a_cycle_that_only_a_condition_closes_leaves_no_fallback() {
    for reads_child_first in [false, true] {
        let (tree, root) = plant::<Code>(|b| b.code([b.probe(), b.dead()]));
        assert!(!reads_child_first || tree[root].stmts().at(0).is::<Probe>());
        assert_eq!(tree[root].dead(), 1);
    }
}
