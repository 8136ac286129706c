//! Cancelling, and deadlines. Each evaluation here would otherwise take years.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ag_runtime::{Cancel, EvalError, Limits};

use crate::ast::*;
use crate::net::{Planted, heap, ring};
use crate::script::{Counter, idle, linger, on_threads, once};

#[test]
fn a_cancelled_evaluation_leaves_the_finished_values_and_no_others() {
    let (cancel, runs) = (Cancel::new(), Counter::default());
    let (handle, count) = (cancel.clone(), runs.clone());
    let script = once(&[("sum", 2)], move || handle.cancel());
    let Planted { mut tree, cells, .. } =
        heap(Arc::new(move |name, number| (count.add(), script(name, number)).1), 7);
    let cx = tree.concurrent().cancelled_by(&cancel);
    assert_eq!(cx.eval(cells[0], Cell::sum), Err(EvalError::Cancelled));
    assert_eq!((runs.get(), cancel.is_cancelled()), (5, true));
    assert_eq!(cx.par_map(&cells, Cell::number), Err(EvalError::Cancelled));
    drop(cx);
    assert_eq!((tree[cells[0]].sum(), runs.get()), (7, 5 + 4));
    assert_eq!(tree.concurrent().cancelled_by(&cancel).eval(cells[0], Cell::sum), Err(EvalError::Cancelled));
}

#[test]
fn cancelling_stops_equations_that_have_no_cache() {
    let (Planted { mut tree, cells, .. }, cancel, started) =
        (heap(idle(), 1), Cancel::new(), Counter::default());
    let cx = tree.concurrent().cancelled_by(&cancel);
    let results = on_threads(3, |it| {
        if it == 0 {
            started.wait_for(2);
            linger();
            cancel.cancel();
        }
        cx.eval(cells[0], |cell| (started.add(), cell.forks(60)).1)
    });
    assert_eq!(results, vec![Err(EvalError::Cancelled); 3]);
}

#[test]
fn a_deadline_stops_a_fixed_point_and_those_who_wait_for_it() {
    let Planted { mut tree, cells, .. } = ring(idle(), 4);
    tree.set_limits(Limits { changes: usize::MAX, ..Limits::default() });
    let cx = tree.concurrent().deadline(Instant::now() + Duration::from_millis(50));
    assert_eq!(on_threads(4, |it| cx.eval(cells[it], Cell::endless)), vec![Err(EvalError::Deadline); 4]);
    drop(cx);
    assert_eq!(tree[cells[0]].reach().len(), 4);
}

#[test]
fn a_deadline_counts_from_when_it_has_passed() {
    let Planted { mut tree, root, cells, .. } = heap(idle(), 3);
    assert_eq!(
        tree.concurrent().deadline(Instant::now()).eval_all(root, [attr::sum]),
        Err(EvalError::Deadline)
    );
    let later = Instant::now() + Duration::from_secs(3600);
    assert_eq!(tree.concurrent().deadline(later).eval(cells[0], Cell::sum), Ok(3));
}

#[test]
fn a_thread_that_waits_is_stopped_while_the_owner_is_still_busy() {
    let (cancel, steps) = (Cancel::new(), Counter::default());
    let progress = steps.clone();
    let Planted { mut tree, cells, .. } =
        heap(once(&[("sum", 0)], move || (progress.add(), progress.wait_for(2)).1), 3);
    let cx = tree.concurrent().cancelled_by(&cancel);
    let results = on_threads(3, |it| {
        steps.wait_for(usize::from(it > 0));
        if it == 2 {
            linger();
            cancel.cancel();
        }
        let result = cx.eval(cells[0], Cell::sum);
        (it == 1).then(|| steps.add());
        result
    });
    assert_eq!(results, vec![Err(EvalError::Cancelled); 3]);
}

#[test]
fn an_equation_that_catches_a_cancellation_leaves_no_value() {
    let cancel = Cancel::new();
    let handle = cancel.clone();
    let Planted { mut tree, cells, .. } = heap(once(&[("careless", 1)], move || handle.cancel()), 7);
    assert_eq!(
        tree.concurrent().cancelled_by(&cancel).eval(cells[0], Cell::careless),
        Err(EvalError::Cancelled)
    );
    assert_eq!(tree[cells[0]].careless().len(), 6);
}
