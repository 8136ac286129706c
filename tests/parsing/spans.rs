//! Sources, and spans on nodes that are built by hand.

use ag_runtime::{Diagnostic, Id, Position, Source, Span, Tree};
use expect_test::expect;

use self::ast::*;

mod ast {
    ag_runtime::grammar!("grammars/by_hand.ast");
}

#[test]
fn a_node_that_is_built_by_hand_has_the_span_that_it_is_given() {
    let (mut tree, source) = (Tree::<ASTNode>::new(), Source::new("pair.txt", "one two"));
    let b = tree.build();
    let root: Id<Pair> = tree.add_root(b.pair(b.word("one"), b.word("two").spanned(b, source.span(4..7))));
    let (left, right) = (Id::of(tree[root].left()), Id::of(tree[root].right()));
    assert_eq!(
        (tree[left].span().is_known(), tree[right].span().to_string()),
        (false, "pair.txt:1:5".into())
    );
    assert_eq!(tree[root].node_at(5), Some(ASTNode::of(&tree[right])));

    ASTNode::set_span(&mut tree, left, source.span(0..3));
    assert_eq!(tree[left].span().to(tree[right].span()).text(), "one two");
    assert_eq!(Diagnostic::new(&Span::default(), "nowhere").to_string(), "nowhere");
}

#[test]
fn lines_and_columns_are_those_of_counting_from_the_start() {
    let random = &mut fastrand::Rng::with_seed(1);
    let pieces = ["a", "é", "漢", "\n", "\r\n", "\r", "a very long stretch of a line "];
    let text = String::from_iter((0..600).map(|_| pieces[random.usize(..pieces.len())]));
    let source = Source::new("", format!("\u{feff}{text}"));
    for (offset, _) in
        text.char_indices().filter(|&(at, letter)| letter != '\n' || !text[..at].ends_with('\r'))
    {
        let before = text[..offset].replace("\r\n", "\n").replace('\r', "\n");
        let (line, column) =
            (before.split('\n').count(), before.split('\n').next_back().unwrap().chars().count() + 1);
        assert_eq!(source.position(offset + 3), Position { line, column });
        assert_eq!(source.offset(line, column), Some(offset + 3));
    }
    assert_eq!((source.offset(0, 1), source.offset(1000, 1)), (None, None));
}

#[test]
fn a_message_shows_its_line_with_nothing_that_a_terminal_would_obey() {
    let source = Source::new("a.txt", ["x\n\t漢\u{1b}[1m\u{202e} ".as_bytes(), b"\xff bad\nnext"].concat());
    expect![[r#"
        a.txt:2:11: wrong
           漢 [1m  � bad
                     ^^^"#]]
    .assert_eq(&Diagnostic::new(&source.span(16..22), "wrong").to_string());
}
