//! How a file was saved or ordered changes nothing, and no input makes the generator panic.

use crate::{code, package, weave};

const GRAMMAR: &str = "// Programs.\nProgram ::= Stmt*;\n/** Statements. */\nabstract Stmt;\n\
                       Loop : Stmt ::= <Names:java.util.List<? extends String>[]> [Body:Stmt];\nSkip : Stmt ::= ;\n";
const ASPECT: &str = "aspect a;\n/// Docs.\nlazy syn Stmt.size(n: &str) -> u32 = 1;\n\
                      eq Loop.size(n) { overridden() + self.body().map_or(0, |it| it.size(n)) }\n\
                      inh Stmt.depth() -> usize circular [0];\neq Program.stmt(i).depth() = i;\n\
                      eq Loop.*.depth() = self.depth() + 1;\ncoll Loop.skips() -> &[&Skip] [vec![]] root Program;\n\
                      Skip contributes each [self] when true to Loop.skips() for each self.parent()?.cast::<Loop>();";

#[test]
fn line_ends_marks_and_comments_change_nothing() {
    let clean = code(&package(GRAMMAR, ASPECT));
    let saved: [Vec<u8>; 6] = [
        GRAMMAR.replace('\n', "\r\n").into(),
        GRAMMAR.replace('\n', "\r").into(),
        format!("\u{feff}{GRAMMAR}").into(),
        GRAMMAR.trim_end().replace(' ', "\u{a0}\t").into(),
        [b"// Caf\xe9\n", GRAMMAR.as_bytes()].concat(),
        format!("/* ∀ */{GRAMMAR}region Loop;").into(),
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
fn mutated_input_gives_code_that_parses_or_errors() {
    let (mut random, mut accepted) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..1500 {
        let mut texts = [GRAMMAR, ASPECT]
            .map(|text| text.split_inclusive(|it: char| !it.is_alphabetic()).collect::<Vec<_>>());
        let words = &mut texts[random.usize(..2)];
        for _ in 0..random.usize(1..3) {
            let (at, other) = (random.usize(..words.len()), random.usize(..words.len()));
            match random.u8(..3) {
                0 => _ = words.remove(at),
                1 => words.insert(at, words[other]),
                _ => words.swap(at, other),
            }
        }
        if let Ok(woven) = weave(&package(texts[0].concat(), &texts[1].concat())) {
            woven.outputs.values().for_each(|code| _ = syn::parse_file(code).unwrap());
            accepted += usize::from(!woven.outputs.is_empty());
        }
    }
    assert!((50..1400).contains(&accepted), "{accepted} were accepted");
}
