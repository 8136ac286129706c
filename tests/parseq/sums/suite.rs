//! Sums that overlap and nest, with attributes of every kind on them.

use std::collections::BTreeSet;

use ag_runtime::{Id, Snapshot, Tree, TreeError, Visit};

use super::*;

ag_runtime::aspect! {
    syn Named.title(prefix: &str) -> &str = format!("{prefix}{}", self.name());
    eq Decl.title(prefix) = format!("{} declared", overridden());
    eq Func.title(prefix) = format!("{}()", overridden("fn "));

    lazy syn Valued.operand() -> &Expr = self.value();
    syn Stmt.size() -> usize = 1;
    eq Block.size() = self.into_iter().map(Stmt::size).sum();

    syn Named.is_leaf() -> bool = false;
    syn Use.is_leaf() -> bool = true;

    syn ASTNode.role() -> u8 = 0;
    eq Decl.role() = 1;
    eq Scope.role() = 2;
    eq Func.role() = 3;

    inh Named.lookup(name: &str) -> Option<&Decl>;
    inh Block.lookup(name: &str) -> Option<&Decl>;
    eq Program.*.lookup(name) = None;
    eq Block.*.lookup(name) = self.children::<Decl>().find(|it| it.name() == name).or_else(|| self.lookup(name));

    inh Named.scope() -> &Scope;
    eq Scope.*.scope() = self;

    inh Named.position() -> Option<usize>;
    eq ASTNode.*.position() = None;
    eq Names.items(i).position() = Some(i);

    inh Stmt.holder() -> Option<&Valued>;
    eq ASTNode.*.holder() = None;
    eq Valued.value().holder() = Some(self);

    syn Decl.reaches() -> &BTreeSet<String> circular [BTreeSet::new()] {
        let called = self.descendants::<Call>().filter_map(|call| call.lookup(call.name()));
        called.flat_map(|decl| decl.reaches().iter().cloned().chain([decl.name().to_owned()])).collect()
    }

    coll Decl.uses() -> &[&Named];
    Named contributes self when !self.is::<Decl>() to Decl.uses() for self.lookup(self.name());
    coll Scope.names() -> &[String] root Scope;
    Named contributes self.name().to_owned() to Scope.names();
}

/// `x = 1; f exports [x, g(2)] { g(x) }; g { f(lambda { y }) }`
fn sample() -> (Tree<ASTNode>, Id<Program>) {
    let mut tree = Tree::<ASTNode>::new();
    let b = tree.build();
    let root = tree.add_root(b.program(b.block([
        b.var("x", b.num(1)),
        b.func("f", b.names([b.use_("x"), b.call("g", b.num(2))]), b.block([b.call("g", b.use_("x"))])),
        b.func("g", b.names([]), b.block([b.call("f", b.lambda(b.block([b.use_("y")])))])),
    ])));
    (tree, root)
}

pub fn frozen_sample() -> Snapshot {
    let (tree, root) = sample();
    tree[root].freeze(|_| None).unwrap()
}

fn first<T: ag_runtime::Class<Grammar = ASTNode>>(tree: &Tree<ASTNode>) -> &T {
    tree.roots().next().unwrap().first_descendant().unwrap()
}

#[test]
fn a_class_is_in_each_sum_that_reaches_it() {
    let (tree, _) = sample();
    let sums = |node: &ASTNode| {
        [node.is::<Stmt>(), node.is::<Expr>(), node.is::<Decl>(), node.is::<Named>(), node.is::<Scope>()]
    };
    assert_eq!(sums(first::<Func>(&tree)), [true, false, true, true, true]);
    assert_eq!(sums(first::<Use>(&tree)), [true, true, false, true, false]);
    assert_eq!(sums(first::<Names>(&tree)), [false; 5]);
}

#[test]
fn a_match_meets_each_constructor_once() {
    let (tree, root) = sample();
    let letters = tree[root].descendants::<Named>().map(|named| match named.case() {
        case::Named::Call(_) => 'c',
        case::Named::Func(_) => 'f',
        case::Named::Use(_) => 'u',
        case::Named::Var(_) => 'v',
    });
    assert_eq!(letters.collect::<String>(), "vfuccufcu");
}

#[test]
fn of_gives_the_same_node_as_a_sum() {
    let (tree, _) = sample();
    let var = first::<Var>(&tree);
    assert_eq!(Named::of(Decl::of(var)), first::<Named>(&tree));
    assert_eq!(Valued::of(var).cast::<Var>(), Some(var));
    assert_eq!(Id::of(var).upcast::<Named>().cast::<Scope>(), None);
}

#[test]
fn overridden_climbs_through_nested_sums() {
    let (tree, _) = sample();
    assert_eq!(first::<Use>(&tree).title("a "), "a x");
    assert_eq!(first::<Var>(&tree).title("a "), "a x declared");
    assert_eq!(Named::of(first::<Func>(&tree)).title("a "), "fn f declared()");
}

#[test]
fn a_member_may_declare_an_attribute_of_its_sum_again() {
    let (tree, _) = sample();
    let leaf = first::<Use>(&tree);
    assert!(leaf.is_leaf() && Named::of(leaf).is_leaf() && !first::<Var>(&tree).is_leaf());
}

#[test]
fn an_equation_of_its_own_settles_a_class_in_two_sums() {
    let (tree, root) = sample();
    let roles = [first::<Num>(&tree).role(), first::<Var>(&tree).role(), tree[root].role()];
    assert_eq!((roles, first::<Func>(&tree).role()), ([0, 1, 2], 3));
}

