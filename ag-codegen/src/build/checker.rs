//! What a run found.

use ag_core::diagnostic::Diagnostic;
use ag_core::source::Sources;

/// The outcome of a run.
pub struct Report {
    /// The files that the errors point into.
    pub sources: Sources,
    /// The first errors, by file and place.
    pub errors: Vec<Diagnostic>,
    /// How many more there are.
    pub omitted: usize,
}

impl Report {
    /// The message that closes a list of errors.
    pub fn count_of_errors(&self) -> String {
        match (self.errors.len(), self.omitted) {
            (1, 0) => "found 1 error".into(),
            (shown, 0) => format!("found {shown} errors"),
            (shown, omitted) => {
                format!("found {} errors, of which the first {shown} are shown", shown + omitted)
            }
        }
    }
}
