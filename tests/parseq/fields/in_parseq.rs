ag_runtime::grammar!("lang.parseq");

#[path = "suite.rs"]
pub mod suite;

/// A type of token that has no default.
pub type Span = (u32, u32);
