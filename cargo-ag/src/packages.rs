//! Asks Cargo which packages a command is about, and rustc what they are compiled with.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;
use std::{env, io};

use cargo_metadata::MetadataCommand;

/// The options with which Cargo chooses packages and features.
#[derive(clap::Args)]
#[command(about = None, next_help_heading = "Packages and features")]
pub struct Selection {
    /// Start from this Cargo.toml, not from the current folder
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    /// Take every member of the workspace
    #[arg(long)]
    workspace: bool,
    /// Enable these features, separated by commas or spaces
    #[arg(long, short = 'F')]
    features: Vec<String>,
    /// Enable every feature
    #[arg(long)]
    all_features: bool,
    /// Do not enable the feature `default`
    #[arg(long)]
    no_default_features: bool,
}

pub struct Package {
    pub name: String,
    /// Relative if it is in the current folder, so that the paths in messages are short.
    pub folder: PathBuf,
    /// Those that are enabled.
    pub features: BTreeSet<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// What Cargo or rustc said.
    #[error("{}", .0.trim().trim_start_matches("error: "))]
    Refused(String),
    #[error("cannot ask Cargo for the package: {0}")]
    Cargo(cargo_metadata::Error),
    #[error("cannot ask rustc for the host's `cfg`: {0}")]
    Rustc(io::Error),
    #[error("no selected package has the feature `{0}`")]
    UnknownFeature(String),
}

impl Selection {
    /// The packages that `cargo build` would build. No dependency is resolved or fetched.
    pub fn packages(&self) -> Result<Vec<Package>, Error> {
        let mut command = MetadataCommand::new();
        command.no_deps().other_options(["--color=never".to_owned()]);
        if let Some(path) = &self.manifest_path {
            command.manifest_path(path);
        }
        let metadata = command.exec().map_err(|error| match error {
            cargo_metadata::Error::CargoMetadata { stderr } => Error::Refused(stderr),
            error => Error::Cargo(error),
        })?;
        let packages = if self.workspace {
            metadata.workspace_packages()
        } else {
            metadata.workspace_default_packages()
        };
        if let Some(unknown) = self.requested().find(|it| !packages.iter().any(|package| offers(package, it)))
        {
            return Err(Error::UnknownFeature(unknown.into()));
        }
        let here = env::current_dir().unwrap_or_default();
        let package = |package: &cargo_metadata::Package| {
            let folder = package.manifest_path.as_std_path().parent().expect("a manifest is in a folder");
            let folder = folder.strip_prefix(&here).unwrap_or(folder).to_owned();
            Package { name: package.name.to_string(), folder, features: self.enabled(package) }
        };
        Ok(packages.into_iter().map(package).collect())
    }

    fn requested(&self) -> impl Iterator<Item = &str> {
        self.features.iter().flat_map(|list| list.split([',', ' '])).filter(|feature| !feature.is_empty())
    }

    fn enabled(&self, package: &cargo_metadata::Package) -> BTreeSet<String> {
        if self.all_features {
            return package.features.keys().cloned().collect();
        }
        let default = (!self.no_default_features).then_some("default");
        let mut waiting: Vec<_> =
            self.requested().map(|it| unqualified(package, it)).chain(default).collect();
        let mut enabled = BTreeSet::new();
        while let Some(value) = waiting.pop() {
            // `dependency/feature` enables an optional dependency, and so the feature of that name.
            let name = match value.split_once('/') {
                Some((name, _)) if dependencies(package, name).any(|it| it.optional) => name,
                _ => value,
            };
            if let Some(implied) = package.features.get(name)
                && enabled.insert(name.to_owned())
            {
                waiting.extend(implied.iter().map(String::as_str));
            }
        }
        enabled
    }
}

/// Whether `feature` is one of `package`, or of a dependency of it.
fn offers(package: &cargo_metadata::Package, feature: &str) -> bool {
    let feature = unqualified(package, feature);
    match feature.split_once('/') {
        Some((name, _)) => dependencies(package, name.trim_end_matches('?')).next().is_some(),
        None => package.features.contains_key(feature),
    }
}

/// `feature` without the name of `package` in front.
fn unqualified<'f>(package: &cargo_metadata::Package, feature: &'f str) -> &'f str {
    feature.split_once('/').filter(|(name, _)| *name == package.name.as_str()).map_or(feature, |(_, own)| own)
}

fn dependencies<'p>(
    package: &'p cargo_metadata::Package,
    name: &str,
) -> impl Iterator<Item = &'p cargo_metadata::Dependency> {
    package.dependencies.iter().filter(move |it| it.rename.as_ref().unwrap_or(&it.name) == name)
}

/// The lines of `rustc --print cfg`.
pub struct HostCfg(BTreeSet<String>);

impl HostCfg {
    /// Like Cargo, it heeds `RUSTC` and `RUSTFLAGS`.
    pub fn query() -> Result<Self, Error> {
        let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
        rustc.args(env::var("RUSTFLAGS").unwrap_or_default().split_whitespace()).args(["--print", "cfg"]);
        let output = rustc.output().map_err(Error::Rustc)?;
        if !output.status.success() {
            return Err(Error::Refused(String::from_utf8_lossy(&output.stderr).into()));
        }
        Ok(Self(String::from_utf8_lossy(&output.stdout).lines().map(String::from).collect()))
    }

    pub fn has(&self, name: &str, value: Option<&str>) -> bool {
        self.0.contains(&value.map_or_else(|| name.to_owned(), |value| format!("{name}=\"{value}\"")))
    }
}
