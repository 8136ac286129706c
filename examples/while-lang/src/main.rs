//! The command line of `while-lang`.
#![forbid(unsafe_code)]

use std::error::Error;
use std::io::{self, BufWriter, ErrorKind, Read, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use ag_runtime::{Diagnostic, Source, Symbol};
use clap::{Parser, ValueEnum};
use while_lang::analyses;
use while_lang::ast::Program;
use while_lang::interpreter::{self, Failure};
use while_lang::optimize::optimize;
use while_lang::report::{json, svg, tables};
use while_lang::syntax::{is_name, parse};

/// One missing block makes every later label wrong, so a longer list would say no more.
const MOST_ERRORS: usize = 20;

/// Analyses, formats, runs and optimises programs in the WHILE language.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Print the flow graph, available expressions, reaching definitions, very busy expressions and live
    /// variables
    Analyze {
        /// The program, or - for standard input
        file: PathBuf,
        /// How to print the results
        #[arg(long, value_enum, default_value_t = Format::Text)]
        format: Format,
        /// How many threads solve the analyses
        #[arg(long, short, value_name = "N", default_value = "1")]
        jobs: NonZeroUsize,
    },
    /// Print the program in a standard layout, without its comments
    Fmt {
        /// The program, or - for standard input
        file: PathBuf,
    },
    /// Run the program, and print the final value of each variable
    Run {
        /// The program, or - for standard input
        file: PathBuf,
        /// Initial values, such as x=3 or y=-1; other variables start at 0
        #[arg(value_name = "NAME=VALUE", value_parser = binding)]
        initial: Vec<(Symbol, i64)>,
        /// The most assignments, skips and tests to run
        #[arg(long, value_name = "N", default_value_t = 100_000_000)]
        steps: u64,
    },
    /// Print the program with constants folded, and without dead branches and dead assignments
    Optimize {
        /// The program, or - for standard input
        file: PathBuf,
    },
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// Tables
    Text,
    /// One JSON object
    Json,
    /// A picture of the flow graph, with the facts on it
    Svg,
}

fn main() -> ExitCode {
    match run(&Command::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            // If standard error is closed too, the status is all that we can give.
            _ = writeln!(io::stderr(), "{error}");
            ExitCode::FAILURE
        }
    }
}

fn run(command: &Command) -> Result<(), Box<dyn Error>> {
    let (Command::Analyze { file, .. }
    | Command::Fmt { file }
    | Command::Run { file, .. }
    | Command::Optimize { file }) = command;
    let source = read(file).map_err(|cause| format!("{}: cannot read the file: {cause}", file.display()))?;
    let (mut tree, root) = parse(&source).map_err(|errors| list(&source, &errors))?;
    let errors = tree.eval(root, |program| program.errors())?;
    if !errors.is_empty() {
        return Err(list(&source, errors).into());
    }
    match command {
        Command::Optimize { .. } => _ = optimize(&mut tree, root)?,
        Command::Analyze { jobs, .. } => analyses::solve(&mut tree, root, jobs.get())?,
        _ => {}
    }
    match tree.eval(root, |program| print(command, &source, program))?? {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(format!("cannot write the output: {error}").into())
        }
        _ => Ok(()),
    }
}

fn read(file: &Path) -> io::Result<Source> {
    if file != "-" {
        return Source::read(file);
    }
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes).map(|_| Source::new("<stdin>", bytes))
}

/// The outer error is the program's, and the inner one is that of standard output.
fn print(command: &Command, source: &Source, program: &Program) -> Result<io::Result<()>, String> {
    let out = &mut BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let written = match command {
        Command::Analyze { format: Format::Text, .. } => tables::write(program, out),
        Command::Analyze { format: Format::Json, .. } => json::write(program, out),
        Command::Analyze { format: Format::Svg, .. } => svg::write(program, out),
        Command::Fmt { .. } | Command::Optimize { .. } => {
            out.write_all(String::from(program.pretty()).as_bytes())
        }
        Command::Run { initial, steps, .. } => interpreter::run(program, initial, *steps)
            .map_err(|failure| explain(source, failure))?
            .iter()
            .try_for_each(|(name, value)| writeln!(out, "{} = {value}", name.as_str())),
    };
    Ok(written.and_then(|()| out.flush()))
}

fn binding(argument: &str) -> Result<(Symbol, i64), String> {
    let (name, value) = argument.split_once('=').ok_or("expected a name, `=` and a number, as in x=3")?;
    if !is_name(name) {
        return Err("expected the name of a variable before `=`".to_owned());
    }
    let wanted = |_| format!("expected a whole number from {} to {} after `=`", i64::MIN, i64::MAX);
    Ok((name.into(), value.parse().map_err(wanted)?))
}

fn explain(source: &Source, failure: Failure) -> String {
    match failure {
        Failure::DivisionByZero { ref span } => Diagnostic::new(span, failure.to_string()).to_string(),
        Failure::OutOfSteps { .. } => format!("{}: {failure}; --steps raises the limit", source.name()),
    }
}

fn list(source: &Source, errors: &[Diagnostic]) -> String {
    let mut lines: Vec<String> = errors.iter().take(MOST_ERRORS).map(Diagnostic::to_string).collect();
    if errors.len() > MOST_ERRORS {
        lines.push(format!("{}: and {} more", source.name(), errors.len() - MOST_ERRORS));
    }
    lines.join("\n")
}
