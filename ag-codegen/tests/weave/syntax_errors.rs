//! Faults in `.syntax` files.

use fastrand::Rng;

use crate::{check_errors, code, messages, weave};

const CLASSES: &str = "Program ::= Stmt*;
abstract Stmt;
Assign : Stmt ::= <Name> Expr;
If : Stmt ::= Cond:Expr Then:Stmt [Else:Stmt];
abstract Expr;
Use : Expr ::= <Name>;
Add : Expr ::= Left:Expr Right:Expr;
Slice : Expr ::= [From:Expr] [To:Expr];
";

fn package(classes: &str, syntax: impl AsRef<[u8]>) -> Vec<u8> {
    let head = format!(
        "//- src/lib.rs\ngrammar!(\"lang.ast\", \"lang.syntax\");\n//- src/lang.ast\n{classes}\n//- src/lang.syntax\n"
    );
    [head.as_bytes(), syntax.as_ref()].concat()
}

fn check(syntax: &str) {
    check_errors(&package("", syntax));
}

fn check_typed(rules: &str) {
    check_errors(&package(
        CLASSES,
        format!("token NAME = /[a-z]+/;\nProgram ::= stmt*;\nuse ::= NAME => Use;\n{rules}"),
    ));
}

#[test]
fn each_faulty_declaration_of_a_syntax_is_reported() {
    check(
        r#"a = "x";
b ::= "x" | ;
c ::= { "x" };
d ::= "x"{3,2};
e ::= "x" "y"
f ::= ("x" ;
g ::= "x" / "y";
h ::= "x\q";
i ::= "open;
tokn A = /a/;
token B /b/;
j #J(<0) ::= "x";
k ::= Value:{ ( };
l ::= "x" as fn;"#,
    );
}

#[test]
fn names_in_a_syntax_must_be_declared_once() {
    check(
        r#"start progam;
set smart_nodes_creation = true;
set ignore_case = maybe;
skip SPACE = / /;
token NAME = /[a-z]+/;
token NAME = /[A-Z]+/;
token EOF = /\$/;
token INDENT;
program ::= statment SPACE while INDENT;
statement ::= "x";
statement ::= "y";
NAME ::= "z";
other |= "w";
contextual "+", "x", "if";"#,
    );
}

#[test]
fn a_token_must_be_a_regular_expression_that_takes_something() {
    check(
        "token A = /a(/;\ntoken B = /b*/;\ntoken C = /^c/;\ntoken D = /(a|b)*a(a|b){30}/;\nall ::= A \"\";",
    );
}

#[test]
fn a_token_that_another_hides_is_reported() {
    check("token NAME = /[a-z0-9]+/;\ntoken NUMBER = /[0-9]+/;\nall ::= NAME NUMBER;");
}

#[test]
fn indirect_and_hidden_left_recursion_are_refused() {
    check(
        r#"all ::= expr list;
expr ::= call | "x";
call ::= target "(" ")";
target ::= expr;
list ::= "-"? list "," | "y";"#,
    );
}

#[test]
fn a_loop_must_take_a_token_and_an_alternative_must_be_reachable() {
    check(
        r#"all ::= ("a"?)* nothing+ one two three four five;
nothing ::= ();
one ::= "if" nothing "b" | "if" "b" "else";
two ::= name | call;
three ::= "c"* | "d";
four ::= ("e" | "f" | "e");
five ::= five | "g";
name ::= "n" | "m";
call ::= name "(" ")";"#,
    );
}

#[test]
fn a_rule_that_never_ends_is_reported_without_its_users() {
    check("all ::= nest \"x\";\nnest ::= \"(\" nest \")\";");
}

#[test]
fn a_level_is_for_operators() {
    check("e ::= \"x\" > e \"+\" e | \"(\" e \")\";");
}

#[test]
fn a_rule_builds_only_concrete_classes_of_the_grammar() {
    check_typed("stmt ::= NAME \"=\" use => Asign | \"x\" => Stmt;\nexpr #abstract ::= use;");
}

#[test]
fn a_rule_that_cannot_fill_its_class_is_refused() {
    check_typed(
        r#"stmt ::= "1" NAME => Assign
  | "2" NAME use? => Assign
  | "3" NAME use use => Assign
  | "4" NAME Expr:use+ => Assign
  | "5" Name:use use => Assign
  | "6" Nme:NAME use => Assign
  | "7" use stmt* => If
  | "8" NAME NAME use => Assign
  | "9" NAME (":" use => Slice) => Assign
  | "0" NAME use as convert => Assign;
Expr ::= use | stmt;"#,
    );
}

#[test]
fn a_capture_whose_meaning_is_in_doubt_is_refused() {
    let classes =
        "P ::= X*; abstract X; N : X; Two : X ::= A:N* B:N*; Flag : X ::= <On:boolean>; Int : X ::= <V:int>;
        Ints : X ::= <V:int[]>; Nested : X ::= <V:Optional<int[]>>;";
    let syntax = r#"token INT = /[0-9]+/; token HEX = /x[0-9]+/ as hex;
P ::= x*;
N ::= "n";
x ::= "a" (N ",")* N "=" N* => Two
  | "b" A:both => Two
  | "c" many => Two
  | "yes" => Flag
  | "d" V:("-" HEX) => Int
  | "e" INT => Nested
  | "f" V:(INT ("," INT)*) => Ints
  | "g" On:["=" ("true" | "false")] => Flag
  | "h" V:("-" V:INT) => Int;
both ::= A:N "=" B:N;
many ::= both many?;"#;
    check_errors(&package(classes, syntax));
}

#[test]
fn a_start_rule_yields_one_node() {
    check_typed("start Program, uses, name;\nstmt ::= NAME use => Assign;\nuses ::= use+;\nname ::= NAME;");
}

#[test]
fn each_kind_of_tree_refuses_what_is_for_the_other() {
    let typed = messages(&package(CLASSES, "set tokens_are_nodes = false;\nProgram ::= ();"));
    assert_eq!(typed, ["`tokens_are_nodes` shapes the default tree, but the rules build declared classes"]);
    assert_eq!(messages(&package("", "a ::= Left:\"x\";")), ["the default tree has no components to fill"]);
    assert_eq!(messages(&package("", "Token ::= \"x\";")), ["the default tree has another class `Token`"]);
}

#[test]
fn a_syntax_past_a_limit_is_refused() {
    let doubling = String::from_iter((0..15).map(|at| format!("r{at} ::= r{0} r{0} r{0};", at + 1)));
    for (syntax, expected) in [
        (
            format!("Program ::= {}'x'{};", "(".repeat(100_000), ")".repeat(100_000)),
            "nests more than 64 deep",
        ),
        (format!("Program ::= 'x'{};", "?".repeat(100_000)), "nests more than 64 deep"),
        ("Program ::= 'x'{256};".into(), "at most 255"),
        ("Program ::= 'x'{255}{255}{255};".into(), "65,000 instructions"),
        ("Program ::= 'x' (){255}{255}{255}{255}{255};".into(), "65,000 instructions"),
        (
            format!("Program ::= r0; {doubling} r15 ::= 'x' Name:'y' 'z'#Use => Assign;"),
            "65,000 instructions",
        ),
    ] {
        let messages = messages(&package(CLASSES, &syntax));
        assert!(messages.len() == 1 && messages[0].contains(expected), "{messages:?} for {syntax:.80}");
    }
}

#[test]
fn a_syntax_is_the_same_however_it_was_saved() {
    let syntax = "// a comment\nskip /\\s+/;\nall ::= \"é\"\n  | 'b' => B;\n";
    let clean = code(&package("", syntax));
    assert!(
        weave(String::from_utf8(package("", syntax)).unwrap().replace(".syntax", ".SYNTAX").as_bytes())
            .is_ok()
    );
    for saved in [
        syntax.replace('\n', "\r\n").into_bytes(),
        format!("\u{feff}{syntax}").into(),
        [b"/* caf\xe9 */", syntax.as_bytes()].concat(),
    ] {
        assert_eq!(code(&package("", saved)), clean);
    }
}

#[test]
fn no_mutation_of_a_syntax_panics() {
    let classes = include_str!("../../../examples/while-lang/src/while.ast");
    let typed = include_str!("../../../examples/while-lang/src/while.syntax");
    let default = include_str!("../../../tests/parsing/grammars/shaped.syntax");
    for seed in 0..std::env::var("AG_SEEDS").map_or(300, |count| count.parse().unwrap()) {
        let (random, (classes, syntax)) =
            (&mut Rng::with_seed(seed), if seed % 2 == 0 { (classes, typed) } else { ("", default) });
        let mut words =
            Vec::from_iter(syntax.split_inclusive([' ', '\n', '#', ';', '(', ')']).filter(|it| *it != " "));
        for _ in 0..random.usize(1..3) {
            let (at, other) = (random.usize(..words.len()), words[random.usize(..words.len())]);
            let sign = [
                "? ",
                "* ",
                " ++ ",
                "{2} ",
                " !",
                " Left:",
                " as f ",
                "#void ",
                " > ",
                " | ",
                "() ",
                "Contents:{1} ",
            ][random.usize(..12)];
            match random.u8(..4) {
                0 => _ = words.remove(at),
                1 => words[at] = other,
                2 => words.insert(at, other),
                _ => words.insert(at, sign),
            }
        }
        let text = words.concat();
        assert!(
            std::panic::catch_unwind(|| weave(&package(classes, &text)).is_ok()).is_ok(),
            "seed {seed}:\n{text}"
        );
    }
}
