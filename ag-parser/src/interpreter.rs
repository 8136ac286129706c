//! Runs a program an instruction at a time, from any state, as the search for errors needs.

use crate::Kind;
use crate::machine::{Frame, Machine, Sink};
use crate::program::{Address, Op, Program};

/// How many ways of coming to one token a watch keeps.
const MOST_ARRIVALS: usize = 4;

/// All that decides how a parse goes on. It is never in a lookahead.
#[derive(Clone)]
pub(crate) struct State {
    pub next: Address,
    pub position: usize,
    pub frames: Vec<Frame>,
}

impl State {
    pub fn new(entry: Address) -> Self {
        Self { next: entry, position: 0, frames: Vec::new() }
    }

    /// The token at which the parse from here is accepted, or else the farthest at which it has failed.
    pub fn check(&self, program: &Program<'_>, kinds: &[Kind]) -> Result<usize, usize> {
        let mut machine = self.machine(kinds);
        machine.watch(program, self.next, None).map(|()| machine.position).ok_or(machine.farthest)
    }

    /// What the parse from here does at the token at `position`.
    pub fn watch(&self, program: &Program<'_>, kinds: &[Kind], position: usize) -> Watch {
        let mut watch = Watch { position, ..Watch::default() };
        self.machine(kinds).watch(program, self.next, Some(&mut watch));
        watch
    }

    fn machine<'k>(&self, kinds: &'k [Kind]) -> Machine<'k, ()> {
        Machine::resumed(kinds, (), self.position, self.frames.clone())
    }
}

impl<S: Sink> Machine<'_, S> {
    /// Whether the program accepts the tokens. A generated parser does the same, faster.
    pub fn interpret(&mut self, program: &Program<'_>, entry: Address) -> bool {
        self.watch(program, entry, None).is_some()
    }

    fn watch(
        &mut self,
        program: &Program<'_>,
        mut next: Address,
        mut watch: Option<&mut Watch>,
    ) -> Option<()> {
        loop {
            if let (Some(watch), 0) = (&mut watch, self.lookaheads) {
                watch.see(program, next, self.position, &self.frames);
            }
            let op = program.ops[usize::from(next)];
            next += 1;
            match op {
                Op::Take(kind) if self.kind() != kind => next = Program::FAIL,
                Op::Take(_) | Op::Advance => self.advance(),
                Op::Switch(row) => next = program.row(row)[usize::from(self.kind())],
                Op::Jump(to) => next = to,
                Op::Call(routine, _) => next = self.call(routine, next).unwrap_or(routine),
                Op::Again(head) => next = self.again(head).unwrap_or(head),
                Op::Return => next = self.leave(),
                Op::Try(back) => self.guard(back),
                Op::TryIfNested(back) => self.guard_if_nested(back),
                Op::Commit => self.commit(),
                Op::Unless(back) => self.unless(back),
                Op::Refuse => {
                    self.refuse();
                    next = Program::FAIL;
                }
                Op::Fail => next = self.fail()?,
                Op::Accept => return Some(()),
                Op::Emit(step) => self.emit(step),
                Op::Resume => self.resume(),
            }
        }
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
            Op::Take(kind) => std::slice::from_ref(kind),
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
