//! How names in a grammar are spelt in Rust, and the keys under which macros and woven code meet.

const KEYWORDS: &[&str] = &[
    "Self", "_", "abstract", "as", "async", "await", "become", "box", "break", "const", "continue", "crate",
    "do", "dyn", "else", "enum", "extern", "false", "final", "fn", "for", "gen", "if", "impl", "in", "let",
    "loop", "macro", "match", "mod", "move", "mut", "override", "priv", "pub", "ref", "return", "self",
    "static", "struct", "super", "trait", "true", "try", "type", "typeof", "unsafe", "unsized", "use",
    "virtual", "where", "while", "yield",
];

/// A Java name as a Rust identifier: a keyword takes a trailing underscore.
pub fn identifier(name: &str) -> String {
    let name = name.replace('$', "_");
    if KEYWORDS.contains(&name.as_str()) { name + "_" } else { name }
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
