//! Resolves the items of all aspects against the classes and against each other.
//!
//! An error makes its item's name *doubtful*, and nothing is reported that could follow from a doubtful name.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::Ident;
use syn::ext::IdentExt;

use super::{Aspect, Attribute, ClassId, Classes, MOST_ERRORS, Model, Written};
use crate::check;
use crate::diagnostic::Diagnostic;
use crate::source::FileId;
use crate::syntax::aspect::{Item, ItemKind};

/// An error, or `None` for the echo of one.
pub(super) type Checked<T = ()> = Result<T, Option<Diagnostic>>;

pub(super) fn weave<'s>(classes: Classes, aspects: &[Aspect<'s>], errors: &mut Vec<Diagnostic>) -> Model<'s> {
    let skipped = || aspects.iter().flat_map(|aspect| aspect.block.skipped.iter().cloned()).collect();
    let mut weaver = Weaver {
        model: Model { classes, ..Model::default() },
        errors,
        aspects: aspects.iter().map(|aspect| aspect.block.name.as_str()).collect(),
        undeclared: skipped(),
        incomplete: skipped(),
        by_name: BTreeMap::new(),
        synthesized: BTreeMap::new(),
        heads: BTreeMap::new(),
    };
    let mut items = weaver.resolve_classes(aspects);
    weaver.model.items.clone_from(&items);
    // Superclasses go before subclasses. The sort keeps the order of the text.
    items.sort_by_key(|written| weaver.model.classes[written.class].supertypes.len());
    for &written in &items {
        if let ItemKind::Declaration(syntax) = &written.item.kind {
            weaver.attempt(written, |weaver| weaver.declare(written, syntax));
        }
    }
    weaver.add_ntas();
    weaver.model.roots = weaver.model.classes.roots();
    weaver.define_all(&items);
    for &written in &items {
        match &written.item.kind {
            ItemKind::Contribution(syntax) => {
                weaver.attempt(written, |weaver| weaver.contribute(written, syntax))
            }
            ItemKind::Rule(syntax) => weaver.attempt(written, |weaver| weaver.add_rule(written, syntax)),
            _ => {}
        }
    }
    weaver.gather_rules();
    weaver.dispatch();
    let Weaver { model, incomplete, .. } = weaver;
    if !model.classes.has_errors() {
        check::all(&model, &|name| !incomplete.contains(name), errors);
    }
    model
}

pub(super) struct Weaver<'w, 's> {
    pub model: Model<'s>,
    pub errors: &'w mut Vec<Diagnostic>,
    pub aspects: BTreeSet<&'s str>,
    /// The names of attributes with a faulty declaration, and of those with any faulty item.
    pub undeclared: BTreeSet<String>,
    pub incomplete: BTreeSet<String>,
    /// The attributes of each name.
    pub by_name: BTreeMap<String, Vec<usize>>,
    /// The equations for those that are synthesized, without the ones that have been refined.
    pub synthesized: BTreeMap<String, Vec<usize>>,
    /// The items so far that must not be written twice, by class and key.
    pub heads: BTreeMap<(ClassId, u64), Written<'s>>,
}

impl<'s> Weaver<'_, 's> {
    fn resolve_classes(&mut self, aspects: &[Aspect<'s>]) -> Vec<Written<'s>> {
        let mut resolved = Vec::new();
        for &Aspect { file, block, ref items } in aspects {
            for &item in items {
                let is_about_types = matches!(item.kind, ItemKind::Interface(_) | ItemKind::Implements(_));
                match self.class(file, &item.class) {
                    Ok(class) => resolved.push(Written { file, block, item, class }),
                    Err(error) => self.fail(item, error.filter(|_| !is_about_types)),
                }
            }
        }
        resolved
    }

    /// Runs a step of weaving for one item, and notes its failure.
    pub fn attempt(&mut self, written: Written<'s>, step: impl FnOnce(&mut Self) -> Checked) {
        if let Err(error) = if self.errors.len() < MOST_ERRORS { step(self) } else { Err(None) } {
            self.fail(written.item, error.filter(|_| !self.is_in_doubt(written)));
        }
    }

    /// Whether an error has touched the item's class, or a sum that has its attribute and may have lost that class.
    fn is_in_doubt(&self, written: Written<'s>) -> bool {
        let classes = &self.model.classes;
        let hosts = self.namesakes(&written.item.name).map(|(_, other)| other.written.class);
        hosts.filter(|&host| classes[host].is_sum).chain([written.class]).any(|it| classes.is_doubtful(it))
    }

    fn fail(&mut self, item: &Item, error: Option<Diagnostic>) {
        self.errors.extend(error);
        self.incomplete.insert(item.name.unraw().to_string());
        if matches!(item.kind, ItemKind::Declaration(_)) {
            self.undeclared.insert(item.name.unraw().to_string());
        }
    }

    pub fn class(&self, file: FileId, name: &Ident) -> Checked<ClassId> {
        let (classes, text) = (&self.model.classes, name.unraw().to_string());
        classes.find(&text).ok_or_else(|| {
            let is_new = !classes.doubtful.contains(&text) && self.errors.len() < MOST_ERRORS;
            is_new.then(|| classes.unknown(file.token(name.span()), &text))
        })
    }

    /// Refuses to go on with a name whose declaration is faulty.
    pub fn require_sound(&self, name: &Ident) -> Checked {
        let name = name.unraw().to_string();
        if self.undeclared.contains(&name) { Err(None) } else { Ok(()) }
    }

    /// The attributes that have this name.
    pub fn namesakes(&self, name: &Ident) -> impl Iterator<Item = (usize, &Attribute<'s>)> + use<'_, 's> {
        let ids = self.by_name.get(&name.unraw().to_string()).into_iter().flatten();
        ids.map(|&id| (id, &self.model.attributes[id]))
    }

    /// Refuses an item that another block of the same name has given the same key.
    pub fn require_new_key(&mut self, written: Written<'s>, doing: impl FnOnce() -> String) -> Checked {
        let Some(first) = self.heads.insert((written.class, written.item.key), written) else {
            return Ok(());
        };
        let error = Diagnostic::new(written.span(), format!("two aspects of one name {}", doing()));
        Err(error
            .related(first.span(), "the other one")
            .help("give each block its own `aspect name;`")
            .into())
    }
}
