//! Programs that are rejected. Each file in `invalid/` has its message beside it.

use expect_test::{Expect, expect, expect_file};

use crate::run::{error, in_package, programs_in};

fn check(program: impl AsRef<[u8]>, expected: Expect) {
    expected.assert_eq(&error(&["analyze", "-"], program));
}

#[test]
fn each_invalid_file_has_its_message_from_both_commands() {
    for program in programs_in("tests/cli/invalid") {
        let message = error(&["analyze", &program], "");
        expect_file![in_package(&program).with_extension("stderr")].assert_eq(&message);
        assert_eq!(error(&["fmt", &program], ""), message);
    }
}

#[test]
fn every_wrong_label_is_reported() {
    check(
        "while [true]^2 do\n\t{ [skip]^2; [skip]^0 }",
        expect![[r#"
        <stdin>:1:14: this is block 1 in the order of the text, but its label says 2
          while [true]^2 do
                       ^
        <stdin>:2:21: this is block 3 in the order of the text, but its label says 0
           { [skip]^2; [skip]^0 }
                              ^
    "#]],
    );
}

#[test]
fn a_long_list_of_wrong_labels_is_cut_short() {
    let message = error(&["analyze", "-"], ["[skip]^0"; 25].join(";\n"));
    assert_eq!(message.matches("its label says 0").count(), 20);
    assert!(message.ends_with("\n<stdin>: and 5 more\n"), "{message}");
}

#[test]
fn a_label_does_not_wrap_round_to_the_right_number() {
    check(
        "[skip]^340282366920938463463374607431768211457",
        expect![[r#"
            <stdin>:1:8: this is block 1 in the order of the text, but its label says 340282366920938463463374607431...
              [skip]^340282366920938463463374607431768211457
                     ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
        "#]],
    );
}

#[test]
fn a_long_line_is_clipped_round_the_error() {
    check(
        format!("{0}é{0}", "skip; ".repeat(1000)),
        expect![[r#"
            <stdin>:1:6001: unexpected character `é` (U+00E9)
              ...skip; skip; skip; skip; skip; skip; skip; skip; skip; skip; éskip; skip; skip; skip; skip; skip; skip; skip; skip; skip;...
                                                                             ^
            <stdin>:1:12001: expected a statement, found the end of the text
              ... skip; skip; skip; skip; skip; skip; skip; skip; skip; skip; 
                                                                             ^
        "#]],
    );
}

#[test]
fn kinds_are_checked_inside_parentheses() {
    check(
        "while ((a < b)) + 1 < c do skip",
        expect![[r#"
            <stdin>:1:17: expected `and`, `or` or `do`, found `+`
              while ((a < b)) + 1 < c do skip
                              ^
        "#]],
    );
    check(
        "while not (a) do skip",
        expect![[r#"
            <stdin>:1:15: expected `*`, `/`, `+`, `-` or a comparison, found the keyword `do`
              while not (a) do skip
                            ^^
        "#]],
    );
}
