//! What evaluation tells a `tracing` subscriber.

use crate::ast::*;
use crate::net::ring;
use crate::subscriber::lines;

ag_runtime::aspect! {
    aspect events;

    lazy syn Net.answer() -> u32 = 42;
    syn Net.climbing() -> u32 circular [0] = (self.climbing() + 1).min(3);
    lazy syn Net.knot() -> u32 = Net::knot(self);
    syn Net.descend(levels: u32) -> u32 = if levels == 0 { 0 } else { self.descend(levels - 1) + 1 };
}

#[track_caller]
fn assert_has(lines: &[String], start: &str) {
    assert!(
        lines.iter().any(|line| line.starts_with(start)),
        "no `{start}` in {:#?}",
        &lines[..lines.len().min(20)]
    );
}

#[test]
fn a_cache_miss_is_traced_and_a_hit_is_not() {
    let (tree, root) = ring(1);
    assert_eq!(
        lines(|| tree[root].answer()),
        [r#"TRACE message=equation runs attribute="Net.answer" node=Net"#]
    );
    assert!(lines(|| tree[root].answer()).is_empty());
}

#[test]
fn an_iteration_tells_how_long_it_took() {
    let (tree, root) = ring(1);
    assert_has(&lines(|| tree[root].climbing()), "DEBUG message=fixed point iterated sweeps=3 reruns=3");
}

#[test]
fn a_fault_is_told_with_its_message() {
    let (tree, root) = ring(1);
    assert_has(
        &lines(|| tree.eval(root, Net::knot)),
        "DEBUG message=evaluation failed error=dependency cycle",
    );
}

#[test]
fn a_growing_stack_and_a_change_of_caching_are_told() {
    let (tree, root) = ring(1);
    let lines = lines(|| tree[root].descend(100_000));
    assert_has(&lines, "DEBUG message=stack grows");
    assert_has(&lines, r#"DEBUG message=read often, so cached from now on attribute="Net.descend""#);
}

#[test]
fn eval_all_runs_in_a_span() {
    let (tree, root) = ring(1);
    assert_eq!(lines(|| tree.eval_all(root, [attr::answer]))[0], "span eval_all");
}
