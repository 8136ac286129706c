//! What must not compile. Each error lands on the user's own line, with no echo in woven code.

use expect_test::expect_file;

use crate::Package;

/// Compares rustc's errors, a line each, with the file in `expected` that has the calling test's name.
fn check(code: &str) {
    let thread = std::thread::current();
    let test = thread.name().and_then(|name| name.rsplit("::").next()).expect("a test's thread has its name");
    let files = format!(
        "//- src/lang.ast\nabstract Expr; Num : Expr ::= <Text>; Neg : Expr ::= Expr; Root ::= Expr;\n\
         //- src/lib.rs\npub mod ast {{ ag_runtime::grammar!(\"lang.ast\"); }} pub mod user;\n\
         //- src/user.rs\nuse crate::ast::*;{code}"
    );
    let errors = Package::new(test, &files).fail("check --message-format=short");
    let mut lines: Vec<&str> =
        errors.lines().filter(|line| !line.starts_with("error: could not compile")).collect();
    lines.dedup();
    assert!(lines.iter().all(|line| line.starts_with("src/user.rs:")), "{errors}");
    expect_file![format!("expected/{test}.txt")].assert_eq(&(lines.join("\n") + "\n"));
}

#[test]
fn a_fault_in_the_rust_of_a_syntax_shows_its_place() {
    let package = Package::new(
        "conversion",
        r#"
//- src/lang.ast
Int ::= <Value:int>;
//- src/lang.syntax
Int ::= /[0-9]+/ as absent
  | "?" Value:{"text"};
//- src/main.rs
mod ast { ag_runtime::grammar!("lang.ast", "lang.syntax"); }
fn main() {}
"#,
    );
    let messages = package.fail("check");
    assert!(messages.contains("lang_syntax_line_1") && messages.contains("lang_syntax_line_2"), "{messages}");
}

#[test]
fn a_type_error_names_its_line_in_the_aspect() {
    check(
        r#"
ag_runtime::aspect! {
    syn Expr.value() -> i64 = 0;
    eq Num.value() = self.text();
    eq Neg.value() {
        -self.expr().valu()
    }
    syn Expr.grows() -> u32 circular ["none"] = 1;
    coll Num.readers() -> &[u32];
    Neg contributes "one" when 1 to Num.readers() for self;
}"#,
    );
}

#[test]
fn a_result_is_never_cloned() {
    check("\nag_runtime::aspect! {\n    syn Num.shout() -> String = self.text().to_uppercase();\n}");
}

#[test]
fn a_cache_cannot_keep_a_borrow_of_a_token() {
    check("\nag_runtime::aspect! {\n    syn Num.maybe() -> Option<&str> = Some(self.text());\n}");
}

#[test]
fn a_cache_cannot_keep_a_node_in_a_cell() {
    check(
        "\nuse std::cell::Cell;\nag_runtime::aspect! {\n    syn Num.cell() -> &Cell<&Num> = Cell::new(self);\n}",
    );
}

#[test]
fn an_alias_hides_no_borrow() {
    check(
        "\npub type Texts<'t> = Vec<&'t str>;\nag_runtime::aspect! {\n    syn Num.texts() -> &Texts<'_> = vec![self.text()];\n}",
    );
}

#[test]
fn a_derived_value_borrows_only_nodes_and_has_no_drop() {
    check(
        "
#[derive(ag_runtime::Value)]
pub enum Fine<'t, T> { Many(Vec<(Self, T, std::path::PathBuf)>), One { node: &'t Num } }
#[derive(ag_runtime::Value)]
pub struct Text<'t>(pub &'t Num, pub &'t str);
#[derive(ag_runtime::Value)]
pub struct Reader<'t>(pub &'t Num);
impl Drop for Reader<'_> { fn drop(&mut self) {} }",
    );
}

