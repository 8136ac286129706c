//! Where `aspect!`, the woven code and the runtime meet.
//!
//! `aspect!` sees one block, and knows its types and bodies. The build script sees every block, and knows
//! layout and dispatch. Each writes items on the class under names that hash the item's head.
//!
//! A large grammar builds quickly only if little is generated and instantiated for each attribute. So a
//! signature is two types, built from those in `parameters` and `results`, and generic code is instantiated
//! once for each such type. It is reached through the pointers in a constant [`Unit`], which an optimising
//! compiler turns back into direct calls.
#![allow(unsafe_code)]

pub(crate) mod parameters;
pub(crate) mod results;
pub(crate) mod types;
pub(crate) mod unit;

use self::types::Types;

/// The signature of the attribute `K`, on a class that declares it or has an equation for it. Nodes live for
/// `'t`, and other borrows in the arguments for `'a`.
#[diagnostic::on_unimplemented(
    message = "the build script has not woven this item",
    note = "`build.rs` must call `ag_codegen::build()`, and reach this `aspect!` through `mod` declarations"
)]
pub trait Typed<'t, 'a, const K: u64> {
    /// As nested pairs: `(a, (b, ()))`.
    type Args;
    /// What an equation yields.
    type Yield;
}

/// Written by `aspect!` for the first declaration in a block that has some signature.
pub trait Declares<'t, 'a, const K: u64> {
    /// What a reader gets.
    type Out;
    /// How the arguments and the result are passed. Each is `Send` or `Sync` if what a cache keeps of it is.
    type Parameters;
    type Result;
    /// This is where the types are checked, so that a fault in them is reported once, in the aspect.
    const TYPES: Types;
}

/// Woven for a hash of each block, so that one which the build script has missed, or read otherwise, is an error.
#[diagnostic::on_unimplemented(
    message = "the build script has not woven this aspect",
    note = "`build.rs` must call `ag_codegen::build()`, and reach this `aspect!` through `mod` declarations",
    note = "it sees only the `cfg` options that Cargo knows"
)]
pub trait Woven<const K: u64> {}

pub const fn is_woven<T: Woven<K>, const K: u64>() {}

pub type Args<'t, 'a, C, const K: u64> = <C as Typed<'t, 'a, K>>::Args;
pub type Yield<'t, C, const K: u64> = <C as Typed<'t, 't, K>>::Yield;
pub type Out<'t, C, const K: u64> = <C as Declares<'t, 't, K>>::Out;
pub type Delivered<C, const K: u64> = <C as Declares<'static, 'static, K>>::Result;
pub type Kept<C, const K: u64> = (<C as Declares<'static, 'static, K>>::Parameters, Delivered<C, K>);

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
