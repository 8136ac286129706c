//! Rewrites: what readers see in the place of a node.

mod cycles;
mod editing;
mod limits;

use std::hash::{DefaultHasher, Hasher};

use ag_runtime::{EvalError, Id, List, New, Tree, Visit};

use self::ast::*;
use crate::probe::{Tracked, alive, arm, count, plant, ran, runs};

mod ast {
    use crate::probe::Tracked;

    ag_runtime::grammar!("../grammars/rewrites.ast");
}

ag_runtime::aspect! {
    aspect rewrites;

    rewrite Count when ran("count", self.value() > 5) to Count = self.build().count(self.value() - 1);
    rewrite Add when self.left().is::<Num>() && self.right().is::<Num>() to Num {
        self.build().num(self.children().map(Num::value).sum::<u32>())
    }
    rewrite Paren when self.inner().depth() > 0 to Expr = New::copy_of(self.inner());

    rewrite Pick when self.value() >= 2 to Decl = self.build().decl("first");
    rewrite Pick when self.value() >= 1 to Decl = self.build().decl("second");
    rewrite Special when self.value() >= 3 to Decl = self.build().decl("special");

    rewrite Owner when ran("condition", self.token().value > 0) to Owner {
        let result = self.build().owner(Tracked::new(self.token().value - 1));
        ran("result", result)
    }

    rewrite Name when self.lookup(self.name()).is_some() to Use = self.build().use_(self.name());
    rewrite Guarded when self.lookup(self.guard()).is_some() to Decl = self.build().decl(self.name());
    lazy inh Expr.lookup(name: &str) -> Option<&Decl>;
    eq Program.*.lookup(name) = self.children::<Decl>().find(|it| it.name() == name);

    lazy syn Expr.depth() -> usize = ran(self.class_name(), self.ancestors::<Expr>().count());
    inh Expr.index() -> Option<usize>;
    eq Program.*.index() = None;
    eq Program.exprs(i).index() = Some(i);
    eq Program.counts(i).index() = Some(i);

    syn nta Program.single() -> &Expr = self.build().count(7);
    syn nta Program.optional() -> Option<&Expr> = Some(self.build().pick(1));
    syn nta Program.counts() -> List<Expr> = vec![self.build().count(1), self.build().count(9)];
    syn nta Program.nested() -> &Group = self.build().group([sum(self.build(), 1, 2)]);

    coll Program.numbers() -> &[u32];
    Num contributes self.value() to Program.numbers();
    Add contributes 0 to Program.numbers();
    Count contributes self.value() to Program.numbers();
    Program contributes nta counts() to Program.numbers();
}

fn sum(b: Builder<'_>, left: u32, right: u32) -> New<Expr> {
    b.add(b.num(left), b.num(right))
}

