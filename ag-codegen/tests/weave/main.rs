//! The build script's work, on packages that are held in one string each.

mod aspect_errors;
mod aspect_syntax;
mod cycles;
mod grammar_errors;
mod interface_errors;
mod limits;
mod modules;
mod nta_errors;
mod parseq_errors;
mod paths;
mod recovery;
mod refinement_errors;
mod rewrite_errors;
mod robustness;
mod syntax_errors;

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use ag_codegen::{BuildError, Target, Woven};
use expect_test::expect_file;

/// Weaves a library in which each file begins with a line `//- PATH`. The feature `on` is enabled.
fn weave(package: &[u8]) -> Result<Woven, BuildError> {
    let mut files = BTreeMap::<String, Vec<u8>>::new();
    let mut path = String::new();
    for line in package.split_inclusive(|&byte| byte == b'\n') {
        match line.trim_ascii().strip_prefix(b"//- ") {
            Some(name) => {
                path = String::from_utf8_lossy(name).into_owned();
                files.entry(path.clone()).or_default();
            }
            None => files.entry(path.clone()).or_default().extend(line),
        }
    }
    let read =
        |path: &Path| files.get(&*path.to_string_lossy()).cloned().ok_or(io::ErrorKind::NotFound.into());
    ag_codegen::weave(&[Target::library("user", "src/lib.rs")], &read, &|name, value| {
        (name, value) == ("feature", Some("on"))
    })
}

/// A package with one grammar and one aspect.
fn package(grammar: impl AsRef<[u8]>, aspect: &str) -> Vec<u8> {
    let root =
        format!("//- src/lib.rs\ngrammar!(\"lang.ast\");\naspect! {{\n{aspect}\n}}\n//- src/lang.ast\n");
    [root.as_bytes(), grammar.as_ref()].concat()
}

/// A package with one grammar, and a block for each of `aspects`.
fn package_of(grammar: &str, aspects: &[&str]) -> Vec<u8> {
    package(grammar, &aspects.join("\n} aspect! {\n"))
}

/// The first line of each error of a package.
fn messages(package: &[u8]) -> Vec<String> {
    let errors = weave(package).err().map(|errors| errors.to_string()).unwrap_or_default();
    errors.lines().filter_map(|line| line.strip_prefix("error: ")).map(String::from).collect()
}

/// All the code woven for a package.
#[track_caller]
fn code(package: &[u8]) -> String {
    weave(package).unwrap_or_else(|error| panic!("{error}")).outputs.into_values().collect()
}

/// Compares the errors of a package with the file in `expected` that has the calling test's name.
fn check_errors(package: &[u8]) {
    let errors = weave(package).err().expect("the package has errors");
    let thread = std::thread::current();
    let test = thread.name().and_then(|name| name.rsplit("::").next()).expect("a test's thread has its name");
    expect_file![format!("expected/{test}.txt")].assert_eq(&format!("{errors}\n"));
}

#[test]
fn woven_code_is_types_tables_and_calls() {
    let aspect = "lazy syn Leaf.a() -> u32 = self.b(); inh Leaf.b() -> u32; eq Root.leaf(i).b() = i;";
    let woven = weave(&package("Root ::= Leaf*; Leaf;", aspect)).unwrap();
    let code = woven.outputs.values().max_by_key(|code| code.len()).unwrap();
    expect_file!["expected/woven.rs.txt"].assert_eq(&prettyplease::unparse(&syn::parse_file(code).unwrap()));
}
