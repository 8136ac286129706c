//! What the runtime can do with a token, and the neutral form in which it reads and writes one.
//!
//! A grammar asks nothing of a token's type. Each operation that the type happens to support is found by
//! name resolution, which prefers an inherent constant to a trait's, and is missing otherwise.
#![allow(unsafe_code)]

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::marker::PhantomData;

use smol_str::SmolStr;

use crate::Symbol;
use crate::tree::handle::{AnyId, Id};
use crate::tree::node::Class;

/// A token's value, in a form that does not depend on its Rust type.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Datum<Node = AnyId> {
    /// An absent value, or a reference that is not set.
    None,
    /// A truth value.
    Bool(bool),
    /// An integer, a character, or the bits of a float.
    Int(i128),
    /// A string or a symbol.
    Text(String),
    /// Values in order.
    List(Vec<Self>),
    /// Values in no order. A map's are lists of a key and a value.
    Set(Vec<Self>),
    /// A reference.
    Node(Node),
}

impl<Node> Datum<Node> {
    /// The same value with each reference replaced by what `map` returns for it.
    pub fn try_map_nodes<Other, E>(
        self,
        map: &mut impl FnMut(Node) -> Result<Datum<Other>, E>,
    ) -> Result<Datum<Other>, E> {
        let mut all = |parts: Vec<Self>| {
            parts.into_iter().map(|part| part.try_map_nodes(map)).collect::<Result<_, E>>()
        };
        Ok(match self {
            Self::None => Datum::None,
            Self::Bool(value) => Datum::Bool(value),
            Self::Int(value) => Datum::Int(value),
            Self::Text(text) => Datum::Text(text),
            Self::List(parts) => Datum::List(all(parts)?),
            Self::Set(parts) => Datum::Set(all(parts)?),
            Self::Node(node) => map(node)?,
        })
    }

    /// Calls `visit` on each reference.
    pub fn each_node(&mut self, visit: &mut impl FnMut(&mut Node)) {
        match self {
            Self::List(parts) | Self::Set(parts) => parts.iter_mut().for_each(|part| part.each_node(visit)),
            Self::Node(node) => visit(node),
            Self::None | Self::Bool(_) | Self::Int(_) | Self::Text(_) => {}
        }
    }
}

impl<Node: Ord> Datum<Node> {
    /// The same value with its sets in order, so that equal values are equal data.
    pub(crate) fn sorted(self) -> Self {
        let all = |parts: Vec<Self>| parts.into_iter().map(Self::sorted).collect::<Vec<_>>();
        match self {
            Self::List(parts) => Self::List(all(parts)),
            Self::Set(parts) => {
                let mut parts = all(parts);
                parts.sort_unstable();
                Self::Set(parts)
            }
            other => other,
        }
    }
}

/// A type of token that can be taken apart and put together again.
///
/// Snapshots and the node codec need this of every token. Repairing references needs it of those that hold
/// an [`Id`]. The types that a grammar can name have it; implement it for your own.
///
/// ```
/// use ag_runtime::{Datum, Token};
///
/// struct Position(u32, u32);
///
/// impl Token for Position {
///     fn encode(&self) -> Datum {
///         (self.0, self.1).encode()
///     }
///
///     fn decode(datum: Datum) -> Option<Self> {
///         Token::decode(datum).map(|(line, column)| Self(line, column))
///     }
/// }
/// assert_eq!(Position::decode(Position(1, 2).encode()).unwrap().1, 2);
/// ```
pub trait Token: Sized + 'static {
    /// Whether a value can hold an [`Id`]. Setting it to `false` only saves time.
    const REFERS: bool = true;

    /// The value as a datum.
    fn encode(&self) -> Datum;

    /// The value that `datum` stands for, or `None` if it stands for none of this type.
    fn decode(datum: Datum) -> Option<Self>;
}

macro_rules! scalars {
    ($($ty:ty: $variant:ident, |$value:ident| $encode:expr, |$datum:ident| $decode:expr;)*) => {$(
        impl Token for $ty {
            const REFERS: bool = false;

            fn encode(&self) -> Datum {
                let $value = self;
                Datum::$variant($encode)
            }

            fn decode(datum: Datum) -> Option<Self> {
                let Datum::$variant($datum) = datum else { return None };
                $decode
            }
        }
    )*};
}

macro_rules! integers {
    ($($ty:ty),*) => { scalars! { $($ty: Int, |it| *it as i128, |it| it.try_into().ok();)* } };
}

