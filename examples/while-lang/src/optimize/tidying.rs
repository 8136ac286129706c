//! The edits that clear up after the others: flat sequences without `skip`, and labels that count right.

use ag_runtime::Id;

use super::Edit;
use crate::ast::*;

ag_runtime::aspect! {
    aspect tidying;

    /// An edit for each outermost sequence that is untidy.
    coll Program.flattenings() -> &[Edit];
    CompoundS contributes Edit::Sequence(Id::of(S::of(self)), parts(self))
        when !self.is_flat() && !self.parent().is_some_and(|parent| parent.is::<CompoundS>())
        to Program.flattenings();

    /// Whether this sequence has several statements, and none is a `skip` or a sequence.
    syn CompoundS.is_flat() -> bool =
        self.s_list().len() > 1 && !self.s_list().iter().any(|s| s.is::<SkipS>() || s.is::<CompoundS>());

    /// An edit for each written label that is not the number of its block.
    coll Program.relabellings() -> &[Edit];
    NumLabel contributes Edit::Label(Id::of(self), self.number())
        when self.num().parse() != Ok(self.number())
        to Program.relabellings();
}

/// The statements in `sequence` and in the sequences directly in it, without the `skip`s.
fn parts(sequence: &S) -> Vec<Id<S>> {
    let (mut parts, mut pending) = (Vec::new(), vec![sequence]);
    while let Some(next) = pending.pop() {
        match next.case() {
            case::S::CompoundS(inner) => pending.extend(inner.s_list().iter().rev()),
            case::S::SkipS(_) => {}
            _ => parts.push(Id::of(next)),
        }
    }
    parts
}
