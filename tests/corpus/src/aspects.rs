//! Makes up aspects for ExtendJ's grammar, in the proportions of its own.
//!
//! Invariant: a body reads only earlier attributes, unless it is circular.

use std::collections::{BTreeMap, BTreeSet};

use ag_core::model::{ClassId, Classes, Model};
use ag_core::syntax::grammar::Count;
use fastrand::Rng;

pub const FILES: usize = 20;

// Counted in the front and back ends of ExtendJ's Java 8 compiler. The others are parts of the first.
const DECLARATIONS: usize = 1660;
const INHERITED: usize = 329;
const INHERITED_NAMES: usize = 146;
const COLLECTIONS: usize = 4;
const NTAS: usize = 74;
const LAZY: usize = 445;
const CIRCULAR: usize = 55;
const WITH_PARAMETERS: usize = 496;
const ON_TYPE_DECL: usize = 307;
const ON_EXPR: usize = 118;
// These come on top, and do not include the equation that a declaration has in it.
const SYNTHESIZED_EQUATIONS: usize = 1525;
const INHERITED_EQUATIONS: usize = 964;
const CONTRIBUTIONS: usize = 106;
const REWRITES: usize = 7;

/// The classes that attributes refer to, each as often as it is listed.
const TARGETS: &[&str] = &["TypeDecl", "TypeDecl", "TypeDecl", "MethodDecl", "BodyDecl", "Expr", "Stmt"];

pub struct Generated {
    /// The items of each file.
    pub aspects: Vec<String>,
    /// A function `main` that reaches every attribute.
    pub main: String,
    pub summary: String,
}

/// The same `count` always gives the same text.
pub fn generate(classes: Classes, count: usize) -> Generated {
    let Model { classes, roots, .. } = Model::new(classes, &[], &mut Vec::new());
    let (rng, aspects) = (Rng::with_seed(1), vec![String::new(); FILES]);
    let mut generator = Generator { classes: &classes, roots, count, rng, attributes: Vec::new(), aspects };
    generator.declare_all();
    generator.define_synthesized();
    generator.define_inherited();
    generator.define_collections();
    generator.define_rewrites();
    let items: usize = generator.aspects.iter().map(|text| text.lines().count()).sum();
    let summary = format!("{count} attributes, {items} items in {FILES} files");
    Generated { main: generator.main(), aspects: generator.aspects, summary }
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Synthesized,
    Circular,
    Nta,
    Inherited,
    Collection,
}

#[derive(Clone, Copy, PartialEq)]
enum Type {
    Bool,
    Int,
    Text,
    Node(&'static str),
    Nodes(&'static str),
    /// That of every NTA.
    Block,
}

#[derive(Clone, Copy, PartialEq)]
enum Param {
    None,
    Name,
    Node,
}

#[derive(Clone)]
struct Attribute {
    kind: Kind,
    /// Only an inherited attribute has several.
    hosts: Vec<ClassId>,
    param: Param,
    result: Type,
}

/// Where a body stands.
#[derive(Clone, Copy)]
struct Scope {
    class: ClassId,
    attribute: usize,
}

struct Generator<'c> {
    classes: &'c Classes,
    roots: Vec<ClassId>,
    count: usize,
    rng: Rng,
    attributes: Vec<Attribute>,
    aspects: Vec<String>,
}

impl Type {
    fn declared(self) -> String {
        match self {
            Self::Bool => "bool".into(),
            Self::Int => "usize".into(),
            Self::Text => "&str".into(),
            Self::Node(class) => format!("Option<&{class}>"),
            Self::Nodes(class) => format!("&[&{class}]"),
            Self::Block => "&Block".into(),
        }
    }
}

impl Param {
    /// As a declaration has it, and as an equation or a call does.
    fn spellings(self) -> [&'static str; 2] {
        match self {
            Self::None => ["", ""],
            Self::Name => ["name: &str", "name"],
            Self::Node => ["other: &TypeDecl", "other"],
        }
    }
}

impl Generator<'_> {
    fn declare_all(&mut self) {
        let [inherited, names, collections, ntas, circular] =
            [INHERITED, INHERITED_NAMES, COLLECTIONS, NTAS, CIRCULAR].map(|it| self.scaled(it));
        let plain = self.count - inherited - collections - ntas - circular;
        let shares = [
            (Kind::Synthesized, plain),
            (Kind::Circular, circular),
            (Kind::Nta, ntas),
            (Kind::Inherited, names),
        ];
        let mut kinds: Vec<_> = shares.into_iter().flat_map(|(kind, count)| vec![kind; count]).collect();
        self.rng.shuffle(&mut kinds);
        kinds.extend(vec![Kind::Collection; collections]);
        self.attributes = kinds.into_iter().map(|kind| self.attribute(kind)).collect();

        let families = self.of_kind(&[Kind::Inherited]);
        let mut missing = inherited - names;
        while missing > 0
            && let Some(&id) = self.rng.choice(&families)
        {
            let host = self.host();
            if !self.attributes[id].hosts.iter().any(|&other| self.classes.overlap(host, other)) {
                self.attributes[id].hosts.push(host);
                missing -= 1;
            }
        }
    }

