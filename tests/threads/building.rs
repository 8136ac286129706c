//! Subtrees that workers build, and edits that they plan.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use ag_runtime::{EvalError, Id, New, Plan, Tree, TreeError};

use crate::ast::*;
use crate::net::{Planted, cell, plant};
use crate::script::{idle, on_threads};

fn numbers(tree: &Tree<ASTNode>, root: Id<Net>) -> Vec<usize> {
    tree[root].cells().iter().map(|cell| cell.number()).collect()
}

#[test]
fn subtrees_built_on_workers_keep_their_ids_and_references() {
    let mut tree = Tree::<ASTNode>::new();
    let built = tree.concurrent().threads(4).par_build(&Vec::from_iter(0..500), |b, &it: &usize| {
        let first: New<Cell> = cell(b, 2 * it, []);
        let id = first.id(b);
        (id, b.group([first.upcast(), b.cell(2 * it + 1, vec![], Some(id))]))
    });
    let (ids, groups): (Vec<_>, Vec<_>) = built.unwrap().into_iter().unzip();
    assert_eq!(tree.try_get(ids[0]).err(), Some(TreeError::Detached { class: "Cell" }));
    let root: Id<Net> = tree.add_root(tree.build().net(idle(), groups));
    assert_eq!((numbers(&tree, root), tree.validate()), ((0..1000).collect(), Ok(())));
    let peers = tree[root].cells().iter().filter_map(|cell| cell.peer()).map(Id::of);
    assert!(peers.eq(ids));
    assert_eq!(format!("{tree:?}"), "Tree { nodes: 1501, .. }");
}

#[test]
fn plain_threads_build_too_and_pass_subtrees_on() {
    let mut tree = Tree::<ASTNode>::new();
    let early = cell(tree.build(), 9, []);
    let cx = tree.concurrent();
    let cells = on_threads(3, |it| cx.build(|b| cell(b, it, [])).unwrap());
    let net = cx.build(|b| b.net(idle(), [b.group(cells.into_iter().chain([early]))])).unwrap();
    drop(cx);
    let root = tree.add_root(net);
    assert_eq!(numbers(&tree, root), [0, 1, 2, 9]);
}

#[test]
fn a_subtree_that_may_have_two_handles_is_refused_on_a_worker() {
    let Planted { mut tree, cells, .. } = plant(idle(), 2, |_| None);
    let (one, other) = (tree.detach(cells[0]), tree.recover(cells[0]).unwrap());
    let result = tree.concurrent().build(|b| b.group::<Group>([one]));
    assert!(
        matches!(result, Err(EvalError::Panicked { message, .. }) if message.contains("taken out of the tree"))
    );
    tree.delete(other.upcast::<Item>());
}

#[test]
fn workers_reuse_the_memory_of_deleted_and_derived_nodes() {
    let Planted { mut tree, root, .. } = plant(idle(), 4000, |_| None);
    let mut round = || {
        let groups = Vec::from_iter(tree[root].groups().iter().map(Id::of));
        let plans = tree.concurrent().threads(3).par_map(&groups, |group| {
            assert!(group.descendants::<Cell>().all(|cell| cell.twin(0).number() == cell.number()));
            let mut plan = Plan::new();
            plan.replace(group, New::copy_of(group));
            plan
        });
        Plan::from_iter(plans.unwrap()).apply(&mut tree).unwrap();
        tree.node_bytes()
    };
    let sizes = [(); 30].map(|()| round());
    assert!(sizes[29] < sizes[0] * 3 / 2, "{sizes:?}");
}

#[test]
fn plans_apply_in_order_and_to_the_originals_of_rewrites() {
    let mut tree = Tree::<ASTNode>::new();
    let b = tree.build();
    let root: Id<Net> =
        tree.add_root(b.net(idle(), (0..50_usize).map(|it| b.group([b.draft(it), cell(b, 99, [])]))));
    let groups = Vec::from_iter(tree[root].groups().iter().map(Id::of));
    let plans = tree.concurrent().threads(3).par_map(&groups, |group| {
        let (mut plan, rewritten) = (Plan::new(), group.items().at(0).cast::<Cell>().unwrap());
        let (number, b) = (rewritten.number(), group.build());
        plan.replace(rewritten, cell(b, number + 100, []));
        plan.remove(group.items().at(1));
        let last = b.group([cell(b, number, [])]);
        plan.then(move |tree| Net::groups_mut(tree, root).try_splice(50 + number.., [last]).map(drop));
        plan
    });
    Plan::from_iter(plans.unwrap()).apply(&mut tree).unwrap();
    assert_eq!(numbers(&tree, root), Vec::from_iter((100..150).chain(0..50)));
}

#[test]
fn a_plan_stops_at_an_edit_whose_node_is_gone_and_keeps_the_rest() {
    let Planted { mut tree, root, groups, cells } = plant(idle(), 18, |_| None);
    let mut plan = Plan::new();
    plan.remove(&tree[groups[0]]);
    plan.remove(&tree[cells[0]]);
    plan.remove(&tree[cells[17]]);
    assert_eq!(plan.apply(&mut tree), Err(TreeError::Stale { class: "Item" }));
    assert_eq!((numbers(&tree, root), plan.len()), (vec![16, 17], 1));
    assert_eq!((plan.apply(&mut tree), numbers(&tree, root)), (Ok(()), vec![16]));
}

/// The turns order the threads without synchronising them, so ThreadSanitizer sees any read of the cache.
#[test]
fn a_copy_takes_nothing_from_a_cache_that_another_thread_has_filled() {
    let Planted { mut tree, groups, cells, .. } = plant(idle(), 2, |number| (number == 0).then_some(1));
    let (cx, turn) = (tree.concurrent(), AtomicUsize::new(0));
    let wait = |count| {
        turn.fetch_add(1, Ordering::Relaxed);
        while turn.load(Ordering::Relaxed) < count {
            thread::yield_now();
        }
    };
    let copies = on_threads(2, |it| {
        cx.eval(cells[0], |first| {
            let _warm: New<Cell> = cell(first.build(), 0, []);
            wait(2);
            assert!(it == 1 || first.sum() == 2);
            wait(4);
            (it == 1).then(|| New::copy_of(first))
        })
    });
    drop(cx);
    Group::items_mut(&mut tree, groups[0]).extend(copies.into_iter().filter_map(Result::unwrap));
    Cell::set_next(&mut tree, cells[1], vec![]);
    assert_eq!(Vec::from_iter(tree[groups[0]].descendants().map(Cell::sum)), [2, 1, 2]);
}
