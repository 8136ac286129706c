//! Evaluation: the protocol for cached attributes, and what the other kinds add to it.

pub(crate) mod add;
pub(crate) mod climb;
pub(crate) mod collect;
pub(crate) mod demand;
mod fixpoint;
pub(crate) mod higher;
pub(crate) mod regional;
pub(crate) mod rewrite;
pub(crate) mod schedule;
pub(crate) mod stack;
pub(crate) mod steps;
pub(crate) mod uncached;
pub(crate) mod walk;

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

use self::climb::Shortcuts;
use self::fixpoint::Unfinished;
use self::rewrite::Lineages;
use crate::concurrent::worker::Interrupted;
use crate::error::{EvalError, Instance};
use crate::sync;
use crate::tree::Core;

/// The points at which an evaluation that may never end is stopped with an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// How often one circular instance may change, beyond once for each instance on its cycle.
    /// The default is 100,000.
    pub changes: usize,
    /// How much stack a chain of dependencies may take, beyond the thread's own. The default is 4 GiB,
    /// which is several million links.
    pub stack_bytes: usize,
    /// How many nodes rewrites may build from each other's results without those getting smaller, beyond 16
    /// times the first result. The default is a million.
    pub rewritten_nodes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { changes: 100_000, stack_bytes: 4 << 30, rewritten_nodes: 1_000_000 }
    }
}

/// The state of evaluation on one tree and one thread.
#[derive(Default)]
pub(crate) struct Evaluator {
    unfinished: Unfinished,
    shortcuts: Shortcuts,
    pub lineages: Lineages,
    /// The innermost cached instance that the current panic has unwound.
    unwound: Cell<Option<Instance>>,
}

impl Evaluator {
    /// Forgets what it knows of the tree's shape.
    pub fn clear(&self) {
        self.shortcuts.clear();
    }

    pub fn forget_failure(&self) {
        self.unwound.take();
    }
}

sync::thread_local! {
    /// Whether a `catch` is waiting for this thread's faults.
    static CATCHING: Cell<bool> = const { Cell::new(false) };
}

/// Ends the evaluation: quietly if `catch` will report it, and else as a panic.
#[cold]
pub(crate) fn fail(error: EvalError) -> ! {
    tracing::debug!(%error, "evaluation failed");
    crate::track::frame::note_fault();
    if cfg!(panic = "unwind") && CATCHING.with(Cell::get) {
        panic::resume_unwind(Box::new(error));
    }
    panic!("{error}");
}

/// Runs `work`, and returns a fault or a panic in it as an error.
pub(crate) fn catch<R>(core: &Core, work: impl FnOnce() -> R) -> Result<R, EvalError> {
    let evaluator = &core.local().evaluator;
    evaluator.forget_failure();
    let outer = CATCHING.with(|it| it.replace(true));
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    CATCHING.with(|it| it.set(outer));
    let within = evaluator.unwound.take();
    result.map_err(|payload| match payload.downcast::<EvalError>() {
        Ok(error) => *error,
        Err(payload) if payload.is::<Interrupted>() => panic::resume_unwind(payload),
        Err(payload) => {
            let text =
                payload.downcast_ref::<&str>().copied().or_else(|| Some(payload.downcast_ref::<String>()?));
            let message = text.unwrap_or("a value that is not text").to_owned();
            EvalError::Panicked { within, message }
        }
    })
}
