//! Runs a program on tokens. Its stack is on the heap, so the input may nest to any depth.

use crate::Kind;
use crate::memo::{Call, Entry, Events, Memo};
use crate::program::{Address, Op, Program, Step};

/// A call that makes more calls than this is remembered, if a guard may bring the parse back to it.
const MOST_REPEATED: u32 = 16;
/// How many ways of coming to one token a watch keeps.
const MOST_ARRIVALS: usize = 4;

/// Frames that are no calls have these for their routine. They are addresses of the prelude.
pub(crate) const TRY: Address = 0;
pub(crate) const PASS: Address = 1;
const UNLESS: Address = 2;

/// The steps that build the tree of `kinds`, if the program at `entry` accepts them.
pub fn run(program: &Program<'_>, entry: Address, kinds: &[Kind]) -> Option<Events> {
    let mut events = Events::default();
    events.main.reserve(kinds.len());
    State::new(entry).run::<true>(program, kinds, &mut events, None).ok().map(|()| events)
}

/// All that decides how a parse goes on. It is never in a lookahead.
#[derive(Clone)]
pub(crate) struct State {
    pub next: Address,
    pub position: usize,
    pub frames: Vec<Frame>,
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

/// Records what happens at one token.
#[derive(Default)]
pub(crate) struct Watch {
    pub position: usize,
    /// The first few states in which the parse has come to it. Nothing before the first has seen the token.
    pub arrivals: Vec<State>,
    pub expected: Vec<u16>,
    is_there: bool,
    /// Above this many frames the parse is in a rule with a label, which speaks for all in it.
    labelled: Option<usize>,
}

impl Watch {
    pub fn new(position: usize) -> Self {
        Self { position, ..Self::default() }
    }

    fn see(&mut self, program: &Program<'_>, next: Address, position: usize, frames: &[Frame]) {
        let was_there = std::mem::replace(&mut self.is_there, position == self.position);
        self.labelled.take_if(|depth| frames.len() <= *depth);
        if !self.is_there || self.labelled.is_some() {
            return;
        }
        if !was_there && self.arrivals.len() < MOST_ARRIVALS {
            self.arrivals.push(State { next, position, frames: frames.to_vec() });
        }
        let op = program.ops[usize::from(next)];
        let wanted = match &op {
            Op::Take(kind, _) => std::slice::from_ref(kind),
            Op::Switch(row) => program.expected[usize::from(*row)],
            Op::Call(_, label @ 1..) => {
                self.labelled = Some(frames.len());
                std::slice::from_ref(label)
            }
            _ => &[],
        };
        for wanted in wanted {
            self.expected.extend((!self.expected.contains(wanted)).then_some(wanted));
        }
    }
}

impl State {
    pub fn new(entry: Address) -> Self {
        Self { next: entry, position: 0, frames: Vec::with_capacity(64) }
    }

    /// Whether the parse succeeds from here, or else the farthest token at which it has failed.
    pub fn check(self, program: &Program<'_>, kinds: &[Kind], watch: Option<&mut Watch>) -> Result<(), usize> {
        self.run::<false>(program, kinds, &mut Events::default(), watch)
    }

