//! Classes, components and attributes by name, and a codec for single nodes.
//!
//! Reflection asks nothing of a value's type: it shows what is `Debug`, and links what holds nodes.
#![allow(unsafe_code)]

use std::fmt;
use std::marker::PhantomData;

use crate::attribute::results::Cacheable;
use crate::attribute::unit::{Declared, OnCycle, Unit};
pub use crate::codec::{CodecError, NodeData, Part};
use crate::error::EvalError;
use crate::eval;
use crate::schema::{Kind, TypeInfo};
use crate::tree::navigate::Node;
use crate::tree::node::{Grammar, Raw, down};
use crate::value::{Check, Found};

/// A class of the grammar `G`.
pub struct Class<G>(usize, PhantomData<G>);

impl<G: Grammar> Class<G> {
    /// Every class, `ASTNode` first.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..G::SCHEMA.types.len()).map(Self::at)
    }

    /// The class that has this name in the grammar.
    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|class| class.name() == name)
    }

    fn at(index: usize) -> Self {
        Self(index, PhantomData)
    }

    pub(crate) fn info(self) -> &'static TypeInfo {
        &G::SCHEMA.types[self.0]
    }

    /// The name in the grammar.
    pub fn name(self) -> &'static str {
        self.info().name
    }

    /// Whether no node has exactly this class.
    pub fn is_abstract(self) -> bool {
        self.info().number.is_none()
    }

    /// Whether an aspect declares it, with `interface`.
    pub fn is_interface(self) -> bool {
        self.info().is_interface
    }

    /// The other classes that include this one, the most specific first.
    pub fn supertypes(self) -> impl Iterator<Item = Self> {
        self.info().supertypes.iter().copied().map(Self::at)
    }

    /// Whether `node` is of this class or a subclass.
    pub fn contains(self, node: &Node<G>) -> bool {
        self.info().contains(node.0.class())
    }

    /// The components of a concrete class, in order.
    pub fn components(self) -> Vec<Component<G>> {
        let Some(info) = self.info().number.map(|number| G::SCHEMA.class(number)) else { return Vec::new() };
        let children = info.children.iter().map(|it| {
            let content = match it.kind {
                Kind::Child => Content::Child,
                Kind::Optional => Content::Optional,
                Kind::List => Content::List,
            };
            (&it.field, content(Self::at(it.ty)))
        });
        let mut all: Vec<_> =
            children.chain(info.tokens.iter().map(|it| (&it.field, Content::Token(it.ty)))).collect();
        all.sort_by_key(|(field, _)| field.position);
        let component = |(field, content): (&crate::schema::FieldInfo, _)| Component {
            name: field.name,
            content,
            is_compared: field.is_compared,
            is_source: field.is_source,
        };
        all.into_iter().map(component).collect()
    }

    /// The attributes that a node of this class has, those of the most specific class first.
    pub fn attributes(self) -> Vec<Attribute<G>> {
        let mut attributes: Vec<Attribute<G>> = Vec::new();
        for class in std::iter::once(self).chain(self.supertypes()) {
            for (step, &Declared(unit)) in
                G::STEPS.get().iter().zip(G::ATTRIBUTES).filter(|(step, _)| step.host == class.0)
            {
                let name = unit.label.name().rsplit('.').next().unwrap_or_default();
                if attributes.iter().all(|other| other.name != name) {
                    let (kind, is_circular) =
                        (step.kind, unit.start.is_some() && unit.on_cycle == OnCycle::Iterates);
                    attributes.push(Attribute {
                        name,
                        class,
                        kind,
                        is_circular,
                        params: unit.ops.params,
                        unit,
                    });
                }
            }
        }
        attributes
    }
}

impl<G> Clone for Class<G> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<G> Copy for Class<G> {}

impl<G> PartialEq for Class<G> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<G> Eq for Class<G> {}

