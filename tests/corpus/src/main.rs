//! Compiles public grammars, which are kept outside the repository, in packages under `target/corpus`.

mod aspects;
mod build_time;
mod grammar;
mod package;
mod placeholders;
mod rows;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

use crate::grammar::Grammar;
use crate::package::Package;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Parser)]
enum Command {
    /// Checks the counts of every grammar in the corpus, and lints its generated code
    Check { corpus: PathBuf },
    /// Lints the generated code of any one grammar
    Lint {
        #[arg(required = true)]
        files: Vec<PathBuf>,
    },
    /// Times the build of ExtendJ's Java 8 grammar with generated attributes
    BuildTime(build_time::Options),
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Check { corpus } => rows::check(&corpus).and_then(|grammars| lint("all", &grammars)),
        Command::Lint { files } => Grammar::read(files).and_then(|it| lint("one", &[("grammar", it)])),
        Command::BuildTime(options) => build_time::run(&options),
    };
    result.inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

/// Each grammar is a crate of its own, so that Cargo checks them side by side.
fn lint(package: &str, grammars: &[(&str, Grammar)]) -> Result {
    let package = Package::new(package)?;
    for (name, grammar) in grammars {
        let text = placeholders::module(grammar) + "fn main() {}\n";
        package.write(&format!("src/bin/{name}.rs"), &text)?;
    }
    package.cargo("clippy --keep-going -- -D warnings")
}
