//! Classes, components and attributes by name.

use ag_runtime::reflect::{self, AttributeKind, Content, Part};
use ag_runtime::{Datum, EvalError, Id, TreeError};

use crate::lang::*;

fn class(name: &str) -> reflect::Class<ASTNode> {
    reflect::Class::named(name).unwrap()
}

#[test]
fn classes_are_found_by_their_exact_names() {
    let abstracts: Vec<_> = reflect::Class::<ASTNode>::all().filter(|it| it.is_abstract()).collect();
    assert_eq!(abstracts, ["ASTNode", "Item", "Pointer"].map(class));
    assert_eq!(reflect::Class::<ASTNode>::named("link"), None);
}

#[test]
fn a_class_knows_its_superclasses_and_its_sums() {
    let (tree, link) = grown::<Item>(|b| b.link(None, None));
    assert_eq!(tree[link].class_of(), class("Link"));
    assert_eq!(Vec::from_iter(class("Link").supertypes()), ["Item", "Pointer", "ASTNode"].map(class));
    assert!(class("Pointer").contains(&tree[link]) && !class("Wrap").contains(&tree[link]));
}

#[test]
fn components_come_in_order_with_their_marks() {
    let all = ["Group", "Wrap", "Item"].into_iter().flat_map(|name| class(name).components());
    let (all, item) = (all.map(|it| (it.name, it.content, it.is_compared, it.is_source)), class("Item"));
    let expected = [
        ("name", Content::Token("String"), true, false),
        ("items", Content::List(item), true, false),
        ("tail", Content::Optional(item), true, false),
        ("origin", Content::Optional(item), true, true),
        ("inner", Content::Child(item), true, false),
        ("owner", Content::Token("&Group"), false, false),
    ];
    assert_eq!(all.collect::<Vec<_>>(), expected);
    assert_eq!(class("Table").components()[0].content, Content::Token("HashMap<String, Vec<&Item>>"));
}

#[test]
fn attributes_come_from_every_supertype() {
    let find = |host, name| {
        let found = class(host).attributes().into_iter().find(|it| it.name == name);
        found.map(|it| (it.class.name(), it.kind, it.is_circular, it.params))
    };
    assert_eq!(find("Link", "scaled"), Some(("Item", AttributeKind::Synthesized, false, 1)));
    assert_eq!(find("Link", "settled"), Some(("Pointer", AttributeKind::Synthesized, true, 0)));
    assert_eq!(find("Link", "depth"), Some(("Item", AttributeKind::Inherited, false, 0)));
    assert_eq!(find("Group", "leaves"), Some(("Group", AttributeKind::Collection, false, 0)));
    assert_eq!(find("Group", "settled"), None);
}

#[test]
fn a_component_is_read_by_name() {
    let (tree, root) = grown::<Group>(|b| b.group("g", [b.sealed("s", Secret)], None, None));
    let (group, sealed) = (&tree[root], tree[root].items().at(0));
    assert_eq!(group.component("name"), Some(Ok(Part::Token(Datum::Text("g".into())))));
    assert_eq!(group.component("items"), Some(Ok(Part::Children(vec![ASTNode::of(sealed)]))));
    assert_eq!(group.component("tail"), Some(Ok(Part::Children(Vec::new()))));
    assert_eq!(group.component("size"), None);
    assert!(matches!(sealed.component("secret"), Some(Err(TreeError::Unsupported { token: "secret", .. }))));
}

#[test]
fn an_attribute_is_shown_with_the_nodes_in_it() {
    let (tree, root) = grown::<Group>(|b| b.group("g", [b.leaf(1, 0), b.link(None, None)], None, None));
    let shown = |name| tree[root].attribute(name).unwrap().unwrap();
    assert_eq!(["size", "label"].map(|name| shown(name).text.unwrap()), ["3", "\"group\""]);
    assert_eq!(shown("leaves").nodes, [ASTNode::of(tree[root].items().at(0))]);
    assert_eq!(tree[root].items()[1].attribute("settled").unwrap().unwrap().text.unwrap(), "true");
}

#[test]
fn a_value_that_is_not_debug_has_no_text() {
    let (tree, root) = grown::<Item>(|b| b.leaf(1, 0));
    assert_eq!(tree[root].attribute("hidden").unwrap().unwrap().text, None);
}

#[test]
fn an_attribute_that_cannot_be_shown_is_none_or_an_error() {
    let (tree, root): (_, Id<Item>) = grown(|b| b.leaf(1, 0));
    assert!(["scaled", "settled", "number"].iter().all(|name| tree[root].attribute(name).is_none()));
    assert!(matches!(tree[root].attribute("depth"), Some(Err(EvalError::NoEquation { .. }))));
}
