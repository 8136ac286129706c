//! What edits keep and what they run again, in grammars with regions.
#![forbid(unsafe_code)]

mod procs;
mod random;
#[path = "../semantics/subscriber.rs"]
mod subscriber;
