//! Makes a subtree equal to a new one, such as a file that was parsed again, by as few edits as it can find.
//!
//! It first pairs old nodes with new ones, from the top down, and compares their tokens. Only that runs user code.
//! An old node that has a partner stays, and takes the partner's tokens and unpaired children.

use std::collections::VecDeque;
use std::hash::Hasher;
use std::ptr;

use rustc_hash::{FxHashMap, FxHashSet, FxHasher};

use super::copy::{has_references, repair};
use super::{Edit, counts};
use crate::error::TreeError;
use crate::schema::{FieldInfo, Kind, TokenInfo};
use crate::tree::Tree;
use crate::tree::handle::{AnyId, Id, New};
use crate::tree::holder::{Holder, set_parent};
use crate::tree::node::{Class, Grammar, Link, Raw};
use crate::tree::traverse::Preorder;

impl<G: Grammar> Tree<G> {
    /// Makes the subtree at `id` equal to `new`, and keeps what has not changed, with its ids and its values.
    /// Returns the id of the node that then stands there.
    ///
    /// An old node stays if `new` has one of its class in its place, or elsewhere in its list, that has the same tokens
    /// or holds a region. Source information does not count for that. The rest is deleted, and so are the nodes of `new` that
    /// were not needed; references within `new` are redirected.
    #[track_caller]
    pub fn update<T: Class<Grammar = G>>(&mut self, id: Id<T>, new: New<T::Sort>) -> Id<T::Sort> {
        TreeError::or_raise(self.try_update(id, new))
    }

    /// See [`update`](Self::update).
    pub fn try_update<T: Class<Grammar = G>>(
        &mut self,
        id: Id<T>,
        new: New<T::Sort>,
    ) -> Result<Id<T::Sort>, TreeError> {
        let edit = self.edit();
        let (old, new) = (edit.original(id)?, new.resolve(edit.core)?);
        let top = if old.class() == new.class() {
            edit.update(old, new);
            old
        } else {
            let replaced = edit.replace(id, &[new])?;
            edit.delete(replaced.resolve(edit.core)?);
            new
        };
        Ok(AnyId::of(top).cast().expect("it is of the sort"))
    }
}

/// How many elements of one list may be compared in vain, in all and for each.
const FEW_TRIES: usize = 1 << 20;
const TRIES_EACH: usize = 16;

type Pair<'t> = (&'t Raw, &'t Raw);

impl<'t> Edit<'t> {
    fn update(self, old: &'t Raw, new: &'t Raw) {
        let Matching { pairs, components, .. } = Matching::new(old, new);
        let referring = Vec::from_iter(Preorder::new(new).filter(|node| has_references(node.info())));
        if !referring.is_empty() {
            let partners =
                FxHashMap::from_iter(pairs.iter().map(|&(old, new)| (AnyId::of(new), AnyId::of(old))));
            // SAFETY: nothing borrows the tokens of a subtree that is not attached.
            referring.into_iter().for_each(|node| unsafe { repair(node, |id| partners.get(&id).copied()) });
        }
        let changed = |&(old, new): &Pair<'t>| {
            old.info().tokens.iter().filter(move |it| !is_same(it, old, new)).map(move |it| (old, new, it))
        };
        let tokens = Vec::from_iter(pairs.iter().flat_map(changed));
        if !tokens.is_empty() || !components.is_empty() {
            self.prepare();
        }
        // They are passed up once, and not for each change.
        let mut changes = FxHashMap::<u32, [u32; 2]>::default();
        let mut count = |node: &Raw, field: &FieldInfo| {
            let changes = changes.entry(node.compress()).or_default();
            *changes = counts::sum(*changes, counts::one(field.is_source));
        };
        for (old, new, token) in tokens {
            count(old, &token.field);
            self.note_token(old, token.field.offset);
            // SAFETY: both have this token, and the tree is borrowed mutably.
            unsafe {
                ptr::swap_nonoverlapping(
                    old.token(token).cast_mut(),
                    new.token(token).cast_mut(),
                    token.ops.size,
                )
            };
        }
        let mut doomed = vec![new];
        for Rearranged { holder, children, dropped } in components {
            let added = Vec::from_iter(children.iter().copied().filter(|it| !holder.holds(it)));
            // SAFETY: the tree is borrowed mutably. Their old parents are deleted without them.
            added.iter().for_each(|child| unsafe { set_parent(child.address(), Link::NONE, 0) });
            count(holder.host, &holder.component.field);
            self.write_links(holder, 0..holder.links().len(), &children);
            added.iter().for_each(|child| self.core.note_attached(child));
            doomed.extend(dropped);
        }
        for &(node, _) in pairs.iter().rev() {
            let Some(own) = changes.remove(&node.compress()) else { continue };
            self.add_counts(node, node.info(), own);
            if ptr::eq(node, old) {
                self.pass_up(node, own);
            } else {
                let above = changes.entry(node.above().compress()).or_default();
                *above = counts::sum(*above, counts::for_parent(node, node.above().info(), own));
            }
        }
        self.delete_all(doomed);
    }
}

/// A token that cannot be compared has changed.
fn is_same(token: &TokenInfo, old: &Raw, new: &Raw) -> bool {
    // SAFETY: both nodes have this token, and the operation is that of its type.
    token.ops.eq.is_some_and(|eq| unsafe { eq(old.token(token), new.token(token)) })
}

/// The tokens by which a node is known. References are not, since their targets may have partners.
fn identifying(node: &Raw) -> impl Iterator<Item = &'static TokenInfo> + use<> {
    node.info().tokens.iter().filter(|it| !it.field.is_incidental() && !it.holds_nodes && it.ops.eq.is_some())
}

