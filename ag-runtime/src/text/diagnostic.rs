//! A message about a place in a source.

use std::fmt;

use unicode_width::UnicodeWidthStr;

use super::span::Span;

/// How many characters of a line are shown on each side of where a span starts.
const CONTEXT: usize = 60;

/// Something wrong in a text. A parser reports these, and an attribute can collect them too.
///
/// ```
/// let source = ag_runtime::Source::new("a.txt", "x := y + 1");
/// let error = ag_runtime::Diagnostic::new(&source.span(5..6), "`y` is undeclared");
/// assert_eq!(error.to_string(), "a.txt:1:6: `y` is undeclared\n  x := y + 1\n       ^");
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    /// Where it is.
    pub span: Span,
    /// What is wrong.
    pub message: String,
}

impl Diagnostic {
    /// A diagnostic at `span`.
    pub fn new(span: &Span, message: impl Into<String>) -> Self {
        Self { span: span.clone(), message: message.into() }
    }
}

/// `NAME:LINE:COLUMN: message`, the line, and carets below the span.
impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (source, bytes) = (self.span.source(), self.span.range());
        let Some(line) = source.line_bytes(self.span.start().line).filter(|_| self.span.is_known()) else {
            return f.write_str(&self.message);
        };
        let (text, start) = (source.text(), bytes.start.clamp(line.start, line.end));
        let first = text[line.start..start]
            .char_indices()
            .rev()
            .take(CONTEXT)
            .last()
            .map_or(start, |it| line.start + it.0);
        let last = text[start..line.end].char_indices().nth(CONTEXT).map_or(line.end, |it| start + it.0);
        let dots = |is_cut| if is_cut { "..." } else { "" };
        let [before, within, after] =
            [first..start, start..bytes.end.clamp(start, last), bytes.end.clamp(start, last)..last]
                .map(|bytes| source.lossy(bytes).replace(is_unprintable, " "));
        let before = format!("{}{before}", dots(first > line.start));
        writeln!(f, "{}: {}\n  {before}{within}{after}{}", self.span, self.message, dots(last < line.end))?;
        write!(f, "  {}{}", " ".repeat(before.width()), "^".repeat(within.width().max(1)))
    }
}

/// A control character, or one that turns the direction of what follows.
pub(crate) fn is_unprintable(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The same as `Display`, so that `unwrap` and `main` show it well.
impl fmt::Debug for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Diagnostic {}