    fn run<const RECORDS: bool>(
        self,
        program: &Program<'_>,
        kinds: &[Kind],
        events: &mut Events,
        mut watch: Option<&mut Watch>,
    ) -> Result<(), usize> {
        let Self { mut next, mut position, mut frames } = self;
        let (mut memo, mut farthest, mut calls) = (Memo::default(), position, 0_u32);
        let (mut guards, mut lookaheads) = (frames.iter().filter(|it| it.routine == TRY).count(), 0);
        loop {
            if !RECORDS && lookaheads == 0 {
                watch.iter_mut().for_each(|watch| watch.see(program, next, position, &frames));
            }
            let op = program.ops[usize::from(next)];
            next += 1;
            let frame = |routine, back| Frame {
                routine,
                back,
                position: position as u32,
                events: events.main.len() as u32,
                calls,
            };
            match op {
                Op::Take(kind, _) if kinds[position] != kind => {}
                Op::Take(_, step) | Op::Advance(step) => {
                    position += 1;
                    if RECORDS {
                        events.main.push(Entry::Step(step, position as u32));
                        events.main.truncate(events.main.len() - usize::from(step == Step::None));
                    }
                    continue;
                }
                Op::Switch(row) => {
                    next = program.targets[usize::from(row) * program.kinds + usize::from(kinds[position])];
                    continue;
                }
                Op::Again(head) if guards == 0 => {
                    next = head;
                    continue;
                }
                Op::Jump(to) => {
                    next = to;
                    continue;
                }
                Op::Call(routine, _) | Op::Again(routine) => {
                    let back = if matches!(op, Op::Again(_)) { Program::RETURN } else { next };
                    let call = Call { routine, position: position as u32, is_quiet: lookaheads > 0 };
                    match (position < memo.frontier).then(|| memo.get(call)).flatten() {
                        None => {
                            frames.push(frame(routine, back));
                            (next, calls) = (routine, calls.wrapping_add(1));
                            continue;
                        }
                        Some(Some((end, steps))) => {
                            events.main.extend(RECORDS.then_some(Entry::Call(steps)));
                            (next, position, calls) = (back, end as usize, calls.wrapping_add(1));
                            continue;
                        }
                        Some(None) => {}
                    }
                }
                Op::Return => {
                    let frame = frames.pop().expect("a routine has been called");
                    next = frame.back;
                    if guards > 0 && calls.wrapping_sub(frame.calls) > MOST_REPEATED {
                        let steps = if RECORDS { events.keep(frame.events as usize) } else { 0 };
                        memo.insert(frame.call(lookaheads), Some((position as u32, steps)));
                        calls = frame.calls.wrapping_add(1);
                    }
                    continue;
                }
                Op::Try(back) => {
                    frames.push(frame(TRY, back));
                    guards += 1;
                    continue;
                }
                Op::Pass => {
                    frames.push(frame(PASS, 0));
                    continue;
                }
                Op::Commit => {
                    guards -= usize::from(frames.pop().is_some_and(|frame| frame.routine == TRY));
                    continue;
                }
                Op::Unless(back) => {
                    frames.push(frame(UNLESS, back));
                    (guards, lookaheads) = (guards + 1, lookaheads + 1);
                    continue;
                }
                Op::Refuse => {
                    position = frames.pop().expect("a lookahead is open").position as usize;
                    (guards, lookaheads) = (guards - 1, lookaheads - 1);
                }
                Op::Resume => {
                    let start = frames.last().filter(|_| RECORDS).map(|frame| frame.position);
                    events.main.extend(start.map(|start| Entry::Step(Step::Reopen, start)));
                    continue;
                }
                Op::Fail => {}
                Op::Accept => return Ok(()),
                Op::Emit(step) => {
                    if RECORDS {
                        events.main.push(Entry::Step(step, position as u32));
                    }
                    continue;
                }
            }

            if lookaheads == 0 {
                farthest = farthest.max(position);
            }
            if guards == 0 {
                return Err(farthest);
            }
            while let Some(frame) = frames.pop() {
                if let TRY | UNLESS = frame.routine {
                    (next, position) = (frame.back, frame.position as usize);
                    (guards, lookaheads) = (guards - 1, lookaheads - usize::from(frame.routine == UNLESS));
                    events.main.truncate(frame.events as usize);
                    break;
                }
                if frame.is_call() && calls.wrapping_sub(frame.calls) > MOST_REPEATED {
                    memo.insert(frame.call(lookaheads), None);
                    calls = frame.calls.wrapping_add(1);
                }
            }
        }
    }
}

impl Frame {
    fn call(&self, lookaheads: usize) -> Call {
        Call { routine: self.routine, position: self.position, is_quiet: lookaheads > 0 }
    }
}
