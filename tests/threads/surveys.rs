//! Collections and `eval_all`, whose walks the threads of a context share.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;
use std::{panic, thread};

use ag_runtime::{Context, EvalError, Id, Tree};

use crate::ast::*;
use crate::net::{Planted, cell, plant};
use crate::script::{Counter, Script, idle, on_threads};

const CELLS: usize = 2000;

/// Slows the equations down, and counts the threads that run them.
fn slowly(then: Script) -> (Script, impl Fn() -> usize) {
    let threads = Arc::new(Mutex::new(HashSet::new()));
    let seen = Arc::clone(&threads);
    let script = move |name: &str, number: usize| {
        threads.lock().unwrap().insert(thread::current().id());
        if number.is_multiple_of(16) {
            thread::sleep(Duration::from_micros(500));
        }
        then(name, number);
    };
    (Arc::new(script), move || seen.lock().unwrap().len())
}

#[track_caller]
fn check_shared<R: Send + PartialEq + std::fmt::Debug>(
    make: impl Fn(Script) -> (Tree<ASTNode>, Id<Net>),
    read: impl Fn(&Net) -> R,
) {
    let ((alone, root), (script, threads)) = (make(idle()), slowly(idle()));
    let expected = read(&alone[root]);
    let (mut tree, root) = make(script);
    assert_eq!(tree.concurrent().threads(4).eval(root, read), Ok(expected));
    assert!(threads() > 1);
}

fn flat(script: Script) -> (Tree<ASTNode>, Id<Net>) {
    let Planted { tree, root, .. } = plant(script, CELLS, |number| [number * number % 50, 7, 7]);
    (tree, root)
}

#[test]
fn a_list_keeps_its_start_value_its_ntas_and_document_order() {
    check_shared(flat, |net| net.numbers().to_vec());
}

#[test]
fn any_other_collection_is_filled_in_document_order() {
    check_shared(flat, |net| net.text().clone());
}

#[test]
fn each_target_has_its_contributions_in_document_order() {
    check_shared(flat, |net| Vec::from_iter(net.cells().iter().map(|cell| cell.readers().to_vec())));
}

#[test]
fn a_deep_tree_with_rewrites_is_shared_too() {
    let nested = |script| {
        let mut tree = Tree::<ASTNode>::new();
        let b = tree.build();
        let wrap = |inner, it: usize| b.group([b.draft(2 * it), b.nest(inner), cell(b, 2 * it + 1, [])]);
        let root = tree.add_root(b.net(script, [(0..CELLS / 2).fold(b.group([]), wrap)]));
        (tree, root)
    };
    check_shared(nested, |net| net.numbers().to_vec());
}

#[test]
fn a_context_of_one_thread_hires_none() {
    let (script, threads) = slowly(idle());
    let (mut tree, root) = flat(script);
    assert_eq!(tree.concurrent().threads(1).eval(root, |net| net.text().len()), Ok(CELLS));
    assert_eq!(threads(), 1);
}

#[test]
fn helpers_that_need_the_collection_leave_it_to_its_owner() {
    // Only the later cells read the collection, so the walk is shared before that shows.
    let next =
        |number: usize| (number >= 400).then(|| if number.is_multiple_of(2) { number - 2 } else { number });
    let (script, threads) = slowly(idle());
    let Planted { mut tree, root, .. } = plant(script, 408, next);
    let cx = tree.concurrent().threads(4);
    assert_eq!(on_threads(2, |_| cx.eval(root, |net| net.grounded().len())), vec![Ok(404); 2]);
    assert!(threads() > 1);
}

#[test]
fn the_first_failure_in_document_order_is_reported() {
    let fail = |_: &str, number: usize| {
        if number >= 700 && number.is_multiple_of(100) {
            panic::resume_unwind(Box::new(number.to_string()));
        }
    };
    let Planted { mut tree, root, .. } = plant(slowly(Arc::new(fail)).0, CELLS, |_| None);
    let cx = tree.concurrent().threads(4);
    for error in [cx.eval(root, |net| net.text().len()).err(), cx.eval_all(root, [attr::sum]).err()] {
        assert!(matches!(&error, Some(EvalError::Panicked { message, .. }) if message == "700"), "{error:?}");
    }
}

#[test]
fn eval_all_fills_every_cache_on_several_threads() {
    let runs = Counter::default();
    let count = runs.clone();
    let (script, threads) = slowly(Arc::new(move |_, _| count.add()));
    let Planted { mut tree, root, cells, .. } =
        plant(script, CELLS, |number| (number % 16 > 0).then(|| number - 1));
    tree.concurrent().threads(4).eval_all(root, [attr::sum]).unwrap();
    assert_eq!((runs.get(), threads() > 1), (CELLS, true));
    assert!(cells.iter().enumerate().all(|(number, &cell)| tree[cell].sum() == 1 + number % 16));
    assert_eq!(runs.get(), CELLS);
}

#[test]
fn leaking_a_helper_cannot_call_the_context() {
    static OPEN: OnceLock<(Context<'static, ASTNode>, Id<Net>)> = OnceLock::new();
    let (caller, refusals) = (thread::current().id(), Counter::default());
    let count = refusals.clone();
    let reenter = move |_: &str, _| {
        let (cx, root) = OPEN.get().unwrap();
        if thread::current().id() != caller {
            assert_eq!(cx.eval(*root, |net| net.text().len()), Err(EvalError::Reentered));
            count.add();
        }
    };
    let (script, _) = slowly(Arc::new(reenter));
    let Planted { tree, root, .. } = plant(script, CELLS, |_| None);
    let (cx, _) = OPEN.get_or_init(|| (Box::leak(Box::new(tree)).concurrent().threads(2), root));
    assert_eq!((cx.eval(root, |net| net.text().len()), refusals.get() > 0), (Ok(CELLS), true));
}

#[test]
fn a_failure_below_a_chain_of_surveys_is_met_twice_at_most() {
    let failures = Counter::default();
    let count = failures.clone();
    let script = move |_: &str, number: usize| {
        thread::sleep(Duration::from_micros(20));
        if number == 15 {
            count.add();
            panic::resume_unwind(Box::new("the last survey fails"));
        }
    };
    let Planted { mut tree, groups, .. } =
        plant(Arc::new(script), 30 * 16, |number| (number % 16 == 15).then(|| number.saturating_sub(16)));
    assert!(tree.concurrent().threads(2).eval(groups[29], |group| group.chained().len()).is_err());
    assert!(failures.get() <= 2, "{}", failures.get());
}
