//! Weaves the grammars and aspects of the tests.

fn main() {
    ag_codegen::build();
}
