//! What the schedule and reflection know of each declared attribute.
//!
//! It is woven as text, which rustc reads much faster than a table, and is parsed on first use. There is a line
//! for each attribute, with three lists of numbers: its single facts, what it reads, and its implied places.

use std::sync::OnceLock;

use crate::reflect::AttributeKind;

pub struct Steps(&'static str, OnceLock<Vec<Step>>);

pub(crate) struct Step {
    pub kind: AttributeKind,
    /// The index of the type that has it.
    pub host: usize,
    /// The number of its variant of `attr`.
    pub name: Option<usize>,
    /// It comes after what it reads, unless they are on a cycle.
    pub turn: usize,
    /// Whether it is worth running ahead of those that read it.
    pub is_early: bool,
    /// The numbers of the attributes that it reads.
    pub reads: Vec<usize>,
    /// The places where the parent's equation is certain to read it, if it has no cache to fill. They are in order.
    pub implied: Vec<usize>,
}

impl Steps {
    pub const fn new(text: &'static str) -> Self {
        Self(text, OnceLock::new())
    }

    pub(crate) fn get(&self) -> &[Step] {
        self.1
            .get_or_init(|| self.0.lines().map(|line| parse(line).expect("the generator wrote it")).collect())
    }
}

fn parse(line: &str) -> Option<Step> {
    use AttributeKind::{Collection, Inherited, Nonterminal, Synthesized};
    let mut lists = line
        .split(';')
        .map(|list| list.split_whitespace().map(|it| it.parse().ok()).collect::<Option<Vec<usize>>>());
    let (facts, reads, implied) = (lists.next()??, lists.next()??, lists.next()??);
    let [kind, host, turn, is_early, ref name @ ..] = facts[..] else { return None };
    let kind = *[Synthesized, Inherited, Collection, Nonterminal].get(kind)?;
    Some(Step { kind, host, name: name.first().copied(), turn, is_early: is_early == 1, reads, implied })
}
