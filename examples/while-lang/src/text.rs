//! Text that is cheap to extend at either end.

use std::collections::VecDeque;
use std::ops::Add;

/// A string whose `+` copies the shorter side into the longer.
///
/// An `uncached` attribute can thus wrap the text of its children at every level of a deep tree, where
/// with `String` it would copy all of it each time.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text(VecDeque<u8>);

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Self::default() + text
    }
}

impl From<Text> for String {
    fn from(text: Text) -> Self {
        Self::from_utf8(text.0.into()).expect("only whole strings are joined")
    }
}

impl Add for Text {
    type Output = Self;

    fn add(mut self, mut right: Self) -> Self {
        if self.0.len() >= right.0.len() {
            self.0.append(&mut right.0);
            self
        } else {
            self.0.into_iter().rev().for_each(|byte| right.0.push_front(byte));
            right
        }
    }
}

impl Add<&str> for Text {
    type Output = Self;

    fn add(mut self, right: &str) -> Self {
        self.0.extend(right.as_bytes());
        self
    }
}

impl Add<Text> for &str {
    type Output = Text;

    fn add(self, right: Text) -> Text {
        Text::from(self) + right
    }
}
