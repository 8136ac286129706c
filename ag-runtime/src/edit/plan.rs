//! Edits that are decided while a tree is read, and made afterwards.

use std::collections::VecDeque;
use std::{fmt, iter};

use crate::error::TreeError;
use crate::tree::Tree;
use crate::tree::derived::as_built;
use crate::tree::handle::{AnyId, Id, New};
use crate::tree::node::{Class, Grammar, raw};

type Step<G> = Box<dyn FnOnce(&mut Tree<G>) -> Result<(), TreeError> + Send>;

/// A list of edits. It borrows nothing, so workers can each gather one for the tree's owner to apply.
#[must_use = "a plan does nothing until it is applied"]
pub struct Plan<G: Grammar>(VecDeque<Step<G>>);

impl<G: Grammar> Plan<G> {
    /// A plan with no edits.
    pub fn new() -> Self {
        Self(VecDeque::new())
    }

    /// How many edits it has.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether it has no edits.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Plans to put `new` where `node` is, and to delete that.
    pub fn replace<T: Class<Grammar = G>>(&mut self, node: &T, new: New<T::Sort>) {
        self.replace_by_many(node, [new]);
    }

    /// Plans to delete a root, an optional child or an element of a list.
    pub fn remove<T: Class<Grammar = G>>(&mut self, node: &T) {
        self.replace_by_many(node, []);
    }

    /// Plans [`Tree::replace_by_many`], and to delete what that returns.
    pub fn replace_by_many<T: Class<Grammar = G>>(
        &mut self,
        node: &T,
        new: impl IntoIterator<Item = New<T::Sort>>,
    ) {
        // The first edit frees the result of a rewrite, so its original is found now.
        let id: Option<Id<T::Sort>> = as_built(raw(node)).and_then(|node| AnyId::of(node).cast());
        let new = Vec::from_iter(new);
        self.then(move |tree| {
            let (id, edit) = (id.ok_or(TreeError::Derived { class: T::NAME })?, tree.edit());
            let old = edit.replace(id, &edit.check_all(new)?)?;
            tree.try_delete(old)
        });
    }

    /// Plans any other edit.
    pub fn then(&mut self, edit: impl FnOnce(&mut Tree<G>) -> Result<(), TreeError> + Send + 'static) {
        self.0.push_back(Box::new(edit));
    }

    /// Makes the edits in order, and stops at the first that is refused, as when an earlier one has deleted its node.
    /// Those after it stay in the plan, so that another call goes on with them.
    pub fn apply(&mut self, tree: &mut Tree<G>) -> Result<(), TreeError> {
        iter::from_fn(|| self.0.pop_front()).try_for_each(|step| step(tree))
    }
}

impl<G: Grammar> Default for Plan<G> {
    fn default() -> Self {
        Self::new()
    }
}

/// Joins plans in order.
impl<G: Grammar> FromIterator<Self> for Plan<G> {
    fn from_iter<I: IntoIterator<Item = Self>>(plans: I) -> Self {
        Self(plans.into_iter().flat_map(|plan| plan.0).collect())
    }
}

impl<G: Grammar> fmt::Debug for Plan<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plan").field("edits", &self.0.len()).finish()
    }
}
