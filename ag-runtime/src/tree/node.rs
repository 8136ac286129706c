//! References to nodes, and the classes that give them types.
//!
//! Invariant: a reference to [`Raw`], [`Node`](crate::Node) or a [`Class`] is the address of a record in a live tree,
//! and the record's class is within the reference's class. The types have no size; the record is reached
//! through the slab's exposed provenance.
//!
//! The conversions are instantiated for every class, so each is a bare `transmute`.

use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::mem::{transmute, transmute_copy};
use std::panic::RefUnwindSafe;
use std::ptr::{self, with_exposed_provenance};

use super::Core;
use super::component::Site;
use super::heap::{self, WORD};
use crate::attribute::unit::Declared;
use crate::concurrent::team::Misses;
use crate::error::TreeError;
use crate::eval::steps::Steps;
use crate::schema::{ClassInfo, Room, Schema, TokenInfo};
use crate::token::Datum;

/// How far to prefetch for the next few nodes, and for the large subtree after this one, whose root is at
/// its far end.
pub(crate) const NEAR: usize = 2 << 10;
pub(crate) const FAR: usize = 32 << 10;

/// A node class of some grammar.
///
/// # Safety
///
/// Only `grammar!` implements this: the type is a transparent wrapper of the untyped node, and the records
/// of the classes that it contains all begin with its own, if it has one. `Sort` contains them too.
pub unsafe trait Class: Sized + 'static {
    /// The grammar's `ASTNode`.
    type Grammar: Grammar;
    /// The name in the grammar.
    const NAME: &'static str;
    /// What can stand where one of this class does, such as `Expr` for `Add`. Edits take and return it.
    type Sort: Class<Grammar = Self::Grammar>;

    /// Whether the concrete class with this number is one of these.
    #[doc(hidden)]
    fn contains(class: u16) -> bool;
}

/// The class is `S` or a subclass of it.
///
/// # Safety
///
/// Only `grammar!` implements this: `S` contains every class that `Self` does.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a kind of `{S}`")]
pub unsafe trait Is<S>: Class {}

/// The class `ASTNode`, which stands for its grammar.
///
/// # Safety
///
/// Only `grammar!` implements this: the schema describes the records of its classes.
pub unsafe trait Grammar: Class<Grammar = Self> {
    /// What [`Tree::build`](crate::Tree::build) returns.
    type Builder<'t>: Copy;
    /// The generated enum `attr`, which names attributes for [`Tree::eval_all`](crate::Tree::eval_all).
    type Attr: Copy;
    /// `Send` or `Sync` if every token, key and cached value is, apart from the nodes in them.
    #[doc(hidden)]
    type Contents;
    #[doc(hidden)]
    const SCHEMA: &'static Schema;
    #[doc(hidden)]
    const HAS_REWRITES: bool;
    #[doc(hidden)]
    const HAS_REGIONS: bool;
    #[doc(hidden)]
    const ATTRIBUTES: &'static [Declared];
    #[doc(hidden)]
    const STEPS: &'static Steps;
    #[doc(hidden)]
    fn attr_number(attr: Self::Attr) -> usize;
    #[doc(hidden)]
    fn builder(site: Site<'_, Self>) -> Self::Builder<'_>;
    #[doc(hidden)]
    fn site<'t>(builder: Self::Builder<'t>) -> Site<'t, Self>;
    /// Gives workers code of their own for each attribute, when optimising. Nothing is compiled for it unless a context is made.
    #[doc(hidden)]
    fn specialise(_: &mut Misses) {}
    /// Calls `work` with a constant for the first class that has the same layout as `class`. Its name and
    /// places may differ. Once inlined, code that reads the schema is specialised. A debug build has no
    /// use for that, and is spared the code.
    #[doc(hidden)]
    fn with_layout<R>(class: u16, work: impl FnOnce(&'static ClassInfo) -> R) -> R {
        work(Self::SCHEMA.class(class))
    }
}

/// The start of every record.
#[repr(C)]
pub(crate) struct Header {
    pub(crate) class: u16,
    /// Which component of which class holds this node; 0 if none does.
    pub(crate) place: u16,
    pub(crate) parent: Link,
}

pub const HEADER: Room = Room::of::<Header>();

/// The distance in words from a node to another record of its tree; 0 for none.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Link(i32);

impl Link {
    pub const NONE: Self = Self(0);

    #[inline]
    pub fn between(from: usize, to: usize) -> Self {
        Self((to.wrapping_sub(from) / WORD) as i32)
    }

