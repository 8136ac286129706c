//! Orders the declared classes into a tree, and finds the supertypes that the tree leaves out.
//!
//! Sum types overlap, so the types form a DAG. Records nest along a tree, and so does `Deref`. The largest
//! sums that fit one become ordinary abstract classes; each other one is a *union*, a leaf of the tree whose
//! members are elsewhere.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::MOST_ERRORS;
use crate::diagnostic::Diagnostic;
use crate::names;
use crate::syntax::grammar::{Class, Name};

pub(super) const TOP: &str = "ASTNode";
/// Each level is a `Deref`, and rustc follows only so many.
const MOST_DEPTH: usize = 64;

pub(super) struct Hierarchy<'f> {
    pub declared: BTreeMap<&'f str, &'f Class>,
    /// The children of each class in the tree, by name.
    pub subclasses: BTreeMap<&'f str, Vec<&'f Class>>,
    /// The supertypes of each class, direct or not, without itself and `ASTNode`.
    pub supertypes: BTreeMap<&'f str, BTreeSet<&'f str>>,
    pub unions: BTreeSet<&'f str>,
    /// Each is a union, so that no aspect changes the layout or the numbers of the classes.
    pub interfaces: BTreeSet<&'f str>,
}

impl<'f> Hierarchy<'f> {
    /// It goes no further than an error that would make the rest meaningless.
    pub fn new(
        classes: Vec<&'f Class>,
        interfaces: &'f [Class],
        doubtful: &mut BTreeSet<String>,
        errors: &mut Vec<Diagnostic>,
    ) -> Option<Self> {
        let declared = declarations(classes.into_iter().chain(interfaces), doubtful, errors);
        let is_declared =
            |class: &&Class| declared.get(&*class.name.text).is_some_and(|it| std::ptr::eq(*it, *class));
        let interfaces: BTreeSet<&str> =
            interfaces.iter().filter(is_declared).map(|it| it.name.text.as_str()).collect();
        let (subclasses, supertypes) = Default::default();
        let mut hierarchy = Self { declared, subclasses, supertypes, unions: interfaces.clone(), interfaces };
        hierarchy.supertypes = hierarchy.settle(&hierarchy.direct_supertypes(doubtful, errors), errors)?;
        let bases = hierarchy.choose_bases();
        for (name, &class) in &hierarchy.declared {
            hierarchy.subclasses.entry(bases.get(name).unwrap_or(&TOP)).or_default().push(class);
        }
        Some(hierarchy)
    }

    pub fn is_sum(&self, name: &str) -> bool {
        !self.declared[name].alternatives.is_empty() || self.interfaces.contains(name)
    }

    fn choose_bases(&mut self) -> BTreeMap<&'f str, &'f str> {
        let is_sum = |name: &str| self.is_sum(name);
        let depth = |name: &str| self.supertypes[name].difference(&self.interfaces).count();
        let written = |name: &str| {
            self.declared
                .get_key_value(&*self.declared[name].base.as_ref()?.text)
                .map(|(base, _)| *base)
                .filter(|base| !is_sum(base))
        };
        let mut bases: BTreeMap<&str, &str> =
            self.declared.keys().filter_map(|&name| Some((name, written(name)?))).collect();
        // The classes in each sum, apart from those that are in it by way of their superclass.
        let mut members = BTreeMap::<&str, Vec<&str>>::new();
        for (&name, supertypes) in self.supertypes.iter().filter(|(name, _)| !is_sum(name)) {
            let is_own = |sum: &&&str| {
                is_sum(sum)
                    && !self.interfaces.contains(**sum)
                    && written(name).is_none_or(|base| !self.supertypes[base].contains(**sum))
            };
            supertypes.iter().filter(is_own).for_each(|sum| members.entry(sum).or_default().push(name));
        }
        let mut sums: Vec<_> = members.into_iter().collect();
        sums.sort_by_key(|(sum, members)| (Reverse(members.len()), depth(sum)));
        let mut unions = self.unions.clone();
        for (sum, members) in sums {
            let base = bases.get(members[0]).copied();
            let fits =
                members.iter().all(|member| written(member).is_none() && bases.get(member).copied() == base);
            if fits && base.is_none_or(|base| self.supertypes[sum].contains(base)) {
                bases.extend(
                    base.map(|base| (sum, base))
                        .into_iter()
                        .chain(members.into_iter().map(|member| (member, sum))),
                );
            } else {
                unions.insert(sum);
            }
        }
        for &union in &unions {
            let in_tree = self.supertypes[union].iter().filter(|above| !unions.contains(**above));
            bases.extend(in_tree.max_by_key(|above| depth(above)).map(|&base| (union, base)));
        }
        self.unions = unions;
        bases
    }

