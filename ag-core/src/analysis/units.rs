//! The nodes of the dependency graph: everything that has a value for a node of the tree.
//!
//! Besides the declared attributes these are inherited equations, surveys and rewrites. An inherited
//! equation is a unit of its own so that all the nodes that it serves share one value.

use std::collections::BTreeSet;

use proc_macro2::TokenStream;
use quote::quote;

use super::reads::{Reads, Scanner};
use crate::model::{ClassId, Classes, Content, Definition, Model, Source};
use crate::syntax::aspect::{AttributeKind, Caching, Gift, OnCycle};

pub struct Unit {
    pub role: Role,
    /// The class of the nodes that it has a value for.
    pub host: ClassId,
    /// The attribute that it is, or works for. Rewrites have none.
    pub attribute: Option<usize>,
    /// `Lazy` also if it cannot do without a cache.
    pub caching: Caching,
    pub has_params: bool,
    /// It needs a table if its result turns out to be lent, so its equations cannot run where it is read.
    pub may_be_lent: bool,
    pub is_circular: bool,
    /// The units that it reads, in order and each once.
    pub reads: Vec<usize>,
    pub(super) bodies: Vec<Body>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A declared attribute that runs its equations or contributions.
    Attribute,
    /// An unmarked inherited attribute, which only finds the equation's unit.
    Forwarder,
    /// An inherited equation. Its host is the child if it takes the index, and otherwise the parent.
    Equation(usize),
    /// Who contributes to whom, for a collection with targets.
    Survey,
    /// In a grammar with regions, the contributors to a collection within one of them.
    Contributors,
    /// The same for the values of one that needs no survey.
    Values,
    /// The rules of this rewriter.
    Rewrites(usize),
}

/// One piece of user code in a unit.
pub(super) struct Body {
    /// The concrete classes for which it runs, as `self`.
    pub classes: Vec<ClassId>,
    /// It runs more than once for one such node.
    pub is_repeated: bool,
    pub reads: Reads,
    /// The synthesized equation that it is.
    pub equation: Option<usize>,
}

pub(super) fn collect(model: &Model<'_>) -> Vec<Unit> {
    let collector = Collector { model, scanner: Scanner::new(model) };
    let mut units: Vec<Unit> =
        (0..model.attributes.len()).map(|attribute| collector.attribute(attribute)).collect();
    for family in &model.families {
        let forwarders: Vec<usize> =
            family.attributes.iter().copied().filter(|&it| units[it].role == Role::Forwarder).collect();
        let Some(&attribute) = forwarders.first() else { continue };
        let first = units.len();
        units.extend(
            family.equations.iter().map(|&equation| collector.inherited_equation(attribute, equation)),
        );
        let end = units.len();
        forwarders.iter().for_each(|&forwarder| units[forwarder].reads.extend(first..end));
    }
    for attribute in 0..model.attributes.len() {
        if let Some(survey) = collector.survey(attribute) {
            let id = units.len();
            units[attribute].reads.push(id);
            units.push(survey);
        }
    }
    for (id, attribute) in model.attributes.iter().enumerate().filter(|_| model.classes.has_regions) {
        if attribute.syntax.kind == AttributeKind::Collection {
            let roles =
                [Role::Contributors].into_iter().chain((!collector.is_surveyed(id)).then_some(Role::Values));
            // Their bodies are those of the collection or its survey.
            units.extend(roles.map(|role| collector.unit(role, Classes::TOP, Some(id), Vec::new())));
        }
    }
    units.extend((0..model.rewriters.len()).map(|rewriter| collector.rewrites(rewriter)));
    units
}

struct Collector<'m, 's> {
    model: &'m Model<'s>,
    scanner: Scanner<'m, 's>,
}

impl Collector<'_, '_> {
    fn attribute(&self, id: usize) -> Unit {
        let (model, attribute) = (self.model, &self.model.attributes[id]);
        let (syntax, host) = (attribute.syntax, attribute.written.class);
        let mut bodies: Vec<Body> =
            syntax.start.iter().map(|start| self.body(host, start.stream())).collect();
        let (mut role, mut homes) = (Role::Attribute, Vec::new());
        match &attribute.definition {
            Definition::Synthesized(cases) => {
                for case in cases {
                    match case.source {
                        Source::Equation(equation) => {
                            let (classes, reads) = (case.classes.clone(), self.equation(equation));
                            bodies.push(Body {
                                classes,
                                is_repeated: false,
                                reads,
                                equation: Some(equation),
                            });
                        }
                        Source::Attribute(home) => homes.push(home),
                        Source::Stored(_) => {}
                    }
                }
            }
            Definition::Inherited { .. }
                if syntax.caching == Caching::Chosen && syntax.cycle == OnCycle::Nothing =>
            {
                role = Role::Forwarder;
            }
            &Definition::Inherited { family } => {
                let equations = model.families[family].equations.iter();
                bodies.extend(equations.map(|&equation| self.inherited_body(equation, true)));
            }
            Definition::Collection { contributions, .. } => {
                let is_surveyed = self.is_surveyed(id);
                for &contribution in contributions {
                    bodies.extend(self.choice(contribution).filter(|_| !is_surveyed));
                    let contribution = &model.contributions[contribution];
                    if let Gift::Value(value) = &contribution.syntax.gift {
                        bodies.push(self.body(contribution.written.class, value.tokens.clone()));
                    }
                }
            }
        }
        let mut unit = self.unit(role, host, Some(id), bodies);
        unit.is_circular = syntax.cycle != OnCycle::Nothing;
        // What another declaration computes for some classes is work that this one's bodies do not show.
        let needs_cache = unit.is_circular || !homes.is_empty();
        if needs_cache && unit.caching == Caching::Chosen {
            unit.caching = Caching::Lazy;
        }
        unit.reads.extend(homes);
        unit
    }

