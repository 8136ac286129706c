//! Freezing and materialising.

use ag_runtime::reflect::CodecError;
use ag_runtime::{Id, Snapshot, SnapshotError, Tree, TreeError};
use fastrand::Rng;

use crate::lang::*;
use crate::random::{add_subtree, context, describe, resolve, symbol};

fn thaw(tree: &mut Tree<ASTNode>, snapshot: &Snapshot) -> Id<Item> {
    let new = tree.materialize(snapshot, resolve).unwrap();
    tree.add_root(new)
}

/// A group with two links to the first leaf of a [`context`].
fn links_outside() -> (Tree<ASTNode>, Id<Item>) {
    let mut tree = context();
    let (b, leaf) = (tree.build(), resolve(&tree, "0").unwrap().cast::<Item>());
    let root = tree.add_root(b.group("g", [b.link(leaf, leaf), b.link(leaf, None)], None, None));
    (tree, root)
}

#[test]
fn random_subtrees_come_back_in_the_same_tree_and_in_another() {
    let mut other = context();
    for seed in 0..200 {
        let mut tree = context();
        let root = add_subtree(&mut tree, &mut Rng::with_seed(seed));
        let (expected, snapshot) = (describe(&tree[root]), tree[root].freeze(symbol).unwrap());
        for tree in [&mut tree, &mut other] {
            let copy = thaw(tree, &snapshot);
            assert_eq!(describe(&tree[copy]), expected, "seed {seed}");
            assert_eq!((tree[copy].size(), tree.validate()), (expected.len(), Ok(())), "seed {seed}");
            assert_eq!(tree[copy].freeze(symbol).unwrap(), snapshot, "seed {seed}");
            // The next round then reuses its records.
            let copy = tree.detach(copy);
            tree.delete(copy);
        }
    }
}

#[test]
fn extreme_scalars_keep_their_bits() {
    let mut tree = Tree::new();
    for real in [-0.0, f64::NAN, f64::INFINITY] {
        let copy = thaw(&mut tree, &frozen(|b| b.scalars(true, char::MAX, real, u128::MAX, i64::MIN, "")));
        let it = tree[copy].cast::<Scalars>().unwrap();
        let found = (it.letter(), it.real().to_bits(), it.wide(), it.low());
        assert_eq!(found, (char::MAX, real.to_bits(), u128::MAX, i64::MIN));
    }
}

#[test]
fn each_symbol_is_asked_for_and_resolved_once() {
    let ((mut tree, root), mut calls) = (links_outside(), 0);
    let snapshot = tree[root].freeze(|node| symbol(node).inspect(|_| calls += 1)).unwrap();
    let copy =
        tree.materialize::<Group>(&snapshot, |tree, name| resolve(tree, name).inspect(|_| calls += 10));
    assert_eq!((copy.is_ok(), calls), (true, 11));
}

#[test]
fn a_target_without_a_symbol_is_reported_with_its_reference() {
    let (tree, root) = links_outside();
    let Err(SnapshotError::Unnamed { node, token }) = tree[root].freeze(|_| None) else { panic!() };
    assert!(node.contains("Link") && token == "target", "{node} {token}");
}

#[test]
fn a_symbol_must_resolve_to_a_node_that_fits() {
    let (mut tree, root) = links_outside();
    let (snapshot, foreign) = (tree[root].freeze(symbol).unwrap(), resolve(&context(), "0"));
    let alias: Id<ASTNode> = tree.add_root(tree.build().alias(None));
    let [none, foreign, misfit] =
        [None, foreign, Some(alias)].map(|id| tree.materialize::<Item>(&snapshot, |_, _| id).unwrap_err());
    assert_eq!(none, SnapshotError::Unresolved("0".into()));
    assert!(matches!(foreign, SnapshotError::Codec(CodecError::Tree(TreeError::Foreign { .. }))));
    assert!(matches!(misfit, SnapshotError::Codec(CodecError::Token { token: "target", .. })));
}

#[test]
fn the_root_must_be_of_the_class_asked_for() {
    let error = context().materialize::<Pointer>(&frozen(|b| b.leaf(1, 0)), resolve).unwrap_err();
    assert_eq!(error.to_string(), "the snapshot holds a Leaf, which is not a Pointer");
}

#[test]
fn a_reference_that_lost_its_target_is_frozen_as_not_set() {
    let (mut tree, root) = links_outside();
    let unset = frozen(|b| b.group("g", [b.link(None, None), b.link(None, None)], None, None));
    let leaf = tree.detach(resolve(&tree, "0").unwrap());
    assert_eq!(tree[root].freeze(symbol).unwrap(), unset);
    tree.delete(leaf);
    assert_eq!(tree[root].freeze(symbol).unwrap(), unset);
}

#[test]
fn a_lost_reference_in_a_container_stays_lost() {
    let snapshot = frozen(|b| b.custom(Shape::At(b.leaf::<Item>(1, 0).id(b))));
    let mut tree = context();
    thaw(&mut tree, &snapshot);
    assert!(matches!(tree.validate(), Err(TreeError::Dangling { token: "shape", .. })));
}

#[test]
fn a_value_may_nest_128_deep() {
    let nested = |depth| (1..depth).fold(Shape::Many(Vec::new()), |inner, _| Shape::Many(vec![inner]));
    let mut tree = context();
    let copy = thaw(&mut tree, &frozen(|b| b.custom(nested(128)))).cast::<Custom>().unwrap();
    assert_eq!(*tree[copy].shape(), nested(128));
    Custom::set_shape(&mut tree, copy, nested(129));
    assert_eq!(tree[copy].freeze(symbol), Err(SnapshotError::TooDeep));
}

#[test]
fn a_snapshot_goes_through_serde() {
    let (tree, root) = links_outside();
    let snapshot = tree[root].freeze(symbol).unwrap();
    let json = serde_json::to_string(&snapshot).unwrap();
    assert_eq!(serde_json::from_str::<Snapshot>(&json).unwrap(), snapshot);
    assert_eq!(serde_json::from_reader::<_, Snapshot>(json.as_bytes()).unwrap(), snapshot);
    let bytes = postcard::to_extend(&snapshot, Vec::new()).unwrap();
    assert_eq!(postcard::from_bytes::<Snapshot>(&bytes).unwrap(), snapshot);
    let error = serde_json::from_str::<Snapshot>(&json.replace(']', ",0]")).unwrap_err();
    assert!(error.to_string().contains("truncated or damaged"), "{error}");
}
