//! A part of a source.

use std::borrow::Cow;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Range;

use ag_parser::{Comment, Stretch};

use super::source::{Position, Source};
use crate::token::{Datum, Token};

/// Where a node is in its source, which it keeps alive. The default is nowhere, as for a node that is built by hand.
///
/// Spans are equal if they are the same bytes of the same [`Source`]. `{}` prints `NAME:LINE:COLUMN`.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Span {
    source: Option<Source>,
    at: Stretch,
}

impl Span {
    /// `at` is whole characters of the text.
    #[inline]
    pub(crate) fn new(source: Source, at: Stretch) -> Self {
        Self { source: Some(source), at }
    }

    /// Whether it is in a source.
    pub fn is_known(&self) -> bool {
        self.source.is_some()
    }

    /// Whether it covers no text, as that of a node which recovery has made up.
    pub fn is_empty(&self) -> bool {
        self.at.start == self.at.end
    }

    /// The source. That of a span which is nowhere has no name and no text.
    #[inline]
    pub fn source(&self) -> &Source {
        self.source.as_ref().unwrap_or_else(|| Source::none())
    }

    /// The offsets of its bytes.
    #[inline]
    pub fn range(&self) -> Range<usize> {
        self.at.range()
    }

    /// Its text, as [`Source::text`] has it.
    #[inline]
    pub fn text(&self) -> &str {
        self.source().text().get(self.range()).unwrap_or_default()
    }

    /// Its bytes, as the file has them.
    pub fn bytes(&self) -> Cow<'_, [u8]> {
        self.source().bytes(self.range())
    }

    /// The line and column of its first character.
    pub fn start(&self) -> Position {
        self.source().position(self.range().start)
    }

    /// The line and column just past its last character.
    pub fn end(&self) -> Position {
        self.source().position(self.range().end)
    }

    /// The least span that covers this one and `other`. It is this one, if `other` is in another source.
    #[must_use]
    pub fn to(&self, other: &Self) -> Self {
        if self.source != other.source {
            return if self.is_known() { self } else { other }.clone();
        }
        self.with(Stretch { start: self.at.start.min(other.at.start), end: self.at.end.max(other.at.end) })
    }

    /// The comments within it, if the syntax declares any with `comment`.
    pub fn comments(&self) -> impl DoubleEndedIterator<Item = Self> {
        self.comments_between(|it| it.at.start < self.at.start, |it| it.at.end <= self.at.end)
    }

    /// The comments between the token before it and its own first one.
    pub fn comments_before(&self) -> impl DoubleEndedIterator<Item = Self> {
        let run = self.source().comments().partition_point(|it| it.at.end <= self.at.start);
        let last = self.source().comments()[..run].last().filter(|it| it.precedes == self.at.start);
        self.comments_between(
            |it| last.is_none_or(|last| it.follows < last.follows),
            |it| it.at.end <= self.at.start,
        )
    }

    /// The comments between its last token and the one after it.
    pub fn comments_after(&self) -> impl DoubleEndedIterator<Item = Self> {
        self.comments_between(|it| it.at.start < self.at.end, |it| it.follows <= self.at.end)
    }

    fn comments_between(
        &self,
        is_before: impl Fn(&Comment) -> bool,
        is_reached: impl Fn(&Comment) -> bool,
    ) -> std::vec::IntoIter<Self> {
        let all = self.source().comments();
        let found =
            all.get(all.partition_point(is_before)..all.partition_point(is_reached)).unwrap_or_default();
        Vec::from_iter(found.iter().map(|comment| self.with(comment.at))).into_iter()
    }

    pub(crate) fn with(&self, at: Stretch) -> Self {
        Self { source: self.source.clone(), at }
    }
}

impl Hash for Span {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.range().hash(state);
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_known() {
            write!(f, "{}:{}", self.source().name(), self.start())
        } else {
            f.write_str("<unknown>")
        }
    }
}

/// `1:5-2:1`, or `-` if it is nowhere.
impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_known() { write!(f, "{}-{}", self.start(), self.end()) } else { f.write_str("-") }
    }
}

/// The datum has only the offsets. A snapshot keeps the sources too.
impl Token for Span {
    const REFERS: bool = false;

    fn encode(&self) -> Datum {
        (self.at.start, self.at.end).encode()
    }

    fn decode(datum: Datum) -> Option<Self> {
        let (start, end) = Token::decode(datum)?;
        (start <= end).then_some(Self { source: None, at: Stretch { start, end } })
    }
}
