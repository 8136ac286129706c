//! The words of a program, in prefix order.

/// A keyword or a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Word {
    Program,
    Proc,
    Decl,
    Block,
    Assign,
    If,
    While,
    Call,
    Skip,
    Num,
    Use,
    Add,
    Less,
    And,
    Number(i32),
}

/// The words of `text`, or the first thing in it that is not one.
pub fn read(text: &str) -> Result<Vec<Word>, String> {
    let word = |word: &str| {
        Ok(match word {
            "program" => Word::Program,
            "proc" => Word::Proc,
            "decl" => Word::Decl,
            "block" => Word::Block,
            "assign" => Word::Assign,
            "if" => Word::If,
            "while" => Word::While,
            "call" => Word::Call,
            "skip" => Word::Skip,
            "num" => Word::Num,
            "use" => Word::Use,
            "add" => Word::Add,
            "less" => Word::Less,
            "and" => Word::And,
            _ => {
                Word::Number(word.parse().map_err(|_| format!("`{word}` is neither a keyword nor a number"))?)
            }
        })
    };
    text.split_whitespace().map(word).collect()
}
