//! Takes grammars from their files to a checked model, and gathers the errors of a run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use ag_core::diagnostic::Diagnostic;
use ag_core::parser::Definition;
use ag_core::source::FileId;
use ag_core::syntax::aspect::Block;
use ag_core::syntax::grammar::{self, File};
use ag_core::syntax::modules::Cfg;

use super::Report;
use super::check::{Checked, Specification};
use super::discover::{self, Grammar};
use super::files::{Files, Read};

/// Later errors are only counted.
const MOST_ERRORS: usize = 1000;

pub(super) struct Reader<'r> {
    pub files: Files<'r>,
    pub errors: Vec<Diagnostic>,
    /// How many classes each grammar declares, by its files.
    classes: BTreeMap<BTreeSet<FileId>, usize>,
}

impl<'r> Reader<'r> {
    pub fn new(read: Read<'r>) -> Self {
        Self { files: Files::new(read), errors: Vec::new(), classes: BTreeMap::new() }
    }

    /// The grammars of the crate at `root`, with their aspects.
    pub fn grammars(&mut self, root: &Path, cfg: Cfg<'_>) -> Vec<Grammar> {
        discover::grammars(&mut self.files, root, cfg, &mut self.errors)
    }

    /// What `then` makes of the model of a `grammar!`, or `None` after noting errors.
    pub fn check<T>(
        &mut self,
        grammar: &Grammar,
        cfg: Cfg<'_>,
        then: impl FnOnce(Checked<'_>) -> T,
    ) -> Option<T> {
        let mut files = Vec::new();
        for name in &grammar.files {
            let path = self.files.path(grammar.file).with_file_name(name.value());
            let file = self.files.load_grammar(&path).map_err(|error| {
                let error = Diagnostic::new(grammar.file.token(name.span()), error.to_string());
                self.errors.push(error.help("a grammar is named relative to the file that `grammar!` is in"));
            });
            files.push(file.ok());
        }
        self.check_files(&files, Some(&grammar.aspects), cfg, then)
    }

    /// The same for these files, with `None` for each that could not be read. One that is repeated counts once.
    pub fn check_files<T>(
        &mut self,
        files: &[Option<FileId>],
        aspects: Option<&[(FileId, Block)]>,
        cfg: Cfg<'_>,
        then: impl FnOnce(Checked<'_>) -> T,
    ) -> Option<T> {
        let (before, mut distinct) = (self.errors.len(), BTreeSet::new());
        let mut sorted = files.to_vec();
        // The order of rules matters, but that in which files are named must not.
        let is_syntax = |&file: &FileId| self.files.sources[file].has_extension("syntax");
        sorted.sort_by_key(|file| file.filter(is_syntax).map(|file| self.files.path(file)));
        let mut parsed: Vec<File> = (sorted.iter())
            .filter(|file| file.is_none_or(|file| distinct.insert(file)))
            .map(|file| file.map(|file| grammar::parse(&self.files.sources, file, &mut self.errors)))
            .map(Option::unwrap_or_default)
            .collect();
        let is_well_formed = |errors: &[_]| errors.len() == before && !files.contains(&None);
        let syntax =
            is_well_formed(&self.errors).then(|| Definition::new(&mut parsed, &mut self.errors)).flatten();
        self.classes.insert(distinct, parsed.iter().map(File::class_count).sum());
        let is_well_formed = is_well_formed(&self.errors);
        let specification = Specification { files: &parsed, syntax, is_well_formed, aspects, cfg };
        specification.check(&mut self.files.sources, &mut self.errors, then)
    }

    /// Each error is reported once, however many crates met it and by whichever paths.
    pub fn report(self) -> Report {
        let Self { files, mut errors, classes } = self;
        for error in &mut errors {
            for span in error.related.iter_mut().map(|(span, _)| span).chain([&mut error.span]) {
                span.file = files.first_id(span.file);
            }
        }
        errors.sort();
        errors.dedup();
        let omitted = errors.len().saturating_sub(MOST_ERRORS);
        errors.truncate(MOST_ERRORS);
        Report {
            sources: files.sources,
            errors,
            omitted,
            grammars: classes.len(),
            classes: classes.values().sum(),
        }
    }
}
