//! The programs in `programs/`, each of which has its answers beside it.

use std::fs;

use expect_test::{expect, expect_file};
use serde_json::Value;

use crate::run::{in_package, json, output, programs_in};

fn answers(program: &str) -> Value {
    serde_json::from_slice(&fs::read(in_package(program).with_extension("json")).unwrap()).unwrap()
}

#[test]
fn each_has_the_expected_answers() {
    for program in programs_in("programs") {
        let printed = output(&["analyze", &program, "--format", "json"], "");
        assert_eq!(serde_json::from_str::<Value>(&printed).unwrap(), answers(&program), "{program}");
    }
}

#[test]
fn any_number_of_jobs_gives_the_same_answers() {
    for program in programs_in("programs") {
        for jobs in ["2", "3", "64"] {
            let printed = output(&["analyze", &program, "--format", "json", "--jobs", jobs], "");
            assert_eq!(serde_json::from_str::<Value>(&printed).unwrap(), answers(&program), "{program}");
        }
    }
}

#[test]
fn formatting_keeps_the_answers_and_is_stable() {
    for program in programs_in("programs") {
        let formatted = output(&["fmt", &program], "");
        assert_eq!(json(&formatted), answers(&program), "{program}");
        assert_eq!(output(&["fmt", "-"], &formatted), formatted, "{program}");
    }
}

#[test]
fn tables_are_the_default_format() {
    let tables = output(&["analyze", "programs/book_available_expressions.while"], "");
    expect_file!["snapshots/book_available_expressions.txt"].assert_eq(&tables);
}

#[test]
fn formatting_indents_bodies_and_keeps_labels_and_needed_parentheses() {
    let program = "(while[not(a)=1 or(true and b<2)]^1do(x:=((a-b))-(c-d)*(e/f);[skip]^03); % gone
        if(true or false)and true then{skip}else if a<b then while true do skip else{skip})";
    expect![[r#"
        while [not (a == 1) or true and b < 2]^1 do {
          x := a - b - (c - d) * (e / f);
          [skip]^03
        };
        if (true or false) and true then {
          skip
        } else if a < b then
          while true do
            skip
        else {
          skip
        }
    "#]]
    .assert_eq(&output(&["fmt", "-"], program));
}
