//! A cycle is refused at build time only if it is certain.

use crate::{check_errors, messages, package};

const GRAMMAR: &str =
    "Top ::= Expr [Maybe:Expr] Many:Expr*;\nabstract Expr;\nNum : Expr;\nNeg : Expr ::= Expr;";
/// `up` needs `down` in each class of the child.
const THROUGH_CHILD: &str = "inh Expr.down() -> u32;\nsyn Expr.up() -> u32 = self.down();";

#[track_caller]
fn check_accepted(aspect: &str) {
    assert_eq!(messages(&package(GRAMMAR, aspect)), [""; 0], "{aspect}");
}

#[test]
fn a_certain_cycle_is_shown_once_with_each_read() {
    let aspect = "syn Expr.a() -> u32 = 1 + self.b();\nsyn Expr.b() -> u32 { let c = f(self.c()); c }\n\
                  syn Expr.c() -> u32 = if self.a() > 0 { 1 } else { 0 };\nsyn Top.d() -> u32 = self.d();";
    check_errors(&package(GRAMMAR, aspect));
}

#[test]
fn a_certain_cycle_may_pass_through_a_child() {
    let aspect = format!("{THROUGH_CHILD}\neq Top.*.down() = 0;\neq Top.expr().down() = self.expr().up();");
    check_errors(&package(GRAMMAR, &aspect));
}

#[test]
fn a_certain_cycle_names_the_one_subclass_that_has_it() {
    check_errors(&package(
        GRAMMAR,
        "syn Expr.a() -> u32 = self.b();\nsyn Expr.b() -> u32 = 0;\neq Neg.b() = self.a();",
    ));
}

#[test]
fn a_read_that_may_not_happen_is_no_certain_cycle() {
    for body in [
        "if f() { self.a() } else { 0 }",
        "match f() { 0 => 0, _ => self.a() }",
        "f() && self.a()",
        "f() || self.a()",
        "f()&&self.a()",
        "f().unwrap_or_else(|| self.a())",
        "f(move |x| self.a())",
        "f()?; self.a()",
        "f(g()?, self.a())",
        "later!(self.a())",
        "a::later![self.a()]",
        "leave!(); self.a()",
        "let Some(x) = f() else { return 0 }; self.a()",
        "return 0; self.a()",
        "for x in f() { self.a(); } 0",
        "while f() { self.a(); } 0",
        "#[cfg(any())] self.a(); 0",
        "f(async { self.a() })",
        "f(\"self.a()\") /* self.a() */",
        "self.other.a()",
        "Some(self).a()",
    ] {
        check_accepted(&format!("syn Num.a() -> u32 {{ {body} }}"));
    }
}

#[test]
fn a_cycle_with_a_circular_member_a_fallback_or_arguments_is_accepted() {
    for clause in ["circular [0]", "on_cycle [0]"] {
        check_accepted(&format!("syn Num.a() -> u32 = self.b(); syn Num.b() -> u32 {clause} = self.a();"));
        check_accepted(&format!(
            "interface I; Num implements I; syn I.a() -> u32 = self.a(); syn Num.a() -> u32 {clause};"
        ));
    }
    check_accepted("syn Num.a(n: u32) -> u32 = self.a(n / 2);");
}

#[test]
fn a_cycle_through_a_child_that_may_be_absent_is_accepted() {
    for (child, read) in [("maybe", "unwrap()"), ("many", "at(0)")] {
        let equation = format!("eq Top.{child}().down() = self.{child}().{read}.up();");
        check_accepted(&format!("{THROUGH_CHILD} eq Top.*.down() = 0; {equation}"));
    }
}

#[test]
fn a_cycle_through_only_some_classes_of_a_child_is_accepted() {
    for class in ["Num", "Neg"] {
        check_accepted(&format!("{THROUGH_CHILD} eq {class}.up() = 0; eq Top.*.down() = self.expr().up();"));
    }
}

#[test]
fn recursion_up_or_down_the_tree_is_no_cycle() {
    check_accepted(&format!(
        "{THROUGH_CHILD} eq Neg.up() = self.expr().up(); eq Neg.expr().down() = self.down();
         eq Top.*.down() = self.expr().up(); eq Top.expr().down() = 0;"
    ));
    check_accepted("syn nta Num.next() -> &Num = f(); syn Num.a() -> u32 = self.next().a();");
}

#[test]
fn an_equation_that_is_overridden_everywhere_or_refined_is_on_no_cycle() {
    check_accepted("syn Expr.a() -> u32 = self.a(); eq Num.a() = 0; eq Neg.a() = 0;");
    check_accepted("aspect a; syn Num.a() -> u32 = self.a(); } aspect! { aspect b; refine a eq Num.a() = 0;");
}

#[test]
fn halves_of_a_cycle_in_different_classes_are_accepted() {
    check_accepted(
        "syn Expr.a() -> u32 = 0; syn Expr.b() -> u32 = 0; eq Num.a() = self.b(); eq Neg.b() = self.a();",
    );
}

#[test]
fn recursion_through_hundreds_of_classes_is_accepted() {
    let classes = String::from_iter((0..300).map(|at| format!("C{at} : Expr ::= Left:Expr Right:Expr;")));
    let equations =
        String::from_iter((0..300).map(|at| {
            format!("eq C{at}.up() = self.right().up(); eq C{at}.right().down() = self.left().up();")
        }));
    let aspect = format!("{THROUGH_CHILD} eq Top.*.down() = 0; {equations}");
    assert_eq!(messages(&package(format!("{GRAMMAR}{classes}"), &aspect)), [""; 0]);
}
