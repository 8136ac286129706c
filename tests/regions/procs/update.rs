//! Updating a subtree by one that is parsed again.

use ag_runtime::{Id, New, TreeError};

use super::ast::*;
use super::language::{Ast, Planted, Seconds, proc, program, ran, runs};

ag_runtime::aspect! {
    aspect update;

    lazy syn Proc.heading() -> usize = (ran(self.name(), "heading"), self.line()).1;
    lazy syn Proc.offset() -> usize = (ran(self.name(), "offset"), self.span().map_or(0, |it| it.start())).1;
    lazy syn Proc.peers_sum() -> i32 = (ran(self.name(), "peers_sum"), self.peer().map_or(0, |it| it.sum())).1;
}

fn update(it: &mut Planted, text: &str) {
    let new = program(it.tree.build(), text);
    assert_eq!(it.tree.update(it.root, new), it.root);
    let mut fresh = Ast::new();
    let root = fresh.add_root(program(fresh.build(), text));
    assert_eq!(it.tree[it.root].dump(), fresh[root].dump());
    assert_eq!((format!("{:?}", it.tree), it.tree.validate()), (format!("{fresh:?}"), Ok(())));
}

fn ids(it: &Planted, name: &str) -> Vec<Id<ASTNode>> {
    let proc = ASTNode::of(&it.tree[it.proc(name)]);
    proc.descendants().chain([proc]).map(Id::of).collect()
}

#[test]
fn the_same_text_changes_nothing() {
    let mut it = Planted::new("x=1; a x / b x");
    it.each(|proc| (proc.sum(), proc.heading(), proc.offset()));
    update(&mut it, "x=1; a x / b x");
    assert_eq!((it.tree.reuse(), it.tree[it.root].modification_count()), (Default::default(), 0));
}

#[test]
fn unchanged_regions_keep_their_ids_and_values_wherever_they_are_in_their_list() {
    let mut it = Planted::new("x=1 y=2; a x; b y; c x y; gone x");
    it.each(Proc::sum);
    let (before, gone) = (["a", "c"].map(|name| ids(&it, name)), it.proc("gone"));
    update(&mut it, "x=1 y=2; c x y; new y; b y y; a x");
    it.check(Proc::sum, &[3, 2, 4, 1], "new.sum b.sum");
    assert_eq!(["a", "c"].map(|name| ids(&it, name)), before);
    assert_eq!(it.tree.try_get(gone).err(), Some(TreeError::Stale { class: "Proc" }));
}

#[test]
fn a_region_within_one_that_is_changed_or_renamed_is_kept() {
    let mut it = Planted::new("x=1 y=2; a x / b y");
    it.each(Proc::sum);
    let before = ids(&it, "b");
    update(&mut it, "x=1 y=2; renamed y x / b y");
    it.check(Proc::sum, &[3, 2], "renamed.sum");
    assert_eq!(ids(&it, "b"), before);
}

#[test]
fn positions_that_have_shifted_invalidate_only_what_has_read_them() {
    let mut it = Planted::new("x=1; a x; b x");
    let read = |proc: &Proc| (proc.sum(), proc.heading(), proc.offset());
    it.each(read);
    update(&mut it, "x=1; a x; new; b x");
    it.check(read, &[(1, 0, 0), (0, 1, 10), (1, 2, 20)], "new.sum new.heading new.offset b.heading b.offset");
}

#[test]
fn references_in_the_new_subtree_lead_to_the_nodes_that_stay() {
    let build = |b: Builder<'_>, text: &str| -> New<Program> {
        let target = proc(b, text, 0);
        b.program([], [b.proc("a", 0_usize, target.id(b), None, [], [], [], None), target])
    };
    let mut tree = Ast::new();
    let root = tree.add_root(build(tree.build(), "b x=1 x"));
    let read = |tree: &Ast| (tree[root].procs().at(0).peers_sum(), runs());
    read(&tree);
    tree.update(root, build(tree.build(), "b x=1 x"));
    assert_eq!(read(&tree), (1, "".into()));
    tree.update(root, build(tree.build(), "c x=2 x"));
    assert_eq!(read(&tree), (2, "a.peers_sum c.sum".into()));
}

#[test]
fn a_node_of_another_class_replaces_the_old_one_and_a_foreign_one_is_refused() {
    let mut it = Planted::new("; a x");
    let old = Id::of(it.tree[it.proc("a")].stmts().at(0));
    assert_eq!(
        it.tree.try_update(old, Ast::new().build().call("a")),
        Err(TreeError::Foreign { class: "Stmt" })
    );
    let new = it.tree.update(old, it.tree.build().call("a"));
    assert!(it.tree[new].is::<Call>() && it.tree.try_get(old).is_err());
}

#[test]
fn a_deep_subtree_and_a_long_list_are_updated_in_linear_time() {
    let build = |b: Builder<'_>, last: &str| -> New<Program> {
        let nest = |inner, line| b.proc("p", line + last.len(), None, None, [], [], [inner], None);
        let alike = (0..50_000).map(|it| proc(b, if it == 9 { last } else { "q x" }, it));
        b.program([], alike.chain([(0..50_000).fold(proc(b, last, 0), nest)]))
    };
    let mut tree = Ast::new();
    let root = tree.add_root(build(tree.build(), "first"));
    tree.update(root, build(tree.build(), "new"));
    assert_eq!(tree[root].descendants::<Proc>().filter(|it| it.name() == "new").count(), 2);
}

#[test]
fn a_renamed_region_is_known_by_what_is_in_it() {
    let mut it = Planted::new("; a / b x");
    let before = ids(&it, "b");
    update(&mut it, "; new / c y; renamed / b x");
    assert_eq!(ids(&it, "b"), before);
}

#[test]
fn each_change_is_counted_once() {
    let mut it = Planted::new("; a x; b x");
    update(&mut it, "; b x; a y");
    // The list of procedures and one of statements; and for each procedure a line and the start of its span.
    assert_eq!(
        (it.tree[it.root].semantic_modification_count(), it.tree[it.root].source_modification_count()),
        (2, 4)
    );
}

#[test]
fn an_owner_of_a_parallel_edit_updates_its_whole_subtree() {
    let mut it = Planted::new("x=1; a; b");
    let ids = ["a", "b"].map(|name| it.proc(name));
    let update = |part: &mut Ast, id: Id<Proc>| {
        part.update(id, proc(part.build(), &format!("{} x", part[id].name()), 0))
    };
    assert_eq!(
        (it.tree.concurrent().par_edit(&ids, update), it.each(Proc::sum).0),
        (Ok(ids.into()), vec![1, 1])
    );
}

#[test]
fn elements_whose_tokens_cannot_be_hashed_are_kept_too() {
    let build = |b: Builder<'_>, first: u8| -> New<Proc> {
        b.proc("a", 0_usize, None, None, [], (first..9).map(|it| b.pause("", Seconds(it.into()))), [], None)
    };
    let mut tree = Ast::new();
    let root = tree.add_root(build(tree.build(), 0));
    let kept = Vec::from_iter(tree[root].stmts().iter().skip(3).map(Id::of));
    tree.update(root, build(tree.build(), 3));
    assert!(tree[root].stmts().iter().map(Id::of).eq(kept));
}
