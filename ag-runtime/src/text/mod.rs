//! Source texts, places in them, and messages that point there.

pub(crate) mod counted;
pub(crate) mod diagnostic;
mod nodes;
pub(crate) mod source;
pub(crate) mod span;

pub use self::nodes::Spanned;
