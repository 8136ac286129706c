//! Nonterminal attributes: subtrees that equations build.

mod circular;
mod editing;
mod libraries;
mod surveys;

use ag_runtime::reflect::{self, AttributeKind};
use ag_runtime::{EvalError, Id, List, New, Symbol, Tree, Visit};

use self::ast::*;
use crate::probe::{Tracked, alive, arm, count, plant, ran, runs};

mod ast {
    use crate::probe::Tracked;

    ag_runtime::grammar!("../grammars/ntas.ast");
}

ag_runtime::aspect! {
    aspect ntas;

    eq Program.prelude() {
        let b = ran("prelude", self.build());
        b.block([b.decl("prelude")])
    }
    eq Program.builtins() = ["int", "bool"].map(|name| self.build().decl(name)).into();
    /// Declared again, as an aspect may do to document it.
    syn nta Program.entry() -> Option<&Decl> =
        ran("entry", self.stmts().first().map(|first| self.build().decl(first.role())));
    eq Program.size() = ran("size", self.stmts().len() as i32);

    uncached syn nta Repeat.unrolled() -> &Block {
        let b = ran("unrolled", self.build());
        b.block((0..self.times()).map(|_| New::copy_of(self.body())))
    }
    syn nta Program.declared(name: &str) -> Option<&Decl> =
        ran("declared", (!name.is_empty()).then(|| self.build().decl(name)));
    syn nta Program.row(length: usize) -> List<Stmt> = (0..length).map(|_| self.build().use_("x")).collect();
    syn nta Program.tower(height: usize) -> &Stmt {
        let b = self.build();
        (0..height).fold(b.use_("x"), |inner, _| b.block([inner]))
    }
    syn nta Program.tag(name: Symbol, of: &ASTNode) -> &Tag = self.build().tag(name, Id::of(of));
    syn nta Program.zero() -> &Number = self.build().number(0);
    syn nta Number.successor() -> &Number = self.build().number(ran("successor", self.value() + 1));
    syn nta Owner.heir() -> &Owner {
        let heir = self.build().owner(Tracked::new(self.token().value + 1));
        ran("heir", heir)
    }

    inh Stmt.role() -> &'static str;
    eq Program.*.role() = "any";
    eq Program.stmts().role() = "statement";
    eq Program.builtins().role() = "builtin";
    eq Program.declared().role() = "declared";
    eq Repeat.body().role() = "body";

    inh Stmt.index() -> usize;
    eq Program.*.index() = usize::MAX;
    eq Program.stmts(i).index() = i;
    eq Program.builtins(i).index() = i;
    eq Program.row(i).index() = i;

    inh ASTNode.component() -> usize;
    eq Program.*(i).component() = i;

    lazy syn Stmt.depth() -> usize = ran("depth", self.ancestors::<ASTNode>().count());
    syn Stmt.height() -> usize = self.first_child::<Stmt>().map_or(0, |child| child.height() + 1);
    syn Number.distance(to: u32) -> u32 = if self.value() == to { 0 } else { self.successor().distance(to) + 1 };

    syn nta Program.curious() -> &Decl {
        let decl: New<Decl> = self.build().decl("x");
        assert_eq!(self.follow(decl.id(self.build())), None);
        decl
    }
    syn nta Program.smuggled() -> &Decl = Tree::<ASTNode>::new().build().decl("x");
}

/// `decl x; repeat 2 { use x }`
fn program() -> (Tree<ASTNode>, Id<Program>) {
    plant::<Program>(|b| b.program([b.decl("x"), b.repeat(2, b.use_("x"))]))
}

fn repeat(program: &Program) -> &Repeat {
    program.first_child().unwrap()
}

#[test]
fn a_grammar_declares_a_child_a_list_an_option_or_a_token() {
    let (tree, root) = program();
    let program = &tree[root];
    assert!(runs().is_empty());
    assert_eq!(program.prelude().dump(), "Block\n  stmts[0]: Decl { name: \"prelude\" }\n");
    assert_eq!(Vec::from_iter(program.builtins().iter().map(Decl::name)), ["int", "bool"]);
    assert_eq!((program.entry().is_some(), program.size(), program.size()), (true, 2, 2));
    assert_eq!(runs(), ["prelude", "entry", "size"]);
}

#[test]
fn each_read_gives_the_same_node_even_if_it_is_marked_uncached() {
    let (tree, root) = program();
    let repeat = repeat(&tree[root]);
    assert_eq!(repeat.unrolled(), repeat.unrolled());
    assert_eq!(runs(), ["unrolled"]);
}

#[test]
fn each_argument_has_a_node_of_its_own() {
    let (tree, root) = program();
    let [a, b, again] = ["a", "b", "a"].map(|name| tree[root].declared(name).unwrap());
    assert_eq!((a, b.name(), runs().len()), (again, "b", 2));
}

