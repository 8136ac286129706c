//! The workloads give the right checksums, also on programs of extreme shape.

use blocks::program::{self, Built};
use blocks::workload::Workload;

const MILLION: usize = 1_000_000;

/// Expects the checksums of `repmin`, `check`, `live` and `calls`, on a stack of 2 MB.
fn check(
    text: String,
    expected: [i64; 4],
    evaluate: fn(Workload, &Built) -> Result<i64, ag_runtime::EvalError>,
) {
    let work = move || {
        let built = Built::new(&program::words(&text).unwrap());
        Workload::ALL.map(|(_, workload)| evaluate(workload, &built).unwrap())
    };
    assert_eq!(
        std::thread::Builder::new().stack_size(2 << 20).spawn(work).unwrap().join().unwrap(),
        expected
    );
}

#[test]
/// The sample is from `generate.py --procs 12 --stmts 60 --seed 5`, and its checksums from `expected.py`.
fn both_modes_agree_with_the_reference() {
    let text = include_str!("sample.txt");
    let expected = Workload::ALL.map(|(name, _)| {
        let line = include_str!("sample.expected").lines().find_map(|line| line.strip_prefix(name)).unwrap();
        line.trim().parse().unwrap()
    });
    check(text.into(), expected, Workload::on_demand);
    check(text.into(), expected, Workload::scheduled);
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
