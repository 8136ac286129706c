//! Which types a cache may hold, and whether they may go to another thread with their tree.
//!
//! A cache erases the lifetime of what it stores. That is sound for owned data and for nodes of the
//! cache's own tree, with no interior mutability around the nodes.
//!
//! A type with no lifetime needs no derive, yet `Vec<(Mine, &Decl)>` must be checked part by part, and
//! Rust cannot choose an impl by lifetime. So the macros read a *shape* off the type as written, which
//! says which parts are [`Plain`]. A wrong shape only fails to compile.
#![allow(unsafe_code)]

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::marker::PhantomData;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::error::{EvalError, Instance};
use crate::eval::fail;
use crate::schema::Label;
use crate::tree::node::{Class, Raw, raw};

/// A type that a cache can hold although it refers to nodes. Derive it; types without a lifetime or a
/// type parameter need nothing.
///
/// # Safety
///
/// Every borrow in the type is a reference to a node that `check` passes on. None can be replaced through
/// a shared reference, and dropping the value reads none. `Data` is `Send` or `Sync` only if all else in it is.
#[diagnostic::on_unimplemented(
    message = "an attribute cannot keep `{Self}`",
    label = "a cached value or argument borrows nothing but nodes",
    note = "put `#[derive(ag_runtime::Value)]` on a type of your own that holds nodes",
    note = "to return other borrows, such as `Option<&str>`, mark the attribute `uncached`"
)]
pub unsafe trait Value<S = Deep> {
    #[doc(hidden)]
    type Data;
    #[doc(hidden)]
    fn check(&self, check: Check<'_>);
}

/// Refuses the nodes in a value that are not of the same tree as an attribute instance.
#[derive(Clone, Copy)]
pub struct Check<'c> {
    node: &'c Raw,
    label: &'c Label,
    enters_shared: bool,
    /// If set, the nodes are gathered here and none is refused.
    found: Option<&'c Found>,
}

/// The nodes in a value. Gathering them reads none.
#[derive(Default)]
pub(crate) struct Found {
    addresses: RefCell<Vec<usize>>,
    /// A `List` also borrows links, which an edit may free.
    has_list: Cell<bool>,
    /// The shared parts that have been entered.
    entered: RefCell<FxHashSet<usize>>,
}

impl Found {
    pub fn into_parts(self) -> (Vec<usize>, bool) {
        (self.addresses.into_inner(), self.has_list.get())
    }

    /// Whether both have the same nodes, and no list.
    pub fn matches(self, other: Self) -> bool {
        let as_set = |mut addresses: Vec<usize>| {
            addresses.sort_unstable();
            addresses.dedup();
            addresses
        };
        match (self.into_parts(), other.into_parts()) {
            ((one, false), (other, false)) => one == other || as_set(one) == as_set(other),
            _ => false,
        }
    }
}

impl<'c> Check<'c> {
    /// For an argument, which may come from anywhere.
    #[inline]
    pub fn argument(node: &'c Raw, label: &'c Label) -> Self {
        Self { node, label, enters_shared: true, found: None }
    }

    /// For what an equation yields. A foreign node in that can only be of a tree that is never freed, and
    /// so matters only on another thread. An `Rc` goes to none, and entering it could take any time. An `Arc`
    /// is entered once.
    #[inline]
    pub(crate) fn result(node: &'c Raw, label: &'c Label) -> Self {
        Self { node, label, enters_shared: false, found: None }
    }

