//! Reaching definitions (section 2.1.2): made on some path to here, and not overwritten since.
//!
//! ```text
//! entry(l) = ⋃ { exit(p) | p → l }, and if l is init also { (x, ?) | x is in the program }
//! exit(l)  = (entry(l) \ { (x, _) }) ∪ { (x, l) } if l writes x, otherwise entry(l)
//! ```
//!
//! We want the least solution, so iteration starts from the empty set.

use ag_runtime::Symbol;

use crate::ast::*;
use crate::sets::Set;

/// A variable, and the number of a block that assigns to it. `None` is the book's `?`: not assigned yet.
pub type Definition = (Symbol, Option<usize>);

ag_runtime::aspect! {
    aspect reaching_definitions;

    /// The definitions that reach the start of this block.
    syn Label.rd_entry() -> &Set<Definition> circular [Set::new()] {
        let arriving = Set::union(self.predecessors().iter().map(|p| p.rd_exit()));
        if self.is_init() { arriving.with(self.program().unassigned()) } else { arriving }
    }

    /// The definitions that reach the end of this block.
    syn Label.rd_exit() -> &Set<Definition> circular [Set::new()] =
        match self.writes() {
            Some(x) => self.rd_entry().without(|(y, _)| y == x).with(&[(x, Some(self.number()))]),
            None => self.rd_entry().clone(),
        };

    /// `(x, ?)` for every variable `x`.
    syn Program.unassigned() -> &Set<Definition> = self.variables().iter().map(|&x| (x, None)).collect();
}
