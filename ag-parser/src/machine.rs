//! What each instruction does. Generated code calls these in line, and the interpreter one by one.
//!
//! The stack is on the heap, so the input may nest to any depth. Steps go straight to the sink, unless a guard is
//! open: then they are recorded, and passed on when the last guard closes.

use crate::Kind;
use crate::memo::{Call, Events, Memo};
use crate::program::{Address, Program, Step};

/// A call that makes more calls than this is remembered, if a guard may bring the parse back to it.
const MOST_REPEATED: u32 = 16;

/// Frames that are no calls have these for their routine. They are addresses of the prelude.
pub(crate) const TRY: Address = 0;
pub(crate) const PASS: Address = 1;
const UNLESS: Address = 2;

/// Takes the steps of a parse, each with the number of tokens before it.
pub trait Sink {
    const WANTS_STEPS: bool = true;

    fn take(&mut self, step: Step, position: u32);
}

impl Sink for () {
    const WANTS_STEPS: bool = false;

    fn take(&mut self, _: Step, _: u32) {}
}

#[derive(Clone, Copy)]
pub(crate) struct Frame {
    pub routine: Address,
    /// Where a call returns to, or a failure goes on.
    pub back: Address,
    pub position: u32,
    events: u32,
    calls: u32,
}

impl Frame {
    pub fn is_call(&self) -> bool {
        self.routine > UNLESS
    }
}

/// A method that gives an address gives that of the next instruction.
pub struct Machine<'m, S> {
    pub sink: S,
    kinds: &'m [Kind],
    pub(crate) position: usize,
    pub(crate) frames: Vec<Frame>,
    /// How many guards are open, and how many of them are lookaheads.
    guards: usize,
    pub(crate) lookaheads: usize,
    /// How many there have been, with one for all those within a call that is remembered.
    calls: u32,
    /// The farthest token at which anything has failed.
    pub(crate) farthest: usize,
    memo: Memo,
    events: Events,
}

impl<'m, S: Sink> Machine<'m, S> {
    pub fn new(kinds: &'m [Kind], sink: S) -> Self {
        Self::resumed(kinds, sink, 0, Vec::with_capacity(64))
    }

    pub(crate) fn resumed(kinds: &'m [Kind], sink: S, position: usize, frames: Vec<Frame>) -> Self {
        let (guards, (memo, events)) =
            (frames.iter().filter(|it| it.routine == TRY).count(), Default::default());
        Self {
            sink,
            kinds,
            position,
            frames,
            guards,
            lookaheads: 0,
            calls: 0,
            farthest: position,
            memo,
            events,
        }
    }

    #[inline(always)]
    pub fn kind(&self) -> Kind {
        self.kinds[self.position]
    }

    #[inline(always)]
    pub fn advance(&mut self) {
        self.position += 1;
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn emit(&mut self, step: Step) {
        self.emit_at(step, self.position as u32);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn emit_at(&mut self, step: Step, position: u32) {
        if self.guards == 0 {
            self.sink.take(step, position);
        } else if S::WANTS_STEPS {
            self.events.push(step, position);
        }
    }

    #[inline]
    pub fn resume(&mut self) {
        if S::WANTS_STEPS {
            self.emit_at(Step::Reopen, self.frames.last().expect("a routine is running").position);
        }
    }

    #[inline]
    fn push(&mut self, routine: Address, back: Address) {
        let (position, events) = (self.position as u32, self.events.len());
        self.frames.push(Frame { routine, back, position, events, calls: self.calls });
    }

    #[inline]
    fn pop(&mut self) -> Frame {
        self.frames.pop().expect("a frame has been pushed")
    }

    fn key(&self, routine: Address, position: u32) -> Call {
        Call { routine, position, is_quiet: self.lookaheads > 0 }
    }

    /// It is `None` if the routine is to run.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn call(&mut self, routine: Address, back: Address) -> Option<Address> {
        self.calls = self.calls.wrapping_add(1);
        let known = (self.position < self.memo.frontier).then(|| self.recall(routine, back)).flatten();
        if known.is_none() {
            self.push(routine, back);
        }
        known
    }

    #[inline(never)]
    fn recall(&mut self, routine: Address, back: Address) -> Option<Address> {
        let Some((end, steps)) = self.memo.get(self.key(routine, self.position as u32))? else {
            return Some(Program::FAIL);
        };
        self.position = end as usize;
        if S::WANTS_STEPS {
            self.events.push_kept(steps);
            self.flush();
        }
        Some(back)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn again(&mut self, head: Address) -> Option<Address> {
        if self.guards == 0 { None } else { self.call(head, Program::RETURN) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn leave(&mut self) -> Address {
        let frame = self.pop();
        if self.guards > 0 && self.is_costly(&frame) {
            self.remember(frame, true);
        }
        frame.back
    }

    #[inline]
    fn is_costly(&self, frame: &Frame) -> bool {
        self.calls.wrapping_sub(frame.calls) >= MOST_REPEATED
    }

    #[inline(never)]
    fn remember(&mut self, frame: Frame, has_succeeded: bool) {
        let outcome = has_succeeded
            .then(|| (self.position as u32, if S::WANTS_STEPS { self.events.keep(frame.events) } else { 0 }));
        self.memo.insert(self.key(frame.routine, frame.position), outcome);
        self.calls = frame.calls;
    }

    #[inline]
    pub fn guard(&mut self, back: Address) {
        self.push(TRY, back);
        self.guards += 1;
    }

    #[inline]
    pub fn guard_if_nested(&mut self, back: Address) {
        if self.guards > 0 { self.guard(back) } else { self.push(PASS, back) }
    }

    #[inline]
    pub fn commit(&mut self) {
        if self.pop().routine == TRY {
            self.guards -= 1;
            self.flush();
        }
    }

    #[inline(never)]
    fn flush(&mut self) {
        if self.guards == 0 && S::WANTS_STEPS {
            self.events.drain(|step, position| self.sink.take(step, position));
        }
    }

    #[inline]
    pub fn unless(&mut self, back: Address) {
        self.push(UNLESS, back);
        (self.guards, self.lookaheads) = (self.guards + 1, self.lookaheads + 1);
    }

    /// A failure follows.
    #[inline]
    pub fn refuse(&mut self) {
        self.position = self.pop().position as usize;
        (self.guards, self.lookaheads) = (self.guards - 1, self.lookaheads - 1);
    }

    /// It is `None` if no guard is open, and so the parse has failed.
    #[inline(never)]
    pub fn fail(&mut self) -> Option<Address> {
        if self.lookaheads == 0 {
            self.farthest = self.farthest.max(self.position);
        }
        self.guards = self.guards.checked_sub(1)?;
        loop {
            let frame = self.pop();
            if let TRY | UNLESS = frame.routine {
                self.position = frame.position as usize;
                self.lookaheads -= usize::from(frame.routine == UNLESS);
                self.events.truncate(frame.events);
                return Some(frame.back);
            }
            if frame.is_call() && self.is_costly(&frame) {
                self.remember(frame, false);
            }
        }
    }
}
