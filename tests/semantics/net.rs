//! A directed graph of cells, which the tests of cycles and failures share.

use ag_runtime::{Id, Tree};

use crate::ast::*;
use crate::probe::plant;

ag_runtime::aspect! {
    aspect net;

    inh Cell.net() -> &Net;
    eq Net.cells().net() = self;

    inh Cell.position() -> usize;
    eq Net.cells(i).position() = i;

    syn Cell.successors() -> &[&Cell] = self.links().iter().map(|&at| self.net().cell(at)).collect();
    syn Cell.next() -> &Cell = self.net().cell(self.links()[0]);
    syn Net.cell(at: usize) -> &Cell = self.cells().get(at).unwrap();
}

/// A cell for each value and list of links.
pub fn net(cells: impl IntoIterator<Item = (u32, Vec<usize>)>) -> (Tree<ASTNode>, Id<Net>) {
    plant::<Net>(|b| b.net(cells.into_iter().map(|(value, links)| b.cell(value, links))))
}

/// Cells that are valued by their position. Each links to the next, and the last to the first.
pub fn ring(size: usize) -> (Tree<ASTNode>, Id<Net>) {
    net((0..size).map(|at| (at as u32, vec![(at + 1) % size])))
}

/// Checks the values of some attributes of a ring of three, with each asked first on a fresh tree.
#[track_caller]
pub fn check_every_entry<const N: usize>(reads: [fn(&Net) -> u32; N], expected: [u32; N]) {
    for (first, read) in reads.iter().enumerate() {
        let (tree, root) = ring(3);
        assert_eq!(read(&tree[root]), expected[first], "read {first}, asked first");
        assert_eq!(reads.map(|read| read(&tree[root])), expected, "after read {first}");
    }
}
