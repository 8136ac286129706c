//! Interned names.

use std::cell::Cell;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Deref;
use std::sync::LazyLock;

use dashmap::DashMap;
use rustc_hash::FxBuildHasher;

static INTERNED: LazyLock<DashMap<&'static str, Symbol>> = LazyLock::new(DashMap::new);

thread_local! {
    /// Spares a name that comes again the lock, and the hash that withstands chosen names.
    static RECENT: [Cell<Option<Symbol>>; 1024] = const { [const { Cell::new(None) }; 1024] };
}

/// An interned name: one word, `Copy`, and compared for equality without reading the text.
///
/// Symbols sort by their text. Each distinct text is kept until the process ends.
///
/// ```
/// use ag_runtime::Symbol;
///
/// assert_eq!(Symbol::new("x"), Symbol::from(String::from("x")));
/// assert!(Symbol::new("b") > Symbol::new("a"));
/// ```
#[derive(Clone, Copy)]
pub struct Symbol(&'static &'static str);

impl Symbol {
    /// The symbol for `text`.
    pub fn new(text: &str) -> Self {
        RECENT.with(|recent| {
            let slot = &recent[FxBuildHasher.hash_one(text) as usize % recent.len()];
            let symbol = slot.get().filter(|known| *known.0 == text).unwrap_or_else(|| Self::intern(text));
            slot.set(Some(symbol));
            symbol
        })
    }

    fn intern(text: &str) -> Self {
        if let Some(known) = INTERNED.get(text) {
            return *known;
        }
        let text: &'static str = Box::leak(text.into());
        *INTERNED.entry(text).or_insert_with(|| Self(Box::leak(Box::new(text))))
    }

    /// The text.
    #[inline]
    pub fn as_str(self) -> &'static str {
        self.0
    }
}

/// The empty name.
impl Default for Symbol {
    fn default() -> Self {
        Self::new("")
    }
}

impl<T: AsRef<str> + ?Sized> From<&T> for Symbol {
    fn from(text: &T) -> Self {
        Self::new(text.as_ref())
    }
}

impl From<String> for Symbol {
    fn from(text: String) -> Self {
        Self::new(&text)
    }
}

impl Deref for Symbol {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        self.0
    }
}

impl AsRef<str> for Symbol {
    fn as_ref(&self) -> &str {
        self.0
    }
}

impl PartialEq for Symbol {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Symbol {}

impl PartialEq<&str> for Symbol {
    fn eq(&self, text: &&str) -> bool {
        self.0 == text
    }
}

impl Hash for Symbol {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

impl Ord for Symbol {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        if self == other { Ordering::Equal } else { self.0.cmp(other.0) }
    }
}

impl PartialOrd for Symbol {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self.0, f)
    }
}

impl fmt::Debug for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.0, f)
    }
}
