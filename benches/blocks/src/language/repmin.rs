//! By how much the numbers of a program exceed the least of them.

use super::ast::*;

ag_runtime::aspect! {
    aspect repmin;

    /// The least number at or below this node.
    syn ASTNode.min() -> i32 = i32::MAX;
    eq Num.min() = self.value();
    eq Binary.min() = self.left().min().min(self.right().min());
    eq Assign.min() = self.value().min();
    eq If.min() = self.cond().min().min(self.then().min()).min(self.else_().min());
    eq While.min() = self.cond().min().min(self.body().min());
    eq Block.min() = self.stmts().iter().fold(i32::MAX, |least, stmt| least.min(stmt.min()));
    eq Proc.min() = self.body().min();
    eq Program.min() = self.procs().iter().fold(i32::MAX, |least, proc| least.min(proc.min()));

    /// The least number of the program.
    inh Num.global_min() -> i32;
    eq Program.*.global_min() = self.min();

    /// The sum of what the numbers at or below this node have over the least one.
    syn ASTNode.excess() -> i64 = 0;
    eq Num.excess() = i64::from(self.value()) - i64::from(self.global_min());
    eq Binary.excess() = self.left().excess() + self.right().excess();
    eq Assign.excess() = self.value().excess();
    eq If.excess() = self.cond().excess() + self.then().excess() + self.else_().excess();
    eq While.excess() = self.cond().excess() + self.body().excess();
    eq Block.excess() = self.stmts().iter().map(|stmt| stmt.excess()).sum();
    eq Proc.excess() = self.body().excess();
    eq Program.excess() = self.procs().iter().map(|proc| proc.excess()).sum();
}