#[test]
fn a_node_cannot_be_attached_twice_or_in_the_wrong_place() {
    check(
        "
pub fn twice(b: Builder<'_>, leaf: ag_runtime::New<Expr>) -> [ag_runtime::New<Expr>; 2] {
    [b.neg(leaf), b.neg(leaf)]
}
pub fn misplaced(b: Builder<'_>) -> ag_runtime::New<Expr> {
    b.neg(b.root(b.num(\"1\")))
}",
    );
}

#[test]
fn an_nta_or_a_rewrite_cannot_yield_a_node_that_has_a_parent() {
    check(
        "
ag_runtime::aspect! {
    syn nta Neg.operand() -> &Expr = self.expr();
    rewrite Neg to Expr = self.expr();
}",
    );
}

#[test]
fn a_value_cannot_be_held_while_the_caches_are_cleared() {
    check(
        "
ag_runtime::aspect! { syn Num.shout() -> &str = self.text().to_uppercase(); }
pub fn stale(tree: &mut ag_runtime::Tree<ASTNode>, id: ag_runtime::Id<Num>) -> usize {
    let text = tree[id].shout();
    tree.clear_caches();
    text.len()
}",
    );
}

#[test]
fn a_tree_is_not_shared_and_is_sent_only_if_its_values_can_be() {
    check(
        "
ag_runtime::aspect! { syn Num.counted() -> &(std::rc::Rc<u32>, &Num) = (1.into(), self); }
fn send(_: impl Send) {}
pub fn f(tree: ag_runtime::Tree<ASTNode>, node: &Num) {
    send(node);
    send(tree);
}",
    );
}

#[test]
fn neither_a_node_nor_a_value_can_be_held_across_an_edit() {
    check(
        "
ag_runtime::aspect! { syn Num.shout() -> &str = self.text().to_uppercase(); }
pub fn node(tree: &mut ag_runtime::Tree<ASTNode>, id: ag_runtime::Id<Num>) -> usize {
    let node = &tree[id];
    tree.replace_with(id, |b, old| b.neg(old));
    node.text().len()
}
pub fn value(tree: &mut ag_runtime::Tree<ASTNode>, id: ag_runtime::Id<Num>) -> usize {
    let text = tree[id].shout();
    Num::set_text(tree, id, \"new\");
    text.len()
}",
    );
}

#[test]
fn neither_a_view_nor_an_element_can_be_held_across_a_list_edit() {
    check(
        "
pub fn view(mut list: ag_runtime::ListMut<'_, Expr>) -> usize {
    let view = list.view();
    list.retain(|_| false);
    view.len()
}
pub fn element(mut list: ag_runtime::ListMut<'_, Expr>) -> usize {
    let mut deleted = Vec::<&Expr>::new();
    list.retain(|element| { deleted.push(element); false });
    deleted.len()
}",
    );
}

#[test]
fn an_unknown_type_has_no_echo() {
    check(
        "
ag_runtime::aspect! {
    lazy syn Expr.typed(hint: &Hint) -> &Type = todo!();
    eq Neg.typed(hint) = todo!();
    inh Num.scope() -> Option<&Scope>;
    eq Root.*.scope() = None;
}",
    );
}

#[test]
fn an_aspect_that_the_build_script_cannot_see_does_not_compile() {
    check(
        "
ag_runtime::aspect! { syn Expr.seen() -> u8 = 1; inh Expr.depth() -> u8; eq Root.*.depth() = 0; }
macro_rules! hidden { () => { ag_runtime::aspect! { eq Expr.*.depth() = 1; } } }
hidden!();",
    );
}

#[test]
fn the_type_of_a_token_that_is_not_imported_is_one_error() {
    let files = "//- src/lang.ast\nA ::= <At:my.Position> <All:Position[]>; B : A;\n\
                 //- src/lib.rs\npub mod ast { ag_runtime::grammar!(\"lang.ast\"); }";
    let errors = Package::new("unimported_token", files).fail("check");
    let hint = "// a token in src/lang.ast has this type: import or define it beside `grammar!`";
    assert!(errors.contains(hint) && errors.contains("due to 1 previous error"), "{errors}");
}

#[test]
fn a_class_that_is_imported_under_the_name_of_another_does_not_compile() {
    for item in [
        "rewrite Neg to Num = self.build().root(self.build().num(\"\"));",
        "syn nta Neg.all() -> ag_runtime::List<Num> = vec![];",
    ] {
        let files = format!(
            "//- src/lang.ast\nabstract Expr; Num : Expr ::= <Text>; Neg : Expr ::= Expr; Root ::= Expr;\n\
             //- src/lib.rs\npub mod ast {{ ag_runtime::grammar!(\"lang.ast\"); }}\n\
             use ast::{{Neg, Root as Num}}; ag_runtime::aspect! {{ {item} }}"
        );
        let errors = Package::new("renamed_class", &files).fail("check --message-format=short");
        assert!(
            errors.contains("mismatched types") && errors.contains("due to 1 previous error"),
            "{errors}"
        );
    }
}

#[test]
fn a_context_needs_values_that_can_be_shared_and_returns_no_node() {
    check(
        "
ag_runtime::aspect! {
    syn Num.counted() -> &(std::cell::Cell<u32>, &Num) = (1.into(), self);
    syn Num.shared() -> &std::sync::Arc<[&Num]> = [self].into();
}
pub fn alone(tree: &ag_runtime::Tree<ASTNode>, id: ag_runtime::Id<Num>) -> u32 {
    tree[id].counted().0.get()
}
pub fn together(tree: &mut ag_runtime::Tree<ASTNode>) {
    tree.concurrent();
}
pub fn node(cx: &ag_runtime::Context<'_, ASTNode>, id: ag_runtime::Id<Num>) {
    _ = cx.eval(id, |num| num);
}",
    );
}
