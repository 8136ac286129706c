//! Live variables, as masks with a bit for each declaration.

use super::ast::*;

const GLOBALS: u64 = 0xFFFF;

ag_runtime::aspect! {
    aspect live;

    /// The statement that runs after this one.
    inh Stmt.next() -> Option<&Stmt>;
    eq Proc.body().next() = None;
    eq While.body().next() = Some(self);
    eq Block.stmts(i).next() = self.stmts().get(i + 1).or_else(|| self.next());

    /// The variables that this expression reads.
    syn Expr.uses() -> u64 = 0;
    eq Binary.uses() = self.left().uses() | self.right().uses();
    eq Use.uses() = self.decl().map_or(0, |decl| 1 << decl.slot());

    /// The variables that this statement reads itself.
    syn Stmt.reads() -> u64 = 0;
    eq Assign.reads() = self.value().uses();
    eq If.reads() = self.cond().uses();
    eq While.reads() = self.cond().uses();

    /// The variables that are live after this statement.
    syn Stmt.live_out() -> u64 = self.next().map_or(GLOBALS, |next| next.live_in());

    /// The variables that are live before this statement.
    syn Stmt.live_in() -> u64 circular [0];
    eq Assign.live_in() = self.reads() | (self.live_out() & !self.target().uses());
    eq If.live_in() = self.reads() | self.then().live_in() | self.else_().live_in();
    eq While.live_in() = self.reads() | self.body().live_in() | self.live_out();
    eq Call.live_in() = self.live_out() | GLOBALS;
    eq Skip.live_in() = self.live_out();
    eq Block.live_in() = self.stmts().first().map_or_else(|| self.live_out(), |first| first.live_in());

    /// The sizes of `live_in` of this statement and those in it, summed in document order.
    syn Stmt.live_bits() -> u64 = u64::from(self.live_in().count_ones());
    eq If.live_bits() = overridden() + self.then().live_bits() + self.else_().live_bits();
    eq While.live_bits() = overridden() + self.body().live_bits();
    eq Block.live_bits() = overridden() + self.stmts().iter().map(|stmt| stmt.live_bits()).sum::<u64>();
}
