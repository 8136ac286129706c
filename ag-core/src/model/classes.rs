//! The classes of a grammar and their components, checked and numbered.
//!
//! Invariant: classes are in preorder with siblings by name, so the concrete classes below any but a union
//! have consecutive numbers, and the order of files and declarations changes nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Index;

use super::{Aspect, TokenType};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::grammar::{Count, File, Marks};

#[derive(Default)]
pub struct Classes {
    pub(super) classes: Vec<Class>,
    pub(super) components: Vec<Component>,
    /// By Rust name.
    pub(super) by_name: BTreeMap<String, ClassId>,
    pub(super) components_by_name: BTreeMap<String, Vec<ComponentId>>,
    /// The NTAs of the grammar, each with a topmost class that computes it, and where that says so.
    pub(super) ntas: Vec<(ClassId, ComponentId, Span)>,
    /// The names in Rust that an error has touched. There are none in a grammar without errors.
    pub(super) doubtful: BTreeSet<String>,
    /// One more than the largest place.
    pub places: usize,
    /// `Element` is another name for `ASTNode`.
    pub has_element: bool,
    pub has_regions: bool,
    /// The token that every node has, if they have spans.
    pub span: Option<ComponentId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ClassId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ComponentId(pub usize);

#[derive(Default)]
pub struct Class {
    /// As written in the grammar.
    pub name: String,
    pub rust: String,
    /// The name of its constructor, unless it is abstract.
    pub constructor: String,
    /// `ASTNode` is declared nowhere.
    pub span: Option<Span>,
    /// From 1, unless it is abstract.
    pub number: Option<u16>,
    /// What it derefs to, and whose record its own begins with.
    pub base: Option<ClassId>,
    pub is_sum: bool,
    /// It is a sum whose members do not begin with its record.
    pub is_union: bool,
    /// It is a union that an aspect declares.
    pub is_interface: bool,
    /// The grammar asks it to count modifications.
    pub is_counted: bool,
    /// The grammar declares it a region.
    pub is_region: bool,
    /// The components that its nodes store, its own and inherited ones, in order.
    pub components: Vec<ComponentId>,
    /// The others, which are NTAs: those of the grammar, and then those of aspects by name.
    pub computed: Vec<ComponentId>,
    /// Itself and all types that include it, the most specific first.
    pub supertypes: Vec<ClassId>,
    /// The concrete classes that are of this type, in the order of their numbers.
    pub(super) concrete: Vec<ClassId>,
}

pub struct Component {
    /// As written.
    pub(crate) name: String,
    /// The accessor's name.
    pub rust: String,
    pub span: Span,
    /// The topmost class that has it.
    pub owner: ClassId,
    pub content: Content,
    pub marks: Marks,
    /// Some class stores it, so the owner's record has room for it.
    pub is_stored: bool,
    /// Its place in the first concrete class at or below the owner. Those of the others follow.
    pub(super) first_place: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    Children(Count, ClassId),
    Token(TokenType),
}

impl Classes {
    pub const TOP: ClassId = ClassId(0);

