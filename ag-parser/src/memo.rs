//! The steps that a parse has recorded, and the calls whose outcome is known.
//!
//! Only a call that took many others is remembered (after Ford 2002, "Packrat parsing"). A cheaper one is repeated,
//! so time is linear and little is stored.

use rustc_hash::FxHashMap;

use crate::program::{Address, Step};

/// A step, and how many tokens come before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Event {
    pub step: Step,
    pub position: u32,
}

#[derive(Clone, Copy)]
pub(crate) enum Entry {
    Step(Step, u32),
    /// Stands for the steps of the remembered call with this number.
    Call(u32),
}

/// What a parse that has succeeded asks for.
#[derive(Default)]
pub struct Events {
    /// Backtracking truncates these.
    pub(crate) main: Vec<Entry>,
    /// The steps of remembered calls, and where those of each end.
    kept: Vec<Entry>,
    ends: Vec<usize>,
}

impl Events {
    /// Calls `visit` on each, in order.
    #[inline]
    pub fn for_each(&self, mut visit: impl FnMut(Event)) {
        let mut waiting = vec![self.main.iter()];
        while let Some(mut entries) = waiting.pop() {
            while let Some(&entry) = entries.next() {
                match entry {
                    Entry::Step(step, position) => visit(Event { step, position }),
                    Entry::Call(number) => {
                        let start = (number as usize).checked_sub(1).map_or(0, |before| self.ends[before]);
                        let inner = self.kept[start..self.ends[number as usize]].iter();
                        waiting.push(std::mem::replace(&mut entries, inner));
                    }
                }
            }
        }
    }

    /// Puts the steps from `start` on where backtracking leaves them, and returns their number.
    pub(crate) fn keep(&mut self, start: usize) -> u32 {
        let number = self.ends.len() as u32;
        self.kept.extend(self.main.drain(start..));
        self.ends.push(self.kept.len());
        self.main.push(Entry::Call(number));
        number
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Call {
    pub routine: Address,
    pub position: u32,
    /// It is in a lookahead, and so has reported no failure.
    pub is_quiet: bool,
}

/// Where a call ends, and the number of its steps; or `None` if it fails.
pub(crate) type Outcome = Option<(u32, u32)>;

#[derive(Default)]
pub(crate) struct Memo {
    outcomes: FxHashMap<Call, Outcome>,
    /// No call that is known starts here or later.
    pub frontier: usize,
}

impl Memo {
    #[inline(never)]
    pub fn get(&self, call: Call) -> Option<Outcome> {
        self.outcomes.get(&call).copied()
    }

    #[inline(never)]
    pub fn insert(&mut self, call: Call, outcome: Outcome) {
        self.frontier = self.frontier.max(call.position as usize + 1);
        self.outcomes.insert(call, outcome);
    }
}
