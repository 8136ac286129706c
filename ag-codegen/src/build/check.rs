//! Checks one grammar with its aspects. Each stage goes on with what the one before could make of its input.

use std::collections::{BTreeMap, BTreeSet};

use ag_core::diagnostic::Diagnostic;
use ag_core::model::{Aspect, Classes, Model, implemented};
use ag_core::parser::{Definition, Parser};
use ag_core::source::{FileId, Sources};
use ag_core::syntax::aspect::{self, Block, Item, ItemKind};
use ag_core::syntax::grammar::File;
use ag_core::syntax::modules::{self, Cfg};

/// One grammar and its aspects, as they were parsed.
pub(super) struct Specification<'s> {
    pub files: &'s [File],
    pub syntax: Option<Definition>,
    /// Every grammar file was read and parsed without an error.
    pub is_well_formed: bool,
    /// `None` if the grammar is checked alone, so that no equation can be asked for.
    pub aspects: Option<&'s [(FileId, Block)]>,
    pub cfg: Cfg<'s>,
}

/// A specification without errors.
pub(super) struct Checked<'c> {
    pub model: Model<'c>,
    pub parser: Option<Parser>,
    pub sources: &'c Sources,
    /// The text of the aspects that stand for the attributes which grammar files declare.
    pub implemented: Vec<String>,
}

impl Specification<'_> {
    /// What `then` makes of the model, or `None` after noting errors.
    pub fn check<T>(
        self,
        sources: &mut Sources,
        errors: &mut Vec<Diagnostic>,
        then: impl FnOnce(Checked<'_>) -> T,
    ) -> Option<T> {
        let (before, blocks) = (errors.len(), self.aspects.unwrap_or_default());
        errors.extend(syntax_errors(blocks));
        let is_lost = |file: &File| file.classes.is_empty() && file.skipped.is_empty();
        // What a file would have said that gave nothing at all is anybody's guess.
        if !self.is_well_formed
            && (self.files.iter().any(is_lost) || self.files.iter().all(|it| it.skipped.is_empty()))
        {
            return None;
        }
        let own = aspects(blocks, self.cfg);
        let classes = Classes::new(self.files, &own, errors)?;

        let syntax = self.syntax.filter(|_| self.is_well_formed && !classes.has_errors());
        let parser = syntax.and_then(|syntax| Parser::new(syntax, &classes, errors));

        let declarations =
            items(blocks, self.cfg).filter(|(_, item)| matches!(item.kind, ItemKind::Declaration(_)));
        let declared: BTreeSet<_> =
            declarations.map(|(_, item)| (item.class.to_string(), item.name.to_string())).collect();
        let is_declared = |class: &str, name: &str| {
            self.aspects.is_none() || declared.contains(&(class.into(), name.into()))
        };
        let (mut written, mut implied) = (BTreeMap::new(), Vec::new());
        for (original, aspect) in implemented::Aspect::all(self.files, &classes, is_declared, sources) {
            let file = sources.add(sources[original].path.clone(), aspect.text.as_bytes());
            let tokens = aspect.text.parse().expect("the text is made of names and balanced brackets");
            implied.push((file, aspect::parse(tokens)));
            written.insert(file, aspect);
        }
        errors.extend(syntax_errors(&implied));
        let all: Vec<_> = aspects(&implied, self.cfg).into_iter().chain(own).collect();
        let model = Model::new(classes, &all, errors);
        for error in &mut errors[before..] {
            for span in error.related.iter_mut().map(|(span, _)| span).chain([&mut error.span]) {
                *span = written.get(&span.file).map_or(*span, |aspect| aspect.origin(span.start));
            }
        }
        let implemented = written.into_values().map(|aspect| aspect.text).collect();
        (self.is_well_formed && errors.len() == before)
            .then(|| then(Checked { model, parser, sources, implemented }))
    }
}

/// The items of `blocks` that are compiled under `cfg`.
pub(super) fn items<'b>(
    blocks: &'b [(FileId, Block)],
    cfg: Cfg<'_>,
) -> impl Iterator<Item = (FileId, &'b Item)> {
    let items = blocks.iter().flat_map(|(file, block)| block.items.iter().map(|item| (*file, item)));
    items.filter(move |(_, item)| modules::is_enabled(&item.attrs, cfg))
}

fn aspects<'b>(blocks: &'b [(FileId, Block)], cfg: Cfg<'_>) -> Vec<Aspect<'b>> {
    let aspect = |one: &'b (FileId, Block)| {
        let items = items(std::slice::from_ref(one), cfg).map(|(_, item)| item).collect();
        Aspect { file: one.0, block: &one.1, items }
    };
    blocks.iter().map(aspect).collect()
}

fn syntax_errors(blocks: &[(FileId, Block)]) -> impl Iterator<Item = Diagnostic> {
    let errors = blocks.iter().flat_map(|(file, block)| block.errors.iter().map(|error| (*file, error)));
    errors.flat_map(|(file, error)| Diagnostic::from_syn(file, error.clone()))
}
