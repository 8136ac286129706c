//! `--format json`

use cargo_metadata::diagnostic::Diagnostic;
use expect_test::expect;

use crate::Folder;

#[test]
fn an_error_has_its_places_and_its_help() {
    Folder::new("//- a.ast\nA ::= A A;").check("check --format json a.ast", expect![[r#"
        > {"$message_type":"diagnostic","children":[{"children":[],"code":null,"level":"help","message":"give them names of their own, as in `Left:Expr Right:Expr`","rendered":null,"spans":[]}],"code":null,"level":"error","message":"`A` has two components named `A`","rendered":"error: `A` has two components named `A`\n --> a.ast:1:9\n  |\n1 | A ::= A A;\n  |       - ^\n  |       |\n  |       the first\n  |\n  = help: give them names of their own, as in `Left:Expr Right:Expr`\n\n","spans":[{"byte_end":9,"byte_start":8,"column_end":10,"column_start":9,"expansion":null,"file_name":"a.ast","is_primary":true,"label":null,"line_end":1,"line_start":1,"suggested_replacement":null,"suggestion_applicability":null,"text":[{"highlight_end":10,"highlight_start":9,"text":"A ::= A A;"}]},{"byte_end":7,"byte_start":6,"column_end":8,"column_start":7,"expansion":null,"file_name":"a.ast","is_primary":false,"label":"the first","line_end":1,"line_start":1,"suggested_replacement":null,"suggestion_applicability":null,"text":[{"highlight_end":8,"highlight_start":7,"text":"A ::= A A;"}]}]}
        > {"$message_type":"diagnostic","children":[],"code":null,"level":"error","message":"found 1 error","rendered":"error: found 1 error\n","spans":[]}
        status 1
    "#]]);
}

#[test]
fn the_summary_is_a_note() {
    Folder::new("//- a.ast\nA;").check("check --format json a.ast", expect![[r#"
        > {"$message_type":"diagnostic","children":[],"code":null,"level":"note","message":"1 classes checked, no errors","rendered":"1 classes checked, no errors\n","spans":[]}
        status 0
    "#]]);
}

#[test]
fn places_are_those_of_the_file_as_saved() {
    let saved: [(&[u8], _); 5] = [
        (b"\xef\xbb\xbfA ::= Gone;", (1, 7)),
        (b"B;\r\n\r\nA ::= Gone;\r\n", (3, 7)),
        (b"B;\rA ::= Gone;\r", (2, 7)),
        (b"// \xe9\n/* \xe9\xa9 */ A ::= Gone;", (2, 16)),
        ("/* \u{fffd}\u{1f980} */\tA ::= Gone;".as_bytes(), (1, 16)),
    ];
    for (bytes, (line, column)) in saved {
        let folder = Folder::new([b"//- a.ast\n", bytes].concat());
        let stdout = folder.command("", "check --format json a.ast").output().unwrap().stdout;
        // This is the type that rust-analyzer reads rustc's messages into.
        let messages: Vec<Diagnostic> = str::from_utf8(&stdout)
            .unwrap()
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect();
        let span = &messages[0].spans[0];
        assert_eq!(&bytes[span.byte_start as usize..span.byte_end as usize], b"Gone");
        assert_eq!((span.line_start, span.column_start), (line, column));
        assert_eq!((span.line_end, span.column_end), (line, column + 4));
        assert!(span.text[0].text.ends_with("A ::= Gone;"));
    }
}
