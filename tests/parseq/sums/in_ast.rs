ag_runtime::grammar!("lang.ast");

#[path = "suite.rs"]
pub mod suite;
