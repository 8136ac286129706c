//! `cargo ag check` in a package or a workspace.

use expect_test::expect;

use crate::{Folder, success};

fn manifest(folder: &str, name: &str) -> String {
    format!("//- {folder}Cargo.toml\n[package]\nname = \"{name}\"\nedition = \"2024\"\n")
}

/// `rest` goes on with the manifest, and then has the other files.
fn package(rest: &str) -> Folder {
    Folder::new(manifest("", "user") + rest)
}

const LIBRARY: &str = "//- src/a.ast\nA; B;\n//- src/lib.rs\nmod ast { ag_runtime::grammar!(\"a.ast\"); }\n";

#[test]
fn a_package_is_found_from_anywhere_and_nothing_is_written() {
    let folder = package(LIBRARY);
    for (from, arguments) in
        [("", "check"), ("src", "ag check"), ("src", "check --manifest-path ../Cargo.toml")]
    {
        assert_eq!(folder.run(from, arguments), success(2));
    }
    assert_eq!(folder.0.path().read_dir().unwrap().count(), 2);
}

#[test]
fn aspects_are_checked() {
    let folder = package(&format!("{LIBRARY}mod b;\n//- src/b.rs\nag_runtime::aspect! {{ syn A.a(); }}"));
    folder.check(
        "check",
        expect![[r#"
        error: expected `->`
         --> src/b.rs:1:32
          |
        1 | ag_runtime::aspect! { syn A.a(); }
          |                                ^

        error: found 1 error
        status 1
    "#]],
    );
    assert!(folder.run("src", "check").contains("--> $ROOT/src/b.rs:1:"));
}

#[test]
fn a_grammar_that_several_crates_use_counts_once() {
    let others = "//- src/main.rs\ngrammar!(\"a.ast\");\n//- tests/t.rs\ngrammar!(\"../src/a.ast\");\n\
                  //- examples/e.rs\ngrammar!(\"e.ast\");\n//- examples/e.ast\nE;";
    assert_eq!(package(&format!("{LIBRARY}{others}")).run("", "check"), success(3));
}

#[test]
fn an_error_that_several_crates_meet_is_shown_once() {
    let test = "aspect! { syn A.a(); }\n//- tests/t.rs\n#[path = \"../src/lib.rs\"] mod library;";
    assert!(package(&format!("{LIBRARY}{test}")).run("", "check").contains("found 1 error\n"));
}

#[test]
fn features_and_the_host_choose_what_is_checked() {
    // Each condition has a grammar of its own, and so a bit in the number of classes.
    let conditions =
        ["debug_assertions", "feature = \"a\"", "feature = \"b\"", "feature = \"other\"", "custom"];
    let (mut root, mut grammars) = ("//- src/lib.rs\n".to_owned(), String::new());
    for (bit, condition) in conditions.iter().enumerate() {
        root += &format!("#[cfg({condition})] mod m{bit} {{ grammar!(\"{bit}.ast\"); }}\n");
        grammars += &format!("//- src/{bit}.ast\n");
        grammars.extend((0..1 << bit).map(|class| format!("C{class};\n")));
    }
    let folder = package(&format!(
        "[dependencies]\nother = {{ version = \"1\", optional = true }}\n\
         [features]\ndefault = [\"a\"]\na = []\nb = [\"other?/x\"]\nc = [\"b\", \"other/x\"]\n{root}{grammars}"
    ));
    let choices = [
        ("", 0b0011),
        ("--no-default-features", 0b0001),
        ("--features user/b", 0b0111),
        ("--features other/x", 0b1011),
        ("--no-default-features --features c", 0b1101),
        ("--no-default-features -F a,b", 0b0111),
        ("--all-features", 0b1111),
    ];
    for (options, classes) in choices {
        assert_eq!(folder.run("", &format!("check {options}")), success(classes), "{options}");
    }
    assert_eq!(
        folder.transcript(folder.command("", "check").env("RUSTFLAGS", "--cfg custom")),
        success(0b10011)
    );
    folder.check(
        "check --features d",
        expect![[r#"
        error: no selected package has the feature `d`
        status 1
    "#]],
    );
}

#[test]
fn a_virtual_workspace_stands_for_its_members() {
    let member = |name: &str, files: &str| {
        manifest(&format!("{name}/"), name) + &files.replace("//- ", &format!("//- {name}/"))
    };
    let members = [member("a", LIBRARY), member("b", LIBRARY), member("c", "//- src/lib.rs\n")].concat();
    let folder =
        Folder::new(format!("//- Cargo.toml\n[workspace]\nmembers = [\"a\", \"b\", \"c\"]\n{members}"));
    assert_eq!(folder.run("", "check"), success(4));
    assert_eq!(folder.run("a/src", "check"), success(2));
    assert_eq!(folder.run("c", "check --workspace"), success(4));
}

#[test]
fn a_package_without_a_grammar_is_an_error() {
    package("//- src/lib.rs\n").check("check", expect![[r#"
        error: no `grammar!` is compiled in the package `user`; to check grammar files alone, run `cargo ag check FILE...`
        status 1
    "#]]);
}

#[test]
fn a_rust_file_that_does_not_lex_is_an_error() {
    package(&format!("{LIBRARY}fn broken() {{")).check(
        "check",
        expect![[r#"
        error: unmatched bracket, unclosed quote or comment, or stray character
         --> src/lib.rs:2:13
          |
        2 | fn broken() {
          |             ^
          |
          = help: the crate that this file is in was not checked; `cargo check` says more

        error: found 1 error
        status 1
    "#]],
    );
}

#[test]
fn what_cargo_refuses_is_passed_on() {
    let transcript = Folder::new("").run("", "check");
    assert!(
        transcript.starts_with("error: could not find `Cargo.toml`") && transcript.ends_with("status 1\n")
    );
}

#[test]
#[cfg(unix)]
fn a_missing_cargo_is_named() {
    let folder = package(LIBRARY);
    expect![[r#"
        error: cannot ask Cargo for the package: failed to start `cargo metadata`: No such file or directory (os error 2)
        status 1
    "#]].assert_eq(&folder.transcript(folder.command("", "check").env("CARGO", "./absent")));
}

#[test]
#[cfg(unix)]
fn a_missing_rustc_is_named() {
    let folder = package(LIBRARY);
    expect![[r#"
        error: cannot ask rustc for the host's `cfg`: No such file or directory (os error 2)
        status 1
    "#]]
    .assert_eq(&folder.transcript(folder.command("", "check").env("RUSTC", "./absent")));
}
