//! Says what a parser has expected and found.

use ag_parser::{END, Fault, INVALID, Stretch, Tokens};

use super::{Syntax, error};
use crate::text::diagnostic::{Diagnostic, is_unprintable};
use crate::text::source::Source;

/// How many characters of a token are quoted, and how many things are named as expected.
const MOST_QUOTED: usize = 30;
const MOST_EXPECTED: usize = 8;

impl Syntax {
    pub(super) fn describe(&self, fault: &Fault, source: &Source, tokens: &Tokens) -> Diagnostic {
        let found = match (fault.found, &self.kinds[usize::from(fault.found)]) {
            (INVALID, _) => return self.describe_invalid(fault.at, source, tokens),
            (_, kind) if kind.is_keyword => format!("the keyword {}", quote(source, fault.at)),
            (_, kind) if fault.found == END || source.text()[fault.at.range()].trim().is_empty() => {
                kind.shown.into()
            }
            _ => quote(source, fault.at),
        };
        let shown = |&it: &u16| match self.kinds.get(usize::from(it)) {
            Some(kind) => kind.shown,
            None => self.labels[usize::from(it) - self.kinds.len()],
        };
        let mut expected = Vec::new();
        for shown in fault.expected.iter().map(shown) {
            expected.extend((!expected.contains(&shown)).then_some(shown));
        }
        let message = match &expected[..] {
            [] => format!("{found} cannot stand here"),
            [only] => format!("expected {only}, found {found}"),
            all if all.len() > MOST_EXPECTED => {
                // Those of the outer rules come last, and what closes something is most often what was meant.
                let (others, some) = all.split_at(all.len() + 1 - MOST_EXPECTED);
                format!("expected {} or one of {} others, found {found}", some.join(", "), others.len())
            }
            [others @ .., last] => format!("expected {} or {last}, found {found}", others.join(", ")),
        };
        error(source, fault.at, message)
    }

    fn describe_invalid(&self, at: Stretch, source: &Source, tokens: &Tokens) -> Diagnostic {
        let unfinished = tokens.unfinished.binary_search_by_key(&at.start, |it| it.0).ok();
        let within = unfinished.map(|it| self.kinds[usize::from(tokens.unfinished[it].1)].shown);
        let start = if within.is_some() { at.end } else { at.start } as usize;
        let letter = match (source.text()[start..].chars().next(), within) {
            (None | Some('\n' | '\r'), Some(within)) => {
                return error(source, at, format!("this begins {within}, which does not end"));
            }
            (letter, _) => letter.unwrap_or_default(),
        };
        let bytes = start..start + letter.len_utf8().min(source.text().len() - start);
        let what = match letter {
            _ if !source.replaced(bytes.clone()).is_empty() => "byte that is not UTF-8".into(),
            '\0' => "zero byte; if the text is in UTF-16, save it as UTF-8".into(),
            '\r' => "carriage return; save the text with LF for its line ends".into(),
            _ if letter.is_ascii_graphic() => format!("character `{letter}`"),
            _ if letter.is_control() => format!("control character U+{:04X}", u32::from(letter)),
            _ if letter.is_alphanumeric() => format!("character `{letter}` (U+{:04X})", u32::from(letter)),
            _ => format!("character U+{:04X}", u32::from(letter)),
        };
        let place = within.map(|within| format!(" in {within}")).unwrap_or_default();
        error(source, Stretch::new(bytes), format!("unexpected {what}{place}"))
    }
}

/// The beginning of a token, in backticks.
pub(super) fn quote(source: &Source, at: Stretch) -> String {
    let text = &source.text()[at.range()];
    let length = text.char_indices().nth(MOST_QUOTED).map_or(text.len(), |(length, _)| length);
    let shown = source.lossy(at.range().start..at.range().start + length).replace(is_unprintable, " ");
    format!("`{shown}{}`", if length < text.len() { "..." } else { "" })
}
