//! Which NTAs a collection looks into.

use super::ast::*;
use super::{program, repeat};
use crate::probe::{count, plant, runs};

ag_runtime::aspect! {
    aspect surveys;

    coll Program.plain() -> &[&Stmt];
    Stmt contributes self to Program.plain();

    coll Stmt.own() -> &[&'static str];
    Stmt contributes self.class_name() to Stmt.own() for self;

    coll Program.opted() -> &[String];
    Repeat contributes "repeat".to_owned() to Program.opted();
    Use contributes self.role().to_owned() to Program.opted();
    Repeat contributes nta unrolled() when self.times() > 1 to Program.opted();

    coll Program.numbers() -> &[u32];
    Number contributes self.value() to Program.numbers();
    Program contributes nta zero() to Program.numbers();
    Number contributes nta successor() when self.value() < 2 to Program.numbers();

    coll Decl.users() -> &[&Use];
    Use contributes self to Decl.users() for self.decl();
    Program contributes nta row(2) to Decl.users();
    Program contributes nta row(1) to Decl.users();
    Program contributes nta row(2) to Decl.users();
    Program contributes nta declared("") to Decl.users();
}

#[test]
fn an_nta_is_not_surveyed_even_once_it_is_evaluated() {
    let (tree, root) = program();
    let repeat = repeat(&tree[root]);
    let copy = repeat.unrolled().stmts().at(0);
    assert_eq!(tree[root].plain(), Vec::from_iter(tree[root].descendants::<Stmt>()));
    assert_eq!((repeat.body().own(), copy.own()), (&["Use"][..], &[][..]));
}

#[test]
fn an_nta_that_is_opted_in_contributes_before_its_host_if_the_condition_holds() {
    let (tree, root) = plant::<Program>(|b| b.program([b.repeat(2, b.use_("x")), b.repeat(1, b.use_("x"))]));
    assert_eq!(tree[root].opted(), ["statement", "statement", "repeat", "body", "repeat", "body"]);
    assert_eq!(count(&runs(), "unrolled"), 1);
}

#[test]
fn a_survey_reaches_classes_that_occur_only_in_ntas_of_ntas() {
    let (tree, root) = program();
    assert_eq!(tree[root].numbers(), [2, 1, 0]);
}

#[test]
fn each_argument_that_is_opted_in_is_surveyed_once() {
    let (tree, root) = program();
    let program = &tree[root];
    let expected = program.row(2).iter().chain(program.row(1)).chain([repeat(program).body()]);
    assert!(program.first_child::<Decl>().unwrap().users().iter().map(|&it| Stmt::of(it)).eq(expected));
}
