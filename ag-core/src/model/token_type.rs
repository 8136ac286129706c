//! Maps the Java type of a token to a Rust type.

use std::slice::from_ref;

use super::{ClassId, Classes};
use crate::names;
use crate::syntax::grammar::JavaType;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TokenType {
    Text,
    Symbol,
    Span,
    /// The name of a Rust primitive.
    Primitive(&'static str),
    List(Box<TokenType>),
    Set(Box<TokenType>),
    SortedSet(Box<TokenType>),
    Map(Box<[TokenType; 2]>),
    SortedMap(Box<[TokenType; 2]>),
    Optional(Box<TokenType>),
    Reference(ClassId),
    /// A type that the user brings into scope.
    Named(String, Vec<TokenType>),
}

const PRIMITIVES: &[(&str, &[&str])] = &[
    ("bool", &["boolean", "Boolean"]),
    ("char", &["Character"]),
    ("f32", &["float", "Float"]),
    ("f64", &["double", "Double"]),
    ("i8", &["byte", "Byte"]),
    ("i16", &["short", "Short"]),
    ("i32", &["int", "Integer"]),
    ("i64", &["long", "Long"]),
    ("i128", &[]),
    ("isize", &[]),
    ("u8", &[]),
    ("u16", &[]),
    ("u32", &[]),
    ("u64", &[]),
    ("u128", &[]),
    ("usize", &[]),
];

impl TokenType {
    /// `find` gives the class that has a name in the grammar.
    pub fn new(ty: &JavaType, find: &dyn Fn(&str) -> Option<ClassId>) -> Self {
        let (path, arguments) = match ty {
            JavaType::Array(element) => return Self::List(Box::new(Self::new(element, find))),
            JavaType::Named(path, arguments) => (path, arguments),
        };
        let name = path[path.len() - 1].as_str();
        let arguments: Vec<Self> = arguments.iter().map(|argument| Self::new(argument, find)).collect();
        let argument =
            |at: usize| arguments.get(at).cloned().unwrap_or(Self::Named("Object".into(), Vec::new()));
        let is_standard = path.len() == 1 || path[0] == "java";
        // A bare `Set` may be the user's own type; `java.util.Set` and `Set<T>` are not.
        let is_container = is_standard && (path.len() > 1 || !arguments.is_empty());
        let primitive = PRIMITIVES.iter().find(|(rust, java)| *rust == name || java.contains(&name));
        match name {
            "String" if is_standard => Self::Text,
            _ if path.len() == 1
                && arguments.is_empty()
                && let Some(class) = find(name) =>
            {
                Self::Reference(class)
            }
            // Rust's own, as in `Box<str>`.
            "str" if path.len() == 1 => Self::Named(name.into(), arguments),
            "Symbol" if path.len() == 1 => Self::Symbol,
            "List" | "ArrayList" | "LinkedList" | "Collection" | "Vector" if is_container => {
                Self::List(Box::new(argument(0)))
            }
            "Set" | "HashSet" if is_container => Self::Set(Box::new(argument(0))),
            "SortedSet" | "TreeSet" if is_container => Self::SortedSet(Box::new(argument(0))),
            "Map" | "HashMap" if is_container => Self::Map(Box::new([argument(0), argument(1)])),
            "SortedMap" | "TreeMap" if is_container => Self::SortedMap(Box::new([argument(0), argument(1)])),
            "Optional" | "Opt" if is_container => Self::Optional(Box::new(argument(0))),
            _ => match primitive.filter(|_| is_standard) {
                Some((rust, _)) => Self::Primitive(rust),
                // By its last name alone it would be taken for the class.
                None if let [.., module, _] = &path[..]
                    && find(name).is_some() =>
                {
                    Self::Named([module, name].map(names::type_name).join("::"), arguments)
                }
                None => Self::Named(names::type_name(name), arguments),
            },
        }
    }

    /// The type in Rust, with full paths. `node` spells a reference to a node of a class.
    pub fn rust(&self, node: &dyn Fn(ClassId) -> String) -> String {
        let name = match self {
            Self::Text => "::std::string::String",
            Self::Symbol => "::ag_runtime::Symbol",
            Self::Span => "::ag_runtime::Span",
            Self::Primitive(name) => return format!("::core::primitive::{name}"),
            Self::List(_) => "::std::vec::Vec",
            Self::Set(_) => "::std::collections::HashSet",
            Self::SortedSet(_) => "::std::collections::BTreeSet",
            Self::Map(_) => "::std::collections::HashMap",
            Self::SortedMap(_) => "::std::collections::BTreeMap",
            Self::Optional(_) => "::core::option::Option",
            Self::Reference(class) => return node(*class),
            Self::Named(name, _) => name,
        };
        let arguments: Vec<String> = self.parts().iter().map(|argument| argument.rust(node)).collect();
        if arguments.is_empty() { name.into() } else { format!("{name}<{}>", arguments.join(", ")) }
    }

    /// The type without paths, for messages and for the identity of a schema.
    pub fn describe(&self, classes: &Classes) -> String {
        let full = self.rust(&|class| format!("&{}", classes[class].name));
        full.split_inclusive(['<', ' ']).map(|part| part.rsplit("::").next().unwrap_or(part)).collect()
    }

    /// The names in it that the user must bring into scope.
    pub fn imports(&self) -> Vec<&str> {
        let own = if let Self::Named(name, _) = self { Some(name.as_str()) } else { None };
        own.into_iter().chain(self.parts().iter().flat_map(Self::imports)).collect()
    }

    /// Its type arguments.
    pub fn parts(&self) -> &[Self] {
        match self {
            Self::Text | Self::Symbol | Self::Span | Self::Primitive(_) | Self::Reference(_) => &[],
            Self::List(part) | Self::Set(part) | Self::SortedSet(part) | Self::Optional(part) => {
                from_ref(part)
            }
            Self::Map(parts) | Self::SortedMap(parts) => &parts[..],
            Self::Named(_, parts) => parts,
        }
    }

    /// What a parser fills it with piece by piece, unless it takes one piece of text as a whole, as bytes do.
    pub fn element(&self) -> Option<&Self> {
        match self {
            _ if self.is_bytes() => None,
            Self::List(part) | Self::Set(part) | Self::SortedSet(part) | Self::Optional(part) => Some(part),
            _ => None,
        }
    }

    pub fn is_bytes(&self) -> bool {
        matches!(self, Self::List(part) if **part == Self::Primitive("u8"))
    }

    /// Whether a value of this type can name a node.
    pub fn holds_nodes(&self) -> bool {
        matches!(self, Self::Reference(_)) || self.parts().iter().any(Self::holds_nodes)
    }
}
