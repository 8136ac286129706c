//! Faults in refinements, each with its message pinned.

use crate::{check_errors, package_of};

const BASE: &str = "aspect base;\nsyn A.a() -> u32 = 1;\ninh B.b() -> u32;\neq A.*.b() = 1;";

fn check(aspects: &[&str]) {
    check_errors(&package_of("A ::= B;\nSub : A;\nB;", &[&[BASE], aspects].concat()));
}

#[test]
fn only_an_equation_that_exists_can_be_refined() {
    check(&[
        "aspect other;\nrefine base eq Sub.a() = 2;\nrefine base eq A.b().b() = 2;\nrefine base eq A.c() = 2;",
    ]);
}

#[test]
fn a_refinement_of_the_wrong_aspect_shows_where_the_equation_is() {
    check(&[
        "syn B.c() -> u32 = 1;",
        "aspect other;\nrefine bass eq A.a() = 2;\nrefine other eq A.*.b() = 2;\nrefine base eq B.c() = 2;",
    ]);
}

#[test]
fn two_refinements_of_one_equation_give_both_places() {
    check(&["aspect one;\nrefine base eq A.a() = 2;", "aspect other;\nrefine base eq A.a() = 3;"]);
}

#[test]
fn refinements_cannot_form_a_loop() {
    check(&[
        "aspect x;\nrefine y eq A.a() = refined();",
        "aspect y;\nrefine z eq A.a() = refined();",
        "aspect z;\nrefine x eq A.a() = refined();",
    ]);
}
