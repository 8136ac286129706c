//! Runs the tasks of one job on the calling thread and on threads that it hires, which steal from each other.
//!
//! A hired thread leaves a job as soon as it finds no task, and pushing a task hires one if there is a vacancy. So
//! nobody waits inside a job but its caller, at the end.

use std::sync::LazyLock;
use std::sync::atomic::Ordering;
use std::time::Duration;
use std::{iter, mem, thread};

use crossbeam::channel::{self, Receiver, Sender};
use crossbeam::deque::{Steal, Stealer, Worker as Deque};
use crossbeam::sync::WaitGroup;
use crossbeam::utils::Backoff;
use parking_lot::{Mutex, RwLock};

use super::control::Control;

/// A thread with nothing to do ends after this long.
const IDLE: Duration = Duration::from_secs(2);
/// As on a main thread, since the user's closures may recurse.
const STACK: usize = 8 << 20;

/// Something to run, and what to drop once it has returned.
type Errand = (Box<dyn FnOnce() + Send>, Option<WaitGroup>);

pub(super) fn spawn(work: impl FnOnce() + Send + 'static) {
    assert!(send((Box::new(work), None)), "the system refuses another thread");
}

/// Gives an errand to an idle thread, or to a new one. Returns whether there is one.
fn send(errand: Errand) -> bool {
    static IDLERS: LazyLock<(Sender<Errand>, Receiver<Errand>)> = LazyLock::new(|| channel::bounded(0));
    let Err(refused) = IDLERS.0.try_send(errand) else { return true };
    let serve = || {
        for (work, group) in
            iter::once(refused.into_inner()).chain(iter::from_fn(|| IDLERS.1.recv_timeout(IDLE).ok()))
        {
            work();
            drop(group);
        }
    };
    thread::Builder::new().name("ag".into()).stack_size(STACK).spawn(serve).is_ok()
}

pub(super) struct Job<'j, T> {
    control: &'j Control,
    /// What a hired thread does.
    help: &'j (dyn Fn(&Hand<'_, T>) + Sync),
    stealers: RwLock<Vec<Stealer<T>>>,
    /// The deques of threads that have left.
    spare: Mutex<Vec<Deque<T>>>,
}

/// One thread's part in a job.
pub(super) struct Hand<'h, T> {
    job: &'h Job<'h, T>,
    deque: Deque<T>,
    group: &'h WaitGroup,
}

/// Calls `lead` here, and `help` on each hired thread. Then gives `join` the wait for those, even if `lead` unwinds.
pub(super) fn run<T: Send>(
    control: &Control,
    lead: impl FnOnce(&Hand<'_, T>),
    help: &(dyn Fn(&Hand<'_, T>) + Sync),
    join: &dyn Fn(WaitGroup),
) {
    struct End<'e>(WaitGroup, &'e dyn Fn(WaitGroup), &'e Control);

    impl Drop for End<'_> {
        fn drop(&mut self) {
            // Another thread may work in place of this one.
            self.2.add_vacancies(1);
            (self.1)(mem::take(&mut self.0));
            self.2.add_vacancies(-1);
        }
    }

    let job = Job { control, help, stealers: RwLock::default(), spare: Mutex::default() };
    let end = End(WaitGroup::new(), join, control);
    lead(&job.hand(&end.0));
}

impl<T: Send> Job<'_, T> {
    fn hand<'h>(&'h self, group: &'h WaitGroup) -> Hand<'h, T> {
        let deque = self.spare.lock().pop().unwrap_or_else(|| {
            let deque = Deque::new_lifo();
            self.stealers.write().push(deque.stealer());
            deque
        });
        Hand { job: self, deque, group }
    }

    fn steal(&self) -> Option<T> {
        let attempt = || self.stealers.read().iter().map(Stealer::steal).collect::<Steal<T>>();
        iter::repeat_with(attempt).find(|steal| !steal.is_retry())?.success()
    }
}

impl<T: Send> Hand<'_, T> {
    pub fn push(&self, task: T) {
        self.deque.push(task);
        let Self { job, group, .. } = *self;
        if !job.control.take_vacancy() {
            return;
        }
        let (dispatch, own_group) = (tracing::dispatcher::get_default(Clone::clone), group.clone());
        let help: Box<dyn FnOnce() + Send + '_> = Box::new(move || {
            let hand = job.hand(&own_group);
            tracing::dispatcher::with_default(&dispatch, || (job.help)(&hand));
            job.spare.lock().push(hand.deque);
            job.control.add_vacancies(1);
        });
        // SAFETY: `run` does not return before the errand's group is dropped, which is after the call.
        let help: Box<dyn FnOnce() + Send> = unsafe { mem::transmute(help) };
        if !send((help, Some(group.clone()))) {
            job.control.add_vacancies(1);
        }
    }

    /// Whether others would find nothing to steal here.
    pub fn is_bare(&self) -> bool {
        self.deque.is_empty()
    }

    /// Its own latest task, or another's earliest. Another thread may be about to push one, so it looks for a while.
    pub fn next(&self) -> Option<T> {
        self.deque.pop().or_else(|| {
            let backoff = Backoff::new();
            loop {
                let task = self.job.steal();
                if task.is_some() || backoff.is_completed() || self.job.stealers.read().len() == 1 {
                    return task;
                }
                backoff.snooze();
            }
        })
    }
}

/// Calls `work` on stretches of `items`, with the position of each.
pub(super) fn for_each<T: Send>(control: &Control, items: &mut [T], work: &(dyn Fn(usize, &mut [T]) + Sync)) {
    /// A job is cut into about this many stretches for each thread.
    const STRETCHES: usize = 256;

    let threads = 1 + control.vacancies.load(Ordering::Relaxed).max(0) as usize;
    let grain = (items.len() / (STRETCHES * threads)).max(1);
    let serve = |hand: &Hand<'_, _>, first: Option<_>| serve(hand, first, grain, work);
    run(control, |hand| serve(hand, Some((0, items))), &|hand| serve(hand, None), &WaitGroup::wait);
}

type Stretch<'i, T> = (usize, &'i mut [T]);

fn serve<'i, T: Send>(
    hand: &Hand<'_, Stretch<'i, T>>,
    first: Option<Stretch<'i, T>>,
    grain: usize,
    work: &dyn Fn(usize, &mut [T]),
) {
    for (start, mut items) in first.into_iter().chain(iter::from_fn(|| hand.next())) {
        while items.len() > grain {
            let later;
            (items, later) = items.split_at_mut(items.len() / 2);
            hand.push((start + items.len(), later));
        }
        work(start, items);
    }
}
