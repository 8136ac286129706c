//! Live variables (section 2.1.4): read on some path from here, before they are assigned to.
//!
//! ```text
//! exit(l)  = ⋃ { entry(s) | l → s }
//! entry(l) = (exit(l) \ writes(l)) ∪ reads(l)
//! ```
//!
//! We want the least solution, so iteration starts from the empty set.

use ag_runtime::Symbol;

use crate::ast::*;
use crate::sets::Set;

ag_runtime::aspect! {
    aspect live_variables;

    /// The variables that are live after this block.
    syn Label.lv_exit() -> &Set<Symbol> circular [Set::new()] =
        Set::union(self.successors().iter().map(|s| s.lv_entry()));

    /// The variables that are live before this block.
    syn Label.lv_entry() -> &Set<Symbol> circular [Set::new()] =
        self.lv_exit().without(|x| self.writes() == Some(x)).with(self.reads());
}
