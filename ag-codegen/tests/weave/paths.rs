//! Inherited attributes need an equation on every path from a root, and on no other.

use crate::{check_errors, messages, package};

/// The path that is reported for `inh Use.a()`, if there is one.
#[track_caller]
fn path(grammar: &str, aspect: &str) -> Option<String> {
    let errors = messages(&package(grammar, &format!("inh Use.a() -> u32; {aspect}")));
    let [error] = &errors[..] else {
        assert_eq!(errors, [""; 0]);
        return None;
    };
    Some(error.strip_prefix("`Use.a` has no equation on the path ").unwrap_or(error).into())
}

/// Classes that each hold the next two, and the first.
fn ladder(size: usize) -> String {
    let class = |at: usize| format!("C{at} ::= [X:C{}] [Y:C{}] [Z:C0];\n", at + 1, (at + 2).min(size));
    format!("Top ::= C0;\n{}C{size} ::= Use;\nUse;", String::from_iter((0..size).map(class)))
}

#[test]
fn a_path_without_an_equation_is_shown() {
    let grammar = "Program ::= Main:Block Init:Block;\nBlock ::= Block* Use*;\nUse;";
    check_errors(&package(grammar, "inh Use.a() -> u32;\neq Program.main().a() = 1;"));
}

#[test]
fn a_long_path_is_shown_without_its_middle() {
    check_errors(&package(ladder(300), "inh Use.a() -> u32;"));
}

#[test]
fn an_inherited_attribute_cannot_be_declared_on_a_root() {
    check_errors(&package("Program ::= Use;\nUse;", "inh Program.a() -> u32;"));
}

#[test]
fn a_recursive_grammar_with_hundreds_of_classes_is_accepted() {
    assert_eq!(path(&ladder(300), "eq C300.use_().a() = 1;"), None);
}

#[test]
fn the_edge_to_an_nta_counts() {
    assert_eq!(path("Top ::= /Use/; Use;", "eq Top.use_() = f();").unwrap(), "Top.use_ > Use");
    let aspect = "eq Top.use_().a() = 1; syn nta Top.more(n: u32) -> List<Use> = f();";
    assert_eq!(path("Top ::= Use; Use;", aspect).unwrap(), "Top.more > Use");
}

#[test]
fn a_reference_is_no_edge() {
    assert_eq!(path("Top ::= Use <Other:Use>; Use;", "eq Top.use_().a() = 1;"), None);
}

#[test]
fn each_root_and_each_subclass_on_the_way_is_checked() {
    assert_eq!(path("Top ::= Use; Other ::= Use; Use;", "eq Top.*.a() = 1;").unwrap(), "Other.use_ > Use");
    let grammar = "Top ::= S; abstract S ::= Use; A : S; B : S; Use;";
    assert_eq!(path(grammar, "eq A.*.a() = 1;").unwrap(), "Top.s > B.use_ > Use");
}

#[test]
fn a_class_that_is_held_in_any_way_is_no_root() {
    for (grammar, aspect) in [
        ("Top; Holder ::= Use; Use;", "syn nta Top.more() -> &Holder = f();"),
        ("Top ::= /Holder/; Holder ::= Use; Use;", "eq Top.holder() = f();"),
        ("Top ::= Base; Base; Holder : Base ::= Use; Use;", ""),
        ("Top; Holder ::= Use; Use;", "interface I; Holder implements I; syn nta Top.more() -> &I = f();"),
        ("Top ::= ASTNode; Holder ::= Use; Use;", ""),
    ] {
        assert_eq!(path(grammar, &format!("eq Top.*.a() = 1; {aspect}")), None, "{grammar}");
    }
}

#[test]
fn a_root_that_holds_itself_through_an_nta_is_still_a_root() {
    let (grammar, nta) = ("Top ::= Use; Use;", "syn nta Use.expansion() -> &Top = f();");
    assert_eq!(path(grammar, nta).unwrap(), "Top.use_ > Use");
    assert_eq!(path(grammar, &format!("{nta} eq Top.*.a() = 1;")), None);
    assert_eq!(
        path(grammar, &format!("{nta} eq Top.*.a() = 1; inh Top.b() -> u32; eq Use.*.b() = 1;")),
        None
    );
}

#[test]
fn a_class_that_only_its_own_nta_holds_is_a_root_only_if_nothing_else_does() {
    let aspect =
        "syn nta Top.first() -> &Holder = f(); syn nta Holder.next() -> &Holder = f(); eq Top.*.a() = 1;";
    assert_eq!(path("Top; Holder ::= Use; Use;", aspect), None);
}
