//! The values that a node is built from, as the generated constructor calls take them.

use std::borrow::Cow;
use std::cell::RefCell;
use std::fmt::Display;
use std::str::FromStr;

use ag_parser::{Kind, Place, Stretch};
use bumpalo::Bump;

use super::messages::quote;
use super::{Syntax, error};
use crate::text::diagnostic::Diagnostic;
use crate::text::source::Source;
use crate::tree::component::Site;
use crate::tree::handle::{AnyId, New};
use crate::tree::node::{Class, Grammar};

/// A node that has no parent yet, or a piece of text.
#[derive(Clone, Copy)]
pub struct Value {
    pub(super) at: Stretch,
    /// The parts of a node's id. A piece of text has its conversion and its kind in the last two.
    node: u32,
    generation: u16,
    class: u16,
    pub(super) slot: u16,
    pub(super) is_node: bool,
}

impl Value {
    #[inline]
    pub(super) fn text(at: Stretch, kind: Kind, conversion: u16) -> Self {
        Self { at, node: 0, generation: conversion, class: kind, slot: 0, is_node: false }
    }

    #[inline]
    pub(super) fn of_node<G: Grammar>(node: New<G>, at: Stretch) -> Self {
        let AnyId { node, generation, class, .. } = node.unexposed_id();
        Self { at, node, generation, class, slot: 0, is_node: true }
    }

    /// The generator gives each node to one component.
    #[inline]
    pub(super) fn node<T: Class>(self, site: Site<'_, T::Grammar>) -> New<T> {
        let Self { node, generation, class, .. } = self;
        assert!(self.is_node && T::contains(class), "a rule yields what its component takes");
        New::own(AnyId { tree: site.core().serial, node, generation, class })
    }

    #[inline]
    pub fn conversion(self) -> u16 {
        self.generation
    }
}

/// The values for one node.
pub struct Parts<'p, 's, G> {
    site: Site<'p, G>,
    values: &'p [Value],
    pub texts: &'s Texts<'s>,
}

impl<'p, 's, G: Grammar> Parts<'p, 's, G> {
    #[inline]
    pub(super) fn new(site: Site<'p, G>, values: &'p [Value], texts: &'s Texts<'s>) -> Self {
        Self { site, values, texts }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn at(&self, place: Place) -> impl Iterator<Item = Value> {
        let count = self.values.len();
        let range = match place {
            Place::Nowhere => 0..0,
            Place::FromStart(index) => index..index + 1,
            Place::FromEnd(index) => count - index..count - index + 1,
            Place::Between(before, after) => before..count - after,
            Place::Tagged(_) => 0..count,
        };
        self.values[range]
            .iter()
            .copied()
            .filter(move |it| !matches!(place, Place::Tagged(slot) if slot != it.slot))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn nodes<T: Class<Grammar = G>>(&self, place: Place) -> impl Iterator<Item = New<T>> {
        self.at(place).map(|value| value.node(self.site))
    }
}

/// The value for a component that always has one.
#[inline]
pub fn only<T>(mut values: impl Iterator<Item = T>) -> T {
    values.next().expect("the rule fills the component")
}

/// Turns pieces of a source into the values of tokens. Where that fails, it notes an error and gives the default.
pub struct Texts<'s> {
    syntax: &'static Syntax,
    pub(super) source: &'s Source,
    text: &'s str,
    /// Each piece is as the source has it.
    is_plain: bool,
    /// Holds those that are not.
    changed: Bump,
    errors: RefCell<Vec<Diagnostic>>,
}

impl<'s> Texts<'s> {
    pub(super) fn new(syntax: &'static Syntax, source: &'s Source) -> Self {
        let text = source.text();
        let is_plain = source.replaced(0..text.len()).is_empty() && !text.contains('\r');
        Self { syntax, source, text, is_plain, changed: Bump::new(), errors: RefCell::default() }
    }

    pub(super) fn take_errors(&self) -> Vec<Diagnostic> {
        self.errors.take()
    }

    #[cold]
    fn refuse(&self, at: Stretch, message: String) {
        self.errors.borrow_mut().push(error(self.source, at, message));
    }

    /// The text, with LF for each line end. It is `None` after an error, and if recovery has made it up.
    #[inline]
    fn read(&self, piece: Value) -> Option<&str> {
        let text = &self.text[piece.at.range()];
        if self.is_plain && !text.is_empty() { Some(text) } else { self.mend(piece) }
    }

    #[inline(never)]
    fn mend(&self, piece: Value) -> Option<&str> {
        if piece.at.range().is_empty() {
            let kind = &self.syntax.kinds[usize::from(piece.class)];
            return kind.literal.or((piece.class == ag_parser::INVALID).then_some(""));
        }
        if let ([(first, _), ..], false) =
            (self.source.replaced(piece.at.range()), self.syntax.has_default_tree)
        {
            self.refuse(Stretch::new(*first..first + 1), "this byte is not UTF-8".into());
            return None;
        }
        Some(match self.source.lossy(piece.at.range()) {
            Cow::Borrowed(text) if !text.contains('\r') => text,
            text => self.changed.alloc_str(&text.replace("\r\n", "\n").replace('\r', "\n")),
        })
    }

    #[inline]
    pub fn text(&self, piece: Value) -> Cow<'_, str> {
        self.read(piece).unwrap_or_default().into()
    }

    pub fn bytes(&self, piece: Value) -> Vec<u8> {
        self.source.bytes(piece.at.range()).into_owned()
    }

    #[inline]
    pub fn parse<T: FromStr<Err: Display> + Default>(&self, piece: Value, ty: &str) -> T {
        self.convert(piece, |text| {
            text.parse().map_err(|cause| {
                format!("{} is not a value of `{ty}`: {cause}", quote(self.source, piece.at))
            })
        })
    }

    #[inline]
    pub fn convert<'t, T: Default, E: Display>(
        &'t self,
        piece: Value,
        convert: impl FnOnce(&'t str) -> Result<T, E>,
    ) -> T {
        let value = self.read(piece).map(convert);
        value
            .and_then(|value| value.map_err(|cause| self.refuse(piece.at, cause.to_string())).ok())
            .unwrap_or_default()
    }
}
