//! Random subtrees with references, and a description of them that does not use the codec.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use ag_runtime::{Id, New, Tree};
use fastrand::Rng;

use crate::lang::*;

/// A tree whose roots are three leaves, for references that lead outside.
pub fn context() -> Tree<ASTNode> {
    let mut tree = Tree::<ASTNode>::new();
    for number in 0..3 {
        let _: Id<Leaf> = tree.add_root(tree.build().leaf(number, 0));
    }
    tree
}

pub fn symbol(node: &ASTNode) -> Option<String> {
    node.cast::<Leaf>().map(|leaf| leaf.number().to_string())
}

pub fn resolve(tree: &Tree<ASTNode>, symbol: &str) -> Option<Id<ASTNode>> {
    tree.roots().nth(symbol.parse().ok()?).map(Id::of)
}

/// Adds a root to a [`context`].
pub fn add_subtree(tree: &mut Tree<ASTNode>, random: &mut Rng) -> Id<Item> {
    let b = tree.build();
    let items: Vec<_> = (0..4).map(|_| item(b, random, 3)).collect();
    let root: Id<Item> = tree.add_root(b.group("top", items, None, None));
    let inside: Vec<_> = nodes(&tree[root]).map(Id::of).collect();
    let outside = tree.roots().take(3).filter_map(|leaf| Id::of(leaf).cast());
    let targets: Vec<Id<Item>> = inside.iter().copied().chain(outside).collect();
    let mut any = || targets[random.usize(..targets.len())];
    for &id in &inside {
        if let Some(link) = id.cast::<Link>() {
            Link::set_target(tree, link, any());
            Link::set_cause(tree, link, any());
        } else if let Some(wrap) = id.cast::<Wrap>() {
            Wrap::set_owner(tree, wrap, any().cast());
        } else if let Some(table) = id.cast::<Table>() {
            Table::rows_mut(tree, table).extend(["a", "b", "c"].map(|key| (key.into(), vec![any(), id])));
            Table::keys_mut(tree, table).extend([any(), any(), any()]);
            Table::set_spare(tree, table, any().cast());
        } else if let Some(custom) = id.cast::<Custom>() {
            Custom::set_shape(tree, custom, Shape::Many(vec![Shape::At(any())]));
        }
    }
    root
}

fn item(b: Builder<'_>, random: &mut Rng, depth: u8) -> New<Item> {
    match random.u8(..if depth == 0 { 5 } else { 9 }) {
        0 => b.leaf(random.i32(..), random.u32(..)),
        1 => b.link(None, None),
        2 => b.table(Default::default(), Default::default(), None),
        3 => b.custom(Shape::Many(Vec::new())),
        4 => b.scalars(random.bool(), random.char(..), random.f64(), random.u128(..), random.i64(..), "ß"),
        5 => b.wrap(item(b, random, depth - 1), None),
        _ => {
            let name: String = (0..random.u8(..30)).map(|_| random.char(..)).collect();
            let items: Vec<_> = (0..random.u8(..4)).map(|_| item(b, random, depth - 1)).collect();
            let [tail, origin] = [(); 2].map(|()| random.bool().then(|| item(b, random, depth - 1)));
            b.group(name, items, tail, origin)
        }
    }
}

fn nodes(root: &Item) -> impl Iterator<Item = &Item> {
    [root].into_iter().chain(root.descendants())
}

/// A line for each node. A reference is shown as its target's position, or as its symbol.
pub fn describe(root: &Item) -> Vec<String> {
    let positions: HashMap<_, _> = nodes(root).map(Id::of).zip(0..).collect();
    let name = |id: Id<Item>| match positions.get(&id) {
        Some(position) => format!("#{position}"),
        None => symbol(root.follow(id).unwrap()).unwrap(),
    };
    let target = |node: Option<&Item>| node.map(|node| name(Id::of(node)));
    let line = |node: &Item| match node.case() {
        case::Item::Group(it) => {
            format!("Group {:?}", (it.name(), it.items().len(), target(it.tail()), target(it.origin())))
        }
        case::Item::Leaf(it) => format!("Leaf {} {}", it.number(), it.line()),
        case::Item::Link(it) => format!("Link {:?}", [it.target(), it.cause()].map(target)),
        case::Item::Wrap(it) => format!("Wrap {:?}", target(it.owner().map(Item::of))),
        case::Item::Table(it) => {
            let row = |row: &[Id<Item>]| row.iter().copied().map(name).collect::<Vec<_>>();
            let rows: BTreeMap<_, _> = it.rows().iter().map(|(key, ids)| (key, row(ids))).collect();
            let keys: BTreeSet<_> = it.keys().iter().copied().map(name).collect();
            format!("Table {rows:?} {keys:?} {:?}", it.spare().map(|id| name(id.upcast())))
        }
        case::Item::Scalars(it) => {
            format!("Scalars {:?}", (it.flag(), it.letter(), it.real(), it.wide(), it.low(), it.name()))
        }
        case::Item::Custom(it) => match it.shape() {
            Shape::Many(shapes) if let [Shape::At(id)] = shapes[..] => format!("Custom {}", name(id)),
            other => panic!("{other:?} was not generated"),
        },
        case::Item::Sealed(_) => panic!("none was generated"),
    };
    nodes(root).map(line).collect()
}
