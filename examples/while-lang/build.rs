//! Weaves the grammar and its aspects.

fn main() {
    ag_codegen::build();
}
