//! The workloads on a built tree, each with its checksum.

use std::iter;
use std::sync::atomic::{AtomicUsize, Ordering};

use ag_runtime::EvalError;

use super::ast::*;
use super::program::Built;

/// What is computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Workload {
    Repmin,
    Check,
    Live,
    Calls,
}

impl Workload {
    /// Each workload with its name.
    pub const ALL: [(&str, Self); 4] =
        [("repmin", Self::Repmin), ("check", Self::Check), ("live", Self::Live), ("calls", Self::Calls)];

    /// Reads the checksum, and with it computes whatever it needs.
    pub fn on_demand(self, Built { tree, root }: &Built) -> Result<i64, EvalError> {
        tree.eval(*root, |program| self.checksum(program))
    }

    /// Evaluates the workload's attribute on the whole tree, and then reads the checksum.
    pub fn scheduled(self, built: &Built) -> Result<i64, EvalError> {
        built.tree.eval_all(built.root, [self.attr()])?;
        self.on_demand(built)
    }

    /// Like `on_demand`, in a context. If the checksum is a sum over the procedures, the threads take those from a
    /// shared counter.
    pub fn on_threads(self, Built { tree, root }: &mut Built, threads: usize) -> Result<i64, EvalError> {
        let cx = tree.concurrent().threads(threads);
        if matches!(self, Self::Repmin | Self::Check) {
            return cx.eval(*root, |program| self.checksum(program));
        }
        let counter = AtomicUsize::new(0);
        let shares = cx.par_map(&vec![*root; threads], |program| {
            let next = || program.procs().get(counter.fetch_add(1, Ordering::Relaxed));
            iter::from_fn(next).map(|proc| self.share(proc)).sum::<i64>()
        });
        Ok(shares?.into_iter().sum())
    }

    /// Like `scheduled`, in a context.
    pub fn scheduled_on_threads(self, built: &mut Built, threads: usize) -> Result<i64, EvalError> {
        built.tree.concurrent().threads(threads).eval_all(built.root, [self.attr()])?;
        self.on_demand(built)
    }

    fn attr(self) -> attr {
        match self {
            Self::Repmin => attr::excess,
            Self::Check => attr::errors,
            Self::Live => attr::live_in,
            Self::Calls => attr::distance,
        }
    }

    fn checksum(self, program: &Program) -> i64 {
        match self {
            Self::Repmin => program.excess(),
            Self::Check => program.errors().iter().map(|&code| 1_000_000 + i64::from(code)).sum(),
            Self::Live | Self::Calls => program.procs().iter().map(|proc| self.share(proc)).sum(),
        }
    }

    /// What a procedure adds to the checksum of `live` or `calls`.
    fn share(self, proc: &Proc) -> i64 {
        if self == Self::Live { proc.body().live_bits() as i64 } else { i64::from(proc.distance()) }
    }
}
