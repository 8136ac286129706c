//! The checked specification: classes, and the attributes woven into them.

mod classes;
mod declare;
mod dispatch;
mod hierarchy;
pub mod implemented;
mod token_type;
mod weave;

pub use self::classes::{Class, ClassId, Classes, Component, ComponentId, Content};
pub use self::token_type::TokenType;
use crate::diagnostic::Diagnostic;
use crate::source::{FileId, Span};
use crate::syntax::aspect::{self, Item};

pub struct Model<'s> {
    pub classes: Classes,
    /// An inherited attribute has one for each class that declares it.
    pub attributes: Vec<Attribute<'s>>,
    pub families: Vec<Family>,
    pub equations: Vec<Equation<'s>>,
    pub contributions: Vec<Contribution<'s>>,
    /// Declarations of a synthesized attribute again in a subclass, with the attribute that they mean.
    pub redeclared: Vec<(Written<'s>, usize)>,
    /// Declarations of an inherited attribute again on one class. The macro must drop these.
    pub repeated: Vec<Written<'s>>,
}

impl<'s> Model<'s> {
    /// Weaves `items`, given in the order of the text, into `classes`.
    pub fn new(classes: Classes, items: &[(FileId, &'s Item)]) -> Result<Self, Vec<Diagnostic>> {
        weave::weave(classes, items)
    }
}

/// An item of an aspect, with its class resolved.
#[derive(Clone, Copy)]
pub struct Written<'s> {
    pub file: FileId,
    pub item: &'s Item,
    pub class: ClassId,
}

impl Written<'_> {
    /// The place of the attribute's name.
    pub fn span(&self) -> Span {
        self.file.token(self.item.name.span())
    }
}

pub struct Attribute<'s> {
    pub written: Written<'s>,
    pub syntax: &'s aspect::Declaration,
    /// Without `r#`.
    pub name: String,
    /// Readers borrow the value from a cache.
    pub is_lent: bool,
    pub definition: Definition,
}

/// Where an attribute's values come from. Numbers index the model's lists.
pub enum Definition {
    /// Equations, superclasses first.
    Synthesized(Vec<usize>),
    Inherited {
        family: usize,
    },
    /// Contributions in the order that one node makes them: superclasses first, then as written.
    Collection {
        contributions: Vec<usize>,
        root: Option<ClassId>,
    },
}

/// The declarations of one inherited attribute, and the equations that they share.
pub struct Family {
    pub attributes: Vec<usize>,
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
    /// The equation that `overridden()` runs, if the body calls it.
    pub overrides: Option<usize>,
    /// Where no other equation goes before it, in the order of the classes' numbers.
    pub serves: Vec<Served>,
}

/// A concrete class, and for an inherited equation one of its child components.
#[derive(Clone, Copy)]
pub struct Served {
    pub class: ClassId,
    pub component: Option<ComponentId>,
}

pub struct Contribution<'s> {
    pub written: Written<'s>,
    pub syntax: &'s aspect::Contribution,
    pub attribute: usize,
}
