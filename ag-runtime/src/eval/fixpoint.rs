//! Least fixed points: components are found as they are met, and each is solved by a worklist.
//!
//! Every instance whose value is provisional is a *member*, numbered in the order met, as on the stack of
//! Tarjan's algorithm (Tarjan 1972, "Depth-first search and linear graph algorithms"). A circular instance
//! that reads no member older than itself is the *root* of a component, which consists of it and every
//! younger member. The root reruns the circular members whose inputs have changed, in sweeps that follow
//! the order in which they first finished, and then makes all final. If a rerun reads an older member, the
//! component merges into that one's, and its root carries on. That first order carries a change out of
//! nested loops in one sweep, but into only one of them. So in a component that is slow to settle, every other
//! sweep is in reverse postorder, which does the opposite.
//!
//! A member that is not circular is never iterated. When an input changes it goes stale, and is recomputed
//! if it is read again; so it needs no equality, and always agrees with the current approximations.
//!
//! A rewrite is not monotone, so the members that are steps of rewrites count as none until the others have
//! converged. Those whose rule then holds become final together, and the rest of the component starts afresh.
//!
//! Approximations live in their slots and are replaced in place. That is sound because a circular member
//! changes only at the end of its start value, of its own first run or of a run in its root's loop, and a
//! member goes stale only then, or when a panic discards what it has read. Every equation that read the old
//! value ran inside that computation or that root, and has returned.
#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::mem;
use std::ops::Range;
use std::sync::atomic::Ordering;

use rustc_hash::FxHashMap;

use super::stack::{self, Call};
use super::{demand, fail};
use crate::attribute::unit::OnCycle;
use crate::cache::slot::{self, Entry, State};
use crate::error::{EvalError, Instance};
use crate::track::frame::Frame;
use crate::track::recheck;
use crate::tree::local::Lane;

const NONE: u32 = u32::MAX;
/// Most components settle within these, and are spared the search for a better order.
const SWEEPS_AS_FINISHED: u64 = 2;

/// The unfinished fixed points of one thread on one tree.
#[derive(Default)]
pub(super) struct Unfinished(UnsafeCell<Graph>);

#[derive(Clone, Copy)]
pub(crate) struct Fixpoint<'t>(Lane<'t>);

impl<'t> Lane<'t> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn fixpoint(self) -> Fixpoint<'t> {
        Fixpoint(self)
    }
}

#[derive(Default)]
struct Graph {
    members: Vec<Member>,
    /// The numbers of members whose slot has no room for one.
    numbers: FxHashMap<Entry, u32>,
    /// The members read by the equations that are running, innermost last.
    reads: Vec<u32>,
    /// The oldest member read since the innermost circular instance began.
    oldest: u32,
    edges: Vec<Edge>,
    /// Circular members that must run again, and are in no root's queue yet.
    dirty: Vec<u32>,
    /// How many members have finished their first run. It only orders the work, so it may wrap.
    finished: u32,
    /// One more than the number that the latest step of a rewrite was given.
    steps_end: u32,
    spare_queue: Queue,
}

/// Dirty members by their turn, which is the sweep in the high half and their rank in the low half.
type Queue = BinaryHeap<Reverse<(u64, u32)>>;

struct Member {
    entry: Entry,
    /// The newest edge that reads this member.
    readers: u32,
    /// The edges of this member's latest run.
    inputs: Range<u32>,
    /// Its position in an even sweep, and in an odd one.
    ranks: [u32; 2],
    changes: u32,
    /// An input has changed since it ran.
    is_dirty: bool,
    /// Its start value is being computed or, if it is not circular, it is being recomputed.
    is_busy: bool,
}

struct Edge {
    input: u32,
    reader: u32,
    /// The next older edge that reads the same input.
    next: u32,
}

/// The sizes of the graph when a circular instance began. Dropping it undoes what has been added since.
struct Scope<'f> {
    fixpoint: Fixpoint<'f>,
    root: u32,
    reads: usize,
    edges: usize,
    dirty: usize,
    oldest: u32,
}

