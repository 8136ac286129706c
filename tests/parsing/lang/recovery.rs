//! Errors, and the trees that are built in spite of them.

use ag_runtime::{Diagnostic, Id, Source, Tree};
use expect_test::{Expect, expect};
use fastrand::Rng;

use super::ast::*;
use super::printing::random_program;
use super::{error, shape};

fn recover(source: impl Into<Source>) -> (Tree<ASTNode>, Id<Program>, Vec<Diagnostic>) {
    let mut tree = Tree::<ASTNode>::new();
    let (program, errors) = parse::recovering::program(tree.build(), source);
    let root = tree.add_root(program.unwrap());
    (tree, root, errors)
}

fn check(text: &str, expected: Expect) {
    let (tree, root, errors) = recover(text);
    let errors = errors.iter().map(|error| format!("{}: {}\n", error.span.start(), error.message));
    expected.assert_eq(&(String::from_iter(errors) + &shape(&tree[root])));
}

#[test]
fn an_error_says_what_was_expected_and_found() {
    let texts = [
        "x = 1;\nif a { y = 2 }",
        "x = (1 + ;",
        "fn f(a b) {}",
        "x = 1; else",
        "if a {\n  -- end\n",
        "import a.;",
    ];
    expect![[r#"
        <text>:2:14: expected an operator or `;`, found `}`
          if a { y = 2 }
                       ^
        <text>:1:10: expected an expression, found `;`
          x = (1 + ;
                   ^
        <text>:1:8: expected `,` or `)`, found `b`
          fn f(a b) {}
                 ^
        <text>:1:8: expected a statement or the end of the text, found the keyword `else`
          x = 1; else
                 ^^^^
        <text>:1:7: expected a statement or `}`, found the end of the text
          if a {
                ^
        <text>:1:10: expected a name, found `;`
          import a.;
                   ^"#]]
    .assert_eq(&texts.map(error).join("\n"));
}

#[test]
fn text_that_is_no_token_is_named() {
    let texts: [&[u8]; 8] = [
        b"x = $;",
        b"x = \"open\ny = 1;",
        b"x = 1; (* a (* b *)",
        "x =\u{a0}1;".as_bytes(),
        b"x = \xe9;",
        b"\xe9",
        b"\xff\xfex\0",
        b"x\0 \0",
    ];
    expect![[r#"
        <text>:1:5: unexpected character `$`
          x = $;
              ^
        <text>:1:5: this begins a string, which does not end
          x = "open
              ^^^^^
        <text>:1:8: this begins a comment, which does not end
          x = 1; (* a (* b *)
                 ^^^^^^^^^^^^
        <text>:1:4: unexpected character U+00A0
          x = 1;
             ^
        <text>:1:5: unexpected byte that is not UTF-8
          x = �;
              ^
        <text>:1:1: unexpected byte that is not UTF-8
          �
          ^
        <text>:1:1: the text is in UTF-16; save it as UTF-8
          ��x 
          ^
        <text>:1:2: unexpected zero byte; if the text is in UTF-16, save it as UTF-8
          x   
           ^"#]]
    .assert_eq(&texts.map(error).join("\n"));
}

#[test]
fn a_token_is_inserted_deleted_or_replaced() {
    check(
        "a = 1\nb = 2 3;\nc = f(4];\nd = 5;",
        expect![[r#"
        2:1: expected an operator or `;`, found `b`
        2:7: expected an operator or `;`, found `3`
        3:8: expected an operator, `,` or `)`, found `]`
        Assign(target: "a", Int(value: 1))
        Assign(target: "b", Binary(op: Less, Int(value: 2), Int(value: 3)))
        Assign(target: "c", Call(Use(name: "f"), Int(value: 4)))
        Assign(target: "d", Int(value: 5))"#]],
    );
}

#[test]
fn a_missing_expression_is_the_grammars_own_class_for_one() {
    check(
        "a = ; b = 1 + ; if { c = 2; }",
        expect![[r#"
        1:5: expected an expression, found `;`
        1:15: expected an expression, found `;`
        1:20: expected an expression, found `{`
        Assign(target: "a", Hole())
        Assign(target: "b", Binary(op: Plus, Int(value: 1), Hole()))
        If(Hole(), Block(Assign(target: "c", Int(value: 2))))"#]],
    );
}

#[test]
fn what_is_open_at_the_end_is_closed() {
    check(
        "fn f() { if a { return g(1, (2",
        expect![[r#"
        1:31: expected an operator or `)`, found the end of the text
        Function(is_async: false, name: "f", params: [], Block(If(Use(name: "a"), Block(Return(Call(Use(name: "g"), Int(value: 1), Int(value: 2)))))))"#]],
    );
}

#[test]
fn a_repair_holds_for_each_alternative_that_has_come_to_it() {
    check(
        "x = (a $ + 1); y = (a $ , b) => a;",
        expect![[r#"
        1:8: unexpected character `$`
        1:23: unexpected character `$`
        Assign(target: "x", Binary(op: Plus, Use(name: "a"), Int(value: 1)))
        Assign(target: "y", Lambda(params: ["a", "b"], Use(name: "a")))"#]],
    );
}

#[test]
fn errors_of_conversion_and_of_syntax_come_in_order_and_attributes_run() {
    let (tree, root, errors) = recover("a = 99999999999; = 1; fn () { b = undefined }");
    assert_eq!(Vec::from_iter(errors.iter().map(|it| it.span.start().column)), [5, 18, 26, 45]);
    assert_eq!(tree[root].undefined()[0].span.start().column, 35);
    assert_eq!(tree[root].first_child::<Function>().unwrap().name(), "");
}

#[test]
fn after_a_hundred_errors_the_rest_is_dropped_with_a_message() {
    let (tree, root, errors) = recover("a = 1; b = ;\n".repeat(1000));
    assert_eq!((errors.len(), tree[root].stmt().len()), (101, 202));
    assert_eq!(errors[100].message, "there are too many errors, so the rest is not read");
}

/// `AG_SEEDS=1000000` makes a long run.
#[test]
fn any_bytes_give_a_tree_whose_spans_nest() {
    for seed in 0..std::env::var("AG_SEEDS").map_or(600, |count| count.parse().unwrap()) {
        let (random, mut bytes) = (&mut Rng::with_seed(seed), random_program(seed).2.into_bytes());
        for _ in 0..random.usize(1..6) {
            let (start, other) = (random.usize(..=bytes.len()), random.usize(..=bytes.len()));
            let new = match random.u8(..4) {
                0 => vec![random.u8(..)],
                1 => Vec::from_iter(random.choice(*b"\r\"`([{}]);,")),
                2 => bytes[other..bytes.len().min(other + 30)].to_vec(),
                _ => Vec::new(),
            };
            bytes.splice(start..bytes.len().min(start + random.usize(..8)), new);
        }
        let (tree, root, errors) = recover(bytes.clone());
        let first = parse::program(tree.build(), bytes).err();
        assert_eq!(first.is_some(), !errors.is_empty(), "seed {seed}");
        assert!(
            first.is_none_or(|first| errors.iter().any(|it| it.to_string() == first.to_string())),
            "seed {seed}"
        );
        for node in tree[root].descendants::<ASTNode>() {
            let (own, outer) = (node.span().range(), node.parent().unwrap().span().range());
            assert!(
                outer.start <= own.start && own.start <= own.end && own.end <= outer.end,
                "seed {seed}: {node:?}"
            );
        }
    }
}

#[test]
fn an_error_after_a_long_loop_within_a_guard_loses_nothing() {
    let (tree, root, errors) = recover(format!("swap a with b, f({} 2 3, 4); z = 1;", "1, ".repeat(1000)));
    assert_eq!(
        (errors.len(), tree[root].stmt().len(), tree[root].descendants::<Int>().count()),
        (1, 2, 1003)
    );
}
