//! The workloads on a built tree, each with its checksum.

use ag_runtime::EvalError;

use crate::ast::*;
use crate::program::Built;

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
        tree.eval(*root, |program| match self {
            Self::Repmin => program.excess(),
            Self::Check => program.errors().iter().map(|&code| 1_000_000 + i64::from(code)).sum(),
            Self::Live => program.procs().iter().map(|proc| proc.body().live_bits() as i64).sum(),
            Self::Calls => program.procs().iter().map(|proc| i64::from(proc.distance())).sum(),
        })
    }

    /// Evaluates the workload's attribute on the whole tree, and then reads the checksum.
    pub fn scheduled(self, built: &Built) -> Result<i64, EvalError> {
        let attr = match self {
            Self::Repmin => attr::excess,
            Self::Check => attr::errors,
            Self::Live => attr::live_in,
            Self::Calls => attr::distance,
        };
        built.tree.eval_all(built.root, [attr])?;
        self.on_demand(built)
    }
}
