//! The workloads give the right checksums, also on programs of extreme shape.

use blocks::plain::program::Built;
use blocks::plain::workload::Workload;

const MILLION: usize = 1_000_000;

/// Expects the checksums of `repmin`, `check`, `live` and `calls`, on a stack of 2 MB.
fn check(
    text: String,
    expected: [i64; 4],
    evaluate: fn(Workload, &Built) -> Result<i64, ag_runtime::EvalError>,
) {
    let work = move || {
        let built = Built::new(&blocks::words::read(&text).unwrap());
        Workload::ALL.map(|(_, workload)| evaluate(workload, &built).unwrap())
    };
    assert_eq!(
        std::thread::Builder::new().stack_size(2 << 20).spawn(work).unwrap().join().unwrap(),
        expected
    );
}

/// The sample is from `generate.py --procs 12 --stmts 60 --seed 5`, and its checksums from `expected.py`.
fn expected(workload: &str) -> i64 {
    let line = include_str!("sample.expected").lines().find_map(|line| line.strip_prefix(workload)).unwrap();
    line.trim().parse().unwrap()
}

#[test]
fn both_modes_agree_with_the_reference() {
    let text = include_str!("sample.txt");
    let expected = Workload::ALL.map(|(name, _)| expected(name));
    check(text.into(), expected, Workload::on_demand);
    check(text.into(), expected, Workload::scheduled);
}

#[test]
fn regions_change_no_checksum_on_any_number_of_threads() {
    use blocks::regions::{program::Built, workload::Workload};

    let words = blocks::words::read(include_str!("sample.txt")).unwrap();
    for (name, workload) in Workload::ALL {
        let on_threads = |threads| workload.on_threads(&mut Built::new(&words), threads);
        let found = [
            workload.on_demand(&Built::new(&words)),
            workload.scheduled(&Built::new(&words)),
            on_threads(1),
            on_threads(3),
        ];
        assert_eq!(found.map(Result::unwrap), [expected(name); 4], "{name}");
    }
}

#[test]
fn edits_give_what_they_give_without_regions() {
    use blocks::{plain, regions};

    let words = blocks::words::read(include_str!("sample.txt")).unwrap();
    for ((name, tracked), (_, flushed)) in
        regions::edits::Edits::ALL.into_iter().zip(plain::edits::Edits::ALL)
    {
        let mut built = regions::program::Built::new(&words);
        tracked.warm(&built).unwrap();
        let checksum = tracked.run(&mut built).unwrap();
        assert_eq!(checksum, flushed.run(&mut Built::new(&words)).unwrap(), "{name}");
        assert!(name != "edit" || checksum == expected(name));
    }
}

#[test]
fn an_expression_a_million_deep_is_evaluated() {
    let (operators, operands) = ("add ".repeat(MILLION), "use 1 num 5 ".repeat(MILLION / 2));
    let text = format!(
        "program 2 1 decl 0 0 0 decl 1 0 20 proc 0 block 0 1 assign use 0 {operators} num 3 {operands}"
    );
    // The block and the assignment each have 15 globals and one more variable live.
    check(text, [MILLION as i64, 0, 32, 0], Workload::on_demand);
}

#[test]
fn a_loop_of_a_million_statements_is_evaluated() {
    let body = "assign use 0 num 4 ".repeat(MILLION);
    let text =
        format!("program 2 1 decl 0 0 0 decl 1 1 20 proc 0 block 0 1 while use 1 block 0 {MILLION} {body}");
    // The condition's variable is live everywhere, and the assigned global only outside the body.
    check(text, [0, 0, 16 * (MILLION as i64 + 1) + 2 * 17, 0], Workload::on_demand);
}
