//! WHILE, in all three. Ours has the grammar and the syntax of the example, and like the others no attributes.

use std::fmt::Write;

use ag_runtime::{Id, Source, Tree};
use logos::Logos;
use pest::Parser;
use pest::iterators::Pair;

use self::ast::case;
use crate::Language;

mod ast {
    ag_runtime::grammar!(
        "../../../../examples/while-lang/src/while.ast",
        "../../../../examples/while-lang/src/while.syntax"
    );
}

lalrpop_util::lalrpop_mod!(lalr, "/while_/while.rs");

type Label = Option<String>;
/// logos would give a written lifetime that of the text.
type Sign = &'static str;

#[derive(Debug, PartialEq)]
pub enum Stmt {
    Assign(Label, String, Expr),
    Skip(Label),
    If((Label, Expr), Box<Stmt>, Box<Stmt>),
    While((Label, Expr), Box<Stmt>),
    Compound(Vec<Stmt>),
}

#[derive(Debug, PartialEq)]
pub enum Expr {
    Name(String),
    Number(String),
    Truth(bool),
    Not(Box<Expr>),
    Binary(Box<(Expr, &'static str, Expr)>),
}

fn binary(left: Expr, sign: &'static str, right: Expr) -> Expr {
    Expr::Binary(Box::new((left, sign, right)))
}

const SIGNS: [&str; 12] = ["+", "-", "*", "/", "<", "<=", ">", ">=", "==", "!=", "and", "or"];

fn sign(text: &str) -> &'static str {
    SIGNS.into_iter().find(|&sign| sign == text).unwrap_or("==")
}

#[derive(Clone, Debug, Logos)]
#[logos(skip r"[ \t\r\n\f]+")]
#[logos(skip(r"%[^\r\n]*", allow_greedy = true))]
#[rustfmt::skip]
pub enum Token<'s> {
    #[token("and")] And, #[token("do")] Do, #[token("else")] Else, #[token("if")] If, #[token("not")] Not,
    #[token("or")] Or, #[token("skip")] Skip, #[token("then")] Then, #[token("while")] While,
    #[token(":=")] Becomes, #[token(";")] Semicolon, #[token("^")] Caret, #[token("(")] Open, #[token(")")] Close,
    #[token("{")] OpenBrace, #[token("}")] CloseBrace, #[token("[")] OpenBracket, #[token("]")] CloseBracket,
    #[token("true", |_| true)] #[token("false", |_| false)] Truth(bool),
    #[token("+", |_| "+")] #[token("-", |_| "-")] Plus(Sign),
    #[token("*", |_| "*")] #[token("/", |_| "/")] Times(Sign),
    #[token("<", |_| "<")] #[token("<=", |_| "<=")] #[token(">", |_| ">")] #[token(">=", |_| ">=")]
    #[token("!=", |_| "!=")] #[regex("==?", |_| "==")] Relation(Sign),
    #[regex("[A-Za-z_'][A-Za-z0-9_']*")] Name(&'s str),
    #[regex("[0-9]+")] Number(&'s str),
}

#[derive(pest_derive::Parser)]
#[grammar = "while_/while.pest"]
struct Pest;

fn stmt_of_pair(pair: Pair<'_, Rule>, label: Label) -> Stmt {
    let (rule, mut parts) = (pair.as_rule(), pair.into_inner());
    let mut next = || parts.next().unwrap();
    let test = |pair: Pair<'_, Rule>| {
        let mut parts = pair.into_inner();
        let test = expr_of_pair(parts.next().unwrap());
        (parts.next().map(|label| label.as_str().into()), test)
    };
    match rule {
        Rule::assign => Stmt::Assign(label, next().as_str().into(), expr_of_pair(next())),
        Rule::skip => Stmt::Skip(label),
        Rule::labelled => stmt_of_pair(next(), Some(next().as_str().into())),
        Rule::branch => Stmt::If(test(next()), stmt_of_pair(next(), None).into(), stmt_of_pair(next(), None).into()),
        Rule::repeat => Stmt::While(test(next()), stmt_of_pair(next(), None).into()),
        _ => Stmt::Compound(parts.map(|part| stmt_of_pair(part, None)).collect()),
    }
}

fn expr_of_pair(pair: Pair<'_, Rule>) -> Expr {
    match pair.as_rule() {
        Rule::name => Expr::Name(pair.as_str().into()),
        Rule::number => Expr::Number(pair.as_str().into()),
        Rule::literal => Expr::Truth(pair.as_str() == "true"),
        Rule::negation => Expr::Not(expr_of_pair(pair.into_inner().next().unwrap()).into()),
        rule => {
            let mut parts = pair.into_inner();
            let mut all = expr_of_pair(parts.next().unwrap());
            while let Some(part) = parts.next() {
                all = match rule {
                    Rule::either => binary(all, "or", expr_of_pair(part)),
                    Rule::both => binary(all, "and", expr_of_pair(part)),
                    _ => binary(all, sign(part.as_str()), expr_of_pair(parts.next().unwrap())),
                };
            }
            all
        }
    }
}

