//! The walk of a survey or a schedule, which can pause and be cut in two.

use std::ptr;

use rustc_hash::FxHashSet;

use super::higher::Nodes;
use super::regional::MOST_DEPTH;
use crate::concurrent::pieces::Piece;
use crate::schema::{Bits, ClassInfo};
use crate::tree::node::{Grammar, NEAR, Raw};
use crate::tree::traverse::Preorder;

#[derive(Clone)]
pub struct Walk<'t> {
    pub root: &'t Raw,
    pub(super) nodes: Preorder<'t>,
    /// The nodes whose NTAs it is in.
    hosts: Vec<&'t Raw>,
    /// How many nodes it visits before it pauses.
    pub(super) fuel: usize,
    /// It has paused at the top of another region.
    pub(super) is_at_region: bool,
    /// How many regions of a collection's walk it lies within.
    pub(super) depth: u8,
}

impl<'t> Walk<'t> {
    #[inline]
    pub(super) fn new(root: &'t Raw) -> Self {
        Self {
            root,
            nodes: Preorder::with_room(root),
            hosts: Vec::new(),
            fuel: usize::MAX,
            is_at_region: false,
            depth: 0,
        }
    }

    /// Takes the walk to its end, with other threads if this one is a worker.
    pub(super) fn finish(mut self, piece: &mut dyn Piece<'t>) {
        match self.root.core().lane().worker {
            Some(worker) => worker.walk(&mut self, piece),
            None => piece.step(&mut self),
        }
    }

    pub(crate) fn is_over(&self) -> bool {
        self.nodes.peek().is_none()
    }

    pub(crate) fn with_fuel(&mut self, nodes: usize) -> &mut Self {
        self.fuel = nodes;
        self
    }

    /// Cuts off the later half of the subtrees that it has still to enter, if there are any after the next.
    pub(crate) fn split(&mut self) -> Option<Self> {
        let later = self.nodes.split()?;
        let mut hosts = self.hosts.iter().peekable();
        let count =
            later.iter().filter(|node| hosts.next_if(|host| ptr::eq(**host, **node)).is_some()).count();
        let hosts = self.hosts.drain(..count).collect();
        Some(Self { nodes: Preorder::of_stack(later), hosts, fuel: 0, ..*self })
    }

    /// Calls `visit` in preorder until it pauses. That must have the walk enter each node.
    ///
    /// There is one instance for a grammar. An optimiser inlines `visit`, and works out what each layout enters.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn run<G: Grammar>(&mut self, visit: &mut dyn FnMut(&'t Raw, &mut Self)) {
        for _ in 0..self.fuel {
            // The root may come up again after its NTAs, and is taken as it is.
            if G::HAS_REWRITES && self.nodes.peek().is_some_and(|next| !ptr::eq(next, self.root)) {
                self.nodes.rewrite_next();
            }
            let Some(node) = self.nodes.peek() else { return };
            if G::HAS_REGIONS && !node.is_near() && self.pauses_at(node) {
                return;
            }
            node.prefetch(NEAR);
            visit(node, self);
        }
    }

    /// For a node that is not in the root's region.
    #[cold]
    fn pauses_at(&mut self, node: &Raw) -> bool {
        self.is_at_region = node.info().is_region && self.depth < MOST_DEPTH;
        if !self.is_at_region {
            node.note_shape();
        }
        self.is_at_region
    }

    /// Goes on into those components of `node` whose type is in `types`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn enter<G: Grammar>(&mut self, node: &'t Raw, types: Bits) {
        G::with_layout(
            node.class(),
            #[cfg_attr(not(debug_assertions), inline(always))]
            |info| self.enter_as(node, types, info),
        );
    }

    /// The same, where the layout of the node is known.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn enter_as(&mut self, node: &'t Raw, types: Bits, info: &'static ClassInfo) {
        self.nodes.pass(node, info, |component| types.contains(component.ty as u16));
    }

    /// Makes the NTAs that `gather` adds come next, and then `host` again, which has just been entered.
    #[inline]
    pub fn turn_to_ntas(&mut self, host: &'t Raw, gather: &mut dyn FnMut(&mut Ntas<'t>)) {
        let mut ntas = Ntas::default();
        gather(&mut ntas);
        self.hosts.push(host);
        ntas.tops.push(host);
        self.nodes.insert(ntas.tops);
    }

    /// Whether the walk has come back to `host` from its NTAs. If so it moves on, in place of entering it.
    #[inline]
    pub fn is_back(&mut self, host: &'t Raw) -> bool {
        let is_back = self.hosts.pop_if(|last| ptr::eq(*last, host)).is_some();
        is_back && self.nodes.next_entering(|_| false).is_some()
    }
}

/// The NTAs that one host has opted in, each once.
#[derive(Default)]
pub struct Ntas<'t> {
    tops: Vec<&'t Raw>,
    seen: FxHashSet<u32>,
}

impl<'t> Ntas<'t> {
    pub fn add(&mut self, nta: impl Nodes<'t>) {
        self.tops.extend(nta.tops().filter(|top| self.seen.insert(top.compress())));
    }
}
