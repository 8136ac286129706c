//! The command `run`.

use expect_test::expect;

use crate::large::nest;
use crate::run::{command, error, output};

fn run(program: &str, args: &[&str]) -> String {
    output(&[&["run", "-"], args].concat(), program)
}

#[test]
fn variables_of_the_program_and_the_command_line_are_printed_by_name() {
    let program = "y := 1; while x > 1 do { y := x * y; x := x - 1 + Unset }";
    assert_eq!(run(program, &["x=9", "a'=-7", "x=5"]), "Unset = 0\na' = -7\nx = 1\ny = 120\n");
    assert_eq!(run("skip", &[]), "");
}

#[test]
fn arithmetic_wraps_and_division_truncates() {
    for (expression, value) in [
        ("9223372036854775807 + 1", i64::MIN),
        ("9223372036854775808 - 1", i64::MAX),
        ("4294967296 * 4294967297", 1 << 32),
        ("18446744073709551619", 3),
        ("9223372036854775808 / (0 - 1)", i64::MIN),
        ("(0 - 7) / 2", -3),
        ("7 / (0 - 2)", -3),
    ] {
        assert_eq!(run(&format!("x := {expression}"), &[]), format!("x = {value}\n"), "{expression}");
    }
}

#[test]
fn and_and_or_short_circuit() {
    assert_eq!(run("if x != 0 and 1 / x > 0 then skip else x := 2", &[]), "x = 2\n");
    assert_eq!(run("if x = 0 or 1 / x > 0 then x := 1 else skip", &[]), "x = 1\n");
}

#[test]
fn a_division_by_zero_is_located() {
    expect![[r#"
        <stdin>:2:16: division by zero
          y := 4 / x + 4 / (x - 1)
                         ^
    "#]]
    .assert_eq(&error(&["run", "-"], "x := 1;\ny := 4 / x + 4 / (x - 1)"));
}

#[test]
fn each_block_is_one_step() {
    let program = "{ skip }; while x < 2 do x := x + 1";
    assert_eq!(run(program, &["--steps", "6"]), "x = 2\n");
    assert_eq!(
        error(&["run", "-", "--steps", "5"], program),
        "<stdin>: the program has not ended within the step limit of 5; --steps raises the limit\n"
    );
}

#[test]
fn a_malformed_initial_value_is_a_usage_error() {
    let (name, number) = ("expected the name of a variable", "expected a whole number");
    for (argument, reason) in [
        ("x", "expected a name, `=` and a number"),
        ("=3", name),
        ("if=3", name),
        ("1x=3", name),
        ("x y=3", name),
        ("x=", number),
        ("x=1.5", number),
        ("x=9223372036854775808", number),
    ] {
        let result = command(&["run", "-", argument], "skip").output().unwrap();
        let message = String::from_utf8(result.stderr).unwrap();
        assert_eq!(result.status.code(), Some(2));
        assert!(message.contains(&format!("'{argument}'")) && message.contains(reason), "{message}");
    }
}

#[test]
fn deep_programs_run() {
    let depth = 50_000;
    let assignment = format!("x := {}", nest("1 + (", "x", ")", depth));
    let body = nest("{", &assignment, "}", depth);
    assert_eq!(run(&format!("while {}x = 0 do {body}", "not ".repeat(depth)), &[]), "x = 50000\n");
}
