//! An attribute of each kind, and the trees that the tests read them on.

use std::collections::BTreeSet;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use ag_runtime::{Id, New, Tree};

use crate::ast::*;
use crate::script::Script;

#[derive(Clone, ag_runtime::Value)]
pub struct Trail<'t> {
    pub cells: Arc<[&'t Cell]>,
    pub rest: Arc<[Trail<'t>]>,
}

thread_local! {
    /// A node of another tree, which `trail` takes in.
    pub static STRANGER: std::cell::Cell<Option<&'static Cell>> = const { std::cell::Cell::new(None) };
}

ag_runtime::aspect! {
    aspect net;

    inh Item.net() -> &Net;
    eq Net.*.net() = self;

    syn Net.cells() -> &[&Cell] = self.descendants().collect();

    /// One more than the sum of the next cells' sums. A cycle is an error.
    lazy syn Cell.sum() -> usize = 1 + next(self, "sum").map(Cell::sum).sum::<usize>();

    /// The numbers of the cells that this one leads to.
    syn Cell.reach() -> &BTreeSet<usize> circular [BTreeSet::new()] =
        next(self, "reach").flat_map(|it| it.reach().iter().copied().chain([it.number()])).collect();

    /// The same for the numbers below `limit`, by way of an attribute that is not circular.
    syn Cell.mask(limit: usize) -> u64 circular [0] = next(self, "mask").fold(0, |all, it| all | it.own_mask(limit));
    lazy syn Cell.own_mask(limit: usize) -> u64 = self.mask(limit) | u64::from(self.number() < limit) << self.number();

    /// Like `reach`, but it takes any unwinding for an empty set.
    syn Cell.careless() -> &BTreeSet<usize> circular [BTreeSet::new()] {
        let read = |it: &Cell| panic::catch_unwind(AssertUnwindSafe(|| it.careless().clone())).unwrap_or_default();
        next(self, "careless").flat_map(|it| read(it).into_iter().chain([it.number()])).collect()
    }

    /// The most steps from here, or 100 on a cycle.
    syn Cell.height() -> usize on_cycle [100] = next(self, "height").map(|it| it.height() + 1).max().unwrap_or(0);

    /// Every cell that this one leads to, in a list that shares those of the next cells.
    syn Cell.trail() -> &Trail<'_> {
        let own = [self].into_iter().chain(STRANGER.get()).collect();
        Trail { cells: own, rest: next(self, "trail").map(|it| it.trail().clone()).collect() }
    }

    uncached syn Cell.forks(depth: u32) -> u64 = if depth == 0 { 1 } else { self.forks(depth - 1) + self.forks(depth - 1) };
    syn Cell.endless() -> u64 circular [0] = next(self, "endless").map(Cell::endless).sum::<u64>() + 1;

    syn nta Cell.twin(offset: usize) -> &Cell {
        call(self, "twin");
        cell(self.build(), self.number() + offset, [])
    }

    rewrite Draft to Cell {
        (self.net().script())("rewrite", self.number());
        cell(self.build(), self.number(), [])
    }

    coll Net.numbers() -> &[usize] [vec![usize::MAX]];
    Cell contributes self.number() when call(self, "numbers") to Net.numbers();
    Cell contributes nta twin(1_000_000) when self.number() % 7 == 3 && self.number() < 1_000_000 to Net.numbers();

    coll Net.text() -> &String;
    Cell contributes char::from(b'a' + (self.number() % 26) as u8) when call(self, "text") to Net.text();

    coll Cell.readers() -> &[usize];
    Cell contributes self.number() to Cell.readers() for each next(self, "readers");

    /// Each cell gives the sizes of this collection for the groups of the cells that it reads.
    coll Group.chained() -> &[usize] root Group;
    Cell contributes next(self, "chained").map(|it| it.first_ancestor::<Group>().unwrap().chained().len()).sum()
        to Group.chained();

    /// A cell is in it if it reads none, or one that is in it.
    coll Net.grounded() -> &BTreeSet<usize> circular [BTreeSet::new()];
    Cell contributes self.number()
        when call(self, "grounded") && self.next().first().is_none_or(|it| self.net().grounded().contains(it))
        to Net.grounded();
}

fn call(cell: &Cell, name: &str) -> bool {
    (cell.net().script())(name, cell.number());
    true
}

fn next<'t>(cell: &'t Cell, name: &str) -> impl Iterator<Item = &'t Cell> + use<'t> {
    call(cell, name);
    cell.next().iter().map(|&number| cell.net().cells()[number])
}

pub fn cell<T>(b: Builder<'_>, number: usize, next: impl IntoIterator<Item = usize>) -> New<T>
where
    T: ag_runtime::Class<Grammar = ASTNode>,
    Cell: ag_runtime::Is<T>,
{
    b.cell(number, Vec::from_iter(next), None)
}

pub struct Planted {
    pub tree: Tree<ASTNode>,
    pub root: Id<Net>,
    pub groups: Vec<Id<Group>>,
    pub cells: Vec<Id<Cell>>,
}

/// `count` cells in groups of 16, each with the cells that `next` gives for its number.
pub fn plant<I: IntoIterator<Item = usize>>(
    script: Script,
    count: usize,
    next: impl Fn(usize) -> I,
) -> Planted {
    let mut tree = Tree::<ASTNode>::new();
    let b = tree.build();
    let group = |first: usize| b.group((first..count.min(first + 16)).map(|it| cell(b, it, next(it))));
    let root: Id<Net> = tree.add_root(b.net(script, (0..count).step_by(16).map(group)));
    let (groups, cells) = (tree[root].groups().iter().map(Id::of), tree[root].descendants().map(Id::of));
    Planted { groups: groups.collect(), cells: cells.collect(), tree, root }
}

/// Each cell reads the next, and the last the first.
pub fn ring(script: Script, count: usize) -> Planted {
    plant(script, count, |number| [(number + 1) % count])
}

/// Each cell reads the two below it in a binary heap.
pub fn heap(script: Script, count: usize) -> Planted {
    plant(script, count, |number| [2 * number + 1, 2 * number + 2].into_iter().filter(move |&it| it < count))
}
