//! Disjoint subtrees that are edited at once, each by one owner.

use std::sync::Barrier;
use std::thread;
use std::time::Duration;

use ag_runtime::{EvalError, Id, New, Tree, TreeError};

use crate::ast::*;
use crate::net::{Planted, cell, plant};
use crate::script::{Counter, idle};

type Ast = Tree<ASTNode>;

/// Setters, insertions, moves, copies and deletions, all within the group.
fn churn(tree: &mut Ast, group: Id<Group>) {
    for round in 0..20 {
        let cells = Vec::from_iter(tree[group].descendants::<Cell>().map(Id::of));
        Cell::set_number(tree, cells[round % 5], 1000 + round);
        Cell::set_peer(tree, cells[6], Some(cells[7]));
        tree.replace_with(cells[1], |b, old| b.nest(b.group([old, cell(b, round, [])])));
        let (moved, copy) = (tree.detach(cells[2]), New::copy_of(&tree[cells[3]]));
        Group::items_mut(tree, group).extend([copy, moved]);
        let old = tree.detach(cells[0]);
        tree.delete(old);
    }
}

fn state(Planted { tree, root, .. }: &Planted) -> impl PartialEq + std::fmt::Debug + use<> {
    let cells = tree[*root]
        .cells()
        .iter()
        .map(|cell| (cell.location(), cell.number(), cell.peer().map(|it| it.location())));
    let counts = tree[*root].descendants::<Group>().map(|group| group.modification_count());
    (Vec::from_iter(cells), Vec::from_iter(counts), tree[*root].modification_count(), tree.validate())
}

#[test]
fn eight_owners_leave_the_tree_and_the_counts_that_one_would() {
    let [mut alone, mut shared] = [(); 2].map(|()| plant(idle(), 8 * 16, |_| None));
    let all = Barrier::new(8);
    for _ in 0..3 {
        alone.groups.iter().for_each(|&group| churn(&mut alone.tree, group));
        let done = shared.tree.concurrent().threads(8).par_edit(&shared.groups, |part, group| {
            all.wait();
            churn(part, group);
            part[group].items().len()
        });
        assert_eq!(done, Ok(alone.groups.iter().map(|&group| alone.tree[group].items().len()).collect()));
        assert_eq!(state(&shared), state(&alone));
    }
}

#[test]
fn an_owner_reads_attributes_that_stay_within_its_subtree_and_none_is_stale() {
    let mut tree = Ast::new();
    let roots = [1, 2].map(|it| {
        tree.add_root::<Net>(
            tree.build().net(idle(), [tree.build().group([tree.build().draft(it as usize)])]),
        )
    });
    let seen = tree.concurrent().par_edit(&roots, |part, net| {
        let (before, group) = (part[net].text().clone(), Id::of(part[net].groups().at(0)));
        let last = cell(part.build(), 25, []);
        Group::items_mut(part, group).push(last);
        before + part[net].text()
    });
    assert_eq!(seen.unwrap(), ["bbz", "ccz"]);
    assert_eq!((tree[roots[1]].text().as_str(), tree.roots().count()), ("cz", 2));
}

#[test]
fn subtrees_that_overlap_are_refused_before_any_edit() {
    let Planted { mut tree, groups, cells, .. } = plant(idle(), 32, |_| None);
    let (group, inner, beside) = (groups[0].upcast::<ASTNode>(), cells[3].upcast(), cells[20].upcast());
    for (ids, class) in [
        ([beside, group, inner], "Group"),
        ([inner, beside, group], "Group"),
        ([beside, inner, beside], "Cell"),
    ] {
        assert_eq!(
            tree.concurrent().par_edit(&ids, |_, _| unreachable!()),
            Err::<Vec<()>, _>(TreeError::Overlap { class }.into())
        );
    }
}

