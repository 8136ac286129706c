//! Many threads on one tree: the context that users call, over the protocol in `worker`.
#![allow(unsafe_code)]

mod claims;
pub(crate) mod control;
pub(crate) mod parts;
pub(crate) mod pieces;
mod pool;
pub(crate) mod seat;
pub(crate) mod team;
mod waits;
pub(crate) mod worker;

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Instant;
use std::{fmt, iter, thread};

use crossbeam::channel::Sender;
use parking_lot::Mutex;

use self::control::{Cancel, Control};
use self::parts::Parts;
use self::worker::Crew;
use crate::edit::Edit;
use crate::error::EvalError;
use crate::eval::schedule;
use crate::tree::Tree;
use crate::tree::component::Site;
use crate::tree::handle::Id;
use crate::tree::node::{Class, Grammar, down};

/// Far more than any machine has cores.
const MOST_THREADS: usize = 4096;

/// Lets many threads evaluate one tree, with the values that one thread would get.
///
/// It borrows the tree mutably, and is `Sync`. Nodes are read inside the closures that it runs, which may be called
/// from any thread. What they cache stays with the tree.
pub struct Context<'t, G: Grammar> {
    tree: &'t mut Tree<G>,
    control: Arc<Control>,
    /// Each keeps the timer of a deadline going.
    timers: Vec<Sender<()>>,
}

// SAFETY: `Tree::concurrent` has checked the tree's contents, and each method takes a seat.
unsafe impl<G: Grammar> Send for Context<'_, G> {}
// SAFETY: as above.
unsafe impl<G: Grammar> Sync for Context<'_, G> {}

impl<G: Grammar> Tree<G> {
    /// Opens the tree to other threads, until the context is dropped.
    ///
    /// This compiles only if all tokens, arguments and cached values are `Send` and `Sync`, and if panics unwind.
    #[track_caller]
    pub fn concurrent(&mut self) -> Context<'_, G>
    where
        G::Contents: Send + Sync,
    {
        static CORES: LazyLock<usize> =
            LazyLock::new(|| thread::available_parallelism().map_or(1, NonZeroUsize::get));
        const { assert!(cfg!(panic = "unwind"), "a context leaves a cycle across threads by unwinding") };
        let core = self.whole("a context").core;
        core.has_shared_values.set(true);
        core.form_team::<G>();
        core.share();
        Context { tree: self, control: Arc::default(), timers: Vec::new() }.threads(*CORES)
    }
}