integers!(i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);
scalars! {
    bool: Bool, |it| *it, |it| Some(it);
    i128: Int, |it| *it, |it| Some(it);
    u128: Int, |it| it.cast_signed(), |it| Some(it.cast_unsigned());
    char: Int, |it| u32::from(*it).into(), |it| char::from_u32(it.try_into().ok()?);
    f32: Int, |it| it.to_bits().into(), |it| it.try_into().ok().map(f32::from_bits);
    f64: Int, |it| it.to_bits().into(), |it| it.try_into().ok().map(f64::from_bits);
    String: Text, |it| it.clone(), |it| Some(it);
    SmolStr: Text, |it| it.as_str().into(), |it| Some(it.into());
    Symbol: Text, |it| it.as_str().into(), |it| Some(it.into());
}

impl<T: Class> Token for Id<T> {
    fn encode(&self) -> Datum {
        Datum::Node(self.erase())
    }

    /// A reference whose target is gone decodes to an id that no tree accepts.
    fn decode(datum: Datum) -> Option<Self> {
        match datum {
            Datum::Node(id) => id.cast(),
            Datum::None => Some(Self::dangling()),
            _ => None,
        }
    }
}

/// A reference token. It is `Option<Id<T>>`, encoded without a wrapper.
pub struct Reference<T: Class>(pub Option<Id<T>>);

impl<T: Class> Token for Reference<T> {
    fn encode(&self) -> Datum {
        self.0.map_or(Datum::None, |id| id.encode())
    }

    fn decode(datum: Datum) -> Option<Self> {
        if datum == Datum::None { Some(Self(None)) } else { Id::decode(datum).map(|id| Self(Some(id))) }
    }
}

impl<T: Class> Clone for Reference<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Class> Copy for Reference<T> {}

impl<T: Class> Default for Reference<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: Class> PartialEq for Reference<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T: Token> Token for Option<T> {
    const REFERS: bool = T::REFERS;

    fn encode(&self) -> Datum {
        Datum::List(self.iter().map(T::encode).collect())
    }

    fn decode(datum: Datum) -> Option<Self> {
        Vec::decode(datum).filter(|values| values.len() <= 1).map(|mut values| values.pop())
    }
}

impl<A: Token, B: Token> Token for (A, B) {
    const REFERS: bool = A::REFERS || B::REFERS;

    fn encode(&self) -> Datum {
        Datum::List(vec![self.0.encode(), self.1.encode()])
    }

    fn decode(datum: Datum) -> Option<Self> {
        let Datum::List(parts) = datum else { return None };
        let [first, second] = parts.try_into().ok()?;
        A::decode(first).zip(B::decode(second))
    }
}

macro_rules! containers {
    ($([$($generics:tt)*] $ty:ty: $variant:ident of $element:ty, |$part:pat_param| $encode:expr;)*) => {$(
        impl<$($generics)*> Token for $ty {
            const REFERS: bool = <$element>::REFERS;

            fn encode(&self) -> Datum {
                Datum::$variant(self.iter().map(|$part| $encode).collect())
            }

            fn decode(datum: Datum) -> Option<Self> {
                let Datum::$variant(parts) = datum else { return None };
                parts.into_iter().map(<$element>::decode).collect()
            }
        }
    )*};
}

