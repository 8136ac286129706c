//! Reads the inside of an `aspect!` block, for the macro and for the build script alike.
//!
//! Bodies stay opaque tokens with their spans. A faulty item is skipped, and the others are still read.

mod declaration;
mod items;
mod tokens;

use proc_macro2::{Group, Ident, TokenStream};
use syn::ext::IdentExt;
use syn::{Attribute, Error, Type};

pub use self::items::parse;
pub use self::tokens::is_call;
use super::grammar::Count;
use crate::names;

#[derive(Default)]
pub struct Block {
    /// Empty if it has none.
    pub name: String,
    pub items: Vec<Item>,
    pub errors: Vec<Error>,
    /// The words in the heads of the items that could not be read. An error about one of them could be an echo.
    pub skipped: Vec<String>,
    /// The same, of items that may be about interfaces.
    pub skipped_types: Vec<String>,
}

pub struct Item {
    /// Documentation, `cfg` and lint attributes.
    pub attrs: Vec<Attribute>,
    /// The class that the item is written for.
    pub class: Ident,
    /// The attribute's name, or the keyword of an item that has none.
    pub name: Ident,
    /// Identifies the item among those of its class, and does not change when a body or a type does.
    pub key: u64,
    pub kind: ItemKind,
}

impl Item {
    /// Whether an attribute may keep it from being compiled.
    pub(crate) fn is_conditional(&self) -> bool {
        self.attrs.iter().any(|attr| attr.path().is_ident("cfg") || attr.path().is_ident("cfg_attr"))
    }

    /// The key of the declaration that this item is, or belongs to.
    pub fn declaration_key(&self) -> u64 {
        match &self.kind {
            ItemKind::Equation(Equation { child: Some(_), params, .. }) => {
                AttributeKind::Inherited.key(&self.name, params.len())
            }
            ItemKind::Equation(equation) => AttributeKind::Synthesized.key(&self.name, equation.params.len()),
            ItemKind::Contribution(_) => AttributeKind::Collection.key(&self.name, 0),
            _ => self.key,
        }
    }
}

pub enum ItemKind {
    Declaration(Box<Declaration>),
    Equation(Equation),
    Contribution(Contribution),
    Rule(Rule),
    /// The item's class is a new interface, which includes itself in these.
    Interface(Vec<Ident>),
    Implements(Vec<Ident>),
}

pub struct Declaration {
    pub kind: AttributeKind,
    pub caching: Caching,
    pub cycle: OnCycle,
    /// How many nodes an NTA has, and their class.
    pub nta: Option<(Count, Ident)>,
    pub params: Vec<(Ident, Type)>,
    pub result: Type,
    /// The start value of a circular attribute or a collection, or a fallback.
    pub start: Option<Group>,
    pub root: Option<Ident>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttributeKind {
    Synthesized,
    Inherited,
    Collection,
}

impl AttributeKind {
    fn key(self, name: &Ident, params: usize) -> u64 {
        names::key(&format!("{} {} {params}", self as u8, name.unraw()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caching {
    Chosen,
    Lazy,
    Uncached,
}

/// What an attribute does about a cycle that it is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnCycle {
    Nothing,
    Iterates,
    FallsBack,
}

pub struct Equation {
    /// For an inherited attribute, the child that it is defined for.
    pub child: Option<Child>,
    pub params: Vec<(Ident, Option<Type>)>,
    pub body: Group,
    /// The aspect whose equation it replaces.
    pub refines: Option<Ident>,
    /// It is the body of the declaration before it.
    pub is_inline: bool,
    /// The key that it would have without `refine`.
    pub head: u64,
}

impl Equation {
    /// The arguments of each call of `overridden` or `refined`.
    pub fn calls(&self, function: &str) -> Vec<Group> {
        let is_meant = function != "refined" || self.refines.is_some();
        if is_meant { tokens::calls(self.body.stream(), function) } else { Vec::new() }
    }

    /// Whether it is given the child's index, to use or to pass on.
    pub fn takes_index(&self) -> bool {
        self.child.as_ref().is_some_and(|child| child.index.is_some() || self.refines.is_some())
    }
}

pub struct Child {
    /// `None` for `*`.
    pub name: Option<Ident>,
    pub index: Option<Ident>,
}

pub struct Contribution {
    /// The class that the collection is declared on.
    pub host: Ident,
    pub gift: Gift,
    pub condition: Option<TokenStream>,
    pub target: Option<Operand>,
}

pub enum Gift {
    Value(Operand),
    /// All that the nodes of an NTA contribute. It has the NTA's name and its arguments.
    Nta(Ident, Group),
}

/// An expression, perhaps after `each`.
pub struct Operand {
    pub is_each: bool,
    pub tokens: TokenStream,
}

pub struct Rule {
    pub condition: Option<TokenStream>,
    pub result: Ident,
    pub body: Group,
}
