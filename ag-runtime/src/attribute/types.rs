//! The code that depends on a declaration's types, behind pointers.

use std::alloc::Layout;
use std::marker::PhantomData;

use super::parameters::{Keyed, Parameters};
use super::results::{Cacheable, Delivery};
use super::unit::Code;
use crate::cache::slot::{self, Offsets, Run};
use crate::cache::{recent, table};
use crate::eval::{climb, schedule, uncached};
use crate::reflect;
use crate::token::{DebugFn, DropFn, EqFn, drop_glue};
use crate::value::Check;

/// Only what a [`Unit`](super::unit::Unit) takes from this is instantiated.
#[derive(Clone, Copy)]
pub struct Types {
    /// Of a cached value.
    pub layout: Layout,
    /// The size of what an equation yields.
    pub yielded: usize,
    pub(super) common: Common,
    pub(super) direct: Code,
    pub(super) forward: Code,
    pub(super) caches: Option<Caches>,
}

/// What every unit takes.
#[derive(Clone, Copy)]
pub(crate) struct Common {
    pub params: usize,
    /// Refuses arguments with foreign nodes.
    pub admit: Option<unsafe fn(*const u8, Check<'_>)>,
    /// Compares arguments, if they are also `Copy`.
    pub same: Option<EqFn>,
    /// Compares two cached values.
    pub equal: Option<EqFn>,
    /// Shows what a reader gets.
    pub debug: Option<DebugFn>,
    pub show: Option<reflect::Show>,
    pub force: Option<schedule::Force>,
}

#[derive(Clone, Copy)]
pub(super) struct Caches {
    pub is_copied: bool,
    pub run: Run,
    pub drop: Option<DropFn>,
    pub row: Offsets,
    pub inline: Code,
    pub table: Code,
    pub recent: Code,
}

impl Types {
    /// For an attribute that is marked `uncached`. `same` is that of [`Probe`].
    pub const fn uncached<P: Parameters, R: Delivery>(same: Option<EqFn>) -> Self {
        unsafe fn admit<P: Parameters>(args: *const u8, check: Check<'_>) {
            // SAFETY: the caller passes the arguments.
            P::admit(unsafe { &*args.cast() }, check);
        }

        let has_params = P::COUNT > 0;
        Self {
            layout: Layout::new::<()>(),
            yielded: size_of::<R::Yield>(),
            common: Common {
                params: P::COUNT,
                admit: if has_params { Some(admit::<P>) } else { None },
                same,
                equal: None,
                debug: None,
                show: if has_params { None } else { Some(reflect::show::<R::Out>) },
                force: if has_params { None } else { Some(schedule::force::<R::Out>) },
            },
            direct: Code(uncached::direct::<P::Args, R::Out> as _),
            forward: Code(climb::forward::<P::Args, R::Out> as _),
            caches: None,
        }
    }

    pub const fn cached<P: Keyed, R: Cacheable>() -> Self {
        #[inline]
        unsafe fn admit<P: Keyed>(args: *const u8, check: Check<'_>) {
            // SAFETY: the caller passes the arguments.
            P::check(unsafe { &*args.cast() }, check);
        }

        // The block is evaluated once for each signature.
        const {
            // SAFETY: the caller passes two lists of arguments.
            let mut types =
                Self::uncached::<P, R>(Some(|one, other| unsafe { P::same(&*one.cast(), &*other.cast()) }));
            if P::COUNT > 0 {
                types.common.admit = Some(admit::<P>);
            } else {
                types.common.show = Some(reflect::show_and_link::<R>);
            }
            (types.layout, types.common.equal) = (Layout::new::<R::Kept>(), R::EQUAL);
            types.caches = Some(Caches {
                is_copied: R::COPIED,
                run: slot::run::<P, R>,
                drop: drop_glue::<R::Kept>(),
                row: table::offsets::<P::Key, R::Kept>(),
                inline: Code(slot::inline::<R> as _),
                table: Code(table::table::<P, R> as _),
                recent: Code(recent::recent::<P, R> as _),
            });
            types
        }
    }

    /// Adds the `Debug` form of what readers get.
    pub const fn shown(mut self, debug: Option<DebugFn>) -> Self {
        self.common.debug = debug;
        self
    }

    /// Adds the equality of what equations yield, if they have one.
    pub const fn compared(mut self, equal: Option<EqFn>) -> Self {
        self.common.equal = equal;
        self
    }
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
