//! Navigation, the visitor, and nodes as text.

use ag_runtime::Visit;

use crate::lang::*;

fn sample() -> (Ast, Id<If>) {
    plant(|b| b.if_(b.add(b.num(1), b.num(2)), b.block(assigns(b, "ab")), Some(b.case(b.num(3)))))
}

fn classes<'t>(nodes: impl Iterator<Item = &'t ASTNode>) -> String {
    nodes.map(|node| node.class_name()).collect::<Vec<_>>().join(" ")
}

#[test]
fn searches_are_by_class_and_leave_out_the_node_itself() {
    let (tree, root) = sample();
    let (root, [.., num]) = (&tree[root], find::<Num, 3>(&tree).map(|id| &tree[id]));
    assert_eq!(classes(root.children()), "Add Block Case");
    assert_eq!(classes(root.descendants()), "Add Num Num Block Assign Num Assign Num Case Num");
    assert_eq!(classes(num.ancestors()), "Assign Block If");
    assert_eq!((root.children::<Stmt>().count(), root.descendants::<Jump>().count()), (2, 1));
    assert_eq!((root.first_child::<Stmt>(), root.first_child::<Num>()), (Some(root.then()), None));
    assert_eq!((root.first_descendant::<Num>().unwrap().value(), root.first_descendant::<If>()), (1, None));
    assert_eq!(num.first_ancestor::<Jump>().unwrap().class_name(), "Block");
    assert_eq!((num.parent().unwrap().class_name(), root.parent()), ("Assign", None));
}

#[test]
fn siblings_run_across_components() {
    let (tree, root) = sample();
    let (root, [a, b]) = (&tree[root], find::<Assign, 2>(&tree).map(|id| &tree[id]));
    assert_eq!(
        classes(std::iter::successors(root.first_child(), |it: &&ASTNode| it.next_sibling())),
        "Add Block Case"
    );
    assert_eq!((b.previous_sibling(), a.previous_sibling()), (Some(ASTNode::of(a)), None));
    assert_eq!((root.then().index_in_parent(), root.then().index_in_list()), (Some(1), None));
    assert_eq!((b.index_in_parent(), b.index_in_list()), (Some(1), Some(1)));
    assert_eq!((root.index_in_parent(), root.next_sibling()), (None, None));
}

/// Notes each call, and answers as it is told for one method.
struct Calls(Vec<&'static str>, &'static str, Visit);

impl Calls {
    fn of(node: &ASTNode, method: &'static str, answer: Visit) -> (String, bool) {
        let mut calls = Self(Vec::new(), method, answer);
        let is_finished = calls.walk(node);
        (calls.0.join(" "), is_finished)
    }

    fn note(&mut self, method: &'static str) -> Visit {
        self.0.push(method);
        if method == self.1 { self.2 } else { Visit::Fallback }
    }
}

impl<'t> Visitor<'t> for Calls {
    fn visit_add(&mut self, _: &'t Add) -> Visit {
        self.note("add")
    }

    fn visit_binary(&mut self, _: &'t Binary) -> Visit {
        self.note("binary")
    }

    fn visit_expr(&mut self, _: &'t Expr) -> Visit {
        self.note("expr")
    }

    fn visit_jump(&mut self, _: &'t Jump) -> Visit {
        self.note("jump")
    }

    fn visit_ast_node(&mut self, _: &'t ASTNode) -> Visit {
        self.note("node")
    }
}

#[test]
fn a_visitor_falls_back_from_the_most_specific_class() {
    let (tree, root) = sample();
    assert_eq!(Calls::of(tree[root].cond(), "", Visit::Stop).0, "add binary expr node expr node expr node");
    assert_eq!(Calls::of(tree[root].cond(), "binary", Visit::Continue).0, "add binary expr node expr node");
}

#[test]
fn a_visitor_skips_a_subtree_or_stops() {
    let (tree, root) = sample();
    assert_eq!(Calls::of(&tree[root], "add", Visit::Stop), ("jump node add".into(), false));
    let (tree, root) = plant::<If>(|b| b.if_(b.add(b.num(1), b.num(2)), b.block([]), None));
    assert_eq!(Calls::of(&tree[root], "add", Visit::Skip), ("jump node add jump node".into(), true));
}

#[test]
fn debug_gives_tokens_path_and_targets() {
    let (mut tree, _) = sample();
    let [_, decl] = find::<Assign, 2>(&tree);
    assert_eq!(format!("{:?}", &tree[decl]), r#"Assign { name: "b" } at If.then.stmts[1]"#);
    assert_eq!(format!("{:#?}", &tree[decl]), "Assign { name: \"b\" }\n  value: Num { value: 0 }\n");
    let user: Id<Use> = tree.add_root(tree.build().use_("b", decl));
    assert_eq!(tree[user].dump(), "Use { name: \"b\", decl: -> Assign at If.then.stmts[1] }\n");
    drop(tree.detach(decl));
    assert_eq!(format!("{:?}", &tree[user]), r#"Use { name: "b", decl: -> nothing }"#);
}

#[test]
fn text_about_a_deep_node_is_cut_short() {
    let (tree, root) = plant::<Expr>(|b| (0..50).fold(b.num(1), |inner, _| b.not(inner)));
    let [num] = find::<Num, 1>(&tree);
    assert_eq!(format!("{:?}", &tree[num]), format!("Num {{ value: 1 }} at ...Not{}", ".expr".repeat(8)));
    assert!(tree[root].dump().ends_with(&format!("\n{:80}(50) expr: Num {{ value: 1 }}\n", "")));
}
