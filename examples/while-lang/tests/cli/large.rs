//! Programs that are too deep for the stack, or too long for a quadratic method.

use serde_json::{Value, json};

use crate::run::{error, json, output};

const N: usize = 4_000;
/// For shapes that give few blocks, and so little to check.
const DEEP: usize = 100_000;

pub fn nest(open: &str, core: &str, close: &str, depth: usize) -> String {
    open.repeat(depth) + core + &close.repeat(depth)
}

/// The JSON for `program`, once the other outputs are known to be complete and no more than linear.
fn analyze(program: &str) -> Value {
    let answers = json(program);
    let blocks = answers["labels"].as_object().unwrap().len();
    let most = 20 * program.len() + 2000 * blocks + 4000;

    let tables = output(&["analyze", "-"], program);
    assert_eq!(tables.lines().count(), 5 * (blocks + 3) - 1);
    let picture = output(&["analyze", "--format=svg", "-"], program);
    assert_eq!(picture.matches("id=\"block-").count(), blocks);
    let formatted = output(&["fmt", "-"], program);
    assert!(output(&["fmt", "-"], &formatted) == formatted);
    assert!(tables.len() < most && picture.len() < most && formatted.len() < 50 * program.len());
    answers
}

fn at(answers: &Value, label: usize) -> &Value {
    &answers["labels"][label.to_string()]
}

#[test]
fn a_long_loop_of_distinct_expressions() {
    let body: Vec<String> = (0..N).map(|i| format!("x := x + {i}")).collect();
    let answers = analyze(&format!("y := a * b; while y > 0 do {{ {} }}; y := a * b", body.join(";")));
    let last = at(&answers, N + 2);
    assert_eq!(last["ae"]["exit"], json!(["(a * b)"]));
    assert_eq!(last["vb"]["entry"], json!(["(a * b)", format!("(x + {})", N - 1)]));
    assert_eq!(
        at(&answers, 2)["rd"]["entry"],
        json!([["a", null], ["b", null], ["x", null], ["x", N + 2], ["y", 1]])
    );
}

#[test]
fn one_huge_token_widens_no_other_row() {
    let name = "v".repeat(N);
    let program = format!("{}x := 1{}", "skip;".repeat(N), "0".repeat(N));
    assert_eq!(at(&analyze(&program), N + 1)["rd"], json!({"entry": [["x", null]], "exit": [["x", N + 1]]}));
    assert_eq!(at(&analyze(&format!("{name} := {name}")), 1)["lv"]["entry"], json!([name]));
}

#[test]
pub fn nested_ifs_with_many_final_labels() {
    let answers = analyze(&nest("if a < b then ", "x := 1", " else x := 2", N));
    assert_eq!(answers["final"], json!(Vec::from_iter(N + 1..=2 * N + 1)));
}

#[test]
fn a_chain_of_ifs_joins_in_one_block() {
    let answers = json(nest("if true then x := 1 else ", "x := 2; x := x", "", N));
    let definitions: Vec<Value> =
        (1..=N).map(|i| 2 * i).chain([2 * N + 1]).map(|label| json!(["x", label])).collect();
    assert_eq!(at(&answers, 2 * N + 2)["rd"]["entry"], json!(definitions));
}

#[test]
pub fn nested_loops_carry_a_definition_all_the_way_out() {
    let answers = analyze(&nest("while true do ", "x := x + 1", "", N));
    assert_eq!(at(&answers, 1)["rd"]["entry"], json!([["x", null], ["x", N + 1]]));
    assert_eq!(at(&answers, 1)["lv"]["exit"], json!(["x"]));
}

#[test]
pub fn nested_braces() {
    assert_eq!(analyze(&nest("{", "x := y", "}", 10 * N)), json("x := y"));
}

#[test]
pub fn nested_parentheses_of_either_kind() {
    let expected = json("while a + b < c do skip");
    assert_eq!(json(format!("while {} < c do skip", nest("(", "a + b", ")", DEEP))), expected);
    assert_eq!(json(format!("while {} do skip", nest("(", "a + b < c", ")", DEEP))), expected);
    assert!(
        error(&["fmt", "-"], "(".repeat(DEEP)).starts_with(&format!("<stdin>:1:{}: expected a", DEEP + 1))
    );
}

#[test]
pub fn nested_nots() {
    let program = format!("while {}a < b do skip", "not ".repeat(DEEP));
    assert_eq!(analyze(&program), json("while a < b do skip"));
}

#[test]
fn long_sums_format_to_themselves() {
    for sum in [nest("", "a", " + 1", DEEP), nest("1 - (", "a - b", ")", DEEP)] {
        let program = format!("x := {sum}\n");
        assert!(output(&["fmt", "-"], &program) == program);
    }
}
