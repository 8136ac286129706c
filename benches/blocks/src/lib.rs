//! The Blocks language and its workloads, stated as plain equations with no caching marks.
#![forbid(unsafe_code)]

/// The tree.
pub mod ast {
    ag_runtime::grammar!("../../Blocks.ast");
}

mod calls;
mod check;
mod live;
mod names;
pub mod program;
mod repmin;
pub mod workload;
