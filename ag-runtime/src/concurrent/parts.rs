//! Gives each of several disjoint subtrees to one owner, which edits it through a view of the tree.
//!
//! Invariant: while it has an owner, the top of a part has no parent, so no link leads out of it. The only other
//! way to a node is its id, and an owner resolves only those of its members.

use std::cell::{Cell, RefCell};
use std::num::NonZeroU64;
use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::FxHashSet;

use super::seat;
use crate::edit::{Edit, counts};
use crate::error::{EvalError, TreeError};
use crate::eval;
use crate::tree::Core;
use crate::tree::holder::{Holder, set_parent};
use crate::tree::local::Lane;
use crate::tree::node::{Link, Raw};
use crate::tree::traverse::Preorder;

pub(crate) struct Part {
    /// Never given to another part.
    pub serial: NonZeroU64,
    /// Compressed, as the members are.
    top: u32,
    /// Where the top belongs: its parent, its place and its index.
    seat: Option<(u32, u16, usize)>,
    members: RefCell<FxHashSet<u32>>,
    /// The semantic and the source modifications that have reached the top.
    counts: Cell<[u32; 2]>,
}

impl Part {
    pub fn has(&self, node: u32) -> bool {
        self.members.borrow().contains(&node)
    }

    /// Notes a record that the owner has allocated.
    pub fn add(&self, node: u32) {
        self.members.borrow_mut().insert(node);
    }

    /// Notes modifications that have reached `node`, which has no parent.
    pub fn count(&self, node: &Raw, changes: [u32; 2]) {
        if node.compress() == self.top {
            self.counts.update(|before| counts::sum(before, changes));
        }
    }

    /// Runs `work` as the owner.
    pub(super) fn own<R>(&self, core: &Core, work: impl FnOnce() -> R) -> Result<R, EvalError> {
        let local = core.thread_local();
        eval::stack::allow_for(core.schema);
        // SAFETY: only an edit of this part could free its top, and that is refused.
        let top = unsafe { Raw::expand(self.top) };
        self.members.borrow_mut().extend(Preorder::new(top).map(Raw::compress));
        local.statuses.roots.replace(vec![self.top]);
        seat::take(core, Lane::alone(local), Some(self), || {
            let result = eval::catch(core, work);
            // The next part on this thread must find none of this one's values and subtrees.
            let edit = Edit::new(core);
            let cleared = eval::catch(core, || edit.forget_values());
            let swept = eval::catch(core, || edit.sweep());
            core.mark_pending();
            self.members.take();
            result.and_then(|result| cleared.and(swept).map(|()| result))
        })
    }
}

impl Raw {
    /// Refuses to tell user code that the top of a part has no parent, when it has one.
    #[inline]
    pub(crate) fn refuse_leaving(&self) {
        if self.core().part().is_some_and(|part| part.top == self.compress() && part.seat.is_some()) {
            eval::fail(TreeError::Outside { class: "parent" }.into());
        }
    }
}

/// Subtrees that are cut loose from their parents until this is dropped.
pub(super) struct Parts<'t> {
    core: &'t Core,
    pub parts: Vec<Part>,
}

impl<'t> Parts<'t> {
    /// `tops` are attached nodes of the edit's tree, and are not derived.
    pub fn cut(edit: Edit<'t>, tops: &[&'t Raw]) -> Result<Self, TreeError> {
        static SERIALS: AtomicU64 = AtomicU64::new(0);
        refuse_overlap(tops)?;
        edit.forget_values();
        edit.core.start_statuses();
        let cut = |top: &&Raw| {
            let seat = Holder::of(top).map(|(holder, index)| (holder.host.compress(), top.place(), index));
            // SAFETY: the tree is borrowed mutably.
            unsafe { set_parent(top.address(), Link::NONE, 0) };
            edit.core.set_root(top, true);
            // Relaxed: only distinctness matters.
            let (serial, (members, counts)) =
                (NonZeroU64::MIN.saturating_add(SERIALS.fetch_add(1, Ordering::Relaxed)), Default::default());
            Part { serial, top: top.compress(), seat, members, counts }
        };
        let parts = tops.iter().map(cut).collect();
        edit.core.share();
        Ok(Self { core: edit.core, parts })
    }
}

impl Drop for Parts<'_> {
    fn drop(&mut self) {
        self.core.unshare();
        for part in &self.parts {
            let Some((host, place, index)) = part.seat else { continue };
            // SAFETY: no owner can free a top or reach its parent, which still has its link.
            let (top, host) = unsafe { (Raw::expand(part.top), Raw::expand(host)) };
            let component = host.info().holder(place).expect("it was a child");
            // SAFETY: as above.
            unsafe { Holder { host, component }.adopt(top, index, self.core.schema) };
            self.core.set_root(top, false);
            Edit::new(self.core).pass_up(top, part.counts.get());
        }
    }
}

/// Passes no ancestor twice.
fn refuse_overlap(tops: &[&Raw]) -> Result<(), TreeError> {
    let (mut seen, mut above) = (FxHashSet::default(), FxHashSet::default());
    for top in tops {
        top.lineage().skip(1).find(|node| !above.insert(node.compress()));
    }
    let overlapping = tops.iter().find(|top| above.contains(&top.compress()) || !seen.insert(top.compress()));
    overlapping.map_or(Ok(()), |top| Err(TreeError::Overlap { class: top.info().name }))
}
