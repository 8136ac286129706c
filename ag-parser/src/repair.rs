//! Finds the errors in tokens, and changes the tokens until they parse.
//!
//! An error is at the farthest token that any alternative has reached. There the fewest tokens are deleted and
//! inserted that let the parse go on for a few more. What is inserted is any one token, or the beginning of the
//! shortest completion (Röhrich 1980, "Methods for the automatic construction of error correcting parsers").
//! So a grammar needs no rules for errors, and the tree is always one that some text has.

use crate::completion::Completions;
use crate::interpreter::{State, Watch};
use crate::lexer::{Stretch, Tokens};
use crate::machine::{PASS, TRY};
use crate::program::{Address, Program};
use crate::{END, INVALID, Kind, MISSING};

/// After so many repairs the rest of the text is dropped. Each may cost a parse, so this keeps time linear.
const MOST_REPAIRS: usize = 100;
/// A completion that is refused is an error to repair too, but only so often.
const MOST_COMPLETIONS: usize = 3;
const MOST_DELETED: usize = 64;
const MOST_INSERTED: usize = 8;
/// Any token is tried in place of at most so many.
const MOST_REPLACED: usize = 2;
/// A repair must let so many tokens pass. One of a single token can do with one fewer, if no small one does better:
/// then there are two errors close together. An error that comes sooner still is taken for an echo.
const FEWEST_PASSED: usize = 3;
const SMALL: usize = 2;
/// Of the smallest repairs, that is best which lets the most of so many tokens pass.
const MOST_PASSED: usize = 24;
/// A trial takes this much of the stack, and goes back by at most so many tokens.
const MOST_FRAMES: usize = 256;
const MOST_BACKTRACKED: usize = 256;

/// A token that no rule could take.
pub struct Fault {
    pub found: Kind,
    pub at: Stretch,
    /// Kinds and labels, in the order tried.
    pub expected: Vec<u16>,
}

/// How far a repair has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// The tokens parse now.
    Whole,
    /// They parse, but those from here on were dropped unread.
    CutAt(Stretch),
    /// Lookahead, or the order of alternatives, has refused each completion.
    None,
}

/// The first error, if the tokens have one.
pub fn first_fault(program: &Program<'_>, entry: Address, tokens: &Tokens) -> Option<Fault> {
    examine(program, &State::new(entry), tokens).map(|(fault, _)| fault)
}

fn examine(program: &Program<'_>, state: &State, tokens: &Tokens) -> Option<(Fault, Watch)> {
    let position = state.clone().check(program, &tokens.kinds, None).err()?;
    let mut watch = Watch::new(position);
    _ = state.clone().check(program, &tokens.kinds, Some(&mut watch));
    let mut expected = std::mem::take(&mut watch.expected);
    expected.retain(|&kind| kind != MISSING);
    Some((Fault { found: tokens.kinds[position], at: tokens.stretches[position], expected }, watch))
}

/// Repairs `tokens`, and returns their errors in order. An inserted token is empty, and lies where the one before it ends.
pub fn repair(program: &Program<'_>, entry: Address, tokens: &mut Tokens) -> (Vec<Fault>, Remedy) {
    let (completions, mut faults) = (Completions::new(program), Vec::<Fault>::new());
    let (mut state, mut echoes_end, mut remedy) = (State::new(entry), 0, Remedy::Whole);
    // A grammar can ask for exponentially many tokens.
    let (longest_completion, mut completed) = (16 * tokens.kinds.len() + (1 << 16), 0);
    for round in 0.. {
        // A lookahead may have seen tokens that were changed later, so only a parse from the start is proof.
        let found = examine(program, &state, tokens).or_else(|| examine(program, &State::new(entry), tokens));
        let Some((fault, Watch { position, mut arrivals, .. })) = found else {
            faults.sort_by_key(|fault| fault.at.start);
            return (faults, remedy);
        };
        let rest = tokens.kinds.len() - 1 - position;
        let (deleted, inserted) = if round < MOST_REPAIRS {
            faults.extend((position >= echoes_end || fault.found == INVALID).then_some(fault));
            Search::new(program, &mut tokens.kinds, &arrivals).best(&completions, &arrivals[0])
        } else {
            if rest > 0 {
                remedy = Remedy::CutAt(fault.at);
            }
            (rest, None)
        };
        completed += usize::from(inserted.is_none());
        if completed > MOST_COMPLETIONS {
            break;
        }
        let inserted =
            inserted.unwrap_or_else(|| completions.of(&arrivals[0]).take(longest_completion).collect());
        let place = position.checked_sub(1).map_or_else(
            || Stretch { end: tokens.stretches[0].start, ..tokens.stretches[0] },
            |before| tokens.stretches[before].after(),
        );
        echoes_end = position + inserted.len() + FEWEST_PASSED - 1;
        tokens.stretches.splice(position..position + deleted, inserted.iter().map(|_| place));
        tokens.kinds.splice(position..position + deleted, inserted);
        state = arrivals.swap_remove(0);
    }
    faults.sort_by_key(|fault| fault.at.start);
    (faults, Remedy::None)
}

