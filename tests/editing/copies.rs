//! References, copies and structural comparison.

use std::hash::{DefaultHasher, Hasher};

use crate::lang::*;

/// A block with an assignment, and references to `outer` and to it in each kind of token.
fn referring(b: Builder<'_>, outer: Id<Assign>) -> New<Block> {
    let inner: New<Assign> = b.assign("inner", b.num(0));
    let (id, mut stmts) = (inner.id(b), vec![inner.upcast()]);
    for target in [id, outer] {
        let stmt = target.upcast();
        let hidden = b.add(b.goto(vec![stmt], [("key".to_owned(), stmt)].into()), b.own(Pointer(stmt)));
        stmts.push(b.assign("user", b.add(b.use_("x", target), hidden)));
    }
    b.block(stmts)
}

fn sample() -> (Ast, Id<Block>, [Option<Id<Stmt>>; 2]) {
    let (mut tree, outer) = plant::<Assign>(|b| b.assign("outer", b.num(0)));
    let block = tree.add_root(referring(tree.build(), outer));
    let targets = [first(&tree, block), Some(outer.upcast())];
    (tree, block, targets)
}

fn first(tree: &Ast, block: Id<Block>) -> Option<Id<Stmt>> {
    tree[block].stmts().first().map(Id::of)
}

/// Where the references of a `referring` block lead, on which all kinds of token must agree.
#[track_caller]
fn targets(tree: &Ast, block: Id<Block>) -> Vec<Option<Id<Stmt>>> {
    let block = &tree[block];
    let follow = |id| block.follow(id).map(Id::of);
    let plain: Vec<_> =
        block.descendants::<Use>().map(|it| it.decl().map(|it| Id::of(it).upcast())).collect();
    assert_eq!(plain, Vec::from_iter(block.descendants::<Goto>().map(|it| follow(it.targets()[0]))));
    assert_eq!(plain, Vec::from_iter(block.descendants::<Goto>().map(|it| follow(it.named()["key"]))));
    assert_eq!(plain, Vec::from_iter(block.descendants::<Own>().map(|it| follow(it.pointer().0))));
    plain
}

#[test]
fn a_target_is_not_a_child_and_inherits_nothing_through_a_reference() {
    let (mut tree, f) = plant::<Func>(|b| b.func("f", 1, b.block(assigns(b, "a")), None));
    let ([decl], b) = (find::<Assign, 1>(&tree), tree.build());
    let g: Id<Func> = tree.add_root(b.func("g", 2, b.block([]), Some(b.use_("a", decl))));
    let target = tree[g].first_descendant::<Use>().unwrap().decl().unwrap();
    assert_eq!((target.first_ancestor(), target.value().owner()), (Some(&tree[f]), "f"));
    assert_eq!(tree[g].first_descendant::<Assign>(), None);
}

#[test]
fn a_reference_follows_its_target_out_of_the_tree_and_back() {
    let (mut tree, block, [inner, outer]) = sample();
    let [_, user] = find::<Use, 2>(&tree);
    let away = tree.detach(outer.unwrap());
    assert_eq!((targets(&tree, block), tree[user].is_bound()), (vec![inner, None], false));
    let node = "Use at Block.stmts[2].value.left".into();
    assert_eq!(tree.validate(), Err(TreeError::Dangling { node, token: "decl" }));
    tree.add_root(away);
    assert_eq!((targets(&tree, block), tree[user].is_bound()), (vec![inner, outer], true));
    let away = tree.detach(outer.unwrap());
    tree.delete(away);
    tree.add_root::<Assign>(tree.build().assign("successor", tree.build().num(0)));
    assert_eq!(targets(&tree, block), [inner, None]);
}

#[test]
fn validation_finds_a_lost_reference_in_any_token() {
    let (_, lost) = plant::<Stmt>(|b| b.block([]));
    let (tree, _) = plant::<Own>(|b| b.own(Pointer(lost)));
    assert_eq!(tree.validate(), Err(TreeError::Dangling { node: "Own".into(), token: "pointer" }));
    let (mut tree, id) = plant::<Goto>(|b| b.goto(vec![], [].into()));
    assert_eq!(tree.validate(), Ok(()));
    Goto::targets_mut(&mut tree, id).push(lost);
    assert_eq!(tree.validate(), Err(TreeError::Dangling { node: "Goto".into(), token: "targets" }));
}

