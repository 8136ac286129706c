//! The type of each expression, and the type that its place asks for.

use crate::ast::*;

ag_runtime::aspect! {
    aspect types;

    /// The type of a variable. That of a type is itself.
    syn Decl.ty() -> &TypeDecl;
    eq TypeDecl.ty() = self;
    eq Var.ty() = self.declared().decl().cast().unwrap_or(self.program().unknown());

    syn Expr.ty() -> &TypeDecl;
    eq Truth.ty() = self.program().primitive("boolean");
    eq Path.ty() = self.decl().ty();

    /// Whether a value of this type may stand where an `other` is expected.
    syn TypeDecl.fits(other: &TypeDecl) -> bool = self == other || other.is::<Unknown>();
    eq Class.fits(other) = overridden() || self.superclass().is_some_and(|above| above.fits(other));
    eq Unknown.fits(other) = true;

    /// The type that this must fit, if it stands for a value.
    inh Expr.expected() -> Option<&TypeDecl>;
    eq ASTNode.*.expected() = None;
    eq Assign.value().expected() = Some(self.target().ty());
    eq While.condition().expected() = Some(self.program().primitive("boolean"));
}
