//! What the names of variables and procedures refer to.

use rustc_hash::FxHashMap;

use super::ast::*;

ag_runtime::aspect! {
    aspect names;

    /// The declaration of this variable.
    syn Use.decl() -> Option<&Decl> = self.lookup(self.name());

    /// The first declaration of `name` in the nearest scope that has one.
    inh Use.lookup(name: i32) -> Option<&Decl>;
    /// The same, for the scopes around this block.
    inh Block.lookup(name: i32) -> Option<&Decl>;
    eq Program.procs().lookup(name) = self.globals().iter().find(|decl| decl.name() == name);
    eq Block.stmts().lookup(name) =
        self.decls().iter().find(|decl| decl.name() == name).or_else(|| self.lookup(name));

    /// The procedure that is called.
    syn Call.callee() -> Option<&Proc> = self.lookup_proc(self.name());

    /// The procedure called `name`.
    inh Call.lookup_proc(name: i32) -> Option<&Proc>;
    eq Program.procs().lookup_proc(name) = self.procs_by_name().get(&name).copied();

    /// Every procedure.
    syn Program.procs_by_name() -> &FxHashMap<i32, &Proc> =
        self.procs().iter().map(|proc| (proc.name(), proc)).collect();
}
