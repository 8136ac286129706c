//! Edits that are made.

use crate::Probe;
use crate::lang::*;

#[test]
fn a_constant_is_folded_and_the_result_wrapped() {
    let (mut tree, root) = plant::<Block>(|b| b.block([b.assign("x", b.add(b.num(1), b.num(2)))]));
    let [id] = find::<Add, 1>(&tree);
    if let Some(value) = tree[id].constant() {
        let old = tree.replace(id, tree.build().num(value));
        tree.delete(old);
    }
    let [id] = find::<Num, 1>(&tree);
    tree.replace_with(id, |b, old| b.not(old));
    let stmt = tree.build().assign("y", tree.build().use_("z", None));
    Block::stmts_mut(&mut tree, root).insert(0, stmt);
    let [id] = find::<Use, 1>(&tree);
    Use::set_name(&mut tree, id, "x");
    expect_test::expect![[r#"
        Block
          stmts[0]: Assign { name: "y" }
            value: Use { name: "x", decl: None }
          stmts[1]: Assign { name: "x" }
            value: Not
              expr: Num { value: 3 }
    "#]]
    .assert_eq(&dump(&tree));
}

#[test]
fn a_setter_deletes_the_old_child() {
    let probe = Probe::default();
    let (mut tree, id) = plant::<If>(|b| b.if_(b.held(probe.clone()), b.block([]), Some(b.case(b.num(1)))));
    let ([held], [case]) = (find::<Held, 1>(&tree), find::<Case, 1>(&tree));
    let cond = tree.build().num(7);
    If::set_cond(&mut tree, id, cond);
    If::set_else(&mut tree, id, None);
    assert_eq!((tree[id].cond().constant(), tree[id].else_(), probe.live()), (Some(7), None, 0));
    let _reusing: New<Held> = tree.build().held(probe.clone());
    assert_eq!(tree.try_get(held), Err(TreeError::Stale { class: "Held" }));
    assert_eq!(tree.try_get(case), Err(TreeError::Stale { class: "Case" }));
}

#[test]
fn a_list_is_edited_like_a_vector() {
    let (mut tree, root) = block_of("abc");
    let mut list = Block::stmts_mut(&mut tree, root);
    let b = list.build();
    let first = list.remove(0);
    list.push(first);
    list.insert(1, b.assign("d", b.num(0)));
    assert_eq!(list.view().iter().map(name).collect::<String>(), "bdca");
    let removed = list.splice(1..=2, assigns(b, "xyz"));
    list.splice(..0, removed);
    assert_eq!(letters(&tree, root), "dcbxyza");
}

#[test]
fn elements_are_filtered_and_replaced_in_one_pass() {
    let (mut tree, root) = block_of("abcd");
    let [a, _, c] = find::<Assign, 3>(&tree);
    let mut list = Block::stmts_mut(&mut tree, root);
    list.retain(|stmt| name(stmt) != "a");
    assert_eq!(
        list.replace_each(|b, stmt| (name(stmt) != "c").then(|| assigns(b, &name(stmt).repeat(2)))),
        2
    );
    assert_eq!(letters(&tree, root), "bbcdd");
    assert_eq!(
        (tree.try_get(a), tree[c].index_in_list()),
        (Err(TreeError::Stale { class: "Assign" }), Some(2))
    );
}

#[test]
fn sorting_is_stable() {
    let (mut tree, root) = block_of("bBaAb");
    Block::stmts_mut(&mut tree, root).sort_by_key(|stmt| name(stmt).to_lowercase());
    assert_eq!(letters(&tree, root), "aAbBb");
    Block::stmts_mut(&mut tree, root).sort_by(|x, y| name(y).to_lowercase().cmp(&name(x).to_lowercase()));
    assert_eq!(letters(&tree, root), "bBbaA");
}

#[test]
fn the_elements_of_one_list_move_to_another() {
    let (mut tree, _) = plant::<Block>(|b| b.block(["ab", "cd", "ef"].map(|it| b.block(assigns(b, it)))));
    let [_, one, two, three] = find::<Block, 4>(&tree);
    let (second, third) = (tree[two].stmts().id(), tree[three].stmts().id());
    Block::stmts_mut(&mut tree, one).append(second);
    Block::stmts_mut(&mut tree, one).try_insert_all(1, third).unwrap();
    assert_eq!([one, two, three].map(|block| letters(&tree, block)), ["aefbcd", "", ""]);
}

#[test]
fn an_element_or_a_root_is_replaced_by_many() {
    let (mut tree, root) = block_of("abc");
    let [_, middle] = find::<Assign, 2>(&tree);
    let old = tree.replace_by_many(middle, assigns(tree.build(), "xy"));
    assert_eq!(letters(&tree, root), "axyc");
    let block = tree.replace_by_many(root, [old, tree.build().case(tree.build().num(1))]);
    tree.add_root(block);
    assert_eq!(Vec::from_iter(tree.roots().map(|root| root.class_name())), ["Assign", "Case", "Block"]);
}

#[test]
fn a_moved_subtree_keeps_its_ids_and_inherits_from_its_new_place() {
    let (mut tree, _) =
        plant::<Program>(|b| b.program(["f", "g"].map(|it| b.func(it, 1, b.block(assigns(b, it)), None))));
    let ([assign], [num], [_, body]) =
        (find::<Assign, 1>(&tree), find::<Num, 1>(&tree), find::<Block, 2>(&tree));
    assert_eq!(tree[num].owner(), "f");
    let stmt = tree.detach(assign);
    assert_eq!(tree.try_get(num), Err(TreeError::Detached { class: "Num" }));
    Block::stmts_mut(&mut tree, body).push(stmt);
    assert_eq!((tree[num].owner(), &*letters(&tree, body)), ("g", "gf"));
}

#[test]
fn hoisting_keeps_one_part_and_deletes_the_rest() {
    let probe = Probe::default();
    let (mut tree, root) = plant::<Not>(|b| b.not(b.add(b.held(probe.clone()), b.not(b.num(1)))));
    let ([add], [child]) = (find::<Add, 1>(&tree), find::<Num, 1>(&tree));
    tree.replace_with(add, |b, old| old.extract(b, child));
    assert_eq!((tree[root].expr(), probe.live()), (Expr::of(&tree[child]), 0));
    assert_eq!(tree.try_get(add), Err(TreeError::Stale { class: "Add" }));
}

#[test]
fn handles_are_converted_by_their_class() {
    let (mut tree, root) = block_of("");
    assert_eq!((root.upcast::<Stmt>().cast::<Block>(), root.cast::<If>()), (Some(root), None));
    let block = tree.detach(root).cast::<If>().unwrap_err().cast::<Block>().unwrap();
    assert_eq!(format!("{block:?}"), "New<Block>");
    assert_eq!(tree.add_root(block.upcast::<Jump>()), root.upcast());
}

#[test]
fn a_dropped_subtree_stays_until_compaction() {
    let probe = Probe::default();
    let (mut tree, root) = plant::<Not>(|b| b.not(b.held(probe.clone())));
    let [held] = find::<Held, 1>(&tree);
    drop(tree.replace(held, tree.build().num(1)));
    let bytes = tree.node_bytes();
    assert_eq!(probe.live(), 1);
    let ids = tree.compact();
    assert_eq!((probe.live(), ids.get(held)), (0, None));
    assert!(tree.node_bytes() < bytes);
    assert_eq!(tree.try_get(root), Err(TreeError::Foreign { class: "Not" }));
    assert_eq!(tree[ids.get(root).unwrap()].expr().constant(), Some(1));
}

#[test]
fn an_id_stays_stale_however_often_its_memory_is_reused() {
    let (mut tree, root) = plant::<Not>(|b| b.not(b.num(0)));
    let [first] = find::<Num, 1>(&tree);
    for value in 0..40_000 {
        let num = tree.build().num(value);
        Not::set_expr(&mut tree, root, num);
        assert_eq!(tree.try_get(first), Err(TreeError::Stale { class: "Num" }));
    }
}

#[test]
fn clearing_the_caches_drops_their_values() {
    let (mut tree, root) = plant::<Num>(|b| b.num(0));
    let probe = Probe { clones: tree[root].undroppable().clones.clone(), fault: None };
    assert_eq!(probe.live(), 1);
    assert_eq!(crate::panic_of(|| tree.clear_caches()), "cannot drop");
    assert_eq!(probe.live(), 0);
}
