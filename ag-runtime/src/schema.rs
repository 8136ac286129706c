//! The static tables through which the runtime sees a grammar.

use std::alloc::Layout;
use std::ops::Range;

use crate::attribute::unit::{Declared, Unit};
use crate::error::TreeError;
use crate::token::TokenOps;
use crate::tree::holder::Holder;
use crate::tree::node::Raw;

/// A grammar's classes, and what its trees need room for.
pub struct Schema {
    /// Every class, abstract ones and sum types too. `ASTNode` is first.
    pub types: &'static [TypeInfo],
    /// The concrete classes by number, which counts from 1.
    pub classes: &'static [ClassInfo],
    /// The components that hold the nodes of NTAs, in the order in which they follow the children.
    pub ntas: &'static [NtaInfo],
    /// One more than the largest place.
    pub places: usize,
    /// Whether any token needs to be dropped.
    pub has_drops: bool,
    /// How many units have a cache. Their ids come first.
    pub cached: usize,
    /// Where every record has its span, if nodes have spans. It is the first token of every class.
    pub span_at: Option<usize>,
    pub has_regions: bool,
    pub enrol: Option<unsafe fn(&Raw, Option<Holder<'_>>)>,
    /// If it has regions, those units by id.
    pub units: &'static [Declared],
    /// The size of the largest value that an equation yields.
    pub largest_value: usize,
}

/// The largest of `sizes`, or 0.
pub const fn largest(mut sizes: &[usize]) -> usize {
    let mut most = 0;
    while let [size, rest @ ..] = sizes {
        (most, sizes) = (if *size > most { *size } else { most }, rest);
    }
    most
}

/// A size and an alignment. rustc interprets the arithmetic of a `Layout` far more slowly.
#[derive(Clone, Copy)]
pub struct Room(pub usize, pub(crate) usize);

impl Room {
    pub const fn of<T>() -> Self {
        Self(size_of::<T>(), align_of::<T>())
    }

    /// The same in words of its own, by which a grammar with regions tells components apart.
    pub const fn apart(self) -> Self {
        Self(if self.0 == 0 { 4 } else { self.0.next_multiple_of(4) }, if self.1 < 4 { 4 } else { self.1 })
    }
}

/// Where the fields are that a class adds to the record of its base.
pub struct Record<const N: usize> {
    pub at: [usize; N],
    /// Up to the end of the last field.
    pub used: Room,
    pub layout: Layout,
}

pub const fn record<const N: usize>(Room(mut size, mut align): Room, fields: [Room; N]) -> Record<N> {
    let (mut at, mut done) = ([0; N], 0);
    while done < N {
        let Room(bytes, multiple) = fields[done];
        at[done] = (size + multiple - 1) & !(multiple - 1);
        size = at[done] + bytes;
        align = if multiple > align { multiple } else { align };
        done += 1;
    }
    let Ok(layout) = Layout::from_size_align(size.next_multiple_of(align), align) else {
        panic!("a node is too large")
    };
    Record { at, used: Room(size, align), layout }
}

impl Schema {
    #[inline]
    pub(crate) fn class(&self, number: u16) -> &ClassInfo {
        &self.classes[usize::from(number) - 1]
    }

    /// Refuses `children` unless a component of `class` can take them all in place of one.
    pub(crate) fn check_fit(
        &self,
        class: &ClassInfo,
        component: &ComponentInfo,
        children: &[&Raw],
    ) -> Result<(), TreeError> {
        let (class, name, ty) = (class.name, component.field.name, &self.types[component.ty]);
        if let Some(misfit) = children.iter().find(|child| !ty.contains(child.class())) {
            return Err(TreeError::Misfit {
                found: misfit.info().name,
                class,
                component: name,
                expected: ty.name,
            });
        }
        match (component.kind, children.len()) {
            (Kind::List, _) | (Kind::Optional, 0) | (_, 1) => Ok(()),
            (_, count) => Err(TreeError::Count { class, component: name, count }),
        }
    }

