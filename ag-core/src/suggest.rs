//! Finds the name that was probably meant.

use crate::diagnostic::Diagnostic;

impl Diagnostic {
    /// Adds the nearest of `known` to the help, if one is near to `name`.
    #[must_use]
    pub(crate) fn suggest<'k>(self, name: &str, known: impl IntoIterator<Item = &'k str>) -> Self {
        match nearest(name, known) {
            Some(meant) => self.help(format!("did you mean `{meant}`?")),
            None => self,
        }
    }
}

/// Case and underscores do not count, and neither does what JastAdd puts round the name of a component.
fn nearest<'k>(name: &str, known: impl IntoIterator<Item = &'k str>) -> Option<&'k str> {
    let plain = |name: &str| name.replace('_', "").to_lowercase();
    let wanted = plain(name);
    let stem = wanted.strip_prefix("get").map(|stem| stem.trim_end_matches("list").trim_end_matches("opt"));
    let most = wanted.len().clamp(3, 9) / 3;
    let distance = |other: &str| {
        let other = plain(other);
        // The test of the lengths spares most comparisons.
        let is_close = other.len().abs_diff(wanted.len()) <= most && other.len() > 1;
        let edits = is_close.then(|| strsim::osa_distance(&wanted, &other)).filter(|&edits| edits <= most);
        if other == wanted || stem == Some(&other) { Some(0) } else { edits }
    };
    let near =
        known.into_iter().filter(|&other| other != name).filter_map(|other| Some((distance(other)?, other)));
    near.min().map(|(_, other)| other)
}
