//! The language of the tests by example.

pub use ag_runtime::{Class, Id, New, Tree, TreeError};
use ag_runtime::{Datum, Token};

use crate::{Fault, Probe};

ag_runtime::grammar!("lang.ast");

ag_runtime::aspect! {
    lazy syn Expr.constant() -> Option<i32> = None;
    eq Num.constant() = Some(self.value());
    eq Add.constant() = Some(self.left().constant()? + self.right().constant()?);

    lazy inh Expr.owner() -> &str;
    eq Func.*.owner() = self.name().to_owned();

    lazy syn Use.is_bound() -> bool = self.decl().is_some();
    lazy syn Expr.undroppable() -> &Probe = Probe::default().with(Fault::InDrop);
}

/// A token that hides a reference.
#[derive(Clone, Debug, PartialEq)]
pub struct Pointer(pub Id<Stmt>);

impl Token for Pointer {
    fn encode(&self) -> Datum {
        self.0.encode()
    }

    fn decode(datum: Datum) -> Option<Self> {
        Token::decode(datum).map(Self)
    }
}

/// A token that implements nothing.
pub struct Opaque;

pub type Ast = Tree<ASTNode>;

/// A tree with one root.
pub fn plant<T: Class<Grammar = ASTNode>>(make: impl FnOnce(Builder<'_>) -> New<T>) -> (Ast, Id<T>) {
    let mut tree = Ast::new();
    let root = tree.add_root(make(tree.build()));
    (tree, root)
}

/// An assignment to each letter.
pub fn assigns(b: Builder<'_>, letters: &str) -> Vec<New<Stmt>> {
    letters.chars().map(|letter| b.assign(letter.to_string(), b.num(0))).collect()
}

pub fn block_of(letters: &str) -> (Ast, Id<Block>) {
    plant(|b| b.block(assigns(b, letters)))
}

pub fn name(stmt: &Stmt) -> &str {
    stmt.cast::<Assign>().map_or("?", |assign| assign.name())
}

/// The names that a block assigns to, once the tree has been found valid.
#[track_caller]
pub fn letters(tree: &Ast, block: Id<Block>) -> String {
    tree.validate().unwrap();
    tree[block].stmts().iter().map(name).collect()
}

/// The ids of the first `N` nodes of a class, in preorder.
#[track_caller]
pub fn find<T: Class<Grammar = ASTNode>, const N: usize>(tree: &Ast) -> [Id<T>; N] {
    let all = tree.roots().flat_map(|root| root.cast::<T>().into_iter().chain(root.descendants()));
    all.map(Id::of).take(N).collect::<Vec<_>>().try_into().expect("there are as many")
}

/// All roots as text, once the tree has been found valid.
#[track_caller]
pub fn dump(tree: &Ast) -> String {
    tree.validate().unwrap();
    tree.roots().map(|root| root.dump()).collect()
}
