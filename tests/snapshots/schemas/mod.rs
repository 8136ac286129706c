//! A stored snapshot, opened with its own grammar and with others.
//!
//! `version-1.snapshot` must keep opening. Neither it nor the grammar's classes may change.

use std::collections::HashMap;

use ag_runtime::{Id, Snapshot, SnapshotError, Tree};

mod original {
    ag_runtime::grammar!("nodes.ast", "pointer.ast", "remark.parseq", "stamp.parseq");
}

mod reordered {
    ag_runtime::grammar!("stamp.parseq", "remark.parseq", "pointer.ast", "nodes.ast");

    ag_runtime::aspect! {
        lazy syn ASTNode.size() -> usize = 1 + self.descendants::<Node>().count();

        interface Holder;
        Pair implements Holder;
        Root implements Holder;
        syn nta Holder.spare() -> &Node = self.build().pointer(None, None);
        rewrite Pair when self.weights().is_empty() to Node = ag_runtime::New::copy_of(self.left());
    }
}

mod retyped {
    ag_runtime::grammar!("nodes.ast", "retyped_pointer.ast", "remark.parseq", "stamp.parseq");
}

fn stored() -> Snapshot {
    Snapshot::from_bytes(include_bytes!("version-1.snapshot")).unwrap()
}

#[test]
fn freezing_still_gives_the_stored_bytes() {
    use original::*;

    let mut tree = Tree::<ASTNode>::new();
    let outside: Id<Node> = tree.add_root(tree.build().pointer(None, None));
    let (b, weights) = (tree.build(), HashMap::from([("b".into(), -1.5), ("a".into(), 0.0)]));
    let nodes = [b.pair(b.pointer(None, outside), true, weights)];
    let root: Id<Root> = tree.add_root(b.root("première", nodes, None, -300));
    let pointer = Id::of(tree[root].first_descendant::<Pointer>().unwrap());
    Pointer::set_inside(&mut tree, pointer, root);
    Root::set_stamp(&mut tree, root, 7);
    assert_eq!(tree[root].freeze(|_| Some("far".into())).unwrap(), stored());
}

#[test]
fn the_stored_snapshot_opens_with_other_aspects_and_another_order_of_files() {
    use reordered::*;

    let mut tree = Tree::<ASTNode>::new();
    let outside: Id<ASTNode> = tree.add_root(tree.build().pointer(None, None));
    let new = tree.materialize(&stored(), |_, symbol| (symbol == "far").then_some(outside)).unwrap();
    let root: Id<Root> = tree.add_root(new);
    let root = &tree[root];
    assert_eq!((root.name(), root.line(), root.stamp(), root.remark()), ("première", -300, 7, ""));
    let pair = root.nodes().at(0).cast::<Pair>().unwrap();
    assert_eq!((root.size(), pair.flag(), pair.weights()["b"]), (3, true, -1.5));
    let pointer = pair.left().cast::<Pointer>().unwrap();
    assert_eq!((pointer.inside(), pointer.outside()), (Some(root), tree[outside].cast()));
}

#[test]
fn a_snapshot_holds_the_tree_as_built_whatever_its_aspects_derive() {
    let (mut one, mut other) = (Tree::<original::ASTNode>::new(), Tree::<reordered::ASTNode>::new());
    let b = one.build();
    let plain: Id<original::Root> =
        one.add_root(b.root("", [b.pair(b.pointer(None, None), true, HashMap::new())], None, 0));
    let frozen = one[plain].freeze(|_| None).unwrap();
    let thawed = other.materialize(&frozen, |_, _| None).unwrap();
    let root: Id<reordered::Root> = other.add_root(thawed);
    assert_eq!([other[root].nodes().at(0), other[root].spare()].map(|it| it.class_name()), ["Pointer"; 2]);
    assert_eq!(other[root].freeze(|_| None).unwrap(), frozen);
}

#[test]
fn a_grammar_that_differs_in_one_type_is_another() {
    let result = Tree::new().materialize::<retyped::Root>(&stored(), |_, _| None);
    assert_eq!(result.unwrap_err(), SnapshotError::Schema);
}

#[test]
fn the_same_nodes_in_another_grammar_mean_something_else() {
    let (mut one, mut other) = (Tree::<original::ASTNode>::new(), Tree::<retyped::ASTNode>::new());
    let first: Id<original::Node> = one.add_root(one.build().pointer(None, None));
    let second: Id<retyped::Node> = other.add_root(other.build().pointer(None, None));
    assert!(!one[first].freeze(|_| None).unwrap().same_meaning(&other[second].freeze(|_| None).unwrap()));
}
