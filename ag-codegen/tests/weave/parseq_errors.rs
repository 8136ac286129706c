//! Faults in `.parseq` files and in sum types, each with its message pinned.

use crate::grammar_errors::check_recovery;
use crate::{check_errors, code, package};

fn check(specification: &str, aspect: &str) {
    let root = format!("//- src/lib.rs\ngrammar!(\"lang.parseq\");\naspect! {{\n{aspect}\n}}\n");
    check_errors(format!("{root}//- src/lang.parseq\n{specification}").as_bytes());
}

const OVERLAPPING: &str = "package p\nabstract syntax:\nRoot(All all)\nAll = Left | Right\n\
                           Left = A(int x) | Both(All inner)\nRight = B(All x) | Both";

#[test]
fn a_specification_needs_its_heading() {
    check("package p\nA = B()", "");
}

#[test]
fn every_faulty_element_is_reported() {
    let elements = "A(int x\nB(int)\nC = | D\nE * ;\nF\nG(@final int x)\nH(int x y,\n  I(int z))\nJ(int x";
    check(&format!("package p\nabstract syntax:\n{elements}\nattributes:\nA.a returns int"), "");
}

#[test]
fn every_faulty_attribute_is_reported() {
    let attributes = "A.a\n  implemented by f\nA.b returns int\nA.c(int,\n    java.util.Set<A> x)\n  returns int \
                      implemented by f\nint A\nint A.fine\nint A.;\nA.d returns int implemented by f circular";
    check(&format!("package p\nabstract syntax:\nA()\nattributes:\n{attributes}"), "");
}

#[test]
fn each_part_of_a_specification_is_named_when_it_is_missing() {
    check(
        "typeprefix: .\nabstract syntax:\nA B\nC())\nD()\nattributes:\nA.a returns int implemented by f.",
        "",
    );
}

#[test]
fn recovery_notes_the_words_that_it_skips() {
    let check =
        |rest, skipped, kept| check_recovery(&format!("package p\nabstract syntax:\n{rest}"), skipped, kept);
    check("A(int x\nB()", "A int x", "B");
    check("A(int x y,\n  I(int z))\nB()", "A int x y I int z", "B");
    check("A = X |\nY = Z\nB()", "A X Y Z", "A B");
    check("A()\nattributes:\nA.a returns int\nA.b returns int implemented by f", "A a returns int", "A");
    check_recovery("package p\nprefix: P\nabstract syntax:\nA()", "package p prefix P abstract syntax", "A");
    check_recovery("package p\nA = B()", "package p A B", "");
}

#[test]
fn lines_may_end_with_semicolons() {
    let text = "package p;\ntypeprefix: P;\nabstract syntax:\nA = B();\nL * A;\nattributes:\nint B.x;\n";
    assert!(code(&package(text, "")) == code(&package(text.replace(';', ""), "")));
}

#[test]
fn unknown_types_in_a_specification_are_reported() {
    let attributes = "int Field.x\nHost.y returns int implemented by f";
    check(
        &format!("modification counts: Counted\nabstract syntax:\nA = Gone\nattributes:\n{attributes}"),
        "",
    );
}

#[test]
fn a_sum_cannot_include_itself() {
    check("abstract syntax:\nA = B | X()\nB = C\nC = A\nD = D | Y()", "");
}

#[test]
fn a_sum_has_no_subclasses() {
    check_errors(&crate::package("Sum = A; A; B : Sum;", ""));
}

#[test]
fn a_field_cannot_be_a_plain_child() {
    check_errors(&crate::package("A ::= @field B; B;", ""));
}

#[test]
fn a_field_cannot_have_the_name_of_a_component() {
    check("abstract syntax:\nA(int x)\nattributes:\nint Element.x", "");
}

#[test]
fn a_clash_of_implemented_attributes_shows_the_specification() {
    let attributes =
        ["A.x", "A.y", "Element.y()"].map(|it| format!("{it}\n  returns int implemented by f\n"));
    check(&format!("abstract syntax:\nA(int x)\nattributes:\n{}", attributes.concat()), "");
}

#[test]
fn equations_from_two_sums_are_ambiguous() {
    let synthesized = "syn All.s() -> u8;\neq Left.s() = 1;\neq Right.s() = 2;";
    check(
        OVERLAPPING,
        &format!(
            "{synthesized}\ninh All.i() -> u8;\neq Root.*.i() = 0;\neq Left.*.i() = 1;\neq Right.*.i() = 2;"
        ),
    );
}

#[test]
fn overridden_cannot_choose_between_two_sums() {
    check(
        OVERLAPPING,
        "syn All.s() -> u8;\neq Left.s() = 1;\neq Right.s() = 2;\neq Both.s() = overridden();",
    );
}

#[test]
fn two_sums_that_overlap_declare_an_attribute_alike() {
    check(OVERLAPPING, "syn Left.s() -> u8 = 1;\nsyn Right.s() -> u16 = 2;");
}

#[test]
fn an_equation_on_a_sum_names_only_a_child_of_all_members() {
    check(OVERLAPPING, "inh All.i() -> u8;\neq Right.x().i() = 1;");
}

#[test]
fn an_overloaded_method_is_a_function_for_each_number_of_parameters() {
    let attributes = "A.x returns int implemented by M.f\nA.y(int i) returns int implemented by M.f";
    let woven = crate::code(&crate::package(
        format!("package p\nabstract syntax:\nA()\nattributes:\n{attributes}"),
        "",
    ));
    assert!(woven.contains("= M::f(self);") && woven.contains("= M::f_1(self, i);"));
}
