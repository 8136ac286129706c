//! Threads that want the same values.

use std::panic;
use std::sync::{Arc, OnceLock};

use ag_runtime::{Context, EvalError, Id, Tree};

use crate::ast::*;
use crate::net::{Planted, STRANGER, heap, plant};
use crate::script::{Counter, idle, linger, on_threads, once};

#[test]
fn eight_workers_get_the_sequential_values_while_one_is_held_inside_an_attribute() {
    let Planted { tree, cells, .. } = heap(idle(), 4096);
    let expected = Vec::from_iter(cells.iter().map(|&cell| tree[cell].sum()));
    let (held, arrived, runs) = (Counter::default(), Counter::default(), Counter::default());
    let (hold, others, count) = (held.clone(), arrived.clone(), runs.clone());
    let script = once(&[("sum", 0)], move || {
        hold.add();
        others.wait_for(7);
        linger();
    });
    let Planted { mut tree, cells, .. } =
        heap(Arc::new(move |name, number| (count.add(), script(name, number)).1), 4096);
    let cx = tree.concurrent();
    let results = on_threads(8, |worker| {
        if worker > 0 {
            held.wait_for(1);
            arrived.add();
        }
        cells.iter().map(|&cell| cx.eval(cell, Cell::sum)).collect::<Result<Vec<_>, _>>()
    });
    assert_eq!(results, vec![Ok(expected); 8]);
    assert_eq!(runs.get(), 4096, "no equation runs twice");
}

#[test]
fn values_are_kept_into_a_context_and_out_of_it_until_an_edit() {
    let runs = Counter::default();
    let count = runs.clone();
    let Planted { mut tree, cells, .. } = heap(Arc::new(move |_, _| count.add()), 7);
    let read = |cell: &Cell| (cell.sum(), cell.mask(5), Id::of(cell.twin(1)));
    let before = read(&tree[cells[1]]);
    let within = tree.concurrent().threads(3).par_map(&cells, read).unwrap();
    assert_eq!((within[1], runs.get()), (before, 3 * 7));
    assert_eq!(Vec::from_iter(cells.iter().map(|&cell| read(&tree[cell]))), within);
    assert_eq!((tree.concurrent().par_map(&cells, read), runs.get()), (Ok(within.clone()), 3 * 7));

    Cell::set_next(&mut tree, cells[0], vec![1]);
    assert!(within.iter().all(|&(_, _, twin)| tree.try_get(twin).is_err()));
    assert_eq!(tree.concurrent().eval(cells[0], |cell| (cell.sum(), cell.mask(5))), Ok((4, 0b11010)));
}

#[test]
fn a_result_may_borrow_a_cached_value() {
    let Planted { mut tree, cells, .. } = heap(idle(), 3);
    let cx = tree.concurrent();
    assert!(cx.par_map(&cells, Cell::reach).unwrap()[0].iter().eq(&[1, 2]));
}

#[test]
fn values_that_share_nodes_in_an_arc_are_checked_once() {
    // Each cell reads the one before twice, so a trail has 2^99 paths.
    let Planted { mut tree, cells, .. } =
        plant(idle(), 100, |it| it.checked_sub(1).into_iter().flat_map(|it| [it; 2]));
    let sizes =
        tree.concurrent().par_map(&cells[98..], |cell| (cell.trail().cells.len(), cell.trail().rest.len()));
    assert_eq!(sizes, Ok(vec![(1, 2); 2]));
}

#[test]
fn leaking_an_arc_does_not_hide_a_node_of_another_tree() {
    let [Planted { mut tree, cells, .. }, other] = [(); 2].map(|()| heap(idle(), 1));
    let other = Box::leak(Box::new(other));
    STRANGER.set(Some(&other.tree[other.cells[0]]));
    let result = tree.concurrent().eval(cells[0], |cell| cell.trail().cells.len());
    assert!(matches!(result, Err(EvalError::ForeignNode { .. })));
}

