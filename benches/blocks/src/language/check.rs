//! Types, and the errors of a program.

use super::ast::*;

/// The type of an expression.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Unknown,
    Int,
    Bool,
}

ag_runtime::aspect! {
    aspect check;

    /// The type, which is unknown for an undeclared variable.
    syn Expr.ty() -> Type = Type::Int;
    eq Less.ty() = Type::Bool;
    eq And.ty() = Type::Bool;
    eq Use.ty() = self.decl().map_or(Type::Unknown, |decl| if decl.is_bool() { Type::Bool } else { Type::Int });

    /// The known type that an operand must not have.
    syn Binary.wrong_type() -> Type = Type::Bool;
    eq And.wrong_type() = Type::Int;

    /// The code of each error, in document order.
    coll Program.errors() -> &[u32];
    Use contributes 1 when self.decl().is_none() to Program.errors();
    Assign contributes 2
        when matches!((self.target().ty(), self.value().ty()), (Type::Int, Type::Bool) | (Type::Bool, Type::Int))
        to Program.errors();
    If contributes 3 when self.cond().ty() == Type::Int to Program.errors();
    While contributes 3 when self.cond().ty() == Type::Int to Program.errors();
    Binary contributes 4
        when self.left().ty() == self.wrong_type() || self.right().ty() == self.wrong_type()
        to Program.errors();
    Call contributes 5 when self.callee().is_none() to Program.errors();
}
