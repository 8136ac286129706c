//! Very deep trees, very long lists and very many edits.
//!
//! Nothing is timed. A loop whose edits each cost the size of the tree would run for days.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::hash::{DefaultHasher, Hasher};

use ag_runtime::{Id, New, Tree, Visit};

ag_runtime::grammar!("plain.ast");

ag_runtime::aspect! {
    lazy syn Item.number() -> i32 = -1;
    eq Atom.number() = self.value();
}

const SIZE: usize = 1_000_000;
const EDITS: usize = if cfg!(debug_assertions) { 1_000_000 } else { 10_000_000 };

type Items = Tree<ASTNode>;

fn on_a_small_stack(work: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(work).unwrap().join().unwrap();
}

fn atom(tree: &Items, value: usize) -> New<Item> {
    tree.build().atom(value as i32, None)
}

/// A chain whose lowest node refers to the one beside it.
fn deep(tree: &Items) -> New<Item> {
    let (b, target) = (tree.build(), atom(tree, 0));
    let bottom = b.row([b.atom(1, target.id(b)), target]);
    (3..SIZE).fold(bottom, |inner, level| if level % 8 == 0 { b.row([inner]) } else { b.wrap(inner) })
}

/// A list whose first element refers to its second.
fn long(tree: &Items) -> New<Item> {
    let (b, target) = (tree.build(), atom(tree, 0));
    b.row([b.atom(1, target.id(b)), target].into_iter().chain((3..SIZE).map(|value| atom(tree, value))))
}

fn hash(node: &Item) -> u64 {
    let mut hasher = DefaultHasher::new();
    node.structural_hash(&mut hasher);
    hasher.finish()
}

struct Count(usize);

impl<'t> Visitor<'t> for Count {
    fn visit_item(&mut self, _: &'t Item) -> Visit {
        self.0 += 1;
        Visit::Continue
    }
}

fn check_every_operation(make: fn(&Items) -> New<Item>) {
    on_a_small_stack(move || {
        let (mut tree, mut other) = (Items::new(), Items::new());
        let root = tree.add_root(make(&tree));
        let mut count = Count(0);
        assert!(count.walk(&tree[root]));
        assert_eq!((count.0, tree[root].descendants::<Item>().count()), (SIZE, SIZE - 1));
        assert_eq!(tree[root].dump().lines().count(), SIZE);
        let first = tree[root].first_descendant::<Atom>().unwrap();
        assert_eq!((first.ancestors().last(), first.next_sibling().is_some()), (Some(&tree[root]), true));

        let copy = tree.add_root(New::<Item>::copy_of(&tree[root]));
        assert!(tree[copy].structural_eq(&tree[root]));
        let copy = tree.replace(copy, New::copy_with_refs(&tree[root]));
        tree.delete(copy);
        let original = tree.detach(root);
        let moved = other.add_root(other.move_from(&mut tree, original));
        assert_eq!(hash(&other[moved]), hash(tree.roots().next().unwrap().cast().unwrap()));
        let bytes = tree.node_bytes();
        tree.compact();
        assert!(tree.node_bytes() < bytes / 2);
        assert_eq!((tree.validate(), other.validate()), (Ok(()), Ok(())));
    });
}

#[test]
fn every_operation_works_on_a_very_deep_tree() {
    check_every_operation(deep);
}

#[test]
fn every_operation_works_on_a_very_long_list() {
    check_every_operation(long);
}

#[test]
fn a_very_long_list_is_edited_as_a_whole() {
    on_a_small_stack(|| {
        let mut tree = Items::new();
        let [from, to] = [(); 2].map(|()| tree.add_root::<Row>(tree.build().row([])));
        let mut list = Row::items_mut(&mut tree, from);
        (0..SIZE as i32).for_each(|value| list.push(list.build().atom(value, None)));
        list.sort_by_key(|item| -item.number());
        let (first, id) = (list.remove(0), list.view().id());
        list.insert(1, first);
        let mut list = Row::items_mut(&mut tree, to);
        list.append(id);
        list.retain(|item| item.number() % 2 == 0);
        list.replace_each(|b, item| (item.number() == 0).then(|| [b.row([]), b.row([])]));
        let most = list.splice(2.., []);
        list.splice(..0, most);
        let (items, last) = (tree[to].items(), SIZE as i32 - 4);
        assert_eq!(
            (items.len(), items[0].number(), items[SIZE / 2].number()),
            (SIZE / 2 + 1, last - 2, last)
        );
        assert!(tree[from].items().is_empty());
    });
}

