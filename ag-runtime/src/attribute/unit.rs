//! All that the runtime knows of something that has a value for a node: a declared attribute, an inherited
//! equation, a survey, or the rewrites of a class.
//!
//! Invariant: the code that a unit points to is for one signature, whose arguments are `A`, whose equations yield
//! `Y`, and whose readers get `O`. No other unit of the grammar has its `id`, and if it has a cache then that is
//! below the schema's `cached`.

use std::{mem, ptr};

use super::Signature;
use super::types::{Caches, Common, Types};
use crate::cache::slot::{self, Offsets, Run};
use crate::eval::climb::Route;
use crate::eval::schedule::Step;
use crate::eval::uncached;
use crate::schema::Label;
use crate::token::DropFn;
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
    pub(crate) ops: Common,
    /// A [`Reader`].
    read: Code,
    /// An [`Equation`], or for a forwarder its dispatch.
    pub(crate) compute: Code,
    /// An [`Equation`] for the start value of a circular attribute, or for a fallback.
    pub(crate) start: Option<Code>,
    /// On a cycle its value is the start value.
    pub(crate) falls_back: bool,
    /// Its position in the schema's `ntas`, if it is one.
    pub(crate) nta: usize,
    pub(crate) route: Option<&'static Route>,
    /// What a metered unit runs through, and the [`Reader`] that it falls back on.
    pub(crate) metered: Code,
    pub(crate) table: Code,
    pub(crate) slots: Slots,
    pub(crate) step: Step,
}

/// How a unit fills its slots.
#[derive(Clone, Copy)]
pub(crate) struct Slots {
    pub at: Offsets,
    pub miss: unsafe fn(usize, &'static Unit),
    /// The code of the signature, and that code for this unit alone.
    pub typed_run: Run,
    pub run: Run,
    pub drop: Option<DropFn>,
}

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
    pub const fn through<S: Signature>(mut self, read: *const ()) -> Self {
        #[cfg_attr(not(debug_assertions), inline(always))]
        unsafe fn call<A, O>(unit: &'static Unit, node: &Raw, args: A, _: Option<Owner<'_>>) -> O {
            // SAFETY: `through` has put such a function there.
            unsafe { unit.compute.typed::<Equation<A, O>>()(node, args) }
        }

        (self.read, self.compute) = (Code(call::<S::Args, S::Out> as _), Code(read));
        self
    }
}

impl std::fmt::Debug for Unit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.label.name())
    }
}

/// A unit that has yet to be told how it is cached.
pub struct Draft(Unit, Types);

impl Draft {
    pub const fn new(types: Types, id: usize, label: &'static str, compute: *const ()) -> Self {
        const fn never(_: usize, _: &'static Unit, _: bool) -> bool {
            panic!("the unit has no slots")
        }

        let unit = Unit {
            id,
            label: Label(label),
            ops: types.common,
            read: types.direct,
            compute: Code(compute),
            start: None,
            falls_back: false,
            nta: 0,
            route: None,
            metered: Code::NONE,
            table: Code::NONE,
            slots: Slots {
                at: Offsets::NONE,
                miss: slot::miss::<Any>,
                typed_run: never,
                run: never,
                drop: None,
            },
            step: Step::NONE,
        };
        Self(unit, types)
    }

    /// It is a declared attribute.
    pub const fn declared(mut self, step: Step) -> Self {
        self.0.step = step;
        self
    }

    pub const fn circular(mut self, start: *const ()) -> Self {
        self.0.start = Some(Code(start));
        self
    }

    pub const fn on_cycle(mut self, fallback: *const ()) -> Self {
        self.0.falls_back = true;
        self.circular(fallback)
    }

    pub const fn nta(mut self, position: usize) -> Self {
        self.0.nta = position;
        self
    }

    /// It runs at every read.
    pub const fn direct(self) -> Unit {
        assert!(matches!(self.1.caches, None | Some(Caches { is_copied: true, .. })));
        self.0
    }

    /// It climbs along `route`, and leaves the rest to the unit of the equation that it finds.
    pub const fn forwarder(mut self, route: &'static Route) -> Unit {
        (self.0.read, self.0.route) = (self.1.forward, Some(route));
        self.0
    }

    /// In the record of its host these are its alone: two bits, room for a value, and perhaps a `u32`.
    pub const fn inline<K: Known>(
        self,
        state: usize,
        shift: u8,
        value: usize,
        member: Option<usize>,
    ) -> Unit {
        let (mut unit, caches) = self.cached(Some(Offsets { state, shift, value, member, row: None }));
        (unit.read, unit.slots.miss) = (caches.inline, slot::miss::<K>);
        if !K::IS_ANY {
            unit.slots.run = slot::run_known::<K>;
        }
        unit
    }

    pub const fn table(self) -> Unit {
        let (mut unit, caches) = self.cached(None);
        unit.read = caches.table;
        unit
    }

    pub const fn metered<K: Known, S: Signature>(self) -> Unit {
        let (mut unit, caches) = self.cached(None);
        assert!(caches.is_copied);
        (unit.metered, unit.table) = (Code(uncached::metered::<K, S::Args, S::Out> as _), caches.table);
        unit.read = Code(uncached::through_meter::<S::Args, S::Out> as _);
        unit
    }

    pub const fn recent<K: Known, S: Signature>(self) -> Unit {
        let read = self.caches().recent;
        Unit { read, ..self.metered::<K, S>() }
    }

    const fn caches(&self) -> Caches {
        self.1.caches.expect("the attribute is not `uncached`")
    }

    /// Without offsets, its slots are in the rows of a table.
    const fn cached(self, at: Option<Offsets>) -> (Unit, Caches) {
        let (caches, mut unit) = (self.caches(), self.0);
        let at = if let Some(at) = at { at } else { caches.row };
        unit.slots = Slots { at, typed_run: caches.run, run: caches.run, drop: caches.drop, ..unit.slots };
        (unit, caches)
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

/// Finishes the draft of the unit `$this`. Its code is specialised only when optimising.
#[cfg(debug_assertions)]
#[doc(hidden)]
#[macro_export]
macro_rules! __specialised {
    ($this:expr, $draft:expr, $finish:ident $(<$sig:ty>)? ($($arguments:tt)*)) => {
        $draft.$finish::<$crate::__private::Any $(, $sig)?>($($arguments)*)
    };
}

#[cfg(not(debug_assertions))]
#[doc(hidden)]
#[macro_export]
macro_rules! __specialised {
    ($this:expr, $draft:expr, $finish:ident $(<$sig:ty>)? ($($arguments:tt)*)) => {{
        struct __This;
        impl $crate::__private::Known for __This {
            #[inline(always)]
            fn unit(_: &'static $crate::__private::Unit) -> &'static $crate::__private::Unit {
                $this
            }
        }
        $draft.$finish::<__This $(, $sig)?>($($arguments)*)
    }};
}
