//! How the values of a rule fill its class.

use ag_runtime::{Id, Source, Tree};
use expect_test::{Expect, expect};

use super::ast::*;
use super::{error, program, shape};

fn check(text: &str, expected: Expect) {
    let (tree, root) = program(text);
    expected.assert_eq(&shape(&tree[root]));
}

/// The expression with parentheses round each operation.
fn grouped(text: &str) -> String {
    let mut tree = Tree::<ASTNode>::new();
    let root = tree.add_root(parse::expr(tree.build(), text).unwrap());
    super::printing::expr(&tree[root])
}

#[test]
fn punctuation_is_dropped_and_values_fill_components_by_order() {
    check(
        "foo = bar + 1; if a {} else { b = 2; } if (c) {}",
        expect![[r#"
        Assign(target: "foo", Binary(op: Plus, Use(name: "bar"), Int(value: 1)))
        If(Use(name: "a"), Block(), else_: Block(Assign(target: "b", Int(value: 2))))
        If(Use(name: "c"), Block())"#]],
    );
}

#[test]
fn a_separated_list_is_flat_and_is_a_list_whatever_its_length() {
    check(
        "return; return a; return a, b, c, d; swap a, b, c with d, e,; swap a with b;",
        expect![[r#"
        Return()
        Return(Use(name: "a"))
        Return(Use(name: "a"), Use(name: "b"), Use(name: "c"), Use(name: "d"))
        Swap(Use(name: "a"), Use(name: "b"), Use(name: "c"), rights[0]: Use(name: "d"), Use(name: "e"))
        Swap(Use(name: "a"), rights[0]: Use(name: "b"))"#]],
    );
}

#[test]
fn captures_fill_components_by_name() {
    check(
        "return a[1:], a[:2], a[1:2], a[:]; import a.b . c as d; import e;",
        expect![[r#"
        Return(Slice(Use(name: "a"), from: Int(value: 1)), Slice(Use(name: "a"), to: Int(value: 2)), Slice(Use(name: "a"), from: Int(value: 1), to: Int(value: 2)), Slice(Use(name: "a")))
        Import(path: "a.b . c", alias: Some("d"))
        Import(path: "e", alias: None)"#]],
    );
}

#[test]
fn a_rule_without_a_node_gives_each_of_its_values_to_the_node_around_it() {
    check(
        "async fn f(a, b) -> int<8> {} fn g() {}",
        expect![[r#"
        Function(is_async: true, name: "f", params: ["a", "b"], Type(name: "int", size: Some(8)), Block())
        Function(is_async: false, name: "g", params: [], Block())"#]],
    );
}

#[test]
fn text_is_converted_to_the_type_of_its_token() {
    check(
        "return 12, 0xff, 1.5, yes, no, \"a b\", [==[ ]=] ]==], `hi`, rgb 1 2 3, rgb 1 2 3 4, λ;",
        expect![[
            r#"Return(Int(value: 12), Int(value: 255), Real(value: 1.5), Bool(value: true), Bool(value: false), Text(value: "a b"), Text(value: " ]=] "), Raw(bytes: [96, 104, 105, 96]), Colour(parts: [], channels: [1, 2, 3]), Colour(parts: [], channels: [1, 2, 3, 4]), Use(name: "λ"))"#
        ]],
    );
}

#[test]
fn text_that_cannot_be_converted_is_a_located_error() {
    let texts: [&[u8]; 4] =
        [b"x = 1;\ny = 99999999999;", b"x = \"a\\b\";", b"fn f() -> a<256> {}", b"x = \"caf\xe9\";"];
    expect![[r#"
        <text>:2:5: `99999999999` is not a value of `i32`: number too large to fit in target type
          y = 99999999999;
              ^^^^^^^^^^^
        <text>:1:5: a string has no escapes
          x = "a\b";
              ^^^^^
        <text>:1:13: `256` is not a value of `u8`: number too large to fit in target type
          fn f() -> a<256> {}
                      ^^^
        <text>:1:9: this byte is not UTF-8
          x = "caf�";
                  ^"#]]
    .assert_eq(&texts.map(error).join("\n"));
}

#[test]
fn a_token_of_bytes_gets_them_as_they_are_and_one_of_text_gets_lf() {
    let (tree, root) = program(&b"\xef\xbb\xbfreturn `\xe9\r\n`, [=[a\r\nb\rc]=]; -- caf\xe9\r"[..]);
    assert_eq!(tree[root].first_descendant::<Raw>().unwrap().bytes(), b"`\xe9\r\n`");
    assert_eq!(tree[root].first_descendant::<Text>().unwrap().value(), "a\nb\nc");
}

#[test]
fn bounds_hold() {
    assert!(error("x = rgb 1 2;").contains("expected a number, found `;`"));
    assert!(error("x = rgb 1 2 3 4 5;").contains("found `5`"));
}

#[test]
fn levels_and_associativity_group_the_operators() {
    for (text, expected) in [
        ("a - b - c", "((a - b) - c)"),
        ("a ^ b ^ c", "(a ^ (b ^ c))"),
        ("a + b * c - d", "((a + (b * c)) - d)"),
        ("-a ^ -b * c", "((-(a ^ (-b))) * c)"),
        ("- -f(a)(b) < c + d", "((-(-f(a)(b))) < (c + d))"),
        ("(a < b) == c", "((a < b) == c)"),
        ("a * (x) => x + 1", "(a * ((x) => (x + 1)))"),
    ] {
        assert_eq!(grouped(text), expected);
    }
    assert!(error("x = a < b + 1 == c;").starts_with("<text>:1:15: "));
}

#[test]
fn a_keyword_is_reserved_unless_it_is_contextual() {
    check(
        "async = import; async fn async(import) {} import import; iffy = 1;",
        expect![[r#"
        Assign(target: "async", Use(name: "import"))
        Function(is_async: true, name: "async", params: ["import"], Block())
        Import(path: "import", alias: None)
        Assign(target: "iffy", Int(value: 1))"#]],
    );
    assert!(error("x = fn;").contains("expected an expression, found the keyword `fn`"));
}

#[test]
fn another_file_adds_an_alternative() {
    check("unless a {}", expect![[r#"If(Unary(op: Minus, Use(name: "a")), Block())"#]]);
}

#[test]
fn many_files_share_a_tree_and_workers_parse_them() {
    let mut tree = Tree::<ASTNode>::new();
    let sources = Vec::from_iter(
        (0..40).map(|file| Source::new(format!("{file}.txt"), format!("x = {file};").repeat(50))),
    );
    let cx = tree.concurrent().threads(4);
    let parsed = cx.par_build(&sources, parse::program).unwrap();
    drop(cx);
    for (file, program) in parsed.into_iter().enumerate() {
        let root: Id<Program> = tree.add_root(program.unwrap());
        let last = tree[root].descendants::<Int>().last().unwrap();
        assert_eq!((last.value(), last.span().source()), (file as i32, &sources[file]));
    }
}

#[test]
fn an_nta_parses_a_text_of_its_own() {
    let (tree, root) = program("import std.consts; import other;");
    let modules = Vec::from_iter(tree[root].children::<Import>().map(Import::module));
    assert_eq!(modules[0].unwrap().stmt().at(1).span().to_string(), "std.consts:2:1");
    assert!(modules[1].is_none());
}

#[test]
fn a_million_nested_brackets_parse() {
    let (tree, root) = program(format!("x = {}a + b{} < c;", "(".repeat(1_000_000), ")".repeat(1_000_000)));
    assert_eq!(tree[root].descendants::<Expr>().count(), 5);
}
