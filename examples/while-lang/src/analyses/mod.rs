//! The four analyses. Each is a pair of circular attributes of [`Label`](crate::ast::Label).
//!
//! Section 2.1 of the book assumes that no edge enters the initial label or leaves a final one. A loop at
//! either end breaks that, so as in its section 2.3 the value at the boundary joins what arrives on edges.

mod available_expressions;
mod live_variables;
mod reaching_definitions;
mod very_busy_expressions;

pub use reaching_definitions::Definition;
