//! Takes the steps of a parse, on a stack of values.

use std::ops::RangeInclusive;

use ag_parser::{Address, Comment, INVALID, Machine, Sink, Step, Stretch, Tokens};

use super::Parsed;
use super::pieces::{Parts, Texts, Value};
use crate::text::counted::Clones;
use crate::text::diagnostic::Diagnostic;
use crate::text::source::{Commented, Source};
use crate::text::span::Span;
use crate::tree::handle::New;

pub struct Action {
    /// With another number of values, no node is built.
    pub counts: RangeInclusive<u32>,
    /// What its text is for, if it is run on one token.
    pub conversion: u16,
}

/// How many values and tokens come before it.
#[derive(Clone, Copy)]
struct Mark {
    values: usize,
    position: u32,
}

pub struct Building<'b, 's, G: Parsed> {
    b: G::Builder<'b>,
    tokens: &'s Tokens,
    texts: &'s Texts<'s>,
    source: Clones<'s, Commented>,
    values: Vec<Value>,
    marks: Vec<Mark>,
    /// Of the comments that are nodes: those that no node has reached, and those that have been passed but not taken.
    comments: &'s [Comment],
    passed: Vec<Comment>,
}

/// The subtree and the errors in converting its tokens, unless the tokens do not parse.
pub(super) fn build<G: Parsed>(
    b: G::Builder<'_>,
    entry: Address,
    source: &Source,
    tokens: &Tokens,
) -> Option<(New<G>, Vec<Diagnostic>)> {
    let (texts, has_nodes) =
        (&Texts::new(G::SYNTAX, source), G::SYNTAX.kinds.iter().any(|kind| kind.action.is_some()));
    let (comments, source) = (if has_nodes { source.comments() } else { &[] }, Clones::new(&source.0));
    let (values, marks, passed) = (Vec::with_capacity(64), Vec::with_capacity(64), Vec::new());
    let mut machine =
        Machine::new(&tokens.kinds, Building { b, tokens, texts, source, values, marks, comments, passed });
    let root = G::run(&mut machine, entry)
        .then(|| machine.sink.values.pop().expect("a start rule yields one node"))?;
    Some((root.node(G::site(b)), texts.take_errors()))
}

/// Leaves a subtree for the next edit to free.
pub(super) fn discard<G: Parsed>(b: G::Builder<'_>, node: New<G>) {
    let core = G::site(b).core();
    node.resolve(core).into_iter().for_each(|top| core.give_up(top));
}

/// What is left is of a parse that has failed, or of one whose conversion has panicked.
impl<G: Parsed> Drop for Building<'_, '_, G> {
    fn drop(&mut self) {
        self.values
            .iter()
            .filter(|value| value.is_node)
            .for_each(|it| discard::<G>(self.b, it.node(G::site(self.b))));
    }
}

impl<G: Parsed> Sink for Building<'_, '_, G> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn take(&mut self, step: Step, position: u32) {
        match step {
            Step::Open => self.marks.push(Mark { values: self.values.len(), position }),
            Step::Reopen => self.marks.push(Mark { values: self.values.len() - 1, position }),
            Step::Leave => _ = self.marks.pop(),
            Step::Discard => {
                let mark = self.pop_mark();
                self.values.truncate(mark.values);
            }
            Step::Keep(conversion) => self.values.push(self.token(position, conversion)),
            Step::Tag(slot) => self.values.last_mut().expect("there is a value to tag").slot = slot,
            Step::TagAll(slot) => {
                let mark = self.pop_mark();
                self.values[mark.values..].iter_mut().for_each(|value| value.slot = slot);
            }
            Step::Text(conversion) | Step::TextIfAny(conversion) => {
                let mark = self.pop_mark();
                self.values.truncate(mark.values);
                self.values.extend(match position - mark.position {
                    0 if matches!(step, Step::TextIfAny(_)) => None,
                    1 => Some(self.token(position, conversion)),
                    _ => Some(Value::text(self.stretch(mark, position), INVALID, conversion)),
                });
            }
            Step::Leaf(action) => {
                let text = self.token(position, G::SYNTAX.actions[usize::from(action)].conversion);
                self.values.push(self.node(action, &[text], text.at));
            }
            Step::Close(action) | Step::Wrap(action) => {
                let mark = self.pop_mark();
                self.close(action, mark, position);
                self.marks.extend(matches!(step, Step::Wrap(_)).then_some(mark));
            }
        }
    }
}

impl<G: Parsed> Building<'_, '_, G> {
    #[inline]
    fn pop_mark(&mut self) -> Mark {
        self.marks.pop().expect("a mark has been pushed")
    }

    #[inline]
    fn token(&self, position: u32, conversion: u16) -> Value {
        let last = position as usize - 1;
        Value::text(self.tokens.stretches[last], self.tokens.kinds[last], conversion)
    }

    /// That of the tokens from `mark` on. If there are none, it is where the next begins.
    #[inline]
    fn stretch(&self, mark: Mark, position: u32) -> Stretch {
        let start = self.tokens.stretches[mark.position as usize].start;
        let end =
            if position > mark.position { self.tokens.stretches[position as usize - 1].end } else { start };
        Stretch { start, end }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn close(&mut self, action: u16, mark: Mark, position: u32) {
        if !G::SYNTAX.actions[usize::from(action)]
            .counts
            .contains(&((self.values.len() - mark.values) as u32))
        {
            return;
        }
        let mut at = self.stretch(mark, position);
        if self.values.last().is_some_and(|last| last.at.start > at.end) {
            self.pull_in(mark, at.after());
        }
        if G::SYNTAX.has_default_tree && (!self.comments.is_empty() || !self.passed.is_empty()) {
            at = self.add_comments(mark, at);
        }
        let node = self.node(action, &self.values[mark.values..], at);
        self.values.truncate(mark.values);
        self.values.push(node);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn node(&self, action: u16, values: &[Value], at: Stretch) -> Value {
        let node = G::construct(self.b, action, Parts::new(G::site(self.b), values, self.texts));
        Value::of_node(node.spanned(self.b, Span::new(Source(self.source.next()), at)), at)
    }

    /// Moves the empty nodes at the end of a node to where that ends.
    #[inline(never)]
    fn pull_in(&mut self, mark: Mark, end: Stretch) {
        for value in self.values[mark.values..].iter_mut().rev().take_while(|value| value.at.start > end.end)
        {
            value.at = end;
            if value.is_node {
                value.node::<G>(G::site(self.b)).respan(self.b, &Span::new(self.texts.source.clone(), end));
            }
        }
    }

    /// Adds the comments that are within a node and in none of its children. The root takes all, and grows round them.
    #[inline(never)]
    fn add_comments(&mut self, mark: Mark, at: Stretch) -> Stretch {
        let is_root = self.marks.is_empty();
        let reached = self.comments.partition_point(|comment| is_root || comment.at.end <= at.end);
        self.passed.extend(self.comments.split_off(..reached).unwrap_or_default());
        let first = self.passed.partition_point(|comment| !is_root && comment.at.start < at.start);
        let mut whole = at;
        for Comment { kind, at, .. } in self.passed.split_off(first) {
            let action = G::SYNTAX.kinds[usize::from(kind)].action;
            self.values.extend(action.map(|action| self.node(action, &[Value::text(at, kind, 0)], at)));
            whole = Stretch { start: whole.start.min(at.start), end: whole.end.max(at.end) };
        }
        self.values[mark.values..].sort_by_key(|value| value.at.start);
        whole
    }
}
