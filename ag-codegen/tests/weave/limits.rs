//! Input past a limit is refused with its place, and input of any size below one is accepted.

use crate::{check_errors, code, package, weave};

const DEEP: usize = 100_000;

/// `inner` inside `open` and `close`, so many times over, with a line for each.
fn nest(open: &str, inner: &str, close: &str, depth: usize) -> String {
    format!("\n{}{inner}{}", format!("{open}\n").repeat(depth), format!("{close}\n").repeat(depth))
}

fn errors(package: &[u8]) -> String {
    weave(package).err().expect("the package has errors").to_string()
}

#[test]
fn a_grammar_file_that_is_too_large_is_refused() {
    let padded = |length: usize| package(format!("A;\n//{}", " ".repeat(length - 5)), "");
    assert!(code(&padded(16 << 20)).contains("struct A"));
    check_errors(&padded((16 << 20) + 1));
}

#[test]
fn a_body_that_nests_too_deep_is_refused() {
    let body = |depth| package("A;", &format!("syn A.a() -> u32 = {};", nest("f(", "1", ")", depth)));
    assert!(code(&body(512)).contains("A.a"));
    check_errors(&body(DEEP));
}

#[test]
fn a_signature_that_nests_too_deep_is_refused() {
    check_errors(&package("A;", &format!("inh A.a() -> {};", nest("Vec<", "u8", ">", DEEP))));
}

#[test]
fn an_attribute_with_a_huge_value_is_refused() {
    check_errors(&package("A;", &format!("#[doc = {}] inh A.a() -> u8;", nest("-", "1", "", DEEP))));
}

fn check_limit_of_type(open: &str, close: &str, most: usize) {
    for head in ["uncached syn A.a() -> TYPE = 1;", "uncached syn A.a(x: TYPE) -> u8 = 1;"] {
        let with = |depth| package("A;", &head.replace("TYPE", &nest(open, "u8", close, depth)));
        assert!(code(&with(most)).contains("A.a"));
        assert!(errors(&with(most + 1)).contains("this type has more than 64"), "{open}");
    }
}

#[test]
fn every_kind_of_type_has_a_limit_that_the_stack_can_hold() {
    let kinds = [("&", "", 64), ("*const", "", 32), ("Vec<", ">", 64), ("(", ",)", 64), ("fn() ->", "", 21)];
    let check =
        move || kinds.into_iter().for_each(|(open, close, most)| check_limit_of_type(open, close, most));
    // A build script has the stack of a main thread.
    std::thread::Builder::new().stack_size(8 << 20).spawn(check).unwrap().join().unwrap();
}

#[test]
fn long_expressions_are_not_taken_for_types() {
    let sum = "1 << 2 | ".repeat(1000) + "0";
    let aspect = format!(
        "syn A.a() -> u32 circular [{sum}] = f(|x: u32| {sum}, a::b({sum})) + {sum};
         coll A.b() -> &Vec<u32> [vec![{sum}]]; coll A.c() -> &[u32] [vec![{sum}]];
         syn A.d() -> u32 {{ {sum} }}"
    );
    assert!(code(&package("A;", &aspect)).contains("A.d"));
}

#[test]
fn a_long_body_takes_neither_stack_nor_quadratic_time_for_its_bindings() {
    for part in ["let a = ", "for a in ", "for ", "let a = b; "] {
        let aspect = format!("syn A.a() -> u32 {{ {} }}", part.repeat(DEEP / 2));
        assert!(code(&package("A;", &aspect)).contains("A.a"), "{part}");
    }
}

#[test]
fn a_grammar_with_too_many_classes_is_refused() {
    check_errors(&package(String::from_iter((0..=65_000).map(|class| format!("C{class};\n"))), ""));
}

#[test]
fn a_grammar_with_too_many_places_for_children_is_refused() {
    let children = String::from_iter((0..260).map(|child| format!("\nX{child}:A")));
    let subclasses = String::from_iter((0..260).map(|class| format!("\nC{class} : A;")));
    check_errors(&package(format!("A ::={children};{subclasses}"), ""));
}

#[test]
fn rust_code_outside_aspects_has_no_limit() {
    let aspect = "aspect! { syn A.a() -> u32 = 1; }";
    let depth = DEEP / 5;
    for other in [
        format!("fn f() {}", nest("{", aspect, "}", depth)),
        nest("mod m {", &format!("mod absent; {aspect}"), "}", depth),
        format!("#[cfg({})] fn f() {{}} {aspect}", nest("not(", "a", ")", depth)),
        format!("#[{}] fn f() {{}} {aspect}", nest("cfg_attr(true,", "a", ")", depth)),
        format!("#[path = {}] mod m; {aspect}", nest("(", "", ")", depth)),
        format!("peg::grammar! {} {aspect}", nest("{", "", "}", depth)),
    ] {
        let package = format!("//- src/a.ast\nA;\n//- src/lib.rs\ngrammar!(\"a.ast\");\n{other}");
        assert!(code(package.as_bytes()).contains("A.a"), "{}", &other[..20]);
    }
}

#[test]
fn only_the_first_errors_are_shown() {
    let errors = errors(&package("A ::= +;\n".repeat(20_000), ""));
    assert_eq!(errors.matches("found `+`").count(), 1000);
    assert!(errors.ends_with("\nerror: found 20000 errors, of which the first 1000 are shown"));
}

#[test]
fn a_very_long_line_is_named_and_not_quoted() {
    check_errors(&package(format!("A; /*{}*/ A;", "-".repeat(DEEP)), ""));
}

#[test]
fn places_that_are_far_apart_are_quoted_apart() {
    check_errors(&package(format!("A;{}A;", "\n".repeat(DEEP)), ""));
}
