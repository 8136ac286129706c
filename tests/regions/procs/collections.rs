//! Collections, which are kept region by region.

use std::collections::{BTreeMap, BTreeSet};

use super::ast::*;
use super::language::{Planted, ran, runs};

/// It cannot be merged, so its values are added again.
#[derive(Default)]
pub struct Total(i32);

impl Extend<i32> for Total {
    fn extend<I: IntoIterator<Item = i32>>(&mut self, values: I) {
        self.0 += values.into_iter().sum::<i32>();
    }
}

pub struct Word(String);

impl Extend<Word> for BTreeMap<String, usize> {
    fn extend<I: IntoIterator<Item = Word>>(&mut self, words: I) {
        words.into_iter().for_each(|Word(word)| *self.entry(word).or_default() += 1);
    }
}

ag_runtime::aspect! {
    aspect collections;

    coll Program.undeclared() -> &[String];
    Use contributes (ran(self.name(), "gives"), self.name().to_owned()).1
        when ran(self.name(), "when") && self.lookup(self.name()).is_none()
        to Program.undeclared();

    coll Program.values() -> &BTreeSet<i32>;
    Use contributes (ran(self.name(), "gives"), self.value()).1 to Program.values();

    coll Program.words() -> &BTreeMap<String, usize>;
    Use contributes Word(self.name().into()) to Program.words();

    coll Program.total() -> &Total;
    Use contributes self.value() when ran(self.name(), "when") to Program.total();

    coll Proc.callers() -> &[String];
    Call contributes (ran(self.name(), "gives"), self.first_ancestor::<Proc>().unwrap().name().to_owned()).1
        when ran(self.name(), "when")
        to Proc.callers() for self.find(self.name());
}

fn undeclared(it: &Planted) -> (String, String) {
    (it.tree[it.root].undeclared().join(" "), runs())
}

#[track_caller]
fn check(it: &Planted, names: &str, ran: &str) {
    assert_eq!(undeclared(it), (names.into(), ran.into()));
}

#[test]
fn it_follows_its_first_contributor_and_those_added_removed_and_changed() {
    let mut it = Planted::new("x=1 y=2; a x; b y / c x");
    check(&it, "", "x.when y.when x.when");
    it.write("b", "u");
    check(&it, "u", "u.when u.gives");
    it.insert(0, "new v");
    check(&it, "v u", "v.when v.gives");
    let global = it.global(0);
    Decl::set_name(&mut it.tree, global, "v");
    // The part of `b` has read that of `c`, which has changed.
    check(&it, "x u x", "v.when x.when x.gives x.when x.gives u.when u.gives");
    it.remove("b");
    check(&it, "x", "");
}

#[test]
fn a_set_is_merged_and_another_type_has_its_contributors_kept() {
    let mut it = Planted::new("x=1 y=2; a x; b y");
    let read = |it: &Planted| (it.tree[it.root].values().len(), it.tree[it.root].total().0, runs());
    read(&it);
    it.write("b", "x");
    assert_eq!(read(&it), (1, 2, "x.gives x.when".into()));
}

#[test]
fn a_contributor_that_is_retargeted_leaves_other_targets_alone() {
    let mut it = Planted::new("; a >b; b; c >d; d");
    let callers = |proc: &Proc| proc.callers().join(" ");
    assert_eq!(it.each(callers).0, ["", "a", "", "c"]);
    it.write("a", ">c");
    it.check(callers, &["", "", "a", "c"].map(String::from), "c.when c.gives");
}

#[test]
fn after_an_edit_in_a_long_list_few_of_its_regions_are_even_looked_at() {
    let procs =
        String::from_iter((0..5000).map(|it| format!("; p{it} {}", if it % 999 == 0 { "u" } else { "x" })));
    let mut it = Planted::new(&format!("x=1 {procs}"));
    undeclared(&it);
    for (name, expected) in [("p4999", "u u u u u u v"), ("p0", "v u u u u u v"), ("p256", "v v u u u u u v")]
    {
        let before = it.tree.reuse().doubted;
        it.write(name, "v");
        check(&it, expected, "v.when v.gives");
        assert!(it.tree.reuse().doubted - before <= 6);
    }
}

#[test]
fn threads_reuse_what_one_has_computed_and_the_other_way_round() {
    let procs = String::from_iter((0..3000).map(|it| format!("; p{it} x y x y x y x y")));
    let mut it = Planted::new(&format!("x=1 y=2 {procs}"));
    let count = |it: &mut Planted| it.tree.concurrent().threads(3).eval(it.root, |it| it.undeclared().len());
    assert_eq!((count(&mut it), runs().len() > 1), (Ok(0), true));
    it.write("p2000", "u");
    check(&it, "u", "u.when u.gives");
    let global = it.global(1);
    Decl::set_name(&mut it.tree, global, "u");
    assert_eq!(count(&mut it), Ok(4 * 2999));
    it.write("p7", "x");
    let before = it.tree.reuse();
    assert_eq!(count(&mut it), Ok(4 * 2998));
    assert!(it.tree.reuse().changed - before.changed <= 5);
}

#[test]
fn a_map_that_the_user_extends_in_another_way_is_not_merged() {
    let it = Planted::new("; a x x; b x");
    assert_eq!(it.tree[it.root].words()["x"], 3);
}

#[test]
fn regions_that_nest_deeply_take_linear_time() {
    let mut it = Planted::new("; outer");
    let b = it.tree.build();
    let nest = |inner, _| b.proc("p", 0_usize, None, None, [], [b.use_("u")], [inner], None);
    let (deep, outer) = ((0..30_000).fold(super::language::proc(b, "last", 0), nest), it.proc("outer"));
    Proc::inner_mut(&mut it.tree, outer).push(deep);
    assert_eq!(it.tree[it.root].undeclared().len(), 30_000);
    it.write("last", "v");
    assert_eq!(it.tree[it.root].undeclared().last().unwrap(), "v");
}