    fn attribute(&mut self, kind: Kind) -> Attribute {
        let target = TARGETS[self.rng.usize(..TARGETS.len())];
        // The percentages are ExtendJ's.
        let result = match (kind, self.rng.usize(..100)) {
            (Kind::Nta, _) => Type::Block,
            (Kind::Collection, _) => Type::Nodes(target),
            (Kind::Circular, _) | (_, ..43) => Type::Bool,
            (_, ..69) => Type::Node(target),
            (_, ..87) => Type::Nodes(target),
            (_, ..94) => Type::Text,
            _ => Type::Int,
        };
        let param = match kind != Kind::Collection && self.chance(WITH_PARAMETERS) {
            true => [Param::Name, Param::Node, Param::Node][self.rng.usize(..3)],
            false => Param::None,
        };
        let host = if kind == Kind::Collection { self.class("Program") } else { self.host() };
        Attribute { kind, hosts: vec![host], param, result }
    }

    fn define_synthesized(&mut self) {
        let mut overridable = Vec::new();
        for attribute in self.of_kind(&[Kind::Synthesized, Kind::Circular, Kind::Nta]) {
            let class = self.attributes[attribute].hosts[0];
            let item = format!("{} {}", self.head(attribute, class), self.body(Scope { class, attribute }));
            self.add(attribute, &item);
            let below = self.classes.ids().filter(|&it| it != class && self.classes.is_a(it, class));
            overridable.extend(below.map(|class| Scope { class, attribute }));
        }
        for scope in self.rng.choose_multiple(overridable, self.scaled(SYNTHESIZED_EQUATIONS)) {
            self.equation(scope, "");
        }
    }

    fn define_inherited(&mut self) {
        let (classes, families, mut places) =
            (self.classes, self.of_kind(&[Kind::Inherited]), BTreeSet::new());
        for &attribute in &families {
            for host in self.attributes[attribute].hosts.clone() {
                let item = self.head(attribute, host) + ";";
                self.add(attribute, &item);
            }
            let roots = self.roots.iter().filter(|&&root| classes.edges(root).next().is_some());
            places.extend(roots.map(|&root| (attribute, root, "*.".to_owned())));
        }
        while places.len() < self.scaled(INHERITED_EQUATIONS)
            && let Some(&attribute) = self.rng.choice(&families)
        {
            let class = self.any_class();
            let children: Vec<_> = classes.children(class).map(|(it, ..)| &classes[it].rust).collect();
            places.extend(self.rng.choice(children).map(|child| (attribute, class, format!("{child}()."))));
        }
        for (attribute, class, child) in places {
            self.equation(Scope { class, attribute }, &child);
        }
    }

