//! Which types a cache may hold.
//!
//! A cache erases the lifetime of what it stores. That is sound for owned data and for nodes of the
//! cache's own tree, with no interior mutability around the nodes.
//!
//! A type with no lifetime needs no derive, yet `Vec<(Mine, &Decl)>` must be checked part by part, and
//! Rust cannot choose an impl by lifetime. So the macros read a *shape* off the type as written, which
//! says which parts are [`Plain`]. A wrong shape only fails to compile.
#![allow(unsafe_code)]

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::marker::PhantomData;
use std::rc::Rc;
use std::sync::Arc;

use crate::error::{EvalError, Instance};
use crate::eval::fail;
use crate::schema::Label;
use crate::tree::node::{Class, Raw, raw};

/// A type that a cache can hold although it refers to nodes. Derive it; types without a lifetime or a
/// type parameter need nothing.
///
/// # Safety
///
/// Every borrow in the type is a reference to a node that `each_node` reports. None can be replaced
/// through a shared reference, and dropping the value reads none.
#[diagnostic::on_unimplemented(
    message = "an attribute cannot keep `{Self}`",
    label = "a cached value or argument borrows nothing but nodes",
    note = "put `#[derive(ag_runtime::Value)]` on a type of your own that holds nodes",
    note = "to return other borrows, such as `Option<&str>`, mark the attribute `uncached`"
)]
pub unsafe trait Value<S = Deep> {
    #[doc(hidden)]
    fn each_node(&self, visit: &mut dyn FnMut(&Raw));
}

/// The shape of a type written without lifetimes.
pub struct Plain;
/// The shape of a type whose parts are not written out, so that each must be a [`Value`].
pub struct Deep;
/// The shapes of a type's first type argument, and of the rest.
pub struct Parts<First, Rest>(PhantomData<(First, Rest)>);

/// A shape that has parts.
pub trait Nested {
    type First;
    type Rest: Nested;
}

impl Nested for Deep {
    type First = Deep;
    type Rest = Deep;
}

impl<First, Rest: Nested> Nested for Parts<First, Rest> {
    type First = First;
    type Rest = Rest;
}

/// Compiles only if a cache may hold `T`.
#[inline(always)]
pub fn assert_value<T: Value<S>, S>() {}

/// Refuses an argument for an attribute of `node` that holds a node of another tree.
#[inline]
pub fn admit<T: Value<S> + ?Sized, S>(argument: &T, node: &Raw, label: &Label) {
    argument.each_node(&mut |other| {
        if !std::ptr::eq(other.core(), node.core()) {
            fail(EvalError::ForeignArgument { at: Instance::new(label, node) });
        }
    });
}

// SAFETY: a `'static` type borrows nothing that can go away.
unsafe impl<T: 'static + ?Sized> Value<Plain> for T {
    #[inline]
    fn each_node(&self, _: &mut dyn FnMut(&Raw)) {}
}

// SAFETY: this is the one kind of borrow allowed, and it is reported.
unsafe impl<S: Nested, T: Class> Value<S> for &T {
    #[inline]
    fn each_node(&self, visit: &mut dyn FnMut(&Raw)) {
        visit(raw(*self));
    }
}

/// Types that own their parts, change them only through `&mut`, and drop them without reading them.
macro_rules! containers {
    ($([$($generics:tt)*] $ty:ty: |$this:pat_param, $visit:pat_param| $body:expr;)*) => {$(
        // SAFETY: see above; each part is a `Value` by the bounds, and the body visits them all.
        unsafe impl<S: Nested, $($generics)*> Value<S> for $ty {
            #[inline]
            fn each_node(&self, $visit: &mut dyn FnMut(&Raw)) {
                let $this = self;
                $body
            }
        }
    )*};
}

type Second<S> = <<S as Nested>::Rest as Nested>::First;

containers! {
    [T: Value<S::First>] Option<T>: |it, visit| it.iter().for_each(|part| part.each_node(visit));
    [T: Value<S::First>] [T]: |it, visit| it.iter().for_each(|part| part.each_node(visit));
    [T: Value<S::First>, const N: usize] [T; N]: |it, visit| Value::<S>::each_node(&it[..], visit);
    [T: Value<S::First>] Vec<T>: |it, visit| Value::<S>::each_node(&it[..], visit);
    [T: Value<S::First>] VecDeque<T>: |it, visit| it.iter().for_each(|part| part.each_node(visit));
    [T: Value<S::First>] BTreeSet<T>: |it, visit| it.iter().for_each(|part| part.each_node(visit));
    [T: Value<S::First>, H: 'static] HashSet<T, H>: |it, visit| it.iter().for_each(|part| part.each_node(visit));
    [T: Value<S::First> + ?Sized] Box<T>: |it, visit| T::each_node(it, visit);
    [T: Value<S::First> + ?Sized] Rc<T>: |it, visit| T::each_node(it, visit);
    [T: Value<S::First> + ?Sized] Arc<T>: |it, visit| T::each_node(it, visit);
    [T: ?Sized] PhantomData<T>: |_, _| ();
    [T: Value<S::First>, E: Value<Second<S>>] Result<T, E>: |it, visit| match it {
        Ok(value) => value.each_node(visit),
        Err(error) => error.each_node(visit),
    };
    [K: Value<S::First>, V: Value<Second<S>>] BTreeMap<K, V>: |it, visit| for (key, value) in it {
        key.each_node(visit);
        value.each_node(visit);
    };
    [K: Value<S::First>, V: Value<Second<S>>, H: 'static] HashMap<K, V, H>: |it, visit| for (key, value) in it {
        key.each_node(visit);
        value.each_node(visit);
    };
}

/// Leaves, for where a type alias hides that they are plain.
macro_rules! leaves {
    ($($ty:ty),*) => { containers! { $([] $ty: |_, _| ();)* } };
}

leaves!((), bool, char, u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, f32, f64);
leaves!(str, String, crate::Symbol);

macro_rules! tuples {
    ($shape:ty; [$($done:ident: $bound:ty,)*]) => {};
    ($shape:ty; [$($done:ident: $bound:ty,)*] $next:ident $($later:ident)*) => {
        containers! {
            [$($done: Value<$bound>,)* $next: Value<<$shape as Nested>::First>] ($($done,)* $next,):
            |it, visit| {
                #[allow(non_snake_case)]
                let ($($done,)* $next,) = it;
                $($done.each_node(visit);)*
                $next.each_node(visit);
            };
        }
        tuples!(<$shape as Nested>::Rest; [$($done: $bound,)* $next: <$shape as Nested>::First,] $($later)*);
    };
}

tuples!(S; [] A B C D E F G H I J K L);