containers! {
    [T: Token] Vec<T>: List of T, |it| it.encode();
    [T: Token + Ord] BTreeSet<T>: Set of T, |it| it.encode();
    [T: Token + Eq + Hash, H: BuildHasher + Default + 'static] HashSet<T, H>: Set of T, |it| it.encode();
    [K: Token + Ord, V: Token] BTreeMap<K, V>: Set of (K, V), |(key, value)| Datum::List(vec![key.encode(), value.encode()]);
    [K: Token + Eq + Hash, V: Token, H: BuildHasher + Default + 'static]
        HashMap<K, V, H>: Set of (K, V), |(key, value)| Datum::List(vec![key.encode(), value.encode()]);
}

type Shared = *const u8;
pub type CloneFn = unsafe fn(Shared, *mut u8);
pub type DropFn = unsafe fn(*mut u8);
pub type EqFn = unsafe fn(Shared, Shared) -> bool;
pub type HashFn = unsafe fn(Shared, &mut dyn Hasher);
pub type DebugFn = unsafe fn(Shared, &mut fmt::Formatter<'_>) -> fmt::Result;

/// The function that drops a `T`, if that does anything. It moves the value out first, so that the room is
/// free by the time user code runs.
pub const fn drop_glue<T>() -> Option<DropFn> {
    unsafe fn glue<T>(value: *mut u8) {
        // SAFETY: the caller has a `T` there, and gives it up.
        drop(unsafe { value.cast::<T>().read() });
    }
    if std::mem::needs_drop::<T>() { Some(glue::<T>) } else { None }
}

/// The operations of one type, on pointers to values of it.
#[derive(Clone, Copy)]
pub struct TokenOps {
    pub size: usize,
    pub is_copy: bool,
    pub drop: Option<DropFn>,
    pub clone: Option<CloneFn>,
    pub eq: Option<EqFn>,
    pub hash: Option<HashFn>,
    pub debug: Option<DebugFn>,
    pub codec: Option<Codec>,
}

/// [`Token`] on pointers.
#[derive(Clone, Copy)]
pub struct Codec {
    pub(crate) refers: bool,
    pub(crate) encode: unsafe fn(Shared) -> Datum,
    /// Each says whether the datum fits. The first writes to empty room, and the second over a value.
    pub(crate) write: unsafe fn(*mut u8, Datum) -> bool,
    pub(crate) assign: unsafe fn(*mut u8, Datum) -> bool,
}

/// Has an inherent constant for each operation that `T` supports, and otherwise that of [`Lacks`].
pub struct Ops<T>(PhantomData<T>);

pub trait Lacks {
    const IS_COPY: bool = false;
    const CLONE: Option<CloneFn> = None;
    const EQ: Option<EqFn> = None;
    const SAME: Option<EqFn> = None;
    const HASH: Option<HashFn> = None;
    const DEBUG: Option<DebugFn> = None;
    const CODEC: Option<Codec> = None;
}

impl<T> Lacks for Ops<T> {}

impl<T: Copy> Ops<T> {
    pub const IS_COPY: bool = true;
}

impl<T: Clone> Ops<T> {
    // SAFETY: the caller passes a `T`, and room for one.
    pub const CLONE: Option<CloneFn> =
        Some(|from, to| unsafe { to.cast::<T>().write(T::clone(&*from.cast())) });
}

impl<T: PartialEq> Ops<T> {
    pub const EQ: Option<EqFn> = Some(Self::eq);

    #[inline]
    unsafe fn eq(one: Shared, other: Shared) -> bool {
        // SAFETY: the caller passes two `T`s.
        unsafe { *one.cast::<T>() == *other.cast::<T>() }
    }
}

impl<T: Hash> Ops<T> {
    // SAFETY: the caller passes a `T`.
    pub const HASH: Option<HashFn> =
        Some(|value, mut hasher| unsafe { T::hash(&*value.cast(), &mut hasher) });
}

impl<T: fmt::Debug> Ops<T> {
    // SAFETY: the caller passes a `T`.
    pub const DEBUG: Option<DebugFn> = Some(|value, f| unsafe { T::fmt(&*value.cast(), f) });
}

impl<T: Token> Ops<T> {
    pub const CODEC: Option<Codec> = Some(Codec {
        refers: T::REFERS,
        // SAFETY: the caller passes a `T`.
        encode: |value| unsafe { T::encode(&*value.cast()) },
        // SAFETY: the caller passes room for a `T`.
        write: |to, datum| T::decode(datum).map(|value| unsafe { to.cast::<T>().write(value) }).is_some(),
        // SAFETY: the caller passes a `T` that nothing borrows.
        assign: |to, datum| T::decode(datum).map(|value| unsafe { *to.cast::<T>() = value }).is_some(),
    });
}

/// The operations of `$ty`. Equality and hashing are those of `$compared`, which has the same bits.
#[doc(hidden)]
#[macro_export]
macro_rules! __token_ops {
    ($ty:ty, $compared:ty) => {{
        use $crate::__private::{Lacks as _, Ops};
        $crate::__private::TokenOps {
            size: ::core::mem::size_of::<$ty>(),
            is_copy: Ops::<$ty>::IS_COPY,
            drop: $crate::__private::drop_glue::<$ty>(),
            clone: Ops::<$ty>::CLONE,
            eq: Ops::<$compared>::EQ,
            hash: Ops::<$compared>::HASH,
            debug: Ops::<$ty>::DEBUG,
            codec: Ops::<$ty>::CODEC,
        }
    }};
}
