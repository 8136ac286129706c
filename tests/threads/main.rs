//! Many threads on one tree. `tests/random` has the random cases, and `tests/loom` the models.
#![forbid(unsafe_code)]

mod ast {
    use crate::script::Script;

    ag_runtime::grammar!("net.ast");
}

mod building;
mod cycles;
mod net;
mod parts;
mod pool;
mod script;
mod sharing;
mod stopping;
mod surveys;
