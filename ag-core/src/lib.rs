//! Turns the text of grammars and aspects into a checked model, and that into a plan for the generator.
//!
//! | Stage | Makes | After it |
//! |---|---|---|
//! | [`syntax`] | declarations, items | each file is well formed |
//! | [`model`] | [`Model`](model::Model) | names are ids; every class has the equations it needs; `check` has found no certain fault |
//! | [`parser`] | [`Parser`](parser::Parser) | the rules of `.syntax` files are tables, and fill the classes that they build |
//! | [`analysis`] | [`Schedule`](analysis::Schedule) | attributes have an order and a way to be cached |
//! | [`plan`] | [`Plan`](plan::Plan) | layout and dispatch are decided |
//!
//! This crate does no I/O and knows nothing of the runtime. Its API serves the other ag crates.
#![forbid(unsafe_code)]
#![allow(missing_docs, reason = "fields of the stages' plain data are documented where a name is not enough")]

pub mod analysis;
mod check;
pub mod diagnostic;
pub mod model;
pub mod names;
pub mod parser;
pub mod plan;
pub mod source;
mod suggest;
pub mod syntax;
