//! What edits and copies do to the nodes of NTAs.

use ag_runtime::{Id, New, TreeError};

use super::ast::*;
use super::{program, repeat};
use crate::probe::{Tracked, alive, arm, panic_of, plant, runs};

#[test]
fn no_edit_takes_a_node_or_a_list_of_an_nta() {
    let (mut tree, root) = program();
    let block = repeat(&tree[root]).unrolled();
    let (top, inner) = (Id::of(block), Id::of(block.first_child::<Use>().unwrap()));
    let lists = [block.stmts().id(), tree[root].row(2).id()];
    let derived = |class| TreeError::Derived { class };

    assert_eq!(tree.try_replace(top, tree.build().decl("y")).unwrap_err(), derived("Block"));
    assert_eq!(tree.try_detach(inner).unwrap_err(), derived("Use"));
    assert_eq!(tree.try_replace_with(inner, |_, old| old), Err(derived("Use")));
    assert_eq!(panic_of(|| Use::set_name(&mut tree, inner, "y")), derived("Use").to_string());
    assert_eq!(panic_of(|| Block::stmts_mut(&mut tree, top).len()), derived("Block").to_string());
    for list in lists {
        let result = Program::stmts_mut(&mut tree, root).try_insert_all(0, list);
        assert!(matches!(result, Err(TreeError::Derived { .. })));
    }
    assert_eq!(tree.recover(top).unwrap_err(), TreeError::Attached { class: "Block" });
    assert_eq!((tree[inner].name(), tree[inner].as_built()), ("x", None));
    assert_eq!(runs(), ["unrolled"]);
}

#[test]
fn an_edit_rebuilds_it_and_its_old_ids_name_nothing() {
    let (mut tree, root) = program();
    let (host, old) = (Id::of(repeat(&tree[root])), Id::of(repeat(&tree[root]).unrolled()));
    Repeat::set_times(&mut tree, host, 3);
    assert_eq!(tree[host].unrolled().stmts().len(), 3);
    assert_eq!(tree.try_get(old), Err(TreeError::Stale { class: "Block" }));
}

#[test]
fn clearing_the_caches_frees_every_kind() {
    let (mut tree, root) = program();
    let ids = |program: &Program| {
        let nodes: [&ASTNode; 4] = [
            program.prelude(),
            program.row(1).at(0),
            program.declared("a").unwrap(),
            program.zero().successor(),
        ];
        nodes.map(Id::of)
    };
    let (old, first) = (ids(&tree[root]), runs());
    tree.clear_caches();
    assert!(ids(&tree[root]).iter().all(|&id| tree.try_get(id).is_ok()));
    assert!(old.iter().all(|&id| tree.try_get(id).is_err()));
    assert_eq!(runs(), first);
}

#[test]
fn a_copy_of_the_host_builds_its_own() {
    let (mut tree, root) = program();
    let host = repeat(&tree[root]);
    host.unrolled();
    let copy = New::<Repeat>::copy_of(host);
    let copy = tree.add_root(copy);
    assert_eq!(tree[copy].unrolled().parent(), Some(ASTNode::of(&tree[copy])));
}

#[test]
fn a_copy_of_it_is_an_ordinary_subtree() {
    let (mut tree, root) = program();
    let host = repeat(&tree[root]);
    let (host, copy) = (Id::of(host), New::copy_of(host.unrolled()));
    let old = tree.replace(host, copy);
    tree.delete(old);
    let first = Id::of(tree[root].first_descendant::<Use>().unwrap());
    Use::set_name(&mut tree, first, "y");
    assert_eq!(Vec::from_iter(tree[root].descendants().map(Use::name)), ["y", "x"]);
    assert_eq!(tree.validate(), Ok(()));
}

#[test]
fn a_stored_reference_into_it_does_not_dangle() {
    let (mut tree, root) = program();
    let alias = tree.build().alias(Id::of(tree[root].builtins().at(0)));
    Program::stmts_mut(&mut tree, root).push(alias);
    tree[root].builtins();
    assert_eq!(tree[root].first_child::<Alias>().unwrap().target(), None);
    assert!(matches!(tree.validate(), Err(TreeError::Dangling { .. })));
}

#[test]
fn its_tokens_are_dropped_once_by_an_edit_by_compaction_and_with_the_tree() {
    let (mut tree, mut root) = plant::<Owner>(|b| b.owner(Tracked::new(0)));
    let grow = |owner: &Owner| {
        assert_eq!((owner.heir().heir().token().value - owner.token().value, alive()), (2, 3))
    };
    grow(&tree[root]);
    Owner::set_token(&mut tree, root, Tracked::new(5));
    grow(&tree[root]);
    root = tree.compact().get(root).unwrap();
    grow(&tree[root]);
    drop(tree);
    assert_eq!(alive(), 0);
}

#[test]
fn a_token_whose_drop_panics_leaves_no_node_of_it_readable() {
    let (mut tree, root) = plant::<Owner>(|b| b.owner(Tracked::new(0)));
    let old = [tree[root].heir(), tree[root].heir().heir()].map(Id::of);
    arm("drop");
    assert_eq!(panic_of(|| tree.clear_caches()), "drop");
    assert_eq!(tree[root].heir().token().value, 1);
    assert!(old.iter().all(|&id| tree.try_get(id).is_err()));
    drop(tree);
    assert_eq!(alive(), 0);
}

#[test]
fn memory_stays_flat_over_many_edits() {
    let (mut tree, root) = program();
    let host = Id::of(repeat(&tree[root]));
    let mut bytes_after = |edits: u32| {
        for edit in 0..edits {
            Repeat::set_times(&mut tree, host, edit % 20);
            _ = (
                tree[host].unrolled(),
                tree[root].row(edit as usize % 20),
                tree[root].listed(4),
                tree[root].level(),
            );
        }
        tree.node_bytes()
    };
    assert_eq!(bytes_after(100), bytes_after(2000));
}
