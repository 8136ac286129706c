//! Shows what ran and what is alive, and injects panics. Each test has its own thread, and so its own state.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::fmt::Display;
use std::hash::{Hash, Hasher};
use std::panic::{self, AssertUnwindSafe};

use ag_runtime::{Class, EvalError, Id, New, Tree};

thread_local! {
    static RUNS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
    static ARMED: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
    static ALIVE: RefCell<BTreeSet<u32>> = const { RefCell::new(BTreeSet::new()) };
    static SERIAL: Cell<u32> = const { Cell::new(0) };
}

/// A tree with the one root that `build` makes.
pub fn plant<T: Class>(
    build: impl FnOnce(<T::Grammar as ag_runtime::Grammar>::Builder<'_>) -> New<T>,
) -> (Tree<T::Grammar>, Id<T>) {
    let mut tree = Tree::new();
    let root = build(tree.build());
    let root = tree.add_root(root);
    (tree, root)
}

/// Notes that the code called `name` runs, panics if that is armed, and gives `value` back.
pub fn ran<T>(name: impl Display, value: T) -> T {
    let name = name.to_string();
    RUNS.with_borrow_mut(|runs| runs.push(name.clone()));
    trip(&name);
    value
}

/// What has run since the last call, in order.
pub fn runs() -> Vec<String> {
    RUNS.take()
}

/// How often `name` is among `runs`.
pub fn count(runs: &[String], name: &str) -> usize {
    runs.iter().filter(|run| *run == name).count()
}

/// Makes the next run of `name` panic, with the name as its message.
pub fn arm(name: &str) {
    ARMED.with_borrow_mut(|armed| armed.push(name.into()));
}

fn trip(name: &str) {
    if ARMED
        .with_borrow_mut(|armed| armed.iter().position(|it| it == name).map(|at| armed.remove(at)))
        .is_some()
    {
        panic!("{name}");
    }
}

/// The message of the panic that `work` ends with.
#[track_caller]
pub fn panic_of<R>(work: impl FnOnce() -> R) -> String {
    let Err(payload) = panic::catch_unwind(AssertUnwindSafe(work)) else { panic!("there was no panic") };
    payload
        .downcast::<String>()
        .map_or_else(|other| other.downcast::<&str>().unwrap().to_string(), |text| *text)
}

/// Each instance of a cycle error, as its attribute and its node.
#[track_caller]
pub fn chain<R>(result: Result<R, EvalError>) -> Vec<String> {
    match result.err() {
        Some(EvalError::Cycle { chain }) => {
            chain.iter().map(|it| format!("{} on {}", it.attribute, it.node)).collect()
        }
        other => panic!("expected a cycle, not {other:?}"),
    }
}

/// `FILE:LINE` of the first line of `source` that begins with `start`.
pub fn location((file, source): (&str, &str), start: &str) -> String {
    let line = source.lines().position(|line| line.trim_start().starts_with(start));
    format!("{file}:{}", line.expect("there is such a line") + 1)
}

/// A number that must be dropped exactly once. Its `eq`, `hash`, `clone` and `drop` can be armed.
#[derive(Debug)]
pub struct Tracked {
    pub value: u32,
    serial: u32,
}

/// How many `Tracked` values there are.
pub fn alive() -> usize {
    ALIVE.with_borrow(BTreeSet::len)
}

impl Tracked {
    pub fn new(value: u32) -> Self {
        let serial = SERIAL.replace(SERIAL.get() + 1);
        ALIVE.with_borrow_mut(|alive| alive.insert(serial));
        Self { value, serial }
    }
}

impl Drop for Tracked {
    fn drop(&mut self) {
        assert!(ALIVE.with_borrow_mut(|alive| alive.remove(&self.serial)), "{self:?} is dropped twice");
        trip("drop");
    }
}

impl Clone for Tracked {
    fn clone(&self) -> Self {
        trip("clone");
        Self::new(self.value)
    }
}

impl PartialEq for Tracked {
    fn eq(&self, other: &Self) -> bool {
        trip("eq");
        self.value == other.value
    }
}

impl Eq for Tracked {}

impl Hash for Tracked {
    fn hash<H: Hasher>(&self, state: &mut H) {
        trip("hash");
        self.value.hash(state);
    }
}
