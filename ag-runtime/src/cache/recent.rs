//! A small memo of an attribute's latest results, for look-ups that are cheaper to redo than to keep.
//!
//! Invariant: it holds final values only, and only ones that readers copy.

use std::cell::Cell;
use std::num::NonZeroU32;
use std::ptr;

use super::slot::Cached;
use super::table::hash;
use crate::attribute::{Args, Cacheable, Key, Keyed, Out, Params};
use crate::eval::Evaluator;
use crate::eval::uncached::meter;
use crate::tree::node::{Owner, Raw, raw};
use crate::value::Check;

/// Enough for the scopes around one point of a program, and small enough for the first-level cache.
const MOST_LINES: usize = 1024;

/// A line of a direct-mapped cache, whose length is a power of two.
type Line<'t, S> = Cell<Option<(NonZeroU32, Key<'t, S>, Out<'t, S>)>>;

/// Reads an attribute through its memo. The owner is that of `host`.
#[inline]
pub fn recent<'t: 'a, 'a, A: Cached>(
    host: &'t A::Host,
    args: Args<'t, 'a, A::Sig>,
    Owner(core): Owner<'t>,
) -> Out<'t, A::Sig> {
    const { assert!(A::Sig::COPIED) };
    let node = raw(host);
    let make = || {
        let lines =
            (0..core.arena.nodes().next_power_of_two().min(MOST_LINES)).map(|_| Line::<A::Sig>::new(None));
        lines.collect()
    };
    // SAFETY: `Cached` gives this attribute a side of its own. The casts erase and restore the lifetime of
    // the nodes in keys and values, which are all of this tree. There is at least one line.
    let line: &Line<'t, A::Sig> = unsafe {
        let lines: &[Line<'static, A::Sig>] = core.lines(A::ID, make);
        &*ptr::from_ref(lines.get_unchecked(hash::<A::Sig>(node, &args) as u32 as usize & (lines.len() - 1)))
            .cast()
    };
    // The line is empty while the user's `Eq` runs, in case that reads this attribute.
    if let Some((other, key, value)) = line.take()
        && other == tag(node)
        && Params::<A>::matches(&key, &args)
    {
        // SAFETY: `Cacheable` promises that `Out` is `Copy`.
        line.set(Some((other, key, unsafe { ptr::read(&value) })));
        return value;
    }
    refill::<A>(host, args, line, &core.evaluator)
}

/// Apart from `recent`, so that a hit saves no registers.
#[inline(never)]
fn refill<'t: 'a, 'a, A: Cached>(
    host: &'t A::Host,
    args: Args<'t, 'a, A::Sig>,
    line: &Line<'t, A::Sig>,
    evaluator: &Evaluator,
) -> Out<'t, A::Sig> {
    let check = Check::result(raw(host), A::LABEL);
    let (key, reads) = (Params::<A>::key(&args, check), evaluator.fixpoint.reads());
    let value = meter::<A>(host, args);
    if evaluator.fixpoint.reads() == reads {
        // SAFETY: `Cacheable` promises that `Out` is `Copy`.
        let copy = || unsafe { ptr::read(&value) };
        A::Sig::check(copy(), check);
        line.set(Some((tag(raw(host)), key, copy())));
    }
    value
}

/// Nodes are at least two words apart, so the bit that is set tells no two of them apart.
#[inline]
fn tag(node: &Raw) -> NonZeroU32 {
    NonZeroU32::MIN | node.compress()
}
