//! The values of the analyses.

mod set;
mod terms;

pub use set::Set;
pub use terms::{Term, Terms};
