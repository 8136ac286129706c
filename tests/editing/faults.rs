//! Edits that are refused, or that a panic interrupts.

use crate::lang::*;
use crate::{Fault, Probe, panic_of};

#[test]
fn a_handle_of_another_tree_is_refused() {
    let ((mut tree, root), (mut other, foreign)) = (block_of("a"), block_of("b"));
    let error = TreeError::Foreign { class: "Block" };
    assert_eq!(tree.try_detach(foreign).unwrap_err(), error);
    assert_eq!(tree.try_delete::<Block>(other.build().block([])), Err(error.clone()));
    assert_eq!(panic_of(|| tree[foreign].class_name()), error.to_string());
    let list = other[foreign].stmts().id();
    assert!(matches!(
        Block::stmts_mut(&mut tree, root).try_insert_all(0, list),
        Err(TreeError::Foreign { .. })
    ));
    let own: New<Block> = tree.build().block([]);
    assert_eq!(panic_of(|| tree.move_from(&mut other, own)), error.to_string());
    assert_eq!((letters(&tree, root), letters(&other, foreign)), ("a".into(), "b".into()));
}

#[test]
fn a_node_cannot_be_put_below_itself() {
    let (mut tree, _) = plant::<Block>(|b| b.block([b.block([b.block([])])]));
    let ([outer, middle, inner], before) = (find::<Block, 3>(&tree), dump(&tree));
    let list = tree[outer].stmts().id();
    for into in [outer, middle, inner] {
        assert_eq!(Block::stmts_mut(&mut tree, into).try_insert_all(0, list), Err(TreeError::BelowItself));
    }
    let subtree = tree.detach(middle);
    assert_eq!(tree.try_replace(inner, subtree).unwrap_err(), TreeError::Detached { class: "Block" });
    let subtree = tree.recover(middle).unwrap();
    Block::stmts_mut(&mut tree, outer).push(subtree.upcast());
    assert_eq!(dump(&tree), before);
}

#[test]
fn a_second_handle_cannot_give_a_node_two_parents() {
    let (mut tree, root) = block_of("ab");
    let [a] = find::<Assign, 1>(&tree);
    assert_eq!(tree.recover(a).unwrap_err(), TreeError::Attached { class: "Assign" });
    let first = tree.detach(a);
    let [second, third, fourth, fifth] = [(); 4].map(|()| tree.recover(a.upcast::<Stmt>()).unwrap());
    let error = TreeError::Attached { class: "Stmt" };
    assert_eq!(Block::stmts_mut(&mut tree, root).try_splice(.., [first, second]).unwrap_err(), error);
    tree.add_root(third);
    assert_eq!(tree.try_delete(fourth), Err(error.clone()));
    assert_eq!(panic_of(|| tree.build().block::<Block>([fifth])), error.to_string());
    assert_eq!((&*letters(&tree, root), tree[a].parent()), ("b", None));
}

#[test]
fn a_component_refuses_the_wrong_class_or_number() {
    let (mut tree, _) = plant::<If>(|b| b.if_(b.num(0), b.case(b.num(1)), Some(b.block([]))));
    let ([cond, label], [block], before) = (find::<Num, 2>(&tree), find::<Block, 1>(&tree), dump(&tree));
    let misfit = TreeError::Misfit { found: "Not", class: "Case", component: "label", expected: "Num" };
    assert_eq!(tree.try_replace(label, tree.build().not(tree.build().num(2))).unwrap_err(), misfit);
    assert_eq!(tree.try_replace_with(label, |b, old| b.not(old)), Err(misfit));
    assert_eq!(
        tree.try_detach(cond).unwrap_err(),
        TreeError::Count { class: "If", component: "cond", count: 0 }
    );
    let error = tree.try_replace_by_many(block, assigns(tree.build(), "ab")).unwrap_err();
    assert_eq!(error, TreeError::Count { class: "If", component: "else_", count: 2 });
    assert_eq!(dump(&tree), before);
}

#[test]
fn a_range_must_be_within_the_list() {
    let (mut tree, root) = block_of("ab");
    let mut list = Block::stmts_mut(&mut tree, root);
    assert_eq!(list.try_splice(1..3, []).unwrap_err(), TreeError::Range { start: 1, end: 3, len: 2 });
    assert_eq!(list.try_splice(3.., []).unwrap_err(), TreeError::Range { start: 3, end: 2, len: 2 });
    assert!(panic_of(|| list.remove(usize::MAX)).ends_with("is not within a list of 2 elements"));
    assert_eq!(letters(&tree, root), "ab");
}

