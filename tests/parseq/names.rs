//! Names that the prelude or the generator also uses, and formats mixed in one grammar.

use ag_runtime::{Id, Tree};

ag_runtime::grammar!("names.ast", "names.parseq");

ag_runtime::aspect! {
    syn Query.clone() -> u8 = 1;
    syn Query.eq(other: u8) -> u8 = other + 1;
    syn Query.hash() -> u8 = 4;
    syn Mixed.to_owned() -> u8 = 5;
    inh Query.try_into() -> u8;
    eq Wrapper.query().try_into() = 6;
}

fn nested() -> (Tree<ASTNode>, Id<Nested>) {
    let mut tree = Tree::<ASTNode>::new();
    let root = tree.add_root(tree.build().nested(1, 2));
    (tree, root)
}

#[test]
fn an_attribute_named_like_a_trait_method_is_found_on_a_subclass() {
    #[allow(unused_imports, reason = "it competes for the name")]
    use std::hash::Hash;

    let (tree, root) = nested();
    let node = &tree[root];
    assert_eq!([node.clone(), node.eq(2), node.hash(), node.to_owned()], [1, 3, 4, 5]);
    assert!(tree.eval(root, |node| -> u8 { node.try_into() }).is_err());
}

#[test]
fn a_component_named_like_a_trait_method_is_found_on_a_subclass() {
    let (tree, root) = nested();
    let node = &tree[root];
    assert_eq!([node.into(), node.ne()], [1, 2]);
}

#[test]
fn a_shared_component_takes_its_name_from_a_generated_method() {
    let mut tree = Tree::<ASTNode>::new();
    let root: Id<Branch> = tree.add_root(tree.build().otherwise(1, 2, 3, 4));
    assert_eq!([tree[root].of(), tree[root].case(), tree[root].x(), tree[root].set_x()], [1, 2, 3, 4]);
}

#[test]
fn a_setter_keeps_an_underscore_that_follows_no_keyword() {
    let mut tree = Tree::<ASTNode>::new();
    let root: Id<When> = tree.add_root(tree.build().when(0, 0, 0, 0, 0));
    When::set_x_(&mut tree, root, 1);
    assert_eq!((tree[root].x(), tree[root].x_()), (0, 1));
}

#[test]
fn a_field_of_an_abstract_class_is_set_through_it() {
    let (mut tree, root) = nested();
    Query::set_cost(&mut tree, root, 3);
    assert_eq!((Query::of(&tree[root]).cost(), tree[root].cost()), (3, 3));
}
