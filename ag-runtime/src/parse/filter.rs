//! Lets a user's function change the tokens before they are parsed.

use std::ops::Range;

use ag_parser::{END, Kind, Stretch, Tokens};
use rustc_hash::FxHashMap;

use super::Syntax;

/// A token, as a `filter` gets and returns it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lexeme {
    /// The token's name, or else its literal or regular expression, in double quotes if it reads like a name that a
    /// token has. Text that is no token has the empty name.
    pub name: &'static str,
    /// Its bytes. They may be none, but must not begin before those of the token before it end.
    pub range: Range<usize>,
}

pub type Filter = fn(&str, Vec<Lexeme>) -> Vec<Lexeme>;

impl Syntax {
    pub(super) fn apply(&self, filter: Filter, text: &str, tokens: &mut Tokens) {
        let all = tokens.kinds.drain(..).zip(tokens.stretches.drain(..));
        let all =
            all.map(|(kind, at)| Lexeme { name: self.kinds[usize::from(kind)].name, range: at.range() });
        let kinds = FxHashMap::<_, Kind>::from_iter(self.kinds.iter().map(|it| it.name).zip(0..));

        let mut end = 0;
        for Lexeme { name, range } in filter(text, all.collect()) {
            let kind = kinds.get(name).filter(|&&kind| kind != END);
            let kind = kind
                .unwrap_or_else(|| panic!("the filter has made a token `{name}`, which the syntax lacks"));
            let is_in_order =
                std::mem::replace(&mut end, range.end) <= range.start && text.get(range.clone()).is_some();
            assert!(
                is_in_order,
                "the filter has put `{name}` at {range:?}, out of order or outside the text"
            );
            tokens.push(*kind, Stretch::new(range));
        }
    }
}
