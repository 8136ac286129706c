//! Finds the fewest tokens that finish a parse. Lookahead is not heeded, so they must still be tried.

use std::iter;

use crate::interpreter::State;
use crate::program::{Address, Op, Program};
use crate::{END, INVALID, Kind, MISSING};

/// What a token weighs. `MISSING` weighs one less.
const TOKEN: u32 = 4;

pub(crate) struct Completions<'p> {
    program: &'p Program<'p>,
    /// By address, the least weight of the tokens from there to the end of its routine.
    weights: Vec<u32>,
}

impl<'p> Completions<'p> {
    pub fn new(program: &'p Program<'p>) -> Self {
        let mut this = Self { program, weights: vec![u32::MAX; program.ops.len()] };
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for address in (0..program.ops.len()).rev() {
                let weight = this.weigh(address as Address);
                has_changed |= std::mem::replace(&mut this.weights[address], weight) != weight;
            }
        }
        this
    }

    fn from(&self, address: Address) -> u32 {
        self.weights[usize::from(address)]
    }

    fn weigh(&self, address: Address) -> u32 {
        let then = |weight: u32| self.from(address + 1).saturating_add(weight);
        match self.program.ops[usize::from(address)] {
            Op::Take(MISSING) => then(TOKEN - 1),
            Op::Take(_) | Op::Advance => then(TOKEN),
            Op::Switch(row) => self.from(self.best(row).1),
            Op::Jump(to) | Op::Again(to) | Op::Unless(to) => self.from(to),
            Op::Call(routine, _) => then(self.from(routine)),
            Op::Try(other) | Op::TryIfNested(other) => then(0).min(self.from(other)),
            Op::Commit | Op::Emit(_) | Op::Resume => then(0),
            Op::Return | Op::Accept => 0,
            Op::Fail | Op::Refuse => u32::MAX,
        }
    }

    fn best(&self, row: u16) -> (Kind, Address) {
        let arms = (0..).zip(self.program.row(row).iter().copied());
        arms.min_by_key(|&(kind, to)| (self.from(to), matches!(kind, END | INVALID)))
            .expect("there are kinds")
    }

    /// The tokens that finish the parse from `state`.
    pub fn of(&self, state: &State) -> impl Iterator<Item = Kind> {
        let mut outer = state.frames.iter().rev().filter(|frame| frame.is_call()).map(|frame| frame.back);
        let (mut next, mut inner, mut chosen) = (state.next, Vec::new(), END);
        iter::from_fn(move || {
            while self.from(next) < u32::MAX {
                let op = self.program.ops[usize::from(next)];
                next += 1;
                match op {
                    Op::Take(kind) => return Some(kind),
                    Op::Advance => return Some(chosen),
                    Op::Switch(row) => (chosen, next) = self.best(row),
                    Op::Try(to) | Op::TryIfNested(to) if self.from(next) <= self.from(to) => {}
                    Op::Jump(to) | Op::Again(to) | Op::Unless(to) | Op::Try(to) | Op::TryIfNested(to) => {
                        next = to
                    }
                    Op::Call(routine, _) => inner.push(std::mem::replace(&mut next, routine)),
                    Op::Return => next = inner.pop().or_else(|| outer.next())?,
                    Op::Commit | Op::Emit(_) | Op::Resume => {}
                    Op::Accept | Op::Fail | Op::Refuse => break,
                }
            }
            next = Program::FAIL;
            None
        })
    }
}
