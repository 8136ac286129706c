//! The worklist algorithm for monotone frameworks, on explicit sets. It uses nothing of the library.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::generator::Sample;

/// What `--format json` should print.
pub fn solve(sample: &Sample) -> Value {
    let block = |label: usize| &sample.blocks[label - 1];
    let count = sample.blocks.len();
    let forwards = Graph { count, edges: sample.flow.iter().copied().collect(), extremes: vec![1] };
    let backwards = Graph {
        count,
        edges: sample.flow.iter().map(|&(a, b)| (b, a)).collect(),
        extremes: sample.finals.clone(),
    };

    let all: BTreeSet<String> = sample.mentions.keys().cloned().collect();
    let unspoilt = |label, exprs: &BTreeSet<String>| -> BTreeSet<String> {
        exprs
            .iter()
            .filter(|&e| block(label).writes.is_none_or(|x| !sample.mentions[e].contains(x)))
            .cloned()
            .collect()
    };
    let variables = sample.blocks.iter().flat_map(|block| block.reads.iter().copied().chain(block.writes));
    let unassigned = variables.map(|x| (x, None)).collect();

    let ae = forwards.solve(
        all.clone(),
        BTreeSet::new(),
        |a, b| a & b,
        |l, set| unspoilt(l, &(set | &block(l).exprs)),
    );
    let vb =
        backwards.solve(all, BTreeSet::new(), |a, b| a & b, |l, set| &unspoilt(l, set) | &block(l).exprs);
    let rd = forwards.solve(
        BTreeSet::new(),
        unassigned,
        |a, b| a | b,
        |l, set| {
            let kept = set.iter().copied().filter(|&(x, _)| Some(x) != block(l).writes);
            kept.chain(block(l).writes.map(|x| (x, Some(l)))).collect()
        },
    );
    let lv = backwards.solve(
        BTreeSet::new(),
        BTreeSet::new(),
        |a, b| a | b,
        |l, set| &(set - &BTreeSet::from_iter(block(l).writes)) | &block(l).reads,
    );

    let labels = (0..count).map(|i| {
        let facts = json!({
            "ae": {"entry": ae[i].0, "exit": ae[i].1},
            "rd": {"entry": rd[i].0, "exit": rd[i].1},
            "vb": {"entry": vb[i].1, "exit": vb[i].0},
            "lv": {"entry": lv[i].1, "exit": lv[i].0},
        });
        ((i + 1).to_string(), facts)
    });
    let finals = BTreeSet::from_iter(&sample.finals);
    json!({"init": 1, "final": finals, "flow": sample.flow, "labels": Map::from_iter(labels)})
}

struct Graph {
    count: usize,
    edges: Vec<(usize, usize)>,
    extremes: Vec<usize>,
}

impl Graph {
    /// For each label, the value before its transfer function and after it.
    fn solve<T: Clone + PartialEq>(
        &self,
        bottom: T,
        boundary: T,
        join: impl Fn(&T, &T) -> T,
        transfer: impl Fn(usize, &T) -> T,
    ) -> Vec<(T, T)> {
        let mut values = vec![bottom; self.count + 1];
        for &label in &self.extremes {
            values[label] = boundary.clone();
        }
        let mut work = self.edges.clone();
        while let Some((from, to)) = work.pop() {
            let joined = join(&values[to], &transfer(from, &values[from]));
            if joined != values[to] {
                values[to] = joined;
                work.extend(self.edges.iter().filter(|edge| edge.0 == to));
            }
        }
        (1..=self.count).map(|label| (values[label].clone(), transfer(label, &values[label]))).collect()
    }
}
