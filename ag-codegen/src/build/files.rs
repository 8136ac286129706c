//! Reads and lexes each file once.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, Read as _};
use std::path::{Path, PathBuf};

use ag_core::source::{FileId, MOST_GRAMMAR_BYTES, Sources, Span};
use proc_macro2::{LexError, TokenStream};

/// Provides a file. It may stop after the given number of bytes.
pub(super) type Read<'r> = &'r dyn Fn(&Path, u64) -> io::Result<Vec<u8>>;

pub(super) fn read_from_disk(path: &Path, most: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    fs::File::open(path)?.take(most).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// A grammar file that could not be read.
#[derive(Debug, thiserror::Error)]
#[error("cannot read {}: {cause}", path.display())]
pub struct Unreadable {
    path: PathBuf,
    cause: io::Error,
}

pub(super) struct Files<'r> {
    pub sources: Sources,
    read: Read<'r>,
    ids: BTreeMap<PathBuf, FileId>,
    paths: BTreeMap<FileId, PathBuf>,
    /// By canonical path, the id that a file was first loaded under.
    firsts: BTreeMap<PathBuf, FileId>,
    /// For a file that was loaded again by another path, its first id.
    aliases: BTreeMap<FileId, FileId>,
    tokens: BTreeMap<FileId, Result<TokenStream, Span>>,
}

impl<'r> Files<'r> {
    pub fn new(read: Read<'r>) -> Self {
        let (sources, ids, paths, firsts, aliases, tokens) = Default::default();
        Self { sources, read, ids, paths, firsts, aliases, tokens }
    }

    pub fn load(&mut self, path: &Path, most: u64) -> io::Result<FileId> {
        if let Some(&file) = self.ids.get(path) {
            return Ok(file);
        }
        let file = self.sources.add(path.display().to_string(), &(self.read)(path, most)?);
        self.ids.insert(path.to_owned(), file);
        self.paths.insert(file, path.to_owned());
        let first = *self.firsts.entry(path.canonicalize().unwrap_or_else(|_| path.into())).or_insert(file);
        if first != file && self.sources[first].text == self.sources[file].text {
            self.aliases.insert(file, first);
        }
        Ok(file)
    }

    /// A grammar file has one id, by whichever path it is named.
    pub fn load_grammar(&mut self, path: &Path) -> Result<FileId, Unreadable> {
        let file = self.load(path, MOST_GRAMMAR_BYTES as u64 + 1);
        file.map(|file| self.first_id(file)).map_err(|cause| Unreadable { path: path.into(), cause })
    }

    /// The id that is the same for all paths to `file`.
    pub fn first_id(&self, file: FileId) -> FileId {
        self.aliases.get(&file).copied().unwrap_or(file)
    }

    pub fn path(&self, file: FileId) -> &Path {
        &self.paths[&file]
    }

    pub fn paths(&self) -> BTreeSet<PathBuf> {
        self.ids.keys().cloned().collect()
    }

    /// The tokens of a Rust file, if it lexes.
    pub fn tokens(&mut self, file: FileId) -> Option<TokenStream> {
        let lex = || self.sources[file].text.parse().map_err(|error: LexError| file.token(error.span()));
        self.tokens.entry(file).or_insert_with(lex).clone().ok()
    }

    /// Where lexing failed. A build leaves these to rustc, which stops before it needs the woven code.
    pub fn lexical_faults(&self) -> impl Iterator<Item = Span> {
        self.tokens.values().filter_map(|tokens| tokens.as_ref().err().copied())
    }
}
