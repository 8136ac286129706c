//! The text of a program, and messages that point into it.

use std::fs;
use std::io::{self, Read};
use std::path::Path;

/// How many characters of a line are shown on each side of an error.
const CONTEXT: usize = 60;
/// How many characters of a token are quoted in a message.
const LONGEST_QUOTE: usize = 30;

/// A program's text, with `\n` for every line end, and the name under which it is reported.
#[derive(Debug)]
pub struct Source {
    name: String,
    text: String,
}

/// Why there is no text.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// The file of this name could not be read.
    #[error("{0}: cannot read the file: {1}")]
    Unreadable(String, io::Error),
    /// The file of this name starts with the byte order mark of UTF-16.
    #[error("{0}:1:1: the file is in UTF-16; save it as UTF-8")]
    Utf16(String),
}

/// Something wrong at one place in a text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// The place, in bytes from the start.
    pub offset: usize,
    /// What is wrong.
    pub message: String,
}

impl Source {
    /// Reads the file at `path`, or standard input if that is `-`. Comments need not be valid UTF-8.
    pub fn read(path: &Path) -> Result<Self, ReadError> {
        let (name, bytes) = if path == "-" {
            let mut bytes = Vec::new();
            ("<stdin>".to_owned(), io::stdin().read_to_end(&mut bytes).map(|_| bytes))
        } else {
            (path.display().to_string(), fs::read(path))
        };
        let bytes = bytes.map_err(|cause| ReadError::Unreadable(name.clone(), cause))?;
        if let [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] = bytes[..] {
            return Err(ReadError::Utf16(name));
        }
        let text = String::from_utf8_lossy(&bytes);
        let text = text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n").replace('\r', "\n");
        Ok(Self { name, text })
    }

    /// The name of the file.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// `FILE:LINE:COLUMN: message`, the line, and a caret. This scans the text up to that place.
    pub fn render(&self, Diagnostic { offset, message }: &Diagnostic) -> String {
        let (before, after) = self.text.split_at(*offset);
        let line = before.matches('\n').count() + 1;
        let before = before.rsplit('\n').next().unwrap_or_default();
        let after = after.split('\n').next().unwrap_or_default();
        let column = before.chars().count() + 1;

        let before: String = clip(before.chars().rev(), CONTEXT).chars().rev().collect();
        let after = clip(after.chars(), CONTEXT);
        let indent = " ".repeat(before.chars().count());
        format!("{}:{line}:{column}: {message}\n  {before}{after}\n  {indent}^", self.name)
    }
}

/// A token, short enough to quote in a message.
pub(crate) fn abridge(token: &str) -> String {
    clip(token.chars(), LONGEST_QUOTE)
}

/// The first `most` characters, and dots if there are more. Tabs and other controls become spaces.
fn clip(mut characters: impl Iterator<Item = char>, most: usize) -> String {
    let mut shown: String =
        characters.by_ref().take(most).map(|c| if c.is_control() { ' ' } else { c }).collect();
    if characters.next().is_some() {
        shown.push_str("...");
    }
    shown
}
