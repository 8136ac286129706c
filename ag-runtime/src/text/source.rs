//! A text with its name, and its lines.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, LazyLock, OnceLock};
use std::{fmt, fs, io};

use ag_parser::Comment;

use super::counted::Counted;
use super::span::Span;

/// Stands in the text for a byte that is not UTF-8.
pub(crate) const SUBSTITUTE: char = '\x1a';
/// Characters are counted ahead up to each multiple of this.
const BLOCK: usize = 256;

/// A text to parse, and the name under which messages show it. A clone shares the text, and is equal to the original.
///
/// ```
/// let source = ag_runtime::Source::new("a.txt", "one\r\ntwo");
/// assert_eq!(source.span(5..8).to_string(), "a.txt:2:1");
/// assert_eq!(source.offset(2, 3), Some(7));
/// ```
#[derive(Clone)]
pub struct Source(pub(crate) Counted<Commented>);

/// Spans keep only this alive, so that threads that parse one text count their references apart.
pub(crate) struct Commented {
    file: Arc<File>,
    comments: Vec<Comment>,
}

struct File {
    name: String,
    text: String,
    /// The bytes that are not UTF-8, by offset.
    replaced: Vec<(usize, u8)>,
    index: OnceLock<Index>,
}

struct Index {
    line_starts: Vec<usize>,
    /// How many characters come before each block.
    characters: Vec<usize>,
}

/// A place as an editor shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    /// From 1. A line ends with LF, CRLF or CR.
    pub line: usize,
    /// From 1, in characters. A byte that is not UTF-8 counts as one, and a byte-order mark as none.
    pub column: usize,
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.line, self.column)
    }
}

impl Source {
    /// A longer text is not parsed.
    pub const MOST_BYTES: usize = 1 << 30;

