//! Numbers the variables from 0, so that a state can be an array or a trie.

use std::collections::HashMap;

use ag_runtime::Symbol;

use crate::ast::*;

ag_runtime::aspect! {
    aspect slots;

    /// The position of each variable in `variables`.
    syn Program.slots() -> &HashMap<Symbol, usize> = self.variables().iter().copied().zip(0..).collect();

    /// The slot of the variable that is assigned to.
    lazy syn AssignS.slot() -> usize = self.label_ast().program().slots()[&self.var()];

    /// The slot of the variable that is read.
    lazy syn VarRefExpr.slot() -> usize = self.label().program().slots()[&self.contents()];
}
