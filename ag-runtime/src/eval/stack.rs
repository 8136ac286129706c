//! Keeps evaluation off the end of the stack, and finds cycles that no fixed point resolves.
//!
//! Every equation is entered through one comparison of the stack pointer with a window. Outside the window
//! the slow path moves it, or adds a stack segment. To *watch* calls, the window is put where no stack is,
//! so that each takes the slow path and is compared with earlier ones (Brent 1980, "An improved Monte Carlo
//! factorization algorithm"). Calls are watched below a reentered instance, and for a stretch of each new
//! segment, which is what finds a cycle among attributes that have no state bits.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::fail;
use crate::attribute::unit::Unit;
use crate::cache::slot::Entry;
use crate::concurrent::seat;
use crate::error::{EvalError, Instance};
use crate::schema::Schema;
use crate::sync;
use crate::tree::node::Raw;

const WINDOW: usize = 512 << 10;
/// A window that holds no stack.
const NOWHERE: usize = 0;
/// How many copies of a value the frames between two equations may hold, when not optimising.
const COPIES: usize = 32;
/// How much of the stack above the red zone is used only by calls that follow a return from a new segment.
const SLACK: usize = 64 << 10;
const FIRST_SEGMENT: usize = 2 << 20;
/// A thread's own stack may have no limit, but a cycle is noticed only on a new segment.
const MOST_OWN_STACK: usize = 16 << 20;
/// An equation is entered with at least this much stack.
const RED_ZONE: usize = 192 << 10;

/// Leaves this thread's equations room for the values of a grammar, from now on.
pub(crate) fn allow_for(schema: &Schema) {
    let red_zone = COPIES * schema.largest_value + RED_ZONE / 2;
    THREAD.with(|thread| {
        if thread.red_zone.get() < red_zone {
            thread.red_zone.set(red_zone);
            thread.window.store(NOWHERE, Ordering::Relaxed);
        }
    });
}

struct Thread {
    red_zone: Cell<usize>,
    /// The low end of the window. Another thread may close it, under a lock that orders that.
    window: AtomicUsize,
    /// The part of `SLACK` that is not in use.
    slack: Cell<usize>,
    /// The most that has been left of the thread's own stack.
    most_room: Cell<usize>,
    /// The size of the segments in use.
    grown: Cell<usize>,
    /// The innermost watched call.
    watch: Cell<*const Frame<'static>>,
}

impl Thread {
    /// How much more stack equations may take before they need a new segment.
    fn spare_room(&self) -> usize {
        let room = sync::remaining_stack().unwrap_or(0);
        let mut floor = self.red_zone.get() + self.slack.get();
        if self.grown.get() == 0 {
            self.most_room.set(self.most_room.get().max(room));
            floor = floor.max((self.most_room.get() + self.slack.get()).saturating_sub(MOST_OWN_STACK));
        }
        room.saturating_sub(floor)
    }
}

sync::thread_local! {
    static THREAD: Thread = const {
        Thread {
            red_zone: Cell::new(RED_ZONE),
            window: AtomicUsize::new(NOWHERE),
            slack: Cell::new(SLACK),
            most_room: Cell::new(0),
            grown: Cell::new(0),
            watch: Cell::new(ptr::null()),
        }
    };
}

/// Sends this thread's next equation down the slow path.
pub(crate) fn close_window() {
    THREAD.with(|thread| thread.window.store(NOWHERE, Ordering::Relaxed));
}

/// Lets another thread send this one's next equation down the slow path.
pub(crate) struct Window(*const AtomicUsize);

// SAFETY: it points to an atomic.
unsafe impl Send for Window {}

impl Window {
    pub fn of_thread() -> Self {
        THREAD.with(|thread| Self(&thread.window))
    }

    /// # Safety
    ///
    /// Its thread is still running.
    pub unsafe fn close(&self) {
        // SAFETY: the caller's promise.
        unsafe { &*self.0 }.store(NOWHERE, Ordering::Relaxed);
    }
}

