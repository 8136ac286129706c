//! Random terms, and every kind of edit.

use ag_runtime::{Id, New, Tree};
use fastrand::Rng;

use super::ast::*;
use super::attributes::NAMES;

/// Beyond this many terms, edits mostly remove some.
const MOST_TERMS: usize = 90;

pub fn term(b: Builder<'_>, rng: &mut Rng, height: u32) -> New<Term> {
    let count = if height == 0 {
        0
    } else if rng.u8(..40) == 0 {
        20
    } else {
        rng.usize(..4)
    };
    let terms = Vec::from_iter((0..count).map(|_| term(b, rng, if count > 3 { 0 } else { height - 1 })));
    around(b, rng, terms)
}

fn around(b: Builder<'_>, rng: &mut Rng, terms: Vec<New<Term>>) -> New<Term> {
    let (number, line) = (rng.u32(..NAMES), rng.u32(..9));
    match rng.u8(..13) {
        0 => b.lit(number, line, None, None, terms),
        1 => b.sum(number, line, None, None, terms),
        2 | 3 => b.block(number, line, None, None, terms),
        4..7 => b.def(number, line, None, None, terms),
        7 => b.guarded(number, line, None, None, terms),
        8 => b.var(number, line, None, None, terms),
        9 => b.twice(number, line, None, None, terms),
        _ => b.use_(number, line, None, None, terms),
    }
}

/// The terms as built, in preorder. Finding them runs no rewrite.
fn built(node: &ASTNode, found: &mut Vec<Id<Term>>) {
    for (_, part) in node.encode().unwrap().parts {
        if let ag_runtime::reflect::Part::Children(children) = part {
            for child in children {
                found.push(Id::of(child).cast().unwrap());
                built(child, found);
            }
        }
    }
}

pub struct Editor {
    pub tree: Tree<ASTNode>,
    pub root: Id<Script>,
    /// Subtrees that have been taken out.
    parked: Vec<New<Term>>,
}

impl Editor {
    pub fn new(rng: &mut Rng) -> Self {
        let mut tree = Tree::<ASTNode>::new();
        let (b, count) = (tree.build(), if rng.u8(..5) == 0 { 36 } else { rng.usize(2..8) });
        let root = tree.add_root(b.script((0..count).map(|_| term(b, rng, if count > 8 { 1 } else { 3 }))));
        Self { tree, root, parked: Vec::new() }
    }

    fn terms(&self) -> Vec<Id<Term>> {
        let mut terms = Vec::new();
        built(&self.tree[self.root], &mut terms);
        terms
    }

    fn subtree(&mut self, rng: &mut Rng) -> New<Term> {
        self.parked.pop_if(|_| rng.bool()).unwrap_or_else(|| term(self.tree.build(), rng, 2))
    }

    fn give_up(&mut self, old: New<Term>, rng: &mut Rng) {
        if self.parked.len() < 3 && rng.bool() { self.parked.push(old) } else { self.tree.delete(old) }
    }

    pub fn edit(&mut self, rng: &mut Rng) {
        let terms = self.terms();
        let kind = if terms.len() < 3 {
            0
        } else if terms.len() > MOST_TERMS && rng.bool() {
            1
        } else {
            rng.u8(..18)
        };
        if kind == 0 {
            let new = self.subtree(rng);
            let mut list = Script::terms_mut(&mut self.tree, self.root);
            return list.insert(rng.usize(..=list.len()), new);
        }
        let [id, other] = [(); 2].map(|()| terms[rng.usize(..terms.len())]);
        match kind {
            1 | 2 => {
                let old = self.tree.detach(id);
                self.give_up(old, rng);
            }
            3 | 4 => Term::set_number(&mut self.tree, id, rng.u32(..NAMES)),
            5 => Term::set_line(&mut self.tree, id, rng.u32(..9)),
            6..9 => Term::set_peer(&mut self.tree, id, other),
            9 => {
                let extra = rng.bool().then(|| self.subtree(rng));
                Term::set_extra(&mut self.tree, id, extra);
            }
            10 => {
                let new = self.subtree(rng);
                let mut list = Term::terms_mut(&mut self.tree, id);
                list.insert(rng.usize(..=list.len()), new);
            }
            11 => {
                let new = self.subtree(rng);
                let old = self.tree.replace(id, new);
                self.give_up(old, rng);
            }
            12 => self.tree.replace_with(id, |b, old| around(b, rng, vec![old])),
            13 => {
                let mut below = Vec::new();
                built(&self.tree[id], &mut below);
                rng.choice(below).inspect(|&part| self.tree.replace_with(id, |b, old| old.extract(b, part)));
            }
            14 if rng.bool() => Script::terms_mut(&mut self.tree, self.root).sort_by_key(|it| it.value()),
            14 => Term::terms_mut(&mut self.tree, id).retain(|it| it.number() != 0),
            15 => {
                let from = self.tree[other].terms().id();
                _ = Term::terms_mut(&mut self.tree, id).try_insert_all(0, from);
            }
            16 => self.update(rng),
            _ => self.rarely(rng),
        }
    }

    /// Edits a copy, and then updates the original by it.
    fn update(&mut self, rng: &mut Rng) {
        let mut tree = Tree::<ASTNode>::new();
        let root = tree.add_root(tree.copy_from::<Script>(&self.tree[self.root]));
        let mut copy = Self { tree, root, parked: Vec::new() };
        (0..rng.usize(..4)).for_each(|_| copy.edit(rng));
        let new = self.tree.copy_from::<Script>(&copy.tree[copy.root]);
        assert_eq!(self.tree.update(self.root, new), self.root);
        assert_eq!(self.tree[self.root].dump(), copy.tree[copy.root].dump());
    }

    fn rarely(&mut self, rng: &mut Rng) {
        match rng.u8(..12) {
            0 => self.tree.clear_caches(),
            1 => {
                self.parked.clear();
                self.root = self.tree.compact().get(self.root).unwrap();
            }
            2 => {
                let tops = self.tree[self.root]
                    .terms()
                    .iter()
                    .filter_map(|it| Id::of(it.as_built()?).cast::<Term>());
                let (tops, number) = (Vec::from_iter(tops), rng.u32(..NAMES));
                self.tree
                    .concurrent()
                    .par_edit(&tops, |part, top| Term::set_number(part, top, number))
                    .unwrap();
            }
            3 => {
                let script = self.tree.detach(self.root);
                self.tree.add_root(script);
            }
            _ => {}
        }
    }
}
