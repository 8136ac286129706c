//! The nodes whose slot for one attribute holds a final value, so that clearing visits no others.
//!
//! Invariant: the cursor spans the unwritten end of the last chunk.

use std::cell::Cell;
use std::ops::Range;
use std::{ptr, slice};

use crate::tree::Core;
use crate::tree::heap::{HUGE_PAGE, PAGE, Slab};

const SMALLEST_CHUNK: usize = 32;

/// Where the next entry goes. All zeros is a cursor with no room.
pub(super) struct Cursor {
    next: Cell<*mut u32>,
    end: Cell<*mut u32>,
}

impl Cursor {
    #[inline]
    pub fn is_full(&self) -> bool {
        self.next == self.end
    }

    /// # Safety
    ///
    /// The cursor is not full, and the log that extended it has not been closed or dropped.
    #[inline]
    pub unsafe fn push(&self, node: u32) {
        // SAFETY: the invariant, and the caller's promise.
        unsafe {
            self.next.get().write(node);
            self.next.set(self.next.get().add(1));
        }
    }
}

/// Compressed nodes, in chunks that never move and that double in size.
#[derive(Default)]
pub(super) struct Log {
    /// The written part of each, but for the last until the log is closed.
    chunks: Vec<Range<*mut u32>>,
    small: Vec<Vec<u32>>,
    /// Slabs stay resident or have huge pages; faulting in the allocator's memory costs as much as the writes.
    large: Vec<Slab>,
}

impl Log {
    /// Gives a full cursor a new chunk.
    pub fn extend(&mut self, cursor: &Cursor, owner: &Core) {
        let bytes =
            self.chunks.last().map_or(SMALLEST_CHUNK, |last| 2 * (last.end.addr() - last.start.addr()));
        let len = bytes.min(HUGE_PAGE) / size_of::<u32>();
        let start = if bytes < PAGE {
            self.small.push_mut(Vec::with_capacity(len)).as_mut_ptr()
        } else {
            ptr::with_exposed_provenance_mut(
                self.large.push_mut(Slab::new(len * size_of::<u32>(), owner)).start,
            )
        };
        cursor.next.set(start);
        cursor.end.set(start.wrapping_add(len));
        self.chunks.push(start..cursor.end.get());
    }

    /// Takes the room that is left away from the cursor.
    pub fn close(&mut self, cursor: &Cursor) {
        let [next, _] = [&cursor.next, &cursor.end].map(|cell| cell.replace(ptr::null_mut()));
        if let Some(last) = self.chunks.last_mut() {
            last.end = next;
        }
    }

    /// # Safety
    ///
    /// The log is closed.
    pub unsafe fn nodes(&self) -> impl Iterator<Item = u32> {
        // SAFETY: all that the chunks span has been written.
        let chunks = self
            .chunks
            .iter()
            .map(|it| unsafe { slice::from_raw_parts(it.start, it.end.offset_from_unsigned(it.start)) });
        chunks.flatten().copied()
    }
}
