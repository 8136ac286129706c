//! Children, references, tokens, settable fields and counts.

use ag_runtime::{Id, New, Snapshot, Tree};

use super::*;

struct Sample {
    tree: Tree<ASTNode>,
    unit: Id<Unit>,
    def: Id<Def>,
    link: Id<Link>,
    group: Id<Group>,
}

fn sample() -> Sample {
    let mut tree = Tree::<ASTNode>::new();
    let b = tree.build();
    let def: New<Def> = b.def(1, "d", vec!["tag".into()]);
    let id = def.id(b);
    let items = [def.upcast(), b.link(id, (0, 1)), b.group(vec![id, id]), b.maybe(None, None)];
    let unit: Id<Unit> = tree.add_root(b.unit(b.items(items), b.note("")));
    let link = Id::of(tree[unit].first_descendant().unwrap());
    let group = Id::of(tree[unit].first_descendant().unwrap());
    Sample { tree, unit, def: id, link, group }
}

pub fn frozen_sample() -> Snapshot {
    let Sample { tree, unit, .. } = sample();
    tree[unit].freeze(|_| None).unwrap()
}

#[test]
fn a_reference_is_no_child_and_may_be_unset() {
    let Sample { mut tree, def, link, .. } = sample();
    assert_eq!(tree[link].target(), Some(&tree[def]));
    assert_eq!(tree[link].children::<ASTNode>().count(), 0);
    assert!(tree[def].parent().unwrap().is::<Items>());
    Link::set_target(&mut tree, link, None);
    assert_eq!(tree[link].target(), None);
}

#[test]
fn a_reference_list_holds_ids_that_a_copy_repairs() {
    let Sample { mut tree, unit, def, group, .. } = sample();
    assert_eq!((tree[group].items(), tree[group].children::<ASTNode>().count()), (&[def, def][..], 0));
    Group::items_mut(&mut tree, group).pop();
    let copy: Id<Unit> = tree.add_root(New::copy_with_refs(&tree[unit]));
    let (def, group) = (tree[copy].first_descendant::<Def>(), tree[copy].first_descendant::<Group>());
    assert_eq!(group.unwrap().items(), [Id::of(def.unwrap())]);
}

#[test]
fn a_nullable_component_is_an_option() {
    let mut tree = Tree::<ASTNode>::new();
    let b = tree.build();
    let root: Id<Maybe> = tree.add_root(b.maybe(Some(b.maybe(None, None)), Some("outer".into())));
    let inner = tree[root].inner().unwrap().cast::<Maybe>().unwrap();
    assert_eq!((tree[root].label().as_deref(), inner.label(), inner.inner()), (Some("outer"), &None, None));
}

#[test]
fn equality_skips_ignored_components_and_fields_and_enters_children() {
    let Sample { mut tree, unit, def, .. } = sample();
    let copy: Id<Unit> = tree.add_root(New::copy_of(&tree[unit]));
    Def::set_line(&mut tree, def, 9);
    Def::set_visits(&mut tree, def, 9);
    assert!(tree[unit].structural_eq(&tree[copy]));
    Def::tags_mut(&mut tree, def).clear();
    assert!(!tree[unit].structural_eq(&tree[copy]));
}

#[test]
fn equality_compares_references_by_identity() {
    let Sample { mut tree, def, link, .. } = sample();
    let twin: Id<Def> = tree.add_root(New::copy_of(&tree[def]));
    let [same, other]: [Id<Link>; 2] = [def, twin].map(|it| tree.add_root(tree.build().link(it, (0, 1))));
    assert!(tree[def].structural_eq(&tree[twin]) && tree[link].structural_eq(&tree[same]));
    assert!(!tree[link].structural_eq(&tree[other]));
}

#[test]
fn a_field_starts_empty_and_is_set() {
    let Sample { mut tree, def, link, .. } = sample();
    assert_eq!((tree[link].resolved(), tree[link].extent(), tree[def].remarks()), (None, &None, &[][..]));
    Link::set_resolved(&mut tree, link, def);
    Def::remarks_mut(&mut tree, def).push("seen".into());
    assert_eq!((tree[link].resolved(), &*tree[def].remarks().concat()), (Some(&tree[def]), "seen"));
}

#[test]
fn a_field_of_a_sum_or_of_every_node_is_set_through_it() {
    let Sample { mut tree, unit, def, link, .. } = sample();
    let nodes: Vec<_> = tree[unit].descendants::<ASTNode>().map(Id::of).collect();
    nodes.iter().zip(1..).for_each(|(&id, visits)| ASTNode::set_visits(&mut tree, id, visits));
    assert_eq!(nodes.iter().map(|&id| tree[id].visits()).collect::<Vec<_>>(), [1, 2, 3, 4, 5, 6]);
    Item::set_extent(&mut tree, link.upcast::<Item>(), Some((2, 3)));
    assert_eq!((Item::of(&tree[link]).extent(), tree[def].extent()), (&Some((2, 3)), &None));
}

#[test]
fn counts_tell_source_edits_from_others() {
    let Sample { mut tree, unit, def, link, .. } = sample();
    let note = Id::of(tree[unit].note());
    Def::set_name(&mut tree, def, "e");
    Link::set_span(&mut tree, link, (4, 5));
    Note::set_text(&mut tree, note, "below a source child");
    let unit = &tree[unit];
    assert_eq!(unit.modification_count(), 3);
    assert_eq!((unit.semantic_modification_count(), unit.source_modification_count()), (1, 2));
}
