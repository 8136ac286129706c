//! The traits through which `aspect!`, the woven code and the runtime meet.
//!
//! `aspect!` sees one block and knows its types and bodies. The build script sees every block and knows
//! layout and dispatch. Each implements traits on the class under a key `K`, a hash of the item's head,
//! and names what the other side wrote by projection.
#![allow(unsafe_code)]

use std::borrow::Borrow;
use std::marker::PhantomData;

use rustc_hash::FxHasher;

use crate::eval::collect::Targets;
use crate::schema::Label;
use crate::tree::node::{Class, Raw, down, raw};
use crate::value::Check;

/// The arguments of `S`: nodes live for `'t`, and other borrows for the call.
pub type Args<'t, 'a, S> = <<S as Signature>::Params as Parameters>::Args<'t, 'a>;
/// What an equation of `S` yields.
pub type Yield<'t, S> = <S as Signature>::Yield<'t>;
/// What a reader of `S` gets.
pub type Out<'t, S> = <S as Signature>::Out<'t>;
/// The arguments of `S`, as a cache keeps them.
pub type Key<'t, S> = <<S as Signature>::Params as Keyed>::Key<'t>;

/// The parameters of the attribute `A`.
pub type Params<A> = <<A as Attribute>::Sig as Signature>::Params;

/// The type of a parameter in the accessor of `S`.
pub type Param<'t, 'a, S, const N: usize> = <S as HasParam<N>>::Type<'t, 'a>;

/// Written by `aspect!` for each parameter of a declaration.
pub trait HasParam<const N: usize> {
    type Type<'t: 'a, 'a>;
}

/// The types in a declaration.
pub trait Signature: 'static {
    type Host: Class;
    type Params: Parameters;
    type Yield<'t>;
    type Out<'t>;
    /// The `Debug` form, if there is one.
    fn debug(_: &Self::Out<'_>) -> Option<String> {
        None
    }
}

/// A declaration that is not `uncached`.
///
/// # Safety
///
/// `Yield` is a `Value`, with this `Data` and `check`, and `Out` is `Copy`. If `COPIED`, they are the same type.
pub unsafe trait Cacheable: Signature<Params: Keyed> {
    const COPIED: bool;
    type Data<'t>;
    fn lend<'t>(value: &'t Self::Yield<'t>) -> Self::Out<'t>;
    fn check(value: Self::Out<'_>, check: Check<'_>);
}

/// All but the nodes in the values and keys of `S`.
pub type Kept<S> = (<S as Cacheable>::Data<'static>, <<S as Signature>::Params as Keyed>::Data<'static>);

/// A parameter list.
pub trait Parameters: 'static {
    type Args<'t: 'a, 'a>;
    /// `None` if the arguments cannot be copied and compared.
    fn comparer<'t: 'a, 'a>() -> Option<Comparer<Self::Args<'t, 'a>>>;
}

/// A parameter list that can key a cache.
///
/// # Safety
///
/// `Key` is a `Value` with this `Data`. The accessor checks the arguments, and `key` its result.
pub unsafe trait Keyed: Parameters {
    type Key<'t>;
    type Data<'t>;
    fn key<'t: 'a, 'a>(args: &Self::Args<'t, 'a>, check: Check<'_>) -> Self::Key<'t>;
    fn args<'t: 'a, 'a>(key: &'a Self::Key<'t>) -> Self::Args<'t, 'a>;
    fn hash<'t: 'a, 'a>(args: &Self::Args<'t, 'a>, hasher: &mut FxHasher);
    fn matches<'t: 'a, 'a>(key: &Self::Key<'t>, args: &Self::Args<'t, 'a>) -> bool;
}

impl Parameters for () {
    type Args<'t: 'a, 'a> = ();

    fn comparer<'t: 'a, 'a>() -> Option<Comparer<()>> {
        Probe(PhantomData).comparer()
    }
}

// SAFETY: there are no arguments.
unsafe impl Keyed for () {
    type Key<'t> = ();
    type Data<'t> = ();

    #[inline]
    fn key<'t: 'a, 'a>((): &(), _: Check<'_>) {}
    #[inline]
    fn args<'t: 'a, 'a>((): &'a ()) {}
    #[inline]
    fn hash<'t: 'a, 'a>((): &(), _: &mut FxHasher) {}
    #[inline]
    fn matches<'t: 'a, 'a>((): &(), (): &()) -> bool {
        true
    }
}

/// Written by `aspect!` for a declaration.
pub trait Declares<const K: u64> {
    type Sig: Signature;
}

/// Woven for a declaration: what its accessor calls.
pub trait Read<const K: u64>: Declares<K> {
    const LABEL: &'static Label;
    fn read<'t: 'a, 'a>(&'t self, args: Args<'t, 'a, Self::Sig>) -> Out<'t, Self::Sig>;
}

/// Woven for an equation or a contribution: the declaration that it belongs to.
#[diagnostic::on_unimplemented(
    message = "the build script has not woven this item",
    note = "`build.rs` must call `ag_codegen::build()`, and reach this `aspect!` through `mod` declarations"
)]
pub trait Head<const K: u64> {
    type Sig: Signature;
}

/// Written by `aspect!` for an equation, or for a start value.
pub trait Equation<const K: u64>: Head<K> {
    fn run<'t: 'a, 'a>(&'t self, index: usize, args: Args<'t, 'a, Self::Sig>) -> Yield<'t, Self::Sig>;
}

