//! Tokens, cached values and keys are dropped exactly once.

use ag_runtime::{Id, New, Tree};

use self::ast::*;
use crate::probe::{Tracked, alive, arm, panic_of, plant, ran, runs};

mod ast {
    use crate::probe::Tracked;

    ag_runtime::grammar!("grammars/owners.ast");
}

ag_runtime::aspect! {
    aspect drops;

    syn Owner.kept() -> &Tracked = Tracked::new(ran("kept", 0));
    lazy syn Owner.plain() -> u32 = ran("plain", 0);
    syn Owner.keyed(key: &Tracked) -> &Tracked = Tracked::new(ran("keyed", key.value));
    syn Owner.memoised(key: &Tracked, n: u32) -> u32 =
        if n == 0 { key.value } else { self.memoised(key, n - 1).max(self.memoised(key, 0)) };
    syn Owner.iterated() -> &Tracked circular [Tracked::new(0)] = Tracked::new((self.on_cycle().value + 1).min(3));
    syn Owner.on_cycle() -> &Tracked = Tracked::new(ran("on_cycle", self.iterated().value));
    inh Heir.legacy() -> &Tracked;
    eq Owner.parts().legacy() = Tracked::new(ran("legacy", 0));
    coll Owner.gifts() -> &[Tracked] root Owner;
    Heir contributes Tracked::new(0) when ran("when", true) to Owner.gifts() for self;
}

const HEIRS: usize = 5000;
const TOKENS: usize = 1 + 2 * HEIRS;

fn heir(b: Builder<'_>) -> New<Owner> {
    b.heir(Tracked::new(1), [], Tracked::new(2), "long enough to be kept on the heap")
}

fn family() -> (Tree<ASTNode>, Id<Owner>) {
    plant::<Owner>(|b| b.owner(Tracked::new(0), (0..HEIRS).map(|_| heir(b))))
}

/// Fills every kind of cache, and returns what ran.
fn fill(owner: &Owner) -> Vec<String> {
    for heir in owner.descendants::<Heir>() {
        _ = (heir.kept(), heir.plain(), heir.keyed(heir.first()), heir.memoised(heir.second(), 1));
        _ = (heir.on_cycle(), heir.legacy(), heir.gifts());
    }
    assert!(alive() >= TOKENS + 6 * HEIRS);
    runs()
}

#[test]
fn dropping_a_tree_drops_its_tokens_and_its_values() {
    let (tree, root) = family();
    assert_eq!(alive(), TOKENS);
    fill(&tree[root]);
    drop(tree);
    assert_eq!(alive(), 0);
}

#[test]
fn clearing_drops_every_value_and_no_token_and_everything_runs_again() {
    let (mut tree, root) = family();
    let first = fill(&tree[root]);
    for _ in 0..2 {
        tree.clear_caches();
        assert_eq!(alive(), TOKENS);
        assert!(fill(&tree[root]) == first);
    }
    drop(tree);
    assert_eq!(alive(), 0);
}

#[test]
fn a_subtree_that_is_never_attached_is_dropped_with_its_tree() {
    let tree = Tree::<ASTNode>::new();
    let b = tree.build();
    let unattached: New<Owner> = b.owner(Tracked::new(0), [heir(b)]);
    assert_eq!(alive(), 3);
    drop(tree);
    assert_eq!((alive(), format!("{unattached:?}")), (0, "New<Owner>".into()));
}

#[test]
fn a_constructor_that_panics_drops_the_tokens_it_was_given() {
    let (tree, other) = (Tree::<ASTNode>::new(), Tree::<ASTNode>::new());
    let (b, foreign) = (tree.build(), heir(other.build()));
    panic_of(|| b.heir::<Owner>(Tracked::new(0), [heir(b), foreign], Tracked::new(0), ""));
    assert_eq!(alive(), 4);
    drop((tree, other));
    assert_eq!(alive(), 0);
}

#[test]
fn a_value_whose_drop_panics_does_not_keep_the_others_from_being_cleared() {
    let (mut tree, root) = family();
    let first = fill(&tree[root]);
    arm("drop");
    assert_eq!(panic_of(|| tree.clear_caches()), "drop");
    assert_eq!(alive(), TOKENS);
    assert!(fill(&tree[root]) == first);
    arm("drop");
    assert_eq!(panic_of(|| drop(tree)), "drop");
    assert_eq!(alive(), 0);
}

#[test]
fn a_value_whose_drop_panics_does_not_leak_the_rest_of_its_table() {
    let (mut tree, root) = family();
    (0..1000).for_each(|key| _ = tree[root].keyed(&Tracked::new(key)));
    arm("drop");
    assert_eq!(panic_of(|| tree.clear_caches()), "drop");
    assert_eq!(alive(), TOKENS);
}

#[test]
fn a_token_whose_drop_panics_does_not_leak_the_others() {
    let (tree, _) = family();
    arm("drop");
    assert_eq!(panic_of(|| drop(tree)), "drop");
    assert_eq!(alive(), 0);
}
