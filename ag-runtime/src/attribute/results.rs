//! The ways of a value from the equation into a cache, and from there to a reader.
//!
//! `S` is always a shape for [`Value`].

use std::borrow::Borrow;
use std::marker::PhantomData;

use super::unit::Unit;
use crate::token::EqFn;
use crate::tree::node::Raw;
use crate::value::{Check, Value};

pub trait Delivery {
    type Yield;
    type Out;
}

/// A result that a cache can keep.
///
/// # Safety
///
/// `Kept` is a `Value` whose nodes `keep` has checked, and `Out` is `Copy`. If `COPIED`, the three types are one.
pub unsafe trait Cacheable: Delivery {
    const COPIED: bool = false;
    /// Whether a new approximation says no more than the old one, if that is not up to the user's `PartialEq`.
    const EQUAL: Option<EqFn> = None;
    /// For a result that builds subtrees: whether the old ones, from before an edit, can stand for new ones.
    const ALIKE: Option<EqFn> = None;
    type Kept;
    fn keep(value: Self::Yield, node: &Raw, unit: &Unit) -> Self::Kept;
    /// # Safety
    ///
    /// The value outlives every use of the result.
    unsafe fn lend(kept: *const Self::Kept) -> Self::Out;
    fn check(value: &Self::Out, check: Check<'_>);
    /// Shows `check` the nodes that are kept, and reads none but those that it has built.
    fn visit(kept: &Self::Kept, check: Check<'_>);
}

/// A result or an argument that is passed as it is.
pub struct ByValue<T, S>(PhantomData<(*const T, S)>);

// SAFETY: it has no values, and stands for a `T` in a cache.
unsafe impl<T: Value<S, Data: Send>, S> Send for ByValue<T, S> {}
// SAFETY: as above.
unsafe impl<T: Value<S, Data: Sync>, S> Sync for ByValue<T, S> {}

impl<T, S> Delivery for ByValue<T, S> {
    type Yield = T;
    type Out = T;
}

// SAFETY: by the bounds.
unsafe impl<T: Copied + Value<S>, S> Cacheable for ByValue<T, S> {
    const COPIED: bool = true;
    type Kept = T;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn keep(value: T, node: &Raw, unit: &Unit) -> T {
        value.check(Check::result(node, &unit.label));
        value
    }

    #[inline]
    unsafe fn lend(kept: *const T) -> T {
        // SAFETY: the caller's promise.
        unsafe { (*kept).copied() }
    }

    #[inline]
    fn check(value: &T, check: Check<'_>) {
        value.check(check);
    }

    fn visit(kept: &T, check: Check<'_>) {
        kept.check(check);
    }
}

/// The equation yields an `Owned`, and readers get the reference `T` to it.
pub struct Lent<T, Owned, S>(PhantomData<(*const T, Owned, S)>);

// SAFETY: it has no values, and stands for an `Owned` in a cache.
unsafe impl<T, Owned: Value<S, Data: Send>, S> Send for Lent<T, Owned, S> {}

// SAFETY: as above.
unsafe impl<T, Owned: Value<S, Data: Sync>, S> Sync for Lent<T, Owned, S> {}

impl<T, Owned, S> Delivery for Lent<T, Owned, S> {
    type Yield = Owned;
    type Out = T;
}

// SAFETY: by the bounds.
unsafe impl<'t, X: Value<S> + ?Sized, Owned: Borrow<X> + Value<S> + 't, S> Cacheable
    for Lent<&'t X, Owned, S>
{
    type Kept = Owned;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn keep(value: Owned, node: &Raw, unit: &Unit) -> Owned {
        value.check(Check::result(node, &unit.label));
        value
    }

    #[inline]
    unsafe fn lend(kept: *const Owned) -> &'t X {
        // SAFETY: the caller's promise.
        unsafe { (*kept).borrow() }
    }

    #[inline]
    fn check(value: &&'t X, check: Check<'_>) {
        X::check(value, check);
    }

    fn visit(kept: &Owned, check: Check<'_>) {
        kept.check(check);
    }
}

/// Compiles only if a `T` can be handed on without a clone.
#[diagnostic::on_unimplemented(
    message = "a cached attribute cannot take or return `{Self}` by value, as it is not `Copy`",
    note = "declare `&str`, `&[T]` or `&T`: the equation yields the owned value and readers borrow it",
    note = "or mark the attribute `uncached`, to compute a new value at every read"
)]
pub trait Copied: Sized {
    fn copied(&self) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Copy> Copied for T {
    #[inline]
    fn copied(&self) -> T {
        *self
    }
}
