//! Cycles that have no circular member, and how they are reported.

use ag_runtime::{EvalError, Limits};

use crate::ast::*;
use crate::net::{net, ring};
use crate::probe::{chain, location, panic_of, ran, runs};

const SOURCE: (&str, &str) = (file!(), include_str!("cycles.rs"));

ag_runtime::aspect! {
    aspect cycles;

    lazy syn Cell.ping() -> u32 = ran("ping", self).pong();
    lazy syn Cell.pong() -> u32;
    eq Cell.pong() = self.successors().first().map_or(self.value(), |next| next.ping());

    uncached syn Cell.spin() -> u32 = self.next().spin() + 1;
    syn Cell.drift() -> u32 = self.next().drift() + 1;
    syn Cell.drift_by(step: u32) -> u32 = self.next().drift_by(step) + step;
    lazy syn Net.rotate(n: u32) -> u32 = self.rotate((n + 1) % 3);
    uncached syn Net.countdown(n: u32) -> u32 = self.countdown(n.saturating_sub(1)) + 1;

    inh Cell.handed() -> u32;
    eq Net.cells().handed() = self.cell(0).handed_back();
    lazy syn Cell.handed_back() -> u32 = self.handed();

    syn Net.legal() -> u32 circular [0] = if self.legal() < 3 { self.legal() + 1 } else { self.cell(0).ping() };
    syn Net.legal_then_uncached() -> u32 circular [0] = self.legal_then_uncached().max(self.cell(0).spin());
    lazy syn Net.on_both() -> u32 = if self.guard() < 2 { 0 } else { self.on_one() };
    lazy syn Net.on_one() -> u32 = self.on_both();
    syn Net.guard() -> u32 circular [0] = (self.guard() + 1).min(2).max(self.on_both());

    syn Net.own_start() -> u32 circular [self.own_start()] = self.own_start();

    uncached syn Net.written(out: &mut String) -> u32 = if out.pop().is_some() { self.written(out) } else { self.writer() };
    uncached syn Net.writer() -> u32 = self.written(&mut "x".repeat(14));
    uncached syn Net.prologue(length: u32) -> u32 = if length == 0 { self.writer() } else { self.prologue(length - 1) };
}

fn on_cells(attributes: &[&str], cells: &[usize]) -> Vec<String> {
    let on_cell = |at| attributes.iter().map(move |name| format!("Cell.{name} on Cell at Net.cells[{at}]"));
    cells.iter().flat_map(on_cell).collect()
}

/// Without a cache, nothing shows where the cycle was entered.
fn rotated(mut chain: Vec<String>) -> Vec<String> {
    let least = (0..chain.len()).min_by_key(|&at| &chain[at]).unwrap();
    chain.rotate_left(least);
    chain
}

#[test]
fn the_chain_lists_attributes_and_nodes_in_order_from_where_the_cycle_was_entered() {
    for (first, cells) in [(0, [1, 2, 3]), (1, [1, 2, 3]), (3, [3, 1, 2])] {
        let (tree, root) = net([1, 2, 3, 1].map(|next| (0, vec![next])));
        assert_eq!(chain(tree.eval(root, |net| net.cell(first).ping())), on_cells(&["ping", "pong"], &cells));
    }
}

#[test]
fn a_cycle_of_cached_attributes_fails_at_once() {
    let (tree, root) = ring(5);
    chain(tree.eval(root, |net| net.cell(0).ping()));
    assert!(runs().len() <= 2 * 5);
}

#[test]
fn the_message_gives_the_line_of_each_equation() {
    let (tree, root) = ring(1);
    let (ping, pong) = (location(SOURCE, "lazy syn Cell.ping"), location(SOURCE, "eq Cell.pong"));
    let expected = format!(
        "dependency cycle with no `circular` attribute on it:
        `Cell.ping` on Cell at Net.cells[0] ({ping})
  reads `Cell.pong` on Cell at Net.cells[0] ({pong})
  reads `Cell.ping` on the first node again"
    );
    assert_eq!(tree.eval(root, |net| net.cell(0).ping()).unwrap_err().to_string(), expected);
    assert_eq!(panic_of(|| tree[root].cell(0).ping()), expected);
}

