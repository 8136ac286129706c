//! Available expressions (section 2.1.1): computed on every path to here, and not spoilt since.
//!
//! ```text
//! entry(l) = ∅ if l is init, otherwise ⋂ { exit(p) | p → l }
//! exit(l)  = (entry(l) ∪ exprs(l)) \ { e | e mentions the variable that l writes }
//! ```
//!
//! We want the greatest solution, so iteration starts from all expressions.

use crate::ast::*;
use crate::sets::Terms;

ag_runtime::aspect! {
    aspect available_expressions;

    /// The expressions that are available before this block.
    syn Label.ae_entry() -> &Terms<'_> circular [Terms::all()] =
        if self.is_init() {
            Terms::none()
        } else {
            Terms::intersection(self.predecessors().iter().map(|p| p.ae_exit()))
        };

    /// The expressions that are available after this block.
    syn Label.ae_exit() -> &Terms<'_> circular [Terms::all()] =
        self.ae_entry().with(self.exprs()).without_mentions_of(self.writes());
}