impl Fixpoint<'_> {
    /// Grows whenever the running equation reads a provisional value.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn reads(self) -> usize {
        self.with(|graph| graph.reads.len())
    }

    /// How many members there are.
    pub fn len(self) -> usize {
        self.with(|graph| graph.members.len())
    }

    /// Whether `entry` is a member. This changes nothing, so that any thread may ask while this one is blocked.
    #[inline]
    pub fn has(self, entry: Entry) -> bool {
        // SAFETY: `with` is not running.
        let graph = unsafe { &*self.0.local.evaluator.unfinished.0.get() };
        graph
            .find(entry)
            .and_then(|number| graph.members.get(number as usize))
            .is_some_and(|it| it.entry == entry)
    }

    /// `work` runs no user code and does not call this again.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn with<R>(self, work: impl FnOnce(&mut Graph) -> R) -> R {
        // SAFETY: by the above, this is the only reference.
        work(unsafe { &mut *self.0.local.evaluator.unfinished.0.get() })
    }

    /// Evaluates a circular instance whose slot is empty. Returns `false` if that must start afresh.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn solve(self, entry: Entry) -> bool {
        let frame = entry.frame(self.0);
        let scope = self.with(|graph| Scope {
            fixpoint: self,
            reads: graph.reads.len(),
            edges: graph.edges.len(),
            dirty: graph.dirty.len(),
            oldest: mem::replace(&mut graph.oldest, NONE),
            root: graph.add(entry),
        });
        // SAFETY: the slot stays empty.
        unsafe { entry.set_state(State::Running, self.0.worker) };
        let changed = demand::run(entry, self.0);
        let oldest = self.with(|graph| graph.oldest);
        if oldest == NONE && entry.member().is_some() {
            // It has read no approximation, so it is on no cycle.
            self.with(|graph| {
                graph.members.truncate(scope.root as usize);
                graph.oldest = scope.oldest;
            });
            // SAFETY: `run` has filled the slot.
            unsafe { entry.finish(self.0, frame.map(Frame::leave)) };
            mem::forget(scope);
            return true;
        }
        // SAFETY: as above.
        unsafe { entry.set_state(State::Provisional, self.0.worker) };
        self.with(|graph| graph.finish_first(scope.root, scope.reads, changed));
        if oldest < scope.root {
            frame.map(Frame::leave_unfinished);
            scope.merge();
            return true;
        }
        self.converge(scope, entry, frame)
    }

    #[inline(never)]
    fn converge(self, scope: Scope<'_>, root: Entry, frame: Option<Frame<'_>>) -> bool {
        if self.with(|graph| graph.dirty.len() > scope.dirty) {
            self.iterate(&scope);
        }
        let from = frame.map(Frame::leave_unfinished);
        if self.with(|graph| graph.oldest < scope.root) {
            scope.merge();
        } else if self.with(|graph| graph.steps_end > scope.root && graph.decide_rewrites(&scope, from)) {
            drop(scope);
            return root.state() == State::Done;
        } else {
            scope.close(from);
        }
        true
    }

    /// Reruns dirty members until there are none, or until the component turns out to have an older root.
    fn iterate(self, scope: &Scope<'_>) {
        let limit =
            self.with(|graph| graph.members[scope.root as usize].entry).node().core().limits.get().changes;
        let mut queue = self.with(|graph| mem::take(&mut graph.spare_queue));
        let (mut turn, mut reruns, mut is_reranked) = (0, 0_usize, false);
        while let Some((number, entry)) = self.with(|graph| graph.next_dirty(scope, &mut queue, &mut turn)) {
            reruns += 1;
            self.0.worker.inspect(|worker| worker.poll());
            if turn >> 32 == SWEEPS_AS_FINISHED && !mem::replace(&mut is_reranked, true) {
                self.with(|graph| graph.rank_by_readers(scope.root));
            }
            let frame = entry.frame(self.0);
            let changed = demand::run(entry, self.0);
            frame.map(Frame::leave);
            let changes = self.with(|graph| graph.finish_again(number, scope.reads, changed));
            if changes > limit
                && changes - limit > self.with(|graph| graph.members.len() - scope.root as usize)
            {
                fail(EvalError::Diverged { at: Instance::new(&entry.unit.label, entry.node()), changes });
            }
        }
        self.with(|graph| graph.spare_queue = queue);
        tracing::debug!(sweeps = (turn >> 32) + 1, reruns, "fixed point iterated");
    }

    /// Gives a circular instance that is read during its first run its start value.
    #[inline(never)]
    pub(super) fn start(self, entry: Entry) {
        let number = self.with(|graph| graph.number(entry));
        // SAFETY: the slot is empty, or filled by a nested call whose readers have returned.
        self.busy(number, entry, &mut || unsafe {
            let frame = entry.frame(self.0);
            entry.start();
            frame.map(Frame::leave);
            demand::refuse_if_interrupted(entry, self.0);
            entry.set_state(State::Provisional, self.0.worker);
        });
        self.with(|graph| {
            // It has readers already only if the start value needed the instance, and so replaced a nested one.
            graph.invalidate_readers(number);
            graph.read(number);
        });
    }

    /// Reads a provisional value, after recomputing it if it is stale.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn read(self, entry: Entry) {
        let number = self.with(|graph| graph.number(entry));
        if !entry.is_circular() && self.with(|graph| graph.members[number as usize].is_dirty) {
            self.busy(number, entry, &mut || demand::compute(entry, self.0));
        } else {
            self.with(|graph| graph.read(number));
        }
    }

    /// Whether an input of a member has changed since it ran.
    #[inline(never)]
    pub fn is_stale(self, entry: Entry) -> bool {
        self.with(|graph| graph.members[graph.number(entry) as usize].is_dirty)
    }

    /// Runs `work` for a member, and watches for a cycle if that is already under way.
    #[inline(never)]
    fn busy(self, number: u32, entry: Entry, work: &mut dyn FnMut()) {
        struct Restore<'f>(Fixpoint<'f>, u32, bool);

        impl Drop for Restore<'_> {
            fn drop(&mut self) {
                self.0.with(|graph| graph.members[self.1 as usize].is_busy = self.2);
            }
        }

        let was_busy = self.with(|graph| mem::replace(&mut graph.members[number as usize].is_busy, true));
        let _restore = Restore(self, number, was_busy);
        if was_busy {
            stack::watched(Call::cached(entry), work)
        } else {
            stack::guarded(Call::cached(entry), work)
        }
    }

    /// Settles an instance that is not circular, and that has read approximations or been reentered.
    #[inline(never)]
    pub(super) fn join(self, entry: Entry, reads: usize, from: Option<usize>) {
        self.with(|graph| {
            let known = match entry.state() {
                State::Done => return,
                State::Provisional => Some(graph.number(entry)),
                State::Empty | State::Running => None,
            };
            if graph.reads.len() == reads {
                // SAFETY: the equation has just filled the slot.
                return unsafe { entry.finish(self.0, from) };
            }
            // SAFETY: as above.
            unsafe { entry.set_state(State::Provisional, self.0.worker) };
            let number = known.unwrap_or_else(|| graph.add(entry));
            graph.members[number as usize].is_dirty = false;
            graph.finish_again(number, reads, false);
            graph.read(number);
        });
    }
}

