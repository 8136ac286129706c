//! Packages as users write them.

use crate::Package;

#[test]
fn a_package_with_several_crates_and_grammars_builds_without_a_warning() {
    let package = Package::new(
        "several",
        r#"
//- src/lib.rs
//! A library.
#![forbid(unsafe_code)]
#![deny(missing_docs, unused, clippy::pedantic)]
pub mod one;
pub mod two;
//- src/one/lang.ast
Root ::= Leaf; Leaf;
//- src/one/mod.rs
//! One language.
ag_runtime::grammar!("lang.ast");
ag_runtime::aspect! {
    /// Which.
    syn Root.which() -> &str = "one".into();
    /// Depth.
    inh Leaf.depth(base: u32) -> u32;
    eq Root.leaf().depth(base) = 1;
    /// More.
    #[cfg(feature = "extra")]
    syn Root.extra() -> u32 = 7;
}
#[cfg(test)]
mod tests {
    use super::*;
    ag_runtime::aspect! {
        inh Leaf.depth(base: u32) -> u32;
        /// Only for tests.
        syn Root.probe() -> u32 = self.leaf().depth(0) + self.extra();
    }
    #[test]
    fn sees_its_own_aspect() {
        let mut tree = ag_runtime::Tree::<ASTNode>::new();
        let b = tree.build();
        let root = tree.add_root::<Root>(b.root(b.leaf()));
        assert_eq!(tree[root].probe(), 8);
    }
}
//- src/two/lang.ast
Root ::= <Size:int>;
//- src/two/mod.rs
//! Another, in a file of the same name.
ag_runtime::grammar!("lang.ast");
ag_runtime::aspect! {
    /// Which.
    syn Root.which() -> i32 = self.size();
}
//- src/lang.ast
Own;
//- src/main.rs
use ag_runtime::Tree;
use several::{one, two};
mod ast { ag_runtime::grammar!("lang.ast"); }
ag_runtime::aspect! { syn Own.which() -> char = '3'; }
use ast::Own;
fn main() {
    let (mut a, mut b, mut c) = (Tree::<one::ASTNode>::new(), Tree::<two::ASTNode>::new(), Tree::<ast::ASTNode>::new());
    let one = a.add_root::<one::Root>(a.build().root(a.build().leaf()));
    let two = b.add_root::<two::Root>(b.build().root(2));
    let own = c.add_root::<Own>(c.build().own());
    println!("{} {}", a[one].which(), b[two].which());
    std::thread::spawn(move || println!("{}", c[own].which())).join().unwrap();
}"#,
    );
    assert_eq!(package.succeed("run"), "one 2\n3\n");
    assert!(package.succeed("test --lib --features extra").contains("1 passed"));
}

#[test]
fn a_changed_grammar_or_aspect_is_woven_again() {
    let main = |items: &str| {
        format!(
            "ag_runtime::grammar!(\"../lang.ast\");\nag_runtime::aspect! {{\n{items}\n}}\n\
             fn main() {{ let mut tree = ag_runtime::Tree::<ASTNode>::new();\n\
             let root = tree.add_root::<B>(tree.build().b()); println!(\"{{}}\", tree[root].value()); }}"
        )
    };
    let package = Package::new("changed", "//- lang.ast\nA; B : A;");
    package.write("src/main.rs", &main("syn A.value() -> u32 = 1;"));
    assert_eq!(package.succeed("run"), "1\n");

    package.write("src/main.rs", &main("syn A.value() -> u32 = 1;\neq B.value() = panic!(\"on purpose\");"));
    assert!(package.fail("run").contains("panicked at src/main.rs:4:16:\non purpose"));

    package.write("lang.ast", "A; B : C;");
    let errors = package.fail("run");
    assert!(
        errors.contains("error: the grammar has no class `C`") && errors.contains("lang.ast:1:8"),
        "{errors}"
    );
}

#[test]
fn a_missing_build_script_is_named_as_the_cause() {
    let package = Package::new("unwoven", "//- src/lib.rs\nag_runtime::grammar!(\"lang.ast\");");
    std::fs::remove_file(package.0.join("build.rs")).unwrap();
    assert!(package.fail("check").contains("`build.rs` must call `ag_codegen::build()`"));
}

/// A block of code in the README is a file if its first line is a comment that names one.
#[test]
fn the_example_in_the_readme_prints_what_it_says() {
    let blocks: Vec<&str> = include_str!("../../README.md").split("```").skip(1).step_by(2).collect();
    let files: String = blocks
        .iter()
        .filter_map(|block| block.split_once("\n// src/"))
        .map(|(_, file)| format!("//- src/{file}"))
        .collect();
    let printed = blocks.iter().find_map(|block| block.strip_prefix("console\n$ cargo run\n")).unwrap();
    assert_eq!(Package::new("readme", &files).succeed("run"), printed);
}

#[test]
fn the_forms_in_the_manual_compile_without_a_warning() {
    let package = Package::new(
        "forms",
        r#"
//- src/lang.ast
Block ::= Stmts:Assign*;
Assign ::= Target:Access Value:Expr;
abstract Expr; abstract Access : Expr; Use : Access; Num : Expr ::= <Value:int>; Not : Expr ::= Expr;
//- src/main.rs
#![deny(warnings, missing_debug_implementations, rust_2018_idioms)]
pub mod ast { ag_runtime::grammar!("lang.ast"); }
use ag_runtime::{Id, Tree};
use ast::*;
ag_runtime::aspect! {
    syn Expr.value_or(other: i32) -> i32 { other }
    eq Num.value_or(other) { Some(self.value()).unwrap_or_else(|| overridden()) }
    inh Assign.first() -> bool;
    eq Block.stmts(i).first() = true;
    syn Assign.faults() -> &[String] = vec!["a".into(), "b".into()];
    coll Block.faults() -> &[String];
    Assign contributes each self.faults() to Block.faults();
    coll Block.exprs() -> &std::collections::BTreeSet<&Expr>;
    Assign contributes each self.descendants::<Num>() to Block.exprs();
}
fn main() {
    let mut tree = Tree::<ASTNode>::new();
    let b = tree.build();
    let root: Id<Block> = tree.add_root(b.block([b.assign(b.use_(), b.use_())]));
    let id: Id<Use> = Id::of(tree[root].descendants().last().unwrap());
    tree.replace_with(id, |b, old| b.not(old));
    let old = tree.replace(id, tree.build().num(1));
    tree.delete(old);
    let mut stmts = Block::stmts_mut(&mut tree, root);
    let b = stmts.build();
    stmts.extend([b.assign(b.use_(), b.num(2))]);
    let values: Vec<i32> = tree[root].exprs().iter().map(|expr| expr.value_or(0)).collect();
    println!("{values:?} {}", tree[root].faults().concat());
}"#,
    );
    assert_eq!(package.succeed("run"), "[1, 2] abab\n");
}

#[test]
fn attributes_apply_to_a_whole_item_also_in_a_cfg_attr() {
    let files = r#"//- src/lang.ast
A;
//- src/lib.rs
//! A crate.
#![deny(missing_docs)]
ag_runtime::grammar!("lang.ast");
ag_runtime::aspect! {
    #[cfg_attr(not(feature = "extra"), doc = "All.", allow(unused_variables))]
    coll A.all() -> &[u8] [{ let unused = 1; Vec::new() }];
    #[expect(unused_variables)]
    A contributes { let unused = 1; 2 } when true to A.all();
}"#;
    Package::new("item_attributes", files).succeed("check");
}
