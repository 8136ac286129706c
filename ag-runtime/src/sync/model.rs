//! The primitives under `--cfg ag_loom`. The atomics and cells that stand for raw memory are made as a model
//! starts, since making one counts as a write, and are given to addresses as those come up.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::{Deref, DerefMut};
use std::rc::Rc;
use std::sync::LazyLock;

use loom::cell::UnsafeCell;
use loom::sync::atomic::{AtomicBool, Ordering};
pub(crate) use loom::sync::atomic::{AtomicU8, AtomicU16, AtomicU64};
use loom::thread::{self, Thread, ThreadId};

use super::Order;

/// How many addresses of each kind one model may use.
const ADDRESSES: usize = 32;

struct Shadows<T>(Vec<T>, RefCell<HashMap<usize, usize>>);

impl<T: Default> Default for Shadows<T> {
    fn default() -> Self {
        Self((0..ADDRESSES).map(|_| T::default()).collect(), RefCell::default())
    }
}

impl<T> Shadows<T> {
    fn at(&self, address: usize) -> &T {
        let mut given = self.1.borrow_mut();
        let next = given.len();
        &self.0[*given.entry(address).or_insert(next)]
    }
}

#[derive(Default)]
struct Memory {
    states: Shadows<AtomicU8>,
    statuses: Shadows<AtomicU16>,
    values: Shadows<UnsafeCell<()>>,
}

std::thread_local! {
    /// All threads of a model run on one thread of the system.
    static MEMORY: RefCell<Option<Rc<Memory>>> = const { RefCell::new(None) };
}

/// Begins one execution of a model.
pub fn start() {
    MEMORY.set(Some(Rc::default()));
}

fn memory<'t>() -> &'t Memory {
    // SAFETY: it is replaced only between executions.
    unsafe { &*MEMORY.with_borrow(|memory| Rc::as_ptr(memory.as_ref().expect("a model has started"))) }
}

pub(crate) unsafe fn states<'t>(address: usize) -> &'t AtomicU8 {
    memory().states.at(address)
}

pub(crate) unsafe fn status<'t>(address: usize) -> &'t AtomicU16 {
    memory().statuses.at(address)
}

pub(crate) fn reading(address: usize) {
    memory().values.at(address).with(|_| ());
}

pub(crate) fn writing(address: usize) {
    memory().values.at(address).with_mut(|_| ());
}

/// Whether `AG_WEAKEN` names this ordering.
pub(crate) fn is_weakened(order: Order) -> bool {
    static NAME: LazyLock<Option<String>> = LazyLock::new(|| std::env::var("AG_WEAKEN").ok());
    NAME.as_ref().is_some_and(|name| *name == format!("{order:?}"))
}

/// The stacks of a model are not those that the system knows, and are large enough.
pub(crate) fn remaining_stack() -> Option<usize> {
    Some(1 << 30)
}

/// The threads of a model that are parked for one cause. No other runs between two of loom's own operations.
#[derive(Default)]
pub(crate) struct Condvar(std::sync::Mutex<Vec<Thread>>);

impl Condvar {
    fn enlist(&self) {
        self.0.lock().expect("it is not poisoned").push(thread::current());
    }

    /// It wakes all, as a condition variable may.
    pub fn notify_one(&self) {
        let parked = std::mem::take(&mut *self.0.lock().expect("it is not poisoned"));
        parked.iter().for_each(Thread::unpark);
    }
}

/// Loom's own is poisoned when any thread of the model unwinds meanwhile, since they all share one of the system.
#[derive(Default)]
pub(crate) struct Mutex<T> {
    is_locked: AtomicBool,
    unlocked: Condvar,
    value: std::cell::UnsafeCell<T>,
}

// SAFETY: a guard has the value to itself.
unsafe impl<T: Send> Sync for Mutex<T> {}

pub(crate) struct MutexGuard<'m, T>(&'m Mutex<T>);

impl<T> Mutex<T> {
    pub fn lock(&self) -> MutexGuard<'_, T> {
        while self.is_locked.swap(true, Ordering::Acquire) {
            self.unlocked.enlist();
            thread::park();
        }
        MutexGuard(self)
    }
}

impl<T> Deref for MutexGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: the lock is held.
        unsafe { &*self.0.value.get() }
    }
}

impl<T> DerefMut for MutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: the lock is held.
        unsafe { &mut *self.0.value.get() }
    }
}

impl<T> Drop for MutexGuard<'_, T> {
    fn drop(&mut self) {
        self.0.is_locked.swap(false, Ordering::Release);
        self.0.unlocked.notify_one();
    }
}

pub(crate) fn wait<'m, T>(condvar: &Condvar, guard: MutexGuard<'m, T>) -> MutexGuard<'m, T> {
    let mutex = guard.0;
    condvar.enlist();
    drop(guard);
    thread::park();
    mutex.lock()
}

/// A value for each thread of the model.
pub(crate) struct PerThread<T>(std::sync::Mutex<Vec<(ThreadId, Box<T>)>>);

impl<T> Default for PerThread<T> {
    fn default() -> Self {
        Self(Default::default())
    }
}

impl<T> PerThread<T> {
    pub fn get_or(&self, make: impl FnOnce() -> T) -> &T {
        let thread = thread::current().id();
        let position = self.0.lock().expect("it is not poisoned").iter().position(|(it, _)| *it == thread);
        let position = position.unwrap_or_else(|| {
            let value = Box::new(make());
            let mut all = self.0.lock().expect("it is not poisoned");
            all.push((thread, value));
            all.len() - 1
        });
        self.iter().nth(position).expect("nothing is removed")
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        let all = self.0.lock().expect("it is not poisoned");
        // SAFETY: the boxes live as long as `self`.
        Vec::from_iter(all.iter().map(|(_, value)| unsafe { &*std::ptr::from_ref::<T>(value) })).into_iter()
    }
}

macro_rules! local {
    ($(#[$doc:meta])* static $name:ident: $ty:ty = const $value:block;) => {
        loom::thread_local!($(#[$doc])* static $name: $ty = $value);
    };
}
pub(crate) use local as thread_local;
