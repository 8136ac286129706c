//! Values and arguments that hold nodes, which edits move and delete.

use std::hash::{Hash, Hasher};

use ag_runtime::{Id, List, Value};

use super::ast::*;
use super::language::{Planted, decl};

/// Its equality overlooks all.
#[derive(Clone, Copy, Value)]
pub struct Blind<'t> {
    decl: Option<&'t Decl>,
    stmts: Option<List<'t, Stmt>>,
}

impl PartialEq for Blind<'_> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// Its hash and its equality read the node.
#[derive(Clone, Copy, Value)]
pub struct Named<'t>(&'t Decl);

impl Hash for Named<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.name().hash(hasher);
    }
}

impl PartialEq for Named<'_> {
    fn eq(&self, other: &Self) -> bool {
        assert!(
            [self, other].iter().all(|it| it.0.follow(Id::of(it.0)).is_some()),
            "a deleted node is compared"
        );
        self.0.name() == other.0.name()
    }
}

ag_runtime::aspect! {
    aspect nodes;

    lazy syn Proc.friend() -> Option<&Proc> = self.peer();
    lazy syn Proc.friends_nesting() -> Option<usize> = self.callees().first().and_then(|it| it.friend()).map(|it| it.nesting());
    inh Proc.nesting() -> usize;
    eq Program.*.nesting() = 0;
    eq Proc.*.nesting() = 1;

    lazy syn Proc.first() -> Blind<'_> = Blind { decl: self.locals().first(), stmts: None };
    lazy syn Proc.all() -> Blind<'_> = Blind { decl: None, stmts: Some(self.stmts()) };
    lazy syn Proc.first_called() -> Option<i32> = self.callees().first().and_then(|it| it.first().decl).map(Decl::value);
    lazy syn Proc.all_called() -> usize = self.callees().first().and_then(|it| it.all().stmts).map_or(0, List::len);

    lazy syn Program.length(named: Named<'_>) -> usize = named.0.name().len();
}

fn replace_local(it: &mut Planted, text: &str) {
    let b = it.proc("b");
    let old = Proc::locals_mut(&mut it.tree, b).remove(0);
    it.tree.delete(old);
    let new = decl(it.tree.build(), text);
    Proc::locals_mut(&mut it.tree, b).push(new);
}

#[test]
fn an_inherited_value_follows_a_node_that_an_unchanged_value_holds() {
    let mut it = Planted::new("; a >b; b; c; d");
    let [a, b, c, d] = ["a", "b", "c", "d"].map(|name| it.proc(name));
    Proc::set_peer(&mut it.tree, b, c);
    assert_eq!(it.tree[a].friends_nesting(), Some(0));
    let moved = it.tree.detach(c);
    Proc::inner_mut(&mut it.tree, d).push(moved);
    assert_eq!(it.tree[a].friends_nesting(), Some(1));
}

#[test]
fn a_value_with_another_node_has_changed_even_if_that_has_the_memory_of_the_old_one() {
    let mut it = Planted::new("; a >b; b x=1 y=2");
    let a = it.proc("a");
    for (text, expected) in [("z=3", 2), ("w=4", 3), ("v=5", 4)] {
        it.tree[a].first_called();
        replace_local(&mut it, text);
        assert_eq!(it.tree[a].first_called(), Some(expected));
    }
    let mut it = Planted::new("; a >b; b x=1");
    it.each(Proc::first_called);
    replace_local(&mut it, "y=2");
    assert_eq!(it.each(Proc::first_called).0, [Some(2), None]);
}

#[test]
fn a_value_with_a_list_has_always_changed() {
    let mut it = Planted::new("; a >b; b x");
    it.each(Proc::all_called);
    it.write("b", "x y z");
    assert_eq!(it.each(Proc::all_called).0, [3, 0]);
}

#[test]
fn an_argument_with_a_deleted_node_is_never_compared() {
    let mut it = Planted::new("; a x=1; b x=2");
    let length = |it: &Planted, name| it.tree[it.root].length(Named(it.tree[it.proc(name)].locals().at(0)));
    assert_eq!(length(&it, "b"), 1);
    it.remove("b");
    assert_eq!(length(&it, "a"), 1);
}
