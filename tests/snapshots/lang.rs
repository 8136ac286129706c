//! A grammar with every kind of component, and two types of token of its own.

use ag_runtime::{Class, Datum, Id, New, Snapshot, Token, Tree};

ag_runtime::grammar!("lang.ast");

ag_runtime::aspect! {
    lazy syn Item.size() -> usize = 1 + self.children::<Item>().map(Item::size).sum::<usize>();
    syn Item.scaled(by: usize) -> usize = by * self.size();
    syn Item.hidden() -> &Secret = Secret;
    uncached syn Item.label() -> String = self.class_name().to_lowercase();
    syn Pointer.settled() -> bool circular [true] = self.settled();
    inh Item.depth() -> u32;
    eq Group.*.depth() = 1;
    coll Group.leaves() -> &[&Leaf] root Group;
    Leaf contributes self to Group.leaves();
}

/// It implements nothing.
pub struct Secret;

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    At(Id<Item>),
    Many(Vec<Shape>),
}

impl Token for Shape {
    fn encode(&self) -> Datum {
        match self {
            Self::At(id) => id.encode(),
            Self::Many(shapes) => shapes.encode(),
        }
    }

    fn decode(datum: Datum) -> Option<Self> {
        match datum {
            Datum::List(_) => Vec::decode(datum).map(Self::Many),
            _ => Id::decode(datum).map(Self::At),
        }
    }
}

/// A tree with one root.
pub fn grown<T: Class<Grammar = ASTNode>>(
    build: impl FnOnce(Builder<'_>) -> New<T>,
) -> (Tree<ASTNode>, Id<T>) {
    let mut tree = Tree::<ASTNode>::new();
    let root = tree.add_root(build(tree.build()));
    (tree, root)
}

/// A snapshot of a subtree that refers to nothing outside.
pub fn frozen(build: impl FnOnce(Builder<'_>) -> New<Item>) -> Snapshot {
    let (tree, root) = grown(build);
    tree[root].freeze(|_| None).unwrap()
}
