//! Small programs, and exactly what becomes of them.

use crate::run::{error, output};

#[track_caller]
fn check(program: &str, expected: &str) {
    let printed = output(&["optimize", "-"], program);
    assert_eq!(Vec::from_iter(printed.split_whitespace()).join(" "), expected);
    assert_eq!(output(&["optimize", "-"], &printed), printed);
}

#[track_caller]
fn check_kept(program: &str) {
    check(program, program);
}

#[test]
fn constants_are_propagated_and_folded() {
    check("x := 2 * 3; y := x + 1; z := z + x * y", "x := 6; y := 7; z := z + 42");
}

#[test]
fn initial_values_are_unknown_and_final_ones_observed() {
    check_kept("y := x + 1; z := 0");
}

#[test]
fn negative_constants_are_subtractions() {
    check("x := 2 - 7; y := y - x", "x := 0 - 5; y := y - (0 - 5)");
    check("x := 9223372036854775807 + 1", "x := 0 - 9223372036854775808");
    check("x := 0 - 0; y := 0 - 18446744073709551615", "x := 0; y := 1");
}

#[test]
fn operands_that_change_nothing_are_dropped() {
    check("x := 1 * (0 + a - 0) / 1; y := a * 0", "x := a; y := 0");
    check("while true and (a < b or 1 > 2) do skip", "while a < b do skip");
    check_kept("x := 0 - a; y := 1 / a");
}

#[test]
fn a_constant_survives_a_join_only_if_both_sides_agree() {
    check(
        "if a < b then { x := 1; y := 1 } else { x := 1; y := 2 }; z := x + y",
        "if a < b then { x := 1; y := 1 } else { x := 1; y := 2 }; z := 1 + y",
    );
}

#[test]
fn a_dead_branch_does_not_spoil_the_constant_that_kills_it() {
    check(
        "x := 1; while i < 9 do { if x = 1 then skip else x := 2; i := i + x }",
        "x := 1; while i < 9 do i := i + 1",
    );
}

#[test]
fn a_loop_that_is_never_entered_is_removed() {
    check("x := 0; while x > 0 do x := x + 1", "x := 0");
    check("while a < b and false do x := 1", "skip");
}

#[test]
fn a_loop_that_may_not_end_stays() {
    check("x := 1; while x > 0 do skip; y := 2", "x := 1; while true do skip");
    check("while a < b do x := 1; x := 2", "while a < b do skip; x := 2");
}

#[test]
fn dead_assignments_are_removed_with_what_only_they_need() {
    check("a := x; if a > 0 then b := a else b := 2; a := 0; b := 0", "a := 0; b := 0");
    check("while i < 9 do { n := n + 1; i := i + 1 }; n := 0", "while i < 9 do i := i + 1; n := 0");
}

#[test]
fn a_possible_division_by_zero_stays() {
    check_kept("x := 1 / 0; x := 1 / y; x := 0 * (1 / z)");
    check_kept("if 1 / y > 0 then skip else skip");
    check_kept("while 1 / y > 0 and false do skip");
}

#[test]
fn an_impossible_division_by_zero_goes() {
    check("x := y / (0 - 2); x := 1", "x := 1");
    check("if true or 1 / 0 > 0 then x := 1 else x := 1 / 0", "x := 1");
}

#[test]
fn sequences_are_flat_and_never_empty() {
    check("{ skip; { x := a; { y := b } } }; skip", "x := a; y := b");
    check("{ skip; skip }", "skip");
}

#[test]
fn written_labels_are_renumbered() {
    check(
        "[x := 1]^1; x := 2; while [y < x]^3 do [y := y + 1]^4",
        "x := 2; while [y < 2]^2 do [y := y + 1]^3",
    );
}

#[test]
fn a_wrong_label_is_an_error_and_is_not_repaired() {
    assert!(error(&["optimize", "-"], "[skip]^2").starts_with("<stdin>:1:8: this is block 1"));
}
