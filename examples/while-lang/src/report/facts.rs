//! The four analyses in one shape, so that no format need tell them apart.

use std::fmt;

use ag_runtime::Symbol;

use crate::analyses::Definition;
use crate::ast::Label;
use crate::sets::{Set, Terms};

pub(super) struct Analysis {
    pub key: &'static str,
    pub title: &'static str,
    /// What holds at the entry of a block and at its exit, each sorted.
    pub facts: fn(&Label) -> [Vec<Fact>; 2],
}

pub(super) const ANALYSES: [Analysis; 4] = [
    Analysis { key: "ae", title: "Available expressions", facts: |l| [l.ae_entry(), l.ae_exit()].map(terms) },
    Analysis {
        key: "rd",
        title: "Reaching definitions",
        facts: |l| [l.rd_entry(), l.rd_exit()].map(definitions),
    },
    Analysis { key: "vb", title: "Very busy expressions", facts: |l| [l.vb_entry(), l.vb_exit()].map(terms) },
    Analysis { key: "lv", title: "Live variables", facts: |l| [l.lv_entry(), l.lv_exit()].map(variables) },
];

pub(super) enum Fact {
    /// A variable or an expression.
    Text(Symbol),
    Definition(Definition),
}

impl fmt::Display for Fact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => f.write_str(text),
            Self::Definition((variable, Some(label))) => write!(f, "({variable}, {label})"),
            Self::Definition((variable, None)) => write!(f, "({variable}, ?)"),
        }
    }
}

fn terms(set: &Terms<'_>) -> Vec<Fact> {
    set.finite().expect("a solution is finite").iter().map(|term| Fact::Text(term.text())).collect()
}

fn definitions(set: &Set<Definition>) -> Vec<Fact> {
    set.iter().copied().map(Fact::Definition).collect()
}

fn variables(set: &Set<Symbol>) -> Vec<Fact> {
    set.iter().copied().map(Fact::Text).collect()
}
