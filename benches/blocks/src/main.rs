//! `blocks [--scheduled] FILE WORKLOAD...` prints `NAME CHECKSUM MILLISECONDS` for each workload.
#![forbid(unsafe_code)]

use std::error::Error;
use std::hint::black_box;
use std::process::ExitCode;
use std::time::{Duration, Instant};
use std::{env, fs};

use ag_runtime::{EvalError, Id, New};
use blocks::ast::{ASTNode, Program};
use blocks::program::{self, Built, Word};
use blocks::workload::Workload;

const USAGE: &str = "usage: blocks [--scheduled] FILE WORKLOAD...\nworkloads: repmin check live calls build walk copy equals bytes\nthe first four also with a number of threads, as in check2";
/// At least the first, and up to the second while `BUDGET` lasts.
const ROUNDS: (usize, usize) = (5, 1001);
const BUDGET: Duration = Duration::from_secs(1);

type Fallible<T> = Result<T, Box<dyn Error>>;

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
    let (flags, args): (Vec<String>, Vec<String>) = env::args().skip(1).partition(|arg| arg == "--scheduled");
    let evaluate = if flags.is_empty() { Workload::on_demand } else { Workload::scheduled };
    let share = if flags.is_empty() { Workload::on_threads } else { Workload::scheduled_on_threads };
    let (path, names) = args.split_first().filter(|(_, names)| !names.is_empty()).ok_or(USAGE)?;
    let text = fs::read_to_string(path).map_err(|error| format!("{path}: {error}"))?;
    let words = program::words(&text).map_err(|error| format!("{path}: {error}"))?;
    // Memory goes first: later trees reuse pages that are resident already.
    let memory = names.iter().any(|name| name == "bytes").then(|| bytes(&words, evaluate)).transpose()?;
    for name in names {
        let (checksum, time) = match name.as_str() {
            "bytes" if let Some((bare, cached)) = memory => {
                println!("bytes {bare:.1} {cached:.1}");
                continue;
            }
            "build" => median(|| {
                let (built, time) = timed(|| Built::new(&words));
                Ok((nodes(&built), time))
            })?,
            "copy" => median(|| {
                let Built { mut tree, root } = Built::new(&words);
                let (copy, time) = timed(|| New::copy_of(&tree[root]));
                let root = tree.add_root(copy);
                Ok((nodes(&Built { tree, root }), time))
            })?,
            "equals" => median(|| {
                let mut built = Built::new(&words);
                let copy: Id<Program> = built.tree.add_root(New::copy_of(&built.tree[built.root]));
                let (is_equal, time) = timed(|| built.tree[built.root].structural_eq(&built.tree[copy]));
                Ok((if is_equal { nodes(&built) } else { -1 }, time))
            })?,
            "walk" => cold(&words, |built| Ok(nodes(built)))?,
            _ => {
                let stem = name.trim_end_matches(|it: char| it.is_ascii_digit());
                let known = Workload::ALL.into_iter().find(|(known, _)| *known == stem);
                let (_, workload) = known.ok_or_else(|| format!("no workload `{name}`\n{USAGE}"))?;
                cold(&words, |built| match name[stem.len()..].parse() {
                    Ok(threads) => Ok(share(workload, built, threads)?),
                    Err(_) => Ok(evaluate(workload, built)?),
                })?
            }
        };
        println!("{name} {checksum} {:.3}", time.as_secs_f64() * 1000.0);
    }
    Ok(())
}

fn nodes(Built { tree, root }: &Built) -> i64 {
    1 + tree[*root].descendants::<ASTNode>().count() as i64
}

/// Times `work` on a newly built tree each round.
fn cold(words: &[Word], work: impl Fn(&mut Built) -> Fallible<i64>) -> Fallible<(i64, Duration)> {
    median(|| {
        let mut built = Built::new(words);
        let (checksum, time) = timed(|| work(black_box(&mut built)));
        Ok((checksum?, time))
    })
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    (black_box(work()), start.elapsed())
}

fn median(round: impl Fn() -> Fallible<(i64, Duration)>) -> Fallible<(i64, Duration)> {
    let (start, mut rounds) = (Instant::now(), Vec::new());
    while rounds.len() < ROUNDS.0 || rounds.len() < ROUNDS.1 && start.elapsed() < BUDGET {
        rounds.push(round()?);
    }
    rounds.sort();
    if rounds[0].0 != rounds[rounds.len() - 1].0 {
        return Err("the rounds disagree".into());
    }
    Ok(rounds[rounds.len() / 2])
}

/// The growth of resident memory for each node: with the bare tree, and after `check` and `live`.
fn bytes(words: &[Word], evaluate: fn(Workload, &Built) -> Result<i64, EvalError>) -> Fallible<(f64, f64)> {
    let before = resident()?;
    let built = Built::new(words);
    let bare = resident()?;
    evaluate(Workload::Check, &built)?;
    evaluate(Workload::Live, &built)?;
    let (cached, nodes) = (resident()?, nodes(&built) as f64);
    Ok(((bare - before) / nodes, (cached - before) / nodes))
}

/// Resident memory in bytes, apart from the program's own code. Only Linux has this file.
fn resident() -> Fallible<f64> {
    let usage = fs::read_to_string("/proc/self/smaps_rollup")?;
    let line =
        usage.lines().find_map(|line| line.strip_prefix("Anonymous:")).ok_or("no figure for memory")?;
    Ok(line.trim_end_matches("kB").trim().parse::<f64>()? * 1024.0)
}
