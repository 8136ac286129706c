//! Gives each start rule the class of the one node that it yields.

use super::definition::Definition;
use super::yields::{Amount, Yield, Yields};
use crate::diagnostic::Diagnostic;
use crate::model::{ClassId, Classes};
use crate::syntax::grammar::Name;

/// The start rules with their classes. It also checks the rules that are named as abstract classes.
pub(super) fn entries(
    definition: &Definition,
    classes: &Classes,
    yields: &Yields,
    has_captures: &[bool],
    errors: &mut Vec<Diagnostic>,
) -> Vec<(Name, ClassId)> {
    for rule in 0..definition.rules.len() {
        let Name { text, span } = &definition.rules[rule].name;
        let ty = classes.named(text).filter(|&it| classes[it].number.is_none());
        let mut yielded = yields.rule(rule).classes.iter();
        let misfit = ty.and_then(|ty| yielded.find(|&&class| !classes.is_a(class, ty)));
        errors.extend(misfit.filter(|_| !definition.settings.default_tree).map(|&class| {
            let message =
                format!("`{text}` can yield a node of `{}`, which is no `{text}`", classes[class].name);
            Diagnostic::new(*span, message).help("a rule that is named as a class yields that class")
        }));
    }
    let mut entries = Vec::new();
    for (name, rule) in &definition.starts {
        let Yield { classes: yielded, conversions, amount } = yields.rule(*rule);
        let declared = classes.named(&name.text).filter(|&ty| yielded.iter().all(|&it| classes.is_a(it, ty)));
        match declared.or(classes.common_type(yielded.iter().copied())) {
            Some(class) if *amount == Amount::ONE && conversions.is_empty() && !has_captures[*rule] => {
                entries.push((name.clone(), class));
            }
            _ => errors.push(
                Diagnostic::new(
                    name.span,
                    format!("the start rule `{}` must yield exactly one node", name.text),
                )
                .help("end its alternatives with `=> Class`"),
            ),
        }
    }
    entries
}
