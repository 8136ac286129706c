//! Building trees, moving about in them, and the handles that name their nodes.

use std::collections::HashSet;

use ag_runtime::{EvalError, Id, New, Tree, TreeError};

use self::ast::*;
use crate::probe::{panic_of, plant};

mod ast {
    ag_runtime::grammar!("grammars/lang.ast");
}

fn value(expr: &Expr) -> i32 {
    expr.cast::<Num>().expect("it is a number").value()
}

fn call_with(values: std::ops::Range<i32>) -> (Tree<ASTNode>, Id<Call>) {
    plant::<Call>(|b| b.call(b.use_("f"), values.map(|value| b.num(value)), []))
}

#[test]
fn a_list_gives_its_elements_by_position_and_from_both_ends() {
    let (tree, root) = call_with(10..14);
    let args = tree[root].args();
    assert_eq!((args.len(), args.is_empty()), (4, false));
    assert_eq!([args.first(), args.get(2), args.last()].map(|arg| value(arg.unwrap())), [10, 12, 13]);
    assert_eq!((value(&args[1]), args.get(4)), (11, None));
    assert_eq!(Vec::from_iter(args.into_iter().map(value)), [10, 11, 12, 13]);
    let mut rest = args.iter();
    assert_eq!([rest.next_back(), rest.nth(1)].map(|arg| value(arg.unwrap())), [13, 11]);
    assert_eq!((rest.len(), rest.last().map(value)), (1, Some(12)));
}

#[test]
fn an_empty_list_has_no_elements() {
    let (tree, root) = call_with(0..0);
    let args = tree[root].args();
    assert_eq!(
        (args.len(), args.is_empty(), args.first(), args.last(), args.get(0)),
        (0, true, None, None, None)
    );
}

#[test]
fn indexing_past_a_list_panics() {
    let (tree, root) = call_with(0..2);
    assert_eq!(panic_of(|| value(&tree[root].args()[2])), "index 2 is outside a list of 2 elements");
}

#[test]
fn a_list_may_be_longer_than_a_slab() {
    let (tree, root) = call_with(0..600_000);
    assert!(tree[root].args().iter().map(value).eq(0..600_000));
}

#[test]
fn the_iterator_of_a_list_may_build_lists() {
    let (tree, root) = plant::<Program>(|b| {
        b.program((1..4).map(|size| b.block((0..size).map(|value| b.print(b.num(value))))))
    });
    let values = |stmt: &Stmt| Vec::from_iter(stmt.descendants::<Num>().map(Num::value));
    assert_eq!(Vec::from_iter(tree[root].stmts().iter().map(values)), [&[0][..], &[0, 1], &[0, 1, 2]]);
}

#[test]
fn a_list_whose_iterator_panics_leaves_nothing_in_the_list_around_it() {
    let (tree, root) = plant::<Program>(|b| {
        b.program((0..2).map(|_| {
            panic_of(|| {
                b.block::<Stmt>([Some("lost"), None].into_iter().map(|name| b.decl(name.unwrap(), None)))
            });
            b.decl("kept", None)
        }))
    });
    assert_eq!(Vec::from_iter(tree[root].descendants::<Decl>().map(Decl::name)), ["kept", "kept"]);
}

#[test]
fn an_optional_child_is_present_or_absent() {
    let (tree, root) = plant::<Program>(|b| b.program([b.decl("x", Some(b.num(1))), b.decl("y", None)]));
    let inits = tree[root].descendants::<Decl>().map(|decl| decl.init().map(value));
    assert_eq!(Vec::from_iter(inits), [Some(1), None]);
}

#[test]
fn the_parent_is_the_node_that_holds_a_child_in_any_way() {
    let (tree, root) = plant::<If>(|b| b.if_(b.num(0), b.block([b.decl("x", None)]), Some(b.block([]))));
    let (top, decl) = (&tree[root], tree[root].descendants::<Decl>().next().unwrap());
    assert_eq!([top.cond().parent(), top.else_().unwrap().parent()], [Some(ASTNode::of(top)); 2]);
    assert_eq!((decl.parent(), top.parent()), (Some(ASTNode::of(top.then())), None));
}

#[test]
fn descendants_come_in_preorder_and_leave_out_the_node_itself() {
    let (tree, root) = plant::<Add>(|b| b.add(b.sub(b.num(1), b.hex(2)), b.add(b.use_("x"), b.num(3))));
    let classes = tree[root].descendants::<Expr>().map(|expr| expr.class_name());
    assert_eq!(Vec::from_iter(classes), ["Sub", "Num", "Hex", "Add", "Use", "Num"]);
    assert_eq!(Vec::from_iter(tree[root].descendants::<Num>().map(Num::value)), [1, 2, 3]);
}

#[test]
fn a_cast_succeeds_for_the_class_and_its_superclasses_only() {
    let (tree, root) = plant::<Add>(|b| b.add(b.hex(1), b.num(2)));
    let (hex, num) = (tree[root].left(), tree[root].right());
    assert_eq!([hex.is::<Hex>(), hex.is::<Num>(), hex.is::<Expr>(), hex.is::<ASTNode>()], [true; 4]);
    assert_eq!([num.is::<Hex>(), num.is::<Use>(), num.is::<Binary>(), num.is::<Stmt>()], [false; 4]);
    assert_eq!((hex.cast::<Num>().map(Num::value), num.cast::<Hex>()), (Some(1), None));
}

