//! Very busy expressions (section 2.1.3): computed on every path from here, before they are spoilt.
//!
//! ```text
//! exit(l)  = ∅ if l is final, otherwise ⋂ { entry(s) | l → s }
//! entry(l) = (exit(l) \ { e | e mentions the variable that l writes }) ∪ exprs(l)
//! ```
//!
//! We want the greatest solution, so iteration starts from all expressions.

use crate::ast::*;
use crate::sets::Terms;

ag_runtime::aspect! {
    aspect very_busy_expressions;

    /// The expressions that are very busy after this block.
    syn Label.vb_exit() -> &Terms<'_> circular [Terms::all()] =
        if self.is_final() {
            Terms::none()
        } else {
            Terms::intersection(self.successors().iter().map(|s| s.vb_entry()))
        };

    /// The expressions that are very busy before this block.
    syn Label.vb_entry() -> &Terms<'_> circular [Terms::all()] =
        self.vb_exit().without_mentions_of(self.writes()).with(self.exprs());
}