#[test]
fn each_reach_outside_is_refused_and_the_other_owners_finish() {
    let Planted { mut tree, root, groups, cells } = plant(idle(), 32, |_| None);
    Cell::set_peer(&mut tree, cells[0], Some(cells[16]));
    type Reach<'r> = &'r (dyn Fn(&mut Ast) + Sync);
    let reaches: [(&str, Reach<'_>); 12] = [
        ("Cell is outside", &|part| Cell::set_number(part, cells[16], 0)),
        ("Net is outside", &|part| _ = &part[root]),
        ("Cell is outside", &|part| _ = part[cells[0]].peer()),
        ("parent is outside", &|part| _ = part[groups[0]].parent()),
        ("parent is outside", &|part| _ = part[groups[0]].next_sibling()),
        ("parent is outside", &|part| _ = part[cells[0]].first_ancestor::<Net>()),
        ("parent is outside", &|part| _ = part[cells[0]].net()),
        ("parent is outside", &|part| _ = part[cells[0]].readers()),
        ("replacing its root needs", &|part| _ = part.detach(groups[0])),
        ("adding a root needs", &|part| _ = part.add_root::<Group>(part.build().group([]))),
        ("compacting needs", &|part| _ = part.compact()),
        ("a context needs", &|part| _ = part.concurrent()),
    ];
    for (round, (expected, reach)) in reaches.into_iter().enumerate() {
        let result = tree.concurrent().par_edit(&groups, |part, group| {
            let first = Id::of(part[group].first_child::<Cell>().unwrap());
            assert!(part[first].first_ancestor::<Group>().is_some());
            Cell::set_number(part, first, round);
            (group == groups[0]).then(|| reach(part));
        });
        let message = result.unwrap_err().to_string();
        assert!(message.contains(expected), "{round}: {message}");
        assert_eq!(([0, 16].map(|it| tree[cells[it]].number()), tree.validate()), ([round; 2], Ok(())));
    }
}

#[test]
fn a_view_is_refused_on_another_thread() {
    let Planted { mut tree, groups, .. } = plant(idle(), 1, |_| None);
    let elsewhere = |part: &mut Ast, group| {
        thread::scope(|scope| scope.spawn(move || part.try_get(group).is_ok()).join().is_err())
    };
    assert_eq!(tree.concurrent().par_edit(&groups, elsewhere), Ok(vec![true]));
}

#[test]
fn a_subtree_that_an_owner_takes_out_is_the_trees_afterwards() {
    let Planted { mut tree, groups, cells, .. } = plant(idle(), 32, |_| None);
    let take = |part: &mut Ast, group| Group::items_mut(part, group).remove(0);
    let taken = tree.concurrent().par_edit(&groups, take).unwrap();
    assert_eq!(
        tree.eval(cells[16], Cell::number),
        Err(EvalError::Tree(TreeError::Detached { class: "Cell" }))
    );
    Group::items_mut(&mut tree, groups[0]).extend(taken);
    assert_eq!(tree[cells[16]].index_in_list(), Some(16));
}

#[test]
fn a_reference_that_leaves_the_subtree_is_not_taken_for_a_dangling_one() {
    let Planted { mut tree, groups, cells, .. } = plant(idle(), 32, |_| None);
    Cell::set_peer(&mut tree, cells[0], Some(cells[16]));
    let seen = tree.concurrent().par_edit(&groups[..1], |part, _| {
        let cell = &part[cells[0]];
        (part.validate(), cell.freeze(|_| Some("peer".into())).err(), cell.dump())
    });
    let (validity, refusal, dump) = seen.unwrap().remove(0);
    assert_eq!((validity, refusal), (Ok(()), Some(TreeError::Outside { class: "node" }.into())));
    assert!(dump.contains("peer: -> outside"), "{dump}");
}

#[test]
fn an_owner_leaves_alone_what_its_thread_has_handled_in_an_earlier_context() {
    let Planted { mut tree, groups, .. } = plant(idle(), 32, |_| None);
    let extracted = tree.concurrent().build(|b| {
        let nest: New<Nest> = b.nest(b.group((0..100_000).map(|it| cell(b, it, []))));
        let id = nest.id(b);
        (id, b.group::<Group>([nest.upcast()]).extract(b, id))
    });
    let (nest, new) = extracted.unwrap();
    Group::items_mut(&mut tree, groups[1]).push(new);
    let steps = Counter::default();
    let edited = tree.concurrent().threads(2).par_edit(&groups, |part, group| {
        if group == groups[0] {
            return steps.wait_for(1);
        }
        let old = part.detach(nest);
        steps.add();
        thread::sleep(Duration::from_millis(1));
        Group::items_mut(part, group).push(old);
    });
    edited.unwrap();
    assert!(tree[nest].descendants::<Cell>().all(|cell| tree.try_get(Id::of(cell)).is_ok()));
}
