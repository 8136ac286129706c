//! Faults in interfaces, each with its message pinned.

use crate::{check_errors, messages, package};

const GRAMMAR: &str = "Top ::= Base*;\nabstract Base ::= Leaf;\nA : Base;\nB : Base;\nLeaf;";
const BOTH: &str = "interface I;\ninterface J;\nA implements I, J;";

fn check(aspect: &str) {
    check_errors(&package(GRAMMAR, aspect));
}

#[test]
fn only_a_known_class_implements_and_only_a_known_interface() {
    check(
        "interface Scope;\nA implements Scop;\nB implements Base;\nC implements Scope;\ninterface I: Missing;",
    );
}

#[test]
fn an_interface_needs_a_name_of_its_own() {
    check("interface A;\ninterface I;\ninterface I;\ninterface ASTNode;");
}

#[test]
fn an_interface_cannot_extend_itself() {
    check("interface I: J;\ninterface J: I;\ninterface K: K;");
}

#[test]
fn an_interface_is_no_superclass() {
    check_errors(&package("A : I;", "interface I;"));
}

#[test]
fn an_implementer_without_an_equation_is_named_however_far_below() {
    check(
        "interface I;\ninterface J: I;\ninterface K: J;\nBase implements K;\nsyn I.a() -> u32;\neq A.a() = 1;",
    );
}

const RIVALS: [(&str, &str); 2] = [
    ("syn Base.a() -> u32;\neq B.a() = 0;\nsyn I.a() -> u32 = 1;\nsyn J.a() -> u32 = 2;", "a() = 3;"),
    ("inh Leaf.b() -> u32;\neq Top.*.b() = 0;\neq I.*.b() = 1;\neq J.leaf().b() = 2;", "*.b() = 3;"),
];

#[test]
fn equations_from_unrelated_interfaces_conflict_even_if_one_names_its_child() {
    check(&[BOTH, RIVALS[0].0, RIVALS[1].0].join("\n"));
}

#[test]
fn an_equation_of_the_class_a_superclass_or_a_common_subinterface_settles_a_conflict() {
    for (rivals, equation) in RIVALS {
        for settler in ["eq A", "eq Base", "interface K: I + J; A implements K; eq K"] {
            let aspect = format!("{BOTH} {rivals} {settler}.{equation}");
            assert_eq!(messages(&package(GRAMMAR, &aspect)), [""; 0], "{aspect}");
        }
    }
}

#[test]
fn namesakes_on_interfaces_that_overlap_must_agree() {
    check(&format!(
        "{BOTH}\nsyn I.a() -> u32 = 1;\nsyn J.a() -> u64;\n\
         syn I.b() -> u32 circular [0] = 1;\nsyn J.b() -> u32 circular [1];"
    ));
}

#[test]
fn a_conflict_is_reported_once_for_a_class_with_several_children() {
    let aspect = format!("{BOTH} inh Leaf.a() -> u32; eq I.*.a() = 1; eq J.*.a() = 2;");
    assert_eq!(messages(&package("A ::= X:Leaf Y:Leaf; Leaf;", &aspect)).len(), 1);
}
