//! Trees as plain vectors, with every answer computed from scratch.

use std::collections::BTreeSet;
use std::ops::Range;

use ag_runtime::Id;

use super::Term;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Leaf,
    Strict,
    Plus,
    Times,
    Seq,
    Scope,
    Top,
}

impl Class {
    pub fn has_lists(self) -> bool {
        matches!(self, Self::Seq | Self::Scope | Self::Top)
    }
}

#[derive(Clone)]
pub struct Node {
    pub class: Class,
    pub tag: i32,
    /// A node, and how many compactions it had been through.
    pub target: Option<(usize, u32)>,
    pub compactions: u32,
    pub children: [Vec<usize>; 2],
    pub counts: [u32; 2],
    pub parent: Option<(usize, usize)>,
    pub home: usize,
    pub is_deleted: bool,
    /// Once the tree has handed it out.
    pub id: Option<Id<Term>>,
}

#[derive(Default)]
pub struct Model {
    pub nodes: Vec<Node>,
    pub roots: [Vec<usize>; 2],
}

impl Model {
    pub fn add(&mut self, node: Node) -> usize {
        let new = self.nodes.len();
        for (component, children) in node.children.iter().enumerate() {
            children.iter().for_each(|&child| self.nodes[child].parent = Some((new, component)));
        }
        self.nodes.push(node);
        new
    }

    pub fn line(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| Some(self.nodes[node].parent?.0))
    }

    pub fn is_attached(&self, node: usize) -> bool {
        self.roots[self.nodes[node].home].contains(&self.line(node).last().unwrap())
    }

    pub fn subtree(&self, top: usize) -> Vec<usize> {
        let below = self.nodes[top].children.iter().flatten().flat_map(|&child| self.subtree(child));
        std::iter::once(top).chain(below).collect()
    }

    pub fn attached(&self, home: usize) -> Vec<usize> {
        self.roots[home].iter().flat_map(|&root| self.subtree(root)).collect()
    }

    /// The node that a reference names, wherever it is.
    fn named(&self, node: usize) -> Option<usize> {
        self.nodes[node].target.filter(|&(it, age)| self.nodes[it].compactions == age).map(|(it, _)| it)
    }

    pub fn target(&self, node: usize) -> Option<usize> {
        self.named(node).filter(|&it| self.is_attached(it) && self.nodes[it].home == self.nodes[node].home)
    }

    pub fn greatest(&self, node: usize) -> i32 {
        let (mut seen, mut waiting) = (BTreeSet::new(), vec![node]);
        while let Some(next) = waiting.pop() {
            if seen.insert(next) {
                waiting.extend(self.nodes[next].children.iter().flatten().copied().chain(self.target(next)));
            }
        }
        seen.iter().map(|&it| self.nodes[it].tag).max().unwrap()
    }

    pub fn item_index(&self, node: usize) -> Option<usize> {
        let (parent, component) = self.nodes[node].parent?;
        if !self.nodes[parent].class.has_lists() {
            return self.item_index(parent);
        }
        (component == 0).then(|| self.nodes[parent].children[0].iter().position(|&it| it == node).unwrap())
    }

    /// Counts an edit to a component of `host`. A token counts as the first.
    pub fn count(&mut self, host: usize, component: usize) {
        let (mut next, mut is_source) = (Some((host, component)), false);
        while let Some((node, component)) = next {
            let node = &mut self.nodes[node];
            is_source |= node.class.has_lists() && component == 1;
            node.counts[usize::from(is_source)] += 1;
            next = node.parent;
        }
    }

    pub fn splice(&mut self, place: (usize, usize), range: Range<usize>, new: &[usize]) -> Vec<usize> {
        let old: Vec<_> = self.nodes[place.0].children[place.1].splice(range, new.to_vec()).collect();
        old.iter().for_each(|&node| self.nodes[node].parent = None);
        new.iter().for_each(|&node| self.nodes[node].parent = Some(place));
        self.count(place.0, place.1);
        old
    }

    pub fn fits(&self, old: usize, new: &[Class]) -> bool {
        let Some((parent, component)) = self.nodes[old].parent else { return true };
        match self.nodes[parent].class {
            Class::Strict => new == [Class::Leaf],
            Class::Plus | Class::Times => new.len() == 1 || new.is_empty() && component == 1,
            _ => true,
        }
    }

    /// Puts `new` where `old` is, below `parent`.
    pub fn replace(&mut self, old: usize, parent: Option<(usize, usize)>, new: &[usize]) {
        let siblings = match parent {
            Some((host, component)) => &mut self.nodes[host].children[component],
            None => &mut self.roots[self.nodes[old].home],
        };
        let index = siblings.iter().position(|&it| it == old).unwrap();
        siblings.splice(index..=index, new.to_vec());
        if self.nodes[old].parent == parent {
            self.nodes[old].parent = None;
        }
        new.iter().for_each(|&node| self.nodes[node].parent = parent);
        parent.inspect(|&(host, component)| self.count(host, component));
    }

    /// Takes `part` out of whatever holds it, and deletes the rest of `top`.
    pub fn extract(&mut self, top: usize, part: usize) {
        if part != top {
            let (host, component) = self.nodes[part].parent.take().unwrap();
            self.nodes[host].children[component].retain(|&it| it != part);
            self.delete(top);
        }
    }

    pub fn delete(&mut self, top: usize) {
        self.subtree(top).into_iter().for_each(|node| self.nodes[node].is_deleted = true);
    }

    pub fn copy(&mut self, top: usize, home: usize) -> usize {
        let mut node = self.nodes[top].clone();
        node.children.iter_mut().flatten().for_each(|child| *child = self.copy(*child, home));
        self.add(Node { home, parent: None, id: None, counts: [0; 2], compactions: 0, ..node })
    }

    pub fn copy_with_refs(&mut self, top: usize, home: usize) -> usize {
        let copy = self.copy(top, home);
        let (originals, copies) = (self.subtree(top), self.subtree(copy));
        for &node in &copies {
            if let Some(index) = originals.iter().position(|&it| Some(it) == self.named(node)) {
                self.nodes[node].target = Some((copies[index], 0));
            }
        }
        copy
    }

    pub fn compact(&mut self, home: usize) {
        let kept = self.attached(home);
        let repaired: Vec<_> = kept.iter().copied().filter(|&node| self.target(node).is_some()).collect();
        for (index, node) in self.nodes.iter_mut().enumerate().filter(|(_, node)| node.home == home) {
            node.compactions += 1;
            node.is_deleted = !kept.contains(&index);
        }
        repaired.into_iter().for_each(|node| self.nodes[node].target.as_mut().unwrap().1 += 1);
    }
}
