//! `cargo ag check FILE...`

use std::io;
use std::path::Path;
use std::process::Command;

use expect_test::expect;

use crate::{Folder, success};

const FILES: &str = "//- a.ast\nabstract A;\n//- b.ast\nB : A ::= A*;\n//- bad.ast\nC ::= A+;\nD ::= [A;\n";

#[test]
fn the_files_are_one_grammar() {
    let folder = Folder::new(FILES);
    assert_eq!(folder.run("", "check a.ast"), success(1));
    assert_eq!(folder.run("", "check b.ast a.ast"), success(2));
}

#[test]
fn cargo_finds_the_subcommand() {
    let (folder, program) = (Folder::new(FILES), Path::new(env!("CARGO_BIN_EXE_cargo-ag")));
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["ag", "check", "a.ast"]).current_dir(folder.0.path());
    cargo.env("PATH", program.parent().unwrap()).env("CARGO_HOME", folder.0.path());
    assert_eq!(folder.transcript(&mut cargo), success(1));
}

#[test]
fn sums_and_named_lists_are_not_counted() {
    let folder = Folder::new("//- a.parseq\npackage p\nabstract syntax:\nS = A(L items) | B()\nL * S\n");
    assert_eq!(folder.run("", "check a.parseq"), success(2));
}

#[test]
fn a_file_that_is_named_twice_counts_once() {
    assert_eq!(Folder::new("//- in/a.ast\nA;").run("", "check in/a.ast in/a.ast in/../in/a.ast"), success(1));
}

#[test]
fn errors_are_shown_and_counted() {
    Folder::new(FILES).check(
        "check a.ast bad.ast",
        expect![[r#"
        error: expected a component or `;`, found `+`
         --> bad.ast:1:8
          |
        1 | C ::= A+;
          |        ^
          |
          = help: a list is written `B*`, and may be empty

        error: expected `]`, found `;`
         --> bad.ast:2:9
          |
        2 | D ::= [A;
          |         ^

        error: found 2 errors
        status 1
    "#]],
    );
}

#[test]
fn errors_are_coloured_on_request() {
    let folder = Folder::new(FILES);
    let coloured = folder.transcript(folder.command("", "check bad.ast").env("CLICOLOR_FORCE", "1"));
    assert!(coloured.starts_with("\x1b["));
    assert_eq!(anstream::adapter::strip_str(&coloured).to_string(), folder.run("", "check bad.ast"));
}

#[test]
#[cfg(unix)]
fn every_file_that_cannot_be_read_is_named() {
    Folder::new(FILES).check(
        "check gone.ast b.ast .",
        expect![[r#"
        error: cannot read gone.ast: No such file or directory (os error 2)
        error: cannot read .: Is a directory (os error 21)
        status 1
    "#]],
    );
}

#[test]
#[cfg(unix)]
fn a_huge_file_is_refused_without_being_read() {
    let folder = Folder::new("");
    std::fs::File::create(folder.0.path().join("huge.ast")).unwrap().set_len(1 << 36).unwrap();
    folder.check(
        "check huge.ast",
        expect![[r#"
        error: this file is larger than 16 MiB
        --> huge.ast:1:1
         = help: a grammar may have several files

        error: found 1 error
        status 1
    "#]],
    );
}

#[test]
fn files_have_no_features() {
    Folder::new(FILES).check(
        "check a.ast --all-features",
        expect![[r#"
        error: the argument '[FILE]...' cannot be used with:
          --manifest-path <PATH>
          --workspace
          --features <FEATURES>
          --all-features
          --no-default-features

        Usage: cargo ag check <FILE>...

        For more information, try '--help'.
        status 2
    "#]],
    );
}

#[test]
fn a_closed_pipe_leaves_the_status_as_it_is() {
    let folder = Folder::new(FILES);
    for (arguments, status) in [("check a.ast", 0), ("check bad.ast", 1), ("check --format json bad.ast", 1)]
    {
        let (_, pipe) = io::pipe().unwrap();
        let mut command = folder.command("", arguments);
        command.stdout(pipe.try_clone().unwrap()).stderr(pipe);
        assert_eq!(command.status().unwrap().code(), Some(status));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn output_that_cannot_be_written_is_an_error() {
    let (folder, full) = (Folder::new(FILES), std::fs::File::create("/dev/full").unwrap());
    expect![[r#"
        error: cannot write the output: No space left on device (os error 28)
        status 1
    "#]]
    .assert_eq(&folder.transcript(folder.command("", "check a.ast").stdout(full)));
}
