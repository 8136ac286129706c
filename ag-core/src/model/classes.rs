//! The class hierarchy of a grammar, checked and numbered.
//!
//! Invariant: classes are in preorder with siblings by name, so the subclasses of a class form a range,
//! and the order of files and declarations changes nothing.

use std::collections::BTreeMap;
use std::ops::{Index, Range};

use super::TokenType;
use crate::diagnostic::Diagnostic;
use crate::names;
use crate::source::Span;
use crate::syntax::ast::{self, Count, Form, Name};

const TOP: &str = "ASTNode";
/// Each level is a `Deref`, and rustc follows only so many.
const MOST_DEPTH: usize = 64;
/// Class numbers and places are 16 bits, with one value kept at each end.
const MOST_NUMBERS: usize = u16::MAX as usize - 1;

pub struct Classes {
    classes: Vec<Class>,
    components: Vec<Component>,
    /// By Rust name.
    by_name: BTreeMap<String, ClassId>,
    /// One more than the largest place.
    pub places: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ClassId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ComponentId(pub usize);

pub struct Class {
    /// As written in the grammar.
    pub name: String,
    pub rust: String,
    /// `ASTNode` is declared nowhere.
    pub span: Option<Span>,
    pub is_abstract: bool,
    pub base: Option<ClassId>,
    /// Its own and inherited components, in constructor order.
    pub components: Vec<ComponentId>,
    /// The numbers of the concrete classes at or below it, from 1. If it is concrete, its own is first.
    pub numbers: Range<u16>,
    /// The id after its last subclass.
    end: usize,
}

pub struct Component {
    /// The accessor's name.
    pub rust: String,
    pub span: Span,
    /// The topmost class that has it.
    pub owner: ClassId,
    pub content: Content,
    /// Its place in the first concrete class at or below the owner. Those of the others follow.
    first_place: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    Children(Count, ClassId),
    Token(TokenType),
}

impl Classes {
    pub const TOP: ClassId = ClassId(0);

    /// Checks `files` as one grammar.
    pub fn new(files: &[ast::File]) -> Result<Self, Vec<Diagnostic>> {
        let mut errors = Vec::new();
        let declared = declarations(files, &mut errors);
        let mut grammar =
            Self { classes: Vec::new(), components: Vec::new(), by_name: BTreeMap::new(), places: 1 };
        let subclasses = subclasses(&declared, &mut errors);
        let mut syntax = Vec::new();
        grammar.add_class(None, None, &subclasses, &mut syntax, &mut errors);
        let is_known = |name: &str| name == TOP || declared.contains_key(name);
        for (id, class) in syntax.iter().enumerate() {
            grammar.add_components(ClassId(id + 1), class, &is_known, &mut errors);
        }
        let used = files.iter().flat_map(|file| &file.classes).flat_map(|class| &class.components);
        let used = used.filter_map(|component| match &component.form {
            Form::Children(_, class) => Some(class),
            Form::Token(_) => None,
        });
        for name in
            used.chain(files.iter().flat_map(|file| &file.regions)).filter(|name| !is_known(&name.text))
        {
            errors.push(unknown(name));
        }
        grammar.check_constructors(&mut errors);
        if errors.is_empty() { Ok(grammar) } else { Err(errors) }
    }

    fn add_class<'f>(
        &mut self,
        class: Option<&'f ast::Class>,
        base: Option<ClassId>,
        subclasses: &BTreeMap<&str, Vec<&'f ast::Class>>,
        syntax: &mut Vec<&'f ast::Class>,
        errors: &mut Vec<Diagnostic>,
    ) {
        let (id, name) = (ClassId(self.classes.len()), class.map_or(TOP, |class| &class.name.text));
        let (rust, span) = (names::identifier(name), class.map(|class| class.name.span));
        if let Some(span) = span {
            if base.is_some_and(|base| self.ancestors(base).count() > MOST_DEPTH) {
                return errors.push(Diagnostic::new(
                    span,
                    format!("`{name}` has more than {MOST_DEPTH} superclasses"),
                ));
            }
            if id.0 >= MOST_NUMBERS {
                let message = format!("a grammar has at most {MOST_NUMBERS} classes");
                return errors.extend(errors.is_empty().then(|| Diagnostic::new(span, message)));
            }
            if let Some(&other) = self.by_name.get(&rust) {
                errors.push(same_spelling(span, &rust, self[other].span));
            }
        }
        let is_abstract = class.is_none_or(|class| class.is_abstract);
        let first = self.classes.last().map_or(1, |last| last.numbers.start + u16::from(!last.is_abstract));
        let (name, components) = (name.to_owned(), Vec::new());
        self.by_name.insert(rust.clone(), id);
        self.classes.push(Class {
            name,
            rust,
            span,
            is_abstract,
            base,
            components,
            numbers: first..first,
            end: 0,
        });
        syntax.extend(class);
        for subclass in subclasses.get(self[id].name.as_str()).into_iter().flatten() {
            self.add_class(Some(subclass), Some(id), subclasses, syntax, errors);
        }
        let last = &self.classes[self.classes.len() - 1];
        let (numbers_end, end) = (last.numbers.start + u16::from(!last.is_abstract), self.classes.len());
        (self.classes[id.0].numbers.end, self.classes[id.0].end) = (numbers_end, end);
    }

