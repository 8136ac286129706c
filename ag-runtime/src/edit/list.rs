//! Edits of a list of children.
//!
//! A closure is given the elements as built, and sees the tree as it was: it is run on all elements before anything is written. So it may read
//! attributes, and if it panics nothing has changed.

use std::cmp::Ordering;
use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds};

use super::Edit;
use crate::error::TreeError;
use crate::tree::handle::{Id, New};
use crate::tree::holder::Holder;
use crate::tree::list::{List, ListId};
use crate::tree::node::{Class, Grammar, Is, Raw, down};

/// A list component that is being edited, as `Block::stmts_mut(&mut tree, id)` returns it.
///
/// Each call is one edit. It takes time for the elements that it adds and for those after them. The methods
/// without `try_` panic where the others return an error.
pub struct ListMut<'t, T> {
    edit: Edit<'t>,
    holder: Holder<'t>,
    class: PhantomData<T>,
}

impl<'t, T: Class> ListMut<'t, T> {
    pub(super) fn new(edit: Edit<'t>, holder: Holder<'t>) -> Self {
        Self { edit, holder, class: PhantomData }
    }

    /// The list as it is now.
    pub fn view(&self) -> List<'_, T> {
        // SAFETY: the component holds `T`s, and is not written while `self` is borrowed.
        unsafe { List::new(self.holder.host, self.holder.links(), self.holder.component.field.offset) }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.holder.links().len()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The tree's builder.
    pub fn build(&self) -> <T::Grammar as Grammar>::Builder<'t> {
        self.edit.builder::<T::Grammar>()
    }

    /// Adds an element at the end, in amortised constant time.
    #[track_caller]
    pub fn push(&mut self, element: New<T>) {
        self.insert(self.len(), element);
    }

    /// Adds elements at the end.
    #[track_caller]
    pub fn extend(&mut self, elements: impl IntoIterator<Item = New<T>>) {
        self.splice(self.len().., elements);
    }

    /// Adds an element at `index`.
    #[track_caller]
    pub fn insert(&mut self, index: usize, element: New<T>) {
        self.splice(index..index, [element]);
    }

    /// Takes out the element at `index`.
    #[track_caller]
    pub fn remove(&mut self, index: usize) -> New<T> {
        self.splice(index..=index, []).pop().expect("the range has one element")
    }

    /// Puts `new` in place of the elements in `range`, and returns those.
    #[track_caller]
    pub fn splice(
        &mut self,
        range: impl RangeBounds<usize>,
        new: impl IntoIterator<Item = New<T>>,
    ) -> Vec<New<T>> {
        TreeError::or_raise(self.try_splice(range, new))
    }

    /// See [`splice`](Self::splice).
    pub fn try_splice(
        &mut self,
        range: impl RangeBounds<usize>,
        new: impl IntoIterator<Item = New<T>>,
    ) -> Result<Vec<New<T>>, TreeError> {
        let (range, new) = (self.range(range)?, Vec::from_iter(new));
        self.edit.sweep();
        let new = self.edit.check_all(new)?;
        self.edit.prepare();
        let removed = range.clone().filter_map(|index| self.holder.child(index));
        let removed = removed.map(|old| New::own(self.edit.release(old))).collect();
        self.edit.splice(self.holder, range, &new);
        Ok(removed)
    }

    /// Deletes the elements that `keep` refuses.
    pub fn retain(&mut self, mut keep: impl FnMut(&T) -> bool) {
        self.replace_each(|_, element| (!keep(element)).then_some([]));
    }

    /// In one pass, replaces each element for which `make` returns subtrees by those, and deletes it.
    /// Returns how many were replaced.
    #[track_caller]
    pub fn replace_each<Many: IntoIterator<Item = New<T>>>(
        &mut self,
        mut make: impl FnMut(<T::Grammar as Grammar>::Builder<'_>, &T) -> Option<Many>,
    ) -> usize {
        let (mut new, mut replaced) = (Vec::new(), Vec::new());
        for (index, element) in self.holder.children().enumerate() {
            if let Some(many) = make(self.build(), down(element)) {
                new.extend(many);
                replaced.push((index, element, new.len()));
            }
        }
        let Some(&(first, ..)) = replaced.first() else { return 0 };
        self.edit.sweep();
        let new = TreeError::or_raise(self.edit.check_all(new));
        let (old, mut tail, mut done) = (Vec::from_iter(self.holder.children()), Vec::new(), (first, 0));
        for &(index, _, new_end) in &replaced {
            tail.extend(old[done.0..index].iter().chain(&new[done.1..new_end]));
            done = (index + 1, new_end);
        }
        tail.extend(&old[done.0..]);
        self.rearrange(first..old.len(), &tail);
        new.iter().for_each(|element| self.edit.core.note_attached(element));
        self.edit.delete_all(replaced.iter().map(|&(_, element, _)| element));
        replaced.len()
    }

    /// Sorts the elements, keeping the order of equal ones.
    pub fn sort_by(&mut self, mut compare: impl FnMut(&T, &T) -> Ordering) {
        let mut elements = Vec::from_iter(self.holder.children());
        elements.sort_by(|one, other| compare(down(one), down(other)));
        self.rearrange(0..elements.len(), &elements);
    }

    /// Sorts the elements by a key, which is computed once for each.
    pub fn sort_by_key<K: Ord>(&mut self, mut key: impl FnMut(&T) -> K) {
        let mut elements = Vec::from_iter(self.holder.children());
        elements.sort_by_cached_key(|element| key(down(element)));
        self.rearrange(0..elements.len(), &elements);
    }

    /// Moves all elements of another list of this tree to the end of this one.
    #[track_caller]
    pub fn append<E: Is<T>>(&mut self, from: ListId<E>) {
        TreeError::or_raise(self.try_insert_all(self.len(), from));
    }

    /// Moves all elements of another list of this tree into this one, at `index`.
    pub fn try_insert_all<E: Is<T>>(&mut self, index: usize, from: ListId<E>) -> Result<(), TreeError> {
        let range = self.range(index..index)?;
        let host: Id<T::Grammar> = from.host.cast().expect("every node is an `ASTNode`");
        let host = host.resolve_built(self.edit.core)?;
        let from = Holder::at(host, from.offset).ok_or(TreeError::Derived { class: "list" })?;
        let is_same =
            std::ptr::eq(host, self.holder.host) && from.component.place == self.holder.component.place;
        if is_same || self.holder.host.lineage().any(|node| from.holds(node)) {
            return Err(TreeError::BelowItself);
        }
        let moved = Vec::from_iter(from.children());
        if !moved.is_empty() {
            self.rearrange(range, &moved);
            self.edit.splice(from, 0..moved.len(), &[]);
        }
        Ok(())
    }

    /// Puts `elements` in `range`, without noting which of them are new.
    fn rearrange(&mut self, range: Range<usize>, elements: &[&Raw]) {
        self.edit.prepare();
        self.edit.relink(self.holder, range, elements);
    }

    fn range(&self, range: impl RangeBounds<usize>) -> Result<Range<usize>, TreeError> {
        let len = self.len();
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&start) => start.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => end.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => len,
        };
        if start <= end && end <= len { Ok(start..end) } else { Err(TreeError::Range { start, end, len }) }
    }
}