/// An attribute instance that is about to be evaluated.
#[derive(Clone, Copy)]
pub(super) struct Call<'c> {
    pub unit: &'static Unit,
    pub node: &'c Raw,
    pub arguments: Arguments,
}

/// What tells two calls of one attribute on one node apart.
#[derive(Clone, Copy)]
pub(super) enum Arguments {
    /// The address of the slot.
    Slot(usize),
    /// The arguments, which the unit can compare. They live as long as the call.
    Compared(*const u8),
    Unknown,
}

impl Call<'_> {
    #[inline(always)]
    pub fn cached(entry: Entry) -> Self {
        let arguments = Arguments::Slot(entry.base);
        Self { unit: entry.unit, node: entry.node(), arguments }
    }

    fn repeats(&self, earlier: &Call<'_>) -> bool {
        self.unit.id == earlier.unit.id
            && ptr::eq(self.node, earlier.node)
            && match (self.arguments, earlier.arguments) {
                (Arguments::Slot(this), Arguments::Slot(that)) => this == that,
                (Arguments::Compared(this), Arguments::Compared(that)) => {
                    // SAFETY: both calls are running, and are of this unit.
                    self.unit.ops.same.is_some_and(|same| unsafe { same(this, that) })
                }
                _ => false,
            }
    }
}

/// A watched call. It lives on the stack for as long as the call runs.
struct Frame<'c> {
    call: Call<'c>,
    caller: Option<&'c Frame<'c>>,
    /// The callers that it is compared with: the first that can be, and one that moves as the depth doubles.
    marks: [Option<&'c Frame<'c>>; 2],
    depth: usize,
    /// Calls below this one are watched for as long as they have more stack left than this.
    floor: usize,
}

impl<'c> Frame<'c> {
    /// The marks of the calls that this one makes.
    fn marks_below(&'c self) -> [Option<&'c Self>; 2] {
        let [first, last] = self.marks;
        // A call whose arguments cannot be compared does not even repeat itself, and would waste the mark.
        if last.is_none_or(|last| self.depth > 2 * last.depth) && self.call.repeats(&self.call) {
            [first.or(Some(self)), Some(self)]
        } else {
            self.marks
        }
    }
}

/// Whether an equation can be entered with no further check.
#[inline(always)]
pub fn is_calm() -> bool {
    position().wrapping_sub(THREAD.with(|thread| thread.window.load(Ordering::Relaxed))) < WINDOW
}

#[inline(always)]
fn position() -> usize {
    let local = std::mem::MaybeUninit::<u8>::uninit();
    local.as_ptr().addr()
}

/// Runs the equation of `call`.
#[inline(always)]
pub(super) fn guarded(call: Call<'_>, work: &mut dyn FnMut()) {
    if is_calm() { work() } else { enter(call, 0, work) }
}

/// Runs the equation of `call`, which is already running further up.
pub(super) fn watched(call: Call<'_>, work: &mut dyn FnMut()) {
    enter(call, usize::MAX, work);
}

/// Runs the first evaluation of a circular instance. No call below it repeats one above it in vain.
pub(super) fn unwatched(call: Call<'_>, work: &mut dyn FnMut()) {
    with_room(&call, &mut |_| with_watch(&call, None, work));
}

/// The slow path: makes room, and watches the calls in the next `reach` bytes of stack, or more if that is called for.
#[cold]
pub(super) fn enter(call: Call<'_>, reach: usize, work: &mut dyn FnMut()) {
    with_room(&call, &mut |segment| {
        // SAFETY: `with_watch` sets this to a frame further up the stack, and resets it as that ends.
        let caller: Option<&Frame<'_>> = unsafe { THREAD.with(|thread| thread.watch.get()).as_ref() };
        let room = sync::remaining_stack().unwrap_or(0);
        // A watched call takes more stack than others, so only a part of a new segment goes to them.
        let floor =
            room.saturating_sub(reach.max(segment / 4)).min(caller.map_or(room, |caller| caller.floor));
        let (depth, marks) = caller.map_or((0, [None; 2]), |caller| (caller.depth + 1, caller.marks_below()));
        let frame = Frame { call, caller, marks, depth, floor };
        if let Some(earlier) = marks.into_iter().flatten().find(|earlier| call.repeats(&earlier.call)) {
            fail(cycle(&frame, depth - earlier.depth));
        }
        with_watch(&call, (room > floor).then_some(&frame), work);
    });
}