    fn define_collections(&mut self) {
        for attribute in self.of_kind(&[Kind::Collection]) {
            let Attribute { result, ref hosts, .. } = self.attributes[attribute];
            let item = self.head(attribute, hosts[0]) + ";";
            self.add(attribute, &item);
            for _ in 0..CONTRIBUTIONS / COLLECTIONS {
                let scope = Scope { class: self.host(), attribute };
                let (value, condition) = (self.value(scope, result), self.value(scope, Type::Bool));
                let class = &self.classes[scope.class].rust;
                let item =
                    format!("{class} contributes each {value} when {condition} to Program.a{attribute}();");
                self.add(scope.class.0, &item);
            }
        }
    }

    fn define_rewrites(&mut self) {
        let classes = self.classes;
        let leaves =
            classes.concrete(self.class("Expr")).filter(|&class| classes.concrete(class).eq([class]));
        for class in self.rng.choose_multiple(leaves, self.scaled(REWRITES)) {
            let (name, result) = (&classes[class].rust, "ag_runtime::New::copy_of(self)");
            self.add(class.0, &format!("rewrite {name} when self.parent().is_none() to {name} = {result};"));
        }
    }

    fn main(&self) -> String {
        let mut reads = BTreeMap::<&str, String>::new();
        for (id, Attribute { hosts, param, .. }) in self.attributes.iter().enumerate() {
            for &host in hosts {
                let read = format!("_ = it.a{id}({}); ", param.spellings()[1]);
                *reads.entry(&self.classes[host].rust).or_default() += &read;
            }
        }
        let read = |(class, reads)| format!("if let Some(it) = node.cast::<ast::{class}>() {{ {reads}}}\n");
        format!(
            "fn read(node: &ast::ASTNode, name: &str, other: &ast::TypeDecl) {{\n{}}}\n\
             fn main() {{\n\
             let mut tree = ag_runtime::Tree::<ast::ASTNode>::new();\n\
             let root: ag_runtime::Id<ast::Program> = tree.add_root(tree.build().program([]));\n\
             tree[root].descendants().for_each(|other| read(&tree[root], \"x\", other));\n\
             }}\n",
            reads.into_iter().map(read).collect::<String>()
        )
    }

    /// A declaration, up to its body.
    fn head(&mut self, id: usize, host: ClassId) -> String {
        let Attribute { kind, param, result, .. } = self.attributes[id];
        let lazy = if self.chance(LAZY) { "lazy " } else { "" };
        let (lazy, keyword, end) = match kind {
            Kind::Synthesized => (lazy, "syn", ""),
            Kind::Circular => ("", "syn", " circular [false]"),
            Kind::Nta => ("", "syn nta", ""),
            Kind::Inherited => (lazy, "inh", ""),
            Kind::Collection => ("", "coll", ""),
        };
        let (class, [param, _]) = (&self.classes[host].rust, param.spellings());
        format!("{lazy}{keyword} {class}.a{id}({param}) -> {}{end}", result.declared())
    }

    fn equation(&mut self, scope: Scope, child: &str) {
        let (class, id) = (&self.classes[scope.class].rust, scope.attribute);
        let [_, param] = self.attributes[id].param.spellings();
        let item = format!("eq {class}.{child}a{id}({param}) {}", self.body(scope));
        self.add(id, &item);
    }

    fn body(&mut self, scope: Scope) -> String {
        let Attribute { kind, param, result, ref hosts } = self.attributes[scope.attribute];
        let (host, id, [_, param]) = (&self.classes[hosts[0]].rust, scope.attribute, param.spellings());
        let value = self.value(scope, result);
        if kind == Kind::Circular {
            format!("= {value} || self.first_ancestor::<{host}>().is_some_and(|it| it.a{id}({param}));")
        } else if self.rng.usize(..3) == 0 {
            let (condition, other) = (self.value(scope, Type::Bool), self.value(scope, result));
            format!("{{ if {condition} {{ return {other}; }} {value} }}")
        } else {
            format!("= {value};")
        }
    }

