//! A small memo of an attribute's latest results, for look-ups that are cheaper to redo than to keep.
//!
//! Invariant: it holds final values only, and only ones that readers copy.

use std::cell::RefCell;
use std::ptr;

use super::slot::Cached;
use super::table::hash;
use crate::attribute::{Args, Cacheable, Key, Keyed, Out, Signature};
use crate::eval::uncached::metered;
use crate::tree::node::raw;

/// Enough for the scopes around one point of a program, and small enough for the first-level cache.
const MOST_LINES: usize = 1024;

/// A direct-mapped cache. Its length is a power of two.
type Lines<'t, S> = Box<[RefCell<Option<(u32, Key<'t, S>, Out<'t, S>)>>]>;

/// Reads an attribute through its memo.
#[inline]
pub fn recent<'t: 'a, 'a, A: Cached>(host: &'t A::Host, args: Args<'t, 'a, A::Sig>) -> Out<'t, A::Sig> {
    type Params<A> = <<A as crate::attribute::Attribute>::Sig as Signature>::Params;
    const { assert!(A::Sig::COPIED) };
    let (node, core) = (raw(host), raw(host).core());
    // SAFETY: `Cached` gives this attribute a side of its own. The cast restores the lifetime of the nodes
    // in keys and values, which are all of this tree.
    let lines: &Lines<'t, A::Sig> = unsafe {
        let erased: &Lines<'static, A::Sig> = super::typed(&core.caches.side(A::ID).recent, || {
            (0..core.arena.nodes().next_power_of_two().min(MOST_LINES)).map(|_| RefCell::new(None)).collect()
        });
        &*ptr::from_ref(erased).cast()
    };
    let line = &lines[hash::<A::Sig>(node, &args) as usize & (lines.len() - 1)];
    if let Some((other, key, value)) = &*line.borrow()
        && *other == node.compress()
        && Params::<A>::matches(key, &args)
    {
        // SAFETY: `Cacheable` promises that `Out` is `Copy`.
        return unsafe { ptr::read(value) };
    }
    let (key, reads) = (Params::<A>::key(&args), core.evaluator.fixpoint.reads());
    let value = metered::<A>(host, args);
    if core.evaluator.fixpoint.reads() == reads
        && let Ok(mut line) = line.try_borrow_mut()
    {
        // SAFETY: as above.
        *line = Some((node.compress(), key, unsafe { ptr::read(&value) }));
    }
    value
}
