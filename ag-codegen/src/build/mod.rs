//! The build script: finds what a package's crates declare, weaves it, and writes the results.

mod check;
mod checker;
mod discover;
mod files;
mod reader;

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{env, fs, io, process};

use ag_core::plan::Plan;
use ag_core::syntax::modules::Cfg;
use cargo_toml::{Manifest, Product};

use self::check::Checked;
pub use self::checker::{Checker, Report};
use self::discover::Grammar;
use self::files::Read;
pub use self::files::Unreadable;
use self::reader::Reader;
use crate::emit;
use crate::site::{self, Crate};

/// Weaves every `grammar!` of the package with its `aspect!`s.
///
/// It starts at the root file of each of the package's crates, follows `mod` and `#[path]`, and evaluates
/// `cfg`. If the specification has errors, it prints them all and exits, which fails the build.
pub fn build() {
    if let Err(error) = try_build() {
        eprintln!("{error}");
        process::exit(1);
    }
}

/// Why a package could not be woven.
#[derive(Debug, thiserror::Error)]
pub enum BuildError {
    /// The rendered diagnostics.
    #[error("{}", .0.join("\n\n"))]
    Specification(Vec<String>),
    /// The call was not made by Cargo.
    #[error("error: `ag_codegen::build()` must be called from a build script")]
    NotABuildScript,
    /// The package's crates are not known.
    #[error("error: cannot read Cargo.toml: {0}")]
    Manifest(#[from] cargo_toml::Error),
    /// The output could not be written.
    #[error("error: cannot write the woven code: {0}")]
    Output(#[from] io::Error),
}

/// One crate of a package.
pub struct Target {
    krate: Crate,
    root: PathBuf,
    /// The values of `cfg(test)` that it is compiled with.
    tests: &'static [bool],
}

impl Target {
    /// A library with its root file at `root`.
    pub fn library(name: &str, root: impl Into<PathBuf>) -> Self {
        Self {
            krate: Crate { name: name.replace('-', "_"), is_binary: false },
            root: root.into(),
            tests: &[false, true],
        }
    }

    /// `cfg` as it is for each time that the crate is compiled.
    fn configurations(&self, cfg: Cfg<'_>) -> impl Iterator<Item = impl Fn(&str, Option<&str>) -> bool> {
        self.tests.iter().map(move |&is_test| {
            move |name: &str, value: Option<&str>| if name == "test" { is_test } else { cfg(name, value) }
        })
    }
}

/// The result of weaving a package.
#[derive(Default)]
pub struct Woven {
    /// The text of each generated file, by name.
    pub outputs: BTreeMap<String, String>,
    /// Every file that was read.
    pub inputs: BTreeSet<PathBuf>,
}

fn try_build() -> Result<(), BuildError> {
    let folder = site::folder().ok_or(BuildError::NotABuildScript)?;
    let cfg = |name: &str, value: Option<&str>| {
        let values = env::var(format!("CARGO_CFG_{}", name.to_uppercase()));
        values.is_ok_and(|values| value.is_none_or(|value| values.split(',').any(|set| set == value)))
    };
    // Cargo runs a build script in its package's folder.
    let Woven { outputs, inputs } = weave_from(&targets(Path::new(""), &cfg)?, &files::read_from_disk, &cfg)?;

    // Cargo finds new crates in these folders. It would rerun for ever if told of one that is not there.
    let watched = ["Cargo.toml", "src/bin", "tests", "examples", "benches"].map(Path::new);
    for path in inputs.iter().map(PathBuf::as_path).chain(watched).filter(|path| path.exists()) {
        println!("cargo::rerun-if-changed={}", path.display());
    }
    fs::create_dir_all(&folder)?;
    for old in fs::read_dir(&folder)? {
        let old = old?;
        if !outputs.contains_key(&*old.file_name().to_string_lossy()) {
            fs::remove_file(old.path())?;
        }
    }
    for (name, text) in outputs {
        fs::write(folder.join(name), text)?;
    }
    Ok(())
}

/// The crates of the package in `folder`.
fn targets(folder: &Path, cfg: Cfg<'_>) -> Result<Vec<Target>, cargo_toml::Error> {
    let manifest = Manifest::from_path(env::current_dir()?.join(folder).join("Cargo.toml"))?;
    let target = |product: &Product, is_binary: bool, tests: &'static [bool]| {
        let is_built =
            product.required_features.iter().all(|it| it.contains('/') || cfg("feature", Some(it)));
        let mut target = Target::library(product.name.as_ref()?, folder.join(product.path.as_ref()?));
        (target.krate.is_binary, target.tests) = (is_binary, tests);
        is_built.then_some(target)
    };
    let is_program = |example: &Product| example.crate_type.iter().all(|kind| kind == "bin");
    let libraries = manifest.lib.iter().map(|it| target(it, false, &[false, true]));
    let binaries = manifest.bin.iter().map(|it| target(it, true, &[false, true]));
    let examples = manifest.example.iter().map(|it| target(it, is_program(it), &[false, true]));
    let tests = manifest.test.iter().chain(&manifest.bench).map(|it| target(it, false, &[true]));
    Ok(libraries.chain(binaries).chain(examples).chain(tests).flatten().collect())
}

/// Weaves `targets`, whose files `read` provides.
pub fn weave(
    targets: &[Target],
    read: &dyn Fn(&Path) -> io::Result<Vec<u8>>,
    cfg: Cfg<'_>,
) -> Result<Woven, BuildError> {
    weave_from(targets, &|path, _| read(path), cfg)
}

fn weave_from(targets: &[Target], read: Read<'_>, cfg: Cfg<'_>) -> Result<Woven, BuildError> {
    let mut weaver = Weaver { reader: Reader::new(read), outputs: BTreeMap::new() };
    for target in targets {
        weaver.target(target, cfg);
    }
    let Weaver { reader, outputs } = weaver;
    let (inputs, report) = (reader.files.paths(), reader.report());
    if report.errors.is_empty() {
        return Ok(Woven { outputs, inputs });
    }
    let errors = report.errors.iter().map(|error| error.render(&report.sources));
    let count = (report.omitted > 0).then(|| format!("error: {}", report.count_of_errors()));
    Err(BuildError::Specification(errors.chain(count).collect()))
}

struct Weaver<'r> {
    reader: Reader<'r>,
    outputs: BTreeMap<String, String>,
}

