//! How a record stores each kind of component, and how a node is built from them.
//!
//! Invariant: a node is built in two steps. Everything that can fail or run user code comes first and
//! yields checked inputs; then the record is allocated and filled, which cannot fail.

use std::alloc::Layout;
use std::marker::PhantomData;
use std::ptr::{with_exposed_provenance, with_exposed_provenance_mut as pointer};

use super::arena::Arena;
use super::handle::{AnyId, New};
use super::holder::{set_index, set_parent};
use super::list::List;
use super::node::{Class, Grammar, Header, Link, Raw};
use super::{Core, heap};
use crate::error::TreeError;
use crate::eval::rewrite::rewritten;

/// The place of a node that a constructor has been given. A second handle for it is refused.
pub(crate) const CLAIMED: u16 = u16::MAX - 1;

/// A field of a record.
pub trait Component: Sized {
    type Input;
    type View<'t>;

    /// # Safety
    ///
    /// The record of `host` has such a field at `offset`.
    unsafe fn read(host: &Raw, offset: usize) -> Self::View<'_>;

    /// Makes `host` the parent of the nodes in `input`, and returns the field.
    ///
    /// # Safety
    ///
    /// `host` is the address of a record in the tree that checked `input`, and `place` is this field's.
    unsafe fn adopt(input: Self::Input, host: usize, place: u16) -> Self;

    /// Fills the field at `offset`.
    ///
    /// # Safety
    ///
    /// As for `adopt`, and the field is there.
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn write(input: Self::Input, host: usize, offset: usize, place: u16) {
        // SAFETY: the caller's promise.
        unsafe { pointer::<Self>(host + offset).write(Self::adopt(input, host, place)) };
    }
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
    unsafe fn read(host: &Raw, offset: usize) -> &T {
        // SAFETY: `adopt` linked a `T` of the host's tree.
        unsafe { rewritten(Raw::at(pointer::<Link>(host.address() + offset).read().target(host))) }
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
    unsafe fn read(host: &Raw, offset: usize) -> Option<&T> {
        // SAFETY: the caller's promise; and the child is read only if it is present.
        unsafe {
            (*pointer::<Link>(host.address() + offset) != Link::NONE).then(|| Child::read(host, offset))
        }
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
    unsafe fn read(host: &Raw, offset: usize) -> List<'_, T> {
        // SAFETY: `adopt` linked `T`s of the host's tree.
        unsafe { List::new(host, (*pointer::<Self>(host.address() + offset)).links(host), offset) }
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

impl<T: 'static> Component for Token<T> {
    type Input = T;
    type View<'t> = &'t T;

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn read(host: &Raw, offset: usize) -> &T {
        // SAFETY: the caller's promise.
        unsafe { &*pointer(host.address() + offset) }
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
        struct Pending<'t>(&'t Arena, usize);

        impl Drop for Pending<'_> {
            fn drop(&mut self) {
                self.0.pending.borrow_mut().truncate(self.1);
            }
        }

        let arena = &self.0.local().arena;
        let pending = Pending(arena, arena.pending.borrow().len());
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

    /// The address of a new node, and its handle.
    ///
    /// # Safety
    ///
    /// `class` is the number of a concrete class within `T`, and has `layout`. The caller writes every component next.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub unsafe fn construct<T>(self, class: u16, layout: Layout) -> (usize, New<T>) {
        let address = self.0.local().arena.record(class, layout, self.0);
        // SAFETY: a zeroed record is a root with empty caches, once it has its class and its components.
        unsafe {
            pointer::<u8>(address).write_bytes(0, layout.size());
            (*pointer::<Header>(address)).class = class;
        }
        (address, New::unchecked(AnyId::at(self.0, address, class)))
    }
}
