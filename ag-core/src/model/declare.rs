//! Makes the classes of a grammar from its files, and from the interfaces of its aspects.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::hierarchy::{Hierarchy, TOP};
use super::{Aspect, Class, ClassId, Classes, MOST_ERRORS, interfaces};
use crate::diagnostic::Diagnostic;
use crate::names;
use crate::syntax::grammar::{self, Count, File, Form, Marks, Name};

/// Class numbers and places are 16 bits, with a few values kept for the runtime.
pub(super) const MOST_NUMBERS: usize = 65_000;

pub(super) fn classes(
    files: &[File],
    aspects: &[Aspect<'_>],
    errors: &mut Vec<Diagnostic>,
) -> Option<Classes> {
    let skipped = files.iter().flat_map(|file| &file.skipped);
    let mut doubtful: BTreeSet<String> =
        skipped.flat_map(|word| [word.clone(), names::type_name(word), names::method(word)]).collect();
    doubtful.extend(aspects.iter().flat_map(|aspect| aspect.block.skipped_types.iter().cloned()));

    let written: Vec<&grammar::Class> =
        files.iter().flat_map(|file| &file.classes).filter(|class| !restates_top(class)).collect();
    if let Some(class) = written.get(MOST_NUMBERS) {
        errors
            .push(Diagnostic::new(class.name.span, format!("a grammar has at most {MOST_NUMBERS} classes")));
        return None;
    }
    let predefined = predefined(&written);
    let all = || written.iter().copied().chain(&predefined);
    let spellings =
        names::distinct(all().map(|class| class.name.text.as_str()).chain([TOP]), names::type_name);
    let declared = Vec::from_iter(files.iter().flat_map(|file| &file.interfaces).cloned());
    let spelt = spellings.iter().map(|(name, rust)| (rust.clone(), (*name).to_owned())).collect();
    let interfaces = interfaces::as_sums(declared, aspects, &spelt, &mut doubtful, errors);
    let hierarchy = Hierarchy::new(all().collect(), &interfaces, &mut doubtful, errors)?;

    let concrete = all().filter(|class| !class.is_abstract).map(|class| class.name.text.as_str());
    let constructors = names::distinct(concrete, names::method);
    let classes = Classes { places: 1, doubtful, ..Classes::default() };
    let mut declarer = Declarer {
        hierarchy: &hierarchy,
        spellings,
        constructors,
        classes,
        ids: BTreeMap::new(),
        numbers: 0,
        errors,
    };
    declarer.add_class(None, None);
    if files.iter().any(|file| file.has_element) && !declarer.ids.contains_key("Element") {
        declarer.ids.insert("Element", Classes::TOP);
        declarer.classes.by_name.insert("Element".into(), Classes::TOP);
        declarer.classes.has_element = true;
    }
    declarer.relate();
    declarer.add_all_components(files);
    for name in files.iter().flat_map(|file| &file.counted) {
        declarer.find(name).inspect(|class| declarer.classes.classes[class.0].is_counted = true);
    }
    for name in files.iter().flat_map(|file| &file.regions) {
        declarer.find(name).inspect(|class| declarer.classes.classes[class.0].is_region = true);
        declarer.classes.has_regions = true;
    }
    files.iter().flat_map(|file| &file.implemented).for_each(|it| _ = declarer.find(&it.class));
    (declarer.classes.places <= MOST_NUMBERS).then_some(declarer.classes)
}

/// `abstract ASTNode;`, which a grammar has if JastAdd is told to predefine nothing.
fn restates_top(class: &grammar::Class) -> bool {
    class.name.text == TOP
        && class.base.is_none()
        && class.components.is_empty()
        && class.alternatives.is_empty()
}

/// `List ::= Items:ASTNode*;` and `Opt ::= [Item:ASTNode];`, as far as the grammar uses them and has none of its own.
fn predefined(written: &[&grammar::Class]) -> Vec<grammar::Class> {
    let children =
        written.iter().flat_map(|class| &class.components).filter_map(|component| match &component.form {
            Form::Children(_, class) => Some(class),
            Form::Token(_) => None,
        });
    let used = written.iter().filter_map(|class| class.base.as_ref()).chain(children);
    let class = |(class, component, count): (&str, &str, Count)| {
        let span = used.clone().find(|name| name.text == class)?.span;
        let name = |text: &str| Name { text: text.into(), span };
        let component = grammar::Component {
            name: name(component),
            form: Form::Children(count, name(TOP)),
            marks: Marks::default(),
        };
        written
            .iter()
            .all(|other| other.name.text != class)
            .then(|| grammar::Class::concrete(name(class), vec![component]))
    };
    [("List", "Items", Count::List), ("Opt", "Item", Count::Optional)].into_iter().filter_map(class).collect()
}

pub(super) struct Declarer<'d, 'f> {
    pub hierarchy: &'d Hierarchy<'f>,
    /// All of these are by the name in the grammar.
    spellings: BTreeMap<&'f str, String>,
    constructors: BTreeMap<&'f str, String>,
    pub ids: BTreeMap<&'f str, ClassId>,
    pub classes: Classes,
    numbers: u16,
    pub errors: &'d mut Vec<Diagnostic>,
}

impl<'f> Declarer<'_, 'f> {
    pub fn find(&mut self, name: &Name) -> Option<ClassId> {
        let found = self.ids.get(&*name.text).copied();
        if found.is_none() && !self.classes.doubtful.contains(&name.text) && self.errors.len() < MOST_ERRORS {
            self.errors.push(self.classes.unknown(name.span, &name.text));
        }
        found
    }

    fn add_class(&mut self, syntax: Option<&'f grammar::Class>, base: Option<ClassId>) {
        let (id, name) = (ClassId(self.classes.classes.len()), syntax.map_or(TOP, |class| &class.name.text));
        let rust = self.spellings.remove(name).unwrap_or_else(|| names::type_name(name));
        self.classes.by_name.insert(rust.clone(), id);
        self.ids.insert(name, id);
        let number = syntax.is_some_and(|class| !class.is_abstract).then(|| {
            self.numbers += 1;
            self.numbers
        });
        self.classes.classes.push(Class {
            name: name.into(),
            rust,
            constructor: self.constructors.remove(name).unwrap_or_default(),
            span: syntax.map(|class| class.name.span),
            number,
            base,
            is_sum: syntax.is_some() && self.hierarchy.is_sum(name),
            is_union: self.hierarchy.unions.contains(name),
            is_interface: self.hierarchy.interfaces.contains(name),
            ..Class::default()
        });
        for subclass in self.hierarchy.subclasses.get(name).into_iter().flatten() {
            self.add_class(Some(subclass), Some(id));
        }
    }

    /// Fills in the supertypes and the concrete classes of each class.
    fn relate(&mut self) {
        let supertypes = &self.hierarchy.supertypes;
        for id in self.classes.ids() {
            let mut above: Vec<&str> =
                supertypes.get(&*self.classes[id].name).into_iter().flatten().copied().collect();
            above.sort_by_key(|name| Reverse(supertypes[name].len()));
            let above = above
                .into_iter()
                .map(|name| self.ids[name])
                .chain((id != Classes::TOP).then_some(Classes::TOP));
            let all: Vec<ClassId> = std::iter::once(id).chain(above).collect();
            if self.classes[id].number.is_some() {
                all.iter().for_each(|above| self.classes.classes[above.0].concrete.push(id));
            }
            self.classes.classes[id.0].supertypes = all;
        }
    }
}
