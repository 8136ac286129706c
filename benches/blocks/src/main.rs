//! `blocks [--scheduled] [--regions] FILE WORKLOAD...` prints `NAME CHECKSUM MILLISECONDS` for each workload.
#![forbid(unsafe_code)]

use std::process::ExitCode;
use std::{env, fs};

use blocks::timing::Fallible;
use blocks::{plain, regions, words};

const USAGE: &str = "usage: blocks [--scheduled] [--regions] FILE WORKLOAD...
workloads: repmin check live calls build walk copy equals bytes
the first four also with a number of threads, as in check2
always with regions: edit edit-global edit-insert edit-cycle";

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Fallible<()> {
    let (flags, args): (Vec<String>, Vec<String>) =
        env::args().skip(1).partition(|arg| arg == "--scheduled" || arg == "--regions");
    let [is_scheduled, has_regions] =
        ["--scheduled", "--regions"].map(|flag| flags.iter().any(|it| it == flag));
    let (path, names) = args.split_first().filter(|(_, names)| !names.is_empty()).ok_or(USAGE)?;
    let text = fs::read_to_string(path).map_err(|error| format!("{path}: {error}"))?;
    let words = words::read(&text).map_err(|error| format!("{path}: {error}"))?;
    // Memory goes first: later trees reuse pages that are resident already.
    let bytes = if has_regions { regions::measure::bytes } else { plain::measure::bytes };
    let memory = names.iter().any(|name| name == "bytes").then(|| bytes(&words, is_scheduled)).transpose()?;
    for name in names {
        if let Some((bare, cached)) = memory.filter(|_| name == "bytes") {
            println!("bytes {bare:.1} {cached:.1}");
            continue;
        }
        let is_tracked = has_regions || name.starts_with("edit");
        let measure = if is_tracked { regions::measure::measure } else { plain::measure::measure };
        let measured = measure(&words, name, is_scheduled);
        let (checksum, time) = measured.ok_or_else(|| format!("no workload `{name}`\n{USAGE}"))??;
        println!("{name} {checksum} {:.3}", time.as_secs_f64() * 1000.0);
    }
    Ok(())
}
