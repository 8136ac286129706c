//! The one switch between the real primitives and those that loom checks.
//!
//! State bits and statuses are atomics in raw memory, and values lie beside them. So they are reached by address,
//! and each access to a value is announced, which costs nothing outside a model.
#![allow(unsafe_code)]

#[cfg(ag_loom)]
pub mod model;

use std::sync::atomic::Ordering;

#[cfg(ag_loom)]
pub(crate) use self::model::*;
#[cfg(not(ag_loom))]
pub(crate) use self::real::*;

/// Every ordering between evaluating threads that is stronger than `Relaxed`. A model fails without each.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Order {
    /// A reader that finds `Done` sees the value.
    Read,
    /// A thread that claims a slot comes after the one that emptied it.
    Claim,
    /// An owner's writes come before the state that it leaves.
    Publish,
    /// An owner that changes the state sees who was announced as waiting.
    Notice,
    /// A waiter is listed before it looks at the state.
    Announce,
    /// A waiter that finds `Done` sees the value.
    Awake,
    /// A derived node is attached before its status says so.
    Attach,
    /// A thread that resolves an id sees the node as its status has it.
    Resolve,
}

impl Order {
    #[inline(always)]
    pub fn get(self) -> Ordering {
        match self {
            _ if is_weakened(self) => Ordering::Relaxed,
            Self::Read | Self::Claim | Self::Notice | Self::Awake | Self::Resolve => Ordering::Acquire,
            Self::Publish | Self::Announce | Self::Attach => Ordering::Release,
        }
    }

    /// For an operation that releases as `self` and acquires as `acquire`.
    #[inline(always)]
    pub fn and(self, acquire: Self) -> Ordering {
        match (self.get(), acquire.get()) {
            (Ordering::Relaxed, other) | (other, Ordering::Relaxed) => other,
            _ => Ordering::AcqRel,
        }
    }
}

#[cfg(not(ag_loom))]
mod real {
    use std::ptr::with_exposed_provenance_mut as pointer;
    pub use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU64};
    pub use std::thread_local;

    pub use ::thread_local::ThreadLocal as PerThread;
    pub use parking_lot::{Condvar, Mutex, MutexGuard};
    pub use stacker::remaining_stack;

    /// # Safety
    ///
    /// There are state bits at `address`, for as long as the result is used.
    #[inline(always)]
    pub unsafe fn states<'t>(address: usize) -> &'t AtomicU8 {
        // SAFETY: the caller's promise.
        unsafe { &*pointer(address) }
    }

    /// # Safety
    ///
    /// There is a status at `address`, for as long as the result is used.
    #[inline(always)]
    pub unsafe fn status<'t>(address: usize) -> &'t AtomicU16 {
        // SAFETY: the caller's promise.
        unsafe { &*pointer(address) }
    }

    #[inline(always)]
    pub fn reading(_: usize) {}

    #[inline(always)]
    pub fn writing(_: usize) {}

    #[inline(always)]
    pub fn is_weakened(_: super::Order) -> bool {
        false
    }

    #[inline]
    pub fn wait<'m, T>(condvar: &Condvar, mut guard: MutexGuard<'m, T>) -> MutexGuard<'m, T> {
        condvar.wait(&mut guard);
        guard
    }
}
