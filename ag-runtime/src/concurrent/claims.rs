//! The slots whose equations one worker is running.
//!
//! State bits do not say who has a slot, so each worker links its own through its stack. Most are never looked
//! for, and the others are indexed when one first is.

use std::cell::{Cell, UnsafeCell};
use std::iter;
use std::ptr::NonNull;

use rustc_hash::FxHashSet;

use crate::cache::slot::Entry;

/// So many are searched faster than they are indexed.
const FEW: usize = 16;

#[derive(Default)]
pub(super) struct Claims {
    innermost: Cell<Option<NonNull<Claim>>>,
    /// Written only by calls that run no user code.
    index: UnsafeCell<FxHashSet<Entry>>,
}

struct Claim {
    entry: Entry,
    outer: Option<NonNull<Claim>>,
    /// If so, those further out are too.
    is_indexed: Cell<bool>,
}

impl Claims {
    /// Has `entry` while `work` runs, which does not unwind.
    #[inline(always)]
    pub fn hold<R>(&self, entry: Entry, work: impl FnOnce() -> R) -> R {
        let claim = Claim { entry, outer: self.innermost.get(), is_indexed: Cell::new(false) };
        self.innermost.set(Some(NonNull::from(&claim)));
        let result = work();
        self.innermost.set(claim.outer);
        if claim.is_indexed.get() {
            self.unindex(&claim);
        }
        result
    }

    #[cold]
    fn unindex(&self, claim: &Claim) {
        // SAFETY: see the field.
        unsafe { &mut *self.index.get() }.remove(&claim.entry);
    }

    fn unindexed(&self) -> impl Iterator<Item = &Claim> {
        let at = |claim: Option<NonNull<Claim>>| {
            // SAFETY: the links lead up the stack.
            claim.map(|it| unsafe { it.as_ref() }).filter(|it| !it.is_indexed.get())
        };
        iter::successors(at(self.innermost.get()), move |claim| at(claim.outer))
    }

    /// Makes `contains` quick, and returns how many there are.
    pub fn index(&self) -> usize {
        // SAFETY: see the field.
        let (index, count) = (unsafe { &mut *self.index.get() }, self.unindexed().count());
        if count <= FEW {
            return index.len() + count;
        }
        index.extend(self.unindexed().inspect(|claim| claim.is_indexed.set(true)).map(|claim| claim.entry));
        index.len()
    }

    /// Changes nothing.
    pub fn contains(&self, entry: Entry) -> bool {
        // SAFETY: see the field.
        self.unindexed().any(|claim| claim.entry == entry) || unsafe { &*self.index.get() }.contains(&entry)
    }
}
