//! Long chains and deep nests, where each fact enables the next. One round must do.

use super::optimized;
use crate::large::nest;

const N: usize = 3_000;

/// `piece` for each number below `N`, with that number for `#` and the next for `@`.
fn chain(piece: &str) -> String {
    (0..N).map(|i| piece.replace('#', &i.to_string()).replace('@', &(i + 1).to_string())).collect()
}

#[track_caller]
fn check(program: &str, expected: &str) {
    let (text, rounds) = optimized(program);
    assert!(text.split_whitespace().eq(expected.split_whitespace()), "{text:.200}");
    assert_eq!(rounds, 1);
}

#[test]
fn a_chain_of_constants() {
    check(&format!("a0 := 0{}", chain("; a@ := a# + 1")), &format!("a0 := 0{}", chain("; a@ := @")));
}

#[test]
fn a_chain_of_dead_assignments_and_branches() {
    let overwrites = chain("a@ := 0; ") + "z := 0";
    check(&(chain("a@ := a# + 1; ") + &overwrites), &overwrites);
    check(&(chain("if a# > 0 then a@ := 1 else skip; ") + &overwrites), &overwrites);
}

#[test]
fn branches_that_die_one_after_another() {
    let expected = format!("a0 := 0{}", chain("; a@ := @"));
    check(&format!("a0 := 0{}", chain("; if a# = # then a@ := @ else a@ := b")), &expected);
    let opened = chain("; if a# = # then { a@ := @");
    check(&format!("a0 := 0{opened}{}", chain("} else a0 := b")), &expected);
}

#[test]
fn nested_loops_that_each_spoil_a_constant() {
    let loops = chain("while a# < b do { a# := a# + 1; ");
    let program = |step| format!("x := 1; {}{loops}y := y + {step}{}", chain("a# := 0; "), chain(" }"));
    check(&program("x"), &program("1"));
}

#[test]
fn deep_loops_and_expressions() {
    let loops = "while a < b do ".repeat(N);
    check(&format!("x := 1; {loops} a := a + x"), &format!("x := 1; {loops} a := a + 1"));
    check(&format!("x := {}", nest("1 + (", "0", ")", 10 * N)), "x := 30000");
    check(&format!("x := {}", nest("1 * (", "y", ")", 10 * N)), "x := y");
    check(&nest("{ skip; ", "x := y", "}", 10 * N), "x := y");
}
