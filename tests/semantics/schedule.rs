//! Evaluating attributes on a whole subtree.

use ag_runtime::{EvalError, Id, Tree};

use self::ast::*;
use crate::probe::{chain, count, plant, ran, runs};

mod ast {
    ag_runtime::grammar!("grammars/lang.ast");
}

ag_runtime::aspect! {
    aspect schedule;

    lazy syn Num.square() -> i32 = ran(format!("square {}", self.value()), self).base() * self.base();
    lazy syn Num.base() -> i32 = ran(format!("base {}", self.value()), self.value());
    lazy syn Num.unrelated() -> i32 = ran("unrelated", 0);

    lazy syn Expr.label() -> &str = ran("expr", String::new());
    lazy syn Stmt.label() -> u8 = ran("stmt", 0);

    lazy syn Num.inverse() -> i32 = 100 / self.value();
    lazy syn Num.endless() -> i32 = if self.value() == 0 { self.endless() } else { 1 };
    lazy syn Num.guarded() -> i32 = ran("guarded", if self.value() == 0 { 0 } else { self.inverse() * self.endless() });
    lazy syn Num.unguarded() -> i32 = self.inverse();

    syn Expr.quotient() -> i32 = 1;
    eq Num.quotient() = 100 / self.value();
    eq Binary.quotient() = self.left().quotient() + self.right().quotient();
}

fn prints(values: impl IntoIterator<Item = i32>) -> (Tree<ASTNode>, Id<Program>) {
    plant::<Program>(|b| b.program(values.into_iter().map(|value| b.print(b.num(value)))))
}

#[test]
fn every_cache_below_the_root_is_filled_once() {
    let (tree, root) = prints(0..3000);
    tree.eval_all(root, [attr::square]).unwrap();
    assert_eq!(runs().len(), 2 * 3000);
    tree.eval_all(root, [attr::square, attr::base]).unwrap();
    assert!(tree[root].descendants::<Num>().all(|num| num.square() == num.value().pow(2)));
    assert!(runs().is_empty());
}

#[test]
fn an_attribute_is_evaluated_after_those_it_reads_whatever_the_order_asked() {
    for attrs in [&[attr::square][..], &[attr::square, attr::base], &[attr::base, attr::square, attr::base]] {
        let (tree, root) = prints([1, 2]);
        tree.eval_all(root, attrs.iter().copied()).unwrap();
        assert_eq!(runs(), ["base 1", "base 2", "square 1", "square 2"]);
    }
}

#[test]
fn the_root_is_included_and_nothing_beside_it() {
    let (tree, root) = prints([1, 2, 3]);
    let middle = tree[root].descendants::<Num>().nth(1).unwrap();
    tree.eval_all(Id::of(middle), [attr::base]).unwrap();
    assert_eq!(runs(), ["base 2"]);
}

#[test]
fn a_name_stands_for_the_attribute_on_every_class_that_has_one() {
    let (tree, root) = prints([1, 2]);
    tree.eval_all(root, [attr::label]).unwrap();
    let runs = runs();
    assert_eq!((count(&runs, "expr"), count(&runs, "stmt")), (2, 2));
}

#[test]
fn a_failure_that_no_attribute_asked_for_needs_is_left_to_its_reader() {
    let (tree, root) = prints([1, 0, 2]);
    assert_eq!(tree.eval_all(root, [attr::guarded]), Ok(()));
    assert_eq!(runs().len(), 3);
    let nums = Vec::from_iter(tree[root].descendants::<Num>());
    assert_eq!(Vec::from_iter(nums.iter().map(|num| num.guarded())), [100, 0, 50]);
    assert!(matches!(tree.eval(Id::of(nums[1]), Num::inverse), Err(EvalError::Panicked { .. })));
}

#[test]
fn a_failure_that_an_attribute_asked_for_needs_is_returned() {
    let (tree, root) = prints([1, 0, 2]);
    for attr in [attr::inverse, attr::unguarded] {
        let error = tree.eval_all(root, [attr::guarded, attr]);
        let Err(EvalError::Panicked { within: Some(at), .. }) = error else { panic!("{error:?}") };
        assert_eq!((at.attribute, &*at.node), ("Num.inverse", "Num at Program.stmts[1].expr"));
    }
    assert_eq!(chain(tree.eval_all(root, [attr::endless])), ["Num.endless on Num at Program.stmts[1].expr"]);
}

#[test]
fn an_attribute_without_a_cache_is_evaluated_wherever_the_subtree_starts() {
    let (tree, root) = plant::<Print>(|b| b.print(b.add(b.num(1), b.add(b.num(0), b.num(2)))));
    let fails = |node: &ASTNode| tree.eval_all(Id::of(node), [attr::quotient]).is_err();
    assert!(fails(&tree[root]));
    assert_eq!(Vec::from_iter(tree[root].descendants().map(fails)), [true, false, true, true, false]);
}
