//! What a grammar file says, in whichever format.

use super::java::{Parser, Token};
use super::{ast, concrete, parseq};
use crate::diagnostic::Diagnostic;
use crate::source::{FileId, Sources, Span};

/// Reads one file. The first word of an abstract grammar tells its format, as some projects name both kinds `.ast`.
pub fn parse(sources: &Sources, file: FileId, errors: &mut Vec<Diagnostic>) -> File {
    match Parser::new(sources, file, errors) {
        None => File::default(),
        Some(parser) if sources[file].has_extension("syntax") => concrete::parse(parser, errors),
        Some(parser) if parser.token == Token::Word("package") || sources[file].has_extension("parseq") => {
            parseq::parse(parser, errors)
        }
        Some(parser) => ast::parse(parser, errors),
    }
}

#[derive(Default)]
pub struct File {
    pub classes: Vec<Class>,
    /// Sums that aspects may add classes to.
    pub interfaces: Vec<Class>,
    pub syntax: Option<concrete::Syntax>,
    /// What gives every node a span.
    pub spans: Option<Span>,
    pub regions: Vec<Name>,
    /// The classes that count their modifications.
    pub counted: Vec<Name>,
    /// Settable fields that are declared apart from their class.
    pub fields: Vec<(Name, Component)>,
    pub implemented: Vec<Implemented>,
    /// `Element` is another name for `ASTNode`.
    pub has_element: bool,
    /// The words of the declarations that could not be read. An error about one of them could be an echo.
    pub skipped: Vec<String>,
}

#[derive(Clone)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Clone)]
pub struct Class {
    pub name: Name,
    pub is_abstract: bool,
    pub base: Option<Name>,
    pub components: Vec<Component>,
    /// A sum type has some, and nothing else.
    pub alternatives: Vec<Name>,
}

impl Class {
    pub(crate) fn concrete(name: Name, components: Vec<Component>) -> Self {
        Self { name, is_abstract: false, base: None, components, alternatives: Vec::new() }
    }

    pub(crate) fn sum(name: Name, alternatives: Vec<Name>) -> Self {
        Self { name, is_abstract: true, base: None, components: Vec::new(), alternatives }
    }
}

#[derive(Clone)]
pub struct Component {
    pub name: Name,
    pub form: Form,
    pub marks: Marks,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Marks {
    pub is_nta: bool,
    /// Structural equality skips it.
    pub is_ignored: bool,
    /// A change to it counts as one of source information.
    pub is_source: bool,
    /// The constructor does not take it, and equality skips it.
    pub is_field: bool,
    /// A child or a token may be absent.
    pub is_nullable: bool,
}

#[derive(Clone)]
pub enum Form {
    Children(Count, Name),
    /// A token with no type written is a string.
    Token(Option<JavaType>),
}

/// How many children a component holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    One,
    Optional,
    List,
}

#[derive(Clone)]
pub enum JavaType {
    /// The dotted name, and the type arguments. A wildcard stands as its bound, or as `Object`.
    Named(Vec<String>, Vec<JavaType>),
    Array(Box<JavaType>),
}

impl JavaType {
    /// The type, as an `Optional` if `marks` say that it may be null.
    pub(super) fn marked(self, marks: Marks) -> Self {
        if marks.is_nullable { Self::Named(vec!["java".into(), "Optional".into()], vec![self]) } else { self }
    }
}

/// An attribute whose value comes from a function.
pub struct Implemented {
    pub class: Name,
    pub name: Name,
    /// With no list at all it is cached.
    pub params: Option<Vec<(Name, JavaType)>>,
    pub result: JavaType,
    /// Rust paths.
    pub function: String,
    pub start: Option<String>,
}

impl Marks {
    /// Whether structural equality looks at the component.
    pub fn is_compared(&self) -> bool {
        !self.is_ignored && !self.is_field
    }
}
