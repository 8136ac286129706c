//! The checked specification: classes, and the attributes woven into them.

mod attributes;
mod classes;
mod collections;
mod components;
mod declare;
mod dispatch;
mod equations;
mod hierarchy;
pub mod implemented;
mod interfaces;
mod rewrites;
mod token_type;
mod weave;

pub use self::classes::{Class, ClassId, Classes, Component, ComponentId, Content};
pub use self::token_type::TokenType;
use crate::diagnostic::Diagnostic;
use crate::source::{FileId, Span};
use crate::syntax::aspect::{self, Block, Item};

/// Past this many errors a stage gives up, as each costs a search for a suggestion.
const MOST_ERRORS: usize = 1000;

/// Numbers index the model's lists.
#[derive(Default)]
pub struct Model<'s> {
    pub classes: Classes,
    /// An inherited attribute has one for each class that declares it.
    pub attributes: Vec<Attribute<'s>>,
    pub families: Vec<Family>,
    pub equations: Vec<Equation<'s>>,
    pub contributions: Vec<Contribution<'s>>,
    pub rules: Vec<Rule<'s>>,
    pub rewriters: Vec<Rewriter>,
    /// Declarations of a synthesized attribute again in a subclass, with the attribute that they mean.
    pub redeclared: Vec<(Written<'s>, usize)>,
    /// Declarations of an inherited attribute again on one class. The macro must drop these.
    pub repeated: Vec<Written<'s>>,
    /// Pairs of declarations that share equations. They spell their types alike, and rustc must confirm them.
    pub alike: Vec<[Written<'s>; 2]>,
    /// Every item, in the order of the text.
    pub items: Vec<Written<'s>>,
    /// The concrete classes that the top of a tree is expected to have.
    pub roots: Vec<ClassId>,
}

impl<'s> Model<'s> {
    /// Weaves `aspects`, given in the order of the text, into `classes`. The result is fit for planning only if
    /// no stage has had an error.
    pub fn new(classes: Classes, aspects: &[Aspect<'s>], errors: &mut Vec<Diagnostic>) -> Self {
        weave::weave(classes, aspects, errors)
    }
}

/// A block, and those of its items that are compiled.
pub struct Aspect<'s> {
    pub file: FileId,
    pub block: &'s Block,
    pub items: Vec<&'s Item>,
}

/// An item of an aspect, with its class resolved.
#[derive(Clone, Copy)]
pub struct Written<'s> {
    pub file: FileId,
    pub block: &'s Block,
    pub item: &'s Item,
    pub class: ClassId,
}

impl Written<'_> {
    /// The place of the attribute's name.
    pub fn span(&self) -> Span {
        self.file.token(self.item.name.span())
    }

    /// `Class.name`.
    pub fn title(&self) -> String {
        format!("{}.{}", self.item.class, self.item.name)
    }
}

pub struct Attribute<'s> {
    pub written: Written<'s>,
    pub syntax: &'s aspect::Declaration,
    /// Without `r#`.
    pub name: String,
    /// Readers borrow the value from a cache.
    pub is_lent: bool,
    /// They seem to get a node, but may borrow after all, if its class's name stands for a type of the user's.
    pub may_be_lent: bool,
    /// For an NTA, in the grammar or not, the component that it is.
    pub component: Option<ComponentId>,
    pub definition: Definition,
}

/// Where an attribute's values come from.
pub enum Definition {
    /// Each concrete class is in one case. The most general is last.
    Synthesized(Vec<Case>),
    Inherited {
        family: usize,
    },
    /// Contributions in the order that one node makes them: superclasses first, then as written.
    Collection {
        contributions: Vec<usize>,
        root: Option<ClassId>,
    },
}

pub struct Case {
    /// In the order of their numbers.
    pub classes: Vec<ClassId>,
    pub source: Source,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Equation(usize),
    /// Another declaration of the same attribute has the cache for these classes.
    Attribute(usize),
    /// These classes store what is an NTA in their superclass.
    Stored(ComponentId),
}

/// The declarations of one inherited attribute, and the equations that they share.
#[derive(Default)]
pub struct Family {
    pub attributes: Vec<usize>,
    /// Without those that have been refined.
    pub equations: Vec<usize>,
}

pub struct Equation<'s> {
    pub written: Written<'s>,
    pub syntax: &'s aspect::Equation,
    /// A declaration that gives its types.
    pub attribute: usize,
    /// For an inherited attribute the component that it is for, or `None` for every child. On a sum type it
    /// stands for the component of that name in each member.
    pub component: Option<ComponentId>,
    /// It uses the child's index, or an equation that it refines does.
    pub has_index: bool,
    /// The equations that `overridden()` and `refined()` run, if the body calls them.
    pub overrides: Option<usize>,
    pub refines: Option<usize>,
    /// For an inherited attribute, the concrete classes and their components where no other equation goes before it.
    pub serves: Vec<(ClassId, ComponentId)>,
}

pub struct Contribution<'s> {
    pub written: Written<'s>,
    pub syntax: &'s aspect::Contribution,
    pub attribute: usize,
    /// The class that it names as having the collection.
    pub host: ClassId,
    /// The NTA that it opts in, if it has no value.
    pub nta: Option<ComponentId>,
}

pub struct Rule<'s> {
    pub written: Written<'s>,
    pub syntax: &'s aspect::Rule,
    pub result: ClassId,
}

/// The rewrite rules for the nodes of one class, which has none above it.
pub struct Rewriter {
    pub host: ClassId,
    /// Concrete classes, with their rules in the order that they are tried.
    pub cases: Vec<(Vec<ClassId>, Vec<usize>)>,
}