    /// The numbers of the concrete classes that are of the type with this index.
    pub(crate) fn members(&self, ty: usize) -> impl Iterator<Item = u16> {
        self.types[ty].members.iter().cloned().flatten()
    }
}

/// A class as a type.
pub struct TypeInfo {
    pub name: &'static str,
    /// Its number, unless it is abstract.
    pub number: Option<u16>,
    /// The numbers of the concrete classes that are of this type.
    pub members: &'static [Range<u16>],
    /// Indices of all its supertypes, the most specific first.
    pub supertypes: &'static [usize],
    pub is_interface: bool,
}

impl TypeInfo {
    #[inline]
    pub(crate) fn contains(&self, class: u16) -> bool {
        self.members.iter().any(|numbers| numbers.contains(&class))
    }
}

/// The layout of one concrete class.
pub struct ClassInfo {
    pub name: &'static str,
    pub layout: Layout,
    /// The unit that applies its rewrite rules, if it has any.
    pub rewrites: Option<&'static Unit>,
    /// Where a node keeps its index in a list, if the class can stand in one.
    pub index_at: Option<usize>,
    /// Where it counts its semantic and its source modifications, if it does.
    pub counts_at: Option<usize>,
    /// Whether a node above it can count modifications.
    pub is_below_count: bool,
    /// Whether the grammar declares it a region.
    pub is_region: bool,
    /// The bytes that hold state bits and cached values, in order.
    pub caches: &'static [Range<usize>],
    /// The components that hold children, in order.
    pub children: &'static [ComponentInfo],
    /// The others, in order.
    pub tokens: &'static [TokenInfo],
}

impl ClassInfo {
    /// The first few are written out, since the optimiser does not unroll the loop even for a constant.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn for_children_in_reverse(&self, mut visit: impl FnMut(&'static ComponentInfo)) {
        for component in self.children.iter().skip(3).rev() {
            visit(component);
        }
        if let [_, _, third, ..] = self.children {
            visit(third);
        }
        if let [_, second, ..] = self.children {
            visit(second);
        }
        if let [first, ..] = self.children {
            visit(first);
        }
    }

    /// The component whose children carry `place`, unless that is the place of an NTA.
    #[inline]
    pub(crate) fn holder(&self, place: u16) -> Option<&ComponentInfo> {
        self.children.iter().find(|component| component.place == place)
    }
}

/// An NTA, as a component of the classes that have it.
pub struct NtaInfo {
    pub name: &'static str,
    pub kind: Kind,
    /// The index of a type, and a place for each of its concrete classes, in order.
    pub host: usize,
    pub places: Range<u16>,
}

/// What children and tokens have in common.
pub struct FieldInfo {
    /// The accessor's name.
    pub name: &'static str,
    pub offset: usize,
    /// Among all components of the class.
    pub position: usize,
    /// Structural equality looks at it.
    pub is_compared: bool,
    /// It says where the node came from, not what it means.
    pub is_source: bool,
}

/// One component of a concrete class that holds children.
pub struct ComponentInfo {
    pub field: FieldInfo,
    pub kind: Kind,
    /// The index of the type that its children have.
    pub ty: usize,
    /// The number that children held here carry in their header. No other class shares it.
    pub place: u16,
}

/// One token of a concrete class.
pub struct TokenInfo {
    pub field: FieldInfo,
    /// Its type as the grammar gives it, in Rust's spelling.
    pub ty: &'static str,
    /// That type names a class.
    pub holds_nodes: bool,
    pub ops: TokenOps,
}

impl TokenInfo {
    /// Whether its type is a `Token` whose encoding can hold an id.
    #[inline]
    pub(crate) fn encodes_nodes(&self) -> bool {
        self.ops.codec.is_some_and(|codec| codec.refers)
    }
}

/// How many children a component holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Child,
    Optional,
    List,
}

/// A set of places or of types, as bits. It has a word for every 64 that the grammar has.
#[derive(Clone, Copy)]
pub struct Bits(pub &'static [u64]);

impl Bits {
    #[inline]
    pub(crate) fn contains(self, place: u16) -> bool {
        // `min` changes no index, but lets a one-word set become a constant.
        let word = usize::from(place / 64).min(self.0.len() - 1);
        self.0[word] >> (place % 64) & 1 != 0
    }
}

/// How messages name a unit. One string compiles faster than a table would.
///
/// It has these parts, with a NUL between them: the name; `FILE:LINE` of the declaration; and `FIRST LAST
/// FILE:LINE` for the equation of each range of class numbers.
#[derive(Clone, Copy)]
pub struct Label(pub(crate) &'static str);

impl Label {
    /// `Class.attribute`, or `Class.child().attribute` for an inherited equation.
    pub(crate) fn name(&self) -> &'static str {
        self.0.split('\0').next().unwrap_or_default()
    }

    pub(crate) fn location(&self, class: u16) -> &'static str {
        let mut parts = self.0.split('\0').skip(1);
        let declared = parts.next().unwrap_or_default();
        let of_class = |part: &'static str| {
            let mut words = part.splitn(3, ' ');
            let classes = words.next()?.parse::<u16>().ok()?..=words.next()?.parse().ok()?;
            words.next().filter(|_| classes.contains(&class))
        };
        parts.find_map(of_class).unwrap_or(declared)
    }
}
