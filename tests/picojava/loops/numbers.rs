//! The type `int` and its literals.

use crate::ast::*;

ag_runtime::aspect! {
    aspect numbers;

    refine predefined eq Program.predefined() {
        let mut types = refined();
        types.push(self.build().primitive("int"));
        types
    }

    eq Number.ty() = self.program().primitive("int");
}
