//! Runs one workload by name.

use std::hint::black_box;
use std::time::Duration;

use ag_runtime::{Id, New};

use super::ast::{ASTNode, Program};
use super::edits::Edits;
use super::program::Built;
use super::workload::Workload;
use crate::timing::{Fallible, median, resident, timed};
use crate::words::Word;

/// The checksum and the time of the workload `name`, if there is one.
pub fn measure(words: &[Word], name: &str, is_scheduled: bool) -> Option<Fallible<(i64, Duration)>> {
    let evaluate = if is_scheduled { Workload::scheduled } else { Workload::on_demand };
    let share = if is_scheduled { Workload::scheduled_on_threads } else { Workload::on_threads };
    Some(match name {
        "build" => median(|| {
            let (built, time) = timed(|| Built::new(words));
            Ok((nodes(&built), time))
        }),
        "copy" => median(|| {
            let Built { mut tree, root } = Built::new(words);
            let (copy, time) = timed(|| New::copy_of(&tree[root]));
            let root = tree.add_root(copy);
            Ok((nodes(&Built { tree, root }), time))
        }),
        "equals" => median(|| {
            let mut built = Built::new(words);
            let copy: Id<Program> = built.tree.add_root(New::copy_of(&built.tree[built.root]));
            let (is_equal, time) = timed(|| built.tree[built.root].structural_eq(&built.tree[copy]));
            Ok((if is_equal { nodes(&built) } else { -1 }, time))
        }),
        "walk" => cold(words, |built| Ok(nodes(built))),
        _ if let Some((_, edits)) = Edits::ALL.into_iter().find(|(known, _)| *known == name) => {
            median(|| {
                let mut built = Built::new(words);
                edits.warm(&built)?;
                let (checksum, time) = timed(|| edits.run(&mut built));
                Ok((checksum?, time))
            })
        }
        _ => {
            let stem = name.trim_end_matches(|it: char| it.is_ascii_digit());
            let (_, workload) = Workload::ALL.into_iter().find(|(known, _)| *known == stem)?;
            cold(words, |built| match name[stem.len()..].parse() {
                Ok(threads) => Ok(share(workload, built, threads)?),
                Err(_) => Ok(evaluate(workload, built)?),
            })
        }
    })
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

/// The growth of resident memory for each node: with the bare tree, and after `check` and `live`.
pub fn bytes(words: &[Word], is_scheduled: bool) -> Fallible<(f64, f64)> {
    let evaluate = if is_scheduled { Workload::scheduled } else { Workload::on_demand };
    let before = resident()?;
    let built = Built::new(words);
    let bare = resident()?;
    evaluate(Workload::Check, &built)?;
    evaluate(Workload::Live, &built)?;
    let (cached, nodes) = (resident()?, nodes(&built) as f64);
    Ok(((bare - before) / nodes, (cached - before) / nodes))
}