#[test]
fn only_a_part_of_the_subtree_can_be_extracted() {
    let (mut tree, _) = plant::<Add>(|b| b.add(b.num(1), b.num(2)));
    let ([left, right], before) = (find::<Num, 2>(&tree), dump(&tree));
    let message = panic_of(|| tree.replace_with(left, |b, old| old.extract(b, right)));
    assert_eq!((message, dump(&tree)), (TreeError::Outside { class: "Num" }.to_string(), before));
}

#[test]
fn a_panic_undoes_any_wrapping_and_hoisting() {
    let probe = Probe::default();
    let (mut tree, root) = plant::<Not>(|b| b.not(b.add(b.num(1), b.num(2))));
    let ([add], [num], before) = (find::<Add, 1>(&tree), find::<Num, 1>(&tree), dump(&tree));
    panic_of(|| {
        tree.replace_with(root, |b, old| {
            let inner = b.mul::<Expr>(old, b.held(probe.clone())).extract(b, add);
            let _outer: New<Expr> = b.mul(b.held(probe.clone()), inner.extract(b, num));
            panic!("stop")
        })
    });
    assert_eq!((dump(&tree), tree[add].constant(), probe.live()), (before, Some(3), 0));
    assert_eq!(tree[num].value(), 1);
}

#[test]
fn a_subtree_is_recovered_from_a_constructor_that_panicked() {
    let ((mut tree, root), other) = (block_of("ab"), Ast::new());
    let [a] = find::<Assign, 1>(&tree);
    let stmt = tree.detach(a);
    panic_of(|| tree.build().block::<Block>([stmt, other.build().block([])]));
    let stmt = tree.recover(a).unwrap();
    Block::stmts_mut(&mut tree, root).push(stmt.upcast());
    assert_eq!(letters(&tree, root), "ba");
}

#[test]
fn a_value_that_panics_as_it_is_dropped_stops_any_edit_before_it_writes() {
    type Edit = fn(&mut Ast, Id<Block>, Id<Assign>);
    let edits: [Edit; 7] = [
        |tree, _, id| drop(tree.detach(id)),
        |tree, _, id| Assign::set_name(tree, id, "x"),
        |tree, _, id| {
            let num = tree.build().num(1);
            Assign::set_value(tree, id, num);
        },
        |tree, root, _| drop(Block::stmts_mut(tree, root).remove(0)),
        |tree, root, _| Block::stmts_mut(tree, root).retain(|_| false),
        |tree, _, _| drop(tree.compact()),
        |tree, _, id| tree.replace_with(id, |b, old| b.block([old])),
    ];
    for edit in edits {
        let (mut tree, root) = block_of("ab");
        let ([id], before) = (find::<Assign, 1>(&tree), dump(&tree));
        tree[id].value().undroppable();
        assert_eq!(panic_of(|| edit(&mut tree, root, id)), "cannot drop");
        assert_eq!(tree.try_get(root).map(|root| root.stmts().len()), Ok(2));
        assert_eq!(dump(&tree), before);
    }
}

#[test]
fn a_token_that_panics_as_it_is_dropped_leaves_the_edit_made() {
    let probe = Probe::default();
    let (mut tree, root) = plant::<Not>(|b| {
        b.not(b.add(b.held(probe.clone()), b.add(b.held(probe.with(Fault::InDrop)), b.held(probe.clone()))))
    });
    let (held, num) = (find::<Held, 3>(&tree), tree.build().num(1));
    assert_eq!(panic_of(|| Not::set_expr(&mut tree, root, num)), "cannot drop");
    assert_eq!(dump(&tree), "Not\n  expr: Num { value: 1 }\n");
    assert!(held.iter().all(|&id| tree.try_get(id) == Err(TreeError::Stale { class: "Held" })));
    drop(tree);
    assert_eq!(probe.live(), 0);
}

#[test]
fn a_token_that_panics_as_it_is_cloned_leaves_the_original() {
    let probe = Probe::default();
    let (mut tree, root) = plant::<Add>(|b| b.add(b.held(probe.clone()), b.held(probe.with(Fault::InClone))));
    let before = dump(&tree);
    assert_eq!(panic_of(|| New::<Add>::copy_of(&tree[root])), "cannot clone");
    tree.compact();
    assert_eq!((dump(&tree), probe.live()), (before, 2));
}

#[test]
fn an_operation_names_the_trait_that_a_token_lacks() {
    let (mut tree, root) = plant::<Sealed>(|b| b.sealed(Opaque));
    let lacks = |needs| TreeError::Unsupported { class: "Sealed", token: "opaque", needs }.to_string();
    assert_eq!(panic_of(|| New::<Expr>::copy_of(&tree[root])), lacks("Clone"));
    assert_eq!(panic_of(|| tree[root].structural_eq(&tree[root])), lacks("PartialEq"));
    tree.compact();
    assert_eq!(dump(&tree), "Sealed { opaque: .. }\n");
}
