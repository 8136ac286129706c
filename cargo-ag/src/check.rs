//! `cargo ag check`.

use std::path::PathBuf;
use std::process::ExitCode;

use ag_codegen::{Checker, Report};

use crate::output::{Format, Message};
use crate::packages::{self, HostCfg, Selection};

/// Check the crate in the current folder, or some grammar files, and generate no code
#[derive(clap::Args)]
pub struct Check {
    /// Check these .ast or .parseq files alone, as one grammar
    #[arg(value_name = "FILE", conflicts_with = "Selection")]
    files: Vec<PathBuf>,
    /// How to print the errors and the summary
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    selection: Selection,
}

/// Why there was nothing to check.
#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    File(#[from] ag_codegen::Unreadable),
    #[error(transparent)]
    Packages(#[from] packages::Error),
    #[error("cannot read the manifest of `{package}`: {cause}")]
    Manifest { package: String, cause: String },
    #[error("no `grammar!` is compiled in {0}; to check grammar files alone, run `cargo ag check FILE...`")]
    NoGrammar(String),
}

impl Check {
    pub fn run(&self) -> ExitCode {
        let report =
            if self.files.is_empty() { self.packages().map_err(|error| vec![error]) } else { self.files() };
        let messages: Vec<_> = match &report {
            Err(errors) => errors.iter().map(|error| Message::Error(error.to_string())).collect(),
            Ok(Report { errors, classes, .. }) if errors.is_empty() => {
                vec![Message::Summary(format!("{classes} classes checked, no errors"))]
            }
            Ok(report) => {
                let errors = report.errors.iter().map(|error| Message::Located(error, &report.sources));
                errors.chain([Message::Error(report.count_of_errors())]).collect()
            }
        };
        self.format.finish(&messages)
    }

    fn files(&self) -> Result<Report, Vec<Error>> {
        let mut checker = Checker::default();
        checker.grammar(&self.files).map_err(|errors| Vec::from_iter(errors.into_iter().map(Error::File)))?;
        Ok(checker.report())
    }

    fn packages(&self) -> Result<Report, Error> {
        let (packages, host, mut checker) =
            (self.selection.packages()?, HostCfg::query()?, Checker::default());
        for package in &packages {
            let cfg = |name: &str, value: Option<&str>| match (name, value) {
                ("feature", Some(feature)) => package.features.contains(feature),
                _ => host.has(name, value),
            };
            checker.package(&package.folder, &cfg).map_err(|cause| Error::Manifest {
                package: package.name.clone(),
                cause: cause.to_string(),
            })?;
        }
        let report = checker.report();
        if report.grammars == 0 && report.errors.is_empty() {
            return Err(Error::NoGrammar(match &packages[..] {
                [package] => format!("the package `{}`", package.name),
                _ => "this workspace".into(),
            }));
        }
        Ok(report)
    }
}