impl<G: Grammar> Context<'_, G> {
    /// Sets how many threads, with the caller, work on a `par_` method, on `eval_all` or on a large collection. The
    /// default is one for each core. Threads of your own are not limited.
    #[must_use]
    pub fn threads(self, count: usize) -> Self {
        self.control.vacancies.store(count.clamp(1, MOST_THREADS) as isize - 1, Ordering::Relaxed);
        self
    }

    /// Makes evaluations end with [`EvalError::Cancelled`] once `cancel` is.
    #[must_use]
    pub fn cancelled_by(self, cancel: &Cancel) -> Self {
        cancel.watch(&self.control);
        self
    }

    /// Makes evaluations end with [`EvalError::Deadline`] from `deadline` on.
    #[must_use]
    pub fn deadline(mut self, deadline: Instant) -> Self {
        self.timers.push(self.control.stop_at(deadline));
        self
    }

    fn crew(&self) -> Crew<'_> {
        Crew { core: self.tree.core(), control: &self.control }
    }

    /// Reads attributes of a node on this thread, as [`Tree::eval`] does. The result may borrow cached values, but
    /// holds ids in place of nodes.
    pub fn eval<'c, T: Class<Grammar = G>, R: Send>(
        &'c self,
        id: Id<T>,
        read: impl FnOnce(&'c T) -> R,
    ) -> Result<R, EvalError> {
        let crew = self.crew();
        crew.enter(None, |_| Ok(read(down(id.resolve(crew.core)?))))?
    }

    /// Calls `read` on each node, on the pool. Returns the results in the order of `ids`, or the first error in
    /// that order.
    pub fn par_map<'c, T: Class<Grammar = G>, R: Send>(
        &'c self,
        ids: &[Id<T>],
        read: impl Fn(&'c T) -> R + Sync,
    ) -> Result<Vec<R>, EvalError> {
        let crew = self.crew();
        self.map(ids.len(), |index| Ok(read(down(ids[index].resolve({ crew }.core)?))))
    }

    /// [`Tree::eval_all`], on the pool.
    pub fn eval_all<T: Class<Grammar = G>>(
        &self,
        root: Id<T>,
        attrs: impl IntoIterator<Item = G::Attr>,
    ) -> Result<(), EvalError> {
        let (crew, names) = (self.crew(), Vec::from_iter(attrs.into_iter().map(G::attr_number)));
        crew.enter(None, |_| {
            schedule::eval_all(root.resolve(crew.core)?, G::ATTRIBUTES, G::STEPS.get(), &names)
        })?
    }

    /// Builds subtrees on this thread. They are the tree's own, so attaching them later copies nothing.
    pub fn build<R: Send>(&self, make: impl FnOnce(G::Builder<'_>) -> R) -> Result<R, EvalError> {
        let crew = self.crew();
        crew.enter(None, |_| make(G::builder(Site::new(crew.core))))
    }

    /// Like [`build`](Self::build) for each item, such as a file to parse, with the results of
    /// [`par_map`](Self::par_map).
    pub fn par_build<'i, I: Sync, R: Send>(
        &self,
        items: &'i [I],
        make: impl Fn(G::Builder<'_>, &'i I) -> R + Sync,
    ) -> Result<Vec<R>, EvalError> {
        let crew = self.crew();
        self.map(items.len(), |index| Ok(make(G::builder(Site::new({ crew }.core)), &items[index])))
    }

    /// Gives each of the subtrees at `ids` to one call of `edit`, on the pool, and ends the context.
    ///
    /// The call gets a view of the tree whose one root is that subtree. It may read and edit all below the root, and
    /// set the root's components. Reaching any other node is refused with [`TreeError::Outside`](crate::TreeError).
    /// Every call is made even if another fails, and keeps the edits that it has finished. Once the context is
    /// stopped no further call begins, and those that have begun run to their end.
    ///
    /// If two subtrees overlap, nothing is done. The process aborts if a call moves its view away.
    pub fn par_edit<T: Class<Grammar = G>, R: Send>(
        self,
        ids: &[Id<T>],
        edit: impl Fn(&mut Tree<G>, Id<T>) -> R + Sync,
    ) -> Result<Vec<R>, EvalError> {
        let (this, core) = (&self, self.tree.core());
        core.unshare();
        let tops = ids.iter().map(|id| id.resolve_built(core)).collect::<Result<Vec<_>, _>>()?;
        let mut parts = Parts::cut(Edit::new(core), &tops)?;
        let mut calls: Vec<_> = parts.parts.iter_mut().map(|part| (part, None)).collect();
        pool::for_each(&self.control, &mut calls, &|start, calls| {
            for ((part, result), &id) in calls.iter_mut().zip(&ids[start..]) {
                // SAFETY: `own` calls it once, as the part's owner.
                let work = || unsafe { this.tree.with_view(part, |view| edit(view, id)) };
                let own = || part.own(this.crew().core, work);
                *result = Some(this.control.why_stopped().map_or_else(own, Err));
            }
        });
        calls.into_iter().map(|(_, result)| result.expect("every call is made")).collect()
    }

    /// After a failure it skips the later items, and so finds the first.
    fn map<R: Send>(
        &self,
        len: usize,
        work: impl Fn(usize) -> Result<R, EvalError> + Sync,
    ) -> Result<Vec<R>, EvalError> {
        let mut results: Vec<Option<R>> = iter::repeat_with(|| None).take(len).collect();
        // Relaxed: `end` only spares work.
        let (crew, end, first) = (self.crew(), AtomicUsize::new(len), Mutex::new(None));
        pool::for_each(&self.control, &mut results, &|start, results| {
            let mut index = start;
            let outcome = crew.enter(None, |worker| {
                for result in results.iter_mut().take(end.load(Ordering::Relaxed).saturating_sub(start)) {
                    worker.poll();
                    *result = Some(work(index)?);
                    index += 1;
                }
                Ok(())
            });
            if let Err(error) = outcome.flatten() {
                let mut first = first.lock();
                if end.fetch_min(index, Ordering::Relaxed) > index || first.is_none() {
                    *first = Some(error);
                }
            }
        });
        first
            .into_inner()
            .map_or_else(|| Ok(results.into_iter().map(|it| it.expect("no item has failed")).collect()), Err)
    }
}

impl<G: Grammar> Drop for Context<'_, G> {
    fn drop(&mut self) {
        self.tree.core().unshare();
    }
}

impl<G: Grammar> fmt::Debug for Context<'_, G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context").field("is_stopped", &self.control.is_stopped()).finish_non_exhaustive()
    }
}
