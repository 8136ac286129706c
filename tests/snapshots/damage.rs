//! Bytes that are not what was frozen.

use ag_runtime::{Id, Snapshot, SnapshotError, TreeError};
use fastrand::Rng;
use sha2::{Digest, Sha256};

use crate::lang::*;
use crate::random::{add_subtree, context, resolve, symbol};

/// Where the checksum ends, and where the nodes begin.
const CHECKED: usize = 40;
const NODES: usize = 104;

fn sample() -> Vec<u8> {
    frozen(|b| b.group("g", [b.leaf(1, 2)], None, None)).as_bytes().to_vec()
}

fn resealed(mut bytes: Vec<u8>) -> Result<Snapshot, SnapshotError> {
    let checksum = Sha256::digest(&bytes[CHECKED..]);
    bytes[8..CHECKED].copy_from_slice(&checksum);
    Snapshot::from_bytes(bytes)
}

#[test]
fn every_truncation_is_an_error() {
    let bytes = sample();
    for length in 0..bytes.len() {
        assert_eq!(Snapshot::from_bytes(&bytes[..length]), Err(SnapshotError::Damaged), "{length} bytes");
    }
}

#[test]
fn every_change_of_one_byte_is_an_error() {
    let bytes = sample();
    for (at, change) in (0..bytes.len()).flat_map(|at| (1..=u8::MAX).map(move |change| (at, change))) {
        let mut bytes = bytes.clone();
        bytes[at] ^= change;
        let expected = match at {
            0..4 => SnapshotError::NotASnapshot,
            4..8 => SnapshotError::Version(1 ^ u32::from(change) << (8 * (at - 4))),
            _ => SnapshotError::Damaged,
        };
        assert_eq!(Snapshot::from_bytes(bytes), Err(expected), "byte {at}");
    }
}

#[test]
fn nodes_that_end_early_or_late_are_damaged_despite_their_checksum() {
    let bytes = sample();
    for length in (CHECKED..=bytes.len() + 2).filter(|&length| length != bytes.len()) {
        let mut bytes = bytes.clone();
        bytes.resize(length, 0);
        let result = resealed(bytes).and_then(|it| context().materialize::<Item>(&it, resolve));
        assert_eq!(result.unwrap_err(), SnapshotError::Damaged, "{length} bytes");
    }
}

#[test]
fn huge_counts_and_endless_nesting_are_damage() {
    let huge = [[0xff; 9].as_slice(), &[1]].concat();
    let custom = frozen(|b| b.custom(Shape::Many(Vec::new()))).as_bytes()[..NODES + 2].to_vec();
    let all = [
        [&sample()[..NODES + 3], &huge].concat(),
        [&custom[..], &[5], &huge].concat(),
        [custom, [5, 1].repeat(100_000)].concat(),
    ];
    for bytes in all {
        let result = context().materialize::<Item>(&resealed(bytes).unwrap(), resolve);
        assert_eq!(result.unwrap_err(), SnapshotError::Damaged);
    }
}

#[test]
fn damage_behind_a_right_checksum_gives_an_error_or_a_sound_tree() {
    let (mut random, mut accepted, mut misfits) = (Rng::with_seed(1), 0, 0);
    for _ in 0..60 {
        let mut tree = context();
        let root = add_subtree(&mut tree, &mut random);
        let original = tree[root].freeze(symbol).unwrap();
        for _ in 0..100 {
            let mut bytes = original.as_bytes().to_vec();
            for _ in 0..random.u8(1..3) {
                let at = random.usize(NODES..bytes.len());
                match random.u8(..6) {
                    0 => _ = bytes.remove(at),
                    1 => bytes.insert(at, random.u8(..10)),
                    2 => bytes[at] = random.u8(..),
                    _ => bytes[at] = random.u8(..10),
                }
            }
            match tree.materialize::<Item>(&resealed(bytes).unwrap(), resolve) {
                Ok(new) => {
                    let copy: Id<Item> = tree.add_root(new);
                    assert!(matches!(tree.validate(), Ok(()) | Err(TreeError::Dangling { .. })));
                    assert_eq!(tree[copy].size(), 1 + tree[copy].descendants::<Item>().count());
                    tree[copy].freeze(symbol).unwrap();
                    let copy = tree.detach(copy);
                    tree.delete(copy);
                    accepted += 1;
                }
                Err(error) => misfits += usize::from(matches!(error, SnapshotError::Codec(_))),
            }
        }
        let root = tree.compact().get(root).unwrap();
        assert_eq!((tree.validate(), tree[root].freeze(symbol)), (Ok(()), Ok(original)));
    }
    assert!(accepted > 100 && misfits > 20, "{accepted} were accepted, and {misfits} did not fit");
}