    /// Checks `files` as one grammar, with the interfaces of `aspects`. After errors it has what could be made
    /// of them, if that is of use for finding more.
    pub fn new(files: &[File], aspects: &[Aspect<'_>], errors: &mut Vec<Diagnostic>) -> Option<Self> {
        super::declare::classes(files, aspects, errors)
    }

    pub fn has_errors(&self) -> bool {
        !self.doubtful.is_empty()
    }

    /// Whether an error has touched `class` or a supertype, so that another about it could be an echo. A sum has
    /// the components that its members share, so theirs count too.
    pub(super) fn is_doubtful(&self, class: ClassId) -> bool {
        let is_touched = |class: ClassId| {
            let mut above = self[class].supertypes.iter().filter(|&&above| above != Self::TOP);
            above.any(|&above| self.doubtful.contains(&self[above].rust))
        };
        self.has_errors()
            && (is_touched(class)
                || self[class].is_sum && self.ids().any(|it| self.is_a(it, class) && is_touched(it)))
    }

    pub(crate) fn unknown(&self, span: Span, name: &str) -> Diagnostic {
        Diagnostic::new(span, format!("the grammar has no class `{name}`"))
            .suggest(name, self.by_name.keys().map(String::as_str))
    }

    /// The class with this Rust name.
    pub fn find(&self, name: &str) -> Option<ClassId> {
        self.by_name.get(name).copied()
    }

    /// The class with this name in the grammar.
    pub(crate) fn named(&self, name: &str) -> Option<ClassId> {
        let spellings =
            std::iter::successors(Some(crate::names::type_name(name)), |rust| Some(format!("{rust}_")));
        spellings
            .map_while(|rust| self.find(&rust))
            .find(|&class| class == Self::TOP || self[class].name == name)
    }

    /// The component that `class` stores, its own or inherited, with this accessor.
    pub fn component(&self, class: ClassId, name: &str) -> Option<ComponentId> {
        self[class].components.iter().copied().find(|&component| self[component].rust == name)
    }

    /// The same for an NTA.
    pub fn computed(&self, class: ClassId, name: &str) -> Option<ComponentId> {
        self[class].computed.iter().copied().find(|&component| self[component].rust == name)
    }

    /// The components of any class that have this accessor.
    pub(super) fn components_named(&self, name: &str) -> impl Iterator<Item = &Component> {
        self.components_by_name.get(name).into_iter().flatten().map(|&id| &self[id])
    }

    /// The components that all members of a sum type have alike, and the fields that were given to all those of
    /// an abstract class. For each, that of each concrete class.
    pub fn shared(&self, class: ClassId) -> Vec<Vec<ComponentId>> {
        let first = self.concrete(class).next().into_iter().flat_map(|first| &self[first].components);
        let candidates = first.filter(|&&it| Some(it) != self.span).map(|&it| &self[it]).filter(|it| {
            self[class].is_sum || it.marks.is_field && self.component(class, &it.rust).is_none()
        });
        let in_all = |component: &Component| {
            let alike = |member| {
                self.component(member, &component.rust).filter(|&it| self[it].content == component.content)
            };
            self.concrete(class).map(alike).collect()
        };
        candidates.filter_map(in_all).collect()
    }

    /// Every class, each after its base.
    pub fn ids(&self) -> impl Iterator<Item = ClassId> + use<> {
        (0..self.classes.len()).map(ClassId)
    }

    pub fn components(&self) -> &[Component] {
        &self.components
    }

    /// `class`, then its base, and so on.
    pub fn bases(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        std::iter::successors(Some(class), |&class| self[class].base)
    }

    /// The concrete classes that are of the type `class`, in the order of their numbers.
    pub fn concrete(&self, class: ClassId) -> impl Iterator<Item = ClassId> + Clone {
        self[class].concrete.iter().copied()
    }

    /// Their numbers.
    pub fn numbers(&self, class: ClassId) -> Vec<u16> {
        self.concrete(class).map(|class| self.number(class)).collect()
    }

    /// The number of a concrete class.
    pub fn number(&self, class: ClassId) -> u16 {
        self[class].number.expect("the class is concrete")
    }

    /// Whether `class` is `other` or a subtype of it.
    pub fn is_a(&self, class: ClassId, other: ClassId) -> bool {
        self[class].supertypes.contains(&other)
    }

    /// The most specific type that all of `classes` have, unless there are none.
    pub(crate) fn common_type(&self, classes: impl Iterator<Item = ClassId> + Clone) -> Option<ClassId> {
        let mut above = self[classes.clone().next()?].supertypes.iter().copied();
        above.find(|&ty| !self[ty].is_interface && classes.clone().all(|class| self.is_a(class, ty)))
    }

    /// Whether a node can be of both classes.
    pub fn overlap(&self, one: ClassId, other: ClassId) -> bool {
        self.is_a(one, other)
            || self.is_a(other, one)
            || self.concrete(one).any(|class| self.is_a(class, other))
    }

    /// The classes whose records must have a field for all nodes of the type `class` to have it.
    pub fn with_record(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        let is_union = self[class].is_union;
        self.concrete(class).filter(move |_| is_union).chain((!is_union).then_some(class))
    }

    /// The components in which `class` stores children, in order.
    pub fn children(&self, class: ClassId) -> impl DoubleEndedIterator<Item = (ComponentId, Count, ClassId)> {
        self[class].components.iter().filter_map(|&component| self.edge(component))
    }

    /// Those, and then its NTAs that are nodes.
    pub fn edges(&self, class: ClassId) -> impl Iterator<Item = (ComponentId, Count, ClassId)> {
        self.children(class).chain(self[class].computed.iter().filter_map(|&component| self.edge(component)))
    }

    fn edge(&self, component: ComponentId) -> Option<(ComponentId, Count, ClassId)> {
        match self[component].content {
            Content::Children(count, child) => Some((component, count, child)),
            Content::Token(_) => None,
        }
    }

    /// The number that a child in `component` of the concrete `class` carries. A root carries 0.
    pub fn place(&self, class: ClassId, component: ComponentId) -> u16 {
        let component = &self[component];
        (component.first_place + self[component.owner].concrete.partition_point(|&other| other < class))
            as u16
    }

    /// By class: whether some class stores children of that type. `ASTNode` does not count.
    pub fn child_types(&self) -> Vec<bool> {
        let mut is_child = vec![false; self.classes.len()];
        for component in self.components.iter().filter(|component| component.is_stored) {
            if let Content::Children(_, child) = component.content {
                is_child[child.0] = child != Self::TOP;
            }
        }
        is_child
    }

    /// The concrete classes that are nobody's child, unless as an `ASTNode`, or in an NTA somewhere below themselves.
    pub(super) fn roots(&self) -> Vec<ClassId> {
        let is_child = self.child_types();
        let ntas: Vec<(ClassId, ClassId)> = (self.concrete(Self::TOP))
            .flat_map(|host| self[host].computed.iter().filter_map(move |&it| Some((host, self.edge(it)?.2))))
            .filter(|&(_, ty)| ty != Self::TOP && !is_child[ty.0])
            .collect();
        let is_root = |&class: &ClassId| {
            let (mut hosts, mut below) = (ntas.iter().filter(|&&(_, ty)| self.is_a(class, ty)), None);
            !self[class].supertypes.iter().any(|above| is_child[above.0])
                && hosts.all(|(host, _)| below.get_or_insert_with(|| self.at_or_below(class)).contains(host))
        };
        self.concrete(Self::TOP).filter(is_root).collect()
    }

    /// The concrete classes that can be in a subtree whose top is of the concrete class `top`.
    fn at_or_below(&self, top: ClassId) -> BTreeSet<ClassId> {
        let (mut found, mut entered, mut waiting) = (BTreeSet::from([top]), BTreeSet::new(), vec![top]);
        while let Some(host) = waiting.pop() {
            let types = self.edges(host).map(|(.., ty)| ty).filter(|&ty| entered.insert(ty));
            waiting.extend(types.flat_map(|ty| self.concrete(ty)).filter(|&class| found.insert(class)));
        }
        found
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
