//! The values that edits have taken out of their slots.
//!
//! Invariant: an old value may hold nodes that are gone, so nothing reads through its references unless the new
//! value holds the same ones. Only the subtrees of an NTA or a rewrite last as long as the old value that has them.

use std::alloc::{self, Layout};
use std::cell::Cell;
use std::ptr::{self, NonNull};

use super::tape::{RECORD, Record};
use crate::attribute::unit::Unit;
use crate::cache::slot::{Entry, State};
use crate::tree::node::Raw;
use crate::value::{Check, Found};

/// Only the owner of its slot uses it, or an edit.
pub(super) struct Old {
    pub record: Record,
    pub cause: Cause,
    /// Whether the value that is in the slot can stand for this one.
    pub is_same: Cell<bool>,
    /// It has gone back to its slot.
    is_restored: Cell<bool>,
    unit: &'static Unit,
    room: NonNull<u8>,
}

/// Why a value was set aside.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    Region,
    Component,
    Instance,
}

impl Old {
    /// Empties a slot that is `Done`.
    ///
    /// # Safety
    ///
    /// Nothing borrows the tree.
    pub unsafe fn take(entry: Entry, record: Record, cause: Cause) -> Self {
        let (layout, (is_same, is_restored)) = (room(entry.unit), Default::default());
        // SAFETY: the layout is not empty, and has room for the value, which the slot gives up.
        unsafe {
            let room =
                NonNull::new(alloc::alloc(layout)).unwrap_or_else(|| alloc::handle_alloc_error(layout));
            room.as_ptr().copy_from_nonoverlapping(entry.value(), entry.tracking().value.0);
            entry.set_state(State::Empty, None);
            Self { record, cause, is_same, is_restored, unit: entry.unit, room }
        }
    }

    /// Puts the value back.
    ///
    /// # Safety
    ///
    /// `entry` is its slot, which is this thread's and holds no value. The caller publishes it next.
    pub unsafe fn restore(&self, entry: Entry) {
        crate::sync::writing(entry.base + entry.unit.at.value);
        // SAFETY: the caller's promise.
        unsafe { entry.value().copy_from_nonoverlapping(self.room.as_ptr(), entry.tracking().value.0) };
        self.is_restored.set(true);
        self.is_same.set(true);
    }

    pub fn is_restored(&self) -> bool {
        self.is_restored.get()
    }

    /// Whether `new` can stand for this value. Subtrees that are built alike give way to the old ones.
    ///
    /// # Safety
    ///
    /// `new` is a value for `entry`, which is its slot, and nothing else borrows it.
    pub unsafe fn compare(&self, entry: Entry, new: *mut u8) -> bool {
        let (tracking, old) = (entry.tracking(), self.room.as_ptr());
        let Some(same) = tracking.same.filter(|_| !self.is_restored()) else { return false };
        // SAFETY: both are such values. See the invariant. A value that holds built subtrees is `Copy`.
        unsafe {
            let is_same =
                (tracking.derives || found(entry, old).matches(found(entry, new))) && same(old, new);
            if is_same && tracking.derives {
                ptr::copy_nonoverlapping(old, new, tracking.value.0);
            }
            is_same
        }
    }

    pub fn value(&self) -> *const u8 {
        self.room.as_ptr()
    }
}

fn room(unit: &Unit) -> Layout {
    let value = unit.tracking.expect("the grammar has regions").value;
    Layout::from_size_align(value.0.max(1), value.1).expect("it is that of a type")
}

impl Drop for Old {
    fn drop(&mut self) {
        struct Room(NonNull<u8>, Layout);

        impl Drop for Room {
            fn drop(&mut self) {
                // SAFETY: `take` has allocated it so.
                unsafe { alloc::dealloc(self.0.as_ptr(), self.1) };
            }
        }

        let room = Room(self.room, room(self.unit));
        if let Some(drop) = self.unit.ops.drop.filter(|_| !self.is_restored()) {
            // SAFETY: the value is still here, and reads no node when it is dropped.
            unsafe { drop(room.0.as_ptr()) };
        }
    }
}

/// # Safety
///
/// `value` is one for the unit of `entry`.
unsafe fn found(entry: Entry, value: *const u8) -> Found {
    let found = Found::default();
    // SAFETY: the caller's promise.
    unsafe { (entry.tracking().visit)(value, Check::collecting(entry.node(), &entry.unit.label, &found)) };
    found
}

/// The subtrees that a value has built.
///
/// # Safety
///
/// `value` is one for the unit of `entry`, and the result is not used after they are freed.
pub(super) unsafe fn tops<'t>(entry: Entry, value: *const u8) -> impl Iterator<Item = &'t Raw> {
    // SAFETY: the caller's promise.
    let nodes = entry.tracking().derives.then(|| unsafe { found(entry, value) }.into_parts().0);
    // SAFETY: as above.
    nodes.into_iter().flatten().map(|top| unsafe { Raw::at(top) })
}

/// By the word of their slots.
#[derive(Default)]
pub(super) struct Olds {
    all: Vec<Option<Old>>,
    free: Vec<u32>,
}

impl Olds {
    pub fn add(&mut self, old: Old) -> u32 {
        let number = self.free.pop().unwrap_or_else(|| {
            self.all.push(None);
            self.all.len() as u32 - 1
        });
        self.all[number as usize] = Some(old);
        number | RECORD
    }

    pub fn get(&self, word: u32) -> &Old {
        self.all[(word & !RECORD) as usize].as_ref().expect("the word names an old value")
    }

    pub fn get_mut(&mut self, word: u32) -> &mut Old {
        self.all[(word & !RECORD) as usize].as_mut().expect("the word names an old value")
    }

    pub fn remove(&mut self, word: u32) -> Option<Old> {
        self.free.push(word & !RECORD);
        self.all[(word & !RECORD) as usize].take()
    }
}
