//! The Blocks language and its workloads, stated as plain equations with no caching marks.
#![forbid(unsafe_code)]
#![allow(clippy::duplicate_mod, reason = "the same aspects serve two grammars")]

pub mod timing;
pub mod words;

/// The language as it is.
#[path = "language"]
pub mod plain {
    /// The tree.
    pub mod ast {
        ag_runtime::grammar!("../../Blocks.ast");
    }

    mod calls;
    mod check;
    pub mod edits;
    mod live;
    pub mod measure;
    mod names;
    pub mod program;
    mod repmin;
    pub mod workload;
}

/// The same, with each procedure a region.
#[path = "language"]
pub mod regions {
    /// The tree.
    pub mod ast {
        ag_runtime::grammar!("../../Blocks.ast", "../../Regions.ast");
    }

    mod calls;
    mod check;
    pub mod edits;
    mod live;
    pub mod measure;
    mod names;
    pub mod program;
    mod repmin;
    pub mod workload;
}
