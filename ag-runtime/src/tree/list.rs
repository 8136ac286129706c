//! A view of a list of children.
//!
//! Invariant: each link leads from the host to a `T` of the host's tree.

use std::fmt;
use std::iter::FusedIterator;
use std::marker::PhantomData;
use std::ops::Index;
use std::slice;

use super::handle::AnyId;
use super::node::{Class, Link, Raw};
use crate::eval::rewrite::rewritten;

/// The children in a list component. Copying the view copies no node.
pub struct List<'t, T> {
    pub(crate) host: &'t Raw,
    pub(crate) links: &'t [Link],
    /// Of the component in the host's record; 0 for an NTA.
    offset: usize,
    class: PhantomData<&'t T>,
}

impl<'t, T: Class> List<'t, T> {
    /// # Safety
    ///
    /// The invariant holds.
    #[inline]
    pub(crate) unsafe fn new(host: &'t Raw, links: &'t [Link], offset: usize) -> Self {
        Self { host, links, offset, class: PhantomData }
    }

    /// Names this list, for moving its elements to another.
    pub fn id(self) -> ListId<T> {
        ListId { host: AnyId::of(self.host), offset: self.offset, class: PhantomData }
    }

    /// The number of elements.
    #[inline]
    pub fn len(self) -> usize {
        self.links.len()
    }

    /// Whether there are no elements.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.links.is_empty()
    }

    /// The element at `index`, if there is one.
    #[inline]
    pub fn get(self, index: usize) -> Option<&'t T> {
        self.iter().nth(index)
    }

    /// The element at `index`. Unlike `list[index]`, it outlives the view.
    ///
    /// # Panics
    ///
    /// If there is none.
    #[inline]
    #[track_caller]
    pub fn at(self, index: usize) -> &'t T {
        match self.get(index) {
            Some(element) => element,
            None => panic!("index {index} is outside a list of {} elements", self.len()),
        }
    }

    /// The first element.
    #[inline]
    pub fn first(self) -> Option<&'t T> {
        self.iter().next()
    }

    /// The last element.
    #[inline]
    pub fn last(self) -> Option<&'t T> {
        self.iter().next_back()
    }

    /// The elements, in order.
    #[inline]
    pub fn iter(self) -> ListIter<'t, T> {
        ListIter { host: self.host, links: self.links.iter(), class: PhantomData }
    }
}

impl<T> Clone for List<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for List<'_, T> {}

impl<T: Class> Index<usize> for List<'_, T> {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, index: usize) -> &T {
        self.at(index)
    }
}

impl<'t, T: Class> IntoIterator for List<'t, T> {
    type Item = &'t T;
    type IntoIter = ListIter<'t, T>;

    #[inline]
    fn into_iter(self) -> ListIter<'t, T> {
        self.iter()
    }
}

impl<T: Class + fmt::Debug> fmt::Debug for List<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(*self).finish()
    }
}

/// Names a list component of a node without borrowing the tree.
#[derive(Debug)]
pub struct ListId<T> {
    pub(crate) host: AnyId,
    pub(crate) offset: usize,
    class: PhantomData<fn() -> T>,
}

impl<T> Clone for ListId<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for ListId<T> {}

/// Iterates over a [`List`].
pub struct ListIter<'t, T> {
    host: &'t Raw,
    links: slice::Iter<'t, Link>,
    class: PhantomData<&'t T>,
}

impl<'t, T: Class> ListIter<'t, T> {
    #[inline]
    fn follow(&mut self, pick: impl FnOnce(&mut slice::Iter<'t, Link>) -> Option<&'t Link>) -> Option<&'t T> {
        let link = pick(&mut self.links)?;
        // SAFETY: the invariant.
        Some(unsafe { rewritten(Raw::at(link.target(self.host))) })
    }
}

impl<'t, T: Class> Iterator for ListIter<'t, T> {
    type Item = &'t T;

    #[inline]
    fn next(&mut self) -> Option<&'t T> {
        self.follow(Iterator::next)
    }

    #[inline]
    fn nth(&mut self, skipped: usize) -> Option<&'t T> {
        self.follow(|links| links.nth(skipped))
    }

    #[inline]
    fn count(self) -> usize {
        self.links.len()
    }

    #[inline]
    fn last(mut self) -> Option<&'t T> {
        self.next_back()
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.links.size_hint()
    }
}

impl<'t, T: Class> DoubleEndedIterator for ListIter<'t, T> {
    #[inline]
    fn next_back(&mut self) -> Option<&'t T> {
        self.follow(DoubleEndedIterator::next_back)
    }

    #[inline]
    fn nth_back(&mut self, skipped: usize) -> Option<&'t T> {
        self.follow(|links| links.nth_back(skipped))
    }
}

impl<T: Class> ExactSizeIterator for ListIter<'_, T> {}
impl<T: Class> FusedIterator for ListIter<'_, T> {}

impl<T> Clone for ListIter<'_, T> {
    fn clone(&self) -> Self {
        Self { host: self.host, links: self.links.clone(), class: PhantomData }
    }
}
