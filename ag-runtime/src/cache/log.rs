//! The nodes whose slot for one attribute holds a final value, so that clearing visits no others.
//!
//! Invariant: the cursor spans the unwritten end of the last chunk.

use std::cell::Cell;
use std::ptr;

use parking_lot::Mutex;

const SMALLEST_CHUNK: usize = 8;
const LARGEST_CHUNK: usize = 4096;
const MOST_SPARE_CHUNKS: usize = 512;

/// Largest chunks, for the next evaluation. The allocator would return them to the system, and faulting
/// them in again costs as much as writing the log.
static SPARE: Mutex<Vec<Vec<u32>>> = Mutex::new(Vec::new());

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

/// Compressed nodes, in chunks that never move.
#[derive(Default)]
pub(super) struct Log(Vec<Vec<u32>>);

impl Log {
    /// Gives a full cursor a new chunk.
    pub fn extend(&mut self, cursor: &Cursor) {
        let size = self.0.last().map_or(SMALLEST_CHUNK, |last| (2 * last.len()).min(LARGEST_CHUNK));
        let mut chunk = (size == LARGEST_CHUNK).then(|| SPARE.lock().pop()).flatten().unwrap_or_default();
        chunk.resize(size, 0);
        cursor.next.set(chunk.as_mut_ptr());
        cursor.end.set(chunk.as_mut_ptr().wrapping_add(size));
        self.0.push(chunk);
    }

    /// Takes the room that is left away from the cursor.
    pub fn close(&mut self, cursor: &Cursor) {
        let [next, end] = [&cursor.next, &cursor.end].map(|cell| cell.replace(ptr::null_mut()).addr());
        if let Some(last) = self.0.last_mut() {
            last.truncate(last.len() - (end - next) / size_of::<u32>());
        }
    }

    /// The entries of a closed log.
    pub fn nodes(&self) -> impl Iterator<Item = u32> {
        self.0.iter().flatten().copied()
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        for chunk in self.0.drain(..).filter(|chunk| chunk.capacity() == LARGEST_CHUNK) {
            let mut spare = SPARE.lock();
            if spare.len() < MOST_SPARE_CHUNKS {
                spare.push(chunk);
            }
        }
    }
}
