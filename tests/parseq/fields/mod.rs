//! One suite, run on the same grammar in both formats.
#![allow(clippy::duplicate_mod, reason = "each copy belongs to another grammar")]

mod in_ast;
mod in_parseq;

#[test]
fn both_formats_give_one_schema() {
    assert_eq!(in_ast::suite::frozen_sample(), in_parseq::suite::frozen_sample());
}