/// The first lap among the callers of `last`, which repeats the call `period` levels above it.
#[cold]
fn cycle(last: &Frame<'_>, period: usize) -> EvalError {
    let frames = std::iter::successors(Some(last), |frame| frame.caller);
    let mut calls: Vec<&Call<'_>> = frames.map(|frame| &frame.call).collect();
    calls.reverse();
    let first = (0..calls.len() - period).find(|&at| calls[at + period].repeats(calls[at])).unwrap_or(0);
    let lap = &calls[first..first + period];
    let period = (1..period).find(|&at| lap[at].repeats(lap[0])).unwrap_or(period);
    EvalError::Cycle {
        chain: lap[..period]
            .iter()
            .filter(|call| !call.unit.tracking.is_some_and(|it| it.is_part))
            .map(|call| Instance::new(&call.unit.label, call.node))
            .collect(),
    }
}

/// Runs `work` with its calls compared with `frame`, or with the window around the stack pointer.
fn with_watch(call: &Call<'_>, frame: Option<&Frame<'_>>, work: &mut dyn FnMut()) {
    struct Restore(*const Frame<'static>);

    impl Drop for Restore {
        fn drop(&mut self) {
            THREAD.with(|thread| {
                thread.watch.set(self.0);
                if !self.0.is_null() {
                    thread.window.store(NOWHERE, Ordering::Relaxed);
                }
            });
        }
    }

    let _restore = THREAD.with(|thread| {
        let room = thread.spare_room();
        thread.window.store(
            if frame.is_some() { NOWHERE } else { position() - room.min(WINDOW / 2) },
            Ordering::Relaxed,
        );
        Restore(thread.watch.replace(frame.map_or(ptr::null(), |frame| ptr::from_ref(frame).cast())))
    });
    if seat::is_stopped() {
        close_window();
        call.node.core().lane().worker.inspect(|worker| worker.poll());
    }
    work();
}

/// Runs `work` with enough stack, and tells it the size of the segment that took, or 0.
fn with_room(call: &Call<'_>, work: &mut dyn FnMut(usize)) {
    /// Calls from the frames around a boundary would each map a segment, so the boundary gives way a little.
    struct Shrink {
        grown: usize,
        slack: usize,
    }

    impl Drop for Shrink {
        fn drop(&mut self) {
            THREAD.with(|thread| {
                thread.grown.set(self.grown);
                thread.slack.set(self.slack.checked_sub(SLACK / 8).unwrap_or(SLACK));
                thread.window.store(NOWHERE, Ordering::Relaxed);
            });
        }
    }

    allow_for(call.node.core().schema);
    let (grown, slack) = THREAD.with(|thread| (thread.grown.get(), thread.slack.get()));
    if THREAD.with(Thread::spare_room) > 0 {
        return work(0);
    }
    let limit = call.node.core().limits.get().stack_bytes;
    let least = FIRST_SEGMENT.max(4 * THREAD.with(|thread| thread.red_zone.get()));
    let segment = grown.min(limit.saturating_sub(grown)).max(least);
    if grown + segment > limit {
        fail(EvalError::TooDeep { at: Instance::new(&call.unit.label, call.node), limit });
    }
    tracing::debug!(bytes = grown + segment, attribute = call.unit.label.name(), "stack grows");
    let _shrink = Shrink { grown, slack };
    THREAD.with(|thread| thread.grown.set(grown + segment));
    stacker::grow(segment, || work(segment));
}
