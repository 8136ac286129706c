//! The code that depends on a declaration's types, behind pointers.

use std::marker::PhantomData;

use super::parameters::{Keyed, Parameters};
use super::results::{Cacheable, Delivery};
use super::unit::Code;
use crate::cache::slot::{self, Offsets, Run};
use crate::cache::{recent, table};
use crate::eval::{climb, schedule, uncached};
use crate::reflect;
use crate::schema::Room;
use crate::token::{DebugFn, DropFn, EqFn, drop_glue};
use crate::track::Tracking;
use crate::value::Check;

/// Only what a [`Unit`](super::unit::Unit) takes from this is instantiated.
#[derive(Clone, Copy)]
pub struct Types {
    /// For a cached value.
    pub room: Room,
    /// The size of what an equation yields.
    pub yielded: usize,
    /// Readers get what the equations yield.
    pub(super) is_copied: bool,
    pub(super) shared: &'static Shared,
    /// Those of a table's row.
    pub(super) row: Offsets,
    pub(super) direct: Code,
    pub(super) forward: Code,
    caches: Option<Caches>,
}

/// The `Reader` for each kind of cache.
#[derive(Clone, Copy)]
pub(super) struct Caches {
    pub inline: Code,
    pub table: Code,
    pub recent: Code,
    /// These are for a grammar with regions.
    pub tracked_recent: Code,
    pub tracking: Tracking,
}

impl Types {
    /// For an attribute that is marked `uncached`.
    pub const fn uncached<P: Parameters, R: Delivery>(shared: &'static Shared) -> Self {
        Self {
            room: Room::of::<()>(),
            yielded: size_of::<R::Yield>(),
            is_copied: true,
            shared,
            row: Offsets::NONE,
            direct: Code(uncached::direct::<P::Args, R::Out> as _),
            forward: Code(climb::forward::<P::Args, R::Out> as _),
            caches: None,
        }
    }

    pub const fn cached<P: Keyed, R: Cacheable>(shared: &'static Shared) -> Self {
        Self {
            room: Room::of::<R::Kept>(),
            is_copied: R::COPIED,
            row: table::offsets::<P::Key, R::Kept>(),
            caches: Some(Caches {
                inline: Code(slot::inline::<R> as _),
                table: Code(table::table::<P, R> as _),
                recent: Code(recent::recent::<P, R, 0> as _),
                tracked_recent: Code(recent::recent::<P, R, 1> as _),
                tracking: Tracking::new::<P, R>(),
            }),
            ..Self::uncached::<P, R>(shared)
        }
    }

    pub const fn tracking(&self) -> Tracking {
        self.caches().tracking
    }

    pub(super) const fn caches(&self) -> &Caches {
        let Some(caches) = &self.caches else { panic!("the attribute is `uncached`") };
        caches
    }
}

/// What all units of one signature use.
pub struct Shared {
    pub(crate) params: usize,
    /// Refuses arguments with foreign nodes.
    pub(crate) admit: Option<unsafe fn(*const u8, Check<'_>)>,
    /// Compares arguments, if they are also `Copy`.
    pub(crate) same: Option<EqFn>,
    /// Compare and drop cached values.
    pub(crate) equal: Option<EqFn>,
    pub(crate) drop: Option<DropFn>,
    pub(crate) run: Run,
    /// Shows what a reader gets.
    pub(crate) debug: Option<DebugFn>,
    pub(crate) show: Option<reflect::Show>,
    pub(crate) force: Option<schedule::Force>,
}

impl Shared {
    /// `same` is that of [`Probe`].
    pub const fn uncached<P: Parameters, R: Delivery>(debug: Option<DebugFn>, same: Option<EqFn>) -> Self {
        #[inline]
        unsafe fn admit<P: Parameters>(args: *const u8, check: Check<'_>) {
            // SAFETY: the caller passes the arguments.
            P::admit(unsafe { &*args.cast() }, check);
        }

        let has_params = P::COUNT > 0;
        Self {
            params: P::COUNT,
            admit: if has_params { Some(admit::<P>) } else { None },
            same,
            equal: None,
            drop: None,
            run: never,
            debug,
            show: if has_params { None } else { Some(reflect::show::<R::Out>) },
            force: if has_params { None } else { Some(schedule::force::<R::Out>) },
        }
    }

    /// `equal` is for what equations yield.
    pub const fn cached<P: Keyed, R: Cacheable>(debug: Option<DebugFn>, equal: Option<EqFn>) -> Self {
        #[inline]
        unsafe fn admit<P: Keyed>(args: *const u8, check: Check<'_>) {
            // SAFETY: the caller passes the arguments.
            P::check(unsafe { &*args.cast() }, check);
        }

        unsafe fn same<P: Keyed>(one: *const u8, other: *const u8) -> bool {
            // SAFETY: the caller passes two lists of arguments.
            unsafe { P::same(&*one.cast(), &*other.cast()) }
        }

        let has_params = P::COUNT > 0;
        Self {
            admit: if has_params { Some(admit::<P>) } else { None },
            equal: if R::EQUAL.is_some() { R::EQUAL } else { equal },
            drop: drop_glue::<R::Kept>(),
            run: slot::run::<P, R>,
            show: if has_params { None } else { Some(reflect::show_and_link::<R>) },
            ..Self::uncached::<P, R>(debug, Some(same::<P>))
        }
    }
}

fn never(_: usize, _: &'static super::unit::Unit, _: bool) -> bool {
    unreachable!("an attribute that is `uncached` has no slots")
}

/// The equality that a circular attribute must have.
pub const fn equality<T: PartialEq>() -> Option<EqFn> {
    crate::token::Ops::<T>::EQ
}

/// Has `SAME` if a cycle can be told from a recursion by these arguments, and otherwise that of `Lacks`.
pub struct Probe<Args>(PhantomData<Args>);

impl<Args: Copy + PartialEq> Probe<Args> {
    pub const SAME: Option<EqFn> = equality::<Args>();
}

impl<Args> crate::token::Lacks for Probe<Args> {}

/// Has `EQ` if a `T` can be compared, and otherwise that of `Lacks`. Zeros of either sign differ.
pub struct Interchangeable<T>(PhantomData<T>);

impl<T: PartialEq + 'static> Interchangeable<T> {
    // SAFETY: the caller passes two `T`s.
    pub const EQ: Option<EqFn> = Some(|one, other| unsafe {
        let (one, other) = (&*one.cast::<T>(), &*other.cast::<T>());
        let bits = |it: &dyn std::any::Any| {
            it.downcast_ref().copied().or(it.downcast_ref::<f32>().map(|&it| it.into())).map(f64::to_bits)
        };
        bits(one).map_or_else(|| one == other, |one| Some(one) == bits(other))
    });
}

impl<T> crate::token::Lacks for Interchangeable<T> {}
