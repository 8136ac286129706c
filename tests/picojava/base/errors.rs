//! The rules that a program can break.

use crate::ast::*;

ag_runtime::aspect! {
    aspect errors;

    /// The messages, in the order of the text.
    coll Program.errors() -> &[String];

    Word contributes format!("`{}` is not declared", self.name())
        when self.lookup(self.name()).is_none()
        to Program.errors();

    Decl contributes format!("`{}` is declared twice", self.name())
        when self.lookup(self.name()) != Some(self)
        to Program.errors();

    Var contributes format!("`{}` is not a type", self.declared().last().name())
        when self.declared().last().is::<VarUse>()
        to Program.errors();

    Class contributes format!("the superclasses of `{}` are cyclic", self.name())
        when !self.is_well_founded()
        to Program.errors();

    Class contributes format!("`{}` can only extend a class", self.name())
        when self.extends().is_some_and(|path| !path.decl().is::<Class>() && !path.last().is::<Word>())
        to Program.errors();

    Assign contributes format!("`{}` cannot be assigned to", self.target().last().name())
        when !self.is_allowed()
        to Program.errors();

    /// Whether the target may be changed.
    syn Assign.is_allowed() -> bool = !self.target().last().is::<TypeUse>();

    Path contributes format!("`{}` is not a value", self.last().name())
        when self.expected().is_some() && self.last().is::<TypeUse>()
        to Program.errors();

    Expr contributes each self.expected().map(|ty| format!("expected `{}`, found `{}`", ty.name(), self.ty().name()))
        when self.expected().is_some_and(|ty| !self.ty().fits(ty))
        to Program.errors();
}
