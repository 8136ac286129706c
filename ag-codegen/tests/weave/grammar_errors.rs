//! Faults in `.ast` files, each with its message pinned.

use ag_core::source::Sources;
use ag_core::syntax::grammar;

use crate::{check_errors, code, package};

fn check(grammar: impl AsRef<[u8]>) {
    check_errors(&package(grammar, ""));
}

#[test]
fn every_syntax_error_of_a_file_is_reported() {
    check("A ::= B+;\nB ::= [C;\nC ::= D?;\nD ::= E | F;\nE ::= <T:int;\nF ::= A\nG ::= A;\nH ::= A");
}

/// `text` has one syntax error, which costs the words in `skipped`. The classes in `kept` are read.
#[track_caller]
pub fn check_recovery(text: &str, skipped: &str, kept: &str) {
    let (mut sources, mut errors) = (Sources::default(), Vec::new());
    let file = sources.add("lang.ast", text.as_bytes());
    let file = grammar::parse(&sources, file, &mut errors);
    let classes: Vec<_> = file.classes.iter().map(|class| &*class.name.text).collect();
    assert_eq!((errors.len(), &*file.skipped.join(" "), &*classes.join(" ")), (1, skipped, kept), "{text}");
}

#[test]
fn a_missing_semicolon_costs_one_declaration() {
    let faulty =
        [("A ::= X", "A X"), ("A ::= [X]", "A X"), ("A : X", "A X"), ("A", "A"), ("A = X | Y", "A X Y")];
    for (declaration, words) in faulty {
        for next in ["B ::= C;", "B : C ::= C;", "abstract B;", "B = C;", "region C; B;"] {
            check_recovery(&format!("{declaration}\n{next} C;"), words, "B C");
        }
    }
    check_recovery("A ::= X B : C ::= C;", "A X", "B");
    check_recovery("abstract A\nB : A;", "abstract A", "B");
    check_recovery("region A\nB;", "region A", "B");
}

#[test]
fn recovery_skips_the_whole_of_a_faulty_declaration_and_no_more() {
    check_recovery("A; B ::= X+ /* no word */\n  Y:Z; C;", "B X Y Z", "A C");
    check_recovery("A extends X ::= Y; B;", "A extends X Y", "B");
    check_recovery("A ::= X+\nB ::= Y;", "A X", "B");
    check_recovery("A ::= <T:int\nB;", "A T int", "B");
    check_recovery("A; /* B; C;", "B C", "A");
    check_recovery("A ::= \"X; B; \"; C;", "A X B", "C");
}

#[test]
fn each_part_of_a_declaration_is_named_when_it_is_missing() {
    check(
        "A ::= /X;\nB ::= <>;\nC ::= <T:>;\nD : ;\nE X;\nF = X Y;\nG ::= [];\nH ::= @;\nI ::= <T:int[>;\n\
         J ::= \"x\";\nK ::= \u{2192};\nregion X Y;\nmodification counts: ;\n;",
    );
}

#[test]
fn the_words_of_our_additions_can_name_classes() {
    let code = code(&package("region; counts; modification ::= modification counts:region;", ""));
    assert!(["region", "counts", "modification"].iter().all(|name| code.contains(&format!("struct {name}"))));
}

#[test]
fn an_outer_type_may_have_arguments() {
    assert!(
        code(&package("A ::= <T:a.Outer<String>.Inner<int[]>>;", ""))
            == code(&package("A ::= <T:Inner<int[]>>;", ""))
    );
}

#[test]
fn a_file_may_end_with_ctrl_z() {
    assert!(code(&package("A;\r\n\x1a", "")) == code(&package("A;", "")));
}

#[test]
fn lines_that_end_with_cr_are_counted() {
    check("A;\rB;\r\nC ::= +;\rD;");
}

#[test]
fn a_comment_that_is_never_closed_is_reported() {
    check("A;\n/* B;\nC;");
}

#[test]
fn a_file_in_utf_16_is_named_as_such() {
    check("\u{feff}A;".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>());
}

#[test]
fn a_latin_1_byte_outside_a_comment_is_reported() {
    check(b"Caf\xe9;");
}

#[test]
fn unknown_classes_are_reported_where_they_are_named() {
    check("A : Missing ::= Gone;\nB : A ::= Left:Lost*;\nregion Nowhere;");
}

#[test]
fn an_inheritance_cycle_is_reported_once() {
    check("A : B;\nB : C;\nC : A;\nD : C;\nE : E;");
}

#[test]
fn a_class_declared_twice_is_reported_once_with_both_places() {
    check_errors(b"//- src/lib.rs\ngrammar!(\"a.ast\", \"b.ast\");\n//- src/a.ast\nA;\n//- src/b.ast\nB ::= A;\nA ::= B;");
}

#[test]
fn an_inherited_component_cannot_change_its_type() {
    check("A ::= X:B <T>;\nB;\nSub : B;\nD : A ::= X:Sub;\nE : A ::= X:B* <T:int>;");
}

#[test]
fn two_components_cannot_share_a_name() {
    check("A ::= B B*;\nB ::= <X> X:A;");
}

#[test]
fn a_missing_grammar_file_is_reported_at_the_macro() {
    check_errors(b"//- src/lib.rs\nmod ast { ag_runtime::grammar!(\"lang.ast\"); }");
}

#[test]
fn a_type_that_nests_too_deep_is_refused() {
    check(format!("A ::= <T:\n{}int{}>;", "L<\n".repeat(100_000), ">\n".repeat(100_000)));
}

#[test]
fn a_hierarchy_that_is_too_deep_is_refused() {
    check((1..100).map(|level| format!("C{level:02} : C{:02};\n", level - 1)).collect::<String>() + "C00;");
}

#[test]
fn the_top_class_cannot_be_declared_or_be_in_a_sum() {
    check("ASTNode ::= A;\nA;\nS = A | ASTNode;");
}

#[test]
fn an_inherited_component_cannot_change_its_annotations() {
    check("A ::= <T>;\nD : A ::= @source <T>;");
}

#[test]
fn a_misspelt_class_gets_a_suggestion() {
    check("Block : Stmnt ::= Expresion*;\nStmt;\nExpression;");
}

#[test]
fn a_grammar_may_be_empty_and_have_no_root_or_several() {
    let grammars = [
        "",
        "// é",
        "D ::= ;",
        "A ::= [B]; B ::= [A];",
        "A; B;",
        "abstract ASTNode; A : ASTNode;",
        "A : ASTNode ::= ASTNode*; region A;",
    ];
    for grammar in grammars {
        assert!(code(&package(grammar, "")).contains("struct ASTNode"), "{grammar}");
    }
}

#[test]
fn a_grammars_own_list_replaces_the_predefined_one() {
    let has_items = |grammar| code(&package(grammar, "")).contains("fn items");
    assert_eq!(["A ::= List;", "A ::= List; List;", "A;"].map(has_items), [true, false, false]);
}
