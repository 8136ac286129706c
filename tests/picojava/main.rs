//! PicoJava alone. `with_loops.rs` compiles the same files with an extension.
#![forbid(unsafe_code)]

mod ast {
    ag_runtime::grammar!("base/picojava.ast");
}
mod base;

use crate::base::parser::Syntax;

const SYNTAX: Syntax = Syntax { stmt: |_| None, expr: |_| None };

#[test]
fn the_extension_leaves_no_trace() {
    base::tests::check("int x;", &["`int` is not declared"]);
}