#[test]
fn a_plain_copy_refers_to_the_originals() {
    let (mut tree, block, original) = sample();
    let copy: Id<Block> = tree.add_root(New::copy_of(&tree[block]));
    assert_eq!(targets(&tree, copy), original);
    assert!(tree[copy].structural_eq(&tree[block]));
}

#[test]
fn a_copy_with_references_refers_to_itself() {
    let (mut tree, block, original) = sample();
    let copy: Id<Block> = tree.add_root(New::copy_with_refs(&tree[block]));
    assert_eq!(targets(&tree, copy), [first(&tree, copy), original[1]]);
    assert_eq!(targets(&tree, block), original);
    assert!(!tree[copy].structural_eq(&tree[block]));
}

#[test]
fn in_another_tree_only_inner_references_remain() {
    let ((mut tree, block, _), mut other) = (sample(), Ast::new());
    let copy: Id<Block> = other.add_root(other.copy_from(&tree[block]));
    let stmt = tree.detach(block);
    let moved = other.add_root(other.move_from(&mut tree, stmt)).cast().unwrap();
    for block in [copy, moved] {
        assert_eq!(targets(&other, block), [first(&other, block), None]);
    }
    assert_eq!(tree.try_get(block), Err(TreeError::Stale { class: "Block" }));
}

#[test]
fn compaction_repairs_every_reference() {
    let (mut tree, block, original) = sample();
    let ids = tree.compact();
    assert_eq!(targets(&tree, ids.get(block).unwrap()), original.map(|id| Some(ids.get(id?).unwrap())));
}

#[test]
fn a_copy_has_no_parent_and_no_cached_values() {
    let (mut tree, f) = plant::<Func>(|b| b.func("f", 1, b.block(assigns(b, "a")), None));
    let ([num], b) = (find::<Num, 1>(&tree), tree.build());
    assert_eq!(tree[num].owner(), "f");
    let g: Id<Func> = tree.add_root(b.func("g", 1, New::copy_of(tree[f].body()), None));
    let alone: Id<Num> = tree.add_root(New::copy_of(&tree[num]));
    assert_eq!(tree[g].first_descendant::<Num>().unwrap().owner(), "g");
    assert_eq!((tree[num].owner(), tree[alone].parent()), ("f", None));
}

/// Whether two roots are equal. Their hashes must say the same.
#[track_caller]
fn are_alike<T: Class<Grammar = ASTNode>>(one: (Ast, Id<T>), other: (Ast, Id<T>)) -> bool {
    let roots = [&one, &other].map(|(tree, _)| tree.roots().next().unwrap());
    let hashes = roots.map(|root| {
        let mut hasher = DefaultHasher::new();
        root.structural_hash(&mut hasher);
        hasher.finish()
    });
    assert_eq!(roots[0].structural_eq(roots[1]), hashes[0] == hashes[1]);
    hashes[0] == hashes[1]
}

#[test]
fn equality_skips_ignored_components_and_fields() {
    let (mut tree, id) = plant::<Func>(|b| b.func("f", 1, b.block(assigns(b, "a")), Some(b.num(1))));
    Func::flags_mut(&mut tree, id).push(1);
    assert!(are_alike((tree, id), plant(|b| b.func("f", 2, b.block(assigns(b, "a")), None))));
}

#[test]
fn equality_sees_classes_shapes_and_tokens() {
    assert!(!are_alike(block_of("ab"), block_of("ac")));
    assert!(!are_alike(block_of("ab"), block_of("abc")));
    assert!(!are_alike::<Expr>(plant(|b| b.add(b.num(1), b.num(2))), plant(|b| b.mul(b.num(1), b.num(2)))));
    let nested = plant::<Block>(|b| b.block([b.block([b.block([])])]));
    assert!(!are_alike(nested, plant(|b| b.block([b.block([]), b.block([])]))));
}

#[test]
fn floats_are_compared_by_their_bits() {
    assert!(are_alike::<Real>(plant(|b| b.real(f64::NAN)), plant(|b| b.real(f64::NAN))));
    assert!(!are_alike::<Real>(plant(|b| b.real(0.0)), plant(|b| b.real(-0.0))));
}
