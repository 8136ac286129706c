ag_runtime::grammar!("lang.parseq");

#[path = "suite.rs"]
pub mod suite;
