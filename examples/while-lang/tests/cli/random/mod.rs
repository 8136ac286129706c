//! Seeded random programs, through the library.

mod generator;
mod solver;

use serde_json::Value;
use while_lang::report::{json, svg};
use while_lang::syntax::parse;

use self::generator::Sample;
use crate::picture::check_geometry;

#[test]
fn the_analyses_agree_with_a_worklist_solver() {
    for sample in (0..600).map(Sample::new) {
        let (tree, root) = parse(&sample.text).unwrap();
        assert_eq!(tree[root].errors(), [], "{}", sample.text);
        // A fixed point must not depend on where it is first asked for.
        let first = fastrand::Rng::with_seed(sample.text.len() as u64).choice(tree[root].blocks()).unwrap();
        _ = (first.ae_exit(), first.rd_exit(), first.vb_exit(), first.lv_exit());

        let mut printed = Vec::new();
        json::write(&tree[root], &mut printed).unwrap();
        assert_eq!(
            serde_json::from_slice::<Value>(&printed).unwrap(),
            solver::solve(&sample),
            "{}",
            sample.text
        );
    }
}

#[test]
fn formatted_text_parses_to_the_same_tree_and_formats_to_itself() {
    let read = |text: &str| {
        let (tree, root) = parse(text).unwrap();
        [tree[root].unparse(), tree[root].pretty()].map(String::from)
    };
    for sample in (0..600).map(Sample::new) {
        let [structure, formatted] = read(&sample.text);
        assert_eq!(read(&formatted), [structure, formatted], "{}", sample.text);
    }
}

#[test]
fn pictures_have_every_edge_and_nothing_overlaps() {
    for sample in (0..150).map(Sample::new) {
        let (tree, root) = parse(&sample.text).unwrap();
        let mut picture = Vec::new();
        svg::write(&tree[root], &mut picture).unwrap();
        check_geometry(str::from_utf8(&picture).unwrap(), &Vec::from_iter(sample.flow));
    }
}
