//! The command line of `while-lang`.
#![forbid(unsafe_code)]

use std::error::Error;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, ValueEnum};
use while_lang::ast::Program;
use while_lang::report::{json, svg, tables};
use while_lang::source::{Diagnostic, Source};
use while_lang::syntax::parse;

/// One missing block makes every later label wrong, so a longer list would say no more.
const MOST_ERRORS: usize = 20;

/// Analyses and formats programs in the WHILE language.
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
    },
    /// Print the program in a standard layout, without its comments
    Fmt {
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
    let (Command::Analyze { file, .. } | Command::Fmt { file }) = command;
    let source = Source::read(file)?;
    let (tree, root) = parse(source.text()).map_err(|error| source.render(&error))?;
    let errors = tree.eval(root, |program| program.errors())?;
    if !errors.is_empty() {
        return Err(list(&source, errors).into());
    }
    match tree.eval(root, |program| print(command, program))? {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(format!("cannot write the output: {error}").into())
        }
        _ => Ok(()),
    }
}

fn print(command: &Command, program: &Program) -> io::Result<()> {
    let out = &mut BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match command {
        Command::Analyze { format: Format::Text, .. } => tables::write(program, out),
        Command::Analyze { format: Format::Json, .. } => json::write(program, out),
        Command::Analyze { format: Format::Svg, .. } => svg::write(program, out),
        Command::Fmt { .. } => out.write_all(String::from(program.pretty()).as_bytes()),
    }?;
    out.flush()
}

fn list(source: &Source, errors: &[Diagnostic]) -> String {
    let mut lines: Vec<String> = errors.iter().take(MOST_ERRORS).map(|error| source.render(error)).collect();
    if errors.len() > MOST_ERRORS {
        lines.push(format!("{}: and {} more", source.name(), errors.len() - MOST_ERRORS));
    }
    lines.join("\n")
}