impl<G: Grammar> fmt::Debug for Class<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A component of a class.
#[derive(Debug)]
#[non_exhaustive]
pub struct Component<G: Grammar> {
    /// The name of its accessor.
    pub name: &'static str,
    /// What it holds.
    pub content: Content<G>,
    /// Whether structural equality looks at it.
    pub is_compared: bool,
    /// Whether it is marked `@source`.
    pub is_source: bool,
}

/// What a component holds.
#[derive(Debug, PartialEq, Eq)]
pub enum Content<G: Grammar> {
    /// One child.
    Child(Class<G>),
    /// A child or none.
    Optional(Class<G>),
    /// Any number of children.
    List(Class<G>),
    /// A token of this type.
    Token(&'static str),
}

/// The declaration of an attribute.
#[derive(Debug)]
pub struct Attribute<G: Grammar> {
    /// The name of its accessor.
    pub name: &'static str,
    /// The class that it is declared on.
    pub class: Class<G>,
    /// Where its values come from.
    pub kind: AttributeKind,
    /// Whether it is declared `circular`.
    pub is_circular: bool,
    /// How many parameters it has.
    pub params: usize,
    unit: &'static Unit,
}

/// Where an attribute's values come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AttributeKind {
    /// `syn`
    Synthesized,
    /// `inh`
    Inherited,
    /// `coll`
    Collection,
    /// `syn nta`, or a child between slashes in the grammar
    Nonterminal,
}

/// An attribute's value, as far as it can be shown without knowing its type.
#[derive(Debug)]
#[non_exhaustive]
pub struct Shown<'t, G> {
    /// Its `Debug` form, if it has one.
    pub text: Option<String>,
    /// The nodes in it, unless the attribute is `uncached`.
    pub nodes: Vec<&'t G>,
}

impl<G: Grammar> Node<G> {
    /// This node's own class.
    pub fn class_of(&self) -> Class<G> {
        let index = G::SCHEMA.types.iter().position(|ty| ty.number == Some(self.0.class()));
        Class::at(index.expect("each concrete class is a type"))
    }

    /// Evaluates the attribute of this name, if this node has one without parameters.
    pub fn attribute(&self, name: &str) -> Option<Result<Shown<'_, G>, EvalError>> {
        let unit = self.class_of().attributes().into_iter().find(|attribute| attribute.name == name)?.unit;
        let show = unit.ops.show?;
        // SAFETY: this node has the attribute.
        let shown = eval::catch(self.0.core(), || unsafe { show(unit, &self.0) });
        Some(shown.map(|(text, nodes)| Shown { text, nodes: nodes.into_iter().map(down).collect() }))
    }
}

/// Reads an attribute without parameters on a node that has it.
pub(crate) type Show = for<'t> unsafe fn(&'static Unit, &'t Raw) -> (Option<String>, Vec<&'t Raw>);

pub(crate) unsafe fn show<'t, O>(unit: &'static Unit, node: &'t Raw) -> (Option<String>, Vec<&'t Raw>) {
    // SAFETY: the caller's promise.
    unsafe { (debug(unit, std::ptr::from_ref(&unit.read::<(), O>(node, ())).cast()), Vec::new()) }
}

pub(crate) unsafe fn show_and_link<'t, R: Cacheable>(
    unit: &'static Unit,
    node: &'t Raw,
) -> (Option<String>, Vec<&'t Raw>) {
    // SAFETY: the caller's promise.
    let (value, found) = (unsafe { unit.read(node, ()) }, Found::default());
    R::check(&value, Check::collecting(node, &unit.label, &found));
    // SAFETY: the value holds them, and it has just been read.
    let nodes = found.into_parts().0.into_iter().map(|address| unsafe { Raw::at(address) });
    let nodes = nodes.filter(|it| std::ptr::eq(it.core(), node.core())).collect();
    // SAFETY: that is what the unit's readers get.
    (unsafe { debug(unit, std::ptr::from_ref(&value).cast()) }, nodes)
}

unsafe fn debug(unit: &Unit, value: *const u8) -> Option<String> {
    // SAFETY: the caller passes what the unit's readers get.
    unit.ops.debug.map(|debug| fmt::from_fn(|f| unsafe { debug(value, f) }).to_string())
}