#[test]
fn case_gives_the_concrete_class() {
    let (tree, root) = plant::<Sub>(|b| b.sub(b.add(b.num(1), b.hex(2)), b.call(b.use_("f"), [], [])));
    fn show(expr: &Expr) -> String {
        match expr.case() {
            case::Expr::Num(num) => num.value().to_string(),
            case::Expr::Hex(hex) => format!("{:#x}", hex.value()),
            case::Expr::Use(name) => name.name().into(),
            case::Expr::Call(call) => format!("{}()", show(call.callee())),
            case::Expr::Add(add) => format!("{} + {}", show(add.left()), show(add.right())),
            case::Expr::Sub(sub) => format!("{} - {}", show(sub.left()), show(sub.right())),
        }
    }
    assert_eq!(show(&tree[root]), "1 + 0x2 - f()");
}

#[test]
fn nodes_and_ids_compare_and_hash_by_identity() {
    let (tree, root) = plant::<Add>(|b| b.add(b.num(1), b.num(1)));
    let (left, right) = (tree[root].left(), tree[root].right());
    let left_again = Expr::of(left.cast::<Num>().unwrap());
    assert!(left == left_again && left != right);
    assert_eq!(HashSet::from([left, right, left_again]).len(), 2);
    assert_eq!(HashSet::from([left, right, left_again].map(Id::of)).len(), 2);
}

#[test]
fn an_id_names_its_node_while_the_tree_grows() {
    let (mut tree, root) = call_with(5..6);
    let (arg, upcast) = (Id::of(&tree[root].args()[0]), root.upcast::<Expr>());
    let b = tree.build();
    let other: Id<Block> = tree.add_root(b.block((0..10_000).map(|value| b.print(b.num(value)))));
    assert_eq!(
        (value(&tree[arg]), tree[upcast].class_name(), tree[other].stmts().len()),
        (5, "Call", 10_000)
    );
}

#[test]
fn a_node_prints_as_its_class_tokens_and_path() {
    let (tree, root) =
        plant::<Program>(|b| b.program([b.block([]), b.decl("x", Some(b.add(b.num(1), b.hex(2))))]));
    let hex = tree[root].descendants::<Hex>().next().unwrap();
    assert_eq!(
        format!("{:?}, {hex:?}", &tree[root]),
        "Program, Hex { value: 2 } at Program.stmts[1].init.right"
    );
}

#[test]
fn nodes_are_ordered_as_in_preorder_whatever_order_they_were_built_in() {
    let (mut tree, first) = plant::<Program>(|b| {
        let last = b.decl("x", Some(b.add(b.num(1), b.hex(2))));
        b.program([b.block([b.block([]), b.decl("y", None)]), last])
    });
    let second = tree.add_root::<Program>(tree.build().program([tree.build().block([])]));
    let walk = |root: ag_runtime::Id<Program>| {
        std::iter::once(ASTNode::of(&tree[root])).chain(tree[root].descendants())
    };
    let nodes: Vec<&ASTNode> = walk(first).chain(walk(second)).collect();
    for (at, one) in nodes.iter().enumerate() {
        for (other_at, other) in nodes.iter().enumerate() {
            assert_eq!(one.cmp(other), at.cmp(&other_at), "{one:?} and {other:?}");
        }
    }
}

#[test]
fn an_id_of_another_tree_is_refused() {
    let ((tree, _), (_other, foreign)) = (call_with(0..1), call_with(0..1));
    let error = TreeError::Foreign { class: "Call" };
    assert_eq!(tree.try_get(foreign), Err(error.clone()));
    assert_eq!(tree.eval(foreign, |_| ()), Err(EvalError::Tree(error.clone())));
    assert_eq!(tree.eval_all(foreign, []), Err(EvalError::Tree(error)));
    assert_eq!(
        panic_of(|| tree[foreign].args().len()),
        "this Call belongs to another tree, or is from before the tree was compacted"
    );
}

#[test]
fn an_id_of_a_dropped_tree_is_refused_by_the_tree_that_gets_its_memory() {
    let (_, stale) = call_with(0..1);
    let (tree, root) = call_with(0..1);
    assert_ne!(stale, root);
    assert_eq!(tree.try_get(stale), Err(TreeError::Foreign { class: "Call" }));
}

#[test]
fn a_subtree_built_in_another_tree_is_refused_in_every_place() {
    let (mut tree, other) = (Tree::<ASTNode>::new(), Tree::<ASTNode>::new());
    let (b, foreign) = (tree.build(), || -> New<Expr> { other.build().num(1) });
    let messages = [
        panic_of(|| b.print::<Stmt>(foreign())),
        panic_of(|| b.decl::<Stmt>("x", Some(foreign()))),
        panic_of(|| b.call::<Expr>(b.use_("f"), [b.num(0), foreign()], [])),
        panic_of(|| tree.add_root(foreign())),
    ];
    assert_eq!(messages, ["this Expr belongs to another tree, or is from before the tree was compacted"; 4]);
}