/// Woven for an equation that calls `overridden()`.
pub trait Overrides<const K: u64>: Head<K> {
    fn overridden<'t: 'a, 'a>(&'t self, args: Args<'t, 'a, Self::Sig>) -> Yield<'t, Self::Sig>;
}

/// Written by `aspect!` for a circular declaration.
pub trait Circular: Signature {
    fn equal<'t>(old: &Self::Yield<'t>, new: &Self::Yield<'t>) -> bool;
}

/// Written by `aspect!` for a contribution.
pub trait Contribution<const K: u64>: Head<K> {
    #[inline]
    fn when(&self) -> bool {
        true
    }
    fn targets<'t>(&'t self, _: Targets<'_, 't, <Self::Sig as Signature>::Host>) {}
    fn add<'t>(&'t self, collection: &mut Yield<'t, Self::Sig>);
}

/// Woven for everything that has a value for a node: a declaration, an inherited equation, a survey.
pub trait Attribute: 'static {
    type Host: Class;
    type Sig: Signature;
    const ID: usize;
    const LABEL: &'static Label;
    const CIRCULAR: bool = false;

    fn compute<'t: 'a, 'a>(node: &'t Self::Host, args: Args<'t, 'a, Self::Sig>) -> Yield<'t, Self::Sig>;

    fn start<'t: 'a, 'a>(_: &'t Self::Host, _: Args<'t, 'a, Self::Sig>) -> Yield<'t, Self::Sig> {
        unreachable!("only a circular attribute is asked for a start value")
    }

    fn equal<'t>(_: &Yield<'t, Self::Sig>, _: &Yield<'t, Self::Sig>) -> bool {
        false
    }
}

/// Compiles only if a reader can be handed a `T` without a clone.
#[diagnostic::on_unimplemented(
    message = "an attribute cannot return `{Self}` by value, as it is not `Copy`",
    note = "declare `-> &str`, `-> &[T]` or `-> &T`: the equation yields the owned value and readers borrow it",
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

/// Copies and compares arguments, to tell a cycle from a recursion.
pub struct Comparer<T> {
    pub(crate) copy: fn(&T) -> T,
    pub(crate) same: fn(&T, &T) -> bool,
}

/// Finds a [`Comparer`]: method lookup prefers the inherent one, and else takes [`Incomparable`].
pub struct Probe<T>(pub PhantomData<T>);

impl<T: Copy + PartialEq> Probe<T> {
    pub fn comparer(self) -> Option<Comparer<T>> {
        Some(Comparer { copy: |args| *args, same: T::eq })
    }
}

pub trait Incomparable<T>: Sized {
    fn comparer(self) -> Option<Comparer<T>> {
        None
    }
}

impl<T> Incomparable<T> for Probe<T> {}

/// Finds a value's `Debug` form in the same way, or else takes [`Unshown`].
pub struct Show<'v, T>(pub &'v T);

impl<T: std::fmt::Debug> Show<'_, T> {
    pub fn show(self) -> Option<String> {
        Some(format!("{:?}", self.0))
    }
}

pub trait Unshown: Sized {
    fn show(self) -> Option<String> {
        None
    }
}

impl<T> Unshown for Show<'_, T> {}

/// Tells a macro whether `&X` is a node: a class has an inherent constant of this name, which wins.
pub trait NotNode {
    const __IS_NODE: bool = false;
}

impl<T: ?Sized> NotNode for T {}

/// Selects how `&X` is treated in a signature.
pub struct IsNode<const NODE: bool>;

/// Chooses a type by whether `X` is a node.
pub trait Choose<Node, Data> {
    type Chosen;
}

impl<Node, Data> Choose<Node, Data> for IsNode<true> {
    type Chosen = Node;
}

impl<Node, Data> Choose<Node, Data> for IsNode<false> {
    type Chosen = Data;
}

impl IsNode<true> {
    /// A node argument lives as long as the node asked, once it is known to be in the same tree.
    #[inline]
    pub fn admit<'t, X: Class>(argument: &X, check: Check<'t>) -> &'t X {
        check.node(raw(argument));
        // SAFETY: both nodes are in one tree, and that is borrowed for `'t`.
        down(unsafe { Raw::at(raw(argument).address()) })
    }

    #[inline]
    pub fn own<'t, X>(argument: &&'t X) -> &'t X {
        argument
    }

    #[inline]
    pub fn borrow<'t, X>(key: &&'t X) -> &'t X {
        key
    }
}

impl IsNode<false> {
    #[inline]
    pub fn admit<'a, X: ?Sized>(argument: &'a X, _: Check<'_>) -> &'a X {
        argument
    }

    #[inline]
    pub fn own<X: ToOwned + ?Sized>(argument: &&X) -> X::Owned {
        X::to_owned(argument)
    }

    #[inline]
    pub fn borrow<X: ToOwned + ?Sized>(key: &X::Owned) -> &X {
        key.borrow()
    }
}

/// The key of a parameter `&X`.
pub trait Keep<'t, X: ?Sized> {
    type Kept;
}

impl<'t, X: 't> Keep<'t, X> for IsNode<true> {
    type Kept = &'t X;
}

impl<X: ToOwned + ?Sized> Keep<'_, X> for IsNode<false> {
    type Kept = X::Owned;
}
