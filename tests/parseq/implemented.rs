//! Attributes whose values come from functions.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;

use ag_runtime::{EvalError, Id, Tree};

ag_runtime::grammar!("implemented.parseq");

pub type Log = RefCell<String>;

mod text {
    pub type Element = u8;
}

thread_local!(static SHOUTS: Cell<u32> = const { Cell::new(0) });

fn shout(vertex: &Vertex) -> String {
    SHOUTS.set(SHOUTS.get() + 1);
    vertex.name().to_uppercase()
}

struct Paths;

impl Paths {
    fn reached(vertex: &Vertex) -> HashSet<&Vertex> {
        vertex.next().into_iter().flat_map(|next| next.reached().iter().copied().chain([next])).collect()
    }

    fn no_vertices<'t>() -> HashSet<&'t Vertex> {
        HashSet::new()
    }
}

fn second(vertex: &Vertex) -> Option<&Vertex> {
    vertex.next()?.next()
}

fn find<'t>(graph: &'t Graph, name: &str) -> Option<&'t Vertex> {
    graph.into_iter().find(|vertex| vertex.name() == name)
}

fn is_or(vertex: &Vertex, other: Option<&Vertex>, name: Option<&str>) -> bool {
    other == Some(vertex) || name == Some(vertex.name())
}

fn points_to(vertex: &Vertex, other: &Vertex) -> bool {
    vertex.next() == Some(other)
}

fn is_named(vertex: &Vertex, name: &str) -> bool {
    vertex.name() == name
}

fn targets(graph: &Graph) -> Vec<&Vertex> {
    graph.into_iter().filter_map(Vertex::next).collect()
}

fn log(vertex: &Vertex, into: &Log, times: i32) {
    (0..times).for_each(|_| into.borrow_mut().push_str(vertex.name()));
}

fn top(node: &Element) -> &Element {
    node.parent().map_or(node, Element::top)
}

fn loops(vertex: &Vertex) -> i32 {
    vertex.next().map_or(0, Vertex::loops)
}

/// `a` leads to `b`, `b` and `c` to each other, and `d` nowhere.
fn sample() -> (Tree<ASTNode>, Id<Graph>, [Id<Vertex>; 4]) {
    let mut tree = Tree::<ASTNode>::new();
    let b = tree.build();
    let graph: Id<Graph> = tree.add_root(b.graph(["a", "b", "c", "d"].map(|name| b.vertex(name, None, 7))));
    let ids: [_; 4] = std::array::from_fn(|at| Id::of(tree[graph].items().at(at)));
    for (from, to) in [(0, 1), (1, 2), (2, 1)] {
        Vertex::set_next(&mut tree, ids[from], ids[to]);
    }
    (tree, graph, ids)
}

#[test]
fn an_attribute_without_a_parameter_list_runs_once_until_an_edit() {
    let (mut tree, _, [a, ..]) = sample();
    assert_eq!(([tree[a].shout(), tree[a].shout()], SHOUTS.get()), (["A"; 2], 1));
    Vertex::set_name(&mut tree, a, "z");
    assert_eq!((tree[a].shout(), SHOUTS.get()), ("Z", 2));
}

#[test]
fn an_attribute_with_a_parameter_list_runs_at_each_read() {
    let (tree, _, [a, ..]) = sample();
    assert_eq!((tree[a].whisper() + &tree[a].whisper(), SHOUTS.get()), ("AA".to_owned(), 2));
}

#[test]
fn a_circular_attribute_starts_from_its_function() {
    let (tree, _, ids) = sample();
    assert_eq!(ids.map(|id| tree[id].reached().len()), [2, 2, 2, 0]);
}

#[test]
fn a_cycle_that_is_not_circular_names_its_line_in_the_specification() {
    let (tree, _, [a, ..]) = sample();
    let Err(EvalError::Cycle { chain }) = tree.eval(a, Vertex::loops) else { panic!("there is a cycle") };
    let line = include_str!("implemented.parseq").lines().position(|it| it.starts_with("Vertex.loops"));
    assert!(chain[0].location.ends_with(&format!("implemented.parseq:{}", line.unwrap() + 1)), "{chain:?}");
}

#[test]
fn nullable_results_and_parameters_are_options() {
    let (tree, graph, ids) = sample();
    let [a, _, c, d] = ids.map(|id| &tree[id]);
    assert_eq!([a.second(), d.second()], [Some(c), None]);
    assert_eq!([tree[graph].find("c"), tree[graph].find("e")], [Some(c), None]);
    assert!(a.is_or(Some(a), None) && a.is_or(None, Some("a")) && !a.is_or(None, None));
}

#[test]
fn a_class_may_be_named_with_its_package_and_prefix() {
    let (tree, graph, ids) = sample();
    let [a, b, c, _] = ids.map(|id| &tree[id]);
    assert!(a.points_to(b) && !a.points_to(c));
    assert_eq!(tree[graph].targets(), [b, c, b]);
}

#[test]
fn a_namesake_from_another_package_keeps_its_module() {
    let (tree, _, [a, ..]) = sample();
    assert_eq!(*tree[a].origin(), 7);
}

#[test]
fn a_void_attribute_takes_other_types_by_reference() {
    let (tree, _, [a, b, ..]) = sample();
    let log = Log::default();
    tree[a].log(&log, 2);
    tree[b].log(&log, 1);
    assert_eq!(log.into_inner(), "aab");
}

#[test]
fn an_overload_has_its_number_of_parameters_in_its_name() {
    let (tree, graph, ids) = sample();
    let [a, b, ..] = ids.map(|id| &tree[id]);
    assert_eq!(a.matches().cast::<Graph>(), Some(&tree[graph]));
    assert_eq!(tree[graph].matches_1("b"), Some(b));
    assert!(a.matches_1(b) && a.matches_1_("a"));
}

#[test]
fn element_stands_for_every_node() {
    let (tree, graph, [a, ..]) = sample();
    assert_eq!([tree[a].top(), tree[graph].top()], [Element::of(&tree[graph]); 2]);
}
