//! Times a cold debug build of a large specification, and a check after one edit.

use std::num::NonZero;
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use crate::package::{self, Package};
use crate::{Result, aspects, placeholders, rows};

#[derive(clap::Args)]
pub struct Options {
    corpus: PathBuf,
    #[arg(default_value_t = 2000)]
    attributes: usize,
    /// A shell command that builds the peer from clean
    #[arg(long)]
    peer: Option<String>,
    /// Each time is the median of this many
    #[arg(long, default_value = "3")]
    runs: NonZero<usize>,
}

pub fn run(options: &Options) -> Result {
    let grammar = rows::read(&options.corpus, rows::JAVA_8)?;
    let (package, ast) = (Package::new("build-time")?, placeholders::module(&grammar));
    let generated = aspects::generate(grammar.classes, options.attributes);
    let write_aspect = |number: usize, extra: &str| {
        let items = &generated.aspects[number];
        let block = format!("ag_runtime::aspect! {{\naspect part{number};\n{items}{extra}}}\n");
        package.write(&format!("src/part{number}.rs"), &format!("use crate::ast::*;\n\n{block}"))
    };
    let edit = |value: usize| write_aspect(0, &format!("syn Program.edited() -> usize = {value};\n"));
    let modules: String = (0..aspects::FILES).map(|number| format!("mod part{number};\n")).collect();
    package.write("src/main.rs", &format!("{ast}{modules}{}", generated.main))?;
    (1..aspects::FILES).try_for_each(|number| write_aspect(number, ""))?;
    edit(0)?;
    println!("{}", generated.summary);

    // This builds the dependencies.
    package.cargo("run")?;
    let (mut builds, mut checks, mut peers) = (Vec::new(), Vec::new(), Vec::new());
    for run in 1..=options.runs.get() {
        package.cargo("clean --package build-time")?;
        builds.push(seconds(|| package.cargo("build"))?);
        package.cargo("check")?;
        edit(run)?;
        checks.push(seconds(|| package.cargo("check"))?);
        if let Some(peer) = &options.peer {
            peers.push(seconds(|| package::succeed(Command::new("sh").args(["-c", peer])))?);
        }
    }
    let peer = options.peer.is_some().then(|| median(peers));
    for (name, time) in [("cold build", median(builds)), ("check after an edit", median(checks))] {
        let ratio = peer.map(|peer| format!(", {:.2} times the peer's build of {peer:.1} s", time / peer));
        println!("{name}: {time:.1} s{}", ratio.unwrap_or_default());
    }
    Ok(())
}

fn seconds(work: impl FnOnce() -> Result) -> Result<f64> {
    let start = Instant::now();
    work().map(|()| start.elapsed().as_secs_f64())
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}
