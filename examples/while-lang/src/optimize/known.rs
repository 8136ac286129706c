//! The lattice of constant propagation.

/// What an expression yields, over all runs. Iteration only moves down this list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Known<T> {
    /// No run is known to evaluate it.
    Unreached,
    /// This value, and never a failure.
    Always(T),
    /// Anything, or a failure.
    Varies,
}

impl<T: Copy + Eq> Known<T> {
    /// The value, if there is just one.
    pub fn constant(self) -> Option<T> {
        if let Self::Always(value) = self { Some(value) } else { None }
    }

    /// Whether some run may yield `value`.
    pub fn may_be(self, value: T) -> bool {
        self == Self::Varies || self == Self::Always(value)
    }

    /// What is known of the result of `operation`, which is `None` where it fails.
    pub fn combine<R>(self, other: Self, operation: impl FnOnce(T, T) -> Option<R>) -> Known<R> {
        match (self, other) {
            (Self::Unreached, _) | (_, Self::Unreached) => Known::Unreached,
            (Self::Always(a), Self::Always(b)) => operation(a, b).map_or(Known::Varies, Known::Always),
            _ => Known::Varies,
        }
    }
}
