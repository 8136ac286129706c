//! Chooses the repair for one error, by trying each on a few tokens.

use crate::completion::Completions;
use crate::interpreter::State;
use crate::machine::{PASS, TRY};
use crate::program::Program;
use crate::{END, INVALID, Kind, MISSING};

const MOST_DELETED: usize = 64;
const MOST_INSERTED: usize = 8;
/// Any token is tried in place of at most so many.
const MOST_REPLACED: usize = 2;
/// A repair must let so many tokens pass. One of a single token can do with one fewer, if no small one does better:
/// then there are two errors close together. An error that comes sooner still is taken for an echo.
pub(crate) const FEWEST_PASSED: usize = 3;
const SMALL: usize = 2;
/// Of the smallest repairs, that is best which lets the most of so many tokens pass.
const MOST_PASSED: usize = 24;
/// A trial takes this much of the stack, and goes back by at most so many tokens.
const MOST_FRAMES: usize = 256;
const MOST_BACKTRACKED: usize = 256;
/// How many tokens before an error its cause is looked for, if no repair at the error does well.
pub(crate) const MOST_EARLIER: usize = 16;

pub(crate) struct Repair {
    pub position: usize,
    pub deleted: usize,
    /// `None` stands for the whole completion.
    pub inserted: Option<Vec<Kind>>,
    /// It has let pass all the tokens that were tried.
    pub is_clean: bool,
}

/// The best repair at the token that `arrivals` have come to.
pub(crate) fn at_error(
    program: &Program<'_>,
    kinds: &mut Vec<Kind>,
    arrivals: &[State],
    completions: &Completions<'_>,
) -> Repair {
    let mut search = Search::new(program, kinds, arrivals);
    let (deleted, inserted) = search.best(completions, &arrivals[0]);
    let is_clean = inserted.as_ref().is_none_or(|it| search.passed(deleted, it, MOST_PASSED) == MOST_PASSED);
    Repair { position: search.position, deleted, inserted, is_clean }
}

/// A clean repair between `from` and the token at `error`, as in Burke and Fisher (1987, "A practical method for LR and LL
/// syntactic error diagnosis and recovery"): of one token, or else by deleting all up to the error.
pub(crate) fn before_error(
    program: &Program<'_>,
    kinds: &mut Vec<Kind>,
    from: &State,
    error: usize,
) -> Option<Repair> {
    let (from, mut by_deleting) = (near_part(from), None);
    for position in (from.position..error).rev() {
        let watch = from.watch(program, kinds, position);
        if watch.arrivals.is_empty() {
            continue;
        }
        let (mut search, between) = (Search::new(program, kinds, &watch.arrivals), error - position);
        let mut attempt = |deleted: usize, inserted: Vec<Kind>| {
            let wanted = MOST_PASSED + between.saturating_sub(deleted);
            let is_clean =
                position + deleted < search.length && search.passed(deleted, &inserted, wanted) == wanted;
            is_clean.then_some(Repair { position, deleted, inserted: Some(inserted), is_clean })
        };
        let single = attempt(1, Vec::new())
            .or_else(|| (MISSING..program.kinds as Kind).find_map(|kind| attempt(0, vec![kind])));
        if single.is_some() {
            return single;
        }
        by_deleting =
            by_deleting.or_else(|| attempt(between, Vec::new())).or_else(|| attempt(between + 1, Vec::new()));
    }
    by_deleting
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
    fn best(&mut self, completions: &Completions<'_>, state: &State) -> (usize, Option<Vec<Kind>>) {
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
                let is_possible = free + deleted <= rest.min(MOST_DELETED) && free + cost > 0;
                let passed =
                    if is_possible { self.passed(free + deleted, &inserted, MOST_PASSED) } else { 0 };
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

    /// How many of the `most` tokens after this repair the parse then takes.
    fn passed(&mut self, deleted: usize, inserted: &[Kind], most: usize) -> usize {
        let trial = inserted.iter().chain(&self.saved[deleted..][..most]).chain(&[INVALID]);
        self.kinds[self.position..].iter_mut().zip(trial).for_each(|(slot, &kind)| *slot = kind);
        let passed = |state: &State| match state.check(self.program, self.kinds) {
            Ok(end) if end > self.position + inserted.len() || self.kinds[end] == END => most,
            Ok(_) => 0,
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

/// As much of `state` as a trial can afford. A parse that leaves it is accepted.
fn near_part(state: &State) -> State {
    // The rounds of a loop are calls only so that they can be remembered.
    let mut inner_first =
        state.frames.iter().rev().filter(|it| !it.is_call() || it.back != Program::RETURN).copied();
    let mut frames = Vec::from_iter(inner_first.by_ref().take(MOST_FRAMES));
    for mut frame in inner_first {
        let is_last = frame.is_call();
        frame.back = if is_last { Program::ACCEPT } else { frame.back };
        frames.push(frame);
        if is_last {
            break;
        }
    }
    frames.reverse();
    let far_guards = frames.iter_mut().filter(|it| it.position as usize + MOST_BACKTRACKED < state.position);
    far_guards.filter(|it| it.routine == TRY).for_each(|guard| guard.routine = PASS);
    State { frames, ..*state }
}
