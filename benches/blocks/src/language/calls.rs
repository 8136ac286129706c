//! The call graph, and how far each procedure is from one that calls nothing.

use super::ast::*;

const FAR: u32 = 1000;

ag_runtime::aspect! {
    aspect calls;

    /// The procedure of each call in this one.
    coll Proc.callees() -> &[&Proc] root Proc;
    Call contributes each self.callee() to Proc.callees();

    /// The fewest calls that lead to a procedure without calls.
    syn Proc.distance() -> u32 circular [FAR] =
        self.callees().iter().map(|callee| callee.distance() + 1).min().map_or(0, |least| least.min(FAR));
}
