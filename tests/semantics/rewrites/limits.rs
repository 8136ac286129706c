//! Rules that never stop, and large trees on which they do.

use ag_runtime::{EvalError, Limits, New};

use super::ast::*;
use super::{program, shown, sum};

const SIZE: u32 = 100_000;

ag_runtime::aspect! {
    aspect limits;

    rewrite Spin to Spin = self.build().spin();
    rewrite Nest to Group = self.build().group([self.build().nest()]);
    rewrite Fork to Group = self.build().group([self.build().fork(), self.build().fork()]);
    rewrite Double to Double {
        let b = self.build();
        b.double(b.group([New::copy_of(self.inner()), New::copy_of(self.inner())]))
    }

    syn nta Program.comb() -> &Expr = comb(self.build());
}

/// A very deep tree with a node to rewrite on every level.
fn comb(b: Builder<'_>) -> New<Expr> {
    (0..SIZE).fold(b.decl("x"), |inner, _| b.group([sum(b, 1, 2), inner]))
}

#[test]
fn rules_that_never_stop_are_an_error_and_leave_the_tree_usable() {
    let (mut tree, root) = program(|b| [b.spin(), b.nest(), b.fork(), b.double(b.decl("x")), b.count(9)]);
    tree.set_limits(Limits { rewritten_nodes: 1000, ..Limits::default() });
    for (at, class) in ["Spin", "Nest", "Fork", "Double"].into_iter().enumerate() {
        let read = || tree.eval(root, |it| it.exprs().at(at).descendants::<Expr>().count());
        let Err(EvalError::Endless { at, .. }) = read() else { panic!("{class} gives {:?}", read()) };
        assert_eq!(at.attribute, format!("rewrites of {class}"));
        assert!(matches!(read(), Err(EvalError::Endless { .. })));
    }
    assert!(matches!(tree.eval_all(root, [attr::depth]), Err(EvalError::Endless { .. })));
    assert_eq!(tree[root].exprs().at(4).cast().map(Count::value), Some(5));
}

#[test]
fn rules_that_were_stopped_finish_under_a_higher_limit() {
    let (mut tree, root) = program(|b| [b.count(500)]);
    tree.set_limits(Limits { rewritten_nodes: 100, ..Limits::default() });
    assert!(matches!(tree.eval(root, |it| shown(it)), Err(EvalError::Endless { .. })));
    tree.set_limits(Limits::default());
    assert_eq!(shown(&tree[root]), ["Count { value: 5 }"]);
}

#[test]
fn the_limit_counts_neither_separate_nodes_nor_results_that_shrink() {
    let (mut tree, root) = program(|b| {
        let nested = (0..100).fold(b.decl("x"), |inner, _| b.paren(b.group([inner])));
        [b.group((0..100).map(|_| b.count(9))), nested]
    });
    tree.set_limits(Limits { rewritten_nodes: 0, ..Limits::default() });
    assert_eq!(tree.eval(root, |it| it.descendants::<Expr>().count()), Ok(202));
}

#[test]
fn a_node_may_take_very_many_steps_and_be_read_very_often() {
    let (tree, root) = program(|b| [b.count(SIZE)]);
    assert!((0..SIZE).all(|_| tree[root].exprs().at(0).cast().map(Count::value) == Some(5)));
}

#[test]
fn conditions_may_nest_very_deep() {
    let (tree, root) = program(|b| [(0..SIZE).fold(b.num(0), |inner, _| b.add(inner, b.num(1)))]);
    assert_eq!(tree[root].exprs().at(0).cast().map(Num::value), Some(SIZE));
}

#[test]
fn every_element_of_a_very_long_list_is_rewritten() {
    let (tree, root) = program(|b| [b.group((0..SIZE).map(|at| sum(b, at, 1)))]);
    assert!(tree[root].descendants().map(Num::value).eq(1..=SIZE));
}

#[test]
fn rewriting_on_every_level_of_a_very_deep_nta_is_not_quadratic() {
    let (tree, root) = program(|_| []);
    assert_eq!(tree[root].comb().descendants::<Num>().count(), SIZE as usize);
}
