//! The nodes of the dependency graph: everything that has a value for a node of the tree.
//!
//! Besides the declared attributes these are inherited equations and surveys. An inherited equation is a
//! unit of its own so that all the nodes that it serves share one value.

use proc_macro2::TokenStream;

use super::reads::{Reads, Scanner};
use crate::model::{ClassId, Classes, Content, Definition, Model};
use crate::syntax::aspect::Caching;

pub struct Unit {
    pub role: Role,
    /// The class of the nodes that it has a value for.
    pub host: ClassId,
    /// The attribute whose declaration gives its types.
    pub attribute: usize,
    pub has_params: bool,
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
}

/// One piece of user code in a unit.
pub(super) struct Body {
    /// The concrete classes for which it runs, as `self`.
    pub classes: Vec<ClassId>,
    /// It runs more than once for one such node.
    pub is_repeated: bool,
    pub reads: Reads,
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
        let mut role = Role::Attribute;
        match &attribute.definition {
            Definition::Synthesized(equations) => bodies.extend(equations.iter().map(|&equation| {
                let classes = model.equations[equation].serves.iter().map(|served| served.class).collect();
                Body { classes, ..self.equation(equation) }
            })),
            Definition::Inherited { .. } if syntax.caching == Caching::Chosen && !syntax.is_circular => {
                role = Role::Forwarder;
            }
            &Definition::Inherited { family } => {
                let equations = model.families[family].equations.iter();
                bodies
                    .extend(equations.map(|&equation| Body { is_repeated: true, ..self.equation(equation) }));
            }
            Definition::Collection { contributions, .. } => {
                let is_surveyed = self.is_surveyed(id);
                for contribution in contributions.iter().map(|&id| &model.contributions[id]) {
                    let condition = contribution.syntax.condition.iter().filter(|_| !is_surveyed);
                    let parts = condition.chain([&contribution.syntax.value.tokens]);
                    bodies.extend(parts.map(|tokens| self.body(contribution.written.class, tokens.clone())));
                }
            }
        }
        Unit { is_circular: syntax.is_circular, ..self.unit(role, host, id, bodies) }
    }

    fn inherited_equation(&self, attribute: usize, id: usize) -> Unit {
        let equation = &self.model.equations[id];
        let has_index = equation.syntax.child.as_ref().is_some_and(|child| child.index.is_some());
        let host = match equation.component.map(|component| &self.model.classes[component].content) {
            _ if !has_index => equation.written.class,
            Some(&Content::Children(_, element)) => element,
            _ => Classes::TOP,
        };
        self.unit(
            Role::Equation(id),
            host,
            attribute,
            vec![Body { is_repeated: has_index, ..self.equation(id) }],
        )
    }

    fn survey(&self, attribute: usize) -> Option<Unit> {
        let Definition::Collection { contributions, .. } = &self.model.attributes[attribute].definition
        else {
            return None;
        };
        let bodies = contributions.iter().map(|&id| &self.model.contributions[id]).flat_map(|contribution| {
            let target = contribution.syntax.target.iter().map(|target| &target.tokens);
            let parts = contribution.syntax.condition.iter().chain(target);
            parts.map(|tokens| self.body(contribution.written.class, tokens.clone()))
        });
        self.is_surveyed(attribute)
            .then(|| self.unit(Role::Survey, Classes::TOP, attribute, bodies.collect()))
    }

    /// A collection needs no survey if every node that has it is the root and the target of all below it.
    fn is_surveyed(&self, attribute: usize) -> bool {
        let (model, host) = (self.model, self.model.attributes[attribute].written.class);
        let Definition::Collection { contributions, root } = &model.attributes[attribute].definition else {
            return false;
        };
        let is_root = match *root {
            Some(root) => model.classes.is_a(host, root),
            None => {
                let roots = model.classes.roots();
                model.classes.concrete(host).all(|class| roots.contains(&class))
            }
        };
        !is_root || contributions.iter().any(|&id| model.contributions[id].syntax.target.is_some())
    }

    fn unit(&self, role: Role, host: ClassId, attribute: usize, bodies: Vec<Body>) -> Unit {
        let mut reads: Vec<usize> =
            bodies.iter().flat_map(|body| &body.reads.sites).map(|site| site.attribute).collect();
        reads.sort_unstable();
        reads.dedup();
        let has_params = !self.model.attributes[attribute].syntax.params.is_empty();
        Unit { role, host, attribute, has_params, is_circular: false, reads, bodies }
    }

    fn equation(&self, id: usize) -> Body {
        let equation = &self.model.equations[id];
        let mut body = self.body(equation.written.class, equation.syntax.body.stream());
        if let Some(overridden) = equation.overrides {
            body.reads.absorb(self.equation(overridden).reads);
        }
        body
    }

    fn body(&self, class: ClassId, tokens: TokenStream) -> Body {
        let classes = self.model.classes.concrete(class).collect();
        Body { classes, is_repeated: false, reads: self.scanner.scan(class, tokens) }
    }
}
