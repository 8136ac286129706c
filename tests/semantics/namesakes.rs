//! Types of the user's that are called like a class.

use self::ast::*;
use self::own::Decl;
use crate::probe::plant;

mod ast {
    ag_runtime::grammar!("grammars/lang.ast");
}

pub mod own {
    #[derive(Debug, PartialEq)]
    pub struct Decl(pub i32);
    #[derive(Debug, PartialEq)]
    pub struct Add(pub i32);
}

ag_runtime::aspect! {
    aspect namesakes;

    syn Expr.imported() -> &Decl = Decl(0);
    eq Num.imported() = Decl(self.value());
    syn Expr.qualified(by: i32) -> &own::Add = own::Add(by);
    eq Add.qualified(by) = own::Add(self.left().qualified(by).0 + self.right().qualified(by).0);
    inh Num.handed() -> &Decl;
    eq ASTNode.*.handed() = Decl(7);
}

#[test]
fn they_are_lent_like_any_other_data() {
    let (tree, root) = plant::<Add>(|b| b.add(b.num(1), b.num(2)));
    let (add, num) = (&tree[root], tree[root].right().cast::<Num>().unwrap());
    assert_eq!((num.imported(), add.qualified(3), num.handed()), (&Decl(2), &own::Add(6), &Decl(7)));
}
