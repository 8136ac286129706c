//! Reads the programs of the tests, and panics at a fault.
//!
//! ```text
//! item = "class" NAME ("extends" path)? block | path NAME ";" | path "=" expr ";" | "while" "(" expr ")" block
//! expr = "true" | "false" | path
//! ```

use std::collections::VecDeque;

use ag_runtime::{Id, New, Tree};

use crate::ast::*;

/// The forms that an extension adds. Each is tried first, and takes no word unless it applies.
pub struct Syntax {
    pub stmt: fn(&mut Parser<'_>) -> Option<New<Stmt>>,
    pub expr: fn(&mut Parser<'_>) -> Option<New<Expr>>,
}

pub fn parse(text: &str) -> (Tree<ASTNode>, Id<Program>) {
    let text =
        "{}();.=".chars().fold(format!("{{{text}}}"), |text, sign| text.replace(sign, &format!(" {sign} ")));
    let mut tree = Tree::<ASTNode>::new();
    let b = tree.build();
    let program = b.program(Parser { b, words: text.split_whitespace().collect() }.block());
    let root = tree.add_root(program);
    (tree, root)
}

pub struct Parser<'p> {
    pub b: Builder<'p>,
    pub words: VecDeque<&'p str>,
}

impl<'p> Parser<'p> {
    pub fn block(&mut self) -> New<Block> {
        self.expect("{");
        self.b.block(std::iter::from_fn(|| (!self.eat("}")).then(|| self.item())))
    }

    fn item(&mut self) -> New<Item> {
        let b = self.b;
        if let Some(stmt) = (crate::SYNTAX.stmt)(self) {
            stmt.upcast()
        } else if self.eat("class") {
            b.class(self.word(), self.eat("extends").then(|| self.path()), self.block())
        } else if self.eat("while") {
            self.expect("(");
            let condition = self.expr();
            self.expect(")");
            b.while_(condition, self.block())
        } else {
            let path = self.path();
            let item = if self.eat("=") { b.assign(path, self.expr()) } else { b.var(path, self.word()) };
            self.expect(";");
            item
        }
    }

    pub fn expr(&mut self) -> New<Expr> {
        if let Some(expr) = (crate::SYNTAX.expr)(self) {
            expr
        } else if let "true" | "false" = self.words[0] {
            self.b.truth(self.word() == "true")
        } else {
            self.path().upcast()
        }
    }

    fn path(&mut self) -> New<Path> {
        let b = self.b;
        let mut path = b.word(self.word());
        while self.eat(".") {
            path = b.dot(path, b.word(self.word()));
        }
        path
    }

    pub fn word(&mut self) -> &'p str {
        self.words.pop_front().expect("the program ends too soon")
    }

    pub fn eat(&mut self, word: &str) -> bool {
        self.words.pop_front_if(|next| *next == word).is_some()
    }

    pub fn expect(&mut self, word: &str) {
        assert_eq!(self.word(), word);
    }
}
