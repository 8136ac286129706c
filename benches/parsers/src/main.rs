//! Times text to typed tree. The arguments are sizes of text in bytes.

mod json;
mod while_;

use std::hint::black_box;
use std::time::{Duration, Instant};

use ag_runtime::Source;

const ROUNDS: usize = 15;
/// Small texts are so many that together they have this size, so that no branch predictor learns them.
const LEAST_BYTES: usize = 2_000_000;

trait Language {
    type Ours;
    type Theirs: PartialEq;

    fn ag(source: &Source) -> Self::Ours;
    fn pest(text: &str) -> Self::Theirs;
    fn lalrpop(text: &str) -> Self::Theirs;
    fn convert(tree: &Self::Ours) -> Self::Theirs;
    fn generate(bytes: usize, random: &mut fastrand::Rng) -> String;
}

fn main() {
    let given = Vec::from_iter(std::env::args().skip(1).map(|size| size.parse().expect("a size is a number")));
    println!("| Language | Bytes | ag, MB/s | pest | LALRPOP | Times pest | Times LALRPOP | The same with dropping |");
    println!("|---|---|---|---|---|---|---|---|");
    let sizes = if given.is_empty() { vec![1_000, 100_000, 1_000_000, 10_000_000] } else { given };
    sizes.iter().for_each(|&bytes| compare::<json::Json>("JSON", bytes));
    sizes.iter().for_each(|&bytes| compare::<while_::While>("WHILE", bytes));
}

fn compare<L: Language>(name: &str, bytes: usize) {
    let random = &mut fastrand::Rng::with_seed(1);
    let sources = Vec::from_iter((0..LEAST_BYTES.div_ceil(bytes)).map(|_| Source::from(L::generate(bytes, random))));
    for source in &sources {
        let ours = L::convert(&L::ag(source));
        assert!(ours == L::pest(source.text()) && ours == L::lalrpop(source.text()), "the trees differ");
    }
    let rounds = Vec::from_iter((0..ROUNDS).map(|_| {
        [time(&sources, L::ag), time(&sources, |it| L::pest(it.text())), time(&sources, |it| L::lalrpop(it.text()))]
    }));
    let median = |parser: usize, measure: usize| {
        let mut all = Vec::from_iter(rounds.iter().map(|round| round[parser][measure]));
        all.select_nth_unstable(ROUNDS / 2).1.as_secs_f64()
    };
    let megabytes = sources.iter().map(|source| source.text().len()).sum::<usize>() as f64 / 1e6;
    let [ag, pest, lalrpop] = [0, 1, 2].map(|parser| megabytes / median(parser, 0));
    let whole = [1, 2].map(|parser| median(parser, 1) / median(0, 1));
    println!(
        "| {name} | {bytes} | {ag:.0} | {pest:.0} | {lalrpop:.0} | {:.1} | {:.2} | {:.1}, {:.2} |",
        ag / pest,
        ag / lalrpop,
        whole[0],
        whole[1]
    );
}

/// How long it takes to parse all, and to do that and drop each tree.
fn time<T>(sources: &[Source], parse: impl Fn(&Source) -> T) -> [Duration; 2] {
    let (mut parsing, start) = (Duration::ZERO, Instant::now());
    for source in sources {
        let before = Instant::now();
        let tree = black_box(parse(source));
        parsing += before.elapsed();
        drop(tree);
    }
    // glibc puts off some of the work of freeing until the next large allocation, which would be the next parser's.
    drop(black_box(Vec::<u8>::with_capacity(1 << 16)));
    [parsing, start.elapsed()]
}
