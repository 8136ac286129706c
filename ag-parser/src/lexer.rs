//! Splits a text into tokens by the longest match of one automaton.
//!
//! Where a token ends just before the next begins, one move of the automaton does both, so the usual path has no branch
//! that depends on the text. All else is left to a careful path, a token at a time.
//!
//! A match that runs far and then fails could make that quadratic. So where one has, the states that lead nowhere are
//! remembered (Reps 1998, "Maximal-munch tokenization in linear time").

use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::{END, INVALID, Kind};

/// States that lead nowhere are remembered at each multiple of this.
const STRIDE: usize = 64;
/// How many bytes the usual path takes between two looks at the room for tokens.
const BATCH: usize = 128;

#[derive(Clone, Copy)]
pub struct Lexicon<'l> {
    /// By byte, its column.
    pub columns: &'l [u8; 256],
    pub width: usize,
    /// A row for each state; the first is the start. A row has a [`Move`] for each column, then the kind that the state
    /// accepts, and then the one kind that it can still lead to. Either may be `INVALID`.
    pub moves: &'l [u32],
    /// By kind, its role, and whether a hook finds its end.
    pub roles: &'l [(Role, bool)],
}

/// What a byte does in a state.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Move {
    /// The token goes on, in the state whose row starts here.
    Within(u32),
    /// A token that is skipped has ended, and the byte begins the next.
    Skip(u32),
    /// So has one that is kept.
    Keep(u32),
    /// It takes the careful path.
    Stop,
}

impl Move {
    /// The table has at most so many.
    pub const MOST: usize = 1 << 24;
    const ROW: u32 = Self::MOST as u32 - 1;
    const ENDS: u32 = 1 << 30;
    const KEEPS: u32 = 1 << 31;

    pub fn encode(self) -> u32 {
        match self {
            Self::Within(row) => row,
            Self::Skip(row) => row | Self::ENDS,
            Self::Keep(row) => row | Self::ENDS | Self::KEEPS,
            Self::Stop => u32::MAX,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Token,
    Skip,
    Comment,
}

/// A range of bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stretch {
    pub start: u32,
    pub end: u32,
}

impl Stretch {
    #[inline]
    pub fn new(Range { start, end }: Range<usize>) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// The empty stretch where this one ends.
    pub fn after(self) -> Self {
        Self { start: self.end, ..self }
    }
}

#[derive(Clone, Copy)]
pub struct Comment {
    pub kind: Kind,
    pub at: Stretch,
    /// Where the last token before it ends, and where the first after it starts.
    pub follows: u32,
    pub precedes: u32,
}

/// The tokens of a text. The last is `END`, which is where the one before it ends.
#[derive(Default)]
pub struct Tokens {
    pub kinds: Vec<Kind>,
    pub stretches: Vec<Stretch>,
    pub comments: Vec<Comment>,
    /// Where an invalid token starts that is the beginning of a valid one, and the kind of that.
    pub unfinished: Vec<(u32, Kind)>,
}

impl Tokens {
    #[inline]
    pub fn push(&mut self, kind: Kind, at: Stretch) {
        self.kinds.push(kind);
        self.stretches.push(at);
    }