fn stmt_of_node(node: &ast::S) -> Stmt {
    let label = |label: &ast::Label| label.cast::<ast::NumLabel>().map(|it| it.num().into());
    let test = |test: &ast::LabeledBExpr| (label(test.label_ast()), expr_of_node(test.b_expr()));
    match node.case() {
        case::S::AssignS(it) => Stmt::Assign(label(it.label_ast()), it.var().to_string(), expr_of_node(it.a_expr())),
        case::S::SkipS(it) => Stmt::Skip(label(it.label_ast())),
        case::S::IfS(it) => {
            Stmt::If(test(it.labeled_b_expr()), stmt_of_node(it.s1()).into(), stmt_of_node(it.s2()).into())
        }
        case::S::WhileS(it) => Stmt::While(test(it.labeled_b_expr()), stmt_of_node(it.s()).into()),
        case::S::CompoundS(it) => Stmt::Compound(it.s_list().iter().map(stmt_of_node).collect()),
    }
}

fn expr_of_node(node: &ast::Expr) -> Expr {
    let both = |left: &ast::Expr, op: &ast::Op, right: &ast::Expr| {
        binary(expr_of_node(left), sign(op.contents()), expr_of_node(right))
    };
    match node.case() {
        case::Expr::VarRefExpr(it) => Expr::Name(it.contents().to_string()),
        case::Expr::NumLitExpr(it) => Expr::Number(it.contents().into()),
        case::Expr::BoolLitExpr(it) => Expr::Truth(it.contents() == "true"),
        case::Expr::NotExpr(it) => Expr::Not(expr_of_node(it.b_expr()).into()),
        case::Expr::ABinaryExpr(it) => both(it.left(), it.op(), it.right()),
        case::Expr::LogicExpr(it) => both(it.left(), it.op(), it.right()),
        case::Expr::RelExpr(it) => both(it.left(), it.op(), it.right()),
        case::Expr::LabeledBExpr(it) => expr_of_node(it.b_expr()),
    }
}

pub struct While;

impl Language for While {
    type Ours = (Tree<ast::ASTNode>, Id<ast::Program>);
    type Theirs = Stmt;

    fn ag(source: &Source) -> Self::Ours {
        let mut tree = Tree::<ast::ASTNode>::new();
        let root = tree.add_root(ast::parse::program(tree.build(), source).unwrap());
        (tree, root)
    }

    fn pest(text: &str) -> Stmt {
        stmt_of_pair(Pest::parse(Rule::program, text).unwrap().next().unwrap(), None)
    }

    fn lalrpop(text: &str) -> Stmt {
        let tokens = Token::lexer(text).spanned().map(|(token, at)| Ok((at.start, token?, at.end)));
        Stmt::Compound(lalr::SequenceParser::new().parse(tokens).unwrap())
    }

    fn convert((tree, root): &Self::Ours) -> Stmt {
        stmt_of_node(tree[*root].s())
    }

    /// Indented statements of every kind, over 200 names, with some labels and comments.
    fn generate(bytes: usize, random: &mut fastrand::Rng) -> String {
        let mut writer = Writer { text: String::from("skip"), random };
        while writer.text.len() < bytes {
            writer.text += ";\n";
            writer.statement(0);
        }
        writer.text
    }
}

struct Writer<'w> {
    text: String,
    random: &'w mut fastrand::Rng,
}

impl Writer<'_> {
    /// Writes `pattern`, with a statement for `S`, a condition for `C`, a sum for `A`, a name for `X` and a number for `N`.
    fn write(&mut self, patterns: &[&str], depth: usize) {
        for letter in patterns[self.random.usize(..patterns.len())].chars() {
            match letter {
                'S' => self.statement(depth + 1),
                'C' if depth > 6 => self.write(&["A < A"], depth),
                'C' => self
                    .write(&["A < A", "A >= A", "A = A", "A != A", "C and C", "(C or C)", "not C", "true"], depth + 2),
                'A' if depth > 6 => self.write(&["X", "X", "N"], depth),
                'A' => self.write(&["X", "X", "X", "N", "A + A", "A * A", "A - A", "(A + A)"], depth + 2),
                'X' => {
                    _ = write!(
                        self.text,
                        "{}{}",
                        ["x", "sum", "index", "total_size"][self.random.usize(..4)],
                        self.random.u8(..50)
                    )
                }
                'N' => _ = write!(self.text, "{}", self.random.u16(..1000)),
                '\n' => _ = write!(self.text, "\n{:1$}", "", 2 * depth + 2),
                other => self.text.push(other),
            }
        }
    }

    fn statement(&mut self, depth: usize) {
        const ALL: [&str; 10] = [
            "X := A",
            "X := A",
            "X := A",
            "X := A",
            "[X := A]^N",
            "% a remark on it\nX := A",
            "skip",
            "if C then {\nS;\nS\n} else S",
            "while C do {\nS;\nS;\nS\n}",
            "while [C]^N do S",
        ];
        self.write(&ALL[..if depth < 4 { 10 } else { 7 }], depth);
    }
}
