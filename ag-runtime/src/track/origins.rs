//! Which instance has built each derived subtree, so that an id in one that is outdated is refused.
//!
//! Invariant: a derived subtree is freed only by `reclaim`, and may outlast its parent. So nothing climbs out of one
//! before its origin has been checked.

use rustc_hash::FxHashMap;

use super::old;
use super::{Regions, frame};
use crate::cache::slot::Entry;
use crate::cache::table;
use crate::eval;
use crate::tree::Core;
use crate::tree::handle::AnyId;
use crate::tree::node::Raw;

/// By compressed top.
pub(crate) type Origins = FxHashMap<u32, Origin>;

#[derive(Clone, Copy)]
pub(crate) struct Origin {
    pub(super) host: AnyId,
    /// Unless it has been dropped.
    pub(super) entry: Option<Entry>,
    revision: u64,
}

impl Regions {
    /// Notes a subtree that is being hung below `host`.
    pub fn note_derived(&self, top: &Raw, host: &Raw) {
        let origin = Origin { host: AnyId::of(host), entry: None, revision: self.revision.get() };
        self.origins.lock().insert(top.compress(), origin);
    }

    /// Notes the instance that has yielded it.
    pub(super) fn note_origin(&self, top: &Raw, entry: Entry) {
        let host = AnyId::of(entry.node());
        self.origins.lock().entry(top.compress()).and_modify(|it| (it.host, it.entry) = (host, Some(entry)));
    }

    /// The top of the subtree that the derived `node` was built in, with its origin.
    pub(super) fn origin<'t>(&self, mut node: &'t Raw) -> (&'t Raw, Origin) {
        let origins = self.origins.lock();
        loop {
            // SAFETY: a derived subtree is freed whole.
            let top = unsafe { node.region().top() };
            match origins.get(&top.compress()) {
                Some(&origin) => return (top, origin),
                None => node = top.above(),
            }
        }
    }
}

impl Core {
    /// Whether reading down from an attached node would still come to the derived `node`. This
    /// may evaluate the NTAs and rewrites on the way.
    #[inline(never)]
    pub(crate) fn is_still_derived<'t>(&'t self, mut node: &'t Raw) -> bool {
        if node.is_near() {
            return true;
        }
        let (regions, mut doubtful) = (self.home().regions(), Vec::new());
        while self.is_derived(node) {
            let (top, origin) = regions.origin(node);
            frame::note_word(top, top.as_top().content());
            let Origin { host, entry: Some(entry), revision } = origin else { return false };
            let Ok(host) = self.alive(host, "") else { return false };
            doubtful.extend((revision < regions.revision.get()).then_some((top, entry)));
            node = host;
        }
        node.note_place();
        let has = |&(top, entry): &(&Raw, Entry)| {
            if table::is_removed(entry) {
                return false;
            }
            entry.demand();
            // SAFETY: the slot is full, and only an edit frees what it has built.
            unsafe { old::tops(entry, entry.value()) }.any(|it| std::ptr::eq(it, top))
        };
        self.is_attached(node) && eval::catch(self, || doubtful.iter().rev().all(has)).unwrap_or(false)
    }
}
