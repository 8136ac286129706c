//! How a record stores each kind of component, and how a node is built from them.
//!
//! Invariant: a node is built in two steps. Everything that can fail or run user code comes first and
//! yields checked inputs; then the record is allocated and filled, which cannot fail.

use std::alloc::Layout;
use std::marker::PhantomData;
use std::ptr::{with_exposed_provenance, with_exposed_provenance_mut as pointer};

use super::handle::{AnyId, New};
use super::holder::{set_index, set_parent};
use super::list::List;
use super::node::{Class, Grammar, Header, Link, Raw, raw};
use super::{Core, heap};
use crate::error::TreeError;

/// The place of a node that a constructor has been given. A second handle for it is refused.
pub(crate) const CLAIMED: u16 = u16::MAX - 1;

/// A field of a record.
pub trait Component {
    type Input;
    type View<'t>
    where
        Self: 't;

    /// # Safety
    ///
    /// This is a field of `host`'s record.
    unsafe fn read<'t>(&'t self, host: &'t Raw) -> Self::View<'t>;

    /// Makes `host` the parent of the nodes in `input`, and returns the field.
    ///
    /// # Safety
    ///
    /// `host` is the address of a record in the tree that checked `input`, and `place` is this field's.
    unsafe fn adopt(input: Self::Input, host: usize, place: u16) -> Self;
}

/// Exactly one child.
#[repr(transparent)]
pub struct Child<T>(pub(super) Link, PhantomData<fn() -> T>);

/// A child or none.
#[repr(transparent)]
pub struct Optional<T>(Child<T>);

/// A list: a link to an array of links, all relative to the host.
#[repr(C)]
pub struct Children<T> {
    pub(crate) array: Link,
    pub(super) len: u32,
    class: PhantomData<fn() -> T>,
}

/// A value that is not a node.
#[repr(transparent)]
pub struct Token<T>(T);

/// The address of a parentless `T` in the right tree.
pub struct Checked<T>(usize, PhantomData<T>);

/// The address and length of an array of compressed addresses of parentless `T`s in the right tree.
pub struct CheckedList<T>(usize, u32, PhantomData<T>);

impl<T: Class> Component for Child<T> {
    type Input = Checked<T>;
    type View<'t> = &'t T;

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn read<'t>(&'t self, host: &'t Raw) -> &'t T {
        // SAFETY: `adopt` linked a `T` of the host's tree.
        unsafe { Raw::at(self.0.target(host)).typed() }
    }

    #[inline]
    unsafe fn adopt(Checked(child, _): Checked<T>, host: usize, place: u16) -> Self {
        // SAFETY: the child came from a `New`, so nothing refers to it.
        unsafe { set_parent(child, Link::between(child, host), place) };
        Self(Link::between(host, child), PhantomData)
    }
}

impl<T: Class> Component for Optional<T> {
    type Input = Option<Checked<T>>;
    type View<'t> = Option<&'t T>;

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn read<'t>(&'t self, host: &'t Raw) -> Option<&'t T> {
        // SAFETY: the caller's promise, and the child is present.
        (self.0.0 != Link::NONE).then(|| unsafe { self.0.read(host) })
    }

    #[inline]
    unsafe fn adopt(input: Self::Input, host: usize, place: u16) -> Self {
        // SAFETY: the caller's promise.
        Self(
            input.map_or(Child(Link::NONE, PhantomData), |child| unsafe { Child::adopt(child, host, place) }),
        )
    }
}

impl<T> Children<T> {
    /// # Safety
    ///
    /// This is a field of `host`'s record.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) unsafe fn links<'t>(&self, host: &'t Raw) -> &'t [Link] {
        // SAFETY: `adopt` stored `len` links there. With none, the address is the host's, which is aligned.
        unsafe {
            std::slice::from_raw_parts(with_exposed_provenance(self.array.target(host)), self.len as usize)
        }
    }
}

impl<T: Class> Component for Children<T> {
    type Input = CheckedList<T>;
    type View<'t> = List<'t, T>;

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn read<'t>(&'t self, host: &'t Raw) -> List<'t, T> {
        // SAFETY: `adopt` linked `T`s of the host's tree.
        unsafe { List::new(host, self.links(host), std::ptr::from_ref(self).addr() - host.address()) }
    }

    #[inline]
    unsafe fn adopt(CheckedList(array, len, _): CheckedList<T>, host: usize, place: u16) -> Self {
        for index in 0..len {
            // SAFETY: the array is this list's alone, and holds parentless nodes. The generator gives an
            // index to each class that can stand in a list.
            unsafe {
                let slot = pointer::<u32>(array).add(index as usize);
                let element = heap::expand(slot.read());
                set_index(Raw::at(element), index as usize, T::Grammar::SCHEMA);
                slot.cast::<Child<T>>().write(Child::adopt(Checked(element, PhantomData), host, place));
            }
        }
        Self {
            array: if len == 0 { Link::NONE } else { Link::between(host, array) },
            len,
            class: PhantomData,
        }
    }
}

