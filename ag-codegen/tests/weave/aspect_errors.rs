//! Faults in aspects, each with its message pinned.

use crate::{check_errors, package};

fn check(aspect: &str) {
    let grammar = "Program ::= Expr*;\nabstract Expr;\nNum : Expr ::= <Value:int>;\n\
                   abstract Unary : Expr ::= Operand:Expr;\nNeg : Unary;\nNot : Unary;\n";
    check_errors(&package(grammar, aspect));
}

#[test]
fn a_concrete_class_without_an_equation_is_named_and_an_abstract_one_is_not() {
    check("syn Expr.size() -> u32;\neq Neg.size() = 1;");
}

#[test]
fn an_equation_without_a_declaration_is_reported_by_name() {
    check("eq Num.size() = 1;\neq Program.*.depth() = 0;");
}

#[test]
fn a_contribution_to_an_unknown_collection_is_reported_by_name() {
    check("Num contributes 1 to Program.errors();");
}

#[test]
fn an_equation_for_an_unknown_child_is_reported_by_name() {
    check(
        "inh Expr.depth() -> u32;\neq Neg.Operand().depth() = 1;\neq Num.value().depth() = 1;\neq Not.operand(i).depth() = i;",
    );
}

#[test]
fn duplicates_give_both_places() {
    check(
        "syn Num.a() -> u32 = 1;\neq Num.a() = 2;\nsyn Num.b() -> u32 = 1;\nsyn Num.b() -> u32 = 1;\n\
         inh Expr.c() -> u32;\neq Program.*.c() = 1;\neq Program.*.c() = 2;\nsyn Num.value() -> u32 = 1;",
    );
}

#[test]
fn an_unknown_class_has_no_echo() {
    check("syn Exp.size() -> u32;\neq Num.size() = 1;\nsyn Expr.depth() -> u32;\neq Nun.depth() = 1;");
}

#[test]
fn an_equation_of_the_wrong_kind_says_what_is_right() {
    check(
        "syn Num.a(n: u32) -> u32 = n;\neq Neg.a(n) = n;\neq Neg.operand().a(n) = n;\neq Num.a() = 1;\n\
         inh Expr.b() -> u32;\neq Num.b() = 1;\ncoll Program.c() -> &[u32];\neq Program.c() = vec![];",
    );
}

#[test]
fn inherited_declarations_of_one_name_must_agree() {
    check("inh Num.depth() -> u32;\ninh Neg.depth() -> i64;\nlazy inh Num.depth() -> u32;");
}

#[test]
fn a_subclass_cannot_declare_an_attribute_again_in_another_way() {
    check("syn Expr.size() -> u32 = 1;\nsyn Num.size() -> u64 = 1;");
}

#[test]
fn leaving_out_for_needs_a_collection_on_its_root_class() {
    check("coll Neg.numbers() -> &[i32];\nNum contributes self.value() to Neg.numbers();");
}

#[test]
fn overridden_needs_an_equation_to_override() {
    check("syn Expr.size() -> u32 = overridden();");
}

#[test]
fn every_faulty_item_of_a_block_is_reported() {
    check(
        "syn int Expr.a();\nsyn Expr.b() = 1;\nsyn Expr.c() -> u32 = 1\neq Num.c() = ;\nsyn Expr.d(n) -> u32;\n\
         syn Expr.e() -> u32 circular;\nuncached syn Expr.f() -> u32 circular [0];\ninh Expr.g() -> u32 = 1;\n\
         Num contributes 1;\nfn helper() {}\nsyn Expr.type() -> u32;\neq Num.h()",
    );
}

#[test]
fn an_aspect_needs_exactly_one_nearest_grammar() {
    check_errors(
        b"//- src/lib.rs\nmod a { grammar!(\"a.ast\"); }\nmod b { grammar!(\"a.ast\"); }\naspect! {}\n//- src/a.ast\nA;",
    );
}

#[test]
fn an_aspect_without_a_grammar_is_reported() {
    check_errors(b"//- src/lib.rs\nag_runtime::aspect! { syn A.a() -> u32 = 1; }");
}

#[test]
fn a_misspelt_name_gets_a_suggestion() {
    check(
        "syn Expr.is_constant() -> bool = true;\neq Num.isConstant() = true;\ninh Expr.depth() -> u32;\n\
         eq Unary.getOperand().depth() = 1;\ncoll Program.errors() -> &[u32];\nNum contributes 1 to Program.error();",
    );
}

#[test]
fn a_stored_component_has_no_equation() {
    check("eq Num.value() = 1;");
}

#[test]
fn a_contribution_names_a_collection_and_a_collection_a_class_as_its_root() {
    check(
        "syn Program.size() -> u32 = 1;\nNum contributes 1 to Program.size();\ncoll Expr.all() -> &[u32] root Top;",
    );
}

#[test]
fn a_subclass_declares_an_attribute_again_only_once() {
    check("syn Expr.size() -> u32 = 1;\nsyn Num.size() -> u32;\nsyn Num.size() -> u32;");
}

#[test]
fn two_aspects_of_one_name_cannot_make_like_contributions() {
    let contribution = "aspect a; Num contributes 1 to Program.all();";
    check(&format!("{contribution} coll Program.all() -> &[u32];\n}} aspect! {{\n{contribution}"));
}

#[test]
fn only_the_first_classes_without_an_equation_are_named() {
    let classes = String::from_iter((10..35).map(|class| format!("C{class} : A;\n")));
    check_errors(&package(classes + "abstract A;", "syn A.a() -> u32;"));
}

#[test]
fn a_child_that_resembles_none_gets_the_list_of_all() {
    check("inh Expr.depth() -> u32;\neq Neg.body().depth() = 1;");
}
