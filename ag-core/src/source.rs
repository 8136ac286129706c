//! The files that were read, and places in them.

use std::cell::OnceCell;
use std::iter;
use std::ops::{Index, Range};

/// A larger grammar file is refused, so one more byte than this is all that need be read.
pub const MOST_GRAMMAR_BYTES: usize = 16 << 20;

/// Every file of one run.
#[derive(Default)]
pub struct Sources(Vec<Source>);

pub struct Source {
    /// As shown to the user.
    pub path: String,
    pub text: String,
    /// The length of the byte-order mark, which the text lacks.
    mark: usize,
    /// Where the text has U+FFFD for a byte that is not UTF-8.
    replaced: Vec<usize>,
    line_starts: OnceCell<Vec<usize>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FileId(usize);

/// A range of bytes in a file's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub file: FileId,
    pub start: usize,
    pub end: usize,
}

/// A place as an editor shows it. Both count from 1, and the column counts characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

impl Sources {
    /// Adds a file as saved. Bytes that are not UTF-8 can only be in comments, and each becomes one U+FFFD.
    pub fn add(&mut self, path: impl Into<String>, bytes: &[u8]) -> FileId {
        let mut unmarked = bytes;
        while let Some(rest) = unmarked.strip_prefix("\u{feff}".as_bytes()) {
            unmarked = rest;
        }
        let (mut text, mut replaced) = (String::new(), Vec::new());
        for chunk in unmarked.utf8_chunks() {
            text += chunk.valid();
            for _ in chunk.invalid() {
                replaced.push(text.len());
                text.push(char::REPLACEMENT_CHARACTER);
            }
        }
        let mark = bytes.len() - unmarked.len();
        self.0.push(Source { path: path.into(), text, mark, replaced, line_starts: OnceCell::new() });
        FileId(self.0.len() - 1)
    }
}

impl Source {
    /// In either case.
    pub fn has_extension(&self, extension: &str) -> bool {
        self.path.rsplit_once('.').is_some_and(|(_, own)| own.eq_ignore_ascii_case(extension))
    }

    /// Where this byte of the text is in the file as saved.
    pub fn saved_offset(&self, byte: usize) -> usize {
        let replacements = self.replaced.partition_point(|&start| start < byte);
        self.mark + byte - replacements * (char::REPLACEMENT_CHARACTER.len_utf8() - 1)
    }

    /// The line and column of this byte of the text. A line ends with LF, CRLF or CR.
    pub fn position(&self, byte: usize) -> Position {
        let line = self.line(byte);
        Position { line, column: self.text[self.line_starts()[line - 1]..byte].chars().count() + 1 }
    }

    /// The bytes of the whole lines that `bytes` touch, with their ends.
    pub fn lines_around(&self, bytes: Range<usize>) -> Range<usize> {
        let starts = self.line_starts();
        starts[self.line(bytes.start) - 1]
            ..starts.get(self.line(bytes.end)).copied().unwrap_or(self.text.len())
    }

    fn line(&self, byte: usize) -> usize {
        self.line_starts().partition_point(|&start| start <= byte)
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let ends = self.text.match_indices(['\n', '\r']).map(|(at, _)| at);
            iter::once(0)
                .chain(ends.filter(|&at| !self.text[at..].starts_with("\r\n")).map(|at| at + 1))
                .collect()
        })
    }
}

impl Index<FileId> for Sources {
    type Output = Source;

    fn index(&self, file: FileId) -> &Source {
        &self.0[file.0]
    }
}

impl FileId {
    pub fn span(self, bytes: Range<usize>) -> Span {
        Span { file: self, start: bytes.start, end: bytes.end }
    }

    /// The place of a token that was lexed from this file's text.
    pub fn token(self, span: proc_macro2::Span) -> Span {
        self.span(span.byte_range())
    }
}
