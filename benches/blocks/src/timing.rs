//! Times rounds, and reads how much memory is in use.

use std::error::Error;
use std::fs;
use std::hint::black_box;
use std::time::{Duration, Instant};

/// At least the first, and up to the second while `BUDGET` lasts.
const ROUNDS: (usize, usize) = (5, 1001);
const BUDGET: Duration = Duration::from_secs(1);

/// A result with any error.
pub type Fallible<T> = Result<T, Box<dyn Error>>;

pub(crate) fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    (black_box(work()), start.elapsed())
}

pub(crate) fn median(round: impl Fn() -> Fallible<(i64, Duration)>) -> Fallible<(i64, Duration)> {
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

/// Resident memory in bytes, apart from the program's own code. Only Linux has this file.
pub(crate) fn resident() -> Fallible<f64> {
    let usage = fs::read_to_string("/proc/self/smaps_rollup")?;
    let line =
        usage.lines().find_map(|line| line.strip_prefix("Anonymous:")).ok_or("no figure for memory")?;
    Ok(line.trim_end_matches("kB").trim().parse::<f64>()? * 1024.0)
}
