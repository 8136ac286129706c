//! Parsers that are generated from `.syntax` files.

mod captures;
mod default_tree;
mod lang;
mod outline;
mod scale;
mod spans;
