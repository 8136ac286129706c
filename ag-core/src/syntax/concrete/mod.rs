//! What a `.syntax` file says.

mod declarations;
mod expressions;

use std::ops::RangeInclusive;

pub(super) use self::declarations::parse;
use super::grammar::Name;
use crate::source::Span;

#[derive(Clone, Default)]
pub struct Syntax {
    pub tokens: Vec<Token>,
    pub rules: Vec<Rule>,
    pub starts: Vec<Name>,
    /// Literals.
    pub contextual: Vec<Name>,
    /// Rust paths.
    pub filters: Vec<Name>,
    pub settings: Vec<(Name, Name)>,
}

#[derive(Clone)]
pub struct Token {
    pub span: Span,
    pub role: ag_parser::Role,
    pub name: Option<Name>,
    /// What messages call it.
    pub label: Option<String>,
    pub descriptor: Option<Descriptor>,
    /// A literal or a regular expression. Only a filter makes a token that has neither.
    pub pattern: Option<Atom>,
    pub hook: Option<Name>,
    pub conversion: Option<Name>,
}

#[derive(Clone)]
pub struct Rule {
    pub name: Name,
    pub label: Option<String>,
    pub descriptor: Option<Descriptor>,
    /// It adds alternatives to a rule of this name.
    pub is_extension: bool,
    pub alternatives: Vec<Alternative>,
    /// From the tightest to the loosest. There is at least one.
    pub levels: Vec<Associativity>,
}

#[derive(Clone)]
pub struct Alternative {
    pub body: Expr,
    pub descriptor: Option<Descriptor>,
    pub level: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Associativity {
    Left,
    Right,
    None,
}

/// What follows `#` or `=>`.
#[derive(Clone)]
pub struct Descriptor {
    /// A class, `void`, `abstract` or `interface`.
    pub name: Name,
    /// The numbers of values for which the node is built.
    pub counts: RangeInclusive<u32>,
}

impl Descriptor {
    pub const ALWAYS: RangeInclusive<u32> = 0..=u32::MAX;

    pub fn new(text: impl Into<String>, span: Span) -> Self {
        Self { name: Name { text: text.into(), span }, counts: Self::ALWAYS }
    }

    /// Whether it makes a type of what its rule yields.
    pub fn is_type(&self) -> bool {
        matches!(&*self.name.text, "abstract" | "interface")
    }

    pub fn class(&self) -> Option<&Name> {
        Some(&self.name).filter(|name| name.text != "void" && !self.is_type())
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Atom {
    Name(String),
    Literal(String),
    Regex(String),
}

#[derive(Clone)]
pub struct Expr {
    pub span: Span,
    pub form: Form,
}

#[derive(Clone)]
pub enum Form {
    Atom(Atom),
    /// A Rust expression.
    Constant(String),
    Sequence(Vec<Expr>),
    Choice(Vec<Expr>),
    /// The body and any separator. The most is `u32::MAX` if there is none.
    Repeat(Vec<Expr>, RangeInclusive<u32>),
    Not(Box<Expr>),
    Capture(Name, Box<Expr>),
    /// With the path of a function.
    Convert(Name, Box<Expr>),
    Node(Descriptor, Box<Expr>),
}

impl Expr {
    pub fn parts(&self) -> &[Self] {
        match &self.form {
            Form::Atom(_) | Form::Constant(_) => &[],
            Form::Sequence(parts) | Form::Choice(parts) | Form::Repeat(parts, _) => parts,
            Form::Not(part) | Form::Capture(_, part) | Form::Convert(_, part) | Form::Node(_, part) => {
                std::slice::from_ref(part)
            }
        }
    }

    pub fn parts_mut(&mut self) -> &mut [Self] {
        match &mut self.form {
            Form::Atom(_) | Form::Constant(_) => &mut [],
            Form::Sequence(parts) | Form::Choice(parts) | Form::Repeat(parts, _) => parts,
            Form::Not(part) | Form::Capture(_, part) | Form::Convert(_, part) | Form::Node(_, part) => {
                std::slice::from_mut(part)
            }
        }
    }

    /// Calls `visit` on it, and on the parts of each for which that returns `true`.
    pub fn walk<'e>(&'e self, visit: &mut impl FnMut(&'e Self) -> bool) {
        if visit(self) {
            self.parts().iter().for_each(|part| part.walk(visit));
        }
    }

    /// Makes it the body of a node.
    pub fn wrap(&mut self, descriptor: Descriptor) {
        let form = std::mem::replace(&mut self.form, Form::Sequence(Vec::new()));
        self.form = Form::Node(descriptor, Box::new(Self { span: self.span, form }));
    }
}
