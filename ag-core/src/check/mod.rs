//! Finds faults that only the whole specification shows. Each check reports only what is certain.

mod certain;
mod cycles;
mod paths;

use crate::diagnostic::Diagnostic;
use crate::model::Model;

/// `is_complete` says whether all items for the attributes of a name have been woven.
pub(crate) fn all(model: &Model<'_>, is_complete: &dyn Fn(&str) -> bool, errors: &mut Vec<Diagnostic>) {
    errors.extend(paths::check(model, is_complete));
    errors.extend(cycles::check(model, is_complete));
}