struct Matching<'t> {
    /// Each old node that stays, with its partner.
    pairs: Vec<Pair<'t>>,
    components: Vec<Rearranged<'t>>,
    /// For the elements of lists and for what holds a region, by compressed address.
    summaries: FxHashMap<u32, Summary>,
    /// The old nodes that stay and are source information.
    sources: FxHashSet<u32>,
}

/// A component of a node that stays, with the old and new children that it is to have and the old ones that go.
struct Rearranged<'t> {
    holder: Holder<'t>,
    children: Vec<&'t Raw>,
    dropped: Vec<&'t Raw>,
}

#[derive(Clone, Copy)]
struct Summary {
    /// Of the class and the identifying tokens, and of the same for all below. They only guide the pairing.
    hashes: [u64; 2],
    holds_region: bool,
}

impl<'t> Matching<'t> {
    fn new(old: &'t Raw, new: &'t Raw) -> Self {
        let (components, summaries, sources) = Default::default();
        let mut this = Self { pairs: vec![(old, new)], components, summaries, sources };
        this.summarise(old);
        this.summarise(new);
        let mut done = 0;
        while let Some(&(old, new)) = this.pairs.get(done) {
            if done > 0 && Holder::of(old).is_some_and(|(holder, _)| this.is_source(holder)) {
                this.sources.insert(old.compress());
            }
            Holder::all(old).for_each(|holder| this.pair_children(holder, Holder { host: new, ..holder }));
            done += 1;
        }
        this
    }

    fn summarise(&mut self, top: &Raw) {
        // In reverse preorder a node finds its children on top of the stack, the first last.
        let mut below: Vec<(u64, bool)> = Vec::new();
        for node in Vec::from_iter(Preorder::new(top)).into_iter().rev() {
            let mut hasher = FxHasher::with_seed(node.class().into());
            for token in identifying(node) {
                // SAFETY: the operation is that of the token's type.
                token.ops.hash.inspect(|hash| unsafe { hash(node.token(token), &mut hasher) });
            }
            let (own, mut hasher, mut holds_region) =
                (hasher.finish(), FxHasher::with_seed(node.class().into()), false);
            for holder in Holder::all(node) {
                for (hash, has_region) in below.drain(below.len() - holder.links().len()..) {
                    hasher.write_u64(if holder.component.field.is_incidental() { 0 } else { hash });
                    holds_region |= has_region;
                }
                hasher.write_usize(holder.links().len());
            }
            if holds_region || node.info().index_at.is_some() {
                self.summaries
                    .insert(node.compress(), Summary { hashes: [own, hasher.finish()], holds_region });
            }
            hasher.write_u64(own);
            below.push((hasher.finish(), holds_region || node.info().is_region));
        }
    }

    /// Whether the children in `holder` are source information.
    fn is_source(&self, holder: Holder<'_>) -> bool {
        holder.component.field.is_source || self.sources.contains(&holder.host.compress())
    }

    /// Whether `old` can stay in place of `new`, in the component `holder`.
    fn suits(&self, holder: Holder<'_>, old: &Raw, new: &Raw) -> bool {
        old.class() == new.class()
            && (identifying(old).all(|token| is_same(token, old, new))
                || self.summaries.get(&old.compress()).is_some_and(|it| it.holds_region)
                || self.is_source(holder))
    }

    fn pair_children(&mut self, old: Holder<'t>, new: Holder<'t>) {
        let is_like = |one: &Raw, other: &Raw| match old.component.kind {
            Kind::List => self.summaries[&one.compress()].hashes == self.summaries[&other.compress()].hashes,
            _ => true,
        };
        let side_by_side = old.children().zip(new.children());
        if old.links().len() == new.links().len()
            && side_by_side.clone().all(|(one, other)| is_like(one, other) && self.suits(old, one, other))
        {
            return self.pairs.extend(side_by_side);
        }
        let (mut left, mut children) =
            (Vec::from_iter(old.children().map(Some)), Vec::from_iter(new.children()));
        // First those that are alike all the way down, then in themselves, then below, and then any.
        let mut tries = FEW_TRIES + TRIES_EACH * left.len();
        for level in (0..4).filter(|_| old.component.kind == Kind::List) {
            let key = |node: &Raw| {
                let Summary { hashes: [own, below], holds_region } = self.summaries[&node.compress()];
                [(own, below), (own, 0), (0, below), (node.class().into(), holds_region.into())][level]
            };
            let mut waiting = FxHashMap::<(u64, u64), VecDeque<usize>>::default();
            for (index, node) in left.iter().enumerate().filter_map(|(index, node)| Some((index, (*node)?))) {
                waiting.entry(key(node)).or_default().push_back(index);
            }
            for child in children.iter_mut().filter(|child| new.holds(child)) {
                let suits = |index: &usize| left[*index].is_some_and(|it| self.suits(old, it, child));
                let Some(indices) = waiting.get_mut(&key(child)) else { continue };
                // Tokens that are not `Hash` leave several to choose from.
                let most = if level < 2 { indices.len().min(tries + 1) } else { 1 };
                let position = indices.iter().take(most).position(suits);
                tries -= position.unwrap_or(most.saturating_sub(1));
                let index = position.and_then(|position| indices.remove(position));
                if let Some(partner) = index.and_then(|index| left[index].take()) {
                    self.pairs.push((partner, std::mem::replace(child, partner)));
                }
            }
        }
        if children.len() != left.len()
            || !old.children().zip(&children).all(|(it, &other)| ptr::eq(it, other))
        {
            self.components.push(Rearranged {
                holder: old,
                children,
                dropped: left.into_iter().flatten().collect(),
            });
        }
    }
}
