//! Interleaves edits and queries.

use std::panic::{self, AssertUnwindSafe};

use ag_runtime::{Id, Reuse, Tree};
use fastrand::Rng;

use super::ast::*;
use super::attributes::{QUERIES, query};
use super::edits::Editor;

const CASES: u64 = 24;

#[test]
fn every_answer_is_that_of_a_fresh_tree() {
    let setting = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().expect("it is a number"));
    let (first, mut reuse) = (setting("AG_SEED").unwrap_or(0), Reuse::default());
    for seed in first..first + setting("AG_CASES").unwrap_or(CASES) {
        let played = panic::catch_unwind(AssertUnwindSafe(|| play(seed)));
        reuse = reuse + played.unwrap_or_else(|_| panic!("AG_SEED={seed} fails"));
    }
    assert!(reuse.confirmed > 0 && reuse.unchanged > 0 && reuse.changed > 0, "{reuse:?}");
}

fn play(seed: u64) -> Reuse {
    let mut rng = Rng::with_seed(seed);
    let (mut editor, mut met) = (Editor::new(&mut rng), Vec::<Id<Term>>::new());
    // Asking the same again is what finds a stale value. The long cases have memory reclaimed.
    let habits = Vec::from_iter((0..rng.usize(2..30)).map(|_| rng.u64(..)));
    for step in 0..if seed.is_multiple_of(8) { 250 } else { 25 } {
        let reads = (0..rng.usize(..16))
            .map(|_| if rng.u8(..5) == 0 { rng.u64(..) } else { habits[rng.usize(..habits.len())] });
        let reads = Vec::from_iter(reads);
        let Editor { tree, root, .. } = &mut editor;
        met.drain(..).filter_map(|id| tree.try_get(id).ok()).for_each(check_reachable);
        let answers = if rng.u8(..5) == 0 {
            let cx = tree.concurrent().threads(3);
            let half = |reads: &[u64]| {
                Vec::from_iter(reads.iter().map(|&it| cx.eval(*root, |script| read(script, it)).unwrap()))
            };
            let (first, second) = reads.split_at(reads.len() / 2);
            let (first, second) = rayon::join(|| half(first), || half(second));
            first.into_iter().chain(second).collect()
        } else {
            Vec::from_iter(reads.iter().map(|&it| read(&tree[*root], it)))
        };
        let mut fresh = Tree::<ASTNode>::new();
        let copy: Id<Script> = fresh.add_root(fresh.copy_from(&tree[*root]));
        for (&seed, answer) in reads.iter().zip(answers) {
            let (text, id) = answer.unzip();
            assert_eq!(text, read(&fresh[copy], seed).map(|it| it.0), "step {step}\n{:#?}", &fresh[copy]);
            met.extend(id);
        }
        (0..rng.usize(1..3)).for_each(|_| editor.edit(&mut rng));
    }
    editor.tree.reuse()
}

/// The answer to the query that `seed` stands for, and the node that it was asked of.
fn read(script: &Script, seed: u64) -> Option<(String, Id<Term>)> {
    let mut rng = Rng::with_seed(seed);
    let which = rng.usize(..QUERIES);
    let mut term = script.terms().get(rng.usize(..1000) % script.terms().len().max(1))?;
    while rng.u8(..3) > 0 {
        let below = term.cast::<Twice>().filter(|_| rng.bool()).map(Twice::expansion);
        term = below.or(term.terms().get(rng.usize(..3))).unwrap_or(term);
    }
    Some((format!("query {which} of {}: {}", term.location(), query(term, which)), Id::of(term)))
}

/// An id that is not refused names an original, or a node that reading comes to.
fn check_reachable(term: &Term) {
    let lineage = || [ASTNode::of(term)].into_iter().chain(term.ancestors());
    for (child, parent) in lineage().zip(lineage().skip(1)).filter(|(it, _)| it.as_built() != Some(it)) {
        let nta = parent.cast::<Twice>().map(|it| ASTNode::of(it.expansion()));
        let is_original = |it: &ASTNode| it.is::<Var>() || it.is::<Guarded>();
        assert!(parent.children().chain(nta).any(|it| it == child) || is_original(child), "{child:?}");
    }
}
