//! Faults in NTAs, each with its message pinned.

use crate::{check_errors, code, package};

#[test]
fn an_nta_whose_type_is_no_node_class_is_refused() {
    let aspect = "syn nta A.a() -> u32 = 1;\nsyn nta A.b() -> &String = f();\nsyn nta A.c() -> Vec<&A> = f();\n\
                  syn nta A.d() -> &[&A] = f();\nsyn nta A.e() -> Option<&Blok> = f();";
    check_errors(&package("A; Block;", aspect));
}

#[test]
fn an_nta_of_the_grammar_needs_an_equation() {
    check_errors(&package("abstract A ::= /B/\n  /<T:int>/;\nB;\nC : A;\nD : A ::= B;", "eq C.t() = 1;"));
}

#[test]
fn an_nta_of_the_grammar_is_declared_again_only_with_its_own_type() {
    let aspect = "syn A.one() -> &B = f();\nsyn nta A.many() -> &B = f();\n\
                  syn nta A.maybe(n: u32) -> Option<&B> = f();\nsyn A.t() -> u32 = 1;";
    check_errors(&package("A ::= /One:B/ /Many:B*/ /[Maybe:B]/ /<T:int>/;\nB;", aspect));
}

#[test]
fn only_an_nta_can_be_opted_in() {
    let aspect = "coll A.all() -> &[u32];\nsyn nta A.more() -> &B = f();\n\
                  A contributes nta b() to A.all();\nA contributes nta mor() to A.all();";
    check_errors(&package("A ::= B; B;", aspect));
}

#[test]
fn the_arguments_of_an_nta_are_no_index() {
    let aspect = "syn nta A.more(n: u32) -> &B = f();\ninh B.a() -> usize;\neq A.more(i).a() = i;";
    check_errors(&package("A; B;", aspect));
}

#[test]
fn an_nta_has_no_setter() {
    let has_setter = |form: &str, aspect| {
        let code = code(&package(format!("A ::= {form}; B;"), aspect));
        code.contains("set_x") || code.contains("x_mut")
    };
    for form in ["X:B", "X:B*", "[X:B]", "<X:int>"] {
        assert!(has_setter(form, "") && !has_setter(&format!("/{form}/"), "eq A.x() = f();"), "{form}");
    }
}
