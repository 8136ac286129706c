//! The rules with nothing left in them but what the machine does.
//!
//! Invariant: the parts of a term have lower numbers than it has. A term may be a part of several.

use std::collections::BTreeSet;
use std::ops::Index;

use ag_parser::{Kind, Step};

use crate::source::Span;
use crate::syntax::grammar::Name;

pub(super) type TermId = usize;

#[derive(Clone)]
pub(super) enum Term {
    /// A token of any of these kinds, and those of them that a message names.
    Token(Vec<Kind>, Vec<Kind>),
    /// The end of the text.
    End,
    Call(usize),
    Sequence(Vec<TermId>),
    Choice(Vec<TermId>),
    /// It is there or not, but no alternative of it is the user's.
    Optional(TermId),
    Loop(Loop),
    Not(TermId),
    Step(Step),
}

#[derive(Clone, Copy)]
pub(super) struct Loop {
    pub body: TermId,
    /// It goes on from the one value that its routine has yielded so far, which needs a mark below it.
    pub reopens: bool,
    pub label: Option<usize>,
}

pub(super) struct Routine {
    pub name: Name,
    pub label: Option<usize>,
    pub body: TermId,
}

#[derive(Default)]
pub(super) struct Terms {
    pub all: Vec<Term>,
    pub spans: Vec<Span>,
    /// The rules, and then routines that are made of parts of them.
    pub routines: Vec<Routine>,
    /// The terms that stand for a rule where it is used.
    pub written_out: BTreeSet<TermId>,
    pub entries: Vec<usize>,
    pub kinds: usize,
    pub labels: Vec<String>,
}

impl Terms {
    pub fn add(&mut self, term: Term, span: Span) -> TermId {
        self.all.push(term);
        self.spans.push(span);
        self.all.len() - 1
    }

    /// The number of a label, among kinds and labels.
    pub fn label(&mut self, text: &str) -> usize {
        let known = self.labels.iter().position(|other| other == text);
        self.kinds
            + known.unwrap_or_else(|| {
                self.labels.push(text.into());
                self.labels.len() - 1
            })
    }

    pub fn parts(&self, term: TermId) -> &[TermId] {
        match &self.all[term] {
            Term::Sequence(parts) | Term::Choice(parts) => parts,
            Term::Optional(part) | Term::Loop(Loop { body: part, .. }) | Term::Not(part) => {
                std::slice::from_ref(part)
            }
            Term::Token(..) | Term::End | Term::Call(_) | Term::Step(_) => &[],
        }
    }

    /// What it is a sequence of.
    pub fn items(&self, term: TermId) -> Vec<TermId> {
        match &self.all[term] {
            Term::Sequence(parts) => parts.iter().flat_map(|&part| self.items(part)).collect(),
            _ => vec![term],
        }
    }
}

impl Index<TermId> for Terms {
    type Output = Term;

    fn index(&self, term: TermId) -> &Term {
        &self.all[term]
    }
}
