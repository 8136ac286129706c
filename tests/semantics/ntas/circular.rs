//! NTAs on cycles.

use ag_runtime::{EvalError, List, New};

use super::ast::*;
use super::program;
use crate::probe::{Tracked, alive, arm, chain, ran};

ag_runtime::aspect! {
    aspect circular_ntas;

    syn nta Program.grown() -> &Block circular [self.build().block([])] {
        let (b, length) = (self.build(), self.grown_length());
        b.block((0..(length + 1).min(3)).map(|_| b.owner(Tracked::new(ran(format!("round {length}"), 0)))))
    }
    lazy syn Program.grown_length() -> usize = self.grown().stmts().len();

    syn nta Program.listed(most: usize) -> List<Decl> circular [Vec::new()] =
        (0..(self.listed(most).len() + 1).min(most)).map(|_| self.build().decl("x")).collect();

    syn nta Program.knotted() -> Option<&Block> circular [None] {
        self.knotted();
        let b = self.build();
        let decl: New<Decl> = b.decl("x");
        Some(b.block([b.alias(decl.id(b)), decl.upcast()]))
    }

    syn Program.level() -> u32 circular [0] = (self.chosen().map_or(0, Number::doubled) / 2 + 1).min(4);
    syn Program.chosen() -> Option<&Number> circular [None] = Some(self.gauge());
    syn nta Program.gauge() -> &Number = self.build().number(self.level());
    lazy syn Number.doubled() -> u32 = 2 * self.value();

    syn nta Program.restless() -> &Number circular [self.build().number(0)] =
        self.build().number(self.restless().value() + 1);
    syn nta Program.impossible() -> &Number {
        self.build().number(if self.size() > 0 { self.impossible().value() } else { 0 })
    }
}

#[test]
fn a_circular_nta_converges_by_structure_and_then_stays_the_same_node() {
    let entries: [fn(&Program) -> usize; 2] = [|it| it.grown().stmts().len(), Program::grown_length];
    for first in entries {
        let (tree, root) = program();
        let program = &tree[root];
        assert_eq!((first(program), entries.map(|read| read(program))), (3, [3, 3]));
        assert_eq!((program.grown(), program.grown().stmts().at(2).role()), (program.grown(), "any"));
    }
    assert_eq!(alive(), 0);
}

#[test]
fn a_circular_list_has_a_fixed_point_for_each_argument() {
    let (tree, root) = program();
    assert_eq!([2, 0, 5].map(|most| tree[root].listed(most).len()), [2, 0, 5]);
    assert_eq!(tree[root].listed(5).at(4).index_in_list(), Some(4));
}

#[test]
fn references_within_a_circular_nta_do_not_keep_it_from_converging() {
    let (tree, root) = program();
    let block = tree[root].knotted().unwrap();
    assert_eq!(block.first_child::<Alias>().unwrap().target(), Some(block.first_child().unwrap()));
}

#[test]
fn a_plain_nta_on_a_cycle_is_rebuilt_and_no_value_keeps_an_earlier_one() {
    let entries: [fn(&Program) -> u32; 3] =
        [Program::level, |it| it.gauge().value(), |it| it.chosen().unwrap().value()];
    for first in entries {
        let (tree, root) = program();
        let program = &tree[root];
        assert_eq!((first(program), entries.map(|read| read(program))), (4, [4; 3]));
        assert_eq!(program.chosen(), Some(program.gauge()));
    }
}

#[test]
fn no_round_survives_a_panic_and_all_are_freed_with_the_caches() {
    for round in 0..4 {
        let (mut tree, root) = program();
        arm(&format!("round {round}"));
        assert!(tree.eval(root, Program::grown_length).is_err());
        assert_eq!(tree[root].grown().stmts().len(), 3);
        tree.clear_caches();
        assert_eq!(alive(), 0);
    }
}

#[test]
fn an_nta_that_keeps_changing_is_stopped() {
    let (mut tree, root) = program();
    tree.set_limits(ag_runtime::Limits { changes: 50, ..Default::default() });
    assert!(matches!(tree.eval(root, Program::restless), Err(EvalError::Diverged { .. })));
}

#[test]
fn a_plain_nta_that_needs_itself_is_a_cycle() {
    let (tree, root) = program();
    assert_eq!(chain(tree.eval(root, Program::impossible)), ["Program.impossible on Program"]);
}
