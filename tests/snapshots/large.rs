//! Size costs no stack.

use ag_runtime::{Id, New, Tree};

use crate::lang::*;

const NODES: usize = 1_000_000;

/// `build` puts about a million nodes around a link to the leaf that it is given.
fn check(build: fn(Builder<'_>, New<Item>) -> New<Item>) {
    let round_trip = move || {
        let snapshot = frozen(|b| {
            let leaf: New<Item> = b.leaf(7, 0);
            b.group("g", [build(b, b.link(leaf.id(b), None)), leaf], None, None)
        });
        let mut tree = Tree::<ASTNode>::new();
        let new = tree.materialize(&snapshot, |_, _| None).unwrap();
        let root: Id<Group> = tree.add_root(new);
        assert!(tree[root].descendants::<Item>().count() > NODES);
        assert_eq!(tree[root].first_descendant::<Link>().unwrap().target(), tree[root].items().last());
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(round_trip).unwrap().join().unwrap();
}

#[test]
fn a_subtree_may_be_a_million_deep() {
    check(|b, link| (0..NODES).fold(link, |inner, _| b.wrap(inner, None)));
}

#[test]
fn a_list_may_be_a_million_long() {
    check(|b, link| b.group("long", (0..NODES).map(|_| b.leaf(0, 0)), Some(link), None));
}
