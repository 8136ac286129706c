//! Finds cycles that every node of a class is on, and that nothing makes legal.
//!
//! Like Knuth's test (Knuth 1968, "Semantics of context-free languages") it sums up a child by the inherited
//! attributes that each of its attributes needs. But it keeps only what holds for all classes of the child, and
//! only reads that always happen, so it never refuses a valid specification. What it misses is found at run time.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::Ident;
use syn::ext::IdentExt;

use super::certain;
use crate::diagnostic::Diagnostic;
use crate::model::{ClassId, ComponentId, Content, Definition, Model, Source};
use crate::syntax::aspect::OnCycle;
use crate::syntax::grammar::Count;

/// The search recurses, and gives up on longer chains.
const MOST_DEPTH: usize = 200;

pub(super) fn check(model: &Model<'_>, is_complete: &dyn Fn(&str) -> bool) -> Vec<Diagnostic> {
    let mut attributes = BTreeMap::<&str, Vec<usize>>::new();
    for (id, attribute) in model.attributes.iter().enumerate() {
        attributes.entry(&attribute.name).or_default().push(id);
    }
    attributes.retain(|name, ids| {
        let is_plain = |&id: &usize| model.attributes[id].syntax.cycle == OnCycle::Nothing;
        is_complete(name) && ids.iter().all(is_plain)
    });
    let (reads, needs, stack, reported, errors) = Default::default();
    let mut search = Search { model, attributes, reads, needs, stack, level: 0, reported, errors };
    search.reads = (0..model.equations.len()).map(|equation| search.certain_reads(equation)).collect();
    let may_recur = search.may_recur();
    for &id in search.attributes.clone().values().flatten() {
        let Definition::Synthesized(cases) = &model.attributes[id].definition else { continue };
        for case in cases {
            if let Source::Equation(equation) = case.source
                && may_recur[equation]
            {
                case.classes.iter().for_each(|&class| _ = search.run(class, equation));
            }
        }
    }
    for family in model
        .families
        .iter()
        .filter(|it| search.attributes.contains_key(&*model.attributes[it.attributes[0]].name))
        .collect::<Vec<_>>()
    {
        for &equation in family.equations.iter().filter(|&&equation| may_recur[equation]) {
            model.equations[equation].serves.iter().for_each(|&(class, _)| _ = search.run(class, equation));
        }
    }
    search.errors
}

/// An attribute that an equation always reads, on `self` or on a child that is always there.
#[derive(Clone)]
struct Read {
    child: Option<(ComponentId, ClassId)>,
    attribute: usize,
    name: Ident,
}

/// Families of inherited attributes that are asked of a node's parent.
type Needs = BTreeSet<usize>;

struct Search<'m, 's> {
    model: &'m Model<'s>,
    /// By name, those that can be part of a fault.
    attributes: BTreeMap<&'m str, Vec<usize>>,
    /// By equation, those on `self` first.
    reads: Vec<Vec<Read>>,
    /// For an equation on a concrete class. It is empty while that is being searched.
    needs: BTreeMap<(ClassId, usize), Needs>,
    /// The equations that are being searched, each with the read that it is at.
    stack: Vec<(usize, Read)>,
    /// Where the part of the stack begins that is about the current node.
    level: usize,
    reported: BTreeSet<BTreeSet<usize>>,
    errors: Vec<Diagnostic>,
}

impl Search<'_, '_> {
    fn certain_reads(&self, equation: usize) -> Vec<Read> {
        let (classes, equation) = (&self.model.classes, &self.model.equations[equation]);
        let read = |child: Option<(_, ClassId)>, name: Ident| {
            let class = child.map_or(equation.written.class, |(_, class)| class);
            let mut namesakes = self.attributes.get(&*name.unraw().to_string())?.iter().copied();
            let attribute =
                namesakes.find(|&id| classes.is_a(class, self.model.attributes[id].written.class))?;
            self.model.attributes[attribute].syntax.params.is_empty().then_some(Read {
                child,
                attribute,
                name,
            })
        };
        let calls = certain::calls(equation.syntax.body.stream()).into_iter();
        let mut reads: Vec<Read> = calls
            .filter_map(|call| match classes.component(equation.written.class, &call.first.to_string()) {
                Some(id) if let Content::Children(Count::One, class) = classes[id].content => {
                    read(Some((id, class)), call.second?)
                }
                _ => read(None, call.first),
            })
            .collect();
        reads.sort_by_key(|read| read.child.is_some());
        reads
    }

