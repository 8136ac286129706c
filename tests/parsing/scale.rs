//! Inputs on which a parser that recursed, or that did not memoise, would never finish.

use ag_runtime::Tree;

use self::ast::*;

mod ast {
    ag_runtime::grammar!("grammars/hard.syntax");
}

#[test]
fn a_nest_that_each_alternative_reads_to_its_end_is_read_once() {
    const DEPTH: usize = 50_000;
    let mut tree = Tree::<ASTNode>::new();
    let text = "(".repeat(DEPTH) + "x" + &")b)".repeat(DEPTH / 2);
    let root = tree.add_root(parse::nest(tree.build(), &text).unwrap());
    assert_eq!(tree[root].descendants::<Part>().count(), DEPTH);
    assert!(tree[root].descendants::<Token>().map(Token::text).eq(text.split_inclusive(|_| true)));
    let error = parse::nest(tree.build(), text.replace('x', "a")).unwrap_err();
    assert_eq!(error.span.range(), DEPTH..DEPTH + 1);
}

#[test]
fn a_loop_that_fails_at_its_end_is_not_run_again_from_each_token() {
    let mut tree = Tree::<ASTNode>::new();
    let root = tree.add_root(parse::runs(tree.build(), "a".repeat(100_000)).unwrap());
    assert_eq!(tree[root].items().len(), 100_000);
}

#[test]
fn comments_that_never_end_are_not_scanned_again_from_each_opening() {
    let mut tree = Tree::<ASTNode>::new();
    let root = tree.add_root(parse::slashes(tree.build(), "/*x".repeat(100_000)).unwrap());
    assert_eq!(tree[root].items().len(), 300_000);
}

#[test]
fn a_deep_nest_that_is_never_closed_is_one_error_and_a_tree() {
    let mut tree = Tree::<ASTNode>::new();
    let (root, errors) = parse::recovering::nest(tree.build(), "(".repeat(50_000));
    let root = tree.add_root(root.unwrap());
    assert_eq!((errors.len(), tree[root].descendants::<Part>().count()), (1, 50_000));
}