    pub(crate) fn collecting(node: &'c Raw, label: &'c Label, found: &'c Found) -> Self {
        Self { node, label, enters_shared: true, found: Some(found) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn node(self, other: &Raw) {
        #[cold]
        #[inline(never)]
        fn note(other: &Raw, node: &Raw, label: &Label, found: Option<&Found>) {
            match found {
                Some(found) => found.addresses.borrow_mut().push(other.address()),
                None => fail(EvalError::ForeignNode { at: Instance::new(label, node) }),
            }
        }
        if self.found.is_some() || !std::ptr::eq(other.core(), self.node.core()) {
            note(other, self.node, self.label, self.found);
        }
    }

    /// Whether to look into an `Rc` or an `Arc`.
    #[inline]
    fn enters<T: ?Sized>(self, shared: &T) -> bool {
        let address = std::ptr::from_ref(shared).addr();
        self.enters_shared && self.found.is_none_or(|found| found.entered.borrow_mut().insert(address))
    }
}

/// The shape of a type written without lifetimes.
pub struct Plain;
/// The shape of any other type, with those of its type arguments.
pub struct Of<Arguments>(PhantomData<Arguments>);
/// The shape of a type whose parts are not written out, so that each must be a [`Value`].
pub type Deep = Of<Unwritten>;

/// The shapes of a type's first type argument, and of the rest.
pub struct Parts<First, Rest>(PhantomData<(First, Rest)>);
/// Any number of [`Deep`] shapes.
pub struct Unwritten;

/// A list of shapes.
pub trait Nested {
    type First;
    type Rest: Nested;
}

impl Nested for Unwritten {
    type First = Deep;
    type Rest = Self;
}

impl<First, Rest: Nested> Nested for Parts<First, Rest> {
    type First = First;
    type Rest = Rest;
}

// SAFETY: a `'static` type borrows nothing that can go away.
unsafe impl<T: 'static + ?Sized> Value<Plain> for T {
    type Data = PhantomData<T>;

    #[inline]
    fn check(&self, _: Check<'_>) {}
}

/// Types that own their parts, change them only through `&mut`, and drop them without reading them.
macro_rules! values {
    ($([$($generics:tt)*] $ty:ty => $data:ty: |$this:pat_param, $check:pat_param| $body:expr;)*) => {$(
        // SAFETY: see above; each part is a `Value` by the bounds, and the body checks them all.
        #[diagnostic::do_not_recommend]
        unsafe impl<S: Nested, $($generics)*> Value<Of<S>> for $ty {
            type Data = $data;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn check(&self, $check: Check<'_>) {
                let $this = self;
                $body
            }
        }
    )*};
}

type Second<S> = <<S as Nested>::Rest as Nested>::First;

#[inline]
fn check_all<'v, S, T: Value<S> + 'v>(parts: impl IntoIterator<Item = &'v T>, check: Check<'_>) {
    parts.into_iter().for_each(|part| part.check(check));
}

values! {
    [T: Class] &T => (): |it, check| check.node(raw(*it));
    [T: Class] crate::List<'_, T> => (): |it, check| {
        check.found.inspect(|found| found.has_list.set(true));
        check.node(it.host);
    };
    [T: Value<S::First>] Option<T> => T::Data: |it, check| if let Some(it) = it { it.check(check) };
    [T: Value<S::First>] [T] => T::Data: |it, check| check_all(it, check);
    [T: Value<S::First>, const N: usize] [T; N] => T::Data: |it, check| check_all(it, check);
    [T: Value<S::First>] Vec<T> => T::Data: |it, check| check_all(it, check);
    [T: Value<S::First>] VecDeque<T> => T::Data: |it, check| check_all(it, check);
    [T: Value<S::First>] BTreeSet<T> => T::Data: |it, check| check_all(it, check);
    [T: Value<S::First>, H: 'static] HashSet<T, H> => (T::Data, H): |it, check| check_all(it, check);
    [T: Value<S::First> + ?Sized] Box<T> => T::Data: |it, check| T::check(it, check);
    [T: Value<S::First> + ?Sized] Rc<T> => Rc<()>: |it, check| if check.enters(&**it) { T::check(it, check) };
    [T: Value<S::First> + ?Sized] Arc<T> => Arc<T::Data>: |it, check| match check.enters_shared {
        true => if check.enters(&**it) { T::check(it, check) },
        false => check.node.core().local().vetted.check(it, || T::check(it, check)),
    };
    [T: Value<S::First> + ?Sized] PhantomData<T> => T::Data: |_, _| ();
    [T: Value<S::First>, E: Value<Second<S>>] Result<T, E> => (T::Data, E::Data): |it, check| match it {
        Ok(value) => value.check(check),
        Err(error) => error.check(check),
    };
    [K: Value<S::First>, V: Value<Second<S>>] BTreeMap<K, V> => (K::Data, V::Data): |it, check| {
        check_all(it.keys(), check);
        check_all(it.values(), check);
    };
    [K: Value<S::First>, V: Value<Second<S>>, H: 'static] HashMap<K, V, H> => (K::Data, V::Data, H): |it, check| {
        check_all(it.keys(), check);
        check_all(it.values(), check);
    };
}

/// Leaves, for where a type alias hides that they are plain.
macro_rules! leaves {
    ($($ty:ty),*) => { values! { $([] $ty => (): |_, _| ();)* } };
}

leaves!((), bool, char, u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, f32, f64);
leaves!(str, String, crate::Symbol);

macro_rules! tuples {
    ($shape:ty; [$($done:ident: $bound:ty,)*]) => {};
    ($shape:ty; [$($done:ident: $bound:ty,)*] $next:ident $($later:ident)*) => {
        values! {
            [$($done: Value<$bound>,)* $next: Value<<$shape as Nested>::First>]
            ($($done,)* $next,) => ($($done::Data,)* $next::Data,): |it, check| {
                #[allow(non_snake_case)]
                let ($($done,)* $next,) = it;
                $($done.check(check);)*
                $next.check(check);
            };
        }
        tuples!(<$shape as Nested>::Rest; [$($done: $bound,)* $next: <$shape as Nested>::First,] $($later)*);
    };
}

tuples!(S; [] A B C D E F G H I J K L);
