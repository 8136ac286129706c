//! The steps that a parse has recorded, and the calls whose outcome is known.
//!
//! Only a call that took many others is remembered (after Ford 2002, "Packrat parsing"). A cheaper one is repeated,
//! so time is linear and little is stored.

use rustc_hash::FxHashMap;

use crate::program::{Address, Step};

#[derive(Clone, Copy)]
enum Entry {
    Step(Step, u32),
    /// Stands for the steps of the remembered call with this number.
    Call(u32),
}

/// The steps that a guard holds back.
#[derive(Default)]
pub(crate) struct Events {
    /// Backtracking truncates these.
    main: Vec<Entry>,
    /// The steps of remembered calls, and where those of each end.
    kept: Vec<Entry>,
    ends: Vec<usize>,
}

impl Events {
    #[inline]
    pub fn len(&self) -> u32 {
        self.main.len() as u32
    }

    #[inline]
    pub fn push(&mut self, step: Step, position: u32) {
        self.main.push(Entry::Step(step, position));
    }

    pub fn push_kept(&mut self, number: u32) {
        self.main.push(Entry::Call(number));
    }

    pub fn truncate(&mut self, len: u32) {
        self.main.truncate(len as usize);
    }

    /// Hands over each, in order.
    #[inline]
    pub fn drain(&mut self, mut take: impl FnMut(Step, u32)) {
        let (mut entries, mut waiting) = (self.main.iter(), Vec::new());
        loop {
            match entries.next() {
                Some(&Entry::Step(step, position)) => take(step, position),
                Some(&Entry::Call(number)) => {
                    let start = (number as usize).checked_sub(1).map_or(0, |before| self.ends[before]);
                    let inner = self.kept[start..self.ends[number as usize]].iter();
                    waiting.push(std::mem::replace(&mut entries, inner));
                }
                None => match waiting.pop() {
                    Some(outer) => entries = outer,
                    None => return self.main.clear(),
                },
            }
        }
    }

    /// Puts the steps from `start` on where backtracking leaves them, and returns their number.
    pub fn keep(&mut self, start: u32) -> u32 {
        let number = self.ends.len() as u32;
        self.kept.extend(self.main.drain(start as usize..));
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
    pub fn get(&self, call: Call) -> Option<Outcome> {
        self.outcomes.get(&call).copied()
    }

    pub fn insert(&mut self, call: Call, outcome: Outcome) {
        self.frontier = self.frontier.max(call.position as usize + 1);
        self.outcomes.insert(call, outcome);
    }
}
