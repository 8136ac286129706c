//! Edits, copies and snapshots work on the tree as built.

use ag_runtime::{Id, New, Tree, TreeError};

use super::ast::*;
use super::{program, shown, sum};
use crate::probe::{Tracked, alive, panic_of};

fn first(tree: &Tree<ASTNode>, root: Id<Program>) -> Id<Expr> {
    Id::of(tree[root].exprs().at(0))
}

#[test]
fn as_built_leads_from_a_result_to_its_first_original_and_from_below_it_nowhere() {
    let (tree, root) = program(|b| [b.count(9), b.paren(b.group([b.decl("x")])), b.decl("y")]);
    let [count, group, plain] = [0, 1, 2].map(|at| tree[root].exprs().at(at));
    assert_eq!(format!("{:?}", count.as_built().unwrap()), "Count { value: 9 } at Program.exprs[0]");
    assert_eq!(group.as_built().unwrap().class_name(), "Paren");
    assert_eq!(group.first_child::<Decl>().unwrap().as_built(), None);
    assert_eq!(plain.as_built(), Some(ASTNode::of(plain)));
}

#[test]
fn an_edit_of_the_original_is_rewritten_afresh() {
    let (mut tree, root) = program(|b| [sum(b, 1, 2)]);
    let result = first(&tree, root);
    let original = Id::of(tree[result].as_built().unwrap().cast::<Add>().unwrap());
    let new = tree.build().num(10);
    Add::set_left(&mut tree, original, new);
    assert_eq!(shown(&tree[root]), ["Num { value: 12 }"]);
    assert_eq!(tree.try_get(result), Err(TreeError::Stale { class: "Expr" }));
}

#[test]
fn a_rewrite_is_undone_when_its_condition_no_longer_holds() {
    let (mut tree, root) = program(|b| [b.name("x"), b.decl("x")]);
    assert!(tree[root].exprs().at(0).is::<Use>());
    Program::exprs_mut(&mut tree, root).retain(|it| !it.is::<Decl>());
    assert_eq!(shown(&tree[root]), ["Name { name: \"x\" }"]);
}

#[test]
fn replacing_wrapping_or_detaching_a_result_works_on_its_original() {
    let (mut tree, root) = program(|b| [sum(b, 1, 2), b.count(9), b.pick(1)]);
    let old = tree.replace(first(&tree, root), tree.build().decl("x"));
    assert!(old.cast::<Add>().is_ok());
    let old = tree.detach(Id::of(tree[root].exprs().at(2)));
    assert!(old.cast::<Pick>().is_ok());
    tree.replace_with(Id::of(tree[root].exprs().at(1)), |b, old| b.group([old]));
    let inner = tree[root].first_descendant::<Count>().unwrap();
    assert_eq!((inner.value(), inner.as_built().unwrap().cast().map(Count::value)), (5, Some(9)));
    assert_eq!(tree.validate(), Ok(()));
}

#[test]
fn a_setter_refuses_a_result_and_every_edit_what_is_below_one() {
    let (mut tree, root) = program(|b| [sum(b, 1, 2), b.paren(b.group([b.decl("x")]))]);
    let (result, below) =
        (first(&tree, root).cast::<Num>().unwrap(), tree[root].first_descendant::<Decl>().unwrap());
    let (below, derived) = (Id::of(below), |class| TreeError::Derived { class });
    assert_eq!(panic_of(|| Num::set_value(&mut tree, result, 0)), derived("Num").to_string());
    assert_eq!(tree.try_detach(below).unwrap_err(), derived("Decl"));
    assert_eq!((tree[result].value(), tree[below].name()), (3, "x"));
}

#[test]
fn a_copy_is_of_the_tree_as_built_and_is_rewritten_where_it_is_put() {
    let (mut tree, root) = program(|b| [b.group([b.name("x"), sum(b, 1, 2)]), b.decl("x")]);
    assert_eq!(shown(tree[root].exprs().at(0)), ["Use { name: \"x\" }", "Num { value: 3 }"]);
    let other: Id<Program> =
        tree.add_root(tree.build().program([New::copy_of(tree[root].exprs().at(0))], None));
    assert_eq!(shown(tree[other].exprs().at(0)), ["Name { name: \"x\" }", "Num { value: 3 }"]);
}

#[test]
fn a_reference_leads_to_the_node_that_it_was_given() {
    let (tree, root) = program(|b| {
        let target = sum(b, 1, 2);
        [b.link(target.id(b)), target]
    });
    let target = tree[root].first_child::<Link>().unwrap().target();
    assert_eq!(target.map(ASTNode::of), Some(tree[root].exprs().at(1).as_built().unwrap()));
}

#[test]
fn each_token_of_each_step_is_dropped_once() {
    let (mut tree, root) = program(|b| [b.owner(Tracked::new(3))]);
    first(&tree, root);
    assert_eq!(alive(), 4);
    let root = tree.compact().get(root).unwrap();
    assert_eq!(alive(), 1);
    let old = tree.replace(first(&tree, root), tree.build().owner(Tracked::new(2)));
    tree.delete(old);
    first(&tree, root);
    assert_eq!(alive(), 3);
    drop(tree);
    assert_eq!(alive(), 0);
}

#[test]
fn memory_stays_flat_over_many_edits() {
    let (mut tree, root) =
        program(|b| [b.decl("a"), b.name("b"), b.guarded("b", "a"), b.paren(sum(b, 1, 2))]);
    let mut bytes_after = |edits: u32| {
        for edit in 0..edits {
            let b = tree.build();
            let new = if edit % 2 == 0 { b.count(9) } else { b.decl("a") };
            let old = tree.replace(first(&tree, root), new);
            tree.delete(old);
            tree[root].numbers();
        }
        tree.node_bytes()
    };
    assert_eq!(bytes_after(100), bytes_after(2000));
}
