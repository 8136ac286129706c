//! Builds a program from its words, however deep it is.

use std::cell::Cell;

use ag_runtime::{Id, New, Tree};

use super::ast::*;
use crate::words::Word;

/// A tree with one program in it.
pub struct Built {
    /// The tree.
    pub tree: Tree<ASTNode>,
    /// Its root.
    pub root: Id<Program>,
}

impl Built {
    /// Builds the program in `words`.
    ///
    /// # Panics
    ///
    /// If they are not one.
    pub fn new(words: &[Word]) -> Self {
        let mut tree = Tree::<ASTNode>::new();
        let program = Reader { b: tree.build(), words: Cell::new(words) }.program();
        let root = tree.add_root(program);
        Self { tree, root }
    }
}

struct Reader<'t, 'w> {
    b: Builder<'t>,
    words: Cell<&'w [Word]>,
}

impl Reader<'_, '_> {
    fn program(&self) -> New<Program> {
        self.expect(Word::Program);
        let (b, globals, procs) = (self.b, self.number(), self.number());
        b.program((0..globals).map(|_| self.decl()), (0..procs).map(|_| self.proc()))
    }

    fn proc(&self) -> New<Proc> {
        self.expect(Word::Proc);
        let name = self.number();
        self.expect(Word::Block);
        self.b.proc(name, self.block())
    }

    fn decl(&self) -> New<Decl> {
        self.expect(Word::Decl);
        self.b.decl(self.number(), self.number() != 0, self.number())
    }

    fn block(&self) -> New<Block> {
        let (b, decls, stmts) = (self.b, self.number(), self.number());
        stacker::maybe_grow(64 << 10, 16 << 20, || {
            b.block((0..decls).map(|_| self.decl()), (0..stmts).map(|_| self.stmt()))
        })
    }

    fn stmt(&self) -> New<Stmt> {
        let b = self.b;
        match self.word() {
            Word::Block => self.block().upcast(),
            Word::Assign => {
                self.expect(Word::Use);
                b.assign(b.use_(self.number()), self.expr(0))
            }
            Word::If => b.if_(self.expr(0), self.inner_stmt(), self.inner_stmt()),
            Word::While => b.while_(self.expr(0), self.inner_stmt()),
            Word::Call => b.call(self.number()),
            Word::Skip => b.skip(),
            word => panic!("expected a statement, found {word:?}"),
        }
    }

    fn inner_stmt(&self) -> New<Stmt> {
        stacker::maybe_grow(64 << 10, 16 << 20, || self.stmt())
    }

    fn expr(&self, depth: u32) -> New<Expr> {
        if depth == 32 {
            return stacker::maybe_grow(64 << 10, 16 << 20, || self.expr(0));
        }
        let b = self.b;
        let word = self.word();
        if matches!(word, Word::Num | Word::Use) {
            return if word == Word::Num { b.num(self.number()) } else { b.use_(self.number()) };
        }
        let (left, right) = (self.expr(depth + 1), self.expr(depth + 1));
        match word {
            Word::Add => b.add(left, right),
            Word::Less => b.less(left, right),
            Word::And => b.and(left, right),
            word => panic!("expected an expression, found {word:?}"),
        }
    }

    fn word(&self) -> Word {
        let (word, rest) = self.words.get().split_first().expect("the program ends too soon");
        self.words.set(rest);
        *word
    }

    fn number(&self) -> i32 {
        match self.word() {
            Word::Number(number) => number,
            word => panic!("expected a number, found {word:?}"),
        }
    }

    fn expect(&self, word: Word) {
        assert_eq!(self.word(), word);
    }
}
