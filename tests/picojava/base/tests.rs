use super::parser::parse;
use crate::ast::*;

/// The errors are the same whichever declaration is looked at first.
#[track_caller]
pub fn check(text: &str, expected: &[&str]) {
    let (mut tree, root) = parse(text);
    assert_eq!(tree[root].errors(), expected);
    for first in 0..tree[root].block().items().len() {
        tree.clear_caches();
        tree[root].block().items().at(first).descendants::<Path>().for_each(|path| _ = path.decl());
        assert_eq!(tree[root].errors(), expected, "after item {first}");
    }
}

#[test]
fn a_declaration_is_visible_in_all_of_its_block_and_no_further() {
    check("x = true; while (x) { x = y; boolean y; } boolean x;", &[]);
    check("while (true) { boolean y; } y = true;", &["`y` is not declared"]);
    check("boolean x; class x {}", &["`x` is declared twice"]);
}

#[test]
fn an_inherited_member_hides_an_outer_declaration() {
    check("class A { A x; } boolean x; class B extends A { x = true; }", &["expected `A`, found `boolean`"]);
}

#[test]
fn a_dot_finds_members_and_nothing_else() {
    check("class A { class In { boolean x; } } class B extends A { In in; } B b; B.In c; b.in.x = c.x;", &[]);
    check("class A {} A a; boolean x; a.x = x.a;", &["`x` is not declared", "`a` is not declared"]);
}

#[test]
fn an_inner_class_may_extend_one_that_its_outer_class_inherits() {
    check("class B extends A { class D extends C { x = true; } } class A { class C { boolean x; } }", &[]);
}

#[test]
fn a_subclass_fits_its_superclasses() {
    let classes = "class A {} class B extends A {} class C extends B {} A a; C c;";
    check(&format!("{classes} a = c;"), &[]);
    check(&format!("{classes} c = a;"), &["expected `C`, found `A`"]);
    check(&format!("{classes} while (a) {{}}"), &["expected `boolean`, found `A`"]);
}

#[test]
fn types_and_variables_cannot_stand_for_each_other() {
    check("class A {} A a; a b;", &["`a` is not a type"]);
    check("class A {} A a; A = a; a = A;", &["`A` cannot be assigned to", "`A` is not a value"]);
    check("class A extends boolean {}", &["`A` can only extend a class"]);
}

#[test]
fn a_fault_is_reported_once() {
    check("Missing m; boolean x; x = m.a.b; m.c = x; while (m) {}", &["`Missing` is not declared"]);
    check("class A extends Missing {}", &["`Missing` is not declared"]);
}

#[test]
fn cyclic_superclasses_are_reported_and_lookup_still_ends() {
    check("class A extends A {}", &["the superclasses of `A` are cyclic"]);
    check(
        "class A extends B { x = true; } class B extends A {} class C {} A a; C c; c = a;",
        &[
            "the superclasses of `A` are cyclic",
            "`x` is not declared",
            "the superclasses of `B` are cyclic",
            "expected `C`, found `A`",
        ],
    );
}

#[test]
fn a_class_cannot_inherit_the_class_that_it_extends() {
    check("class A extends A.B { class B {} }", &[]);
    check("class A extends A.B {}", &["the superclasses of `A` are cyclic", "`B` is not declared"]);
}

#[test]
fn a_word_is_rewritten_by_what_it_refers_to() {
    let (tree, root) = parse("class A { boolean x; } A a; a.x = y;");
    let kinds: Vec<_> = tree[root].descendants::<Use>().map(|it| (it.name(), it.class_name())).collect();
    assert_eq!(
        kinds,
        [("boolean", "TypeUse"), ("A", "TypeUse"), ("a", "VarUse"), ("x", "VarUse"), ("y", "Word")]
    );
}

#[test]
fn all_faulty_names_refer_to_one_null_object() {
    let (tree, root) = parse("x = y;");
    let decls: Vec<_> = tree[root].descendants::<Use>().map(|it| it.decl()).collect();
    assert_eq!(decls, [Decl::of(tree[root].unknown()); 2]);
}

#[test]
fn a_word_is_classified_anew_after_an_edit() {
    let (mut tree, root) = parse("x = true;");
    assert_eq!(tree[root].errors(), ["`x` is not declared"]);
    let (block, b) = (ag_runtime::Id::of(tree[root].block()), tree.build());
    let var = b.var(b.word("boolean"), "x");
    Block::items_mut(&mut tree, block).push(var);
    assert_eq!(tree[root].first_descendant::<Use>().unwrap().class_name(), "VarUse");
    assert!(tree[root].errors().is_empty());
}