    fn direct_supertypes(
        &self,
        doubtful: &mut BTreeSet<String>,
        errors: &mut Vec<Diagnostic>,
    ) -> BTreeMap<&'f str, Vec<&'f str>> {
        let declared = &self.declared;
        let mut direct: BTreeMap<&str, Vec<&str>> = declared.keys().map(|&name| (name, Vec::new())).collect();
        let unknown = |Name { text, span }: &Name, count: usize| {
            let error = || {
                Diagnostic::new(*span, format!("the grammar has no class `{text}`"))
                    .suggest(text, declared.keys().copied())
            };
            (!doubtful.contains(text) && count < MOST_ERRORS).then(error)
        };
        let mut faulty = Vec::new();
        for (&name, &class) in declared {
            for base in class.base.iter().filter(|base| base.text != TOP) {
                match declared.get(&*base.text) {
                    None => errors.extend(unknown(base, errors.len())),
                    Some(_) if self.interfaces.contains(&*base.text) => {
                        let error = Diagnostic::new(
                            base.span,
                            format!("`{}` is an interface, so it has no subclasses", base.text),
                        );
                        errors.push(
                            error.help(format!("write `{name} implements {};` in an aspect", base.text)),
                        );
                    }
                    Some(sum) if !sum.alternatives.is_empty() => {
                        let error = Diagnostic::new(
                            base.span,
                            format!("`{}` is a sum type, so it has no subclasses", base.text),
                        );
                        errors.push(error.related(sum.name.span, format!("add `| {name}` here")));
                    }
                    Some(_) => {
                        direct.entry(name).or_default().push(&base.text);
                        continue;
                    }
                }
                faulty.push(name);
            }
            for alternative in &class.alternatives {
                if let Some(supertypes) = direct.get_mut(&*alternative.text) {
                    supertypes.push(name);
                    continue;
                }
                errors.extend(if alternative.text == TOP {
                    Some(Diagnostic::new(
                        alternative.span,
                        format!("`{TOP}` is above all types, so it cannot be part of `{name}`"),
                    ))
                } else {
                    unknown(alternative, errors.len())
                });
                faulty.push(name);
            }
        }
        doubtful.extend(faulty.into_iter().map(names::type_name));
        direct
    }

    /// Settles one level of the hierarchy at a time. What is left over lies on a cycle, below one, or too deep.
    fn settle(
        &self,
        direct: &BTreeMap<&'f str, Vec<&'f str>>,
        errors: &mut Vec<Diagnostic>,
    ) -> Option<BTreeMap<&'f str, BTreeSet<&'f str>>> {
        let declared = &self.declared;
        let mut settled = BTreeMap::<&str, BTreeSet<&str>>::new();
        let mut waiting: Vec<&str> = declared.keys().copied().collect();
        for depth in 0.. {
            let level: Vec<&str> = waiting
                .extract_if(.., |name| direct[name].iter().all(|above| settled.contains_key(above)))
                .collect();
            let Some(first) = level.first() else { break };
            if depth == MOST_DEPTH {
                errors.push(Diagnostic::new(
                    declared[first].name.span,
                    format!("`{first}` has more than {MOST_DEPTH} superclasses"),
                ));
                return None;
            }
            for name in level {
                let all = direct[name]
                    .iter()
                    .flat_map(|above| settled[above].iter().chain([above]))
                    .copied()
                    .collect();
                settled.insert(name, all);
            }
        }
        let mut seen = BTreeSet::new();
        for &start in &waiting {
            let above =
                |name: &&'f str| direct[name].iter().copied().find(|above| !settled.contains_key(above));
            let mut path = Vec::new();
            let end = std::iter::successors(Some(start), above)
                .inspect(|name| path.push(*name))
                .find(|name| !seen.insert(*name))?;
            let lap = &path[path.iter().position(|name| *name == end)?..];
            if lap.len() > 1 {
                let message = if !self.is_sum(end) || self.interfaces.contains(end) {
                    format!("`{end}` inherits from itself: {}", lap.join(" : "))
                } else {
                    let inwards: Vec<&str> = lap.iter().rev().copied().collect();
                    format!("the sum type `{end}` includes itself: {}", inwards.join(" = "))
                };
                errors.push(Diagnostic::new(declared[end].name.span, message));
            }
        }
        waiting.is_empty().then_some(settled)
    }
}

fn declarations<'f>(
    classes: impl Iterator<Item = &'f Class>,
    doubtful: &mut BTreeSet<String>,
    errors: &mut Vec<Diagnostic>,
) -> BTreeMap<&'f str, &'f Class> {
    let mut declared = BTreeMap::<&str, &Class>::new();
    for class in classes {
        let Name { text, span } = &class.name;
        if text == TOP {
            errors.push(Diagnostic::new(
                *span,
                format!("`{TOP}` is predefined, as the superclass of all classes"),
            ));
        } else if let Some(first) = declared.get(text.as_str()) {
            let error = Diagnostic::new(*span, format!("the class `{text}` is declared twice"));
            errors.push(error.related(first.name.span, "first declared here"));
            doubtful.insert(names::type_name(text));
        } else {
            declared.insert(text, class);
        }
    }
    declared
}