    #[inline]
    pub fn target(self, from: &Raw) -> usize {
        from.address().wrapping_add_signed(self.0 as isize * WORD as isize)
    }
}

/// A node of any class and grammar.
///
/// The cell tells rustc that memory changes behind a reference, and the pointer keeps it on its thread.
#[repr(C)]
pub struct Raw([UnsafeCell<u8>; 0], PhantomData<*mut ()>);

impl RefUnwindSafe for Raw {}

impl Raw {
    /// # Safety
    ///
    /// `address` is that of a node, in a tree that is borrowed for `'t`.
    #[inline]
    pub(crate) unsafe fn at<'t>(address: usize) -> &'t Self {
        // SAFETY: the caller's promise.
        unsafe { &*with_exposed_provenance(address) }
    }

    /// # Safety
    ///
    /// `compressed` came from a node, in a tree that is borrowed for `'t`.
    #[inline]
    pub(crate) unsafe fn expand<'t>(compressed: u32) -> &'t Self {
        // SAFETY: the caller's promise.
        unsafe { Self::at(heap::expand(compressed)) }
    }

    /// # Safety
    ///
    /// This node is a `T`.
    #[inline]
    pub(crate) unsafe fn typed<T: Class>(&self) -> &T {
        // SAFETY: a class is a transparent wrapper of `Raw`.
        unsafe { transmute::<&Self, &T>(self) }
    }

    #[inline]
    pub(crate) fn address(&self) -> usize {
        ptr::from_ref(self).addr()
    }

    #[inline]
    pub(crate) fn compress(&self) -> u32 {
        heap::compress(self.address())
    }

    /// Starts to load the memory `bytes` further on. Nodes lie in the order built, which most walks follow.
    #[inline]
    pub(crate) fn prefetch(&self, bytes: usize) {
        #[cfg(not(target_arch = "x86_64"))]
        let _ = bytes;
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 processor has the instruction, and it accepts any address.
        unsafe {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            _mm_prefetch::<_MM_HINT_T0>(ptr::without_provenance(self.address() + bytes));
        }
    }

    #[inline]
    fn header(&self) -> &Header {
        // SAFETY: every record begins with a header, which changes only while nothing refers to the node.
        unsafe { &*with_exposed_provenance(self.address()) }
    }

    /// The number of this node's class.
    #[inline]
    pub fn class(&self) -> u16 {
        // SAFETY: every record begins with its class. The rest of the header may be another thread's to write.
        unsafe { (*with_exposed_provenance::<Header>(self.address())).class }
    }

    /// The number of the component that holds this node; 0 for a root.
    #[inline]
    pub fn place(&self) -> u16 {
        self.header().place
    }

    #[inline]
    pub(crate) fn parent(&self) -> Option<&Self> {
        (self.header().parent != Link::NONE).then(|| self.above())
    }

    /// The parent, for user code.
    #[inline]
    pub(crate) fn visible_parent<G: Grammar>(&self) -> Option<&Self> {
        if G::HAS_REGIONS {
            self.note_place();
        }
        self.parent().or_else(|| {
            self.refuse_leaving();
            None
        })
    }

    /// The parent, or this node if it is a root.
    #[inline]
    pub(crate) fn above(&self) -> &Self {
        // SAFETY: the link leads to a node of the same tree.
        unsafe { Self::at(self.header().parent.target(self)) }
    }

    #[inline]
    pub(crate) fn core(&self) -> &Core {
        // SAFETY: the owner of a node's slab is its tree, which outlives the reference.
        unsafe { &*heap::owner(self.address()) }
    }

    #[inline]
    pub(crate) fn info(&self) -> &'static ClassInfo {
        self.core().schema.class(self.class())
    }

    /// This node, and then each above it.
    #[inline]
    pub(crate) fn lineage(&self) -> impl Iterator<Item = &Self> + Clone {
        std::iter::successors(Some(self), |node| node.parent())
    }

    /// Where this node has one of its tokens.
    #[inline]
    pub(crate) fn token(&self, token: &TokenInfo) -> *const u8 {
        with_exposed_provenance(self.address() + token.field.offset)
    }

    /// The value of one of this node's tokens, if its type is a `Token`.
    pub(crate) fn datum(&self, token: &TokenInfo) -> Option<Datum> {
        // SAFETY: the operation is that of the token's type.
        token.ops.codec.map(|codec| unsafe { (codec.encode)(self.token(token)) })
    }

    pub(crate) fn try_datum(&self, token: &TokenInfo) -> Result<Datum, TreeError> {
        self.datum(token).ok_or_else(|| TreeError::unsupported(self.info(), token, "ag_runtime::Token"))
    }

    #[inline]
    pub(crate) fn index(&self, info: &ClassInfo) -> usize {
        let offset = info.index_at.expect("the class can stand in a list");
        // SAFETY: the schema has an index here, which is zero until the node is put in a list.
        unsafe { with_exposed_provenance::<u32>(self.address() + offset).read() as usize }
    }
}

