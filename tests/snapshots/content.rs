//! Which snapshots are equal, and which mean the same.

use std::collections::HashMap;

use ag_runtime::{New, Snapshot};

use crate::lang::*;

#[track_caller]
fn assert_only_source_differs(one: &Snapshot, other: &Snapshot) {
    assert!(one != other && one.same_meaning(other));
}

#[test]
fn hash_order_and_order_of_allocation_make_no_difference() {
    let table = |order: &[i32]| {
        frozen(|b| {
            let mut leaves: HashMap<i32, New<Item>> = order.iter().map(|&it| (it, b.leaf(it, 0))).collect();
            let rows = leaves.iter().map(|(key, leaf)| (key.to_string(), vec![leaf.id(b)])).collect();
            let table = b.table(rows, leaves.values().map(|leaf| leaf.id(b)).collect(), None);
            b.group("g", (0..40).map(|number| leaves.remove(&number).unwrap()), Some(table), None)
        })
    };
    assert_eq!(table(&Vec::from_iter(0..40)), table(&Vec::from_iter((0..40).rev())));
}

#[test]
fn cached_values_are_no_part_of_a_snapshot() {
    let (tree, root) = grown::<Item>(|b| b.wrap(b.leaf(1, 0), None));
    assert_eq!(tree[root].size(), 2);
    assert_eq!(tree[root].freeze(|_| None).unwrap(), frozen(|b| b.wrap(b.leaf(1, 0), None)));
}

#[test]
fn tokens_places_and_targets_have_meaning() {
    let twins = |chosen: usize| {
        frozen(|b| {
            let twins: [New<Item>; 2] = [b.leaf(1, 0), b.leaf(1, 0)];
            let link = b.link(twins[chosen].id(b), None);
            b.group("g", twins, Some(link), None)
        })
    };
    let all = [
        frozen(|b| b.group("g", [b.leaf(1, 0)], None, None)),
        frozen(|b| b.group("g", [b.leaf(2, 0)], None, None)),
        frozen(|b| b.group("g", [], Some(b.leaf(1, 0)), None)),
        frozen(|b| b.group("g", [], None, Some(b.leaf(1, 0)))),
        twins(0),
        twins(1),
    ];
    for (at, one) in all.iter().enumerate() {
        assert!(all[..at].iter().all(|other| one != other && !one.same_meaning(other)), "{at}");
    }
}

#[test]
fn source_tokens_children_and_references_have_no_meaning() {
    let sample = |line, origin: Option<i32>| {
        frozen(|b| {
            let (origin, last) = (origin.map(|it| b.leaf::<Item>(it, 0)), b.leaf::<Item>(1, line));
            let first =
                b.group("inner", [b.link(last.id(b), origin.as_ref().map(|it| it.id(b)))], None, origin);
            b.group("outer", [first, last], None, None)
        })
    };
    assert_only_source_differs(&sample(1, None), &sample(2, None));
    assert_only_source_differs(&sample(1, None), &sample(1, Some(1)));
    assert_only_source_differs(&sample(1, Some(1)), &sample(1, Some(2)));
}

/// A link that reaches a leaf through `hops` other links. Each of those, and the leaf, is source information.
fn chain(hops: usize, number: i32, line: u32) -> Snapshot {
    frozen(|b| {
        let (mut next, mut holders) = (b.leaf::<Item>(number, line), Vec::new());
        for _ in 0..=hops {
            let link = b.link(next.id(b), None);
            holders.push(b.group("holder", [], None, Some(b.wrap(next, None))));
            next = link;
        }
        b.group("top", holders, Some(next), None)
    })
}

#[test]
fn source_has_meaning_if_meaningful_references_lead_to_it() {
    for hops in 0..3 {
        assert!(!chain(hops, 1, 0).same_meaning(&chain(hops, 2, 0)), "{hops} hops");
        assert_only_source_differs(&chain(hops, 1, 0), &chain(hops, 1, 1));
    }
}

#[test]
fn a_reference_from_outside_gives_source_no_meaning() {
    let sample = |number| {
        let (tree, root) = grown::<Group>(|b| {
            let leaf: New<Item> = b.leaf(number, 0);
            let outside: New<Item> = b.link(leaf.id(b), None);
            let frozen = b.group("frozen", [b.link(outside.id(b), None)], None, Some(leaf));
            b.group("top", [frozen], None, Some(outside))
        });
        tree[root].items()[0].freeze(|_| Some("outside".into())).unwrap()
    };
    assert_only_source_differs(&sample(1), &sample(2));
}
