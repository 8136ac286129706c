//! `cargo ag`: each subcommand has a module of its name.
#![forbid(unsafe_code)]

mod check;
mod json;
mod output;
mod packages;

use std::env;
use std::process::ExitCode;

use clap::Parser;

/// Works with the grammars and aspects of the ag attribute-grammar framework
#[derive(Parser)]
#[command(name = "cargo-ag", bin_name = "cargo ag", version)]
enum Command {
    Check(check::Check),
}

fn main() -> ExitCode {
    // Cargo passes the name that it was given for this program as the first argument.
    let arguments = env::args_os().enumerate().filter(|(at, argument)| *at != 1 || argument != "ag");
    match Command::parse_from(arguments.map(|(_, argument)| argument)) {
        Command::Check(check) => check.run(),
    }
}
