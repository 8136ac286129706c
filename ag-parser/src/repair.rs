//! Finds the errors in tokens, and changes the tokens until they parse.
//!
//! An error is at the farthest token that any alternative has reached. There the fewest tokens are deleted and
//! inserted that let the parse go on for a few more. What is inserted is any one token, or the beginning of the
//! shortest completion (Röhrich 1980, "Methods for the automatic construction of error correcting parsers").
//! If the parse does not go on for long then, a repair a little earlier is tried.
//! So a grammar needs no rules for errors, and the tree is always one that some text has.

use crate::completion::Completions;
use crate::interpreter::{State, Watch};
use crate::lexer::{Stretch, Tokens};
use crate::program::{Address, Program};
use crate::search::{self, FEWEST_PASSED, MOST_EARLIER, Repair};
use crate::{INVALID, Kind, MISSING};

/// After so many repairs the rest of the text is dropped. Each may cost a parse, so this keeps time linear.
const MOST_REPAIRS: usize = 100;
/// A completion that is refused is an error to repair too, but only so often.
const MOST_COMPLETIONS: usize = 3;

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
    let position = state.check(program, &tokens.kinds).err()?;
    let mut watch = state.watch(program, &tokens.kinds, position);
    let mut expected = std::mem::take(&mut watch.expected);
    expected.retain(|&kind| kind != MISSING);
    Some((Fault { found: tokens.kinds[position], at: tokens.stretches[position], expected }, watch))
}

/// The state in which the parse from `state` first comes to a token.
fn arrive(program: &Program<'_>, state: &State, tokens: &Tokens, position: usize) -> Option<State> {
    state.watch(program, &tokens.kinds, position).arrivals.into_iter().next()
}

/// Repairs `tokens`, and returns their errors as found. An inserted token is empty, and lies where the one before it ends.
pub fn repair(program: &Program<'_>, entry: Address, tokens: &mut Tokens) -> (Vec<Fault>, Remedy) {
    let (completions, mut faults) = (Completions::new(program), Vec::new());
    let (mut state, mut echoes_end, mut remedy) = (State::new(entry), 0, Remedy::Whole);
    // A grammar can ask for exponentially many tokens.
    let (longest_completion, mut completed) = (16 * tokens.kinds.len() + (1 << 16), 0);
    for round in 0.. {
        // A lookahead may have seen tokens that were changed later, so only a parse from the start is proof.
        let found = examine(program, &state, tokens).or_else(|| examine(program, &State::new(entry), tokens));
        let Some((fault, Watch { position, arrivals, .. })) = found else {
            return (faults, remedy);
        };
        let (error, mut arrival) = (position, arrivals[0].clone());
        let Repair { position, deleted, inserted, .. } = if round < MOST_REPAIRS {
            faults.extend((error >= echoes_end || fault.found == INVALID).then_some(fault));
            let repair = search::at_error(program, &mut tokens.kinds, &arrivals, &completions);
            let earlier = (!repair.is_clean && state.position < error).then(|| {
                let from =
                    arrive(program, &state, tokens, error.saturating_sub(MOST_EARLIER).max(state.position))?;
                let repair = search::before_error(program, &mut tokens.kinds, &from, error)?;
                arrival = arrive(program, &from, tokens, repair.position)?;
                Some(repair)
            });
            earlier.flatten().unwrap_or(repair)
        } else {
            let deleted = tokens.kinds.len() - 1 - error;
            if deleted > 0 {
                remedy = Remedy::CutAt(fault.at);
            }
            Repair { position: error, deleted, inserted: None, is_clean: true }
        };
        completed += usize::from(inserted.is_none());
        if completed > MOST_COMPLETIONS {
            break;
        }
        let inserted =
            inserted.unwrap_or_else(|| completions.of(&arrival).take(longest_completion).collect());
        let place = position.checked_sub(1).map_or_else(
            || Stretch { end: tokens.stretches[0].start, ..tokens.stretches[0] },
            |before| tokens.stretches[before].after(),
        );
        echoes_end = position + inserted.len() + FEWEST_PASSED - 1;
        tokens.stretches.splice(position..position + deleted, inserted.iter().map(|_| place));
        tokens.kinds.splice(position..position + deleted, inserted);
        state = arrival;
    }
    (faults, Remedy::None)
}