#[test]
fn a_local_edit_and_read_cost_neither_the_size_nor_the_depth_of_the_tree() {
    for make in [deep, long] {
        let mut tree = Items::new();
        let root = tree.add_root(make(&tree));
        let mut id = Id::of(tree[root].descendants::<Atom>().last().unwrap());
        let row = Id::of(tree[id].first_ancestor::<Row>().unwrap());
        for value in 0..20_000 {
            let new: New<Atom> = tree.build().atom(0, None);
            let old = std::mem::replace(&mut id, new.id(tree.build()));
            let old = tree.replace(old, new.upcast());
            Row::items_mut(&mut tree, row).push(old);
            let old = tree.detach(Id::of(tree[row].items().last().unwrap()));
            tree.delete(old);
            Atom::set_value(&mut tree, id, value);
            tree.replace_with(root, |b, old| b.wrap(old));
            assert_eq!(tree[id].number(), value);
            tree.replace_with(Id::of(tree[root].first_ancestor::<Wrap>().unwrap()), |b, old| {
                old.extract(b, root)
            });
        }
        assert_eq!(tree[root].parent(), None);
    }
}

#[test]
fn a_huge_subtree_is_moved_without_being_visited() {
    let mut tree = Items::new();
    let b = tree.build();
    let rows: [New<Row>; 2] = [b.row([deep(&tree)]), b.row([])];
    let ids = rows.each_ref().map(|row| row.id(b));
    let top = (0..100).fold(b.row(rows.map(New::upcast)), |inner, _| b.wrap(inner));
    let (top, rows) = (tree.add_root::<Item>(top), ids);
    let bottom = Id::of(tree[rows[0]].first_descendant::<Atom>().unwrap());
    for turn in 0..20_000 {
        let subtree = Row::items_mut(&mut tree, rows[turn % 2]).remove(0);
        assert!((0..20).all(|_| tree.try_get(top).is_ok()));
        Row::items_mut(&mut tree, rows[1 - turn % 2]).push(subtree);
        assert_eq!(tree[bottom].number(), 1);
    }
}

thread_local! {
    /// What this thread has allocated and not freed.
    static ALLOCATED: Cell<isize> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[allow(unsafe_code, reason = "an allocator has no safe form")]
// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.set(ALLOCATED.get() + layout.size().cast_signed());
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        ALLOCATED.set(ALLOCATED.get() - layout.size().cast_signed());
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(block, layout) }
    }
}

/// Runs `round` on a list of `len` atoms, and finds that after the first rounds neither the nodes nor anything
/// beside them takes more memory, except for the records that have used up their generations.
#[track_caller]
fn check_flat(rounds: usize, len: usize, mut round: impl FnMut(&mut Items, Id<Row>, usize)) {
    let mut tree = Items::new();
    let row = tree.add_root(tree.build().row((0..len).map(|value| atom(&tree, value))));
    (0..100).for_each(|turn| round(&mut tree, row, turn));
    let before = (tree.node_bytes(), ALLOCATED.get());
    (100..rounds).for_each(|turn| round(&mut tree, row, turn));
    let (nodes, beside) = (tree.node_bytes() - before.0, ALLOCATED.get() - before.1);
    assert!(nodes <= 64 * (1 + EDITS / 8191), "the nodes grew by {nodes} bytes");
    assert!(beside <= 4096, "the rest grew by {beside} bytes");
    assert_eq!((tree[row].items().len(), tree.validate()), (len, Ok(())));
}

fn element(tree: &Items, row: Id<Row>, turn: usize) -> Id<Item> {
    Id::of(tree[row].items().at(turn % tree[row].items().len()))
}

#[test]
fn replacing_and_deleting_keeps_memory_flat() {
    check_flat(EDITS, 1000, |tree, row, turn| {
        let old = tree.replace(element(tree, row, turn), atom(tree, turn));
        tree.delete(old);
    });
}

#[test]
fn wrapping_and_hoisting_keeps_memory_flat() {
    check_flat(EDITS / 20, 3, |tree, row, turn| {
        let id = element(tree, row, turn);
        tree.replace_with(id, |b, old| b.row([old]));
        assert_eq!(tree[id].number() as usize, turn % 3);
        tree.replace_with(element(tree, row, turn), |b, old| old.extract(b, id));
    });
}

#[test]
fn swapping_with_a_subtree_that_is_held_keeps_memory_flat() {
    let mut held = None;
    check_flat(EDITS / 10, 3, |tree, row, turn| {
        let new = held.take().unwrap_or_else(|| atom(tree, turn));
        held = Some(tree.replace(element(tree, row, turn), new));
    });
}

#[test]
fn rotating_a_list_keeps_memory_flat() {
    check_flat(EDITS / 50, 4, |tree, row, _| {
        let mut list = Row::items_mut(tree, row);
        let first = list.remove(0);
        let second = list.splice(..1, [first]);
        list.splice(2..2, second);
    });
}

#[test]
fn rebuilding_lists_of_any_length_keeps_memory_flat() {
    for len in [1, 17, 300] {
        check_flat(EDITS / 10 / len, 1, |tree, row, turn| {
            let new: New<Row> = tree.build().row((0..turn % 2 * len).map(|value| atom(tree, value)));
            let id = new.id(tree.build());
            let old = tree.replace(element(tree, row, 0), new.upcast());
            tree.delete(old);
            let mut list = Row::items_mut(tree, id);
            (0..turn % 5).for_each(|_| list.push(list.build().row([])));
            list.retain(|item| item.number() % 2 == 0);
        });
    }
}
