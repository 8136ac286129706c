//! Faults in rewrite rules, each with its message pinned.

use crate::{check_errors, messages, package, package_of};

const GRAMMAR: &str = "Program ::= Expr* Stmt*;\nabstract Expr;\nName : Expr;\nNum : Expr;\n\
                       Call : Expr ::= Callee:Name;\nStmt;\nSpare;";

#[test]
fn a_result_must_fit_every_place_of_its_original() {
    let rules = "rewrite Num to Stmt = f();\nrewrite Name to Num = f();\nrewrite Expr to Expr = f();";
    check_errors(&package(GRAMMAR, rules));
}

#[test]
fn a_result_must_fit_the_ntas_and_the_places_of_each_implementer() {
    let aspect = "syn nta Stmt.zero() -> &Num = f();\nrewrite Num to Call = f();\n\
                  interface I;\nStmt implements I;\nCall implements I;\nrewrite I to Call = f();";
    check_errors(&package(GRAMMAR, aspect));
}

#[test]
fn a_rule_names_classes_of_the_grammar() {
    check_errors(&package(GRAMMAR, "rewrite Nun to Num = f();\nrewrite Num to Numb = f();"));
}

#[test]
fn two_aspects_of_one_name_cannot_rewrite_one_class() {
    check_errors(&package_of(GRAMMAR, &["aspect a; rewrite Num to Num = f();"; 2]));
}

#[test]
fn a_result_need_not_fit_where_its_original_cannot_stand() {
    for rule in [
        "rewrite Num to Expr = f();",
        "rewrite Expr to Name = f();",
        "rewrite Spare to Stmt = f();",
        "interface I; Num implements I; Name implements I; rewrite Call to I = f();",
    ] {
        assert_eq!(messages(&package(GRAMMAR, rule)), [""; 0], "{rule}");
    }
}