    /// Adds `END`, which is at `origin` if there is no other token, and tells the comments what is around them.
    pub fn finish(&mut self, origin: usize) {
        let (mut written, mut follows) = (self.stretches.iter().filter(|it| it.start < it.end).peekable(), 0);
        for comment in &mut self.comments {
            while let Some(before) = written.next_if(|it| it.start < comment.at.start) {
                follows = before.end;
            }
            (comment.follows, comment.precedes) = (follows, written.peek().map_or(u32::MAX, |it| it.start));
        }
        self.push(END, self.stretches.last().map_or(Stretch::new(origin..origin), |last| last.after()));
    }
}

#[derive(Default)]
struct DeadEnds {
    known: FxHashSet<(usize, usize)>,
    /// No failed match has gone further.
    reach: usize,
}

impl Lexicon<'_> {
    /// The tokens from `origin` on, without `END`. Given a kind, its match and the rest, `hook` says how much of the rest it takes.
    pub fn split(&self, text: &str, origin: usize, hook: fn(Kind, &str, &str) -> Option<usize>) -> Tokens {
        let (mut tokens, mut dead_ends, mut start) = (Tokens::default(), DeadEnds::default(), origin);
        tokens.kinds.reserve(text.len() / 3);
        tokens.stretches.reserve(text.len() / 3);
        while start < text.len() {
            if start >= dead_ends.reach {
                start = self.hurry(text.as_bytes(), start, &mut tokens);
            }
            let (mut kind, mut end) = self.scan(text, start, &mut dead_ends, &mut tokens);
            let (mut role, has_hook) = self.roles[usize::from(kind)];
            if has_hook {
                let rest = &text[end..];
                let more = hook(kind, &text[start..end], rest);
                end += more.unwrap_or(rest.len());
                assert!(
                    text.is_char_boundary(end),
                    "a token's hook ends inside a character, or past the text"
                );
                if more.is_none() {
                    tokens.unfinished.push((start as u32, kind));
                    (kind, role) = (INVALID, Role::Token);
                }
            }
            match role {
                Role::Token => tokens.push(kind, Stretch::new(start..end)),
                Role::Skip => {}
                Role::Comment => {
                    tokens.comments.push(Comment {
                        kind,
                        at: Stretch::new(start..end),
                        follows: 0,
                        precedes: 0,
                    });
                }
            }
            start = end;
        }
        tokens
    }

    fn accepted(&self, row: usize) -> Kind {
        self.moves[row + self.width] as Kind
    }

    /// Takes tokens up to one that needs care, as the last one does, and returns where that starts.
    #[inline(never)]
    fn hurry(&self, text: &[u8], mut start: usize, tokens: &mut Tokens) -> usize {
        let (mut row, mut at) = (0, start);
        // The row in which each token has ended, and its bytes.
        let (mut rows, mut stretches) = ([0_u32; BATCH], [Stretch::default(); BATCH]);
        for batch in text[start..].chunks(BATCH) {
            let (mut count, end) = (0, at + batch.len());
            for &byte in batch {
                let next = self.moves[row as usize + usize::from(self.columns[usize::from(byte)])];
                if next == Move::Stop.encode() {
                    break;
                }
                (rows[count % BATCH], stretches[count % BATCH]) = (row, Stretch::new(start..at));
                count += usize::from(next & Move::KEEPS != 0);
                start = std::hint::select_unpredictable(next & Move::ENDS != 0, at, start);
                (row, at) = (next & Move::ROW, at + 1);
            }
            tokens.kinds.extend(rows[..count].iter().map(|&row| self.accepted(row as usize)));
            tokens.stretches.extend_from_slice(&stretches[..count]);
            if at < end {
                break;
            }
        }
        start
    }

    /// The longest match at `start`.
    fn scan(&self, text: &str, start: usize, dead_ends: &mut DeadEnds, tokens: &mut Tokens) -> (Kind, usize) {
        let (mut state, mut at, mut longest, mut trail) = (0, start, None, Vec::new());
        for &byte in &text.as_bytes()[start..] {
            let next = self.moves[state + usize::from(self.columns[usize::from(byte)])];
            if next & Move::ENDS != 0 {
                break;
            }
            (state, at) = (next as usize, at + 1);
            if self.accepted(state) != INVALID {
                longest = Some((self.accepted(state), at));
                trail.clear();
            } else if at.is_multiple_of(STRIDE) {
                if longest.is_some() && dead_ends.known.contains(&(state, at)) {
                    break;
                }
                trail.push((state, at));
            }
        }
        dead_ends.known.extend(trail);
        dead_ends.reach = dead_ends.reach.max(at);
        longest.unwrap_or_else(|| {
            let end = text.floor_char_boundary(at);
            let heading = self.moves[state + self.width + 1] as Kind;
            if end > start && heading != INVALID {
                tokens.unfinished.push((start as u32, heading));
            }
            (INVALID, end.max(text.ceil_char_boundary(start + 1)))
        })
    }
}
