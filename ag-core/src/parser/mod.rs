//! Makes a parser of the `.syntax` files of a grammar.
//!
//! | Step | After it |
//! |---|---|
//! | `definition`, `vocabulary` | the files are one, and every name is a rule or a kind of token |
//! | `automaton` | the lexer has its tables, and every token can be matched |
//! | `default_tree` | without an abstract grammar, there are classes, and the rules say which they build |
//! | `yields`, `fragments`, `entries`, `lower`, `filling` | rules are terms, and every node that they build is filled |
//! | `precedence`, `operands` | direct left recursion and precedence levels are loops |
//! | `facts`, `faults` | each choice knows where it must backtrack, and every parse ends |
//! | `code` | terms are instructions |

mod automaton;
mod code;
mod default_tree;
mod definition;
mod entries;
mod facts;
mod faults;
mod filling;
mod fragments;
mod lower;
mod operands;
mod precedence;
mod terms;
mod vocabulary;
mod yields;

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use ag_parser::Place;

pub use self::automaton::Automaton;
pub use self::code::Code;
pub use self::definition::Definition;
use self::facts::Facts;
pub use self::vocabulary::TokenKind;
use crate::diagnostic::Diagnostic;
use crate::model::{ClassId, Classes, ComponentId};
use crate::syntax::grammar::Name;

pub struct Parser {
    pub kinds: Vec<TokenKind>,
    /// What messages call the rules that have a label. Their numbers follow the kinds.
    pub labels: Vec<String>,
    pub automaton: Automaton,
    pub code: Code,
    /// The start rules, each with the class that it yields, as in `code.entries`.
    pub entries: Vec<(Name, ClassId)>,
    pub actions: Vec<Action>,
    /// Number 0 stands for none, and the next two for `true` and `false`.
    pub conversions: Vec<Conversion>,
    pub filter: Option<Name>,
    pub has_default_tree: bool,
    /// The kinds of comment that are nodes, with their actions.
    pub comments: Vec<(ag_parser::Kind, usize)>,
}

/// Builds one node of the values that a part of a rule has yielded.
pub struct Action {
    pub class: ClassId,
    /// With another number of values, they stay as they are.
    pub counts: RangeInclusive<u32>,
    /// One for each parameter of the constructor.
    pub inputs: Vec<Input>,
}

pub struct Input {
    pub component: ComponentId,
    pub place: Place,
    /// Those that its pieces of text may be for.
    pub conversions: BTreeSet<u16>,
}

#[derive(Clone)]
pub enum Conversion {
    None,
    Truth(bool),
    Function(Name),
    Constant(Name),
}

impl Parser {
    /// `None` after noting errors.
    pub fn new(mut definition: Definition, classes: &Classes, errors: &mut Vec<Diagnostic>) -> Option<Self> {
        let before = errors.len();
        definition.apply_descriptors(classes, errors);
        let yields =
            (errors.len() == before).then(|| yields::Yields::new(&definition, classes, errors))??;
        let fragments = fragments::fragments(&definition, &yields);
        let entries = entries::entries(&definition, classes, &yields, &fragments.has_captures, errors);
        let lower::Lowered { mut terms, actions, comments } =
            lower::lower(&definition, classes, &yields, &fragments, errors)?;
        precedence::unfold(&mut terms, &definition, &yields, errors);
        faults::left_recursion(&terms, errors)?;
        let facts = Facts::new(&terms);
        faults::dead_ends(&terms, &facts, errors);
        let code = (errors.len() == before).then(|| Code::new(&terms, &facts, errors))??;
        let Definition { vocabulary, automaton, filter, settings, .. } = definition;
        Some(Self {
            kinds: vocabulary.kinds,
            labels: terms.labels,
            automaton,
            code,
            entries,
            actions,
            conversions: yields.conversions,
            filter,
            has_default_tree: settings.default_tree,
            comments,
        })
    }
}