#[test]
fn absence_is_cached() {
    let (tree, root) = plant::<Program>(|b| b.program([]));
    for _ in 0..2 {
        assert_eq!((tree[root].entry(), tree[root].declared("")), (None, None));
    }
    assert_eq!(runs(), ["entry", "declared"]);
    assert!(tree[root].row(0).is_empty());
}

#[test]
fn the_parent_is_the_host() {
    let (tree, root) = program();
    let program = &tree[root];
    let tops: [&ASTNode; 4] =
        [program.prelude(), program.builtins().at(1), program.entry().unwrap(), program.row(3).at(2)];
    assert_eq!(tops.map(|top| top.parent()), [Some(ASTNode::of(program)); 4]);
    assert_eq!(
        tops.map(|top| top.location()),
        [
            "Block at Program.prelude",
            "Decl at Program.builtins[1]",
            "Decl at Program.entry",
            "Use at Program.row[2]"
        ]
    );
}

#[test]
fn an_endless_chain_unfolds_as_far_as_it_is_read() {
    let (tree, root) = program();
    assert_eq!(tree[root].zero().successor().successor().value(), 2);
    assert_eq!(runs().len(), 2);
}

#[test]
fn traversal_leaves_it_out_before_and_after_it_is_evaluated() {
    struct Classes(Vec<&'static str>);

    impl<'t> Visitor<'t> for Classes {
        fn visit_stmt(&mut self, stmt: &'t Stmt) -> Visit {
            self.0.push(stmt.class_name());
            Visit::Continue
        }
    }

    let ((tree, root), (twin, twin_root)) = (program(), program());
    let (program, dump) = (&tree[root], twin[twin_root].dump());
    for _ in 0..2 {
        let mut visited = Classes(Vec::new());
        visited.walk(program);
        assert_eq!(visited.0, ["Decl", "Repeat", "Use"]);
        assert_eq!((program.children::<ASTNode>().count(), program.descendants::<ASTNode>().count()), (2, 3));
        assert_eq!((repeat(program).index_in_parent(), repeat(program).next_sibling()), (Some(1), None));
        assert_eq!((program.dump(), program.stmts().at(0).component()), (dump.clone(), 0));
        assert!(program.structural_eq(&twin[twin_root]));
        assert_eq!(program.freeze(|_| None), twin[twin_root].freeze(|_| None));
        assert_eq!(
            (program.prelude().index_in_parent(), program.builtins().at(0).next_sibling()),
            (None, None)
        );
        repeat(program).unrolled();
    }
}

#[test]
fn eval_all_builds_the_ntas_asked_for_and_enters_none() {
    let (tree, root) = program();
    tree.eval_all(root, [attr::unrolled, attr::depth]).unwrap();
    let all = runs();
    assert_eq!((count(&all, "unrolled"), count(&all, "depth")), (1, 3));
    tree.eval_all(Id::of(repeat(&tree[root]).unrolled()), [attr::depth]).unwrap();
    assert_eq!(runs(), ["depth"; 3]);
}

#[test]
fn an_equation_for_every_child_covers_each_kind_and_what_is_below() {
    let (tree, root) = program();
    let program = &tree[root];
    let below = program.prelude().first_child().unwrap();
    let covered: [&Stmt; 5] =
        [program.prelude(), below, program.entry().unwrap(), program.tower(1), program.row(1).at(0)];
    assert_eq!(covered.map(Stmt::role), ["any"; 5]);
}

#[test]
fn an_equation_may_name_it() {
    let (tree, root) = program();
    assert_eq!(tree[root].builtins().at(0).role(), "builtin");
    assert_eq!(tree[root].declared("a").unwrap().role(), "declared");
}

#[test]
fn a_copy_in_it_inherits_from_the_hosts_ancestors_and_the_original_as_before() {
    let (tree, root) = program();
    let repeat = repeat(&tree[root]);
    assert_eq!((repeat.body().role(), repeat.body().depth()), ("body", 2));
    let copy = repeat.unrolled().stmts().at(1);
    assert_eq!((copy.role(), copy.depth(), copy.index()), ("statement", 3, 1));
    assert_eq!((repeat.body().role(), repeat.body().parent()), ("body", Some(ASTNode::of(repeat))));
}

#[test]
fn the_elements_of_a_list_have_indices_whichever_list_is_built_first() {
    let (tree, root) = program();
    let program = &tree[root];
    assert_eq!(Vec::from_iter(program.builtins().iter().map(|it| it.index())), [0, 1]);
    for length in [3, 1, 2] {
        let indices = program.row(length).iter().map(|it| (it.index(), it.index_in_list()));
        assert!(indices.eq((0..length).map(|at| (at, Some(at)))));
    }
}

#[test]
fn its_position_among_the_components_does_not_depend_on_its_arguments() {
    let (tree, root) = program();
    let [a, b] = ["a", "b"].map(|name| tree[root].declared(name).unwrap().component());
    assert_eq!((a, tree[root].prelude().component()), (b, 1));
}

#[test]
fn its_equation_may_read_what_a_child_of_its_host_inherits() {
    let (tree, root) = program();
    assert_eq!(tree[root].entry().unwrap().name(), "statement");
    assert_eq!(runs(), ["entry"]);
}

#[test]
fn its_nodes_are_ordered_after_the_children_whatever_is_built_first() {
    fn all(program: &Program) -> Vec<&ASTNode> {
        let [a, b] = ["a", "b"].map(|name| program.declared(name).unwrap());
        let (builtins, repeat) = (program.builtins(), repeat(program));
        vec![
            b,
            a,
            builtins.at(1),
            builtins.at(0),
            program.prelude(),
            repeat.unrolled(),
            repeat.body(),
            program,
        ]
    }
    let sorted = |first: &str| {
        let (tree, root) = program();
        tree[root].declared(first);
        let mut nodes = all(&tree[root]);
        nodes.sort();
        Vec::from_iter(nodes.iter().map(|node| format!("{node:?}")))
    };
    let order = sorted("a");
    assert_eq!(order, sorted("b"));
    let position = |end: &str| order.iter().position(|it| it.ends_with(end)).unwrap();
    assert_eq!(["Program", ".body", ".unrolled"].map(position), [0, 1, 2]);
    assert_eq!(position("builtins[0]") + 1, position("builtins[1]"));
}

#[test]
fn nodes_that_differ_only_in_a_reference_are_ordered_whatever_is_built_first() {
    let ranks = |order: [usize; 4]| {
        let (tree, root) = program();
        let program = &tree[root];
        let target = |at: usize| match at {
            0 | 1 => ASTNode::of(program.stmts().at(at)),
            _ => ASTNode::of(program.declared(["a", "b"][at - 2]).unwrap()),
        };
        let mut tags = order.map(|at| (program.tag("tag".into(), target(at)), at));
        tags.sort();
        tags.map(|(_, at)| at)
    };
    assert_eq!(ranks([0, 1, 2, 3]), ranks([3, 2, 1, 0]));
}

#[test]
fn nodes_that_differ_only_in_a_symbol_are_ordered_alike_in_every_process() {
    let (tree, root) = program();
    let mut tags = ["a", "b", "c", "d", "e", "f"].map(|name| tree[root].tag(name.into(), &tree[root]));
    tags.sort();
    assert_eq!(tags.map(|tag| tag.name().as_str()), ["a", "b", "c", "d", "e", "f"]);
}

#[test]
fn reflection_shows_it_as_an_attribute_with_its_nodes() {
    let (tree, root) = program();
    let class = reflect::Class::<ASTNode>::named("Program").unwrap();
    assert_eq!(Vec::from_iter(class.components().iter().map(|it| it.name)), ["stmts"]);
    let kind = |name| class.attributes().iter().find(|it| it.name == name).unwrap().kind;
    assert_eq!(["prelude", "row"].map(kind), [AttributeKind::Nonterminal; 2]);
    let shown = tree[root].attribute("builtins").unwrap().unwrap();
    assert!(shown.nodes.into_iter().eq(tree[root].builtins().iter().map(ASTNode::of)));
}

#[test]
fn a_node_cannot_be_read_before_it_is_attached() {
    let (tree, root) = program();
    let decl = tree[root].curious();
    assert_eq!((tree[root].follow(Id::of(decl)), decl.depth()), (Some(decl), 1));
}

#[test]
fn a_subtree_of_another_tree_is_refused() {
    let (tree, root) = program();
    let error = tree.eval(root, |program| program.smuggled()).unwrap_err();
    assert!(matches!(error, EvalError::ForeignNode { at } if at.attribute == "Program.smuggled"));
}

#[test]
fn after_a_panic_it_is_built_again_and_each_token_is_dropped_once() {
    let (tree, root) = plant::<Owner>(|b| b.owner(Tracked::new(0)));
    let first = tree[root].heir();
    arm("heir");
    assert!(matches!(tree.eval(root, |it| it.heir().heir()), Err(EvalError::Panicked { .. })));
    assert_eq!((tree[root].heir(), first.heir().token().value), (first, 2));
    assert_eq!(runs().len(), 3);
    drop(tree);
    assert_eq!(alive(), 0);
}

#[test]
fn it_may_be_very_deep_very_long_or_the_end_of_a_very_long_chain() {
    const SIZE: usize = 100_000;
    let (mut tree, root) = program();
    let program = &tree[root];
    let bottom = program.tower(SIZE).first_descendant::<Use>().unwrap();
    assert_eq!((program.tower(SIZE).height(), bottom.role()), (SIZE, "any"));
    assert_eq!(program.row(SIZE).last().unwrap().index(), SIZE - 1);
    assert_eq!(program.zero().distance(SIZE as u32), SIZE as u32);
    let bottom = Id::of(bottom);
    tree.clear_caches();
    assert!(tree.try_get(bottom).is_err());
}
