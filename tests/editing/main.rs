//! Edits, copies and traversals: by example, against a model, and at scale.

mod copies;
mod counts;
mod edits;
mod faults;
mod lang;
mod model;
mod scale;
mod traversal;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

/// A token that counts its live clones. It is aligned far beyond a node, so that records need padding.
#[derive(Clone, Debug, Default, PartialEq)]
#[repr(align(32))]
pub struct Probe {
    clones: Rc<()>,
    fault: Option<Fault>,
}

#[derive(Debug, PartialEq)]
enum Fault {
    InClone,
    InDrop,
}

impl Probe {
    fn live(&self) -> usize {
        Rc::strong_count(&self.clones) - 1
    }

    fn with(&self, fault: Fault) -> Self {
        Self { clones: self.clones.clone(), fault: Some(fault) }
    }
}

impl Clone for Fault {
    fn clone(&self) -> Self {
        assert!(*self != Self::InClone, "cannot clone");
        Self::InDrop
    }
}

impl Drop for Probe {
    fn drop(&mut self) {
        assert!(self.fault != Some(Fault::InDrop) || std::thread::panicking(), "cannot drop");
    }
}

/// The message with which `work` panics.
#[track_caller]
fn panic_of<R>(work: impl FnOnce() -> R) -> String {
    let Err(payload) = catch_unwind(AssertUnwindSafe(work)) else { panic!("there was no panic") };
    let text = payload.downcast_ref::<&str>().map(|text| text.to_string());
    text.or_else(|| payload.downcast_ref::<String>().cloned()).expect("a panic has a message")
}
