//! Who contributes what to a collection, in which order, and what is evaluated to find out.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use ag_runtime::{EvalError, Id, Tree};

use self::ast::*;
use crate::probe::{chain, count, plant, ran, runs};

mod ast {
    ag_runtime::grammar!("grammars/lang.ast", "grammars/library.ast");
}

ag_runtime::aspect! {
    aspect collections;

    inh Expr.decls() -> &[&Decl];
    eq Program.*.decls() = self.descendants().collect();
    eq Library.*.decls() = self.descendants().collect();
    syn Use.decl() -> Option<&Decl> = self.decls().iter().copied().find(|decl| decl.name() == self.name());
    inh Expr.block() -> Option<&Block>;
    eq Program.*.block() = None;
    eq Library.*.block() = None;
    eq Block.*.block() = Some(self);

    coll Program.nothing() -> &[u32];
    coll Decl.unused() -> &[String] [vec![self.name().to_owned()]];

    coll Decl.mentions() -> &str [format!("{}:", self.name())];
    Use contributes '+' to Decl.mentions() for self.decl();

    coll Program.trail() -> &[String];
    Hex contributes format!("hex {}", self.value()) when self.value() > 0 to Program.trail();
    Num contributes format!("num {}", self.value()) to Program.trail();
    Num contributes "again".into() to Program.trail();
    Binary contributes "binary".into() to Program.trail();
    Program contributes "program".into() to Program.trail();

    coll Block.trail() -> &[String];
    Hex contributes format!("hex {}", self.value()) when self.value() > 0 to Block.trail() for self.block();
    Num contributes format!("num {}", self.value()) to Block.trail() for self.block();
    Num contributes "again".into() to Block.trail() for self.block();
    Binary contributes "binary".into() to Block.trail() for self.block();
    Block contributes "program".into() to Block.trail() for self;

    coll Decl.uses() -> &[&Use];
    Use contributes ran(format!("value {}", self.name()), self)
        when ran(format!("when {}", self.name()), self.name() != "hidden")
        to Decl.uses() for ran(format!("for {}", self.name()), self.decl());

    coll Program.positives() -> &[i32];
    Num contributes ran(self.value(), self.value()) when self.value() > 0 to Program.positives();

    coll Expr.sides() -> &[&'static str];
    Binary contributes "left" to Expr.sides() for self.left();
    Binary contributes "right" to Expr.sides() for self.right();

    coll Decl.digits() -> &[i32];
    Num contributes each [self.value(), -self.value()] to Decl.digits() for each self.decls().iter().chain(self.decls());

    coll Decl.reach() -> &[String];
    Decl contributes each self.reach().iter().cloned().chain([self.name().to_owned()])
        to Decl.reach() for self.init().and_then(|init| init.cast::<Use>()?.decl());

    coll Block.inside() -> &[i32] root Block;
    Num contributes self.value() to Block.inside();
    coll Block.directly_inside() -> &[i32] root Block;
    Num contributes self.value() to Block.directly_inside() for self.block();
    coll Decl.local_uses() -> &[&Use] root Block;
    Use contributes self to Decl.local_uses() for self.decl();

    coll Decl.echo() -> &[u32];
    Use contributes 1 when self.decl().is_some_and(|decl| decl.echo().is_empty()) to Decl.echo() for self.decl();
    coll Block.echo() -> &[u32] root Block;
    Num contributes 1 when self.block().is_some_and(|block| block.echo().is_empty()) to Block.echo();

    coll Program.exprs() -> &HashSet<&Expr>;
    Num contributes self to Program.exprs();
    coll Program.values() -> &BTreeSet<i32>;
    Num contributes self.value() to Program.values();
    coll Program.by_name() -> &BTreeMap<String, &Decl>;
    Decl contributes (self.name().to_owned(), self) to Program.by_name();
}

/// A declaration of each name in `declared`, and then a use of each in `used`.
fn program(declared: &[&str], used: &[&str]) -> (Tree<ASTNode>, Id<Program>) {
    plant::<Program>(|b| {
        let decls = declared.iter().map(|name| b.decl(name, None));
        b.program(decls.chain(used.iter().map(|name| b.print(b.use_(name)))))
    })
}

fn each<'t, T: ag_runtime::Class<Grammar = ASTNode>, R>(
    root: &'t ASTNode,
    read: impl Fn(&'t T) -> R,
) -> Vec<R> {
    root.descendants().map(read).collect()
}

#[test]
fn a_collection_that_nobody_contributes_to_is_its_start_value() {
    let (tree, root) = program(&["x", "y"], &[]);
    assert_eq!(tree[root].nothing(), []);
    assert_eq!(each(&tree[root], Decl::unused), [["x"], ["y"]]);
}

#[test]
fn each_target_adds_to_a_start_value_of_its_own() {
    let (tree, root) = program(&["x", "y", "z"], &["z", "x", "z"]);
    assert_eq!(each(&tree[root], Decl::mentions), ["x:+", "y:", "z:++"]);
}

/// What one expression contributes, which is the same with and without a target.
fn trail(build: impl FnOnce(Builder<'_>) -> ag_runtime::New<Expr>) -> Vec<String> {
    let (tree, root) = plant::<Program>(|b| b.program([b.block([b.print(build(b))])]));
    assert_eq!(each(&tree[root], Block::trail), [tree[root].trail()]);
    tree[root].trail().to_vec()
}

#[test]
fn contributions_come_in_preorder_and_then_from_superclass_to_subclass_in_the_order_written() {
    let found = trail(|b| b.add(b.call(b.hex(1), [b.num(2)], [b.num(3)]), b.num(4)));
    let numbers = ["num 1", "again", "hex 1", "num 2", "again", "num 3", "again", "num 4", "again"];
    assert_eq!(found, [&["program", "binary"][..], &numbers].concat());
}

#[test]
fn a_subclass_never_overrides_a_contribution_and_equal_values_are_kept() {
    assert_eq!(
        trail(|b| b.add(b.hex(0), b.hex(0))),
        ["program", "binary", "num 0", "again", "num 0", "again"]
    );
}

#[test]
fn a_false_condition_evaluates_neither_target_nor_value() {
    let (tree, root) = program(&["hidden"], &["hidden"]);
    assert_eq!(each(&tree[root], |decl: &Decl| decl.uses().len()), [0]);
    assert_eq!(runs(), ["when hidden"]);
    let (tree, root) = plant::<Program>(|b| b.program([b.print(b.add(b.num(-1), b.num(2)))]));
    assert_eq!(tree[root].positives(), [2]);
    assert_eq!(runs(), ["2"]);
}

#[test]
fn a_contribution_without_a_target_is_dropped() {
    let (tree, root) = program(&["x"], &["unknown"]);
    assert_eq!(each(&tree[root], |decl: &Decl| decl.uses().len()), [0]);
    assert_eq!(runs(), ["when unknown", "for unknown"]);
}

#[test]
fn two_contributions_of_one_class_keep_their_own_values_and_targets() {
    let (tree, root) = plant::<Program>(|b| b.program([b.print(b.add(b.num(1), b.num(2)))]));
    assert_eq!(each(&tree[root], Expr::sides), [&[][..], &["left"], &["right"]]);
}

#[test]
fn each_adds_every_element_to_every_target_once() {
    let (tree, root) =
        plant::<Program>(|b| b.program([b.decl("x", Some(b.num(1))), b.decl("y", Some(b.num(2)))]));
    assert_eq!(each(&tree[root], Decl::digits), [[1, -1, 2, -2]; 2]);
}

#[test]
fn the_tree_is_surveyed_once_and_values_are_computed_for_the_target_asked() {
    let (tree, root) = program(&["x", "y"], &["x", "y"]);
    let (decls, uses) = (each(&tree[root], |decl: &Decl| decl), each(&tree[root], |name: &Use| name));
    assert_eq!(decls[1].uses(), [uses[1]]);
    assert_eq!(runs(), ["when x", "for x", "when y", "for y", "value y"]);
    assert_eq!([decls[0].uses(), decls[1].uses()], [[uses[0]], [uses[1]]]);
    assert_eq!(runs(), ["value x"]);
}

#[test]
fn a_value_may_read_the_same_collection_on_another_node() {
    for first in 0..3 {
        let (tree, root) = plant::<Program>(|b| {
            b.program([b.decl("x", None), b.decl("y", Some(b.use_("x"))), b.decl("z", Some(b.use_("y")))])
        });
        tree[root].descendants::<Decl>().nth(first).unwrap().reach();
        assert_eq!(each(&tree[root], Decl::reach), [&["z", "y"][..], &["z"], &[]]);
    }
}

#[test]
fn only_contributors_below_the_nearest_root_are_seen() {
    let (tree, root) = plant::<Program>(|b| {
        let print = || b.print(b.use_("x"));
        b.program([print(), b.block([print(), b.repeat([b.decl("x", None), print(), b.block([print()])])])])
    });
    assert_eq!(each(&tree[root], Decl::local_uses), [&each(&tree[root], |name: &Use| name)[2..]]);
}

#[test]
fn a_contributor_in_nested_roots_counts_for_both_unless_it_names_its_target() {
    for first in 0..2 {
        let (tree, root) = plant::<Program>(|b| {
            b.program([b.print(b.num(0)), b.block([b.print(b.num(1)), b.repeat([b.print(b.num(2))])])])
        });
        let block = tree[root].descendants::<Block>().nth(first).unwrap();
        _ = (block.inside(), block.directly_inside());
        assert_eq!(each(&tree[root], Block::inside), [&[1, 2][..], &[2]]);
        assert_eq!(each(&tree[root], Block::directly_inside), [[1], [2]]);
    }
}

#[test]
fn each_root_of_a_grammar_with_several_has_a_survey_of_its_own() {
    let (mut tree, program) = program(&["x"], &["x", "x"]);
    let b = tree.build();
    let library: Id<Library> = tree.add_root(b.library([b.decl("x", Some(b.use_("x")))]));
    assert_eq!(each(&tree[library], |decl: &Decl| decl.uses().len()), [1]);
    assert_eq!(count(&runs(), "when x"), 1);
    assert_eq!(each(&tree[program], |decl: &Decl| decl.uses().len()), [2]);
    assert_eq!(count(&runs(), "when x"), 2);
}

#[test]
fn a_condition_that_reads_the_collection_it_feeds_is_a_cycle() {
    let (tree, root) =
        plant::<Program>(|b| b.program([b.decl("x", Some(b.use_("x"))), b.block([b.print(b.num(1))])]));
    let surveyed = chain(tree.eval(root, |program| each(program, Decl::echo)));
    assert_eq!(surveyed, ["Decl.echo on Decl at Program.stmts[0]", "survey for Decl.echo on Program"]);
    let walked = chain(tree.eval(root, |program| each(program, Block::echo)));
    assert_eq!(walked, ["Block.echo on Block at Program.stmts[1]"]);
}

#[test]
fn a_node_with_no_root_above_it_fails_with_the_collection_and_the_root_class() {
    let (tree, root) = plant::<Decl>(|b| b.decl("x", None));
    let errors = [tree.eval(root, Decl::local_uses), tree.eval(root, Decl::uses)].map(Result::unwrap_err);
    for (error, (name, class)) in errors.iter().zip([("Decl.local_uses", "Block"), ("Decl.uses", "Program")])
    {
        assert!(
            matches!(error, EvalError::NoRoot { at, root } if at.attribute == name && root.contains(class))
        );
        assert!(error.to_string().contains(name) && error.to_string().contains(class), "{error}");
    }
}

#[test]
fn a_collection_is_any_type_that_can_be_extended() {
    let (tree, root) = plant::<Program>(|b| b.program([b.decl("x", Some(b.add(b.num(1), b.hex(1))))]));
    assert_eq!(tree[root].exprs(), &HashSet::from_iter(each(&tree[root], |num: &Num| Expr::of(num))));
    assert_eq!(tree[root].values(), &BTreeSet::from([1]));
    assert_eq!(tree[root].by_name()["x"].name(), "x");
}