#[test]
fn threads_that_race_for_an_nta_or_a_rewrite_get_one_attached_node() {
    let mut tree = Tree::<ASTNode>::new();
    let b = tree.build();
    let script = once(&[("twin", 5), ("rewrite", 5)], linger);
    let root: Id<Net> = tree.add_root(b.net(script, [b.group([b.draft(5_usize)])]));
    let cx = tree.concurrent();
    let found = on_threads(8, |_| {
        cx.eval(root, |net| {
            let cell: &Cell = net.groups().at(0).items().at(0).cast().unwrap();
            assert!(
                cell.twin(2).parent().is_some_and(|it| it.cast() == Some(cell)) && cell.twin(2).net() == net
            );
            (Id::of(cell), Id::of(cell.twin(2)))
        })
    });
    assert_eq!(found, vec![found[0].clone(); 8]);
    assert_eq!(cx.eval(found[0].clone().unwrap().1, Cell::number), Ok(7));
}

#[test]
fn threads_that_wait_for_an_equation_that_panics_run_it_again() {
    let script = once(&[("sum", 2)], || {
        linger();
        panic::resume_unwind(Box::new("once"));
    });
    let Planted { mut tree, cells, .. } = heap(script, 7);
    let cx = tree.concurrent();
    let (fine, failed): (Vec<_>, Vec<_>) =
        on_threads(6, |_| cx.eval(cells[0], Cell::sum)).into_iter().partition(Result::is_ok);
    assert_eq!(fine, vec![Ok(7); 5]);
    assert!(
        matches!(&failed[..], [Err(EvalError::Panicked { within: Some(at), .. })] if at.attribute == "Cell.sum")
    );
}

#[test]
fn an_equation_that_always_panics_fails_on_every_thread() {
    let Planted { mut tree, cells, .. } = plant(idle(), 2, |number| [number + 1]);
    let cx = tree.concurrent();
    assert!(
        on_threads(6, |it| cx.eval(cells[it % 2], Cell::sum))
            .iter()
            .all(|it| matches!(it, Err(EvalError::Panicked { .. })))
    );
}

#[test]
fn a_chain_of_any_length_evaluates_on_a_worker() {
    let Planted { mut tree, cells, .. } = plant(idle(), 100_000, |number| number.checked_sub(1));
    let cx = tree.concurrent();
    assert_eq!(on_threads(2, |it| cx.eval(cells[99_999 - it], Cell::sum)), [Ok(100_000), Ok(99_999)]);
}

#[test]
fn contexts_of_two_trees_nest_with_each_other_and_with_a_plain_tree() {
    let [mut one, mut other, plain] = [3, 7, 15].map(|count| heap(idle(), count));
    let (outer, inner) = (one.tree.concurrent(), other.tree.concurrent());
    let sums = outer.eval(one.cells[0], |one| {
        inner.eval(other.cells[0], |other| [one.sum(), other.sum(), plain.tree[plain.cells[0]].sum()])
    });
    assert_eq!(sums, Ok(Ok([3, 7, 15])));
}

#[test]
fn a_node_that_leaves_its_closure_computes_nothing() {
    let Planted { mut tree, cells, .. } = heap(idle(), 3);
    let (cx, mut escaped) = (tree.concurrent(), None);
    cx.eval(cells[0], |cell| escaped = Some(cell)).unwrap();
    let payload = panic::catch_unwind(panic::AssertUnwindSafe(|| escaped.unwrap().sum())).unwrap_err();
    assert!(payload.downcast_ref::<&str>().unwrap().contains("outside the closures"));
}

#[test]
fn leaking_a_tree_whose_context_is_forgotten_refuses_to_evaluate_and_drops_its_values() {
    let script = idle();
    let Planted { mut tree, cells, .. } = heap(Arc::clone(&script), 3);
    let cx = tree.concurrent();
    cx.par_map(&cells[1..], |cell| cell.twin(1).reach().len()).unwrap();
    std::mem::forget(cx);
    assert!(panic::catch_unwind(|| tree[cells[0]].sum()).is_err());
    drop(tree);
    assert_eq!(Arc::strong_count(&script), 1);
}

#[test]
fn leaking_a_context_refuses_a_call_from_inside_an_equation() {
    static OPEN: OnceLock<(Context<'static, ASTNode>, Id<Cell>)> = OnceLock::new();
    let script = once(&[("sum", 0)], || {
        let (cx, cell) = OPEN.get().unwrap();
        assert_eq!(cx.eval(*cell, Cell::sum), Err(EvalError::Reentered));
    });
    let Planted { tree, cells, .. } = heap(script, 3);
    let (cx, cell) = OPEN.get_or_init(|| (Box::leak(Box::new(tree)).concurrent(), cells[0]));
    assert_eq!(cx.eval(*cell, Cell::sum), Ok(3));
}
