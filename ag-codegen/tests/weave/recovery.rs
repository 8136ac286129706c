//! One run reports the errors of every stage, and none that follows from another.

use crate::{check_errors, messages, package};

const GRAMMAR: &str = "Top ::= Stmt* /Main:Stmt/;
abstract Stmt;
Block : Stmt ::= Stmt*;
Loop : Block ::= Cond:Use;
Use : Stmt ::= <Name>;
";
const ASPECT: &str = "aspect base;
interface Scope;
interface Inner: Scope;
Block implements Inner;
eq Top.main() = f();
syn Stmt.size() -> u32;
eq Use.size() = 1;
eq Block.size() = 2;
eq Loop.size() = overridden();
syn Scope.names() -> u32 = 1;
eq Block.names() = overridden();
syn nta Loop.lowered() -> &Block = f();
inh Use.scope() -> u32;
eq Top.*.scope() = 0;
eq Loop.cond().scope() = 1;
eq Loop.lowered().scope() = 1;
eq Scope.stmt(i).scope() = i;
coll Top.uses() -> &[u32];
Use contributes 1 to Top.uses();
Loop contributes nta lowered() to Top.uses();
syn nta Top.extra() -> &Scope = f();
rewrite Loop to Block = f();
} aspect! {
aspect more;
refine base eq Use.size() = refined();
refine base eq Top.*.scope() = refined();";

#[test]
fn errors_of_the_grammar_of_aspect_syntax_and_of_weaving_come_together() {
    let grammar = "Top ::= A B;\nA;\nB;\nC ::= C+;";
    let aspect = "syn A.a() -> u32 = ;\neq B.b() = 1;\nsyn A.c() -> u32;\nrewrite A to B = f();";
    check_errors(&package(grammar, aspect));
}

#[test]
fn an_error_in_one_attribute_does_not_hide_the_static_checks_of_others() {
    let aspect = "eq A.a() = 1;\nsyn A.b() -> = 1;\ninh A.c() -> u32;\nsyn A.d() -> u32 = self.d();";
    check_errors(&package("Top ::= A;\nA;", aspect));
}

#[test]
fn a_faulty_rule_does_not_hide_the_errors_of_the_classes_that_it_names() {
    let aspect = "rewrite A to A;\nsyn A.a() -> u32;\neq A.b() = 1;";
    check_errors(&package("Top ::= A;\nA;", aspect));
}

/// Each of `faults` is put in each line of the sample in which it finds its first part, and gives one error.
#[track_caller]
fn check_no_echo(faults: &[(&str, &str)]) {
    assert_eq!(messages(&package(GRAMMAR, ASPECT)), [""; 0]);
    let (whole, mut echoes) = (String::from_utf8(package(GRAMMAR, ASPECT)).unwrap(), Vec::new());
    for (good, bad) in faults {
        assert!(whole.contains(good), "{good}");
        for (at, _) in whole.match_indices(good) {
            let text = [&whole[..at], bad, &whole[at + good.len()..]].concat();
            let errors = messages(text.as_bytes());
            if errors.len() != 1 {
                echoes
                    .push((text.lines().nth(whole[..at].matches('\n').count()).unwrap().to_owned(), errors));
            }
        }
    }
    assert!(echoes.is_empty(), "{echoes:#?}");
}

#[test]
fn a_syntax_error_in_any_declaration_or_item_has_no_echo() {
    check_no_echo(&[("::=", ":="), ("abstract Stmt;", "abstract Stmt"), ("() =", "(+) ="), ("() ->", "()")]);
    check_no_echo(&[
        ("Scope;", "Scope +;"),
        ("Inner;", "Inner +;"),
        (" to ", " into "),
        ("aspect base;", "aspect;"),
    ]);
    check_no_echo(&[("interface ", "interfase "), ("implements", "implement"), ("\nsyn ", "\nsin ")]);
}

#[test]
fn an_unknown_name_in_any_place_has_no_echo() {
    check_no_echo(&[
        (": Stmt ", ": Stmnt "),
        (": Block", ": Blok"),
        ("Stmt*", "Stmt:Stmnt*"),
        (":Use", ":Uses"),
    ]);
    check_no_echo(&[
        ("Main:Stmt", "Main:Stmnt"),
        (": Scope", ": Scop"),
        ("ts Inner", "ts Iner"),
        ("&Block", "&Blok"),
    ]);
    check_no_echo(&[("Block impl", "Blok impl"), ("Top.", "Tops."), ("Use.", "Uses."), ("Loop.", "Lop.")]);
    check_no_echo(&[
        ("Scope.", "Scop."),
        ("Block.", "Blok."),
        ("refine base", "refine bass"),
        ("cond()", "con()"),
    ]);
}

#[test]
fn a_duplicate_has_no_echo() {
    check_no_echo(&[
        ("abstract Stmt;", "abstract Stmt; Stmt;"),
        ("<Name>", "<Name> <Name>"),
        ("interface Scope;", "interface Scope; interface Scope;"),
        ("eq Use.size() = 1;", "eq Use.size() = 1; eq Use.size() = 1;"),
        ("syn Stmt.size() -> u32;", "syn Stmt.size() -> u32; syn Stmt.size() -> u64;"),
    ]);
}
