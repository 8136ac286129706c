//! How a file was saved or ordered changes nothing, and no input makes the generator panic.

use crate::{code, messages, package, package_of, weave};

const GRAMMAR: &str = "// Programs.\nProgram ::= Stmt*;\n/** Statements. */\nabstract Stmt;\n\
                       Loop : Stmt ::= <Names:java.util.List<? extends String>[]> [Body:Stmt];\nSkip : Stmt ::= ;\n";
const ASPECT: &str = "aspect a;\n/// Docs.\nlazy syn Stmt.size(n: &str) -> u32 = 1;\n\
                      eq Loop.size(n) { overridden() + self.body().map_or(0, |it| it.size(n)) }\n\
                      inh Stmt.depth() -> usize circular [0];\neq Program.stmt(i).depth() = i;\n\
                      eq Loop.*.depth() = self.depth() + 1;\ncoll Loop.skips() -> &[&Skip] [vec![]] root Program;\n\
                      Skip contributes each [self] when true to Loop.skips() for each self.parent()?.cast::<Loop>();";
const SPECIFICATION: &str = "package a.b\ntypeprefix: P\nmodification counts: Program\nabstract syntax:\n\
                             Program * Stmt\nStmt = Loop(@source Stmt body, ref Skip exit) | Skip()\n\
                             Last = Skip | Program\nSkips * ref Skip\nattributes:\n\
                             \"Docs.\" java.util.Map<PSkip, a.Stmt> Last.seen\n\
                             Stmt.cost(@Nullable String unit) returns void implemented by a.B.cost\n\
                             Element.all \"Docs.\" returns Set<a.b.Stmt> implemented by crate::all circular B.none\n";
const SUM_ASPECT: &str = "syn Last.size() -> u32 = 1;\neq Skip.size() = overridden();\n\
                          inh Last.depth() -> usize;\neq Last.*(i).depth() = i;\neq Stmt.*.depth() = 0;\n\
                          coll Last.all_stmts() -> &[&Stmt] root Last;\nStmt contributes self to Last.all_stmts();";
const NTA_GRAMMAR: &str =
    "Top ::= S* /[First:S]/ /<Size:int>/;\nabstract S;\nA : S ::= S;\nB : A ::= /S/;\nC : S;\n";
const NTA_ITEMS: [&str; 19] = [
    "eq Top.first() = None;",
    "eq Top.size() = self.s().len();",
    "eq B.s() = self.build().c();",
    "interface I;",
    "interface J: I + K;",
    "interface K;",
    "A implements J, I;",
    "C implements K;",
    "syn I.n() -> u32 on_cycle [0] = self.n();",
    "lazy syn K.m() -> u32 = 1;",
    "syn S.m() -> u32;",
    "eq A.m() = self.s().d() + overridden();",
    "syn nta J.more(n: u32) -> List<S> circular [vec![]] { vec![] }",
    "inh S.d() -> u32;",
    "eq Top.*.d() = 0;",
    "eq A.more(i).d() = self.m();",
    "coll Top.all() -> &[u32];",
    "A contributes nta more(1) when true to Top.all();",
    "rewrite I when self.n() > 0 to C = self.build().c();",
];
const REFINEMENTS: &str = "aspect b; refine a eq Top.*.d() = refined(); rewrite C to S { f() }";

fn nta_aspect(items: &[&str]) -> String {
    format!("aspect a;\n{}\n}} aspect! {{\n{REFINEMENTS}", items.join("\n"))
}

#[test]
fn the_order_of_items_does_not_decide_what_is_accepted() {
    let (mut random, mut items) = (fastrand::Rng::with_seed(1), NTA_ITEMS);
    for _ in 0..30 {
        random.shuffle(&mut items);
        assert!(messages(&package(NTA_GRAMMAR, &nta_aspect(&items))).is_empty(), "{items:#?}");
    }
}

#[test]
fn the_order_of_an_aspects_equations_does_not_decide_which_is_refined() {
    let (original, last) = ("syn A.a() -> u32 = 1;", "refine b eq A.a() = refined();");
    for items in [[original, last], [last, original]] {
        let first = format!("aspect a; {}", items.concat());
        assert_eq!(
            messages(&package_of("A;", &[&first, "aspect b; refine a eq A.a() = refined();"])),
            [""; 0]
        );
    }
}

#[test]
fn line_ends_marks_and_comments_change_nothing() {
    let clean = code(&package(GRAMMAR, ASPECT));
    let saved: [Vec<u8>; 6] = [
        GRAMMAR.replace('\n', "\r\n").into(),
        GRAMMAR.replace('\n', "\r").into(),
        format!("\u{feff}{GRAMMAR}").into(),
        GRAMMAR.trim_end().replace(' ', "\u{a0}\t").into(),
        [b"// Caf\xe9\n", GRAMMAR.as_bytes()].concat(),
        format!("/* ∀ */{GRAMMAR}").into(),
    ];
    for grammar in saved {
        assert!(code(&package(&grammar, ASPECT)) == clean, "{}", String::from_utf8_lossy(&grammar));
    }
    assert!(code(&package(GRAMMAR, &ASPECT.replace('\n', "\r\n"))) == clean);
}

#[test]
fn the_order_of_classes_changes_nothing() {
    let reversed: String = GRAMMAR.lines().rev().flat_map(|line| [line, "\n"]).collect();
    assert!(code(&package(reversed, ASPECT)) == code(&package(GRAMMAR, ASPECT)));
}

#[test]
fn how_a_specification_was_saved_changes_nothing() {
    let clean = code(&package(SPECIFICATION, SUM_ASPECT));
    let saved: [Vec<u8>; 4] = [
        SPECIFICATION.replace('\n', "\r\n").into(),
        SPECIFICATION.replace('\n', "\r").into(),
        format!("\u{feff}{}", SPECIFICATION.trim_end()).into(),
        [b"/* Caf\xe9 */", SPECIFICATION.as_bytes(), b"// Caf\xe9"].concat(),
    ];
    for text in saved {
        assert!(code(&package(&text, SUM_ASPECT)) == clean, "{}", String::from_utf8_lossy(&text));
    }
}

#[test]
fn mutated_input_gives_code_that_parses_or_errors() {
    check_mutations([GRAMMAR, ASPECT], 750);
}

#[test]
fn a_mutated_specification_gives_code_that_parses_or_errors() {
    check_mutations([SPECIFICATION, SUM_ASPECT], 400);
}

#[test]
fn mutated_ntas_rewrites_and_interfaces_give_code_that_parses_or_errors() {
    check_mutations([NTA_GRAMMAR, &nta_aspect(&NTA_ITEMS)], 500);
}

fn check_mutations(originals: [&str; 2], rounds: usize) {
    let (mut random, mut accepted) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..rounds {
        let mut texts =
            originals.map(|text| text.split_inclusive(|it: char| !it.is_alphabetic()).collect::<Vec<_>>());
        let words = &mut texts[random.usize(..2)];
        for _ in 0..random.usize(1..3) {
            let (at, other) = (random.usize(..words.len()), random.usize(..words.len()));
            match random.u8(..4) {
                0 => _ = words.remove(at),
                1 => words.insert(at, words[other]),
                2 => words[at] = words[other],
                _ => words.swap(at, other),
            }
        }
        if let Ok(woven) = weave(&package(texts[0].concat(), &texts[1].concat())) {
            woven.outputs.values().for_each(|code| _ = syn::parse_file(code).unwrap());
            accepted += usize::from(!woven.outputs.is_empty());
        }
    }
    assert!((rounds / 30..rounds - 100).contains(&accepted), "{accepted} were accepted");
}