    fn add_components(
        &mut self,
        id: ClassId,
        class: &ast::Class,
        is_class: &dyn Fn(&str) -> bool,
        errors: &mut Vec<Diagnostic>,
    ) {
        let inherited = self[id].base.map_or(&[][..], |base| &self[base].components).to_vec();
        let mut inherited_by_name: BTreeMap<String, ComponentId> =
            inherited.iter().map(|&component| (self[component].rust.clone(), component)).collect();
        let (mut own, mut seen) = (Vec::new(), BTreeMap::new());
        for component in &class.components {
            let (Name { text, span }, rust) = (&component.name, names::method(&component.name.text));
            if let Some(first) = seen.insert(rust.clone(), *span) {
                let message = format!("`{}` has two components named `{rust}`", self[id].name);
                let error = Diagnostic::new(*span, message).related(first, "the first");
                errors.push(error.help("give them names of their own, as in `Left:Expr Right:Expr`"));
                continue;
            }
            let content = match &component.form {
                Form::Children(count, class) => match self.find(&names::identifier(&class.text)) {
                    Some(class) => Content::Children(*count, class),
                    None => continue,
                },
                Form::Token(ty) => {
                    Content::Token(ty.as_ref().map_or(TokenType::Text, |ty| TokenType::new(ty, is_class)))
                }
            };
            if component.is_nta {
                errors.push(Diagnostic::new(*span, "nonterminal attributes (`/B/`) are not supported"));
            } else if matches!(&content, Content::Token(ty) if ty.holds_nodes()) {
                errors.push(Diagnostic::new(*span, "tokens that refer to nodes are not supported"));
            }
            if let Some(again) = inherited_by_name.remove(&rust) {
                if self[again].content != content {
                    let error = Diagnostic::new(*span, format!("`{text}` is inherited with another type"));
                    errors.push(error.related(self[again].span, "declared here"));
                }
                own.push(again);
                continue;
            }
            let first_place = self.places;
            if matches!(content, Content::Children(..)) {
                self.places += self[id].numbers.len();
                if first_place <= MOST_NUMBERS && self.places > MOST_NUMBERS {
                    let message =
                        format!("the concrete classes have more than {MOST_NUMBERS} child components in all");
                    errors.push(Diagnostic::new(*span, message));
                }
            }
            own.push(ComponentId(self.components.len()));
            self.components.push(Component { rust, span: *span, owner: id, content, first_place });
        }
        let kept =
            inherited.into_iter().filter(|&component| inherited_by_name.contains_key(&self[component].rust));
        self.classes[id.0].components = kept.chain(own).collect();
    }

    fn check_constructors(&self, errors: &mut Vec<Diagnostic>) {
        let mut seen = BTreeMap::new();
        for class in self.concrete(Self::TOP).map(|id| &self[id]) {
            let constructor = names::method(&class.name);
            if let Some((other, span)) = seen.insert(constructor.clone(), class).zip(class.span)
                && other.rust != class.rust
            {
                errors.push(same_spelling(span, &constructor, other.span));
            }
        }
    }

    /// The class with this Rust name.
    pub fn find(&self, name: &str) -> Option<ClassId> {
        self.by_name.get(name).copied()
    }

    /// The component of `class`, its own or inherited, with this accessor.
    pub fn component(&self, class: ClassId, name: &str) -> Option<ComponentId> {
        self[class].components.iter().copied().find(|&component| self[component].rust == name)
    }

    /// Every class, each before its subclasses.
    pub fn ids(&self) -> impl Iterator<Item = ClassId> + use<> {
        (0..self.classes.len()).map(ClassId)
    }

    pub fn components(&self) -> &[Component] {
        &self.components
    }

    /// `class`, then its superclasses.
    pub fn ancestors(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        std::iter::successors(Some(class), |&class| self[class].base)
    }

    /// The concrete classes at or below `class`, in the order of their numbers.
    pub fn concrete(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        (class.0..self[class].end).map(ClassId).filter(|&class| !self[class].is_abstract)
    }

