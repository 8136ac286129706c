//! The instructions of a parser.

use crate::Kind;

/// The index of an instruction.
pub type Address = u16;

#[derive(Clone, Copy)]
pub struct Program<'p> {
    /// They begin with [`Program::PRELUDE`].
    pub ops: &'p [Op],
    /// The rows of the switches, each with an address for each kind.
    pub targets: &'p [Address],
    pub kinds: usize,
    /// By row, what a message may say is expected: kinds, and then the numbers of labels.
    pub expected: &'p [&'p [u16]],
}

impl Program<'_> {
    pub const PRELUDE: [Op; 3] = [Op::Return, Op::Fail, Op::Accept];
    pub const RETURN: Address = 0;
    pub const FAIL: Address = 1;
    pub const ACCEPT: Address = 2;

    #[inline]
    pub(crate) fn row(&self, row: u16) -> &[Address] {
        &self.targets[usize::from(row) * self.kinds..][..self.kinds]
    }
}

/// A variant of the parsing machine of Medeiros and Ierusalimschy (2008, "A parsing machine for PEGs").
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    /// Passes a token of this kind, or fails.
    Take(Kind),
    /// Passes the token that a switch has just accepted.
    Advance,
    /// Goes where this row says for the next token.
    Switch(u16),
    Jump(Address),
    /// The number is that of the rule's label, or 0.
    Call(Address, u16),
    /// A jump to the head of a loop that is a routine. While a guard is open it is a call, which can be memoised.
    Again(Address),
    Return,
    /// Opens a guard: a failure goes back to this token, and on at the address.
    Try(Address),
    /// The same if another guard is open; if none is, one that lets failures through.
    TryIfNested(Address),
    /// Closes either.
    Commit,
    /// Opens a guard for a negative lookahead, within which no failure is worth reporting.
    Unless(Address),
    /// Closes that, and fails where it began.
    Refuse,
    Fail,
    Accept,
    Emit(Step),
    /// Emits [`Step::Reopen`] for the token at which this routine began.
    Resume,
}

/// What to do with a stack of values, which are nodes and pieces of text, and a stack of marks in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Pushes a mark.
    Open,
    /// Pushes a mark below the last value.
    Reopen,
    /// Pops the mark, and runs this action on the values above it.
    Close(u16),
    /// The same, but the mark stays.
    Wrap(u16),
    /// Pops the mark.
    Leave,
    /// Pops the mark, and the values above it.
    Discard,
    /// Pushes the text of the last token, which is for this conversion.
    Keep(u16),
    /// Pops the mark, and puts the text from there on in place of the values above it.
    Text(u16),
    /// The same, unless there has been no token since the mark.
    TextIfAny(u16),
    /// Runs this action on the text of the last token.
    Leaf(u16),
    /// Says which component the last value is for.
    Tag(u16),
    /// Pops the mark, and says so of all values above it.
    TagAll(u16),
}

/// Which of an action's values are for a component.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    Nowhere,
    FromStart(usize),
    FromEnd(usize),
    /// All but so many at the start and at the end.
    Between(usize, usize),
    Tagged(u16),
}
