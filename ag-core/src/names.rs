//! How names in a grammar are spelt in Rust, and the keys under which macros and woven code meet.

use std::collections::{BTreeMap, BTreeSet};

use unicode_normalization::UnicodeNormalization;

const KEYWORDS: &[&str] = &[
    "Self", "_", "abstract", "as", "async", "await", "become", "box", "break", "const", "continue", "crate",
    "do", "dyn", "else", "enum", "extern", "false", "final", "fn", "for", "gen", "if", "impl", "in", "let",
    "loop", "macro", "match", "mod", "move", "mut", "override", "priv", "pub", "ref", "return", "self",
    "static", "struct", "super", "trait", "true", "try", "type", "typeof", "unsafe", "unsized", "use",
    "virtual", "where", "while", "yield",
];

/// A Java name as a Rust identifier. A keyword takes a trailing underscore, and so does a name that begins as
/// generated ones do. A sign that Rust lacks, such as `$`, becomes an underscore.
///
/// The result is in Unicode's form NFKC, as rustc takes some other spellings for one name and warns of the rest.
pub fn identifier(name: &str) -> String {
    let mut name =
        String::from_iter(name.nfkc()).replace(|letter| !unicode_ident::is_xid_continue(letter), "_");
    if !name.starts_with(|first| first == '_' || unicode_ident::is_xid_start(first)) {
        name.insert(0, '_');
    }
    if KEYWORDS.contains(&name.as_str()) || name.starts_with("__") && !name.ends_with('_') {
        name + "_"
    } else {
        name
    }
}

/// The same for a type. It must hide neither the runtime from `grammar!`, nor `str` from a signature.
pub fn type_name(name: &str) -> String {
    first_free(identifier(name), |name| ["ag_runtime", "str"].contains(&name))
}

/// `name`, with as many underscores after it as make it free.
pub fn first_free(mut name: String, mut is_taken: impl FnMut(&str) -> bool) -> String {
    while is_taken(&name) {
        name.push('_');
    }
    name
}

/// How each of `names` is spelt. Where two would be spelt alike, one that `spell` leaves as it is goes first, and
/// then the order is that of the names.
pub(crate) fn distinct<'n>(
    names: impl Iterator<Item = &'n str>,
    spell: fn(&str) -> String,
) -> BTreeMap<&'n str, String> {
    let wanted: BTreeSet<_> =
        names.map(|name| (spell(name), name)).map(|(rust, name)| (rust != name, name, rust)).collect();
    let mut taken = BTreeSet::new();
    wanted
        .into_iter()
        .map(|(_, name, rust)| (name, first_free(rust, |rust| !taken.insert(rust.to_owned()))))
        .collect()
}

/// The name of a component's accessor or a class's constructor. Underscores stay where they are.
///
/// ```
/// use ag_core::names::method;
///
/// assert_eq!(["LabelAST", "ABinaryExpr", "Op_a", "S1", "Else"].map(method), ["label_ast", "a_binary_expr", "op_a", "s1", "else_"]);
/// ```
pub fn method(name: &str) -> String {
    let letters: Vec<char> = name.chars().collect();
    let mut snake = String::new();
    for (at, letter) in letters.iter().enumerate() {
        let starts_word = letter.is_uppercase()
            && letters[..at].last().is_some_and(|before| {
                let ends_acronym = letters.get(at + 1).is_some_and(|after| after.is_lowercase());
                before.is_alphanumeric() && (!before.is_uppercase() || ends_acronym)
            });
        if starts_word {
            snake.push('_');
        }
        snake.extend(letter.to_lowercase());
    }
    identifier(&snake)
}

/// A hash of `text` that is the same in every process (FNV-1a).
pub fn key(text: &str) -> u64 {
    text.bytes()
        .fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}
