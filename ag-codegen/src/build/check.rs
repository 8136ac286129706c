//! Checks one grammar with its aspects. No stage runs on the faulty output of another.

use std::collections::BTreeMap;

use ag_core::diagnostic::Diagnostic;
use ag_core::model::{Classes, Model, implemented};
use ag_core::source::{FileId, Sources};
use ag_core::syntax::aspect::{self, Block, Item};
use ag_core::syntax::grammar::File;
use ag_core::syntax::modules::{self, Cfg};

/// One grammar and its aspects, as they were parsed.
pub(super) struct Specification<'s> {
    pub files: &'s [File],
    /// Every grammar file was read and parsed without an error.
    pub is_well_formed: bool,
    /// `None` if the grammar is checked alone, so that no equation can be asked for.
    pub aspects: Option<&'s [(FileId, Block)]>,
    pub cfg: Cfg<'s>,
}

/// A specification without errors.
pub(super) struct Checked<'c> {
    pub model: Model<'c>,
    pub sources: &'c Sources,
    /// The text of the aspects that stand for the attributes of `.parseq` files.
    pub implemented: Vec<String>,
}

impl Specification<'_> {
    /// What `then` makes of the model, or `None` after noting errors.
    pub fn check<T>(
        &self,
        sources: &mut Sources,
        errors: &mut Vec<Diagnostic>,
        then: impl FnOnce(Checked<'_>) -> T,
    ) -> Option<T> {
        let (before, aspects) = (errors.len(), self.aspects.unwrap_or_default());
        let classes = (self.is_well_formed)
            .then(|| Classes::new(self.files).map_err(|more| errors.extend(more)).ok())
            .flatten();
        errors.extend(syntax_errors(aspects));
        let classes = classes.filter(|_| errors.len() == before)?;

        let (mut written, mut blocks) = (BTreeMap::new(), Vec::new());
        for attributes in self.files.iter().map(|file| &file.implemented).filter(|it| !it.is_empty()) {
            let aspect = implemented::Aspect::new(attributes, &classes, sources);
            let path = sources[attributes[0].name.span.file].path.clone();
            let file = sources.add(path, aspect.text.as_bytes());
            let tokens = aspect.text.parse().expect("the text is made of names and balanced brackets");
            blocks.push((file, aspect::parse(tokens)));
            written.insert(file, aspect);
        }
        errors.extend(syntax_errors(&blocks));
        let items: Vec<_> = items(&blocks, self.cfg).chain(items(aspects, self.cfg)).collect();
        let model = Model::new(classes, &items).map_err(|more| errors.extend(more));
        for error in &mut errors[before..] {
            for span in error.related.iter_mut().map(|(span, _)| span).chain([&mut error.span]) {
                *span = written.get(&span.file).map_or(*span, |aspect| aspect.origin(span.start));
            }
        }
        let implemented = written.into_values().map(|aspect| aspect.text).collect();
        Some(then(Checked { model: model.ok()?, sources, implemented }))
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

fn syntax_errors(blocks: &[(FileId, Block)]) -> impl Iterator<Item = Diagnostic> {
    let errors = blocks.iter().flat_map(|(file, block)| block.errors.iter().map(|error| (*file, error)));
    errors.flat_map(|(file, error)| Diagnostic::from_syn(file, error.clone()))
}
