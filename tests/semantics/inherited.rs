//! Which ancestor, and which of its equations, gives an inherited attribute its value.

use ag_runtime::{EvalError, New};

use self::ast::*;
use crate::probe::{plant, ran, runs};

mod ast {
    ag_runtime::grammar!("grammars/lang.ast");
}

ag_runtime::aspect! {
    aspect inherited;

    inh Use.scope() -> &ASTNode;
    eq Program.stmts().scope() = self;
    eq Block.stmts().scope() = self;

    inh Use.lookup(name: &str) -> Option<&Decl>;
    inh Block.lookup(name: &str) -> Option<&Decl>;
    eq Program.*.lookup(name) = declared(self.stmts(), name);
    eq Block.stmts().lookup(name) = declared(self.stmts(), name).or_else(|| self.lookup(name));

    inh Num.origin() -> &'static str;
    lazy inh Use.origin() -> &'static str;
    uncached inh Hex.origin() -> &'static str;
    eq Program.*.origin() = "Program.*";
    eq Binary.left().origin() = "Binary.left";
    eq Sub.*.origin() = "Sub.*";
    eq If.cond().origin() = "If.cond";
    eq If.*.origin() = "If.*";
    eq If.else_().origin() = "If.else";
    eq Unless.then().origin() = "Unless.then";

    inh Expr.argument() -> Option<usize>;
    eq Program.*.argument() = None;
    eq Call.args(i).argument() = Some(i);

    inh Expr.component() -> usize;
    eq ASTNode.*(i).component() = i;

    lazy inh Expr.initialises() -> Option<&Decl>;
    eq Program.*.initialises() = None;
    eq Decl.init().initialises() = ran(self.name(), Some(self));

    uncached inh Expr.fresh() -> u32;
    eq Program.*.fresh() = ran("fresh", 1);
}

mod again {
    use super::ast::*;

    ag_runtime::aspect! {
        aspect again;

        inh Use.scope() -> &ASTNode;
        inh Decl.scope() -> &ASTNode;
        eq If.then().scope() = self;
    }
}

fn declared<'t>(stmts: ag_runtime::List<'t, Stmt>, name: &str) -> Option<&'t Decl> {
    stmts.iter().filter_map(|stmt| stmt.cast::<Decl>()).find(|decl| decl.name() == name)
}

