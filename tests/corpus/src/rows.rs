//! The grammars of the corpus, with the counts that their own tools give.

use std::fs;
use std::path::{Path, PathBuf};

use ag_core::syntax::grammar::File;

use crate::Result;
use crate::grammar::Grammar;

/// Files and folders. One after a `-` is left out.
pub const JAVA_8: &str =
    "extendj/java4 extendj/java5 extendj/java7 extendj/java8 -extendj/java4/CatchClause.ast";

/// Classes, and the abstract ones among them.
const AST: &[(&str, &str, [usize; 2])] = &[
    ("java4", "extendj/java4", [166, 33]),
    ("java5", "extendj/java4 extendj/java5", [231, 37]),
    ("java7", "extendj/java4 extendj/java5 extendj/java7 -extendj/java4/CatchClause.ast", [241, 38]),
    ("java8", JAVA_8, [268, 42]),
    ("java9", "extendj -extendj/java4/CatchClause.ast", [269, 42]),
    ("jastadd", "jastadd", [35, 4]),
    ("abs", "abs", [292, 65]),
    ("natlab", "mclab", [90, 11]),
    ("c99", "jastadd-c", [162, 35]),
    ("jastaddparser", "jastaddparser", [17, 2]),
];

/// Constructors, sum types, lists, and entries among the attributes.
const PARSEQ: &[(&str, &str, [usize; 4])] = &[
    ("wurstscript", "wurstscript/wurstscript.parseq", [102, 67, 25, 152]),
    ("jass_im", "wurstscript/jass_im.parseq", [47, 19, 9, 45]),
    ("jass", "wurstscript/jass.parseq", [40, 11, 8, 30]),
    ("lua", "wurstscript/lua.parseq", [46, 10, 6, 1]),
    ("test_expr", "abstractsyntaxgen/test-expr.parseq", [13, 3, 1, 3]),
    ("test_inline", "abstractsyntaxgen/test-inline.parseq", [17, 4, 4, 2]),
    ("test_refs", "abstractsyntaxgen/test-refs.parseq", [17, 4, 7, 0]),
    ("test_stmt", "abstractsyntaxgen/test-stmt.parseq", [13, 3, 1, 0]),
];

/// Every grammar with its name, if all are read as expected.
pub fn check(corpus: &Path) -> Result<Vec<(&'static str, Grammar)>> {
    check_refusal(corpus)?;
    let ast = AST.iter().map(|row| check_row(corpus, row, ast_counts));
    ast.chain(PARSEQ.iter().map(|row| check_row(corpus, row, parseq_counts))).collect()
}

/// The grammar that `selection` names, in the form of [`JAVA_8`].
pub fn read(corpus: &Path, selection: &str) -> Result<Grammar> {
    let mut paths = Vec::new();
    for word in selection.split(' ') {
        match word.strip_prefix('-') {
            Some(unwanted) => paths.retain(|path| *path != corpus.join(unwanted)),
            None => add_files(corpus.join(word), &mut paths)?,
        }
    }
    paths.sort();
    Grammar::read(paths)
}

fn add_files(path: PathBuf, paths: &mut Vec<PathBuf>) -> Result {
    if fs::metadata(&path).map_err(|error| format!("{}: {error}", path.display()))?.is_dir() {
        return fs::read_dir(path)?.try_for_each(|entry| add_files(entry?.path(), paths));
    }
    if path.extension().is_some_and(|it| it == "ast" || it == "parseq") {
        paths.push(path);
    }
    Ok(())
}

fn check_row<const N: usize>(
    corpus: &Path,
    &(name, selection, expected): &(&'static str, &str, [usize; N]),
    count: fn(&File) -> [usize; N],
) -> Result<(&'static str, Grammar)> {
    let grammar = read(corpus, selection)?;
    let found: [usize; N] = std::array::from_fn(|at| grammar.files.iter().map(|file| count(file)[at]).sum());
    if found != expected {
        return Err(format!("{name} has the counts {found:?}, and should have {expected:?}").into());
    }
    println!("{name}: {found:?}");
    Ok((name, grammar))
}

fn ast_counts(file: &File) -> [usize; 2] {
    [file.class_count(), file.classes.iter().filter(|class| class.is_abstract).count()]
}

fn parseq_counts(file: &File) -> [usize; 4] {
    let sums = file.classes.iter().filter(|class| !class.alternatives.is_empty()).count();
    let lists = file.classes.len() - sums - file.class_count();
    [file.class_count(), sums, lists, file.implemented.len() + file.fields.len()]
}

/// All of ExtendJ's files together declare two classes twice.
fn check_refusal(corpus: &Path) -> Result {
    let report = read(corpus, "extendj").err().ok_or("all of ExtendJ's files were accepted")?.to_string();
    let mut errors: Vec<_> = report.lines().filter(|line| line.starts_with("error")).collect();
    errors.sort_unstable();
    let expected =
        ["BasicCatch", "CatchClause"].map(|it| format!("error: the class `{it}` is declared twice"));
    if errors == expected { Ok(()) } else { Err(format!("expected {expected:?}, but got:\n{report}").into()) }
}
