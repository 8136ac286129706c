//! Puts a contributed value into a collection, upcasting or cloning it where the types call for that.

use std::collections::{BTreeSet, HashSet};
use std::hash::{BuildHasher, Hash};
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

/// Adds one value to a collection. Where the element type is known, a node is upcast to it.
pub struct Adder<'c, C>(AnyAdder<'c, C>);

/// What an [`Adder`] derefs to, for collections that are only known to be `Extend`.
pub struct AnyAdder<'c, C>(&'c mut C);

impl<'c, C> Adder<'c, C> {
    #[inline]
    pub fn new(collection: &'c mut C) -> Self {
        Self(AnyAdder(collection))
    }
}

impl<T> Adder<'_, Vec<T>> {
    #[inline]
    pub fn put(&mut self, value: T) {
        self.0.0.push(value);
    }
}

impl<T: Eq + Hash, S: BuildHasher> Adder<'_, HashSet<T, S>> {
    pub fn put(&mut self, value: T) {
        self.0.0.insert(value);
    }
}

impl<T: Ord> Adder<'_, BTreeSet<T>> {
    pub fn put(&mut self, value: T) {
        self.0.0.insert(value);
    }
}

impl<C> AnyAdder<'_, C> {
    #[inline]
    pub fn put<T>(&mut self, value: T)
    where
        C: Extend<T>,
    {
        self.0.extend([value]);
    }
}

impl<'c, C> Deref for Adder<'c, C> {
    type Target = AnyAdder<'c, C>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<C> DerefMut for Adder<'_, C> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

/// One of the values after `each`, on its way into a `C`.
pub struct Item<C, V>(V, PhantomData<C>);

impl<C, V> Item<C, V> {
    #[inline]
    pub fn new(_: &C, value: V) -> Self {
        Self(value, PhantomData)
    }
}

/// A collection whose type of element is known.
pub trait Holds {
    type Element;
}

impl<T> Holds for Vec<T> {
    type Element = T;
}

impl<T, S> Holds for HashSet<T, S> {
    type Element = T;
}

impl<T> Holds for BTreeSet<T> {
    type Element = T;
}

impl<C: Holds<Element = T>, T: Clone> Item<C, &T> {
    /// The elements of a borrowed list are cloned. Method lookup prefers this to [`AsItIs`].
    #[inline]
    pub fn element(self) -> T {
        self.0.clone()
    }
}

pub trait AsItIs<V> {
    fn element(self) -> V;
}

impl<C, V> AsItIs<V> for Item<C, V> {
    #[inline]
    fn element(self) -> V {
        self.0
    }
}
