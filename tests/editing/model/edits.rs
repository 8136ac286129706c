//! Each kind of edit, made to a tree and to the model.

use ag_runtime::{Id, ListMut, New, Tree, TreeError};

use super::naive::{Class, Node};
use super::{ASTNode, Loose, Pair, Seq, Term, World};
use crate::panic_of;

/// Above this many nodes a tree is only cut down.
const MOST_NODES: usize = 50;

impl World {
    /// Gives each tree the root that no edit replaces.
    pub fn plant(&mut self) {
        for home in 0..2 {
            self.home = home;
            let top = self.construct(Class::Top, 3);
            self.add_root(top);
        }
    }

    pub fn edit(&mut self) {
        self.home = usize::from(self.rng.u8(..4) == 0);
        let edits: &[fn(&mut Self) -> Option<()>] = if self.model.attached(self.home).len() > MOST_NODES {
            &[Self::replace, Self::hoist]
        } else {
            &[
                Self::set_token,
                Self::set_child,
                Self::replace,
                Self::wrap,
                Self::hoist,
                Self::abandon_replacement,
                Self::stash,
                Self::splice,
                Self::splice,
                Self::replace_each,
                Self::sort,
                Self::move_elements,
                Self::use_handle,
                Self::use_lost_id,
                Self::compact,
            ]
        };
        // An edit that finds no node to work on leaves the turn to another.
        while edits[self.rng.usize(..edits.len())](self).is_none() && self.rng.u8(..8) != 0 {}
    }

    fn tree(&mut self) -> &mut Tree<ASTNode> {
        &mut self.trees[self.home]
    }

    fn id(&self, node: usize) -> Id<Term> {
        self.model.nodes[node].id.unwrap()
    }

    fn pick_of(&mut self, mut nodes: Vec<usize>, accepts: impl Fn(Class) -> bool) -> Option<usize> {
        nodes.retain(|&it| self.model.nodes[it].id.is_some() && accepts(self.model.nodes[it].class));
        self.rng.choice(nodes)
    }

    fn pick(&mut self, accepts: impl Fn(Class) -> bool) -> Option<usize> {
        self.pick_of(self.model.attached(self.home), accepts)
    }

    fn pick_movable(&mut self) -> Option<usize> {
        self.pick(|class| class != Class::Top)
    }

    fn pick_part(&mut self, top: usize) -> Option<usize> {
        self.pick_of(self.model.subtree(top), |_| true)
    }

    fn pick_list(&mut self) -> Option<((usize, usize), Vec<usize>)> {
        let (host, component) = (self.pick(Class::has_lists)?, self.rng.usize(..2));
        Some(((host, component), self.model.nodes[host].children[component].clone()))
    }