impl Scope<'_> {
    /// Leaves the component to an older root.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn merge(self) {
        self.fixpoint.with(|graph| {
            graph.reads.push(self.root);
            graph.oldest = graph.oldest.min(self.oldest);
        });
        mem::forget(self);
    }

    /// Records what `members` have read, which are about to be published.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn seal(&self, root: Entry, members: impl Iterator<Item = Entry>, from: Option<usize>) {
        if root.unit.tracking.is_some() {
            recheck::seal_cycle(root, members, self.fixpoint.0, from);
        }
    }

    /// Makes the component final.
    fn close(self, from: Option<usize>) {
        let has_stale = self.fixpoint.with(|graph| {
            let (mut has_stale, members) = (false, &graph.members[self.root as usize..]);
            let finished = members.iter().filter(|it| !it.is_dirty).map(|it| it.entry);
            self.seal(members[0].entry, finished.filter(|it| it.state() == State::Provisional), from);
            for member in members {
                if member.entry.state() == State::Provisional {
                    has_stale |= member.is_dirty;
                    if !member.is_dirty {
                        // SAFETY: a provisional slot is full.
                        unsafe { member.entry.publish(self.fixpoint.0) };
                    }
                }
            }
            if !has_stale {
                graph.edges.truncate(self.edges);
                graph.remove_from(self.root);
                graph.oldest = self.oldest;
            }
            has_stale
        });
        if !has_stale {
            mem::forget(self);
        }
    }
}

