//! The classes of a grammar and their components, checked and numbered.
//!
//! Invariant: classes are in preorder with siblings by name, so the concrete classes below any but a union
//! have consecutive numbers, and the order of files and declarations changes nothing.

use std::collections::BTreeMap;
use std::ops::Index;

use super::TokenType;
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::grammar::{Count, File, Marks};

#[derive(Default)]
pub struct Classes {
    pub(super) classes: Vec<Class>,
    pub(super) components: Vec<Component>,
    /// By Rust name.
    pub(super) by_name: BTreeMap<String, ClassId>,
    /// One more than the largest place.
    pub places: usize,
    /// `Element` is another name for `ASTNode`.
    pub has_element: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ClassId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ComponentId(pub usize);

#[derive(Default)]
pub struct Class {
    /// As written in the grammar.
    pub name: String,
    pub rust: String,
    /// `ASTNode` is declared nowhere.
    pub span: Option<Span>,
    /// From 1, unless it is abstract.
    pub number: Option<u16>,
    /// What it derefs to, and whose record its own begins with.
    pub base: Option<ClassId>,
    pub is_sum: bool,
    /// It is a sum whose members do not begin with its record.
    pub is_union: bool,
    /// The grammar asks it to count modifications.
    pub is_counted: bool,
    /// Its own and inherited components, in order.
    pub components: Vec<ComponentId>,
    /// Itself and all types that include it, the most specific first.
    pub supertypes: Vec<ClassId>,
    /// The concrete classes that are of this type, in the order of their numbers.
    pub(super) concrete: Vec<ClassId>,
}

pub struct Component {
    /// The accessor's name.
    pub rust: String,
    pub span: Span,
    /// The topmost class that has it.
    pub owner: ClassId,
    pub content: Content,
    pub marks: Marks,
    /// Its place in the first concrete class at or below the owner. Those of the others follow.
    pub(super) first_place: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    Children(Count, ClassId),
    Token(TokenType),
}

impl Classes {
    pub const TOP: ClassId = ClassId(0);

    /// Checks `files` as one grammar.
    pub fn new(files: &[File]) -> Result<Self, Vec<Diagnostic>> {
        super::declare::classes(files)
    }

    /// The class with this Rust name.
    pub fn find(&self, name: &str) -> Option<ClassId> {
        self.by_name.get(name).copied()
    }

    /// The component of `class`, its own or inherited, with this accessor.
    pub fn component(&self, class: ClassId, name: &str) -> Option<ComponentId> {
        self[class].components.iter().copied().find(|&component| self[component].rust == name)
    }

    /// The components that all members of a sum type have alike, and the fields that were given to all those of
    /// an abstract class. For each, that of each concrete class.
    pub fn shared(&self, class: ClassId) -> Vec<Vec<ComponentId>> {
        let first = self.concrete(class).next().into_iter().flat_map(|first| &self[first].components);
        let candidates = first.map(|&it| &self[it]).filter(|it| {
            self[class].is_sum || it.marks.is_field && self.component(class, &it.rust).is_none()
        });
        let in_all = |component: &Component| {
            let alike = |member| {
                self.component(member, &component.rust).filter(|&it| self[it].content == component.content)
            };
            self.concrete(class).map(alike).collect()
        };
        candidates.filter_map(in_all).collect()
    }

    /// Every class, each after its base.
    pub fn ids(&self) -> impl Iterator<Item = ClassId> + use<> {
        (0..self.classes.len()).map(ClassId)
    }

    pub fn components(&self) -> &[Component] {
        &self.components
    }

    /// `class`, then its base, and so on.
    pub fn bases(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        std::iter::successors(Some(class), |&class| self[class].base)
    }

    /// The concrete classes that are of the type `class`, in the order of their numbers.
    pub fn concrete(&self, class: ClassId) -> impl Iterator<Item = ClassId> + Clone {
        self[class].concrete.iter().copied()
    }

    /// Their numbers.
    pub fn numbers(&self, class: ClassId) -> Vec<u16> {
        self.concrete(class).map(|class| self.number(class)).collect()
    }

    /// The number of a concrete class.
    pub fn number(&self, class: ClassId) -> u16 {
        self[class].number.expect("the class is concrete")
    }

    /// Whether `class` is `other` or a subtype of it.
    pub fn is_a(&self, class: ClassId, other: ClassId) -> bool {
        self[class].supertypes.contains(&other)
    }

    /// Whether a node can be of both classes.
    pub fn overlap(&self, one: ClassId, other: ClassId) -> bool {
        self.is_a(one, other)
            || self.is_a(other, one)
            || self.concrete(one).any(|class| self.is_a(class, other))
    }

    /// The components of `class` that hold children, in order.
    pub fn children(&self, class: ClassId) -> impl DoubleEndedIterator<Item = (ComponentId, Count, ClassId)> {
        self[class].components.iter().filter_map(|&component| match self[component].content {
            Content::Children(count, child) => Some((component, count, child)),
            Content::Token(_) => None,
        })
    }

    /// The number that a child in `component` of the concrete `class` carries. A root carries 0.
    pub fn place(&self, class: ClassId, component: ComponentId) -> u16 {
        let component = &self[component];
        component.first_place as u16 + (self.number(class) - self.number(self[component.owner].concrete[0]))
    }

    /// By class: whether some component has it as the type of its children. `ASTNode` does not count.
    pub fn child_types(&self) -> Vec<bool> {
        let mut is_child = vec![false; self.classes.len()];
        for component in &self.components {
            if let Content::Children(_, child) = component.content {
                is_child[child.0] = child != Self::TOP;
            }
        }
        is_child
    }

    /// The concrete classes that are nobody's child, unless as an `ASTNode`.
    pub fn roots(&self) -> Vec<ClassId> {
        let is_child = self.child_types();
        self.concrete(Self::TOP)
            .filter(|&class| !self[class].supertypes.iter().any(|above| is_child[above.0]))
            .collect()
    }
}

impl Index<ClassId> for Classes {
    type Output = Class;

    fn index(&self, class: ClassId) -> &Class {
        &self.classes[class.0]
    }
}

impl Index<ComponentId> for Classes {
    type Output = Component;

    fn index(&self, component: ComponentId) -> &Component {
        &self.components[component.0]
    }
}