fn program<const N: usize>(
    exprs: impl FnOnce(Builder<'_>) -> [New<Expr>; N],
) -> (Tree<ASTNode>, Id<Program>) {
    plant::<Program>(|b| b.program(exprs(b), None))
}

/// Each child of `node` on one line.
fn shown(node: &ASTNode) -> Vec<String> {
    node.children::<Expr>().map(|it| it.dump().split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn a_child_reads_as_one_final_node_in_the_place_of_the_original() {
    let (tree, root) = plant::<Program>(|b| b.program([b.decl("x"), sum(b, 1, 2)], Some(sum(b, 3, 4))));
    let program = &tree[root];
    let (result, last) = (program.exprs().at(1), program.last().unwrap());
    assert_eq!(format!("{result:?}"), "Num { value: 3 } at Program.exprs[1]");
    assert_eq!(format!("{last:?}"), "Num { value: 7 } at Program.last");
    assert_eq!((result.index(), result.index_in_parent(), last.index()), (Some(1), Some(1), None));
    let ways = [
        program.exprs().iter().next_back().map(ASTNode::of),
        last.previous_sibling(),
        program.children().nth(1),
    ];
    assert_eq!(ways, [Some(ASTNode::of(result)); 3]);
    assert_eq!(result.next_sibling(), Some(ASTNode::of(last)));
}

#[test]
fn a_root_is_never_rewritten_but_its_children_are() {
    let (tree, root) = plant::<Expr>(|b| b.add(sum(b, 1, 2), b.num(3)));
    assert_eq!(tree[root].dump(), "Add\n  left: Num { value: 3 }\n  right: Num { value: 3 }\n");
    assert!(tree.roots().all(|root| root.is::<Add>()));
}

#[test]
fn rules_apply_to_their_results_until_none_holds_and_then_never_again() {
    let (tree, root) = program(|b| [b.count(9)]);
    for _ in 0..2 {
        assert_eq!(shown(&tree[root]), ["Count { value: 5 }"]);
    }
    assert_eq!(runs(), ["count"; 5]);
}

#[test]
fn the_rule_of_a_subclass_goes_first_and_then_the_first_in_the_text() {
    let (tree, root) = program(|b| [b.pick(0), b.pick(1), b.pick(3), b.special(2), b.special(3)]);
    let names = Vec::from_iter(tree[root].exprs().iter().map(|it| it.cast().map(Decl::name)));
    assert_eq!(names, [None, Some("second"), Some("first"), Some("first"), Some("special")]);
}

#[test]
fn a_condition_sees_rewritten_children() {
    let (tree, root) = program(|b| [b.add(sum(b, 1, 2), b.paren(sum(b, 3, 4)))]);
    assert_eq!(shown(&tree[root]), ["Num { value: 10 }"]);
}

#[test]
fn a_condition_may_inherit_what_depends_on_this_rewrite_whichever_node_is_read_first() {
    for first in 0..6 {
        let (tree, root) = program(|b| {
            [
                b.name("c"),
                b.guarded("c", "b"),
                b.guarded("z", "z"),
                b.guarded("b", "a"),
                b.name("z"),
                b.decl("a"),
            ]
        });
        let exprs = tree[root].exprs();
        let early = exprs.at(first);
        let classes = Vec::from_iter(exprs.iter().map(|it| it.class_name()));
        assert_eq!(classes, ["Use", "Decl", "Guarded", "Decl", "Name", "Decl"]);
        assert_eq!((early, exprs.at(0).lookup("c")), (exprs.at(first), exprs.at(1).cast()));
    }
}

#[test]
fn a_subtree_that_is_carried_over_has_none_of_its_old_values() {
    let (tree, root) = program(|b| [b.paren(b.decl("x"))]);
    assert_eq!(tree[root].exprs().at(0).depth(), 0);
    assert_eq!(runs(), ["Decl"; 2]);
}

#[test]
fn rules_apply_to_every_kind_of_nta_and_below_it() {
    let (tree, root) = program(|_| []);
    let program = &tree[root];
    assert_eq!(format!("{:?}", program.single()), "Count { value: 5 } at Program.single");
    assert_eq!(program.optional().unwrap().class_name(), "Decl");
    assert_eq!(format!("{:?}", program.counts().at(1)), "Count { value: 5 } at Program.counts[1]");
    assert_eq!((program.counts().at(1).index(), program.single().as_built()), (Some(1), None));
    assert_eq!(shown(program.nested()), ["Num { value: 3 }"]);
    assert_eq!(program.attribute("single").unwrap().unwrap().nodes, [ASTNode::of(program.single())]);
}

#[test]
fn counting_a_list_rewrites_nothing_and_reading_an_element_no_other() {
    let (tree, root) = program(|b| [b.count(9), b.count(6), b.count(9)]);
    let exprs = tree[root].exprs();
    assert_eq!((exprs.len(), exprs.iter().count(), tree[root].counts().len()), (3, 3, 2));
    assert!(runs().is_empty());
    exprs.at(1);
    assert_eq!(runs(), ["count"; 2]);
}

#[test]
fn a_survey_sees_the_rewritten_tree_only() {
    let (tree, root) = program(|b| [b.add(sum(b, 1, 2), b.count(8)), sum(b, 3, 4)]);
    assert_eq!(tree[root].numbers(), [1, 5, 0, 3, 5, 7]);
}

#[test]
fn every_generic_reader_sees_the_rewritten_tree() {
    struct Classes(Vec<&'static str>);

    impl<'t> Visitor<'t> for Classes {
        fn visit_expr(&mut self, expr: &'t Expr) -> Visit {
            self.0.push(expr.class_name());
            Visit::Continue
        }
    }

    let (tree, root) = program(|b| [b.group([sum(b, 1, 2), b.pick(2)]), sum(b, 3, 4)]);
    let (plain, plain_root) = program(|b| [b.group([b.num(3), b.decl("first")]), b.num(7)]);
    let (program, plain, classes) = (&tree[root], &plain[plain_root], ["Group", "Num", "Decl", "Num"]);

    tree.eval_all(root, [attr::depth]).unwrap();
    let evaluated = runs();
    assert_eq!(["Num", "Decl", "Add", "Pick"].map(|class| count(&evaluated, class)), [2, 1, 0, 0]);
    let mut visited = Classes(Vec::new());
    visited.walk(program);
    assert_eq!(visited.0, classes);
    assert_eq!(Vec::from_iter(program.descendants::<Expr>().map(|it| it.class_name())), classes);
    assert!(program.descendants::<Expr>().is_sorted());
    assert_eq!(program.dump(), plain.dump());
    let hash = |node: &Program| {
        let mut hasher = DefaultHasher::new();
        node.structural_hash(&mut hasher);
        hasher.finish()
    };
    assert!(program.structural_eq(plain) && hash(program) == hash(plain));
}

#[test]
fn after_a_panic_in_a_condition_or_a_result_the_finished_steps_stay() {
    for fault in ["condition", "result"] {
        let (tree, root) = program(|b| [b.owner(Tracked::new(1)), b.owner(Tracked::new(2))]);
        let first = tree[root].exprs().at(0);
        arm(fault);
        let error = tree.eval(root, |it| it.exprs().at(1)).unwrap_err();
        assert!(
            matches!(error, EvalError::Panicked { within: Some(at), .. } if at.attribute == "rewrites of Owner")
        );
        runs();
        assert_eq!(Vec::from_iter(tree[root].children::<Owner>().map(|it| it.token().value)), [0, 0]);
        assert_eq!((tree[root].exprs().at(0), count(&runs(), "result")), (first, 2));
    }
    assert_eq!(alive(), 0);
}
