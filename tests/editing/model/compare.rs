//! Compares the trees with the model.

use ag_runtime::{Id, TreeError};

use super::naive::Class;
use super::{Pair, Scope, Seq, Term, World};

impl World {
    pub fn compare(&mut self) {
        for home in 0..2 {
            self.compare_shape(home);
            self.compare_ids(home);
            self.compare_values(home);
        }
        assert_eq!(self.probe.live(), self.model.nodes.iter().filter(|node| !node.is_deleted).count());
    }

    /// Also learns the ids of new nodes.
    fn compare_shape(&mut self, home: usize) {
        let roots = self.trees[home].roots().map(|root| root.cast::<Term>().unwrap());
        let nodes: Vec<_> = roots.flat_map(|root| std::iter::once(root).chain(root.descendants())).collect();
        let expected = self.model.attached(home);
        assert_eq!(nodes.len(), expected.len());
        for (node, index) in nodes.into_iter().zip(expected) {
            let parent =
                self.model.nodes[index].parent.map(|(parent, _)| self.model.nodes[parent].id.unwrap());
            assert_eq!(node.parent().map(|parent| Id::of(parent).cast().unwrap()), parent);
            let naive = &mut self.model.nodes[index];
            assert_eq!((node.class_name(), node.tag()), (&*format!("{:?}", naive.class), naive.tag));
            assert_eq!(*naive.id.get_or_insert(Id::of(node)), Id::of(node));
            let second = node.cast::<Seq>().map(|seq| seq.notes().len());
            let second = second.or(node.cast::<Pair>().map(|pair| pair.right().iter().len()));
            assert_eq!(second.unwrap_or(0), naive.children[1].len());
            if let Some(scope) = node.cast::<Scope>() {
                assert_eq!(
                    [scope.semantic_modification_count(), scope.source_modification_count()],
                    naive.counts
                );
            }
        }
    }

    fn compare_ids(&mut self, home: usize) {
        let (tree, class) = (&self.trees[home], "Term");
        let mut order = Vec::from_iter(0..self.model.nodes.len());
        // The first checks after an edit take another path than the later ones.
        self.rng.shuffle(&mut order);
        for index in order {
            let node = &self.model.nodes[index];
            let Some(id) = node.id else { continue };
            let expected = if node.home != home {
                Err(TreeError::Foreign { class })
            } else if node.is_deleted {
                Err(TreeError::Stale { class })
            } else if self.model.is_attached(index) {
                Ok(node.tag)
            } else {
                Err(TreeError::Detached { class })
            };
            assert_eq!(tree.try_get(id).map(|node| node.tag()), expected);
        }
        assert!(self.outdated.iter().all(|&id| tree.try_get(id) == Err(TreeError::Foreign { class })));
    }

    fn compare_values(&mut self, home: usize) {
        let (tree, model) = (&self.trees[home], &self.model);
        let tags = |nodes: Vec<usize>| nodes.into_iter().map(|node| model.nodes[node].tag);
        let mut nodes = model.attached(home);
        let is_valid = nodes.iter().all(|&it| model.nodes[it].target.is_none() || model.target(it).is_some());
        assert_eq!(tree.validate().is_ok(), is_valid);
        self.rng.shuffle(&mut nodes);
        for index in nodes {
            let node = &tree[model.nodes[index].id.unwrap()];
            assert_eq!(node.target().map(Id::of), model.target(index).map(|it| model.nodes[it].id.unwrap()));
            assert_eq!(node.size(), model.subtree(index).len());
            assert_eq!(node.multiples(3), tags(model.subtree(index)).filter(|tag| tag % 3 == 0).count());
            assert_eq!(node.greatest(), model.greatest(index));
            let top = model.line(index).last().unwrap();
            if top != index && model.nodes[top].class == Class::Top {
                assert_eq!(node.item_index(), model.item_index(index));
                let users = model.subtree(top).into_iter().filter(|&it| model.target(it) == Some(index));
                assert_eq!(node.users(), Vec::from_iter(tags(users.collect())));
            }
        }
    }
}