#[test]
fn a_cached_attribute_of_a_sum_is_kept_for_each_member() {
    let (tree, _) = sample();
    let (var, call) = (first::<Var>(&tree), first::<Call>(&tree));
    for _ in 0..2 {
        assert_eq!([var.operand(), call.operand()], [var.value(), call.value()]);
    }
}

#[test]
fn a_named_list_is_an_alternative_with_attributes() {
    let (tree, root) = sample();
    assert_eq!(Stmt::of(tree[root].body()).size(), 3);
    assert_eq!(first::<Func>(&tree).body().lookup("x"), Some(first::<Decl>(&tree)));
}

#[test]
fn a_sum_defines_and_inherits_attributes() {
    let (tree, root) = sample();
    let scopes: Vec<_> = tree[root].descendants::<Use>().map(|it| it.scope().class_name()).collect();
    assert_eq!(scopes, ["Func", "Func", "Lambda"]);
    assert_eq!(first::<Var>(&tree).scope(), Scope::of(&tree[root]));
}

#[test]
fn an_equation_on_a_sum_names_a_shared_child() {
    let (tree, root) = sample();
    let holders: Vec<_> = tree[root].descendants::<Atom>().map(|it| it.holder().map(Valued::name)).collect();
    assert_eq!(holders, [Some("x"), None, Some("g"), Some("g"), None]);
}

#[test]
fn a_circular_attribute_of_a_sum_reaches_its_fixed_point() {
    let (tree, root) = sample();
    let reached: Vec<_> = tree[root].descendants::<Decl>().map(|it| Vec::from_iter(it.reaches())).collect();
    assert_eq!(reached, [&[][..], &["f", "g"], &["f", "g"]]);
}

#[test]
fn sums_contribute_to_collections_on_sums() {
    let (tree, root) = sample();
    let uses = first::<Var>(&tree).uses();
    assert_eq!(uses.iter().map(|it| it.position()).collect::<Vec<_>>(), [Some(0), None]);
    assert_eq!(first::<Lambda>(&tree).names(), ["y"]);
    assert_eq!(tree[root].names().concat(), "xfxggxgfy");
}

#[test]
fn a_list_of_a_sum_keeps_its_indices_through_edits() {
    let (mut tree, _) = sample();
    let (list, b) = (Id::of(first::<Names>(&tree)), tree.build());
    let new = [b.var("z", b.num(0)), b.func("a", b.names([]), b.block([]))];
    assert!(Names::items_mut(&mut tree, list).splice(0..0, new).is_empty());
    Names::items_mut(&mut tree, list).sort_by_key(|it| it.name().to_owned());
    let items: Vec<_> = tree[list].into_iter().map(|it| (it.name(), it.position().unwrap())).collect();
    assert_eq!(items, [("a", 0), ("g", 1), ("x", 2), ("z", 3)]);
    tree.validate().unwrap();
}

#[test]
fn shared_components_are_set_through_the_sum() {
    let (mut tree, root) = sample();
    assert_eq!(first::<Var>(&tree).uses().len(), 2);
    for id in tree[root].descendants::<Named>().map(Id::of).collect::<Vec<_>>() {
        let name = tree[id].name().replace('x', "y");
        Named::set_name(&mut tree, id, name);
    }
    assert_eq!(first::<Var>(&tree).uses().len(), 3);

    let (call, new) = (Id::of(first::<Call>(&tree)), tree.build().use_("w"));
    Valued::set_value(&mut tree, call, new);
    assert_eq!(tree[call].operand().cast::<Use>().unwrap().name(), "w");
    let empty = tree.build().block([]);
    Scope::set_body(&mut tree, root, empty);
    assert!(tree[root].names().is_empty());
}

#[test]
fn a_replacement_must_be_in_the_sum_of_its_place() {
    let (mut tree, _) = sample();
    let export = Id::of(first::<Names>(&tree).items().at(0));
    let refused = tree.try_replace(export.upcast::<ASTNode>(), tree.build().num(1));
    assert!(matches!(refused, Err(TreeError::Misfit { found: "Num", expected: "Named", .. })));
    let b = tree.build();
    let old = tree.replace(export, b.var("v", b.num(1)));
    tree.delete(old);
    assert_eq!(first::<Names>(&tree).items()[0].title(""), "v declared");
}

#[test]
fn each_member_of_a_counted_sum_counts() {
    let (mut tree, root) = sample();
    let inner = Id::of(first::<Lambda>(&tree).first_descendant::<Use>().unwrap());
    Use::set_name(&mut tree, inner, "x");
    let counts: Vec<_> = tree[root].descendants::<Scope>().map(Scope::modification_count).collect();
    assert_eq!((tree[root].modification_count(), counts), (1, vec![0, 1, 1]));
}

#[test]
fn the_visitor_falls_back_to_each_sum_once_and_inner_ones_first() {
    struct Log(String);

    impl Log {
        fn note(&mut self, letter: char, next: Visit) -> Visit {
            self.0.push(letter);
            next
        }
    }

    impl<'t> Visitor<'t> for Log {
        fn visit_decl(&mut self, _: &'t Decl) -> Visit {
            self.note('d', Visit::Fallback)
        }

        fn visit_named(&mut self, _: &'t Named) -> Visit {
            self.note('n', Visit::Fallback)
        }

        fn visit_ast_node(&mut self, _: &'t ASTNode) -> Visit {
            self.note('.', Visit::Continue)
        }
    }

    let (tree, _) = sample();
    let mut log = Log(String::new());
    assert!(log.walk(first::<Var>(&tree)) && log.walk(first::<Names>(&tree)));
    assert_eq!(log.0, "dn...n.n..");
}
