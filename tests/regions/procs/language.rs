//! Programs from text, name analysis, and a log of the equations that run.

use std::cell::RefCell;
use std::collections::BTreeMap;

use ag_runtime::{Id, New, Tree};

use super::ast::*;

pub type Ast = Tree<ASTNode>;

/// A token that cannot be hashed.
#[derive(PartialEq)]
pub struct Seconds(pub f32);

thread_local! {
    static RUNS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// Logs a run of `what` for the thing called `name`.
pub fn ran(name: &str, what: &str) -> bool {
    RUNS.with_borrow_mut(|runs| runs.push(format!("{name}.{what}")));
    true
}

/// The runs since the last call.
pub fn runs() -> String {
    RUNS.take().join(" ")
}

ag_runtime::aspect! {
    aspect names;

    inh Proc.program() -> &Program;
    inh Stmt.program() -> &Program;
    eq Program.*.program() = self;

    inh Stmt.lookup(name: &str) -> Option<&Decl>;
    inh Proc.lookup(name: &str) -> Option<&Decl>;
    eq Program.*.lookup(name) = self.globals().iter().find(|it| it.name() == name);
    eq Proc.*.lookup(name) = self.locals().iter().find(|it| it.name() == name).or_else(|| self.lookup(name));

    inh Stmt.find(name: &str) -> Option<&Proc>;
    eq Program.*.find(name) = self.by_name().get(name).copied();
    syn Program.by_name() -> &BTreeMap<String, &Proc> = self.procs().iter().map(|it| (it.name().into(), it)).collect();

    syn Stmt.value() -> i32 = 0;
    eq Use.value() = self.lookup(self.name()).map_or(-1000, |it| it.value());
    syn Proc.callees() -> &[&Proc] = self.children::<Call>().filter_map(|it| it.find(it.name())).collect();

    /// The sum of the variables that it uses.
    lazy syn Proc.sum() -> i32 {
        ran(self.name(), "sum");
        self.stmts().iter().map(|it| it.value()).sum()
    }
}

/// `x=1`.
pub fn decl(b: Builder<'_>, text: &str) -> New<Decl> {
    let (name, value) = text.split_once('=').unwrap();
    b.decl(name, value.parse().unwrap(), false, false)
}

/// A use `x`, a call `>p` or a macro `!x`.
pub fn stmt(b: Builder<'_>, text: &str) -> New<Stmt> {
    match text.split_at(1) {
        (">", name) => b.call(name),
        ("!", name) => b.macro_(name),
        _ => b.use_(text),
    }
}

/// Its name, and then its declarations and statements. Each `/` begins a procedure within the last.
pub fn proc(b: Builder<'_>, text: &str, line: usize) -> New<Proc> {
    let (own, inner) = text.split_once('/').map_or((text, None), |(own, inner)| (own, Some(inner)));
    let mut words = own.split_whitespace();
    let name = words.next().unwrap();
    let (locals, stmts): (Vec<_>, Vec<_>) = words.partition(|it| it.contains('='));
    let (locals, stmts) = (locals.into_iter().map(|it| decl(b, it)), stmts.into_iter().map(|it| stmt(b, it)));
    b.proc(name, line, None, None, locals, stmts, inner.map(|it| proc(b, it, line)), Some(b.span(10 * line)))
}

/// The globals, and then a procedure after each `;`.
pub fn program(b: Builder<'_>, text: &str) -> New<Program> {
    let mut parts = text.split(';');
    let globals = parts.next().unwrap().split_whitespace().map(|it| decl(b, it));
    b.program(globals, parts.enumerate().map(|(line, it)| proc(b, it, line)))
}

pub struct Planted {
    pub tree: Ast,
    pub root: Id<Program>,
}

impl Planted {
    pub fn new(text: &str) -> Self {
        let mut tree = Ast::new();
        runs();
        Self { root: tree.add_root(program(tree.build(), text)), tree }
    }

    pub fn proc(&self, name: &str) -> Id<Proc> {
        Id::of(self.tree[self.root].descendants::<Proc>().find(|it| it.name() == name).unwrap())
    }

    pub fn global(&self, index: usize) -> Id<Decl> {
        Id::of(self.tree[self.root].globals().at(index))
    }

    /// An attribute of each procedure, and the equations that it took.
    pub fn each<R>(&self, read: impl Fn(&Proc) -> R) -> (Vec<R>, String) {
        (self.tree[self.root].descendants().map(read).collect(), runs())
    }

    #[track_caller]
    pub fn check<R: PartialEq + std::fmt::Debug>(&self, read: impl Fn(&Proc) -> R, values: &[R], ran: &str) {
        let (found, runs) = self.each(read);
        assert_eq!((&found[..], &*runs), (values, ran));
    }

    pub fn set(&mut self, global: usize, value: i32) {
        let id = self.global(global);
        Decl::set_value(&mut self.tree, id, value);
    }

    /// Replaces the statements of a procedure.
    pub fn write(&mut self, proc: &str, text: &str) {
        let (id, b) = (self.proc(proc), self.tree.build());
        let new = Vec::from_iter(text.split_whitespace().map(|it| stmt(b, it)));
        Proc::stmts_mut(&mut self.tree, id).splice(.., new).into_iter().for_each(|old| self.tree.delete(old));
    }

    pub fn insert(&mut self, index: usize, text: &str) {
        let new = proc(self.tree.build(), text, 0);
        Program::procs_mut(&mut self.tree, self.root).insert(index, new);
    }

    pub fn remove(&mut self, proc: &str) {
        let old = self.tree.detach(self.proc(proc));
        self.tree.delete(old);
    }
}
