//! Faults in `.ast` files, each with its message pinned.

use crate::{check_errors, package};

fn check(grammar: impl AsRef<[u8]>) {
    check_errors(&package(grammar, ""));
}

#[test]
fn every_syntax_error_of_a_file_is_reported() {
    check("A ::= B+;\nB ::= [C;\nC ::= D?;\nD ::= E | F;\nE ::= <T:int;\nF ::= A\nG ::= A;\nH ::= A");
}

#[test]
fn a_comment_that_is_never_closed_is_reported() {
    check("A;\n/* B;\nC;");
}

#[test]
fn a_file_in_utf_16_is_named_as_such() {
    check("\u{feff}A;".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>());
}

#[test]
fn a_latin_1_byte_outside_a_comment_is_reported() {
    check(b"Caf\xe9;");
}

#[test]
fn unknown_classes_are_reported_where_they_are_named() {
    check("A : Missing ::= Gone;\nB : A ::= Left:Lost*;\nregion Nowhere;");
}

#[test]
fn an_inheritance_cycle_is_reported_once() {
    check("A : B;\nB : C;\nC : A;\nD : C;\nE : E;");
}

#[test]
fn a_class_declared_twice_is_reported_once_with_both_places() {
    check_errors(b"//- src/lib.rs\ngrammar!(\"a.ast\", \"b.ast\");\n//- src/a.ast\nA;\n//- src/b.ast\nB ::= A;\nA ::= B;");
}

#[test]
fn an_inherited_component_cannot_change_its_type() {
    check("A ::= X:B <T>;\nB;\nSub : B;\nD : A ::= X:Sub;\nE : A ::= X:B* <T:int>;");
}

#[test]
fn two_components_cannot_share_a_name() {
    check("A ::= B B*;\nB ::= <X> X:A;\nC ::= <FooBar> <foo_bar>;");
}

#[test]
fn two_classes_cannot_share_a_constructor() {
    check("IfStmt;\nIf_stmt;");
}

#[test]
fn a_missing_grammar_file_is_reported_at_the_macro() {
    check_errors(b"//- src/lib.rs\nmod ast { ag_runtime::grammar!(\"lang.ast\"); }");
}

#[test]
fn a_type_that_nests_too_deep_is_refused() {
    check(format!("A ::= <T:\n{}int{}>;", "L<\n".repeat(100_000), ">\n".repeat(100_000)));
}

#[test]
fn a_hierarchy_that_is_too_deep_is_refused() {
    check((1..100).map(|level| format!("C{level:02} : C{:02};\n", level - 1)).collect::<String>() + "C00;");
}