    /// A source with these bytes, which need not be UTF-8.
    pub fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        let mut replaced = Vec::new();
        let text = String::from_utf8(bytes.into()).unwrap_or_else(|error| {
            let mut text = String::new();
            for chunk in error.as_bytes().utf8_chunks() {
                text += chunk.valid();
                for &byte in chunk.invalid() {
                    replaced.push((text.len(), byte));
                    text.push(SUBSTITUTE);
                }
            }
            text
        });
        let file = Arc::new(File { name: name.into(), text, replaced, index: OnceLock::new() });
        Self(Counted::new(Commented { file, comments: Vec::new() }))
    }

    /// The file at `path`, under that name.
    pub fn read(path: impl AsRef<Path>) -> io::Result<Self> {
        Ok(Self::new(path.as_ref().display().to_string(), fs::read(path)?))
    }

    /// The name.
    pub fn name(&self) -> &str {
        &self.0.file.name
    }

    /// The text, with U+001A for each byte that is not UTF-8. So an offset in it is one in the file.
    #[inline]
    pub fn text(&self) -> &str {
        &self.0.file.text
    }

    /// The span of these bytes, for a node that is built by hand.
    ///
    /// # Panics
    ///
    /// If they are not whole characters of the text, or end past 4 GiB.
    #[track_caller]
    pub fn span(&self, bytes: Range<usize>) -> Span {
        let fits = self.text().get(bytes.clone()).is_some() && u32::try_from(bytes.end).is_ok();
        assert!(fits, "{bytes:?} is no part of the text of {}", self.name());
        Span::new(self.clone(), ag_parser::Stretch::new(bytes))
    }

    /// The line and column of a byte, or of the end if the text is shorter.
    pub fn position(&self, offset: usize) -> Position {
        let (offset, starts) =
            (self.text().floor_char_boundary(offset).max(self.origin()), &self.index().line_starts);
        let line = starts.partition_point(|&start| start <= offset);
        Position {
            line,
            column: self.characters_before(offset) - self.characters_before(starts[line - 1]) + 1,
        }
    }

    /// The byte at a line and a column, if there is such a line. A column past its end stands for that end.
    pub fn offset(&self, line: usize, column: usize) -> Option<usize> {
        let bytes = self.line_bytes(line)?;
        let found = self.text()[bytes.clone()].char_indices().nth(column.saturating_sub(1));
        Some(found.map_or(bytes.end, |(at, _)| bytes.start + at))
    }

    /// A line, without its end.
    pub fn line(&self, line: usize) -> Option<&str> {
        self.line_bytes(line).map(|bytes| &self.text()[bytes])
    }

    pub(crate) fn line_bytes(&self, line: usize) -> Option<Range<usize>> {
        let starts = &self.index().line_starts;
        let start = *starts.get(line.checked_sub(1)?)?;
        let whole = &self.text()[start..starts.get(line).copied().unwrap_or(self.text().len())];
        Some(start..start + whole.trim_end_matches(['\n', '\r']).len())
    }

    /// Where the text begins, after any byte-order marks.
    pub(crate) fn origin(&self) -> usize {
        self.text().len() - self.text().trim_start_matches('\u{feff}').len()
    }

    fn characters_before(&self, offset: usize) -> usize {
        self.index().characters[offset / BLOCK]
            + characters(&self.text().as_bytes()[offset / BLOCK * BLOCK..offset])
    }

    fn index(&self) -> &Index {
        self.0.file.index.get_or_init(|| {
            let bytes = self.text().as_bytes();
            let ends = (0..bytes.len())
                .filter(|&at| bytes[at] == b'\n' || bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n'));
            let sums = bytes.chunks(BLOCK).scan(0, |sum, block| {
                *sum += characters(block);
                Some(*sum)
            });
            Index {
                line_starts: [self.origin()].into_iter().chain(ends.map(|end| end + 1)).collect(),
                characters: [0].into_iter().chain(sums).collect(),
            }
        })
    }

    /// The bytes in this range that are not UTF-8.
    #[inline]
    pub(crate) fn replaced(&self, bytes: Range<usize>) -> &[(usize, u8)] {
        let all = &self.0.file.replaced;
        &all[all.partition_point(|it| it.0 < bytes.start)..all.partition_point(|it| it.0 < bytes.end)]
    }

    /// This range as it was given.
    pub(crate) fn bytes(&self, range: Range<usize>) -> Cow<'_, [u8]> {
        let Some(mut bytes) = self.text().as_bytes().get(range.clone()).map(Cow::Borrowed) else {
            return Cow::default();
        };
        self.replaced(range.clone()).iter().for_each(|&(at, byte)| bytes.to_mut()[at - range.start] = byte);
        bytes
    }

    /// This range, with U+FFFD for each byte that is not UTF-8.
    pub(crate) fn lossy(&self, range: Range<usize>) -> Cow<'_, str> {
        match self.replaced(range.clone()) {
            [] => self.text()[range].into(),
            replaced => {
                let is_replaced = |at| replaced.binary_search_by_key(&(range.start + at), |it| it.0).is_ok();
                let letters = self.text()[range.clone()].char_indices();
                letters
                    .map(|(at, letter)| if is_replaced(at) { char::REPLACEMENT_CHARACTER } else { letter })
                    .collect()
            }
        }
    }

    pub(crate) fn comments(&self) -> &[Comment] {
        &self.0.comments
    }

    pub(crate) fn with_comments(&self, comments: Vec<Comment>) -> Self {
        Self(Counted::new(Commented { file: Arc::clone(&self.0.file), comments }))
    }

    /// That of a span which is nowhere.
    pub(crate) fn none() -> &'static Self {
        static NONE: LazyLock<Source> = LazyLock::new(|| Source::new("", ""));
        &NONE
    }
}

fn characters(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte & 0xc0 != 0x80).count()
}

impl PartialEq for Source {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0.file, &other.0.file)
    }
}

impl Eq for Source {}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Source({:?}, {} bytes)", self.name(), self.text().len())
    }
}

impl From<&Self> for Source {
    fn from(source: &Self) -> Self {
        source.clone()
    }
}

macro_rules! nameless {
    ($($ty:ty),*) => {$(
        impl From<$ty> for Source {
            /// A source with the name `<text>`.
            fn from(text: $ty) -> Self {
                Self::new("<text>", text)
            }
        }
    )*};
}

nameless!(&str, String, &[u8], Vec<u8>);

impl From<&String> for Source {
    /// A source with the name `<text>`.
    fn from(text: &String) -> Self {
        text.as_str().into()
    }
}