    fn list(&mut self, (host, component): (usize, usize)) -> ListMut<'_, Term> {
        let id = self.id(host).cast::<Seq>().unwrap();
        if component == 0 { Seq::items_mut(self.tree(), id) } else { Seq::notes_mut(self.tree(), id) }
    }

    /// Mostly an attached node, but also a detached, deleted or foreign one.
    fn pick_target(&mut self) -> Option<(usize, u32)> {
        let node = match self.rng.u8(..16) {
            0 => self.pick_of(Vec::from_iter(0..self.model.nodes.len()), |_| true),
            1..8 => self.pick(|_| true),
            _ => None,
        }?;
        Some((node, self.model.nodes[node].compactions))
    }

    fn add(
        &mut self,
        class: Class,
        tag: i32,
        target: Option<(usize, u32)>,
        children: [Vec<usize>; 2],
    ) -> usize {
        let (compactions, counts, parent, is_deleted, id) = Default::default();
        let home = self.home;
        self.model.add(Node {
            class,
            tag,
            target,
            compactions,
            children,
            counts,
            parent,
            home,
            is_deleted,
            id,
        })
    }

    fn construct(&mut self, class: Class, depth: u32) -> Loose {
        let (first, second) = match class {
            Class::Leaf => (vec![], 0),
            Class::Strict => (vec![self.construct(Class::Leaf, 0)], 0),
            Class::Plus | Class::Times => (vec![self.supply(depth - 1)], self.rng.usize(..2)),
            _ => ((0..self.rng.usize(..4)).map(|_| self.supply(depth - 1)).collect(), self.rng.usize(..2)),
        };
        let (firsts, mut first): (_, Vec<_>) = first.into_iter().unzip();
        let (seconds, mut second): (_, Vec<_>) = (0..second).map(|_| self.supply(depth - 1)).unzip();
        let (tag, target, probe) = (self.rng.i32(0..1000), self.pick_target(), self.probe.clone());
        let node = self.add(class, tag, target, [firsts, seconds]);
        let (b, target) = (self.trees[self.home].build(), target.map(|(node, _)| self.id(node)));
        let new: New<Term> = match class {
            Class::Leaf => b.leaf(tag, probe, target),
            Class::Strict => b.strict(tag, probe, target, first.remove(0).cast().unwrap()),
            Class::Plus => b.plus(tag, probe, target, first.remove(0), second.pop()),
            Class::Times => b.times(tag, probe, target, first.remove(0), second.pop()),
            Class::Seq => b.seq(tag, probe, target, first, second),
            Class::Scope => b.scope(tag, probe, target, first, second),
            Class::Top => b.top(tag, probe, target, first, second),
        };
        self.model.nodes[node].id = self.rng.bool().then(|| new.id(b));
        (node, new)
    }

    /// A subtree that was held, a copy, or a new one that may contain either.
    fn supply(&mut self, depth: u32) -> Loose {
        let reused = match self.rng.u8(..8) {
            0..3 if !self.held[self.home].is_empty() => {
                Some(self.held[self.home].swap_remove(self.rng.usize(..self.held[self.home].len())))
            }
            3 => self.copy(),
            _ => None,
        };
        reused.unwrap_or_else(|| {
            let classes = [Class::Leaf, Class::Strict, Class::Plus, Class::Times, Class::Seq, Class::Scope];
            let class = classes[self.rng.usize(..if depth == 0 { 2 } else { classes.len() })];
            self.construct(class, depth)
        })
    }

    fn supply_some(&mut self) -> (Vec<usize>, Vec<New<Term>>) {
        (0..self.rng.usize(..3)).map(|_| self.supply(2)).unzip()
    }

    fn copy(&mut self) -> Option<Loose> {
        let from = self.rng.usize(..2);
        let node = self.pick_of(self.model.attached(from), |class| class != Class::Top);
        let node = node.filter(|&node| self.model.subtree(node).len() < 20)?;
        let original = &self.trees[from][self.id(node)];
        Some(if from != self.home {
            (self.model.copy_with_refs(node, self.home), self.trees[self.home].copy_from(original))
        } else if self.rng.bool() {
            (self.model.copy_with_refs(node, from), New::copy_with_refs(original))
        } else {
            (self.model.copy(node, from), New::copy_of(original))
        })
    }

    /// Holds, deletes or drops a subtree.
    fn dispose(&mut self, (node, new): Loose) {
        match self.rng.u8(..5) {
            0..2 => self.held[self.home].push((node, new)),
            2..4 => {
                self.tree().delete(new);
                self.model.delete(node);
            }
            _ => drop(new),
        }
    }

    fn add_root(&mut self, (node, new): Loose) {
        let id = self.tree().add_root(new);
        assert_eq!(*self.model.nodes[node].id.get_or_insert(id), id);
        self.model.roots[self.home].push(node);
    }

    fn set_token(&mut self) -> Option<()> {
        let node = self.pick(|_| true)?;
        let (id, tag, target) = (self.id(node), self.rng.i32(0..1000), self.pick_target());
        if self.rng.bool() {
            Term::set_tag(self.tree(), id, tag);
            self.model.nodes[node].tag = tag;
        } else {
            let value = target.map(|(node, _)| self.id(node));
            Term::set_target(self.tree(), id, value);
            self.model.nodes[node].target = target;
        }
        self.model.count(node, 0);
        Some(())
    }

    fn set_child(&mut self) -> Option<()> {
        let host = self.pick(|class| matches!(class, Class::Plus | Class::Times))?;
        let (id, component) = (self.id(host).cast::<Pair>().unwrap(), self.rng.usize(..2));
        let (node, new) = (component == 0 || self.rng.bool()).then(|| self.supply(2)).unzip();
        match component {
            0 => Pair::set_left(self.tree(), id, new.unwrap()),
            _ => Pair::set_right(self.tree(), id, new),
        }
        let all = 0..self.model.nodes[host].children[component].len();
        self.model
            .splice((host, component), all, node.as_slice())
            .into_iter()
            .for_each(|it| self.model.delete(it));
        Some(())
    }

    fn replace(&mut self) -> Option<()> {
        let old = self.pick_movable()?;
        let (id, (nodes, mut new)) = (self.id(old), self.supply_some());
        let result = match new.len() {
            0 => self.tree().try_detach(id),
            1 => self.tree().try_replace(id, new.remove(0)),
            _ => self.tree().try_replace_by_many(id, new),
        };
        let classes = Vec::from_iter(nodes.iter().map(|&node| self.model.nodes[node].class));
        assert_eq!(result.is_ok(), self.model.fits(old, &classes));
        if let Ok(subtree) = result {
            self.model.replace(old, self.model.nodes[old].parent, &nodes);
            self.dispose((old, subtree));
        }
        Some(())
    }

    fn wrap(&mut self) -> Option<()> {
        let old = self.pick_movable()?;
        let (id, probe, (other, new)) = (self.id(old), self.probe.clone(), self.supply(1));
        let result = self.tree().try_replace_with(id, |b, old| b.scope(1, probe, None, [old], [new]));
        assert_eq!(result.is_ok(), self.model.fits(old, &[Class::Scope]));
        if result.is_ok() {
            let parent = self.model.nodes[old].parent;
            let wrapper = self.add(Class::Scope, 1, None, [vec![old], vec![other]]);
            self.model.replace(old, parent, &[wrapper]);
        } else {
            self.model.delete(other);
        }
        Some(())
    }

    fn hoist(&mut self) -> Option<()> {
        let old = self.pick_movable()?;
        let part = self.pick_part(old)?;
        let (id, part_id) = (self.id(old), self.id(part));
        self.tree().replace_with(id, |b, old| old.extract(b, part_id));
        self.model.extract(old, part);
        self.model.replace(old, self.model.nodes[old].parent, &[part]);
        Some(())
    }

    /// Wraps and hoists in any order, and then panics.
    fn abandon_replacement(&mut self) -> Option<()> {
        let mut part = self.pick_movable()?;
        let (id, probe, mut steps, mut kept) = (self.id(part), self.probe.clone(), Vec::new(), None);
        for _ in 0..self.rng.usize(..5) {
            let hoists = self.rng.bool();
            part = if hoists { self.pick_part(part)? } else { part };
            steps.push(hoists.then(|| self.id(part)));
        }
        let message = panic_of(|| {
            self.tree().replace_with(id, |b, old| {
                kept = Some(steps.iter().fold(old, |new, step| match *step {
                    Some(part) => new.extract(b, part),
                    None => b.seq(0, probe.clone(), None, [], [new]),
                }));
                panic!("abandoned")
            })
        });
        let error = self.tree().try_delete(kept.unwrap()).unwrap_err();
        let class = "Term";
        let is_wrapper = steps.last() == Some(&None);
        assert_eq!(
            error,
            if is_wrapper { TreeError::Stale { class } } else { TreeError::Attached { class } }
        );
        assert_eq!(message, "abandoned");
        Some(())
    }

    /// Keeps the handle that `replace_with` lends, and returns another.
    fn stash(&mut self) -> Option<()> {
        let old = self.pick_movable()?;
        let (id, (node, new), mut kept) = (self.id(old), self.supply(2), None);
        let result = self.tree().try_replace_with(id, |_, old| {
            kept = Some(old);
            new
        });
        assert_eq!(result.is_ok(), self.model.fits(old, &[self.model.nodes[node].class]));
        if result.is_ok() {
            self.model.replace(old, self.model.nodes[old].parent, &[node]);
            self.dispose((old, kept.unwrap()));
        } else {
            assert_eq!(self.tree().try_delete(kept.unwrap()), Err(TreeError::Attached { class: "Term" }));
        }
        Some(())
    }

    fn splice(&mut self) -> Option<()> {
        let (place, elements) = self.pick_list()?;
        let start = self.rng.usize(..=elements.len());
        let (range, (nodes, new)) = (start..start + self.rng.usize(..5) / 2, self.supply_some());
        let result = self.list(place).try_splice(range.clone(), new);
        assert_eq!(result.is_ok(), range.end <= elements.len());
        if let Ok(removed) = result {
            self.model.splice(place, range, &nodes).into_iter().zip(removed).for_each(|it| self.dispose(it));
        }
        Some(())
    }

    fn replace_each(&mut self) -> Option<()> {
        let (place, elements) = self.pick_list()?;
        let plan = elements.iter().map(|_| (self.rng.u8(..3) == 0).then(|| self.supply_some()).unzip());
        let (nodes, new): (Vec<_>, Vec<_>) = plan.unzip();
        let mut new = new.into_iter();
        if !elements.is_empty() && self.rng.u8(..4) == 0 {
            let mut all_but_last = new.take(elements.len() - 1);
            panic_of(|| self.list(place).replace_each(|_, _| all_but_last.next().expect("abandoned")));
            return Some(());
        }
        // Reading fills the caches that the edit must then drop.
        let count = self.list(place).replace_each(|_, old| new.next().filter(|_| old.size() > 0).unwrap());
        assert_eq!(count, nodes.iter().flatten().count());
        if count > 0 {
            let after = nodes.iter().zip(&elements).flat_map(|(new, &old)| new.clone().unwrap_or(vec![old]));
            let after = Vec::from_iter(after);
            let before = self.model.splice(place, 0..elements.len(), &after);
            before.into_iter().filter(|old| !after.contains(old)).for_each(|old| self.model.delete(old));
        }
        Some(())
    }

    fn sort(&mut self) -> Option<()> {
        let (place, mut elements) = self.pick_list()?;
        if elements.len() > 1 && self.rng.u8(..4) == 0 {
            panic_of(|| self.list(place).sort_by(|_, _| panic!("abandoned")));
        } else {
            self.list(place).sort_by_key(|element| element.greatest() % 4);
            elements.sort_by_key(|&element| self.model.greatest(element) % 4);
            self.model.splice(place, 0..elements.len(), &elements);
        }
        Some(())
    }

    fn move_elements(&mut self) -> Option<()> {
        let ((from, moved), (to, elements)) = (self.pick_list()?, self.pick_list()?);
        let (id, index) = (self.list(from).view().id(), self.rng.usize(..=elements.len()));
        let result = self.list(to).try_insert_all(index, id);
        if from == to || self.model.line(to.0).any(|above| moved.contains(&above)) {
            assert_eq!(result, Err(TreeError::BelowItself));
        } else if result.map(|()| moved.len()).unwrap() > 0 {
            self.model.splice(from, 0..moved.len(), &[]);
            self.model.splice(to, index..index, &moved);
        }
        Some(())
    }

    /// Makes a subtree that is held a root, moves it to the other tree, or keeps only a part of it.
    fn use_handle(&mut self) -> Option<()> {
        let (node, new) = self.held[self.home].pop()?;
        match (self.rng.u8(..3), self.pick_part(node)) {
            (0, _) => self.add_root((node, new)),
            (1, Some(part)) => {
                let new = new.extract(self.trees[self.home].build(), self.id(part));
                self.model.extract(node, part);
                // What was given up is freed by the next edit.
                self.tree().clear_caches();
                self.dispose((part, new));
            }
            _ => {
                let [from, to] = self.trees.get_disjoint_mut([self.home, 1 - self.home]).unwrap();
                let moved = (self.model.copy_with_refs(node, 1 - self.home), to.move_from(from, new));
                self.held[1 - self.home].push(moved);
                self.model.delete(node);
            }
        }
        Some(())
    }

    /// Is refused an edit at a node that is not attached, and recovers it if it has no parent.
    fn use_lost_id(&mut self) -> Option<()> {
        let lost = (0..self.model.nodes.len()).filter(|&node| !self.model.is_attached(node));
        let node = self.pick_of(lost.collect(), |_| true)?;
        let (id, naive) = (self.id(node), self.model.nodes[node].clone());
        let error = self.tree().try_detach(id).unwrap_err();
        assert_eq!(panic_of(|| Term::set_tag(self.tree(), id, 0)), error.to_string());
        let result = self.tree().recover(id);
        assert_eq!(result.is_ok(), naive.home == self.home && !naive.is_deleted && naive.parent.is_none());
        if let Ok(new) = result {
            self.held[self.home].retain(|&(held, _)| held != node);
            self.dispose((node, new));
        }
        Some(())
    }

    fn compact(&mut self) -> Option<()> {
        self.rng.bool().then_some(())?;
        let ids = self.tree().compact();
        self.model.compact(self.home);
        for node in self.model.nodes.iter_mut().filter(|node| node.home == self.home) {
            let Some(old) = node.id else { continue };
            node.id = ids.get(old);
            assert_eq!(node.id.is_none(), node.is_deleted);
            self.outdated.push(old);
        }
        for (_, new) in std::mem::take(&mut self.held[self.home]) {
            assert_eq!(self.tree().try_delete(new), Err(TreeError::Foreign { class: "Term" }));
        }
        Some(())
    }
}