    /// The code that decides whether a contribution is made, and to whom.
    fn choice(&self, id: usize) -> impl Iterator<Item = Body> {
        let contribution = &self.model.contributions[id];
        let syntax = contribution.syntax;
        let nta = if let Gift::Nta(name, arguments) = &syntax.gift {
            Some(quote!(self.#name #arguments))
        } else {
            None
        };
        let parts = syntax.condition.iter().chain(syntax.target.iter().map(|target| &target.tokens)).cloned();
        parts.chain(nta).map(|tokens| self.body(contribution.written.class, tokens))
    }

    fn rewrites(&self, id: usize) -> Unit {
        let rewriter = &self.model.rewriters[id];
        let rules: BTreeSet<usize> = rewriter.cases.iter().flat_map(|(_, rules)| rules).copied().collect();
        let bodies = rules.into_iter().map(|rule| &self.model.rules[rule]).flat_map(|rule| {
            let parts = rule.syntax.condition.iter().cloned().chain([rule.syntax.body.stream()]);
            parts.map(|tokens| self.body(rule.written.class, tokens))
        });
        Unit { is_circular: true, ..self.unit(Role::Rewrites(id), rewriter.host, None, bodies.collect()) }
    }

    fn inherited_equation(&self, attribute: usize, id: usize) -> Unit {
        let equation = &self.model.equations[id];
        let has_index = equation.has_index;
        let host = match equation.component.map(|component| &self.model.classes[component].content) {
            _ if !has_index => equation.written.class,
            Some(&Content::Children(_, element)) => element,
            _ => Classes::TOP,
        };
        self.unit(Role::Equation(id), host, Some(attribute), vec![self.inherited_body(id, has_index)])
    }

    fn survey(&self, attribute: usize) -> Option<Unit> {
        let Definition::Collection { contributions, .. } = &self.model.attributes[attribute].definition
        else {
            return None;
        };
        let bodies = contributions.iter().flat_map(|&id| self.choice(id));
        self.is_surveyed(attribute)
            .then(|| self.unit(Role::Survey, Classes::TOP, Some(attribute), bodies.collect()))
    }

    /// A collection needs no survey if every node that has it is the root and the target of all below it.
    fn is_surveyed(&self, attribute: usize) -> bool {
        let (model, host) = (self.model, self.model.attributes[attribute].written.class);
        let Definition::Collection { contributions, root } = &model.attributes[attribute].definition else {
            return false;
        };
        let is_root = match *root {
            Some(root) => model.classes.is_a(host, root),
            None => model.classes.concrete(host).all(|class| model.roots.contains(&class)),
        };
        !is_root || contributions.iter().any(|&id| model.contributions[id].syntax.target.is_some())
    }

    fn unit(&self, role: Role, host: ClassId, attribute: Option<usize>, bodies: Vec<Body>) -> Unit {
        let mut reads: Vec<usize> =
            bodies.iter().flat_map(|body| &body.reads.sites).map(|site| site.attribute).collect();
        reads.sort_unstable();
        reads.dedup();
        let declared = attribute.map(|id| &self.model.attributes[id]);
        let has_params = declared.is_some_and(|it| !it.syntax.params.is_empty());
        let caching = declared
            .filter(|it| !it.is_lent && it.syntax.kind != AttributeKind::Collection)
            .map_or(Caching::Lazy, |it| it.syntax.caching);
        let may_be_lent = declared.is_some_and(|it| it.may_be_lent) && role != Role::Forwarder;
        Unit { role, host, attribute, caching, has_params, may_be_lent, is_circular: false, reads, bodies }
    }

    /// What an equation reads, with those that it runs.
    fn equation(&self, id: usize) -> Reads {
        let scan = |id: usize| {
            let equation = &self.model.equations[id];
            let mut reads = self.scanner.scan(equation.written.class, equation.syntax.body.stream());
            let others: Vec<usize> = equation.overrides.into_iter().chain(equation.refines).collect();
            reads.is_opaque |= usize::from(reads.runs_other) != others.len();
            (reads, others)
        };
        let ((mut reads, mut waiting), mut seen) = (scan(id), BTreeSet::new());
        while let Some(other) = waiting.pop() {
            if seen.insert(other) {
                let (more, others) = scan(other);
                reads.absorb(more);
                waiting.extend(others);
            }
        }
        reads
    }

    fn inherited_body(&self, id: usize, is_repeated: bool) -> Body {
        let classes = self.model.classes.concrete(self.model.equations[id].written.class).collect();
        Body { classes, is_repeated, reads: self.equation(id), equation: None }
    }

    fn body(&self, class: ClassId, tokens: TokenStream) -> Body {
        let classes = self.model.classes.concrete(class).collect();
        Body { classes, is_repeated: false, reads: self.scanner.scan(class, tokens), equation: None }
    }
}