/// Forgets a node's class.
#[inline]
pub fn raw<T: Class>(node: &T) -> &Raw {
    // SAFETY: a class is a transparent wrapper of `Raw`.
    unsafe { transmute::<&T, &Raw>(node) }
}

/// A node as one of its superclasses.
#[inline]
pub fn up<T: Is<S>, S: Class>(node: &T) -> &S {
    // SAFETY: every `T` is an `S`.
    unsafe { transmute::<&T, &S>(node) }
}

/// A node of `T`'s grammar, known to be a `T`. After a match on the class number the check is free.
#[inline]
pub fn down<T: Class>(node: &Raw) -> &T {
    assert!(T::contains(node.class()), "dispatch chose the wrong class");
    // SAFETY: the class was just checked; untyped nodes never pass from one grammar's code to another's.
    unsafe { transmute::<&Raw, &T>(node) }
}

/// The parent of a node whose place is known to be in a `T`.
#[inline]
pub fn host<T: Class>(child: &Raw) -> &T {
    down(child.above())
}

/// A node as a variant of the enum `E`.
///
/// # Safety
///
/// `E` is `repr(u16)`. It has a variant whose discriminant is the node's class, and whose one field is a reference
/// to that class, which lives no longer than the node.
#[inline]
pub unsafe fn case<E>(node: &Raw) -> E {
    #[repr(C)]
    struct Variant<'t>(u16, &'t Raw);

    // SAFETY: the Rust reference gives such an enum the layout of a union of such structs.
    unsafe { transmute_copy(&Variant(node.class(), node)) }
}

/// A node's tree.
#[derive(Clone, Copy)]
pub struct Owner<'t>(pub(crate) &'t Core);

#[inline]
pub(crate) fn owner(node: &Raw) -> Owner<'_> {
    Owner(node.core())
}

/// The position of a list's element.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn index<G: Grammar>(element: &Raw) -> usize {
    if G::HAS_REGIONS {
        element.note_index();
    }
    element.index(G::SCHEMA.class(element.class()))
}

/// Gives the wrapper `$name` its place among the classes, identity as its equality, and preorder as its order.
#[doc(hidden)]
#[macro_export]
macro_rules! __class {
    ($name:ident, $text:literal, $grammar:ident, $sort:ident, $numbers:pat, [$($above:ident)*]) => {
        // SAFETY: the generator lists the class's concrete classes, and nests their records.
        unsafe impl $crate::Class for $name {
            type Grammar = $grammar;
            const NAME: &'static ::core::primitive::str = $text;
            type Sort = $sort;
            #[inline]
            fn contains(class: ::core::primitive::u16) -> ::core::primitive::bool {
                ::core::matches!(class, $numbers)
            }
        }
        $(
            // SAFETY: as above.
            unsafe impl $crate::Is<$above> for $name {}
        )*
        impl $name {
            #[doc(hidden)]
            pub const __IS_NODE: ::core::primitive::bool = true;
        }
        impl ::core::cmp::PartialEq for $name {
            #[inline]
            fn eq(&self, other: &Self) -> ::core::primitive::bool {
                ::core::ptr::eq(self, other)
            }
        }
        impl ::core::cmp::Eq for $name {}
        impl ::core::cmp::Ord for $name {
            #[inline]
            fn cmp(&self, other: &Self) -> ::core::cmp::Ordering {
                $crate::__private::document_order($crate::__private::raw(self), $crate::__private::raw(other))
            }
        }
        impl ::core::cmp::PartialOrd for $name {
            #[inline]
            fn partial_cmp(&self, other: &Self) -> ::core::option::Option<::core::cmp::Ordering> {
                ::core::option::Option::Some(::core::cmp::Ord::cmp(self, other))
            }
        }
        impl ::core::hash::Hash for $name {
            #[inline]
            fn hash<__H: ::core::hash::Hasher>(&self, state: &mut __H) {
                ::core::ptr::hash(self, state);
            }
        }
        impl ::core::fmt::Debug for $name {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                ::core::fmt::Debug::fmt($crate::__private::raw(self), f)
            }
        }
    };
}

/// An `unsafe` block or impl that rests on facts that the generator knows, in a crate that may forbid the keyword.
#[doc(hidden)]
#[macro_export]
macro_rules! __trusted {
    ($block:block) => {
        // SAFETY: the generator names each unit and field by the plan that it lays the records out by.
        unsafe { $block }
    };
    ($name:ty: $facts:path { $($items:tt)* }) => {
        // SAFETY: the generator takes these facts from the plan that it lays the records out by.
        unsafe impl $facts for $name { $($items)* }
    };
}
