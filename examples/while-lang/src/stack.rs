//! The guard for recursion that is as deep as the program.

/// Runs a step that may recurse, on a new piece of stack if this one is nearly full.
pub(crate) fn nested<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(64 << 10, 4 << 20, step)
}
