//! One behaviour a test, each with the equations that ran.

pub mod ast {
    use super::language::Seconds;

    ag_runtime::grammar!("../grammars/procs.ast");
}

mod collections;
mod cycles;
mod derived;
mod language;
mod nodes;
mod reads;
mod reports;
mod update;