impl<T> Component for Token<T> {
    type Input = T;
    type View<'t>
        = &'t T
    where
        T: 't;

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn read<'t>(&'t self, _: &'t Raw) -> &'t T {
        &self.0
    }

    #[inline]
    unsafe fn adopt(value: T, _: usize, _: u16) -> Self {
        Self(value)
    }
}

/// The tree that a builder builds in.
pub struct Site<'t, G>(&'t Core, PhantomData<G>);

impl<G> Clone for Site<'_, G> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<G> Copy for Site<'_, G> {}

impl<'t, G: Grammar> Site<'t, G> {
    pub(crate) fn new(core: &'t Core) -> Self {
        Self(core, PhantomData)
    }

    pub(crate) fn core(self) -> &'t Core {
        self.0
    }

    #[inline]
    #[track_caller]
    pub fn child<T: Class>(self, child: New<T>) -> Checked<T> {
        let node = TreeError::or_raise(child.resolve(self.0));
        // SAFETY: nothing borrows a node that is not attached.
        unsafe { set_parent(node.address(), Link::NONE, CLAIMED) };
        Checked(node.address(), PhantomData)
    }

    #[inline]
    #[track_caller]
    pub fn optional<T: Class>(self, child: Option<New<T>>) -> Option<Checked<T>> {
        Some(self.child(child?))
    }

    #[inline]
    #[track_caller]
    pub fn list<T: Class>(self, elements: impl IntoIterator<Item = New<T>>) -> CheckedList<T> {
        /// The iterator may build lists of its own, and may panic; this leaves `pending` as it found it.
        struct Pending<'t>(&'t Core, usize);

        impl Drop for Pending<'_> {
            fn drop(&mut self) {
                self.0.arena.pending.borrow_mut().truncate(self.1);
            }
        }

        let arena = &self.0.arena;
        let pending = Pending(self.0, arena.pending.borrow().len());
        for element in elements {
            let Checked(address, _) = self.child(element);
            arena.pending.borrow_mut().push(heap::compress(address));
        }
        let elements = &arena.pending.borrow()[pending.1..];
        if elements.is_empty() {
            return CheckedList(0, 0, PhantomData);
        }
        let array = arena.array(elements.len(), self.0);
        // SAFETY: the array has room for these.
        unsafe { pointer::<u32>(array).copy_from_nonoverlapping(elements.as_ptr(), elements.len()) };
        CheckedList(array, elements.len() as u32, PhantomData)
    }

    /// Allocates a `T` and lets `fill` write its components.
    ///
    /// # Safety
    ///
    /// `R` is the record of the concrete class `T`, whose number is `class`. `fill` writes every component and does not panic.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub unsafe fn construct<T: Class<Grammar = G>, R>(
        self,
        class: u16,
        fill: impl FnOnce(*mut R, usize),
    ) -> New<T> {
        let address = self.0.arena.record(class, Layout::new::<R>(), self.0);
        // SAFETY: a zeroed record is a root with empty caches, once it has its class and its components.
        unsafe {
            pointer::<R>(address).write_bytes(0, 1);
            (*pointer::<Header>(address)).class = class;
        }
        fill(pointer(address), address);
        New::own(AnyId::at(self.0, address, class))
    }
}

/// Where the record of `node` is.
#[inline]
pub fn address_of<T: Class, R>(node: &T) -> *const R {
    with_exposed_provenance(raw(node).address())
}

/// Reads the component `$field` of `$node`, whose class has the record `$record`.
#[doc(hidden)]
#[macro_export]
macro_rules! __component {
    ($node:expr, $record:ty, $field:ident) => {{
        let (node, record) =
            ($crate::__private::raw($node), $crate::__private::address_of::<_, $record>($node));
        // SAFETY: the generator names the record of the node's own class.
        unsafe { $crate::__private::Component::read(&(*record).$field, node) }
    }};
}

/// Builds a `$class` from checked inputs, each with the record that declares its field, and its place.
#[doc(hidden)]
#[macro_export]
macro_rules! __construct {
    ($site:expr, $class:ty, $number:literal, $record:ty, $($input:ident => $owner:ident.$field:ident @ $place:literal,)*) => {{
        let site = $site;
        // SAFETY: the generator names the class's record, and each of its components with its place.
        unsafe {
            site.construct::<$class, $record>($number, |_record, _host| {
                $((&raw mut (*_record.cast::<$owner>()).$field).write($crate::__private::Component::adopt($input, _host, $place));)*
            })
        }
    }};
}
