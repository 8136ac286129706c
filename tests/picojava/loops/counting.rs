//! The `for` loop, whose counter is a variable that only the loop may change.

use crate::ast::*;

ag_runtime::aspect! {
    aspect counting;

    // As the counter is a `Var`, the base's rules for variables hold for it.
    eq For.counter() {
        let b = self.build();
        b.var(b.word("int"), self.name())
    }
    eq For.counter().lookup(name) = Some(self.program().primitive(name));

    // It is visible in the body, but not in the limit.
    For implements Scope;
    eq For.find(name) = (self.name() == name).then(|| Decl::of(self.counter()));
    eq For.limit().lookup(name) = self.lookup(name);

    eq For.limit().expected() = Some(self.counter().ty());

    inh Decl.is_counter() -> bool;
    eq ASTNode.*.is_counter() = false;
    eq For.counter().is_counter() = true;

    refine errors eq Assign.is_allowed() = refined() && !self.target().decl().is_counter();
}
