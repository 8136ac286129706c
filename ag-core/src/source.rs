//! The files that were read, and places in them.

use std::ops::{Index, Range};

/// Every file of one run.
#[derive(Default)]
pub struct Sources(Vec<Source>);

pub struct Source {
    /// As shown to the user.
    pub path: String,
    pub text: String,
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

impl Sources {
    /// Adds a file as saved. Bytes that are not UTF-8 can only be in comments, and are replaced.
    pub fn add(&mut self, path: impl Into<String>, bytes: &[u8]) -> FileId {
        let text = String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').to_owned();
        self.0.push(Source { path: path.into(), text });
        FileId(self.0.len() - 1)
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
