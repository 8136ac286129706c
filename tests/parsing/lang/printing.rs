//! Random trees, printed and parsed again.

use ag_runtime::{Id, New, Tree};
use fastrand::Rng;

use super::ast::*;
use super::program;

fn sign(op: Op) -> &'static str {
    SIGNS.into_iter().find(|it| it.1 == op).unwrap().0
}

fn list<'t>(all: impl IntoIterator<Item = &'t Expr>) -> String {
    Vec::from_iter(all.into_iter().map(expr)).join(", ")
}

pub fn expr(it: &Expr) -> String {
    match it.case() {
        case::Expr::Use(it) => it.name().to_string(),
        case::Expr::Int(it) => it.value().to_string(),
        case::Expr::Real(it) => format!("{:.2}", it.value()),
        case::Expr::Bool(it) => if it.value() { "yes" } else { "no" }.into(),
        case::Expr::Text(it) => format!("[=[{}]=]", it.value()),
        case::Expr::Call(it) => format!("{}({})", expr(it.callee()), list(it.args())),
        case::Expr::Slice(it) => format!("{}[{}:{}]", expr(it.of()), list(it.from()), list(it.to())),
        case::Expr::Unary(it) => format!("({}{})", sign(*it.op()), expr(it.operand())),
        case::Expr::Binary(it) => format!("({} {} {})", expr(it.left()), sign(*it.op()), expr(it.right())),
        case::Expr::Lambda(it) => format!("(({}) => {})", it.params().join(", "), expr(it.body())),
        case::Expr::Raw(_) | case::Expr::Colour(_) | case::Expr::Hole(_) => it.span().text().into(),
    }
}

fn stmts<'t>(all: impl IntoIterator<Item = &'t Stmt>) -> String {
    let block = |it: &Block| format!("{{ {}}}", stmts(it.stmt()));
    let one = |it: &Stmt| match it.case() {
        case::Stmt::Assign(it) => format!("{} = {};", it.target(), expr(it.value())),
        case::Stmt::If(it) => {
            format!(
                "if {} {}{}",
                expr(it.cond()),
                block(it.then()),
                it.else_().map_or(String::new(), |it| format!(" else {}", block(it)))
            )
        }
        case::Stmt::Function(it) => {
            let result = it.result().map_or(String::new(), |it| format!("-> {}", it.name()));
            format!(
                "{} fn {}({}) {result} {}",
                if it.is_async() { "async" } else { "" },
                it.name(),
                it.params().join(","),
                block(it.body())
            )
        }
        case::Stmt::Return(it) => format!("return {};", list(it.values())),
        case::Stmt::Swap(it) => format!("swap {} with {};", list(it.lefts()), list(it.rights())),
        case::Stmt::Import(it) => format!(
            "import {} {};",
            it.path(),
            it.alias().as_ref().map_or(String::new(), |it| format!("as {it}"))
        ),
    };
    all.into_iter().map(|it| one(it) + "\n").collect()
}

struct Grower<'t>(Builder<'t>, Rng);

impl Grower<'_> {
    fn name(&mut self) -> &'static str {
        ["a", "λx", "async", "import", "iffy"][self.1.usize(..5)]
    }

    fn some<T>(&mut self, counts: std::ops::Range<usize>, mut one: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.1.usize(counts)).map(|_| one(self)).collect()
    }

    fn expr(&mut self, depth: usize) -> New<Expr> {
        let (b, part) = (self.0, |it: &mut Self| it.expr(depth + 1));
        match self.1.usize(..if depth < 5 { 11 } else { 5 }) {
            0 => b.use_(self.name()),
            1 => b.int(self.1.i32(0..)),
            2 => b.real(f64::from(self.1.u16(..)) / 4.0),
            3 => b.bool(self.1.bool()),
            4 => b.text(["", "a \"b\"\n-- c", "(*"][self.1.usize(..3)]),
            5 => b.call(part(self), self.some(0..3, part)),
            6 => b.slice(part(self), self.some(0..2, part).pop(), self.some(0..2, part).pop()),
            7 => b.unary(Op::Minus, part(self)),
            8 => b.lambda(self.some(0..3, |it| it.name().into()), part(self)),
            _ => b.binary(part(self), SIGNS[self.1.usize(..7)].1, part(self)),
        }
    }

    fn stmt(&mut self, depth: usize) -> New<Stmt> {
        let (b, expr) = (self.0, |it: &mut Self| it.expr(depth));
        let block = |it: &mut Self| b.block(it.some(0..3, |it| it.stmt(depth + 1)));
        match self.1.usize(..if depth < 3 { 6 } else { 4 }) {
            0 => b.assign(self.name(), expr(self)),
            1 => b.return_(self.some(0..3, expr)),
            2 => b.swap(self.some(1..3, expr), self.some(1..3, expr)),
            3 => {
                b.import(self.some(1..3, Self::name).join("."), self.some(0..2, |it| it.name().into()).pop())
            }
            4 => b.if_(expr(self), block(self), self.some(0..2, block).pop()),
            _ => {
                let (params, result) = (
                    self.some(0..3, |it| it.name().into()),
                    self.some(0..2, |it| b.type_(it.name(), None)).pop(),
                );
                b.function(self.1.bool(), self.name(), params, result, block(self))
            }
        }
    }
}

pub fn random_program(seed: u64) -> (Tree<ASTNode>, Id<Program>, String) {
    let mut tree = Tree::<ASTNode>::new();
    let program =
        tree.build().program(Grower(tree.build(), Rng::with_seed(seed)).some(0..6, |it| it.stmt(0)));
    let root: Id<Program> = tree.add_root(program);
    let text = stmts(tree[root].stmt());
    (tree, root, text)
}

#[test]
fn a_random_tree_is_equal_to_that_of_its_text() {
    for seed in 0..500 {
        let (tree, root, text) = random_program(seed);
        let (parsed, other) = program(&text);
        assert!(tree[root].structural_eq(&parsed[other]), "seed {seed}:\n{text}");
    }
}