    /// An expression of the type that an equation yields.
    fn value(&mut self, scope: Scope, ty: Type) -> String {
        let reads = [self.read(scope, ty), self.read(scope, ty)];
        let reads: Vec<_> = reads.into_iter().take(self.rng.usize(..=2)).flatten().collect();
        match (ty, &reads[..]) {
            (Type::Block, _) => "self.build().block([])".into(),
            (Type::Bool, []) => self.rng.bool().to_string(),
            (Type::Int, []) => self.rng.u8(..).to_string(),
            (Type::Text, []) => "String::new()".into(),
            (Type::Node(_), []) => "None".into(),
            (Type::Nodes(_), []) => "Vec::new()".into(),
            (Type::Bool, _) => reads.join(" && "),
            (Type::Int, _) => reads.join(" + "),
            (Type::Node(_) | Type::Text | Type::Nodes(_), [only]) => {
                format!("{only}{}", if matches!(ty, Type::Node(_)) { "" } else { ".to_owned()" })
            }
            (Type::Text, [first, second, ..]) => format!("format!(\"{{}}.{{}}\", {first}, {second})"),
            (Type::Node(_), [first, second, ..]) => format!("{first}.or_else(|| {second})"),
            (Type::Nodes(_), [first, second, ..]) => format!("[{first}, {second}].concat()"),
        }
    }

    /// A read of an earlier attribute, on `self` or on a child, if there is one of that type.
    fn read(&mut self, scope: Scope, ty: Type) -> Option<String> {
        let classes = self.classes;
        let children = classes.children(scope.class).filter(|&(_, count, _)| count == Count::One);
        let children = children.map(|(it, _, class)| (format!("self.{}()", classes[it].rust), class));
        let receivers: Vec<_> = children.chain([("self".to_owned(), scope.class)]).collect();
        let (own, mut candidates) = (self.attributes[scope.attribute].param, Vec::new());
        for (id, Attribute { hosts, param, result, .. }) in
            self.attributes[..scope.attribute].iter().enumerate()
        {
            if *result == ty && [Param::None, own].contains(param) {
                let fitting =
                    receivers.iter().filter(|it| hosts.iter().any(|&host| classes.is_a(it.1, host)));
                candidates.extend(fitting.map(|(receiver, _)| (receiver, id, param.spellings()[1])));
            }
        }
        self.rng.choice(candidates).map(|(receiver, id, argument)| format!("{receiver}.a{id}({argument})"))
    }

    fn add(&mut self, key: usize, item: &str) {
        self.aspects[key % FILES] += &format!("{item}\n");
    }

    fn of_kind(&self, kinds: &[Kind]) -> Vec<usize> {
        (0..self.attributes.len()).filter(|&id| kinds.contains(&self.attributes[id].kind)).collect()
    }

    fn host(&mut self) -> ClassId {
        match self.rng.usize(..DECLARATIONS) {
            draw if draw < ON_TYPE_DECL => self.class("TypeDecl"),
            draw if draw < ON_TYPE_DECL + ON_EXPR => self.class("Expr"),
            _ => self.any_class(),
        }
    }

    /// One that cannot be a root.
    fn any_class(&mut self) -> ClassId {
        let is_below = |&class: &ClassId| !self.roots.iter().any(|&root| self.classes.is_a(root, class));
        let below: Vec<_> = self.classes.ids().filter(is_below).collect();
        below[self.rng.usize(..below.len())]
    }

    fn class(&self, name: &str) -> ClassId {
        self.classes.find(name).expect("the grammar is ExtendJ's")
    }

    fn chance(&mut self, share: usize) -> bool {
        self.rng.usize(..DECLARATIONS) < share
    }

    fn scaled(&self, share: usize) -> usize {
        self.count * share / DECLARATIONS
    }
}
