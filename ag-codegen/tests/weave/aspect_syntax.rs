//! Items that cannot be read, each with its message pinned, and items that only look like others.

use crate::{check_errors, messages, package};

fn check(items: &[&str]) {
    check_errors(&package("A ::= B*; B;", &items.join("\n")));
}

#[test]
fn marks_and_clauses_that_do_not_go_together_are_refused() {
    check(&[
        "lazy uncached syn A.a() -> u32;",
        "syn A.b() -> u32 circular [0] on_cycle [0];",
        "syn A.c() -> u32 on_cycle;",
        "uncached syn A.d() -> u32 on_cycle [0];",
        "inh nta B.e() -> &B;",
        "coll A.f(n: u32) -> &[u32];",
        "uncached coll A.g() -> &[u32];",
        "coll A.h() -> &[u32] on_cycle [vec![]];",
        "coll A.i() -> &[u32] = vec![];",
    ]);
}

#[test]
fn a_faulty_equation_says_what_is_expected() {
    check(&[
        "eq A.b(i, j).a() = 1;",
        "eq A.c();",
        "eq A.d() = ;",
        "refine base A.e() = 1;",
        "refine base syn A.f() -> u32 = 1;",
        "syn A.g() -> u32 = 1;",
        "aspect late;",
    ]);
}

#[test]
fn a_faulty_contribution_says_what_is_expected() {
    check(&[
        "B contributes 1 to A.a(n);",
        "B contributes 1 when to A.b();",
        "B contributes 1 to A.c() for;",
        "B contributes nta more to A.d();",
        "B contributes nta more() to A.e() for self;",
        "B contributes 1 to A.f() when true;",
    ]);
}

#[test]
fn a_faulty_rule_says_what_is_expected() {
    check(&[
        "rewrite B = f();",
        "rewrite B if true to B = f();",
        "rewrite B when to B = f();",
        "rewrite B { when (true) to B { f() } }",
        "rewrite B to B = f()",
        "rewrite B to B = ;",
    ]);
}

#[test]
fn a_faulty_interface_says_what_is_expected() {
    check(&[
        "interface I {}",
        "interface J extends I;",
        "interface K:;",
        "A implements;",
        "B implements I J;",
    ]);
}

#[test]
fn the_keywords_of_items_may_name_classes_attributes_and_variables() {
    let grammar = "nta ::= interface* rewrite; interface; rewrite;";
    for item in [
        "syn nta.to() -> u32 = 1;",
        "syn interface.rewrite() -> u32 { let refine = 1; refine }",
        "syn nta nta.more() -> &rewrite = f();",
        "coll nta.all() -> &[u32]; interface contributes nta as u32 when self.when() to nta.all();",
        "rewrite interface when match to { X { to } => to } to interface { to }",
        "rewrite interface when a < b && c == d to interface = if x { y } else { z };",
        "rewrite rewrite when if a { b } else { c } to rewrite { f() } syn rewrite.a() -> u32 = 1;",
        "interface I; rewrite implements I;",
    ] {
        assert_eq!(messages(&package(grammar, item)), [""; 0], "{item}");
    }
}
