//! The values of the analyses.

mod map;
mod set;
mod terms;

pub use map::Map;
pub use set::Set;
pub use terms::{Term, Terms};
