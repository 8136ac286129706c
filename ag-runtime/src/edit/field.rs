//! What the generated setters call.

use std::marker::PhantomData;
use std::ptr::with_exposed_provenance_mut as pointer;

use super::Edit;
use super::list::ListMut;
use crate::error::TreeError;
use crate::tree::Tree;
use crate::tree::component::{Child, Children, Optional, Token};
use crate::tree::handle::{AnyId, New, narrow};
use crate::tree::holder::Holder;
use crate::tree::node::{Class, Raw};

/// A component of the class `H`, which is stored as a `C`.
pub struct Field<H, C>(usize, PhantomData<(H, C)>);

impl<H: Class, C> Field<H, C> {
    /// # Safety
    ///
    /// The record of `H` has a component of this type at `offset`. The nodes that it is used on are `H`s, and have no NTA for it.
    #[inline]
    pub unsafe fn new(offset: usize) -> Self {
        Self(offset, PhantomData)
    }

    #[track_caller]
    fn holder<'t>(self, edit: Edit<'t>, id: AnyId) -> Holder<'t> {
        Holder::at(TreeError::or_raise(narrow::<H>(id).resolve_built(edit.core)), self.0)
            .expect("the class has the component")
    }
}

impl<H: Class, T: Class> Field<H, Child<T>> {
    #[track_caller]
    pub fn set(self, tree: &mut Tree<H::Grammar>, id: AnyId, child: New<T>) {
        let edit = tree.edit();
        set(edit, self.holder(edit, id), &[TreeError::or_raise(child.resolve(edit.core))]);
    }
}

impl<H: Class, T: Class> Field<H, Optional<T>> {
    #[track_caller]
    pub fn set(self, tree: &mut Tree<H::Grammar>, id: AnyId, child: Option<New<T>>) {
        let edit = tree.edit();
        let child = TreeError::or_raise(child.map(|child| child.resolve(edit.core)).transpose());
        set(edit, self.holder(edit, id), child.as_slice());
    }
}

/// Replaces the child of a component that has one at most, and deletes it.
fn set<'t>(edit: Edit<'t>, holder: Holder<'t>, new: &[&'t Raw]) {
    edit.prepare();
    let old = holder.child(0);
    edit.splice(holder, 0..usize::from(old.is_some()), new);
    edit.delete_all(old);
}

impl<H: Class, T: Class> Field<H, Children<T>> {
    #[track_caller]
    pub fn list(self, tree: &mut Tree<H::Grammar>, id: AnyId) -> ListMut<'_, T> {
        let edit = tree.edit();
        ListMut::new(edit, self.holder(edit, id))
    }
}

impl<H: Class, T> Field<H, Token<T>> {
    #[inline]
    #[track_caller]
    pub fn set(self, tree: &mut Tree<H::Grammar>, id: AnyId, is_source: bool, value: T) {
        *self.token(tree, id, is_source) = value;
    }

    /// The token, whose change is counted now.
    #[inline]
    #[track_caller]
    pub fn token(self, tree: &mut Tree<H::Grammar>, id: AnyId, is_source: bool) -> &mut T {
        let edit = tree.edit();
        let host = TreeError::or_raise(narrow::<H>(id).resolve_built(edit.core));
        edit.prepare();
        edit.note_token(host, self.0);
        edit.count(host, is_source);
        // SAFETY: the node is an `H`, and the tree stays borrowed mutably.
        unsafe { &mut *pointer(host.address() + self.0) }
    }
}

/// Refuses to set a component that is an NTA in the node's class.
#[cold]
#[track_caller]
pub fn refuse_nta(class: &'static str) -> ! {
    TreeError::Derived { class }.raise()
}
