//! One child component of one node, read and written without its types.
//!
//! Invariant: a child's header names its parent and its place, and in a list its record has its index. A
//! list has an array exactly if it has ever had an element.

use std::ops::Range;
use std::ptr::with_exposed_provenance_mut as pointer;

use super::arena::Arena;
use super::component::Children;
use super::node::{Header, Link, Raw};
use crate::schema::{ComponentInfo, Kind, Schema};
use crate::sync;

#[derive(Clone, Copy)]
pub struct Holder<'t> {
    pub host: &'t Raw,
    /// One of the class of `host`, or of a class with the same layout.
    pub component: &'static ComponentInfo,
}

impl<'t> Holder<'t> {
    /// Each child component of `host`.
    pub fn all(host: &'t Raw) -> impl DoubleEndedIterator<Item = Self> + Clone {
        host.info().children.iter().map(move |component| Self { host, component })
    }

    /// The child component that is at `offset` in the record of `host`, unless it is an NTA in that class.
    pub fn at(host: &'t Raw, offset: usize) -> Option<Self> {
        Self::all(host).find(|holder| holder.component.field.offset == offset)
    }

    /// Where `child` is held, and its index there. The result of a rewrite is where its original is.
    #[inline]
    pub fn of(child: &'t Raw) -> Option<(Self, usize)> {
        let host = child.parent()?;
        let component = host.info().holder(child.place())?;
        Some((
            Self { host, component },
            if component.kind == Kind::List { child.index(child.info()) } else { 0 },
        ))
    }

    /// Whether `node` is one of its children.
    pub fn holds(self, node: &Raw) -> bool {
        node.place() == self.component.place && std::ptr::eq(node.above(), self.host)
    }

    #[inline]
    fn field<T>(self) -> *mut T {
        pointer(self.host.address() + self.component.field.offset)
    }

    /// The links stay valid until this component is written.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn links(self) -> &'t [Link] {
        let link = self.field::<Link>();
        // SAFETY: the schema gives the field's offset and kind; the element type does not affect its layout.
        unsafe {
            match self.component.kind {
                Kind::Child => std::slice::from_raw_parts(link, 1),
                Kind::Optional => std::slice::from_raw_parts(link, usize::from(*link != Link::NONE)),
                Kind::List => (*self.field::<Children<()>>()).links(self.host),
            }
        }
    }

    #[inline]
    pub fn children(self) -> impl DoubleEndedIterator<Item = &'t Raw> + ExactSizeIterator + Clone {
        // SAFETY: a link leads to a node of the host's tree.
        self.links().iter().map(move |link| unsafe { Raw::at(link.target(self.host)) })
    }

    #[inline]
    pub fn child(self, index: usize) -> Option<&'t Raw> {
        // SAFETY: as above.
        self.links().get(index).map(|link| unsafe { Raw::at(link.target(self.host)) })
    }

    /// The address of a list's array, if it has one.
    pub fn array(self) -> Option<usize> {
        // SAFETY: the field is a list.
        let link =
            (self.component.kind == Kind::List).then(|| unsafe { (*self.field::<Children<()>>()).array })?;
        (link != Link::NONE).then(|| link.target(self.host))
    }

    /// Puts `new` in place of the children in `range`. The headers of those are left as they are.
    ///
    /// # Safety
    ///
    /// Nothing borrows the component or the nodes in `new`. Those are of the host's tree and the component's
    /// type, and have no other parent afterwards. The range is within the children, and the number of
    /// children afterwards suits the kind.
    pub unsafe fn splice(self, range: Range<usize>, new: &[&Raw]) {
        let (core, host, len) = (self.host.core(), self.host.address(), self.links().len());
        let new_len = len - range.len() + new.len();
        // SAFETY: the caller's promise; the array has room for `new_len` links.
        unsafe {
            let links: *mut Link = match self.component.kind {
                Kind::Child | Kind::Optional => {
                    self.field::<Link>().write(Link::NONE);
                    self.field()
                }
                Kind::List => {
                    let (old, list) = (self.array(), self.field::<Children<()>>());
                    if new_len > old.map_or(0, |old| Arena::capacity(old)) {
                        let arena = &core.local().arena;
                        let array = arena.array(new_len.max(2 * len), core);
                        pointer::<Link>(array).copy_from_nonoverlapping(self.links().as_ptr(), len);
                        (*list).array = Link::between(host, array);
                        old.inspect(|&old| arena.free_array(old));
                    }
                    (*list).len = new_len as u32;
                    pointer((*list).array.target(self.host))
                }
            };
            for (index, child) in (range.start..).zip(new) {
                self.adopt(child, index, core.schema);
            }
            if new.len() != range.len() && range.end < len {
                links.add(range.start + new.len()).copy_from(links.add(range.end), len - range.end);
                for index in range.start + new.len()..new_len {
                    set_index(Raw::at((*links.add(index)).target(self.host)), index, core.schema);
                }
            }
            for (index, child) in (range.start..).zip(new) {
                links.add(index).write(Link::between(host, child.address()));
            }
        }
    }

    /// Writes into `child` that it is held here.
    ///
    /// # Safety
    ///
    /// Nothing borrows the child's header, and the child is of the component's type.
    #[inline]
    pub unsafe fn adopt(self, child: &Raw, index: usize, schema: &Schema) {
        // SAFETY: the caller's promise.
        unsafe {
            set_parent(
                child.address(),
                Link::between(child.address(), self.host.address()),
                self.component.place,
            );
            if self.component.kind == Kind::List {
                set_index(child, index, schema);
            }
        }
    }
}

/// # Safety
///
/// Nothing borrows the header of the node at `address`.
#[inline]
pub(crate) unsafe fn set_parent(address: usize, parent: Link, place: u16) {
    let header = pointer::<Header>(address);
    sync::writing(address);
    // SAFETY: the caller's promise. Another thread that has the node's id may be reading its class.
    unsafe { ((*header).place, (*header).parent) = (place, parent) };
}

/// # Safety
///
/// The class of `element` can stand in a list, so that the generator has given it an index.
#[inline]
pub(crate) unsafe fn set_index(element: &Raw, index: usize, schema: &Schema) {
    // SAFETY: the caller's promise.
    unsafe {
        pointer::<u32>(element.address() + schema.class(element.class()).index_at.unwrap_unchecked())
            .write(index as u32)
    };
}
