//! Each model gives some threads one cold node. Loom fails it on a deadlock, or on an access to a value that
//! nothing orders.
#![allow(unsafe_code, reason = "loom has no scoped threads")]

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use ag_runtime::{Cancel, Context, EvalError, Id, Tree, TreeError};
use loom::sync::Mutex;
use loom::thread;

use crate::ast::*;
use crate::edited::ast::{Part, Whole};

type Outcome = Result<u32, EvalError>;
type Task = fn(&Shared) -> Outcome;

struct Shared {
    cx: Context<'static, ASTNode>,
    pair: Id<Pair>,
    mail: Arc<Mutex<Option<Id<Leaf>>>>,
    cancel: Cancel,
}

impl Shared {
    fn read(&self, read: fn(&Pair) -> u32) -> Outcome {
        self.cx.eval(self.pair, read)
    }
}

fn explore(threads: usize, execution: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.max_branches = 100_000;
    // `LOOM_MAX_PREEMPTIONS` tries more orders.
    builder.preemption_bound = builder.preemption_bound.or(Some(if threads == 2 { 3 } else { 2 }));
    builder.check(move || {
        ag_runtime::__private::start_model();
        execution();
    });
}

/// Runs each task on a thread, in every order, and gives `check` their results.
fn model<const N: usize>(tasks: [Task; N], check: fn([Outcome; N])) {
    explore(N, move || {
        let (mut tree, mail, cancel) =
            (Box::new(Tree::<ASTNode>::new()), Arc::new(Mutex::new(None)), Cancel::new());
        let mailbox = Arc::clone(&mail);
        let send: crate::Mail = Arc::new(move |id| *mailbox.lock().unwrap() = Some(id));
        let pair = tree.add_root(tree.build().pair(Arc::new(AtomicBool::new(true)), send));
        let tree = Box::into_raw(tree);
        // SAFETY: the context is dropped before the tree.
        let cx = unsafe { &mut *tree }.concurrent().threads(1).cancelled_by(&cancel);
        let shared = Arc::new(Shared { cx, pair, mail, cancel });
        let threads = tasks.map(|task| {
            let shared = Arc::clone(&shared);
            thread::Builder::new().stack_size(1 << 14).spawn(move || task(&shared)).unwrap()
        });
        check(threads.map(|thread| thread.join().unwrap()));
        drop(Arc::into_inner(shared).expect("the threads have ended"));
        // SAFETY: as above.
        drop(unsafe { Box::from_raw(tree) });
    });
}

#[test]
fn two_attributes_in_one_word() {
    let both: Task = |it| it.read(|pair| 10 * pair.two() + pair.one());
    model([|it| it.read(Pair::one), both], |results| assert_eq!(results, [Ok(1), Ok(21)]));
}

#[test]
fn publication() {
    model([|it| it.read(Pair::sum), |it| it.read(Pair::two)], |results| assert_eq!(results, [Ok(3), Ok(2)]));
}

#[test]
fn waiting_and_waking() {
    model([|it| it.read(Pair::one); 3], |results| assert_eq!(results, [Ok(1), Ok(1), Ok(1)]));
}

#[test]
fn a_row_of_a_table() {
    model([|it| it.read(|pair| pair.scaled(2)); 2], |results| assert_eq!(results, [Ok(20), Ok(20)]));
}

#[test]
fn a_legal_cycle_across_threads() {
    model([|it| it.read(Pair::left), |it| it.read(Pair::right)], |results| {
        assert_eq!(results, [Ok(3), Ok(3)])
    });
}

#[test]
fn an_illegal_cycle_across_threads() {
    model([|it| it.read(Pair::hen), |it| it.read(Pair::egg)], |results| {
        assert!(results.iter().all(|it| matches!(it, Err(EvalError::Cycle { chain }) if chain.len() == 2)));
    });
}

fn one_panics(results: [Outcome; 2], value: u32) {
    let (fine, failed): (Vec<_>, Vec<_>) = results.into_iter().partition(Result::is_ok);
    assert!(fine == [Ok(value)] && matches!(failed[..], [Err(EvalError::Panicked { .. })]));
}

#[test]
fn a_panic_while_another_waits() {
    model([|it| it.read(Pair::fragile); 2], |results| one_panics(results, 3));
}

#[test]
fn a_panic_that_drops_an_approximation() {
    model([|it| it.read(Pair::brittle); 2], |results| one_panics(results, 4));
}

#[test]
fn a_race_for_an_nta() {
    let address: Task = |it| {
        it.read(|pair| pair.leaf().parent().map_or(0, |_| std::ptr::from_ref(pair.leaf()).addr() as u32))
    };
    model([address; 2], |[one, other]| assert!(one == other && one.is_ok_and(|address| address != 0)));
}

#[test]
fn an_id_that_is_resolved_while_its_node_is_attached() {
    let resolve: Task = |it| {
        let id = *it.mail.lock().unwrap();
        id.map_or(Ok(6), |id| it.cx.eval(id, |leaf| leaf.number() as u32))
    };
    model([|it| it.read(|pair| pair.announced().number() as u32), resolve], |[one, other]| {
        assert!(one == Ok(6) && matches!(other, Ok(6) | Err(EvalError::Tree(TreeError::Detached { .. }))));
    });
}

#[test]
fn a_cancellation_while_another_waits() {
    let cancel: Task = |it| {
        // The flag is not one of loom's, so this lets the others come first.
        drop(it.mail.lock());
        it.cancel.cancel();
        Ok(1)
    };
    let read: Task = |it| {
        drop(it.mail.lock());
        it.read(Pair::one)
    };
    model([read, read, cancel], |results| {
        assert!(results.iter().all(|it| matches!(it, Ok(1) | Err(EvalError::Cancelled))));
    });
}

/// Makes the first read, edits what that has read without changing its value, and then makes each read on a thread.
fn after_an_edit(reads: [fn(&Part) -> u32; 2], expected: [u32; 2]) {
    explore(reads.len() + 1, move || {
        let mut tree = Box::new(Tree::<crate::edited::ast::ASTNode>::new());
        let whole: Id<Whole> = tree.add_root(tree.build().whole(0_u32, tree.build().part()));
        let part = Id::of(tree[whole].part());
        reads[0](&tree[part]);
        Whole::set_number(&mut tree, whole, 2_u32);
        let tree = Box::into_raw(tree);
        // SAFETY: the context is dropped before the tree.
        let cx = Arc::new(unsafe { &mut *tree }.concurrent().threads(1));
        let threads = reads.map(|read| {
            let cx = Arc::clone(&cx);
            thread::Builder::new().stack_size(1 << 14).spawn(move || cx.eval(part, read)).unwrap()
        });
        assert_eq!(threads.map(|thread| thread.join().unwrap()), expected.map(Ok));
        drop(Arc::into_inner(cx).expect("the threads have ended"));
        // SAFETY: as above.
        drop(unsafe { Box::from_raw(tree) });
    });
}

#[test]
fn an_old_value_that_is_confirmed_while_another_needs_it() {
    after_an_edit([Part::reader, Part::plain], [20, 10]);
}

#[test]
fn an_old_cycle_that_is_entered_at_two_members() {
    after_an_edit([Part::left, Part::right], [5, 7]);
}
