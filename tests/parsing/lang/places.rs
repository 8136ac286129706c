//! The spans of parsed nodes, and what becomes of them.

use ag_runtime::{Id, New, Snapshot, Source, Span, Tree};
use expect_test::expect;

use super::ast::*;
use super::program;

fn texts(spans: impl Iterator<Item = Span>) -> Vec<String> {
    spans.map(|span| span.text().to_owned()).collect()
}

#[test]
fn a_span_runs_from_the_first_token_to_the_last() {
    let (tree, root) = program("  λ = (a +\r\n\tb) * f(c) ;\nfn g() {}  ");
    let lines = tree[root]
        .descendants::<ASTNode>()
        .map(|it| format!("{} {:?} {:?}\n", it.class_name(), it.span(), it.span().text()));
    expect![[r#"
        Assign 1:3-2:13 "λ = (a +\r\n\tb) * f(c) ;"
        Binary 1:7-2:11 "(a +\r\n\tb) * f(c)"
        Binary 1:8-2:3 "a +\r\n\tb"
        Use 1:8-1:9 "a"
        Use 2:2-2:3 "b"
        Call 2:7-2:11 "f(c)"
        Use 2:7-2:8 "f"
        Use 2:9-2:10 "c"
        Function 3:1-3:10 "fn g() {}"
        Block 3:8-3:10 "{}"
    "#]]
    .assert_eq(&String::from_iter(lines));
}

#[test]
fn the_node_at_a_position_is_the_innermost() {
    let (tree, root) = program("x = 1;\ny = (a + b) * 2;");
    let at =
        |column| tree[root].node_at(tree[root].span().source().offset(2, column)?).map(|it| it.span().text());
    assert_eq!(
        [1, 5, 6, 7, 15, 99].map(at),
        ["y = (a + b) * 2;", "(a + b) * 2", "a", "a + b", "2", ""]
            .map(|it| Some(it).filter(|it| !it.is_empty()))
    );
}

#[test]
fn comments_are_found_before_within_and_after_a_node() {
    let (tree, root) = program("-- a\nx = 1; -- b\n(* c (* nested *) *)\ny = (* d *) 2;\nz = 3; -- e");
    let [x, y, z] = [0, 1, 2].map(|index| tree[root].stmt().at(index).span());
    assert_eq!(texts(x.comments_before()), ["-- a"]);
    assert_eq!(texts(y.comments_before()), ["-- b", "(* c (* nested *) *)"]);
    assert_eq!(texts(x.comments_after()), texts(y.comments_before()));
    assert_eq!(texts(y.comments()), ["(* d *)"]);
    assert_eq!([z.comments_before().count(), y.comments_after().count(), x.comments().count()], [0; 3]);
    assert_eq!(texts(z.comments_after()), ["-- e"]);
}

#[test]
fn a_node_keeps_its_source_when_it_is_moved_or_copied_and_its_tree_is_gone() {
    let (from, root) = program(Source::new("first.txt", "\nx = a + 1;"));
    let (mut tree, other) = program(Source::new("second.txt", "y = 2;"));
    let copy: New<Stmt> = tree.copy_from(from[root].stmt().at(0));
    drop(from);
    Program::stmt_mut(&mut tree, other).push(copy);
    let other = tree.compact().get(other).unwrap();
    let sum = tree[other].first_descendant::<Binary>().unwrap().span();
    assert_eq!((sum.to_string(), sum.text()), ("first.txt:2:5".into(), "a + 1"));
    assert_eq!(tree[other].node_at(5).unwrap().span().text(), "y = 2;");
}

#[test]
fn spans_are_no_part_of_equality() {
    let ((one, first), (other, second)) = (program("x=1;"), program("\n x = (1) ;"));
    assert!(one[first].structural_eq(&other[second]));
}

#[test]
fn a_snapshot_keeps_each_source_once() {
    let text = [&b"-- caf\xe9\n"[..], "x = 1;\n".repeat(100).as_bytes()].concat();
    let ((tree, root), (plain, same)) =
        (program(Source::new("a.txt", text.clone())), program("x=1;".repeat(100)));
    let snapshot = tree[root].freeze(|_| None).unwrap();
    assert!(snapshot.as_bytes().len() < 10 * text.len());
    assert!(snapshot.same_meaning(&plain[same].freeze(|_| None).unwrap()));

    let mut other = Tree::<ASTNode>::new();
    let thawed = other.materialize(&Snapshot::from_bytes(snapshot.as_bytes()).unwrap(), |_, _| None).unwrap();
    let thawed: Id<Program> = other.add_root(thawed);
    assert_eq!(other[thawed].dump(), tree[root].dump());
    assert_eq!(other[thawed].stmt().at(99).span().to_string(), "a.txt:101:1");
    assert_eq!(*other[thawed].span().comments_before().next().unwrap().bytes(), *b"-- caf\xe9");
}

#[test]
fn after_an_update_only_what_read_a_span_runs_again() {
    let (mut tree, root) = program("fn f() { x = undefined; }");
    let function = Id::of(tree[root].first_child::<Function>().unwrap());
    assert_eq!((tree[function].size(), tree[function].line(), tree[root].undefined().len()), (1, 1, 1));
    tree.update(
        root,
        parse::program(tree.build(), Source::new("new.txt", "\n\nfn f() { x = undefined; }")).unwrap(),
    );
    assert_eq!((tree[function].size(), tree[function].line()), (1, 3));
    assert_eq!(super::RUNS.take(), ["size", "line", "line"]);
    assert_eq!(tree[root].undefined()[0].span.to_string(), "new.txt:3:14");
}

#[test]
fn a_parse_that_fails_leaves_nothing_behind() {
    let (mut tree, _) = program("x = 1;");
    let mut sizes = Vec::new();
    for fault in ["?", "x = 99999999999;"].repeat(4) {
        parse::program(tree.build(), "x = f(a, b);".repeat(100) + fault).unwrap_err();
        tree.clear_caches();
        sizes.push((format!("{tree:?}"), tree.node_bytes()));
    }
    assert_eq!(sizes[7], sizes[1]);
    assert_eq!(sizes[7].0, "Tree { nodes: 3, .. }");
}

#[test]
fn a_span_that_is_changed_while_its_node_is_detached_is_not_stale() {
    let (mut tree, root) = program("fn f() { x = a; } fn g() {}");
    let (name, reader) =
        (Id::of(tree[root].first_use().unwrap()), Id::of(tree[root].children::<Function>().last().unwrap()));
    assert_eq!(tree[reader].offset_of_first_use(), Some(13));
    tree.replace_with(name, |b, old| old.spanned(b, Source::from("a").span(0..1)));
    assert_eq!(tree[reader].offset_of_first_use(), Some(0));
}

#[test]
fn after_an_update_an_nta_has_the_new_source_though_its_offsets_are_the_same() {
    let (mut tree, root) = program(Source::new("old", "  fn f() {}"));
    let place =
        |tree: &Tree<ASTNode>| tree[root].first_child::<Function>().unwrap().copy().span().to_string();
    assert_eq!(place(&tree), "old:1:10");
    tree.update(root, parse::program(tree.build(), Source::new("new", "\n\nfn f() {}")).unwrap());
    assert_eq!(place(&tree), "new:3:8");
}
