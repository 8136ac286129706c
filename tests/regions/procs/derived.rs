//! NTAs and rewrites.

use ag_runtime::{Id, TreeError};

use super::ast::*;
use super::language::{Planted, ran, runs};

ag_runtime::aspect! {
    aspect derived;

    syn nta Proc.constant() -> &Decl = (ran(self.name(), "constant"), self.build().decl("sum", self.sum(), true, true)).1;
    lazy syn Decl.doubled() -> i32 = (ran(self.name(), "doubled"), 2 * self.value()).1;
    lazy syn Proc.borrowed() -> Option<&Decl> = self.callees().first().map(|it| it.constant());
    lazy syn Proc.through() -> i32 = (ran(self.name(), "through"), self.borrowed().map_or(0, |it| it.doubled())).1;

    syn nta Program.library(name: &str) -> &Proc = (ran(name, "library"), super::language::proc(self.build(), name, 0)).1;
    lazy syn Proc.imported() -> i32 = (ran(self.name(), "imported"), self.program().library("lib x").sum()).1;

    rewrite Proc when self.name() == "old" to Proc = super::language::proc(self.build(), "renewed x", 0);
    rewrite Macro when ran(self.name(), "rule") && self.lookup(self.name()).is_some() to Use = self.build().use_(self.name());
}

#[test]
fn an_unrelated_edit_keeps_an_nta_with_its_id_and_its_values() {
    let mut it = Planted::new("x=1 y=2; a x; b y");
    let id = Id::of(it.tree[it.proc("a")].constant());
    assert_eq!((it.tree[id].doubled(), runs()), (2, "a.constant a.sum sum.doubled".into()));
    it.write("b", "x");
    it.set(1, 3);
    assert_eq!((it.tree[id].doubled(), runs()), (2, "".into()));
    assert_eq!(Id::of(it.tree[it.proc("a")].constant()), id);
}

#[test]
fn rebuilding_an_nta_invalidates_all_that_refers_into_the_old_one() {
    let mut it = Planted::new("x=1; a >b; b x");
    assert_eq!(it.each(Proc::through).0, [2, 0]);
    let old = Id::of(it.tree[it.proc("b")].constant());
    it.set(0, 4);
    assert_eq!(it.tree.try_get(old).err(), Some(TreeError::Stale { class: "Decl" }));
    it.check(Proc::through, &[8, 0], "b.sum b.constant a.through sum.doubled");
}

#[test]
fn the_id_of_an_nta_goes_with_its_host() {
    let mut it = Planted::new("x=1; a x; b x");
    let [moved, deleted] = ["a", "b"].map(|name| Id::of(it.tree[it.proc(name)].constant()));
    let old = it.tree.detach(it.proc("a"));
    Program::procs_mut(&mut it.tree, it.root).push(old);
    it.remove("b");
    assert!(it.tree.try_get(moved).is_err() && it.tree.try_get(deleted).is_err());
}

#[test]
fn an_nta_that_is_built_alike_after_an_edit_of_its_region_stays() {
    let mut it = Planted::new("x=1 y=2; a");
    it.check(Proc::imported, &[1], "a.imported lib x.library lib.sum");
    it.set(1, 3);
    it.check(Proc::imported, &[1], "lib x.library");
    it.set(0, 5);
    it.check(Proc::imported, &[5], "lib x.library lib.sum a.imported");
}

#[test]
fn a_rewrite_follows_its_condition_into_another_region() {
    let mut it = Planted::new("x=1 y=2; a !x; b !z");
    let first = |proc: &Proc| Id::of(proc.stmts().at(0));
    let before = it.each(first).0;
    it.set(1, 3);
    it.check(first, &before, "");
    let global = it.global(0);
    Decl::set_name(&mut it.tree, global, "z");
    it.check(|proc| proc.stmts().at(0).class_name(), &["Macro", "Use"], "x.rule z.rule");
    assert!(it.tree.try_get(before[0]).is_err());
}

#[test]
fn an_nta_that_only_its_own_region_reads_stays_too() {
    let mut it = Planted::new("x=1; a x");
    let id = Id::of(it.tree[it.proc("a")].constant());
    it.write("a", "x >a");
    assert_eq!(Id::of(it.tree[it.proc("a")].constant()), id);
}

#[test]
fn a_rewritten_region_is_kept_when_it_is_shifted() {
    let mut it = Planted::new("x=1; a; old x");
    let last = |it: &Planted| {
        let last = it.tree[it.root].procs().last().unwrap();
        (Id::of(last), last.sum(), last.position().1)
    };
    let (id, ..) = last(&it);
    it.insert(0, "b");
    runs();
    assert_eq!((last(&it), runs()), ((id, 1, Some(2)), "renewed.position".into()));
}
