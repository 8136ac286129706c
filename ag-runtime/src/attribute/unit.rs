//! All that the runtime knows of something that has a value for a node: a declared attribute, an inherited
//! equation, a survey, or the rewrites of a class.
//!
//! Invariant: the code that a unit points to is for one signature, whose arguments are `A`, whose equations yield
//! `Y`, and whose readers get `O`. No other unit of the grammar has its `id`, and if it has a cache then that is
//! below the schema's `cached`.

use std::{mem, ptr};

use super::types::{Shared, Types};
use crate::cache::slot::{self, Offsets, Run};
use crate::eval::climb::Route;
use crate::eval::{demand, uncached};
use crate::schema::Label;
use crate::track::Tracking;
use crate::tree::node::{Owner, Raw};
use crate::value::Check;

/// A function whose type depends on the signature.
#[derive(Clone, Copy)]
pub struct Code(pub *const ());

// SAFETY: it points to a function.
unsafe impl Sync for Code {}

impl Code {
    const NONE: Self = Self(ptr::null());

    /// # Safety
    ///
    /// `F` is the type of the pointer.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) unsafe fn typed<F>(self) -> F {
        // SAFETY: the caller's promise.
        unsafe { mem::transmute_copy(&self.0) }
    }
}

/// Reads a unit on a node. The node's tree comes along if it is at hand.
pub(crate) type Reader<A, O> = unsafe fn(&'static Unit, &Raw, A, Option<Owner<'_>>) -> O;
/// An equation, or the dispatch to several.
pub(crate) type Equation<A, Y> = fn(&Raw, A) -> Y;

#[derive(Clone, Copy)]
pub struct Unit {
    pub(crate) id: usize,
    pub label: Label,
    pub(crate) ops: &'static Shared,
    /// A [`Reader`].
    read: Code,
    /// An [`Equation`], or for a forwarder its dispatch.
    pub(crate) compute: Code,
    /// An [`Equation`] for the start value of a circular attribute, or for a fallback.
    pub(crate) start: Option<Code>,
    pub(crate) on_cycle: OnCycle,
    /// Its position in the schema's `ntas`, if it is one.
    pub(crate) nta: usize,
    pub(crate) route: Option<&'static Route>,
    /// What a metered unit runs through, and the [`Reader`] that it falls back on.
    pub(crate) metered: Code,
    pub(crate) table: Code,
    /// Where its slots are, and how they are filled.
    pub(crate) at: Offsets,
    pub(crate) miss: unsafe fn(usize, &'static Unit),
    pub(crate) run: Run,
    pub(crate) tracking: Option<&'static Tracking>,
}

/// What a unit with a start value does on a cycle.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum OnCycle {
    Iterates,
    /// Its value is the start value.
    FallsBack,
    /// It is the step of a rewrite, which readers do not see until the others have converged.
    Waits,
}

/// The constant of a declared attribute. Its type shows no lifetime, or the borrow checker would take quadratic
/// time for the list of them all.
#[derive(Clone, Copy)]
pub struct Declared(pub &'static Unit);

impl Unit {
    /// What an accessor calls.
    ///
    /// # Safety
    ///
    /// `A` and `O` are those of the signature, `node` has this unit, and `O` lives no longer than the node.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub unsafe fn read<A, O>(&'static self, node: &Raw, args: A) -> O {
        // SAFETY: the caller's promise.
        unsafe {
            if let Some(admit) = self.ops.admit {
                admit(ptr::from_ref(&args).cast(), Check::argument(node, &self.label));
            }
            self.read.typed::<Reader<A, O>>()(self, node, args, None)
        }
    }

    /// Like `read`, for arguments that have been admitted.
    ///
    /// # Safety
    ///
    /// As for `read`. The owner is that of `node`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub unsafe fn pass<A, O>(&'static self, node: &Raw, args: A, owner: Option<Owner<'_>>) -> O {
        // SAFETY: the caller's promise.
        unsafe { self.read.typed::<Reader<A, O>>()(self, node, args, owner) }
    }

    /// The same unit, read by way of a woven function with the signature of an equation.
    pub const fn through<A, O>(mut self, read: *const ()) -> Self {
        #[cfg_attr(not(debug_assertions), inline(always))]
        unsafe fn call<A, O>(unit: &'static Unit, node: &Raw, args: A, _: Option<Owner<'_>>) -> O {
            // SAFETY: `through` has put such a function there.
            unsafe { unit.compute.typed::<Equation<A, O>>()(node, args) }
        }

        (self.read, self.compute) = (Code(call::<A, O> as _), Code(read));
        self
    }
}

impl std::fmt::Debug for Unit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.label.name())
    }
}

/// Each of these is one call with few steps, since rustc interprets it for every unit of the grammar.
impl Unit {
    /// It runs at every read. Like the metered kinds it gets a table instead if its result turns out to be lent,
    /// since the name of a class may stand for a type of the user's.
    pub const fn direct(types: Types, id: usize, label: &'static str, compute: *const ()) -> Self {
        Self::new(
            &types,
            id,
            label,
            compute,
            if types.is_copied { types.direct } else { types.caches().table },
        )
    }

