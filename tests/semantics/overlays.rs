//! A component that one class stores, and that is an NTA in its subclass or superclass.

use ag_runtime::{Id, New, Tree, TreeError};

use self::ast::*;
use crate::probe::{Tracked, alive, panic_of, plant};

mod ast {
    use crate::probe::Tracked;

    ag_runtime::grammar!("grammars/overlays.ast");
}

ag_runtime::aspect! {
    aspect overlays;

    eq Computed.first() = self.build().leaf(10);
    eq Computed.items() = vec![self.build().leaf(20)];
    eq Computed.extra() = Some(self.build().leaf(30));
    eq Computed.token() = Tracked::new(40);
    eq Twice.first() = self.build().leaf(100);

    inh Leaf.role() -> &'static str;
    eq Stored.*.role() = "other";
    eq Stored.first().role() = "first";
    eq Stored.items(i).role() = ["item"][i];

    coll Stored.values() -> &[u32];
    Leaf contributes self.value() to Stored.values();

    coll Stored.opted() -> &[u32];
    Leaf contributes self.value() to Stored.opted();
    Computed contributes nta first() to Stored.opted();
    Computed contributes nta items() to Stored.opted();
}

/// The values of a node's components, and those of the leaves that it stores.
const EXPECTED: [([u32; 5], &[u32]); 5] = [
    ([1, 2, 3, 4, 5], &[1, 2, 3, 5]),
    ([10, 20, 30, 40, 5], &[5]),
    ([1, 2, 30, 4, 5], &[5, 2, 1]),
    ([100, 2, 30, 4, 5], &[5, 2]),
    ([1, 2, 3, 4, 5], &[1, 2, 3, 5]),
];

fn sample(which: usize) -> (Tree<ASTNode>, Id<Stored>) {
    plant::<Stored>(|b| {
        let leaf = |value: u32| b.leaf(value);
        match which {
            0 => b.stored(leaf(1), [leaf(2)], Some(leaf(3)), Tracked::new(4), leaf(5)),
            1 => b.computed(leaf(5)),
            2 => b.again(leaf(5), [leaf(2)], leaf(1), Tracked::new(4)),
            3 => b.twice(leaf(5), [leaf(2)], Tracked::new(4)),
            _ => b.another(leaf(1), [leaf(2)], Some(leaf(3)), Tracked::new(4), leaf(5)),
        }
    })
}

fn read(node: &Stored) -> [u32; 5] {
    let leaves = [node.first(), node.items().at(0), node.extra().unwrap(), node.last()];
    let [first, item, extra, last] = leaves.map(Leaf::value);
    [first, item, extra, node.token().value, last]
}

#[test]
fn any_handle_reads_the_component_as_the_nodes_own_class_has_it() {
    for (which, (values, _)) in EXPECTED.into_iter().enumerate() {
        let (tree, root) = sample(which);
        assert_eq!(read(&tree[root]), values);
        if let Some(node) = tree[root].cast::<Computed>() {
            assert_eq!([node.first().value(), node.token().value], [values[0], values[3]]);
        }
        if let Some(node) = tree[root].cast::<Again>() {
            assert_eq!([node.first().value(), node.items().at(0).value()], values[..2]);
        }
    }
}

#[test]
fn traversal_and_surveys_meet_only_what_is_stored() {
    for (which, (_, stored)) in EXPECTED.into_iter().enumerate() {
        let (tree, root) = sample(which);
        read(&tree[root]);
        assert_eq!(Vec::from_iter(tree[root].descendants().map(Leaf::value)), stored);
        assert_eq!(tree[root].values(), stored);
    }
}

#[test]
fn a_component_that_is_opted_in_is_surveyed_once_where_a_subclass_stores_it() {
    for (which, expected) in [(1, [10, 20, 5]), (2, [5, 2, 1]), (3, [100, 5, 2])] {
        let (tree, root) = sample(which);
        assert_eq!(tree[root].opted(), expected);
    }
}

#[test]
fn an_inherited_equation_serves_both_forms() {
    for (tree, root) in (0..EXPECTED.len()).map(sample) {
        let node = &tree[root];
        let leaves = [node.first(), node.items().at(0), node.extra().unwrap()];
        assert_eq!(leaves.map(Leaf::role), ["first", "item", "other"]);
        assert_eq!(leaves[1].location(), format!("Leaf at {}.items[0]", node.class_name()));
    }
}

#[test]
fn a_setter_refuses_a_node_that_computes_the_component() {
    let (mut tree, root) = sample(1);
    let (refusal, leaf) = (|class| TreeError::Derived { class }.to_string(), tree.build().leaf(0));
    assert_eq!(panic_of(|| Stored::set_first(&mut tree, root, leaf)), refusal("`first`"));
    assert_eq!(panic_of(|| Stored::set_extra(&mut tree, root, None)), refusal("`extra`"));
    assert_eq!(panic_of(|| Stored::items_mut(&mut tree, root).len()), refusal("`items`"));
    assert_eq!(panic_of(|| Stored::set_token(&mut tree, root, Tracked::new(0))), refusal("`token`"));
    assert_eq!((read(&tree[root]), alive()), (EXPECTED[1].0, 1));
}

#[test]
fn a_setter_takes_a_node_that_stores_the_component_again() {
    let (mut tree, root) = sample(2);
    let leaf = tree.build().leaf(7);
    Stored::set_first(&mut tree, root, leaf);
    Stored::set_token(&mut tree, root, Tracked::new(8));
    assert_eq!((read(&tree[root]), alive()), ([7, 2, 30, 8, 5], 1));
}

#[test]
fn copying_compacting_and_deleting_drop_each_token_once() {
    for (which, (values, _)) in EXPECTED.into_iter().enumerate() {
        let (mut tree, root) = sample(which);
        read(&tree[root]);
        let copy = tree.add_root(New::<Stored>::copy_of(&tree[root]));
        assert_eq!((read(&tree[copy]), read(&tree[root]), alive()), (values, values, 2));
        assert!(tree[copy].structural_eq(&tree[root]));
        let old = tree.detach(root);
        tree.delete(old);
        let copy = tree.compact().get(copy).unwrap();
        assert_eq!((read(&tree[copy]), alive()), (values, 1));
        drop(tree);
        assert_eq!(alive(), 0);
    }
}
