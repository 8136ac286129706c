//! Shares a long walk among threads, and puts what they find in document order.
//!
//! A thread that has nothing for others to steal cuts off the later half of the subtrees that its walk has still to
//! enter. Each piece knows the next one, so no sizes are needed. If any piece fails, the caller repeats the walk
//! alone. It thus meets the failure that one thread would, or the cycle through its own slots that stopped a helper.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{iter, ptr};

use crossbeam::sync::WaitGroup;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::pool::{self, Hand};
use super::worker::Worker;
use crate::eval::walk::Walk;
use crate::track::Item;
use crate::track::frame::{self, Frame};

/// About how long a thread walks between two looks at the others. A walk that is no longer is not worth sharing.
const STRIDE: Duration = Duration::from_micros(50);
/// The nodes of a stride while there is nobody to share with.
const MOST_NODES: usize = 4096;

/// What a walk does, and what it has found.
///
/// # Safety
///
/// But for nodes of the walk's tree, a piece is `Send`, and `Sync` as far as `fresh` goes, if that tree may be shared.
pub(crate) unsafe trait Piece<'t> {
    /// Goes on for as long as the walk has fuel.
    fn step(&mut self, walk: &mut Walk<'t>);
    /// One that does the same, and has found nothing.
    fn fresh(&self) -> Box<dyn Piece<'t> + 't>;
    /// # Safety
    ///
    /// `later` is of this type.
    unsafe fn append(&mut self, later: &mut dyn Piece<'t>);
}

/// Holds what may go to the other workers of a tree.
struct Shared<T>(T);

// SAFETY: walks hold only nodes, and pieces promise this.
unsafe impl<T> Send for Shared<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Shared<T> {}

struct Task<'t> {
    walk: Shared<Walk<'t>>,
    number: usize,
    /// The number of the piece that follows.
    next: Option<usize>,
}

type Boxed<'t> = Shared<Box<dyn Piece<'t> + 't>>;

/// A piece, what it has read, and the number of the next.
type Done<'t> = (Boxed<'t>, Vec<Item>, Option<usize>);

/// Relaxed suffices for its atomics: the end of the job orders the rest.
struct Pieces<'t> {
    blank: Boxed<'t>,
    count: AtomicUsize,
    has_failed: AtomicBool,
    done: Mutex<FxHashMap<usize, Done<'t>>>,
    /// Whether what the pieces read is recorded, for the equation that has the walk.
    is_recorded: bool,
}

impl Worker<'_> {
    /// Takes `walk` to its end.
    pub fn walk<'t>(&self, walk: &mut Walk<'t>, piece: &mut dyn Piece<'t>) {
        let (control, fixpoint) = (self.crew.control, self.crew.core.lane().fixpoint());
        let reads = fixpoint.reads();
        // Only this thread can read its approximations.
        let may_share = || control.has_vacancy() && !self.is_sharing.get() && fixpoint.reads() == reads;
        let (mut start, mut nodes) = (None, 2);
        while !walk.is_over() {
            self.poll();
            if !may_share() {
                nodes = MOST_NODES;
            } else if start.get_or_insert_with(Instant::now).elapsed() > STRIDE {
                return self.share(walk, piece);
            }
            piece.step(walk.with_fuel(nodes));
            nodes = MOST_NODES.min(16 * nodes);
        }
    }

    fn share<'t>(&self, walk: &mut Walk<'t>, piece: &mut dyn Piece<'t>) {
        struct Sharing<'w>(&'w Worker<'w>);

        impl Drop for Sharing<'_> {
            fn drop(&mut self) {
                self.0.is_sharing.set(false);
            }
        }

        self.is_sharing.set(true);
        let _sharing = Sharing(self);
        let (has_failed, done) = Default::default();
        let is_recorded = frame::is_recording(self.crew.core);
        let pieces = Pieces { blank: Shared(piece.fresh()), count: 1.into(), has_failed, done, is_recorded };
        let (crew, job) = (self.crew, ptr::from_ref(&pieces).addr());
        let lead = |hand: &Hand<'_, Task<'t>>| {
            let first = Task { walk: Shared(walk.clone()), number: 0, next: None };
            let result = panic::catch_unwind(AssertUnwindSafe(|| pieces.serve(self, hand, Some(first))));
            pieces.note(result.is_ok());
        };
        let help = |hand: &Hand<'_, Task<'t>>| {
            pieces.note(crew.enter(Some(job), |worker| pieces.serve(worker, hand, None)).is_ok());
        };
        let join = |helpers: WaitGroup| crew.control.waits.for_helpers(self, job, || helpers.wait());
        pool::run(crew.control, lead, &help, &join);
        self.poll();

        tracing::debug!(pieces = pieces.count.into_inner(), "walk was shared");
        if pieces.has_failed.into_inner() {
            crew.core.local().evaluator.forget_failure();
            return self.walk(walk, piece);
        }
        let (mut done, mut next) = (pieces.done.into_inner(), Some(0));
        while let Some((Shared(mut later), reads, after)) = next.and_then(|number| done.remove(&number)) {
            // SAFETY: it stems from this piece.
            unsafe { piece.append(&mut *later) };
            reads.into_iter().for_each(|item| frame::note_item(crew.core, item));
            next = after;
        }
    }
}

impl<'t> Pieces<'t> {
    fn note(&self, is_ok: bool) {
        self.has_failed.fetch_or(!is_ok, Ordering::Relaxed);
    }

    fn serve(&self, worker: &Worker<'_>, hand: &Hand<'_, Task<'t>>, first: Option<Task<'t>>) {
        let mut nodes = 1;
        for Task { walk: Shared(mut walk), number, mut next } in
            first.into_iter().chain(iter::from_fn(|| hand.next()))
        {
            let (mut piece, lane) = (self.blank.0.fresh(), worker.crew.core.lane());
            let frame = self.is_recorded.then(|| Frame::enter(walk.root, lane.trail()));
            while !walk.is_over() {
                if self.has_failed.load(Ordering::Relaxed) {
                    return;
                }
                worker.poll();
                if hand.is_bare()
                    && let Some(later) = walk.split()
                {
                    let number = self.count.fetch_add(1, Ordering::Relaxed);
                    hand.push(Task { walk: Shared(later), number, next: next.replace(number) });
                }
                let start = Instant::now();
                piece.step(walk.with_fuel(nodes));
                nodes = if start.elapsed() < STRIDE { MOST_NODES.min(2 * nodes) } else { nodes.div_ceil(2) };
            }
            let reads = frame.map(|frame| lane.trail().split_off(frame.leave())).unwrap_or_default();
            self.done.lock().insert(number, (Shared(piece), reads, next));
        }
    }
}
