//! Reads that run their equation every time.
//!
//! The scheduler leaves an attribute without a cache if it expects each instance to be read once. That is
//! a guess, so such an attribute is *metered*: once it has run several times for each node of the tree, it
//! is cached in a table after all. A wrong guess thus costs a constant factor, whoever reads it and how.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ptr;

use super::stack::{self, Arguments, Call};
use crate::attribute::unit::{Equation, Known, Reader, Unit};
use crate::sync;
use crate::track::frame::{self, Frame};
use crate::tree::node::{FAR, Owner, Raw};

/// How many runs a thread makes between two visits to the tree's account.
const BATCH: u32 = 1024;
const RUNS_PER_NODE: usize = 4;
const METERS: usize = 64;

sync::thread_local! {
    /// The runs left in the current batch. Attributes that share a meter are charged by sampling.
    static FUEL: [Cell<u32>; METERS] = const { [const { Cell::new(0) }; METERS] };
}

/// The `Reader` of a unit that is never cached, and whose readers get what its equations yield.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) unsafe fn direct<A, O>(unit: &'static Unit, node: &Raw, args: A, _: Option<Owner<'_>>) -> O {
    // SAFETY: the unit is of this signature.
    unsafe {
        if stack::is_calm() {
            unit.compute.typed::<Equation<A, O>>()(node, args)
        } else {
            slowly(unit, node, args)
        }
    }
}

#[cold]
#[inline(never)]
unsafe fn slowly<A, O>(unit: &'static Unit, node: &Raw, args: A) -> O {
    // SAFETY: arguments that can be compared are `Copy`.
    let copy = unit.ops.same.map(|_| unsafe { ptr::read(&args) });
    let arguments =
        copy.as_ref().map_or(Arguments::Unknown, |copy| Arguments::Compared(ptr::from_ref(copy).cast()));
    // SAFETY: the unit is of this signature.
    let (compute, mut args, mut value) =
        (unsafe { unit.compute.typed::<Equation<A, O>>() }, Some(args), None);
    stack::enter(Call { unit, node, arguments }, 0, &mut || {
        value = args.take().map(|args| compute(node, args))
    });
    value.expect("the equation has run")
}

/// The `Reader` of a unit that is cached only if it turns out to be read often.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) unsafe fn through_meter<A, O>(
    unit: &'static Unit,
    node: &Raw,
    args: A,
    _: Option<Owner<'_>>,
) -> O {
    // SAFETY: the unit points to `metered` for this signature.
    unsafe { unit.metered.typed::<unsafe fn(&Raw, A, &'static Unit) -> O>()(node, args, unit) }
}

#[inline(never)]
pub(crate) unsafe fn metered<K: Known, A, O>(node: &Raw, args: A, unit: &'static Unit) -> O {
    let unit = K::unit(unit);
    node.prefetch(FAR);
    // SAFETY: the readers of a metered unit get what its equations yield.
    unsafe {
        match () {
            () if unit.tracking.is_some() && !node.is_near() => from_afar(unit, node, args),
            () if burn(unit) => direct(unit, node, args, None),
            () => refuel(unit, node, args),
        }
    }
}

/// What another region reads is cached, so that an edit can stop there.
#[cold]
#[inline(never)]
unsafe fn from_afar<A, O>(unit: &'static Unit, node: &Raw, args: A) -> O {
    // SAFETY: a metered unit points to the reader of its table.
    unsafe {
        if frame::is_recording(node.core()) {
            unit.table.typed::<Reader<A, O>>()(unit, node, args, None)
        } else {
            Frame::aside(node, || through_meter(unit, node, args, None))
        }
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn burn(unit: &Unit) -> bool {
    FUEL.with(|fuel| {
        let fuel = &fuel[unit.id % METERS];
        fuel.get().checked_sub(1).map(|left| fuel.set(left)).is_some()
    })
}

#[cold]
#[inline(never)]
unsafe fn refuel<A, O>(unit: &'static Unit, node: &Raw, args: A) -> O {
    // SAFETY: a metered unit has a side, and points to the reader of its table.
    unsafe {
        if charge(unit, &node.core().local().rest(unit.id).runs, node.core().nodes()) {
            through_meter(unit, node, args, None)
        } else {
            unit.table.typed::<Reader<A, O>>()(unit, node, args, None)
        }
    }
}

/// Buys a batch of runs, if the tree can afford it.
fn charge(unit: &Unit, runs: &Cell<usize>, nodes: usize) -> bool {
    let allowed = RUNS_PER_NODE * nodes + 4 * BATCH as usize;
    if runs.get() >= allowed {
        runs.set(usize::MAX);
        return false;
    }
    runs.set(runs.get() + BATCH as usize);
    if runs.get() >= allowed {
        tracing::debug!(
            attribute = unit.label.name(),
            runs = runs.get(),
            "read often, so cached from now on"
        );
    }
    FUEL.with(|fuel| fuel[unit.id % METERS].set(BATCH));
    true
}
