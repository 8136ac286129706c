//! Checks what is on disk as the build script would, and writes no code.

use std::path::{Path, PathBuf};

use ag_core::diagnostic::Diagnostic;
use ag_core::source::Sources;
use ag_core::syntax::modules::Cfg;

use super::files::{Unreadable, read_from_disk};
use super::reader::Reader;
use super::targets;

/// Checks any number of packages and grammars, for one [`Report`].
pub struct Checker(Reader<'static>);

impl Default for Checker {
    fn default() -> Self {
        Self(Reader::new(&read_from_disk))
    }
}

impl Checker {
    /// Checks every grammar of the package in `folder`, with its aspects.
    pub fn package(&mut self, folder: &Path, cfg: Cfg<'_>) -> Result<(), cargo_toml::Error> {
        for target in targets(folder, cfg)? {
            for cfg in target.configurations(cfg) {
                for grammar in self.0.grammars(&target.root, &cfg) {
                    self.0.check(&grammar, &cfg, |_| ());
                }
            }
        }
        Ok(())
    }

    /// Checks these files as one grammar without aspects, unless some cannot be read.
    pub fn grammar(&mut self, paths: &[PathBuf]) -> Result<(), Vec<Unreadable>> {
        let mut unreadable = Vec::new();
        let load =
            |path: &PathBuf| self.0.files.load_grammar(path).map_err(|error| unreadable.push(error)).ok();
        let files: Vec<_> = paths.iter().map(load).collect();
        if !unreadable.is_empty() {
            return Err(unreadable);
        }
        self.0.check_files(&files, None, &|_, _| false, |_| ());
        Ok(())
    }

    /// What the checks found.
    pub fn report(mut self) -> Report {
        self.0.errors.extend(self.0.files.lexical_faults().map(|span| {
            let error =
                Diagnostic::new(span, "unmatched bracket, unclosed quote or comment, or stray character");
            error.help("the crate that this file is in was not checked; `cargo check` says more")
        }));
        self.0.report()
    }
}

/// The outcome of a run.
pub struct Report {
    /// The files that the errors point into.
    pub sources: Sources,
    /// The first errors, by file and place.
    pub errors: Vec<Diagnostic>,
    /// How many more there are.
    pub omitted: usize,
    /// How many grammars there are. Those that have the same files are one.
    pub grammars: usize,
    /// How many classes or constructors they declare.
    pub classes: usize,
}

impl Report {
    /// The message that closes a list of errors.
    pub fn count_of_errors(&self) -> String {
        match (self.errors.len(), self.omitted) {
            (1, 0) => "found 1 error".into(),
            (shown, 0) => format!("found {shown} errors"),
            (shown, omitted) => {
                format!("found {} errors, of which the first {shown} are shown", shown + omitted)
            }
        }
    }
}
