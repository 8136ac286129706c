//! Captures, conditions and operators in their less usual forms.

use ag_runtime::Tree;

use self::ast::*;

mod ast {
    ag_runtime::grammar!("grammars/parts.ast", "grammars/parts.syntax");
}

fn hexadecimal(text: &str) -> Result<i32, std::num::ParseIntError> {
    i32::from_str_radix(&text[2..], 16)
}

fn show(part: &Part) -> String {
    let all = |parts: ag_runtime::List<'_, Part>| Vec::from_iter(parts.iter().map(show)).join(" ");
    match part.case() {
        case::Part::Names(it) => format!("{:?}", it.names()),
        case::Part::Label(it) => format!("{:?}", it.label()),
        case::Part::Int(it) => it.value().to_string(),
        case::Part::Flag(it) => it.on().to_string(),
        case::Part::Use(it) => it.name().into(),
        case::Part::If(it) => format!("({} ? {})", show(it.cond()), show(it.then())),
        case::Part::Sum(it) => format!("({} {})", it.signs().concat(), all(it.terms())),
        case::Part::Op(it) => format!("({} {})", it.sign(), all(it.operands())),
    }
}

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    let mut tree = Tree::<ASTNode>::new();
    for &(text, expected) in cases {
        let parsed = if text.contains(':') {
            parse::part(tree.build(), text)
        } else {
            parse::expr(tree.build(), text)
        };
        let root = tree.add_root(parsed.unwrap());
        assert_eq!(show(&tree[root]), expected, "{text}");
    }
}

#[test]
fn punctuation_within_a_captured_list_is_dropped() {
    check(&[("A: a,b;c", r#"["a", "b", "c"]"#), ("B: (a,b,)", r#"["a", "b"]"#)]);
}

#[test]
fn a_capture_reaches_into_a_rule() {
    check(&[("C: a,self,b", r#"["a", "self", "b"]"#), ("E: as self", r#"Some("self")"#), ("G: 0x10", "16")]);
}

#[test]
fn one_token_gets_the_whole_text_of_a_sequence() {
    check(&[("G: -5", "-5"), ("G: 5", "5")]);
}

#[test]
fn a_list_or_an_option_that_nothing_fills_is_empty() {
    check(&[("D:", "[]"), ("E:", "None"), ("F:", "None")]);
}

#[test]
fn a_literal_makes_a_boolean_true_unless_it_is_false() {
    check(&[
        ("H: a = false", "false"),
        ("H: a = TRUE", "true"),
        ("H: a", "false"),
        ("I: a", "false"),
        ("I: static a", "true"),
    ]);
    check(&[("J: local a", "true"), ("J: a", "false"), ("K: yes a", "true"), ("K: no a", "false")]);
}

#[test]
fn void_drops_the_text_that_a_rule_yields() {
    check(&[("L: a : b c", "a")]);
}

#[test]
fn a_condition_says_what_the_node_has_and_what_is_passed_on() {
    check(&[("M: a", "a"), ("M: a ? b", "(a ? b)"), ("N: a", "a"), ("N: a + b - c", "(+- a b c)")]);
}

#[test]
fn every_operand_that_can_come_last_has_the_precedence_of_its_level() {
    check(&[
        ("a * b + c", "(+ (* a b) c)"),
        ("a / b / c", "(/ (/ a b) c)"),
        ("a & b & c + d", "(+ (& a b c) d)"),
    ]);
    check(&[("a % b + c", "(+ (% a b) c)"), ("a .. b + c", "(+ (.. a b) c)"), ("~a * b", "(* (~ a) b)")]);
}

#[test]
fn an_error_whose_cause_is_a_few_tokens_earlier_is_repaired_there() {
    let mut tree = Tree::<ASTNode>::new();
    let (part, errors) = parse::recovering::ends(
        tree.build(),
        String::from("do do a; end end return b end") + &" do c; end".repeat(60),
    );
    let root = tree.add_root(part.unwrap());
    assert_eq!((errors.len(), tree[root].operands().len()), (1, 62));
}

#[test]
fn each_round_of_a_repetition_is_one_piece_of_text() {
    check(&[("O: -1,a.b,2", r#"["-1", "a.b", "2"]"#), ("S: + a - b +", "(+-+ a b)")]);
}

#[test]
fn a_capture_that_matches_nothing_fills_nothing() {
    check(&[
        ("P:", "[]"),
        ("P: a,self >", r#"["a", "self", ">"]"#),
        ("Q: a", "false"),
        ("Q: static a", "true"),
    ]);
    check(&[("R: a", "false"), ("R: static a", "true")]);
}

#[test]
fn only_an_operator_finds_its_operand_in_another_rule() {
    check(&[("fn a + b", "(fn (+ a b))"), ("ret a + b;", "(ret (+ a b))"), ("a ^ b + c", "(+ (^ a b) c)")]);
}
