//! Follows a crate's modules as rustc does, and gives each `aspect!` to its `grammar!`.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use ag_core::diagnostic::Diagnostic;
use ag_core::source::{FileId, Sources, Span};
use ag_core::syntax::aspect::{self, Block};
use ag_core::syntax::modules::{self, Cfg, Found};
use proc_macro2::TokenStream;
use syn::LitStr;

/// Modules nest deeper than this only if a `#[path]` leads back to its own file, which rustc reports.
const MOST_FILE_NESTING: usize = 64;

/// Reads and lexes each file once.
pub(super) struct Files<'r> {
    pub sources: Sources,
    read: &'r dyn Fn(&Path) -> io::Result<Vec<u8>>,
    ids: BTreeMap<PathBuf, FileId>,
    paths: BTreeMap<FileId, PathBuf>,
    tokens: BTreeMap<FileId, Result<TokenStream, Span>>,
}

impl<'r> Files<'r> {
    pub fn new(read: &'r dyn Fn(&Path) -> io::Result<Vec<u8>>) -> Self {
        let (sources, ids, paths, tokens) = Default::default();
        Self { sources, read, ids, paths, tokens }
    }

    pub fn load(&mut self, path: &Path) -> io::Result<FileId> {
        if let Some(&file) = self.ids.get(path) {
            return Ok(file);
        }
        let file = self.sources.add(path.display().to_string(), &(self.read)(path)?);
        self.ids.insert(path.to_owned(), file);
        self.paths.insert(file, path.to_owned());
        Ok(file)
    }

    pub fn path(&self, file: FileId) -> &Path {
        &self.paths[&file]
    }

    pub fn paths(self) -> BTreeSet<PathBuf> {
        self.ids.into_keys().collect()
    }

    fn tokens(&mut self, file: FileId) -> Result<TokenStream, Span> {
        let lex = || {
            self.sources[file].text.parse().map_err(|error: proc_macro2::LexError| file.token(error.span()))
        };
        self.tokens.entry(file).or_insert_with(lex).clone()
    }
}

/// A `grammar!` and its aspects, in the order of the text and of the `mod` declarations.
pub(super) struct Grammar {
    pub file: FileId,
    /// At least one.
    pub files: Vec<LitStr>,
    pub aspects: Vec<(FileId, Block)>,
    span: Span,
    scope: usize,
}

pub(super) fn grammars(
    files: &mut Files<'_>,
    root: &Path,
    cfg: Cfg<'_>,
    errors: &mut Vec<Diagnostic>,
) -> Vec<Grammar> {
    let (grammars, aspects, parents) = (Vec::new(), Vec::new(), vec![None]);
    let mut walk = Walk { files, cfg, errors, parents, grammars, aspects, open: Vec::new(), is_whole: true };
    walk.file(root, folder(root), 0);
    if !walk.is_whole {
        return Vec::new();
    }
    for (scope, span, tokens) in std::mem::take(&mut walk.aspects) {
        match walk.grammar_of(scope, span) {
            Ok(grammar) => walk.grammars[grammar].aspects.push((span.file, aspect::parse(tokens))),
            Err(error) => walk.errors.push(error),
        }
    }
    walk.grammars
}

struct Walk<'w, 'r> {
    files: &'w mut Files<'r>,
    cfg: Cfg<'w>,
    errors: &'w mut Vec<Diagnostic>,
    /// By scope, which is a module or a block.
    parents: Vec<Option<usize>>,
    grammars: Vec<Grammar>,
    aspects: Vec<(usize, Span, TokenStream)>,
    /// The files that are being read, outermost first.
    open: Vec<FileId>,
    /// Every file could be lexed.
    is_whole: bool,
}

/// Where the modules declared in a scope are looked for.
struct Folders {
    by_name: PathBuf,
    by_path: PathBuf,
}

impl Walk<'_, '_> {
    /// Returns whether there is such a file. If a module has none, rustc says so.
    fn file(&mut self, path: &Path, by_name: PathBuf, scope: usize) -> bool {
        let Ok(file) = self.files.load(path) else { return false };
        if self.open.contains(&file) || self.open.len() > MOST_FILE_NESTING {
            return true;
        }
        match self.files.tokens(file) {
            Ok(tokens) => {
                self.open.push(file);
                self.scope(
                    modules::scan(tokens, self.cfg),
                    file,
                    &Folders { by_name, by_path: folder(path) },
                    scope,
                );
                self.open.pop();
            }
            // rustc explains this better, and stops before it needs the woven code.
            Err(_) => self.is_whole = false,
        }
        true
    }

    fn scope(&mut self, contents: Vec<Found>, file: FileId, folders: &Folders, scope: usize) {
        for found in contents {
            match found {
                Found::Aspect(span, tokens) => self.aspects.push((scope, file.token(span), tokens)),
                // With other arguments it is some other crate's macro, or an error that ours reports.
                Found::Grammar(span, arguments) => {
                    let files = modules::grammar_files(arguments).ok().filter(|files| !files.is_empty());
                    let span = file.token(span);
                    self.grammars.extend(files.map(|files| Grammar {
                        file,
                        files,
                        aspects: Vec::new(),
                        span,
                        scope,
                    }));
                }
                Found::Block(contents) => {
                    let inner = self.nest(scope);
                    self.scope(contents, file, folders, inner);
                }
                Found::Module { name, path, contents } => {
                    let (inner, path) = (self.nest(scope), path.map(|path| folders.by_path.join(path)));
                    let own = folders.by_name.join(&name);
                    match (contents, path) {
                        (Some(contents), path) => {
                            let own = path.unwrap_or(own);
                            self.scope(
                                contents,
                                file,
                                &Folders { by_name: own.clone(), by_path: own },
                                inner,
                            );
                        }
                        (None, Some(path)) => _ = self.file(&path, folder(&path), inner),
                        (None, None) => {
                            _ = self.file(&own.with_extension("rs"), own.clone(), inner)
                                || self.file(&own.join("mod.rs"), own, inner);
                        }
                    }
                }
            }
        }
    }

    fn nest(&mut self, parent: usize) -> usize {
        self.parents.push(Some(parent));
        self.parents.len() - 1
    }

    /// The grammar in the nearest scope around `scope`, or in a direct child of that scope.
    fn grammar_of(&self, scope: usize, span: Span) -> Result<usize, Diagnostic> {
        for around in std::iter::successors(Some(scope), |&scope| self.parents[scope]) {
            for is_near in [&(|scope| scope == around) as &dyn Fn(usize) -> bool, &|scope| {
                self.parents[scope] == Some(around)
            }] {
                let near: Vec<usize> =
                    (0..self.grammars.len()).filter(|&it| is_near(self.grammars[it].scope)).collect();
                match near[..] {
                    [] => {}
                    [grammar] => return Ok(grammar),
                    [one, other, ..] => {
                        return Err(Diagnostic::new(span, "this aspect is equally near to two grammars")
                            .related(self.grammars[one].span, "one")
                            .related(self.grammars[other].span, "the other")
                            .help("put each grammar in a module of its own, together with its aspects"));
                    }
                }
            }
        }
        let help = "declare one in an enclosing module or a direct child of it: `mod ast { ag_runtime::grammar!(\"lang.ast\"); }`";
        Err(Diagnostic::new(span, "this aspect has no grammar").help(help))
    }
}

fn folder(file: &Path) -> PathBuf {
    file.parent().map(Path::to_owned).unwrap_or_default()
}