impl Drop for Scope<'_> {
    /// Discards the members that are still provisional: the stale ones, or after a panic or a rewrite all.
    #[inline(never)]
    fn drop(&mut self) {
        let discarded = self.fixpoint.with(|graph| {
            let older = graph.reads.split_off(self.reads).into_iter().filter(|&number| number < self.root);
            // An equation further out may catch the panic, and then depends on what was read here.
            graph.reads.extend(older);
            let edges = graph.edges.split_off(self.edges);
            for edge in &edges {
                if edge.input < self.root {
                    graph.reads.push(edge.input);
                    let readers = &mut graph.members[edge.input as usize].readers;
                    if *readers != NONE && *readers as usize >= self.edges {
                        *readers = edge.next;
                    }
                }
            }
            let dirty = graph.dirty.split_off(self.dirty);
            graph.dirty.extend(dirty.into_iter().filter(|&number| number < self.root));
            // Older members that were recomputed here lose their edges, so they and their readers go stale.
            for edge in edges.iter().filter(|edge| edge.reader < self.root) {
                let reader = &mut graph.members[edge.reader as usize];
                if !mem::take(&mut reader.inputs).is_empty() {
                    reader.is_dirty = true;
                    graph.invalidate_readers(edge.reader);
                }
            }
            graph.oldest = graph.oldest.min(self.oldest);
            let entries = graph.members[self.root as usize..].iter().map(|member| member.entry);
            let entries: Vec<Entry> = entries.filter(|entry| entry.state() == State::Provisional).collect();
            graph.remove_from(self.root);
            entries
        });
        // SAFETY: every equation that read these values ran inside this scope.
        unsafe { slot::discard_all(discarded.into_iter(), self.fixpoint.0.worker) };
    }
}

impl Graph {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn add(&mut self, entry: Entry) -> u32 {
        let number = self.members.len() as u32;
        match entry.member() {
            Some(room) => room.store(number, Ordering::Relaxed),
            None => _ = self.numbers.insert(entry, number),
        }
        if entry.unit.on_cycle == OnCycle::Waits {
            self.steps_end = number + 1;
        }
        let (is_dirty, is_busy) = (false, false);
        self.members.push(Member {
            entry,
            readers: NONE,
            inputs: 0..0,
            ranks: [0; 2],
            changes: 0,
            is_dirty,
            is_busy,
        });
        number
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn number(&self, entry: Entry) -> u32 {
        self.find(entry).expect("it is a member")
    }

    /// The number of `entry` if it is a member, and otherwise any or none.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn find(&self, entry: Entry) -> Option<u32> {
        match entry.member() {
            Some(room) => Some(room.load(Ordering::Relaxed)),
            None => self.numbers.get(&entry).copied(),
        }
    }

    /// In a component that has converged, makes the steps final whose rule holds. If there are none it makes all
    /// steps final, provided that this may take a fallback off its cycle. Returns whether it did either.
    #[cold]
    fn decide_rewrites(&self, scope: &Scope<'_>, from: Option<usize>) -> bool {
        let entries = self.members[scope.root as usize..]
            .iter()
            .map(|it| it.entry)
            .filter(|it| it.state() == State::Provisional);
        let of_kind = |kind: OnCycle| entries.clone().filter(move |entry| entry.unit.on_cycle == kind);
        let mut decided: Vec<Entry> = of_kind(OnCycle::Waits).filter(|entry| entry.has_result()).collect();
        if decided.is_empty() && of_kind(OnCycle::FallsBack).next().is_some() {
            decided.extend(of_kind(OnCycle::Waits));
        }
        if !decided.is_empty() {
            scope.seal(self.members[scope.root as usize].entry, decided.iter().copied(), from);
        }
        // SAFETY: a provisional slot is full.
        decided.iter().for_each(|entry| unsafe { entry.publish(scope.fixpoint.0) });
        !decided.is_empty()
    }

    fn remove_from(&mut self, root: u32) {
        if !self.numbers.is_empty() {
            for member in &self.members[root as usize..] {
                self.numbers.remove(&member.entry);
            }
        }
        self.members.truncate(root as usize);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read(&mut self, number: u32) {
        self.reads.push(number);
        self.oldest = self.oldest.min(number);
    }

    /// Takes the reads from `from` on as the inputs of a circular member that has run for the first time.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn finish_first(&mut self, number: u32, from: usize, changed: bool) {
        let inputs = self.link(number, from);
        self.finished = self.finished.wrapping_add(1);
        let member = &mut self.members[number as usize];
        (member.inputs, member.ranks) = (inputs, [self.finished; 2]);
        if changed && member.readers != NONE {
            std::hint::cold_path();
            self.invalidate_readers(number);
        }
    }

