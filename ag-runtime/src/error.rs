//! What can go wrong with a tree or an evaluation, in the user's words.

use std::fmt;

use crate::schema::{ClassInfo, Label, TokenInfo};
use crate::tree::dump::Location;
use crate::tree::node::Raw;

/// Why a tree refused a handle or an edit. Nothing has changed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TreeError {
    /// A handle comes from another tree, or from this one before it was compacted.
    #[error("this {class} belongs to another tree, or is from before the tree was compacted")]
    Foreign { class: &'static str },
    /// The node has been deleted.
    #[error("this {class} has been deleted")]
    Stale { class: &'static str },
    /// The node is not below a root.
    #[error("this {class} is in a subtree that is not attached")]
    Detached { class: &'static str },
    /// The subtree has a parent or is a root, by way of another handle.
    #[error("this {class} is attached already")]
    Attached { class: &'static str },
    /// An edit named a node that an NTA or a rewrite has built, or a list or a component that is an NTA.
    #[error("this {class} is computed by an NTA or a rewrite, and edits work on the tree as built")]
    Derived { class: &'static str },
    /// The node is not in the subtree to extract it from, or in the one that a parallel edit was given.
    #[error("this {class} is outside the subtree")]
    Outside { class: &'static str },
    /// A parallel edit was given a subtree twice, or one within another.
    #[error("this {class} overlaps another of the subtrees to edit")]
    Overlap { class: &'static str },
    /// The view that a parallel edit gets cannot do what changes the whole tree.
    #[error("{what} needs the whole tree, and this is the view of one subtree")]
    Partial { what: &'static str },
    /// A context was given a subtree that has been detached or recovered.
    #[error("this {class} was taken out of the tree, and cannot be used until the context ends")]
    Shared { class: &'static str },
    /// The subtree's class is not the component's.
    #[error("`{class}.{component}` takes `{expected}`, which does not include `{found}`")]
    Misfit { found: &'static str, class: &'static str, component: &'static str, expected: &'static str },
    /// The component does not hold this many children.
    #[error("`{class}.{component}` cannot hold {count} children")]
    Count { class: &'static str, component: &'static str, count: usize },
    /// A range or an index is not within a list.
    #[error("{start}..{end} is not within a list of {len} elements")]
    Range { start: usize, end: usize, len: usize },
    /// A list was to be moved into itself, or below one of its elements.
    #[error("a list cannot be moved into itself or below one of its elements")]
    BelowItself,
    /// A reference has no target in the tree.
    #[error("the reference in `{token}` of {node} leads to no node of the tree")]
    Dangling { node: Box<str>, token: &'static str },
    /// A token's type lacks a trait that the operation needs.
    #[error("the type of the token `{class}.{token}` does not implement `{needs}`")]
    Unsupported { class: &'static str, token: &'static str, needs: &'static str },
}

impl TreeError {
    pub(crate) fn unsupported(class: &ClassInfo, token: &TokenInfo, needs: &'static str) -> Self {
        Self::Unsupported { class: class.name, token: token.field.name, needs }
    }

    #[cold]
    #[track_caller]
    pub(crate) fn raise(self) -> ! {
        panic!("{self}")
    }

    #[inline]
    #[track_caller]
    pub(crate) fn or_raise<T>(result: Result<T, Self>) -> T {
        match result {
            Ok(value) => value,
            Err(error) => error.raise(),
        }
    }
}

/// Why an evaluation gave no value. The tree stays usable, and keeps the values that were finished.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EvalError {
    /// An attribute needs its own value, and nothing on the way round is `circular`.
    #[error("dependency cycle with no `circular` attribute on it:{}", Chain(chain))]
    Cycle {
        /// Each instance reads the next, and the last reads the first.
        chain: Vec<Instance>,
    },
    /// A circular attribute changed more often than [`Limits::changes`](crate::Limits) allows.
    #[error("{at} does not converge: it changed {changes} times; are its equations monotone?")]
    Diverged {
        /// The instance that kept changing.
        at: Instance,
        /// How often it did.
        changes: usize,
    },
    /// Rewrites keep applying to each other's results, past [`Limits::rewritten_nodes`](crate::Limits).
    #[error("{at} never stop: {steps} of them have applied, each to the result of another")]
    Endless {
        /// The rules that applied last.
        at: Instance,
        /// How many applied.
        steps: usize,
    },
    /// No ancestor of the node defines an inherited attribute.
    #[error("no ancestor has an equation for the inherited attribute {at}")]
    NoEquation {
        /// The instance asked for.
        at: Instance,
    },
    /// A collection was asked of a node that has no node of its root class at or above it.
    #[error("the collection {at} has no root: there is no {root} at or above the node")]
    NoRoot {
        /// The instance asked for.
        at: Instance,
        /// The class, or classes, from which the collection is surveyed.
        root: &'static str,
    },
    /// An argument, or a value to be cached, holds a node of another tree.
    #[error("{at} has a node of another tree in its arguments or its value")]
    ForeignNode {
        /// The instance asked for.
        at: Instance,
    },
    /// A chain of dependencies needs more stack than [`Limits::stack_bytes`](crate::Limits) allows.
    #[error("dependencies nest past the stack limit of {limit} bytes at {at}; does a recursion never end?")]
    TooDeep {
        /// The instance at which the limit was reached.
        at: Instance,
        /// The limit.
        limit: usize,
    },
    /// An equation, or other code run by the evaluation, panicked.
    #[error("panicked{}: {message}", within.as_ref().map(|at| format!(" while evaluating {at}")).unwrap_or_default())]
    Panicked {
        /// The first cached instance that a panic has unwound during this evaluation.
        within: Option<Instance>,
        /// The panic's message.
        message: String,
    },
    /// The context's [`Cancel`](crate::Cancel) handle was used.
    #[error("the evaluation was cancelled")]
    Cancelled,
    /// The context's deadline has passed.
    #[error("the evaluation has passed its deadline")]
    Deadline,
    /// A context was called on a thread that is inside one of the tree's equations.
    #[error(
        "a context was called inside an equation; does the equation wait for a pool that also reads the tree?"
    )]
    Reentered,
    /// The id given to the evaluation was refused, or a parallel edit has reached outside its subtree.
    #[error(transparent)]
    Tree(#[from] TreeError),
}

/// One attribute of one node, as an [`EvalError`] reports it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Instance {
    /// `Class.attribute`, or `Class.child().attribute` for an inherited equation, or `survey for
    /// Class.attribute` for the search for a collection's contributors, or `rewrites of Class`.
    pub attribute: &'static str,
    /// The node's class and its path from the root.
    pub node: Box<str>,
    /// `FILE:LINE` of the equation for this node, or else of the declaration.
    pub location: &'static str,
}

impl Instance {
    pub(crate) fn new(label: &Label, node: &Raw) -> Self {
        Self {
            attribute: label.name(),
            node: Location(node).to_string().into(),
            location: label.location(node.class()),
        }
    }
}

impl fmt::Display for Instance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` on {} ({})", self.attribute, self.node, self.location)
    }
}

/// A cycle, an instance a line, without the middle of a long one.
struct Chain<'a>(&'a [Instance]);

impl fmt::Display for Chain<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const ENDS: usize = 12;
        let hidden = ENDS..self.0.len().saturating_sub(ENDS);
        for (position, instance) in self.0.iter().enumerate() {
            if !hidden.contains(&position) {
                write!(f, "\n  {} {instance}", if position == 0 { "     " } else { "reads" })?;
            } else if position == hidden.start {
                write!(f, "\n  ... {} more", hidden.len())?;
            }
        }
        self.0
            .first()
            .map_or(Ok(()), |first| write!(f, "\n  reads `{}` on the first node again", first.attribute))
    }
}
