//! The ways of an argument from the accessor to the equation, and into a cache's key.
//!
//! A list of parameters is nested pairs, `(A, (B, ()))`. `S` is always a shape for [`Value`].

use std::borrow::Borrow;
use std::hash::Hash;
use std::marker::PhantomData;

use rustc_hash::FxHasher;
use smol_str::SmolStr;

use super::results::{ByValue, Copied};
use crate::tree::node::{Class, raw};
use crate::value::{Check, Value};

/// One parameter, or a list of them.
pub trait Parameters {
    type Args;
    const COUNT: usize = 1;

    /// Refuses a node that the equation would take to live as long as its own tree.
    #[inline]
    fn admit(_: &Self::Args, _: Check<'_>) {}
}

/// Parameters that can key a cache.
///
/// # Safety
///
/// `Args` is `Copy`. `Key` is a `Value`, whose nodes `key` checks.
pub unsafe trait Keyed: Parameters {
    type Key;
    /// Checks all nodes in the arguments.
    fn check(args: &Self::Args, check: Check<'_>);
    fn key(args: &Self::Args, check: Check<'_>) -> Self::Key;
    /// # Safety
    ///
    /// The key outlives every use of the result.
    unsafe fn args(key: *const Self::Key) -> Self::Args;
    fn hash(args: &Self::Args, hasher: &mut FxHasher);
    fn same(one: &Self::Args, other: &Self::Args) -> bool;

    #[inline]
    fn matches(key: &Self::Key, args: &Self::Args) -> bool {
        // SAFETY: the comparison ends before the borrow.
        Self::same(&unsafe { Self::args(key) }, args)
    }
}

/// `&Class`.
pub struct ByNode<T>(PhantomData<fn(T)>);
/// `&str`, which is keyed without an allocation if it is short.
pub struct ByText<T>(PhantomData<fn(T)>);
/// Any other reference, which is keyed by an owned copy.
pub struct ByRef<T, S>(PhantomData<(*const T, S)>);

// SAFETY: it has no values, and stands for the key.
unsafe impl<X: ToOwned<Owned: Value<S, Data: Send>> + ?Sized, S> Send for ByRef<&X, S> {}

// SAFETY: as above.
unsafe impl<X: ToOwned<Owned: Value<S, Data: Sync>> + ?Sized, S> Sync for ByRef<&X, S> {}

impl<T, S> Parameters for ByValue<T, S> {
    type Args = T;
}

impl<'t, X: Class> Parameters for ByNode<&'t X> {
    type Args = &'t X;

    #[inline]
    fn admit(node: &&'t X, check: Check<'_>) {
        check.node(raw(*node));
    }
}

impl<T> Parameters for ByText<T> {
    type Args = T;
}

impl<T, S> Parameters for ByRef<T, S> {
    type Args = T;
}

macro_rules! keyed {
    ($(
        [$($generics:tt)*] $ty:ty => $key_type:ty:
        |$arg:ident, $check:pat_param| $checked:expr, $own:expr, |$key:ident| $borrow:expr;
    )*) => {$(
        // SAFETY: the argument is a shared reference or `Copy`, and the key a checked `Value` or a node.
        unsafe impl<$($generics)*> Keyed for $ty {
            type Key = $key_type;

            #[inline]
            fn check($arg: &Self::Args, $check: Check<'_>) {
                $checked
            }

            #[inline]
            fn key($arg: &Self::Args, $check: Check<'_>) -> Self::Key {
                $own
            }

            #[inline]
            unsafe fn args(key: *const Self::Key) -> Self::Args {
                // SAFETY: the caller's promise.
                let $key = unsafe { &*key };
                $borrow
            }

            #[inline]
            fn hash(arg: &Self::Args, hasher: &mut FxHasher) {
                Hash::hash(arg, hasher);
            }

            #[inline]
            fn same(one: &Self::Args, other: &Self::Args) -> bool {
                one == other
            }
        }
    )*};
}

keyed! {
    [T: Copied + Hash + PartialEq + Value<S>, S] ByValue<T, S> => T:
        |arg, check| arg.check(check), checked(arg.copied(), check), |key| key.copied();
    ['t, X: Class + Hash + PartialEq] ByNode<&'t X> => &'t X:
        |arg, _check| Self::admit(arg, _check), *arg, |key| *key;
    ['a] ByText<&'a str> => SmolStr:
        |_arg, _| (), SmolStr::new(_arg), |key| key.as_str();
    ['a, X: ToOwned<Owned: Value<S>> + Hash + PartialEq + Value<S> + ?Sized, S] ByRef<&'a X, S> => X::Owned:
        |arg, check| X::check(arg, check), checked(X::to_owned(arg), check), |key| key.borrow();
}

#[inline]
fn checked<T: Value<S>, S>(key: T, check: Check<'_>) -> T {
    key.check(check);
    key
}

impl Parameters for () {
    type Args = ();
    const COUNT: usize = 0;
}

// SAFETY: there are no arguments.
unsafe impl Keyed for () {
    type Key = ();

    #[inline]
    fn check((): &(), _: Check<'_>) {}
    #[inline]
    fn key((): &(), _: Check<'_>) {}
    #[inline]
    unsafe fn args(_: *const ()) {}
    #[inline]
    fn hash((): &(), _: &mut FxHasher) {}
    #[inline]
    fn same((): &(), (): &()) -> bool {
        true
    }
}

impl<A: Parameters, B: Parameters> Parameters for (A, B) {
    type Args = (A::Args, B::Args);
    const COUNT: usize = A::COUNT + B::COUNT;

    #[inline]
    fn admit((first, rest): &Self::Args, check: Check<'_>) {
        A::admit(first, check);
        B::admit(rest, check);
    }
}

// SAFETY: it holds of both parts.
unsafe impl<A: Keyed, B: Keyed> Keyed for (A, B) {
    type Key = (A::Key, B::Key);

    #[inline]
    fn check((first, rest): &Self::Args, check: Check<'_>) {
        A::check(first, check);
        B::check(rest, check);
    }

    #[inline]
    fn key((first, rest): &Self::Args, check: Check<'_>) -> Self::Key {
        (A::key(first, check), B::key(rest, check))
    }

    #[inline]
    unsafe fn args(key: *const Self::Key) -> Self::Args {
        // SAFETY: the caller's promise.
        unsafe { (A::args(&raw const (*key).0), B::args(&raw const (*key).1)) }
    }

    #[inline]
    fn hash((first, rest): &Self::Args, hasher: &mut FxHasher) {
        A::hash(first, hasher);
        B::hash(rest, hasher);
    }

    #[inline]
    fn same(one: &Self::Args, other: &Self::Args) -> bool {
        A::same(&one.0, &other.0) && B::same(&one.1, &other.1)
    }
}

/// Names the parts of a list of arguments.
pub trait Pair {
    type First;
    type Rest;
}

impl<A, B> Pair for (A, B) {
    type First = A;
    type Rest = B;
}