    /// The same for any other run. Most read what they read before, and keep their edges.
    /// Returns how often the member has changed, if it just has.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn finish_again(&mut self, number: u32, from: usize, changed: bool) -> usize {
        let Range { start, end } = self.members[number as usize].inputs;
        let (old, new) = (&self.edges[start as usize..end as usize], &self.reads[from..]);
        if old.len() == new.len() && old.iter().zip(new).all(|(edge, &input)| edge.input == input) {
            self.reads.truncate(from);
        } else {
            self.members[number as usize].inputs = self.link(number, from);
        }
        if !changed {
            return 0;
        }
        let changes = &mut self.members[number as usize].changes;
        *changes += 1;
        let changes = *changes as usize;
        self.invalidate_readers(number);
        changes
    }

    /// Turns the reads from `from` on into edges to `reader`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn link(&mut self, reader: u32, from: usize) -> Range<u32> {
        let start = self.edges.len() as u32;
        for &input in &self.reads[from..] {
            let next = mem::replace(&mut self.members[input as usize].readers, self.edges.len() as u32);
            self.edges.push(Edge { input, reader, next });
        }
        self.reads.truncate(from);
        start..self.edges.len() as u32
    }

    /// Ranks a component for the odd sweeps, in reverse postorder along its readers.
    #[cold]
    fn rank_by_readers(&mut self, root: u32) {
        let mut is_seen = vec![false; self.members.len() - root as usize];
        is_seen[0] = true;
        let (mut rank, mut path) = (is_seen.len() as u32, vec![(root, self.members[root as usize].readers)]);
        while let Some((number, at)) = path.pop() {
            let Some(&Edge { reader, next, .. }) = self.edges.get(at as usize) else {
                self.members[number as usize].ranks[1] = rank;
                rank -= 1;
                continue;
            };
            path.push((number, next));
            if reader >= root && !mem::replace(&mut is_seen[(reader - root) as usize], true) {
                path.push((reader, self.members[reader as usize].readers));
            }
        }
    }

    /// The member that is to run after the one that had `turn`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next_dirty(&mut self, scope: &Scope<'_>, queue: &mut Queue, turn: &mut u64) -> Option<(u32, Entry)> {
        if self.oldest < scope.root {
            self.dirty.extend(queue.drain().map(|Reverse((_, number))| number));
            return None;
        }
        // Along a chain the member that has just become dirty is next, and need not pass through the queue.
        let mut next: Option<(u64, u32)> = None;
        for &number in &self.dirty[scope.dirty..] {
            let ranks = self.members[number as usize].ranks;
            let turn_in = |sweep: u64| sweep << 32 | u64::from(ranks[sweep as usize % 2]);
            let its_turn = turn_in((*turn >> 32) + u64::from(turn_in(*turn >> 32) <= *turn));
            if let Some(other) = next.replace((its_turn, number)) {
                queue.push(Reverse(other));
            }
        }
        self.dirty.truncate(scope.dirty);
        let number;
        (*turn, number) = match next {
            None => queue.pop()?.0,
            Some(next) => match queue.peek_mut() {
                Some(mut first) if first.0 < next => mem::replace(&mut first.0, next),
                _ => next,
            },
        };
        let member = &mut self.members[number as usize];
        member.is_dirty = false;
        Some((number, member.entry))
    }

    /// Marks what has read `changed`, through members that are not circular and up to those that are.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn invalidate_readers(&mut self, changed: u32) {
        // The free end of `reads` serves as the stack.
        let (bottom, mut next_input) = (self.reads.len(), Some(changed));
        while let Some(input) = next_input {
            let input = input as usize;
            let (mut kept, mut at) = (None::<usize>, self.members[input].readers);
            while at != NONE {
                let Edge { reader: number, next, .. } = self.edges[at as usize];
                let reader = &mut self.members[number as usize];
                if reader.inputs.contains(&at) {
                    if !mem::replace(&mut reader.is_dirty, true) {
                        if reader.entry.is_circular() { &mut self.dirty } else { &mut self.reads }
                            .push(number);
                    }
                    kept = Some(at as usize);
                } else {
                    // The edge is from an earlier run of its reader.
                    *kept.map_or(&mut self.members[input].readers, |kept| &mut self.edges[kept].next) = next;
                }
                at = next;
            }
            next_input = if self.reads.len() > bottom { self.reads.pop() } else { None };
        }
    }
}
