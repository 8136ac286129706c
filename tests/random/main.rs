//! Compares the evaluator with a naive one, on random dependency graphs that are read in random order.
//!
//! `AG_CASES` sets how many cases each test runs, and `AG_SEED` the seed of the first.
#![forbid(unsafe_code)]
#![allow(clippy::duplicate_mod, reason = "each test runs with regions and without")]

mod faults;
mod generate;
mod naive;
mod spec;

#[path = "graph"]
mod graph {
    mod ast {
        use super::attributes::SharedRun;

        ag_runtime::grammar!("graph/graph.ast");
    }

    mod attributes;
    mod check;
}

#[path = "graph"]
mod graph_with_regions {
    mod ast {
        use super::attributes::SharedRun;

        ag_runtime::grammar!("graph/graph.ast", "graph/regions.ast");
    }

    mod attributes;
    mod check;
}

#[path = "derived"]
mod derived {
    mod ast {
        ag_runtime::grammar!("derived/script.ast");
    }

    mod attributes;
    mod check;
    mod naive;
}

#[path = "derived"]
mod derived_with_regions {
    mod ast {
        ag_runtime::grammar!("derived/script.ast", "derived/regions.ast");
    }

    mod attributes;
    mod check;
    mod naive;
}
