//! Orders nodes as a preorder walk meets them, so that no result depends on where they are in memory.

use std::cmp::Ordering;
use std::collections::VecDeque;
use std::convert::Infallible;
use std::hash::Hasher;
use std::{iter, ptr};

use rustc_hash::{FxHashSet, FxHasher};

use super::derived::Seat;
use super::holder::Holder;
use super::node::Raw;
use super::traverse::Preorder;
use crate::schema::TokenInfo;
use crate::token::Datum;

/// Takes time for each ancestor of the two, and under different roots for each root.
pub fn document_order(one: &Raw, other: &Raw) -> Ordering {
    [one, other].into_iter().for_each(|node| node.note_path(0));
    if ptr::eq(one.above(), other.above()) && one.parent().is_some() && other.parent().is_some() {
        return beside(one, other);
    }
    let (depth, other_depth) = (one.lineage().count(), other.lineage().count());
    let level = one
        .lineage()
        .skip(depth.saturating_sub(other_depth))
        .zip(other.lineage().skip(other_depth.saturating_sub(depth)));
    match level.take_while(|&(one, other)| !ptr::eq(one, other)).last() {
        Some((one, other)) => beside(one, other),
        None => depth.cmp(&other_depth),
    }
}

/// Nodes share a position if they are an NTA's for different arguments, or stages of a rewrite. The order in
/// which those were built depends on the queries, so it counts only if they are alike.
fn beside(one: &Raw, other: &Raw) -> Ordering {
    if ptr::eq(one, other) {
        return Ordering::Equal;
    }
    [one, other].into_iter().for_each(|node| node.note_path(1));
    let by_content = || {
        one.note_anything();
        content(one).cmp(content(other))
    };
    position(one).cmp(&position(other)).then_with(by_content).then(one.address().cmp(&other.address()))
}

/// What a node as built shows without its children. A reference is the position of each node on the way up from
/// its target.
type Outline = (u16, Vec<usize>, Vec<Datum<Vec<(u64, usize)>>>);

/// The subtree at `top`, and then each derived one that references lead to, since those may share a position too.
/// It is lazy, so a comparison ends at the first difference.
fn content(top: &Raw) -> impl Iterator<Item = Outline> {
    let (mut walk, mut targets, mut seen) = (Preorder::new(top), VecDeque::new(), FxHashSet::default());
    iter::from_fn(move || {
        if walk.peek().is_none() {
            walk = Preorder::new(targets.pop_front()?);
        }
        let (node, core) = (walk.next()?, top.core());
        let mut way_up = |id| {
            let Ok(target) = core.attached(id, "") else { return Ok::<_, Infallible>(Datum::None) };
            if core.is_derived(target) && seen.insert(id) {
                targets.push_back(target);
            }
            Ok(Datum::Node(target.lineage().map(position).collect()))
        };
        let tokens = node.info().tokens.iter().map(|token| {
            let Ok(datum) =
                node.datum(token).unwrap_or_else(|| hashed(node, token)).try_map_nodes(&mut way_up);
            datum.sorted()
        });
        Some((node.class(), Holder::all(node).map(|it| it.links().len()).collect(), tokens.collect()))
    })
}

/// Stands for a token whose type is not a `Token`.
fn hashed(node: &Raw, token: &TokenInfo) -> Datum {
    let mut hasher = FxHasher::default();
    // SAFETY: the operation is that of the token's type.
    token
        .ops
        .hash
        .filter(|_| !token.holds_nodes)
        .inspect(|hash| unsafe { hash(node.token(token), &mut hasher) });
    Datum::Int(hasher.finish().into())
}

/// Orders siblings by component and index, and roots by tree and by the order added.
fn position(node: &Raw) -> (u64, usize) {
    match Seat::of(node) {
        Some(seat) => (seat.rank as u64, seat.index.unwrap_or(0)),
        None => {
            let root = node.core().roots(|roots| roots.iter().position(|&root| root == node.compress()));
            (node.core().serial, root.expect("a node that can be read is below a root"))
        }
    }
}
