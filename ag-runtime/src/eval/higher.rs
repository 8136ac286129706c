//! Nonterminal attributes (Vogt, Swierstra and Kuiper 1989, "Higher order attribute grammars").
//!
//! An NTA is a cached attribute whose equation yields new subtrees, which are attached as they are stored. In a
//! fixed point, one that is built again in the same way keeps its old nodes, so that values which hold them settle.
#![allow(unsafe_code)]

use std::iter;
use std::marker::PhantomData;

use super::fail;
use super::rewrite::rewritten;
use crate::attribute::results::{Cacheable, Delivery};
use crate::attribute::unit::Unit;
use crate::error::{EvalError, Instance, TreeError};
use crate::token::EqFn;
use crate::tree::derived::built_alike;
use crate::tree::handle::New;
use crate::tree::list::List;
use crate::tree::node::{Class, Raw, raw};
use crate::value::Check;

/// What readers of an NTA get.
#[diagnostic::on_unimplemented(
    message = "an NTA cannot be a `{Self}`",
    label = "expected `&Class`, `Option<&Class>` or `ag_runtime::List<Class>`"
)]
pub trait Nodes<'t>: Copy {
    /// What the equation yields.
    type Built;

    /// # Safety
    ///
    /// `host` has the NTA `unit`, which is of this type.
    unsafe fn attach(built: Self::Built, host: &'t Raw, unit: &Unit) -> Self;
    /// Its nodes as they were built.
    fn built(self) -> impl Iterator<Item = &'t Raw> + Clone;
    /// What readers get for what `attach` has returned.
    fn rewritten(self) -> Self;

    /// The nodes that a reader has got.
    fn tops(self) -> impl Iterator<Item = &'t Raw> {
        self.built()
    }
}

impl<'t, T: Class> Nodes<'t> for &'t T {
    type Built = New<T>;

    unsafe fn attach(built: New<T>, host: &'t Raw, unit: &Unit) -> Self {
        // SAFETY: the caller's promise.
        unsafe { attach(built, host, place(host, unit), None, unit).0.typed() }
    }

    fn built(self) -> impl Iterator<Item = &'t Raw> + Clone {
        iter::once(raw(self))
    }

    #[inline]
    fn rewritten(self) -> Self {
        // SAFETY: it stands in a place that takes a `T`.
        unsafe { rewritten(raw(self)) }
    }
}

impl<'t, T: Class> Nodes<'t> for Option<&'t T> {
    type Built = Option<New<T>>;

    unsafe fn attach(built: Self::Built, host: &'t Raw, unit: &Unit) -> Self {
        // SAFETY: the caller's promise.
        built.map(|built| unsafe { Nodes::attach(built, host, unit) })
    }

    fn built(self) -> impl Iterator<Item = &'t Raw> + Clone {
        self.map(raw).into_iter()
    }

    #[inline]
    fn rewritten(self) -> Self {
        self.map(Nodes::rewritten)
    }
}

impl<'t, T: Class> Nodes<'t> for List<'t, T> {
    type Built = Vec<New<T>>;

    unsafe fn attach(built: Self::Built, host: &'t Raw, unit: &Unit) -> Self {
        let place = place(host, unit);
        // SAFETY: the caller's promise, and the links lead to the `T`s that were just attached.
        unsafe {
            let attach = |(index, element)| attach(element, host, place, Some(index), unit).0;
            let elements: Vec<&Raw> = built.into_iter().enumerate().map(attach).collect();
            List::new(host, host.core().derive_list(host, &elements), 0)
        }
    }

    fn built(self) -> impl Iterator<Item = &'t Raw> + Clone {
        // SAFETY: a link leads to a node of the host's tree.
        self.links.iter().map(move |link| unsafe { Raw::at(link.target(self.host)) })
    }

    /// A list rewrites each element when that is read.
    #[inline]
    fn rewritten(self) -> Self {
        self
    }

    fn tops(self) -> impl Iterator<Item = &'t Raw> {
        self.iter().map(raw)
    }
}

fn place(host: &Raw, unit: &Unit) -> u16 {
    let schema = host.core().schema;
    let nta = &schema.ntas[unit.nta];
    let below =
        |numbers: &std::ops::Range<u16>| host.class().clamp(numbers.start, numbers.end) - numbers.start;
    nta.places.start + schema.types[nta.host].members.iter().map(below).sum::<u16>()
}

/// `Core::derive` for the equation of `unit`, with its safety rules.
pub(super) unsafe fn attach<'t, T: Class>(
    built: New<T>,
    host: &'t Raw,
    place: u16,
    index: Option<usize>,
    unit: &Unit,
) -> (&'t Raw, usize) {
    // SAFETY: the caller's promise.
    unsafe { host.core().derive(built, host, place, index) }.unwrap_or_else(|error| match error {
        TreeError::Foreign { .. } => fail(EvalError::ForeignNode { at: Instance::new(&unit.label, host) }),
        other => fail(other.into()),
    })
}

/// The result of an NTA whose readers get a `T`.
pub struct Grown<'t, T>(PhantomData<fn(&'t T)>);

impl<'t, T: Nodes<'t>> Delivery for Grown<'t, T> {
    type Yield = T::Built;
    type Out = T;
}

// SAFETY: what is kept are nodes that `keep` has attached in the same tree.
unsafe impl<'t, T: Nodes<'t>> Cacheable for Grown<'t, T> {
    // SAFETY: the caller passes two kept values.
    const EQUAL: Option<EqFn> =
        Some(|old, new| unsafe { built_alike(T::built(*old.cast()), T::built(*new.cast())) });
    const ALIKE: Option<EqFn> = Self::EQUAL;
    type Kept = T;

    fn keep(built: T::Built, host: &Raw, unit: &Unit) -> T {
        // SAFETY: `run` passes the unit that the value is for, and its node, whose tree is borrowed for `'t`.
        unsafe { T::attach(built, Raw::at(host.address()), unit) }
    }

    #[inline]
    unsafe fn lend(kept: *const T) -> T {
        // SAFETY: the caller's promise.
        unsafe { *kept }.rewritten()
    }

    fn check(value: &T, check: Check<'_>) {
        value.tops().for_each(|top| check.node(top));
    }

    fn visit(kept: &T, check: Check<'_>) {
        kept.built().for_each(|top| check.node(top));
    }
}
