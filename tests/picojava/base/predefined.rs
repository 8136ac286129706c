//! Declarations that no program writes. They are NTAs, so they are nodes like any other.

use crate::ast::*;

ag_runtime::aspect! {
    aspect predefined;

    eq Program.predefined() = vec![self.build().primitive("boolean")];

    // The null object: it is what a faulty name refers to, and its type. It fits anywhere and has every member,
    // so no equation needs a case for faults, and no fault is reported twice.
    eq Program.unknown() = self.build().unknown("?");

    inh Item.program() -> &Program;
    inh Expr.program() -> &Program;
    eq Program.*.program() = self;

    /// The predefined type of that name, even where a program hides it.
    syn Program.primitive(name: &str) -> &TypeDecl =
        self.predefined().iter().find(|ty| ty.name() == name).unwrap_or(self.unknown());
}
