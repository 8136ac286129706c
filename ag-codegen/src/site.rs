//! The names of the files through which the build script answers one macro call.
//!
//! A call is known by its crate and its position. Editors do not tell a macro its position, so a `grammar!`
//! can also be found by its arguments.

use std::env;
use std::path::{Path, PathBuf};

use ag_core::names::key;
use proc_macro2::{LineColumn, Span};
use syn::LitStr;

/// One of the crates that a package compiles. Its library and a binary may have the same name.
#[derive(Clone, Debug)]
pub(crate) struct Crate {
    pub name: String,
    pub is_binary: bool,
}

impl Crate {
    /// The crate that a macro is being expanded in.
    pub fn current() -> Self {
        let name = env::var("CARGO_CRATE_NAME").unwrap_or_default();
        Self { name, is_binary: env::var_os("CARGO_BIN_NAME").is_some() }
    }

    pub fn file_for_position(&self, source: &Path, LineColumn { line, column }: LineColumn) -> String {
        let source = source.canonicalize().unwrap_or_else(|_| source.to_owned());
        self.file(&format!("{} {line} {column}", source.display()))
    }

    pub fn file_for_arguments(&self, files: &[LitStr]) -> String {
        self.file(&files.iter().map(LitStr::value).collect::<Vec<_>>().join("\n"))
    }

    fn file(&self, identity: &str) -> String {
        format!("{}-{:016x}.rs", self.name, key(&format!("{} {identity}", self.is_binary)))
    }
}

/// The folder of those files, below `OUT_DIR`.
pub(crate) const FOLDER: &str = "ag";

/// The build script's output for this package, if it has one.
pub(crate) fn folder() -> Option<PathBuf> {
    Some(PathBuf::from(env::var_os("OUT_DIR")?).join(FOLDER))
}

/// The name of the file that the build script wrote for the token at `span`, if it wrote one.
pub(crate) fn answer(span: Span) -> Option<String> {
    written(Crate::current().file_for_position(&span.local_file()?, span.start()))
}

pub(crate) fn written(file: String) -> Option<String> {
    folder()?.join(&file).exists().then_some(file)
}