    /// It climbs along `route`, and leaves the rest to the unit of the equation that it finds.
    pub const fn forwarder(
        types: Types,
        id: usize,
        label: &'static str,
        compute: *const (),
        route: &'static Route,
    ) -> Self {
        let mut unit = Self::new(&types, id, label, compute, types.forward);
        unit.route = Some(route);
        unit
    }

    /// In the record of its host these are its alone: two bits of the byte `state`, room for a value, and a `u32`
    /// unless `member` is 0.
    pub const fn inline<K: Known>(
        types: Types,
        id: usize,
        label: &'static str,
        compute: *const (),
        (state, shift, value, member): (usize, u8, usize, usize),
    ) -> Self {
        let mut unit = Self::new(&types, id, label, compute, types.caches().inline);
        unit.at =
            Offsets { state, shift, value, member: if member == 0 { None } else { Some(member) }, row: None };
        if !K::IS_ANY {
            (unit.miss, unit.run) = (demand::demand::<K>, slot::run_known::<K>);
        }
        unit
    }

    pub const fn table(types: Types, id: usize, label: &'static str, compute: *const ()) -> Self {
        Self::new(&types, id, label, compute, types.caches().table)
    }

    pub const fn metered<K: Known, A, O>(
        types: Types,
        id: usize,
        label: &'static str,
        compute: *const (),
    ) -> Self {
        if !types.is_copied {
            return Self::table(types, id, label, compute);
        }
        let mut unit = Self::new(&types, id, label, compute, Code(uncached::through_meter::<A, O> as _));
        (unit.metered, unit.table) = (Code(uncached::metered::<K, A, O> as _), types.caches().table);
        unit
    }

    pub const fn recent<K: Known, A, O>(
        types: Types,
        id: usize,
        label: &'static str,
        compute: *const (),
    ) -> Self {
        let mut unit = Self::metered::<K, A, O>(types, id, label, compute);
        if types.is_copied {
            unit.read = types.caches().recent;
        }
        unit
    }

    const fn new(types: &Types, id: usize, label: &'static str, compute: *const (), read: Code) -> Self {
        Self {
            id,
            label: Label(label),
            ops: types.shared,
            read,
            compute: Code(compute),
            start: None,
            on_cycle: OnCycle::Iterates,
            nta: 0,
            route: None,
            metered: Code::NONE,
            table: Code::NONE,
            at: types.row,
            miss: demand::demand::<Any>,
            run: types.shared.run,
            tracking: None,
        }
    }

    pub const fn circular(mut self, start: *const ()) -> Self {
        self.start = Some(Code(start));
        self
    }

    pub const fn on_cycle(mut self, fallback: *const ()) -> Self {
        self.on_cycle = OnCycle::FallsBack;
        self.circular(fallback)
    }

    pub const fn rewriting(mut self, start: *const ()) -> Self {
        self.on_cycle = OnCycle::Waits;
        self.circular(start)
    }

    /// For a unit that may have a cache, in a grammar with regions.
    pub const fn tracked(mut self, tracking: &'static Tracking) -> Self {
        assert!(self.id < u16::MAX as usize, "a grammar with regions has at most 65,535 cached attributes");
        self.tracking = Some(tracking);
        self
    }

    /// The same, after `recent`.
    pub const fn tracked_memo(mut self, types: Types, tracking: &'static Tracking) -> Self {
        if types.is_copied {
            self.read = types.caches().tracked_recent;
        }
        self.tracked(tracking)
    }

    pub const fn nta(mut self, position: usize) -> Self {
        self.nta = position;
        self
    }
}

/// Makes a function that is not inlined know its unit as a constant, at the price of an instance of its own.
pub trait Known {
    const IS_ANY: bool = false;
    fn unit(given: &'static Unit) -> &'static Unit;
}

/// Shares one instance among all units.
pub struct Any;

impl Known for Any {
    const IS_ANY: bool = true;

    #[inline]
    fn unit(given: &'static Unit) -> &'static Unit {
        given
    }
}

/// Makes the unit `$this`. Its code is specialised only when optimising.
#[cfg(debug_assertions)]
#[doc(hidden)]
#[macro_export]
macro_rules! __specialised {
    ($this:expr, $make:ident $(<$args:ty, $out:ty>)? ($($arguments:tt)*)) => {
        $crate::__private::Unit::$make::<$crate::__private::Any $(, $args, $out)?>($($arguments)*)
    };
}

#[cfg(not(debug_assertions))]
#[doc(hidden)]
#[macro_export]
macro_rules! __specialised {
    ($this:expr, $make:ident $(<$args:ty, $out:ty>)? ($($arguments:tt)*)) => {{
        $crate::__known!($this);
        $crate::__private::Unit::$make::<__This $(, $args, $out)?>($($arguments)*)
    }};
}

/// Defines the type `__This`, which knows the unit `$this`.
#[doc(hidden)]
#[macro_export]
macro_rules! __known {
    ($this:expr) => {
        struct __This;
        impl $crate::__private::Known for __This {
            #[inline(always)]
            fn unit(_: &'static $crate::__private::Unit) -> &'static $crate::__private::Unit {
                $this
            }
        }
    };
}

/// Specialises `$misses` for each of the units.
#[doc(hidden)]
#[macro_export]
macro_rules! __specialise_all {
    ($misses:ident: $($this:expr),*) => {
        _ = &$misses;
        $({
            $crate::__known!($this);
            $misses.specialise::<__This>($this);
        })*
    };
}
