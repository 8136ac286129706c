//! `par_map`, and pools that are not ours.

use std::panic;
use std::sync::Arc;

use ag_runtime::{EvalError, TreeError};
use rayon::prelude::*;

use crate::ast::*;
use crate::net::{Planted, heap, plant, ring};
use crate::script::{idle, meet};

#[test]
fn results_come_in_the_order_of_the_input() {
    let Planted { mut tree, mut cells, .. } = heap(idle(), 5000);
    cells.reverse();
    for threads in [0, 1, 2, 7] {
        let cx = tree.concurrent().threads(threads);
        assert_eq!(cx.par_map(&cells, Cell::number), Ok((0..5000).rev().collect()));
        assert_eq!(cx.par_map(&cells[..0], Cell::number), Ok(vec![]));
    }
}

#[test]
fn as_many_items_run_at_once_as_there_are_threads() {
    let Planted { mut tree, cells, .. } = ring(meet(&[0, 1, 2, 3, 4].map(|it| ("reach", it))), 5);
    assert_eq!(tree.concurrent().threads(5).par_map(&cells, |cell| cell.reach().len()), Ok(vec![5; 5]));
}

#[test]
fn the_error_is_that_of_the_first_item_that_fails() {
    let fail = |_: &str, number: usize| {
        if number % 1000 == 999 {
            panic::resume_unwind(Box::new(number.to_string()));
        }
    };
    let Planted { mut tree, cells, .. } = plant(Arc::new(fail), 8000, |_| None);
    let result = tree.concurrent().threads(4).par_map(&cells, Cell::sum);
    assert!(matches!(result, Err(EvalError::Panicked { message, .. }) if message == "999"));
    let foreign = heap(idle(), 1).cells;
    assert_eq!(
        tree.concurrent().par_map(&foreign, Cell::sum),
        Err(TreeError::Foreign { class: "Cell" }.into())
    );
}

#[test]
fn calls_of_a_context_nest_in_its_closures() {
    let Planted { mut tree, groups, cells, .. } = plant(idle(), 64, |number| (number == 5).then_some(5));
    let cx = tree.concurrent().threads(3);
    let sums = cx
        .par_map(&groups, |group| cx.par_map(&cells[16 * group.index_in_list().unwrap()..][..16], Cell::sum));
    assert_eq!(Vec::from_iter(sums.unwrap().into_iter().map(|it| it.is_ok())), [false, true, true, true]);
}

#[test]
fn rayon_may_drive_a_context_also_from_inside_its_closures() {
    let Planted { mut tree, groups, cells, .. } = ring(idle(), 64);
    let cx = tree.concurrent();
    let all =
        || cells.par_iter().map(|&cell| cx.eval(cell, |cell| cell.reach().len())).sum::<Result<usize, _>>();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
    let sums: Vec<_> = pool.install(|| groups.par_iter().map(|&group| cx.eval(group, |_| all())).collect());
    assert_eq!(sums, vec![Ok(Ok(64 * 64)); 4]);
}
