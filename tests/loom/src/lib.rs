//! Attributes for loom to evaluate in every order, with the runtime that ships. `tests/loom/run` runs the models.
#![allow(missing_docs)]

use std::panic;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ag_runtime::{Id, New};

use self::ast::*;

/// Loom does not see it, so it orders nothing in a model.
pub type Fuse = Arc<AtomicBool>;
pub type Mail = Arc<dyn Fn(Id<Leaf>) + Send + Sync>;

pub mod ast {
    use crate::{Fuse, Mail};

    ag_runtime::grammar!("pair.ast");
}

pub mod edited;

#[cfg(all(test, ag_loom))]
mod models;

ag_runtime::aspect! {
    aspect pair;

    // These two have their state bits in one byte.
    lazy syn Pair.one() -> u32 = 1;
    lazy syn Pair.two() -> u32 = 2;
    lazy syn Pair.sum() -> u32 = self.one() + self.two();

    syn Pair.left() -> u32 circular [0] = self.right() | 1;
    syn Pair.right() -> u32 circular [0] = self.left() | 2;

    lazy syn Pair.hen() -> u32 = self.egg();
    lazy syn Pair.egg() -> u32 = if self.is::<Pair>() { self.hen() } else { 0 };

    lazy syn Pair.fragile() -> u32 = blow(self, 3);
    /// It has an approximation to drop when it panics, and the next run writes the slot without reading it.
    syn Pair.brittle() -> u32 circular [0] = if self.fuse().load(Ordering::Relaxed) { blow(self, self.brittle()) } else { 4 };

    lazy syn Pair.scaled(factor: u32) -> u32 = 10 * factor;

    syn nta Pair.leaf() -> &Leaf = self.build().leaf(5);
    /// It sends out the id of its node before that is attached.
    syn nta Pair.announced() -> &Leaf {
        let leaf: New<Leaf> = self.build().leaf(6);
        (self.mail())(leaf.id(self.build()));
        leaf
    }
}

/// Panics the first time.
fn blow(pair: &Pair, value: u32) -> u32 {
    if pair.fuse().swap(false, Ordering::Relaxed) {
        panic::resume_unwind(Box::new("blown"));
    }
    value
}