/// The equation that serves each leaf of a statement. It is the same whether or how the leaves cache it.
fn origins(build: impl Fn(Builder<'_>, &dyn Fn() -> New<Expr>) -> New<Stmt>) -> Vec<&'static str> {
    let [unmarked, lazy, uncached] = [0, 1, 2].map(|kind| {
        let (tree, root) = plant::<Program>(|b| {
            let leaf = || match kind {
                0 => b.num(0),
                1 => b.use_("x"),
                _ => b.hex(0),
            };
            b.program([build(b, &leaf)])
        });
        Vec::from_iter(tree[root].descendants::<Expr>().filter_map(|expr| match expr.case() {
            case::Expr::Num(num) => Some(num.origin()),
            case::Expr::Use(name) => Some(name.origin()),
            case::Expr::Hex(hex) => Some(hex.origin()),
            _ => None,
        }))
    });
    assert_eq!([&lazy, &uncached], [&unmarked; 2]);
    unmarked
}

#[test]
fn the_nearest_ancestor_with_an_equation_runs_it_as_self() {
    let (tree, root) = plant::<Program>(|b| {
        let print = || b.print(b.add(b.num(1), b.use_("x")));
        b.program([print(), b.block([b.repeat([print()]), print()])])
    });
    let scopes = tree[root].descendants::<Use>().map(|name| format!("{:?}", name.scope()));
    assert_eq!(
        Vec::from_iter(scopes),
        ["Program", "Repeat at Program.stmts[1].stmts[0]", "Block at Program.stmts[1]"]
    );
}

#[test]
fn an_equation_for_the_children_does_not_define_the_nodes_own_value() {
    let (tree, root) = plant::<Program>(|b| {
        b.program([b.decl("x", None), b.decl("y", None), b.block([b.decl("x", None), b.print(b.use_("x"))])])
    });
    let decls = Vec::from_iter(tree[root].descendants::<Decl>().map(Some));
    let (block, name) =
        (tree[root].descendants::<Block>().next().unwrap(), tree[root].descendants::<Use>().next().unwrap());
    assert_eq!(["x", "y", "z"].map(|text| name.lookup(text)), [decls[2], decls[1], None]);
    assert_eq!(block.lookup("x"), decls[0]);
}

#[test]
fn an_ancestor_with_an_equation_for_another_child_is_passed_over() {
    assert_eq!(origins(|b, leaf| b.print(b.add(leaf(), leaf()))), ["Binary.left", "Program.*"]);
    assert_eq!(
        origins(|b, leaf| b.print(b.add(b.add(leaf(), leaf()), leaf()))),
        ["Binary.left", "Binary.left", "Program.*"]
    );
}

#[test]
fn an_equation_for_a_named_child_beats_that_for_every_child_in_either_order() {
    assert_eq!(
        origins(|b, leaf| b.if_(leaf(), b.print(leaf()), Some(b.print(leaf())))),
        ["If.cond", "If.*", "If.else"]
    );
}

#[test]
fn a_subclasss_equation_for_every_child_beats_the_superclasss_for_a_named_one() {
    assert_eq!(origins(|b, leaf| b.print(b.sub(leaf(), leaf()))), ["Sub.*", "Sub.*"]);
}

#[test]
fn a_subclasss_equation_for_one_child_leaves_the_others_to_the_superclass() {
    let found = origins(|b, leaf| b.unless(leaf(), b.print(leaf()), Some(b.print(leaf()))));
    assert_eq!(found, ["If.cond", "Unless.then", "If.else"]);
}

#[test]
fn a_list_index_is_that_of_the_element_around_the_node_in_that_list_only() {
    let (tree, root) = plant::<Program>(|b| {
        let inner = b.call(b.num(2), [b.num(3), b.num(4)], [b.num(5)]);
        let deep = (0..40).fold(b.num(6), |inner, _| b.add(inner, b.use_("x")));
        b.program([b.block([]), b.print(b.call(b.num(0), [b.num(1), b.use_("x"), inner, deep], [b.num(7)]))])
    });
    let indices = Vec::from_iter(tree[root].descendants::<Num>().map(|num| num.argument()));
    assert_eq!(indices, [None, Some(0), Some(2), Some(0), Some(1), Some(2), Some(3), None]);
}

#[test]
fn the_index_for_every_child_is_the_position_of_the_component() {
    let (tree, root) =
        plant::<Decl>(|b| b.decl("x", Some(b.call(b.num(0), [b.num(1), b.num(2)], [b.num(3), b.num(4)]))));
    assert_eq!(Vec::from_iter(tree[root].descendants::<Expr>().map(Expr::component)), [0, 0, 1, 1, 2, 2]);
}

#[test]
fn an_equation_for_an_optional_child_runs_only_if_that_is_present() {
    let (tree, root) =
        plant::<Program>(|b| b.program([b.decl("absent", None), b.decl("present", Some(b.num(1)))]));
    tree.eval_all(root, [attr::initialises]).unwrap();
    let num = tree[root].descendants::<Num>().next().unwrap();
    assert_eq!(num.initialises().map(Decl::name), Some("present"));
    assert_eq!(runs(), ["present"]);
}

#[test]
fn an_uncached_inherited_equation_runs_at_every_read() {
    let (tree, root) = plant::<Program>(|b| b.program([b.print(b.num(1))]));
    let num = tree[root].descendants::<Num>().next().unwrap();
    assert_eq!((num.fresh() + num.fresh(), runs().len()), (2, 2));
}

#[test]
fn declarations_in_two_aspects_and_on_two_classes_share_their_equations() {
    let (tree, root) = plant::<Program>(|b| {
        let decl = || b.decl("x", Some(b.use_("x")));
        b.program([b.block([decl()]), b.if_(b.num(0), decl(), None)])
    });
    let owners = Vec::from_iter(tree[root].stmts().iter().map(ASTNode::of));
    assert_eq!(Vec::from_iter(tree[root].descendants::<Decl>().map(Decl::scope)), owners);
    assert_eq!(Vec::from_iter(tree[root].descendants::<Use>().map(Use::scope)), owners);
}

#[test]
fn a_node_with_no_equation_above_it_fails_with_the_attribute_and_the_node() {
    let (tree, root) = plant::<Print>(|b| b.print(b.use_("x")));
    let error = tree.eval(root, |print| print.expr().cast::<Use>().unwrap().lookup("x"));
    let Err(EvalError::NoEquation { at }) = error else { panic!("{error:?}") };
    assert_eq!((at.attribute, &*at.node), ("Use.lookup", "Use at Print.expr"));
}
