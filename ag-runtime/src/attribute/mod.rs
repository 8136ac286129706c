//! Where `aspect!`, the woven code and the runtime meet.
//!
//! `aspect!` sees one block, and knows its types and bodies. The build script sees every block, and knows
//! layout and dispatch. Each writes items on the class under names that hash the item's head.
//!
//! A large grammar builds quickly only if little is generated and instantiated for each attribute. So a
//! declaration is one type, built from those in `parameters` and `results`, and generic code is instantiated
//! once for each such type. It is reached through the pointers in a constant [`Unit`], which an optimising
//! compiler turns back into direct calls.
#![allow(unsafe_code)]

pub(crate) mod parameters;
pub(crate) mod results;
pub(crate) mod types;
pub(crate) mod unit;

use std::marker::PhantomData;

use self::parameters::Parameters;
use self::results::Delivery;
use self::types::Types;

/// The signature of the attribute `K`, on a class that declares it or has an equation for it. Nodes live for
/// `'t`, and other borrows in the arguments for `'a`.
#[diagnostic::on_unimplemented(
    message = "the build script has not woven this item",
    note = "`build.rs` must call `ag_codegen::build()`, and reach this `aspect!` through `mod` declarations"
)]
pub trait Typed<'t, 'a, const K: u64> {
    type Sig: Signature;
    /// This is where the types are checked, so that a fault in them is reported once, in the aspect.
    const TYPES: Types = panic!("only a declaration has these");
}

/// Woven for the first item of each block, so that a block which the build script has missed is an error.
#[diagnostic::on_unimplemented(
    message = "the build script has not woven this aspect",
    note = "`build.rs` must call `ag_codegen::build()`, and reach this `aspect!` through `mod` declarations"
)]
pub trait Woven<const K: u64> {}

pub const fn is_woven<T: Woven<K>, const K: u64>() {}

/// How an attribute takes its arguments, and how it gives its result. It is `Send` if its caches are.
pub struct Sig<P, R>(PhantomData<(P, R)>);

/// Takes a [`Sig`] apart. It asks nothing of the user's types.
pub trait Signature {
    type Parameters;
    type Result;
    type Args;
    type Yield;
    type Out;
}

impl<P: Parameters, R: Delivery> Signature for Sig<P, R> {
    type Parameters = P;
    type Result = R;
    type Args = P::Args;
    type Yield = R::Yield;
    type Out = R::Out;
}

pub type SigOf<'t, 'a, C, const K: u64> = <C as Typed<'t, 'a, K>>::Sig;
/// The arguments, as nested pairs: `(a, (b, ()))`.
pub type Args<'t, 'a, C, const K: u64> = <SigOf<'t, 'a, C, K> as Signature>::Args;
/// What an equation yields.
pub type Yield<'t, C, const K: u64> = <SigOf<'t, 't, C, K> as Signature>::Yield;
/// What a reader gets.
pub type Out<'t, C, const K: u64> = <SigOf<'t, 't, C, K> as Signature>::Out;
/// The same type for two declarations exactly if they can share equations.
pub type Alike<'t, 'a, C, const K: u64> =
    PhantomData<*mut (Args<'t, 'a, C, K>, Yield<'t, C, K>, Out<'t, C, K>)>;

/// Tells a macro whether `&X` is a node: a class has an inherent constant of this name, which wins.
pub trait NotNode {
    const __IS_NODE: bool = false;
}

impl<T: ?Sized> NotNode for T {}

pub struct IsNode<const NODE: bool>;

pub trait Choose<Node, Data> {
    type Chosen;
}

impl<Node, Data> Choose<Node, Data> for IsNode<true> {
    type Chosen = Node;
}

impl<Node, Data> Choose<Node, Data> for IsNode<false> {
    type Chosen = Data;
}

/// `Node` if `NODE`, and else `Data`.
pub type IfNode<const NODE: bool, Node, Data> = <IsNode<NODE> as Choose<Node, Data>>::Chosen;