impl Weaver<'_> {
    /// A build script runs once for a crate and its unit tests, so it weaves both where they differ.
    fn target(&mut self, target: &Target, cfg: Cfg<'_>) {
        // By output file, the items that were last woven, and the code for each value of `cfg(test)`.
        let mut variants = BTreeMap::<String, (Vec<_>, Vec<String>)>::new();
        let asks_for_test = Cell::new(true);
        for cfg in target.configurations(cfg) {
            // A crate that never mentions `test` is the same with it.
            if !asks_for_test.take() {
                break;
            }
            let cfg = |name: &str, value: Option<&str>| {
                asks_for_test.update(|has| has || name == "test");
                cfg(name, value)
            };
            for grammar in self.reader.grammars(&target.root, &cfg) {
                let position = grammar.files[0].span().start();
                let name = target.krate.file_for_position(self.reader.files.path(grammar.file), position);
                let (last, codes) = variants.entry(name.clone()).or_default();
                let places: Vec<_> = check::items(&grammar.aspects, &cfg)
                    .map(|(file, item)| file.token(item.name.span()))
                    .collect();
                if codes.is_empty() || *last != places {
                    *last = places;
                    codes.extend(self.grammar(&target.krate, &grammar, &cfg));
                }
                let alias = target.krate.file_for_arguments(&grammar.files);
                self.outputs.entry(alias).or_insert_with(|| format!("::core::include!({name:?});\n"));
            }
        }
        for (name, (_, codes)) in variants {
            let text = match &codes[..] {
                [plain, test] => {
                    self.outputs.insert(format!("plain-{name}"), plain.clone());
                    self.outputs.insert(format!("test-{name}"), test.clone());
                    format!(
                        "#[cfg(not(test))] ::core::include!(\"plain-{name}\");\n\
                         #[cfg(test)] ::core::include!(\"test-{name}\");\n"
                    )
                }
                _ => codes.concat(),
            };
            self.outputs.insert(name, text);
        }
    }

    /// The woven code, or `None` after noting errors.
    fn grammar(&mut self, krate: &Crate, grammar: &Grammar, cfg: Cfg<'_>) -> Option<String> {
        let emit = |Checked { model, parser, sources, implemented }: Checked<'_>| {
            let repeated: Vec<_> =
                model.repeated.iter().map(|it| (it.file, it.item.name.span().start())).collect();
            (repeated, emit::emit(&Plan::new(model), parser.as_ref(), sources, &implemented))
        };
        let (repeated, code) = self.reader.check(grammar, cfg, emit)?;
        for (file, position) in repeated {
            self.outputs
                .insert(krate.file_for_position(self.reader.files.path(file), position), String::new());
        }
        Some(code)
    }
}
