//! Weaves the grammar of the models.

fn main() {
    ag_codegen::build();
}