    /// By equation: whether its attribute leads back to itself by name alone. Most do not, and are spared the search.
    fn may_recur(&self) -> Vec<bool> {
        let name = |attribute: usize| {
            self.attributes.get(&*self.model.attributes[attribute].name).map_or(attribute, |ids| ids[0])
        };
        let mut reads = vec![Vec::new(); self.model.attributes.len()];
        for (equation, certain) in self.model.equations.iter().zip(&self.reads) {
            reads[name(equation.attribute)].extend(certain.iter().map(|read| name(read.attribute)));
        }
        let mut recurs = vec![false; reads.len()];
        for component in crate::analysis::components(reads.len(), |id| &reads[id]) {
            let is_cycle = component.len() > 1 || reads[component[0]].contains(&component[0]);
            component.into_iter().for_each(|id| recurs[id] = is_cycle);
        }
        self.model.equations.iter().map(|equation| recurs[name(equation.attribute)]).collect()
    }

    /// What running an equation on a node of `class` needs.
    fn run(&mut self, class: ClassId, equation: usize) -> Needs {
        if let Some(start) = self.stack[self.level..].iter().position(|&(other, _)| other == equation) {
            self.report(class, self.level + start);
        }
        if self.stack.len() > MOST_DEPTH {
            return Needs::new();
        }
        if let Some(needs) = self.needs.get(&(class, equation)) {
            return needs.clone();
        }
        self.needs.insert((class, equation), Needs::new());
        let mut needs = Needs::new();
        for read in self.reads[equation].clone() {
            self.stack.push((equation, read.clone()));
            match read.child {
                None => needs.extend(self.read(class, read.attribute)),
                Some((component, ty)) if self.model.classes[class].components.contains(&component) => {
                    for family in self.read_on_any(ty, read.attribute) {
                        needs.extend(self.inherit(class, component, family));
                    }
                }
                Some(_) => {}
            }
            self.stack.pop();
        }
        self.needs.insert((class, equation), needs.clone());
        needs
    }

    fn read(&mut self, class: ClassId, attribute: usize) -> Needs {
        match &self.model.attributes[attribute].definition {
            &Definition::Inherited { family } => Needs::from([family]),
            Definition::Synthesized(cases) => {
                match cases.iter().find(|it| it.classes.binary_search(&class).is_ok()).map(|it| it.source) {
                    Some(Source::Equation(equation)) => self.run(class, equation),
                    Some(Source::Attribute(home)) => self.read(class, home),
                    Some(Source::Stored(_)) | None => Needs::new(),
                }
            }
            Definition::Collection { .. } => Needs::new(),
        }
    }

    /// What a read on a child needs, whichever class that has.
    fn read_on_any(&mut self, ty: ClassId, attribute: usize) -> Needs {
        let level = std::mem::replace(&mut self.level, self.stack.len());
        let mut common = None::<Needs>;
        for class in self.model.classes.concrete(ty) {
            if common.as_ref().is_none_or(|common| !common.is_empty()) {
                let needs = self.read(class, attribute);
                common = Some(common.map_or_else(|| needs.clone(), |common| &common & &needs));
            }
        }
        self.level = level;
        common.unwrap_or_default()
    }

    fn inherit(&mut self, class: ClassId, component: ComponentId, family: usize) -> Needs {
        let model = self.model;
        match model.families[family]
            .equations
            .iter()
            .find(|&&id| model.equations[id].serves.contains(&(class, component)))
        {
            Some(&equation) => self.run(class, equation),
            None => Needs::from([family]),
        }
    }

    /// Reports the stack from `start` on, unless the same equations are a cycle on another class.
    fn report(&mut self, class: ClassId, start: usize) {
        let (model, lap) = (self.model, &self.stack[start..]);
        if !self.reported.insert(lap.iter().map(|&(equation, _)| equation).collect()) {
            return;
        }
        let title = |equation: usize| {
            let equation = &model.equations[equation];
            let child = equation
                .syntax
                .child
                .as_ref()
                .map(|it| it.name.as_ref().map_or("*.".into(), |name| format!("{name}().")));
            format!(
                "`{}.{}{}`",
                equation.written.item.class,
                child.unwrap_or_default(),
                equation.written.item.name
            )
        };
        let chain: Vec<String> = lap.iter().chain(&lap[..1]).map(|&(equation, _)| title(equation)).collect();
        let message =
            format!("on every `{}` there is a cycle: {}", model.classes[class].rust, chain.join(" > "));
        let mut error = Diagnostic::new(model.equations[lap[0].0].written.span(), message);
        for ((equation, read), next) in lap.iter().zip(&chain[1..]) {
            let span = model.equations[*equation].written.file.token(read.name.span());
            error = error.related(span, format!("always needs {next}"));
        }
        self.errors.push(error.help("make one of them `circular [start]`, or give it `on_cycle [fallback]`"));
    }
}
