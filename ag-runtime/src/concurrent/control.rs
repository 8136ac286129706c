//! What the workers of one context share, and how they are stopped.
//!
//! Every equation is entered through a comparison of the stack pointer with a window. Stopping closes the window of
//! each worker, which then finds the flag on the slow path. So no equation pays for a look at the flag.

use std::sync::atomic::{AtomicIsize, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Instant;

use crossbeam::channel::{self, RecvTimeoutError, Sender};
use parking_lot::Mutex;

use super::waits::Waits;
use crate::error::EvalError;
use crate::eval::stack::Window;
use crate::sync::PerThread;

#[derive(Default)]
pub(crate) struct Control {
    pub waits: Waits,
    /// How many more threads of the pool may be at work. Relaxed: it only counts.
    pub(super) vacancies: AtomicIsize,
    stop: OnceLock<EvalError>,
    /// The window of each thread that is a worker just now.
    windows: PerThread<Mutex<Option<Window>>>,
}

/// While this lives, stopping reaches the thread.
pub(super) struct Reachable<'c>(&'c Mutex<Option<Window>>, Option<Window>);

impl Drop for Reachable<'_> {
    fn drop(&mut self) {
        *self.0.lock() = self.1.take();
    }
}

impl Control {
    #[inline(always)]
    pub fn is_stopped(&self) -> bool {
        self.stop.get().is_some()
    }

    pub(super) fn why_stopped(&self) -> Option<EvalError> {
        self.stop.get().cloned()
    }

    pub(super) fn reach_thread(&self) -> Result<Reachable<'_>, EvalError> {
        let window = self.windows.get_or(Mutex::default);
        let reachable = Reachable(window, window.lock().replace(Window::of_thread()));
        self.why_stopped().map_or(Ok(reachable), Err)
    }

    /// For a worker that has just placed its window: either it now sees the flag, or the window is closed later.
    pub(super) fn is_stopped_by_now(&self) -> bool {
        let _window = self.windows.get_or(Mutex::default).lock();
        self.is_stopped()
    }

    fn stop(&self, why: EvalError) {
        tracing::debug!(%why, "context stops");
        _ = self.stop.set(why);
        for window in self.windows.iter() {
            // SAFETY: its thread takes it out before it ends, and cannot while the lock is held.
            window.lock().as_ref().inspect(|window| unsafe { window.close() });
        }
        self.waits.wake_all();
    }

    /// Stops it at `deadline`, unless the result is dropped before.
    pub(super) fn stop_at(self: &Arc<Self>, deadline: Instant) -> Sender<()> {
        let (control, (sender, dropped)) = (Arc::clone(self), channel::bounded(0));
        if deadline <= Instant::now() {
            self.stop(EvalError::Deadline);
        } else {
            super::pool::spawn(move || {
                if dropped.recv_deadline(deadline) == Err(RecvTimeoutError::Timeout) {
                    control.stop(EvalError::Deadline);
                }
            });
        }
        sender
    }

    pub(super) fn take_vacancy(&self) -> bool {
        self.vacancies
            .try_update(Ordering::Relaxed, Ordering::Relaxed, |left| (left > 0).then_some(left - 1))
            .is_ok()
    }

    pub(super) fn has_vacancy(&self) -> bool {
        self.vacancies.load(Ordering::Relaxed) > 0
    }

    pub(super) fn add_vacancies(&self, count: isize) {
        self.vacancies.fetch_add(count, Ordering::Relaxed);
    }
}

/// Stops evaluations from any thread. Give it to a context with [`Context::cancelled_by`](crate::Context::cancelled_by).
///
/// Clones are the same handle. It stays cancelled, also for contexts that get it later.
#[derive(Clone, Debug)]
pub struct Cancel(Arc<Mutex<Option<Vec<Weak<Control>>>>>);

impl Cancel {
    /// A handle that is not cancelled.
    pub fn new() -> Self {
        Self(Arc::new(Mutex::new(Some(Vec::new()))))
    }

    /// Makes the evaluations of its contexts end with [`EvalError::Cancelled`]. It does not wait for that.
    pub fn cancel(&self) {
        let controls = self.0.lock().take();
        controls.iter().flatten().filter_map(Weak::upgrade).for_each(|it| it.stop(EvalError::Cancelled));
    }

    /// Whether [`cancel`](Self::cancel) has been called.
    pub fn is_cancelled(&self) -> bool {
        self.0.lock().is_none()
    }

    pub(super) fn watch(&self, control: &Arc<Control>) {
        if let Some(controls) = &mut *self.0.lock() {
            controls.retain(|control| control.strong_count() > 0);
            return controls.push(Arc::downgrade(control));
        }
        control.stop(EvalError::Cancelled);
    }
}

impl Default for Cancel {
    fn default() -> Self {
        Self::new()
    }
}
