//! Taking one node apart, and building one from data.

use ag_runtime::reflect::{CodecError, NodeData, Part};
use ag_runtime::{Datum, Id, New, Tree, TreeError};
use fastrand::Rng;

use crate::lang::*;
use crate::random;

type NewPart = Part<New<ASTNode>>;

fn data<const N: usize>(class: &str, parts: [(&str, NewPart); N]) -> NodeData<New<ASTNode>> {
    NodeData { class: class.into(), parts: parts.map(|(name, part)| (name.into(), part)).into() }
}

fn int(value: i128) -> NewPart {
    Part::Token(Datum::Int(value))
}

fn wrap(inner: Vec<New<ASTNode>>, owner: Datum) -> NodeData<New<ASTNode>> {
    data("Wrap", [("inner", Part::Children(inner)), ("owner", Part::Token(owner))])
}

/// The tree must still work after it refuses.
fn refusal(make: impl FnOnce(&Tree<ASTNode>) -> NodeData<New<ASTNode>>) -> CodecError {
    let mut tree = random::context();
    let error = tree.decode(make(&tree)).unwrap_err();
    tree.compact();
    assert_eq!((tree.validate(), tree.roots().count()), (Ok(()), 3));
    error
}

fn rebuild(tree: &mut Tree<ASTNode>, id: Id<ASTNode>) -> New<ASTNode> {
    let NodeData { class, parts } = tree[id].encode().unwrap();
    let parts = parts.into_iter().map(|(name, part)| (name, map(part, Id::of))).collect::<Vec<_>>();
    let parts = parts.into_iter().map(|(name, part)| (name, map(part, |id| rebuild(tree, id)))).collect();
    tree.decode(NodeData { class, parts }).unwrap()
}

fn map<A, B>(part: Part<A>, change: impl FnMut(A) -> B) -> Part<B> {
    match part {
        Part::Children(children) => Part::Children(children.into_iter().map(change).collect()),
        Part::Token(datum) => Part::Token(datum),
    }
}

#[test]
fn encoding_gives_each_component_and_goes_no_deeper() {
    let (mut tree, root) = grown::<Group>(|b| b.group("g", [b.wrap(b.leaf(1, 0), None)], None, None));
    let id = Id::of(tree[root].first_child::<Wrap>().unwrap());
    Wrap::set_owner(&mut tree, id, root);
    let parts = vec![
        ("inner".into(), Part::Children(vec![ASTNode::of(tree[id].inner())])),
        ("owner".into(), Part::Token(Datum::Node(root.erase()))),
    ];
    assert_eq!(tree[id].encode(), Ok(NodeData { class: "Wrap".into(), parts }));
}

#[test]
fn decoding_what_was_encoded_gives_an_equal_subtree() {
    for seed in 0..30 {
        let mut tree = random::context();
        let root = random::add_subtree(&mut tree, &mut Rng::with_seed(seed));
        let copy = rebuild(&mut tree, root.upcast());
        let copy = tree.add_root(copy).cast::<Item>().unwrap();
        assert!(tree[root].structural_eq(&tree[copy]), "seed {seed}");
        assert_eq!((tree[copy].size(), tree.validate()), (tree[root].size(), Ok(())));
    }
}

#[test]
fn an_unknown_or_abstract_class_is_refused() {
    for class in ["Twig", "Item", "Pointer", "ASTNode"] {
        assert_eq!(refusal(|_| data(class, [])), CodecError::Class(class.into()));
    }
}

#[test]
fn parts_that_are_not_the_components_are_refused() {
    let wrong = [
        data("Leaf", [("number", int(1))]),
        data("Leaf", [("line", int(1)), ("number", int(1))]),
        data("Leaf", [("number", int(1)), ("line", Part::Children(Vec::new()))]),
        data("Leaf", [("number", int(1)), ("line", int(1)), ("line", int(1))]),
    ];
    for data in wrong {
        assert_eq!(refusal(|_| data), CodecError::Parts { class: "Leaf", expected: vec!["number", "line"] });
    }
}

#[test]
fn a_datum_of_another_type_is_refused() {
    for line in [int(-1), int(1 << 32), Part::Token(Datum::Text("1".into())), Part::Token(Datum::None)] {
        let error = refusal(|_| data("Leaf", [("number", int(1)), ("line", line)]));
        assert_eq!(error.to_string(), "the value for `Leaf.line` is not a `u32`");
    }
}

#[test]
fn a_reference_to_another_class_is_refused() {
    let leaf = |tree: &Tree<ASTNode>| Datum::Node(Id::of(tree.roots().next().unwrap()).erase());
    let error = refusal(|tree| wrap(vec![tree.build().leaf(1, 0)], leaf(tree)));
    assert_eq!(error, CodecError::Token { class: "Wrap", token: "owner", ty: "&Group" });
}

#[test]
fn children_that_do_not_fit_are_refused() {
    for count in [0, 2] {
        let error = refusal(|tree| wrap((0..count).map(|_| tree.build().leaf(1, 0)).collect(), Datum::None));
        assert_eq!(error, TreeError::Count { class: "Wrap", component: "inner", count }.into());
    }
    let misfit = refusal(|tree| wrap(vec![tree.build().alias(None)], Datum::None));
    assert!(matches!(misfit, CodecError::Tree(TreeError::Misfit { found: "Alias", expected: "Item", .. })));
    let other = Tree::<ASTNode>::new();
    let foreign = refusal(|_| wrap(vec![other.build().leaf(1, 0)], Datum::None));
    assert!(matches!(foreign, CodecError::Tree(TreeError::Foreign { .. })));
}

#[test]
fn a_type_that_is_no_token_is_refused_by_name() {
    let lacking = TreeError::Unsupported { class: "Sealed", token: "secret", needs: "ag_runtime::Token" };
    let name = Part::Token(Datum::Text("long enough to be on the heap".into()));
    assert_eq!(refusal(|_| data("Sealed", [("name", name), ("secret", int(0))])), lacking.clone().into());
    let (tree, root) = grown::<Item>(|b| b.sealed("s", Secret));
    assert_eq!(tree[root].encode(), Err(lacking.clone()));
    assert_eq!(tree[root].freeze(|_| None), Err(lacking.into()));
}