    /// Whether `class` is `other` or a subclass of it.
    pub fn is_a(&self, class: ClassId, other: ClassId) -> bool {
        (other.0..self[other].end).contains(&class.0)
    }

    /// Whether a node can be of both classes.
    pub fn overlap(&self, one: ClassId, other: ClassId) -> bool {
        self.is_a(one, other) || self.is_a(other, one)
    }

    /// The components of `class` that hold children, in order.
    pub fn children(&self, class: ClassId) -> impl DoubleEndedIterator<Item = (ComponentId, Count, ClassId)> {
        self[class].components.iter().filter_map(|&component| match self[component].content {
            Content::Children(count, child) => Some((component, count, child)),
            Content::Token(_) => None,
        })
    }

    /// The number that a child in `component` of the concrete `class` carries. A root carries 0.
    pub fn place(&self, class: ClassId, component: ComponentId) -> u16 {
        let component = &self[component];
        component.first_place as u16 + (self[class].numbers.start - self[component.owner].numbers.start)
    }

    /// The concrete classes that are nobody's child, unless as an `ASTNode`.
    pub fn roots(&self) -> Vec<ClassId> {
        let mut is_child = vec![false; self.classes.len()];
        for component in &self.components {
            if let Content::Children(_, child) = component.content {
                is_child[child.0] = child != Self::TOP;
            }
        }
        self.concrete(Self::TOP)
            .filter(|&class| !self.ancestors(class).any(|above| is_child[above.0]))
            .collect()
    }
}

impl Index<ClassId> for Classes {
    type Output = Class;

    fn index(&self, class: ClassId) -> &Class {
        &self.classes[class.0]
    }
}

impl Index<ComponentId> for Classes {
    type Output = Component;

    fn index(&self, component: ComponentId) -> &Component {
        &self.components[component.0]
    }
}

fn declarations<'f>(
    files: &'f [ast::File],
    errors: &mut Vec<Diagnostic>,
) -> BTreeMap<&'f str, &'f ast::Class> {
    let mut declared = BTreeMap::<&str, &ast::Class>::new();
    for class in files.iter().flat_map(|file| &file.classes) {
        let Name { text, span } = &class.name;
        if text == TOP {
            errors.push(Diagnostic::new(
                *span,
                format!("`{TOP}` is predefined, as the superclass of all classes"),
            ));
        } else if let Some(first) = declared.get(text.as_str()) {
            let error = Diagnostic::new(*span, format!("the class `{text}` is declared twice"));
            errors.push(error.related(first.name.span, "first declared here"));
        } else {
            declared.insert(text, class);
        }
    }
    declared
}

/// The direct subclasses of each class. A class with a faulty superclass is put below `ASTNode`.
fn subclasses<'f>(
    declared: &BTreeMap<&'f str, &'f ast::Class>,
    errors: &mut Vec<Diagnostic>,
) -> BTreeMap<&'f str, Vec<&'f ast::Class>> {
    let base_of = |class: &ast::Class| declared.get(class.base.as_ref()?.text.as_str()).copied();
    let mut subclasses = BTreeMap::<&str, Vec<&ast::Class>>::new();
    for (&name, &class) in declared {
        let above = || {
            std::iter::successors(base_of(class), |class| base_of(class))
                .map(|class| class.name.text.as_str())
        };
        let lap = above().take(MOST_DEPTH).position(|other| other == name);
        let mut base = base_of(class).map_or(TOP, |base| &base.name.text);
        if let Some(lap) = lap.filter(|&lap| above().take(lap).all(|other| name < other)) {
            let chain = above().take(lap + 1).collect::<Vec<_>>().join(" : ");
            errors.push(Diagnostic::new(
                class.name.span,
                format!("`{name}` inherits from itself: {name} : {chain}"),
            ));
            base = TOP;
        } else if lap.is_none()
            && above().nth(MOST_DEPTH).is_some()
            && above().take(MOST_DEPTH).all(|other| name < other)
        {
            // This also cuts a cycle that is too long to be seen.
            errors.push(Diagnostic::new(
                class.name.span,
                format!("`{name}` has more than {MOST_DEPTH} superclasses"),
            ));
            base = TOP;
        }
        errors.extend(
            class.base.iter().filter(|base| base.text != TOP && base_of(class).is_none()).map(unknown),
        );
        subclasses.entry(base).or_default().push(class);
    }
    subclasses
}

fn unknown(class: &Name) -> Diagnostic {
    Diagnostic::new(class.span, format!("the grammar has no class `{}`", class.text))
}

fn same_spelling(span: Span, rust: &str, other: Option<Span>) -> Diagnostic {
    Diagnostic::new(span, format!("two classes are both spelt `{rust}` in Rust")).related(other, "the other")
}