/// Tries repairs at one token, by writing them over the tokens there.
struct Search<'s> {
    program: &'s Program<'s>,
    kinds: &'s mut Vec<Kind>,
    position: usize,
    /// What was there, and how many tokens there were in all.
    saved: Vec<Kind>,
    length: usize,
    states: Vec<State>,
}

impl<'s> Search<'s> {
    fn new(program: &'s Program<'s>, kinds: &'s mut Vec<Kind>, arrivals: &[State]) -> Self {
        let (position, length) = (arrivals[0].position, kinds.len());
        let end = position + MOST_DELETED + MOST_PASSED + MOST_INSERTED;
        kinds.resize(length.max(end), END);
        let (saved, states) = (kinds[position..end].to_vec(), arrivals.iter().map(near_part).collect());
        Self { program, kinds, position, saved, length, states }
    }

    /// How many tokens to delete, and which to insert; `None` for the whole completion.
    fn best(mut self, completions: &Completions<'_>, state: &State) -> (usize, Option<Vec<Kind>>) {
        let completion: Vec<Kind> = completions.of(state).take(MOST_INSERTED).collect();
        let rest = self.length - 1 - self.position;
        // A token that could not be read was meant as one, so it goes for nothing.
        let free = self.saved.iter().take(MOST_DELETED).take_while(|&&kind| kind == INVALID).count();
        let mut second_best = None;
        for cost in 0..(MOST_DELETED - free + MOST_INSERTED).min(rest - free + completion.len()) {
            // Of repairs that do equally well, one that invents least goes first.
            let counts = (0..=cost.min(completion.len())).rev();
            let completing = counts.map(|count| (cost - count, completion[..count].to_vec()));
            let kinds =
                (MISSING..self.program.kinds as Kind).filter(|_| (1..=MOST_REPLACED + 1).contains(&cost));
            let mut best = (0, None);
            for (deleted, inserted) in completing.chain(kinds.map(|kind| (cost - 1, vec![kind]))) {
                let is_possible = free + deleted <= rest.min(MOST_DELETED);
                let passed = if is_possible { self.passed(free + deleted, &inserted) } else { 0 };
                if passed > best.0 {
                    best = (passed, Some((free + deleted, Some(inserted))));
                }
            }
            match best {
                (FEWEST_PASSED.., Some(repair)) => return repair,
                (passed, repair) if passed + 1 == FEWEST_PASSED && cost <= 1 => {
                    second_best = second_best.or(repair)
                }
                _ => {}
            }
            if let Some(repair) = second_best.take_if(|_| cost == SMALL) {
                return repair;
            }
        }
        if rest <= MOST_DELETED { (rest, None) } else { (MOST_DELETED, Some(Vec::new())) }
    }

    /// How many of the tokens after this repair the parse then takes.
    fn passed(&mut self, deleted: usize, inserted: &[Kind]) -> usize {
        let trial = inserted.iter().chain(&self.saved[deleted..][..MOST_PASSED]).chain(&[INVALID]);
        self.kinds[self.position..].iter_mut().zip(trial).for_each(|(slot, &kind)| *slot = kind);
        let passed = |state: &State| match state.clone().check(self.program, self.kinds, None) {
            Ok(()) => MOST_PASSED,
            Err(farthest) => farthest.saturating_sub(self.position + inserted.len()),
        };
        self.states.iter().map(passed).max().unwrap_or(0)
    }
}

impl Drop for Search<'_> {
    fn drop(&mut self) {
        self.kinds[self.position..][..self.saved.len()].copy_from_slice(&self.saved);
        self.kinds.truncate(self.length);
    }
}

/// As much of `state` as a trial can afford. A parse that leaves it has succeeded.
fn near_part(state: &State) -> State {
    let far = &state.frames[..state.frames.len().saturating_sub(MOST_FRAMES)];
    let first = far.iter().rposition(|frame| frame.is_call());
    let mut frames = state.frames[first.unwrap_or(0)..].to_vec();
    if first.is_some() {
        frames[0].back = Program::ACCEPT;
    }
    let far_guards = frames.iter_mut().filter(|it| it.position as usize + MOST_BACKTRACKED < state.position);
    far_guards.filter(|it| it.routine == TRY).for_each(|guard| guard.routine = PASS);
    State { frames, ..*state }
}
