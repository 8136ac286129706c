//! Each workload from cold, and the costs around it: building, and clearing the caches.
#![allow(missing_docs, reason = "Criterion's macros declare functions")]

use std::process::Command;

use blocks::plain::program::Built;
use blocks::plain::workload::Workload;
use blocks::words::Word;
use criterion::{BatchSize, Criterion, criterion_group, criterion_main};

/// About a hundred thousand nodes.
fn words() -> Vec<Word> {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../generate.py");
    let output = Command::new("python3").args([script, "--procs", "150"]).output().expect("python3 runs");
    blocks::words::read(&String::from_utf8_lossy(&output.stdout)).expect("the generator writes a program")
}

fn cold(criterion: &mut Criterion) {
    let words = words();
    let evaluations =
        [("on demand", Workload::on_demand as fn(_, &_) -> _), ("scheduled", Workload::scheduled)];
    for (mode, evaluate) in evaluations {
        let mut group = criterion.benchmark_group(mode);
        for (name, workload) in Workload::ALL {
            group.bench_function(name, |bencher| {
                bencher.iter_batched_ref(
                    || Built::new(&words),
                    |built| evaluate(workload, built),
                    BatchSize::PerIteration,
                );
            });
        }
    }
}

fn tree(criterion: &mut Criterion) {
    let words = words();
    let checked = || {
        let built = Built::new(&words);
        Workload::Check.on_demand(&built).expect("the specification is sound");
        built
    };
    let mut group = criterion.benchmark_group("tree");
    group.bench_function("build and drop", |bencher| bencher.iter(|| Built::new(&words)));
    group.bench_function("clear after check", |bencher| {
        bencher.iter_batched_ref(checked, |built| built.tree.clear_caches(), BatchSize::PerIteration);
    });
}

criterion_group!(benches, cold, tree);
criterion_main!(benches);
