//! Which equation gives a synthesized attribute its value, and when it runs.

use std::hash::{Hash, Hasher};

use ag_runtime::{Id, Tree};

use self::ast::*;
use crate::probe::{plant, ran, runs};

mod ast {
    ag_runtime::grammar!("grammars/lang.ast");
}

/// All of these have one hash.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Colliding(u32);

impl Hash for Colliding {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

ag_runtime::aspect! {
    aspect synthesized;

    eq Hex.kind() = "hex";
    syn Expr.kind() -> &'static str = "expr";
    eq Num.kind() = "num";
    eq Binary.kind() = "binary";

    syn Stmt.kind() -> usize = self.descendants::<Expr>().count();

    lazy syn Expr.lineage() -> &str = ran("Expr", "expr".into());
    eq Num.lineage() = ran("Num", overridden() + " num");
    eq Hex.lineage() = ran("Hex", overridden() + " hex");

    lazy syn Expr.scaled(by: i32) -> i32 = by;
    eq Num.scaled(by) = overridden() * self.value();
    eq Hex.scaled(by) = overridden(by + 1) + overridden(by);

    syn Expr.constant() -> Option<i32> = None;
    eq Num.constant() = Some(self.value());
    eq Add.constant() {
        let left = self.left().constant()?;
        if left == i32::MAX {
            return None;
        }
        Some(left + self.right().constant()?)
    }

    lazy syn Expr.kept() -> u32 = ran("kept", 1);
    uncached syn Expr.fresh() -> u32 = ran("fresh", 1);
    lazy syn Expr.none() -> Option<&Decl> = ran("none", None);
    lazy syn Expr.zero() -> u64 = ran("zero", 0);
    lazy syn Expr.no() -> bool = ran("no", false);
    lazy syn Expr.empty() -> &[u8] = ran("empty", Vec::new());
    lazy syn Expr.unit() -> () = ran("unit", ());

    lazy syn Expr.pair(number: u32, text: &str) -> usize = ran(format!("{number}{text}"), number as usize + text.len());
    lazy syn Expr.unwrapped(key: Colliding) -> u32 = ran(key.0, key.0);
    syn Expr.sum_to(key: Colliding) -> u32 = if key.0 == 0 { 0 } else { key.0 + self.sum_to(Colliding(key.0 - 1)) };
    lazy syn Expr.fibonacci(n: u32) -> u64 =
        ran(n, if n < 2 { n.into() } else { self.fibonacci(n - 1) + self.fibonacci(n - 2) });
    syn Expr.spelt(n: u32) -> &str = n.to_string();
    syn Expr.boxed(n: u32) -> &[u32; 2] = [n, !n];
    lazy syn Binary.is_left(operand: &Expr) -> bool = ran("is_left", self.left() == operand);

    syn Expr.digits(child: u32, caller: u32, index: u32, node: u32, args: u32, key: u32, hasher: u32) -> &str =
        format!("{child}{caller}{index}{node}{args}{key}{hasher}");
    inh Expr.placed(child: usize, index: usize, label: usize) -> [usize; 4];
    eq ASTNode.*(value).placed(child, index, label) = [value, child, index, label];
    syn Expr.read() -> u32 = self.compute() + self.run();
    syn Expr.compute() -> u32 = 1;
    lazy syn Expr.run() -> u32 = 2;
}

fn twins() -> (Tree<ASTNode>, Id<Add>) {
    plant::<Add>(|b| b.add(b.num(1), b.num(1)))
}

#[test]
fn the_most_specific_equation_wins_through_any_handle() {
    let (tree, root) = plant::<Sub>(|b| b.sub(b.add(b.num(1), b.hex(2)), b.use_("x")));
    let kinds = tree[root].descendants::<Expr>().map(Expr::kind);
    assert_eq!(Vec::from_iter(kinds), ["binary", "num", "hex", "expr"]);
    assert_eq!(Vec::from_iter(tree[root].descendants::<Num>().map(|num| num.kind())), ["num", "hex"]);
}

#[test]
fn an_equation_reads_the_one_it_overrides_without_sharing_its_cache() {
    let (tree, root) = plant::<Hex>(|b| b.hex(1));
    assert_eq!([tree[root].lineage(), Expr::lineage(&tree[root])], ["expr num hex"; 2]);
    assert_eq!(runs(), ["Expr", "Num", "Hex"]);
}

#[test]
fn the_overridden_equation_gets_the_same_arguments_or_the_ones_given() {
    let (tree, root) = plant::<Hex>(|b| b.hex(10));
    assert_eq!([2, 3, 2].map(|by| tree[root].scaled(by)), [50, 70, 50]);
}

#[test]
fn an_equation_may_leave_early() {
    let (tree, root) = plant::<Call>(|b| {
        let sums =
            [b.add(b.num(1), b.num(2)), b.add(b.num(1), b.use_("x")), b.add(b.num(i32::MAX), b.num(1))];
        b.call(b.use_("f"), sums, [])
    });
    assert_eq!(Vec::from_iter(tree[root].args().iter().map(Expr::constant)), [Some(3), None, None]);
}

#[test]
fn a_lazy_equation_runs_on_demand_and_once_for_each_of_two_equal_nodes() {
    let (tree, root) = twins();
    assert!(runs().is_empty());
    assert_eq!(tree[root].left().kept() + tree[root].left().kept(), 2);
    assert_eq!(runs(), ["kept"]);
    assert_eq!(tree[root].right().kept() + tree[root].left().kept(), 2);
    assert_eq!(runs(), ["kept"]);
}

#[test]
fn an_uncached_equation_runs_at_every_read() {
    let (tree, root) = twins();
    assert_eq!((0..20_000).map(|_| tree[root].fresh()).sum::<u32>(), 20_000);
    assert_eq!(runs().len(), 20_000);
}

#[test]
fn empty_values_count_as_cached() {
    let (tree, root) = twins();
    for _ in 0..2 {
        let node = &tree[root];
        assert_eq!((node.none(), node.zero(), node.no(), node.empty()), (None, 0, false, &[][..]));
        node.unit();
    }
    assert_eq!(runs(), ["none", "zero", "no", "empty", "unit"]);
}

#[test]
fn a_parameterised_attribute_is_cached_by_node_and_arguments() {
    let (tree, root) = twins();
    let (left, right) = (tree[root].left(), tree[root].right());
    for _ in 0..2 {
        let values =
            [left.pair(1, "a"), left.pair(2, "a"), left.pair(1, &String::from("bc")), right.pair(1, "a")];
        assert_eq!(values, [2, 3, 3, 2]);
    }
    assert_eq!(runs(), ["1a", "2a", "1bc", "1a"]);
}

#[test]
fn arguments_whose_hashes_collide_stay_apart() {
    let (tree, root) = twins();
    assert_eq!([1, 2, 1, 3, 2].map(|key| tree[root].unwrapped(Colliding(key))), [1, 2, 1, 3, 2]);
    assert_eq!(runs(), ["1", "2", "3"]);
    assert_eq!([4, 2, 4, 5].map(|key| tree[root].sum_to(Colliding(key))), [10, 3, 10, 15]);
}

#[test]
fn reading_the_same_attribute_with_other_arguments_is_no_cycle() {
    let (tree, root) = twins();
    assert_eq!(tree[root].fibonacci(80), 23_416_728_348_467_685);
    assert_eq!(runs().len(), 81);
}

#[test]
fn a_borrowed_value_stays_in_place_while_its_cache_grows() {
    let (tree, root) = twins();
    let borrowed = Vec::from_iter((0..5000).map(|n| (n, tree[root].spelt(n), tree[root].boxed(n))));
    for (n, text, array) in borrowed {
        assert_eq!((text, array), (&*n.to_string(), &[n, !n]));
        assert!(std::ptr::eq(array, tree[root].boxed(n)));
    }
}

#[test]
fn equal_nodes_are_different_arguments() {
    let (tree, root) = twins();
    let (add, left, right) = (&tree[root], tree[root].left(), tree[root].right());
    assert_eq!([left, right, left, right].map(|operand| add.is_left(operand)), [true, false, true, false]);
    assert_eq!(runs(), ["is_left"; 2]);
}

#[test]
fn namesakes_on_unrelated_classes_have_their_own_types() {
    let (tree, root) = plant::<Print>(|b| b.print(b.num(1)));
    assert_eq!((tree[root].kind(), tree[root].expr().kind()), (1, "num"));
}

#[test]
fn the_users_names_do_not_collide_with_generated_ones() {
    let (tree, root) = twins();
    assert_eq!(tree[root].digits(1, 2, 3, 4, 5, 6, 7), "1234567");
    assert_eq!(tree[root].right().placed(7, 8, 9), [1, 7, 8, 9]);
    assert_eq!(tree[root].read(), 3);
}
