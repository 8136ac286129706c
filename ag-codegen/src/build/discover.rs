//! Follows a crate's modules as rustc does, and gives each `aspect!` to its `grammar!`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ag_core::diagnostic::Diagnostic;
use ag_core::source::{FileId, Span};
use ag_core::syntax::aspect::{self, Block};
use ag_core::syntax::modules::{self, Cfg, Found, Module};
use ag_core::syntax::scope;
use proc_macro2::{Ident, TokenStream};
use syn::LitStr;

use super::files::Files;

/// Modules nest deeper than this only if a `#[path]` leads back to its own file, which rustc reports.
const MOST_FILE_NESTING: usize = 64;

/// A `grammar!` and its aspects, in the order of the text and of the `mod` declarations.
pub(super) struct Grammar {
    pub file: FileId,
    /// At least one.
    pub files: Vec<LitStr>,
    pub aspects: Vec<(FileId, Block)>,
    span: Span,
    scope: usize,
}

/// The grammars of the crate at `root`. There are none if a file does not lex, or an aspect is past a limit.
pub(super) fn grammars(
    files: &mut Files<'_>,
    root: &Path,
    cfg: Cfg<'_>,
    errors: &mut Vec<Diagnostic>,
) -> Vec<Grammar> {
    let ((grammars, aspects, private), parents) = (Default::default(), vec![None]);
    let mut walk =
        Walk { files, cfg, errors, parents, grammars, aspects, private, open: Vec::new(), is_whole: true };
    walk.file(root, folder(root), 0);
    if !walk.is_whole {
        return Vec::new();
    }
    let mut spelt = BTreeMap::new();
    for (scope, span, tokens) in std::mem::take(&mut walk.aspects) {
        match walk.grammar_of(scope, span) {
            Ok(grammar) => {
                let (file, block) = (span.file, aspect::parse(tokens));
                let spelt =
                    spelt.entry(file).or_insert_with(|| walk.files.tokens(file).and_then(scope::spelt_names));
                walk.errors.extend(scope::check(
                    file,
                    &block,
                    spelt.as_ref(),
                    walk.private.get(&scope).map_or(&[], Vec::as_slice),
                ));
                walk.grammars[grammar].aspects.push((file, block));
            }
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
    /// By scope, the types that it declares without `pub`.
    private: BTreeMap<usize, Vec<Ident>>,
    /// The files that are being read, outermost first.
    open: Vec<FileId>,
    /// Every file could be lexed, and every aspect can be parsed.
    is_whole: bool,
}

/// Where the modules declared at the top of a file are looked for.
struct Folders {
    by_name: PathBuf,
    by_path: PathBuf,
}

impl Folders {
    /// The path of the last of `modules`, each of which is declared in the one before it.
    fn of<'m>(&self, modules: impl Iterator<Item = &'m Module>) -> PathBuf {
        let mut modules = modules.peekable();
        let has_path = modules.peek().is_some_and(|outermost| outermost.path.is_some());
        let mut path = if has_path { &self.by_path } else { &self.by_name }.clone();
        path.extend(modules.map(|module| module.path.as_ref().unwrap_or(&module.name)));
        path
    }
}

impl Walk<'_, '_> {
    /// Returns whether there is such a file. If a module has none, rustc says so.
    fn file(&mut self, path: &Path, by_name: PathBuf, scope: usize) -> bool {
        let Ok(file) = self.files.load(path, u64::MAX) else { return false };
        if self.open.contains(&file) || self.open.len() > MOST_FILE_NESTING {
            return true;
        }
        match self.files.tokens(file) {
            Some(tokens) => {
                self.open.push(file);
                let folders = Folders { by_name, by_path: folder(path) };
                self.contents(modules::scan(tokens, self.cfg), file, &folders, scope);
                self.open.pop();
            }
            None => self.is_whole = false,
        }
        true
    }

    fn contents(&mut self, contents: Vec<Found>, file: FileId, folders: &Folders, mut scope: usize) {
        let mut around = Vec::new();
        for found in contents {
            match found {
                Found::Aspect(span, tokens) => match modules::check_limits(&tokens) {
                    Ok(()) => self.aspects.push((scope, file.token(span), tokens)),
                    Err(error) => {
                        self.errors.extend(Diagnostic::from_syn(file, error));
                        self.is_whole = false;
                    }
                },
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
                Found::Private(name) => self.private.entry(scope).or_default().push(name),
                Found::Open(module) => {
                    around.push(module);
                    scope = self.nest(scope);
                }
                Found::Close => {
                    around.pop();
                    scope = self.parents[scope].expect("the scope was opened in another");
                }
                Found::Module(module) => {
                    let (inner, own) =
                        (self.nest(scope), folders.of(around.iter().flatten().chain([&module])));
                    if module.path.is_some() {
                        self.file(&own, folder(&own), inner);
                    } else if !self.file(&own.with_extension("rs"), own.clone(), inner) {
                        self.file(&own.join("mod.rs"), own, inner);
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