#[test]
fn the_message_leaves_out_the_middle_of_a_long_cycle() {
    let (tree, root) = ring(20_000);
    let error = tree.eval(root, |net| net.cell(0).ping());
    let message = error.as_ref().unwrap_err().to_string();
    assert!(message.lines().count() < 30 && message.contains("... 39976 more"), "{message}");
    assert_eq!(chain(error).len(), 40_000);
}

#[test]
fn the_tree_is_usable_afterwards_and_the_error_is_the_same_again() {
    let (tree, root) = net([(0, vec![0]), (0, vec![2]), (7, vec![])]);
    let error = tree.eval(root, |net| net.cell(0).ping()).unwrap_err();
    assert_eq!(tree.eval(root, |net| net.cell(1).ping()), Ok(7));
    assert_eq!(tree.eval(root, |net| net.cell(0).ping()), Err(error));
}

#[test]
fn a_cycle_is_found_among_attributes_without_a_cache() {
    for size in [1, 3, 5000] {
        let ((tree, root), cells) = (ring(size), Vec::from_iter(0..size));
        let check = |name, read: fn(&Cell) -> u32| {
            assert_eq!(rotated(chain(tree.eval(root, |net| read(net.cell(0))))), on_cells(&[name], &cells));
        };
        check("spin", Cell::spin);
        check("drift", Cell::drift);
        check("drift_by", |cell| cell.drift_by(1));
    }
}

#[test]
fn a_cycle_is_a_call_with_the_same_arguments() {
    let (tree, root) = ring(1);
    assert_eq!(chain(tree.eval(root, |net| net.rotate(7))), ["Net.rotate on Net"; 3]);
    assert_eq!(chain(tree.eval(root, |net| net.countdown(30_000))), ["Net.countdown on Net"]);
}

#[test]
fn a_cycle_is_found_although_some_of_its_arguments_cannot_be_compared() {
    for length in 0..16 {
        let (mut tree, root) = ring(1);
        tree.set_limits(Limits { stack_bytes: 2 << 20, ..Limits::default() });
        let found = rotated(chain(tree.eval(root, |net| net.prologue(length))));
        assert_eq!(found, [&["Net.writer on Net"][..], &["Net.written on Net"; 15]].concat());
    }
}

#[test]
fn an_inherited_equation_is_named_with_its_child() {
    let (tree, root) = ring(1);
    let found = chain(tree.eval(root, |net| net.cell(0).handed_back()));
    assert_eq!(found, ["Cell.handed_back on Cell at Net.cells[0]", "Net.cells().handed on Net"]);
}

#[test]
fn a_cycle_entered_from_a_legal_one_is_reported_alone() {
    let (tree, root) = ring(2);
    assert_eq!(chain(tree.eval(root, Net::legal)), on_cells(&["ping", "pong"], &[0, 1]));
    assert_eq!(rotated(chain(tree.eval(root, Net::legal_then_uncached))), on_cells(&["spin"], &[0, 1]));
}

#[test]
fn a_cycle_that_shares_a_member_with_a_legal_one_is_reported_from_every_entry() {
    for read in [Net::guard, Net::on_both, Net::on_one] {
        let (tree, root) = ring(1);
        assert_eq!(rotated(chain(tree.eval(root, read))), ["Net.on_both on Net", "Net.on_one on Net"]);
    }
}

#[test]
fn a_start_value_that_needs_itself_is_a_cycle() {
    let (tree, root) = ring(1);
    assert!(matches!(tree.eval(root, Net::own_start), Err(EvalError::Cycle { chain }) if chain.len() == 1));
}
