//! Reads that run their equation every time.
//!
//! The scheduler leaves an attribute without a cache if it expects each instance to be read once. That is
//! a guess, so such an attribute is *metered*: once it has run several times for each node of the tree, it
//! is cached in a table after all. A wrong guess thus costs a constant factor, whoever reads it and how.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::{mem, ptr};

use super::stack::{self, Arguments, Call};
use crate::attribute::{Args, Attribute, Cacheable, Out, Parameters, Params, Yield};
use crate::cache::slot::Cached;
use crate::cache::table::table;
use crate::schema::Label;
use crate::tree::node::{FAR, raw};

/// How many runs a thread makes between two visits to the tree's account.
const BATCH: u32 = 1024;
const RUNS_PER_NODE: usize = 4;
const METERS: usize = 64;

thread_local! {
    /// The runs left in the current batch. Attributes that share a meter are charged by sampling.
    static FUEL: [Cell<u32>; METERS] = const { [const { Cell::new(0) }; METERS] };
}

/// Runs the equation of an attribute that is never cached.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn direct<'t: 'a, 'a, A: Attribute>(node: &'t A::Host, args: Args<'t, 'a, A::Sig>) -> Yield<'t, A::Sig> {
    if stack::is_calm() { A::compute(node, args) } else { slowly::<A>(node, args) }
}

#[cold]
#[inline(never)]
fn slowly<'t: 'a, 'a, A: Attribute>(node: &'t A::Host, args: Args<'t, 'a, A::Sig>) -> Yield<'t, A::Sig> {
    let copy = Params::<A>::comparer().map(|it| ((it.copy)(&args), it.same));
    // SAFETY: `Call::repeats` passes the arguments of a running call of this attribute.
    let same =
        |that: *const ()| copy.as_ref().is_some_and(|(this, same)| same(this, unsafe { &*that.cast() }));
    let arguments = copy
        .as_ref()
        .map_or(Arguments::Unknown, |(this, _)| Arguments::Compared(ptr::from_ref(this).cast(), &same));
    let (mut args, mut value) = (Some(args), None);
    stack::enter(Call { attribute: A::ID, label: A::LABEL, node: raw(node), arguments }, 0, &mut || {
        value = args.take().map(|args| A::compute(node, args));
    });
    value.expect("the equation has run")
}

/// Runs the equation of an attribute that is cached only if it turns out to be read often.
#[inline(never)]
pub fn metered<'t: 'a, 'a, A: Cached>(node: &'t A::Host, args: Args<'t, 'a, A::Sig>) -> Out<'t, A::Sig> {
    raw(node).prefetch(FAR);
    meter::<A>(node, args)
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn meter<'t: 'a, 'a, A: Cached>(node: &'t A::Host, args: Args<'t, 'a, A::Sig>) -> Out<'t, A::Sig> {
    let has_fuel = FUEL.with(|fuel| {
        let fuel = &fuel[A::ID % METERS];
        fuel.get().checked_sub(1).map(|left| fuel.set(left)).is_some()
    });
    if has_fuel { copied::<A::Sig>(direct::<A>(node, args)) } else { refuel::<A>(node, args) }
}

#[cold]
#[inline(never)]
fn refuel<'t: 'a, 'a, A: Cached>(node: &'t A::Host, args: Args<'t, 'a, A::Sig>) -> Out<'t, A::Sig> {
    let core = raw(node).core();
    // SAFETY: the attribute is `Cached`, and of the node's grammar.
    let runs = &unsafe { core.rest(A::ID) }.runs;
    if charge(runs, core.arena.nodes(), A::ID, A::LABEL) {
        metered::<A>(node, args)
    } else {
        table::<A>(node, args)
    }
}

/// Buys a batch of runs, if the tree can afford it.
fn charge(runs: &Cell<usize>, nodes: usize, attribute: usize, label: &Label) -> bool {
    let allowed = RUNS_PER_NODE * nodes + 4 * BATCH as usize;
    if runs.get() >= allowed {
        return false;
    }
    runs.set(runs.get() + BATCH as usize);
    if runs.get() >= allowed {
        tracing::debug!(attribute = label.name, runs = runs.get(), "read often, so cached from now on");
    }
    FUEL.with(|fuel| fuel[attribute % METERS].set(BATCH));
    true
}

#[inline]
fn copied<S: Cacheable>(value: Yield<'_, S>) -> Out<'_, S> {
    const { assert!(S::COPIED) };
    // SAFETY: `COPIED` says that the two types are one, and `Copy`.
    unsafe { mem::transmute_copy(&value) }
}
