//! Modification counts.

use crate::lang::*;

/// Functions `f` and `g`, each with a comment and an assignment in a block in its body.
fn sample() -> Ast {
    let func = |b: Builder<'_>, it| b.func(it, 1, b.block([b.block(assigns(b, it))]), Some(b.num(0)));
    plant::<Program>(|b| b.program([func(b, "f"), func(b, "g")])).0
}

/// The semantic and the source count of each function.
fn counts(tree: &Ast) -> [(u32, u32); 2] {
    find::<Func, 2>(tree).map(|id| {
        let (semantic, source) =
            (tree[id].semantic_modification_count(), tree[id].source_modification_count());
        assert_eq!(tree[id].modification_count(), semantic + source);
        (semantic, source)
    })
}

fn block_counts(tree: &Ast) -> [u32; 4] {
    find::<Block, 4>(tree).map(|id| tree[id].modification_count())
}

#[test]
fn an_edit_counts_once_in_each_counting_node_above_it() {
    let mut tree = sample();
    let ([num], [body]) = (find::<Num, 1>(&tree), find::<Block, 1>(&tree));
    tree.replace_with(num, |b, old| b.not(old));
    let stmts = assigns(tree.build(), "abc");
    Block::stmts_mut(&mut tree, body).splice(1.., stmts);
    assert_eq!((counts(&tree), block_counts(&tree)), ([(2, 0), (0, 0)], [2, 1, 0, 0]));
}

#[test]
fn an_edit_at_or_below_source_information_counts_apart() {
    let mut tree = sample();
    let ([f], [_, doc]) = (find::<Func, 1>(&tree), find::<Num, 2>(&tree));
    Func::set_line(&mut tree, f, 2);
    Num::set_value(&mut tree, doc, 1);
    Func::set_doc(&mut tree, f, None);
    Func::set_name(&mut tree, f, "h");
    assert_eq!(counts(&tree), [(1, 3), (0, 0)]);
}

#[test]
fn lending_a_container_counts_once() {
    let mut tree = sample();
    let [f] = find::<Func, 1>(&tree);
    Func::flags_mut(&mut tree, f).extend([1, 2]);
    assert_eq!((counts(&tree), tree[f].flags()), ([(1, 0), (0, 0)], &[1, 2][..]));
}

#[test]
fn a_move_counts_at_both_ends_and_not_in_what_is_moved() {
    let mut tree = sample();
    let [from, moved, to, inner] = find::<Block, 4>(&tree);
    let list = tree[from].stmts().id();
    Block::stmts_mut(&mut tree, inner).append(list);
    let stmt = tree.detach(moved);
    Block::stmts_mut(&mut tree, from).push(stmt);
    assert_eq!([from, moved, to, inner].map(|id| tree[id].modification_count()), [2, 0, 2, 2]);
}

#[test]
fn a_copy_starts_at_zero_and_compaction_keeps_the_counts() {
    let mut tree = sample();
    let ([f, g], [num]) = (find::<Func, 2>(&tree), find::<Num, 1>(&tree));
    Num::set_value(&mut tree, num, 1);
    let old = tree.replace(g, New::copy_of(&tree[f]));
    tree.delete(old);
    tree.compact();
    assert_eq!((counts(&tree), block_counts(&tree)), ([(1, 0), (0, 0)], [1, 1, 0, 0]));
}
