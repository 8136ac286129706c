//! Runs the binary.

use std::fs;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

const PACKAGE: &str = env!("CARGO_MANIFEST_DIR");

/// The binary, in the package's folder, with `input` as its standard input.
pub fn command(args: &[&str], input: impl AsRef<[u8]>) -> Command {
    let mut stdin = tempfile::tempfile().unwrap();
    stdin.write_all(input.as_ref()).unwrap();
    stdin.rewind().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_while-lang"));
    command.args(args).current_dir(PACKAGE).stdin(stdin);
    command
}

/// The output of a run that must succeed.
#[track_caller]
pub fn output(args: &[&str], input: impl AsRef<[u8]>) -> String {
    let Output { status, stdout, stderr } = command(args, input).output().unwrap();
    assert_eq!((status.code(), &*String::from_utf8_lossy(&stderr)), (Some(0), ""), "{args:?}");
    String::from_utf8(stdout).unwrap()
}

/// The message of a run that must fail.
#[track_caller]
pub fn error(args: &[&str], input: impl AsRef<[u8]>) -> String {
    let Output { status, stdout, stderr } = command(args, input).output().unwrap();
    assert_eq!((status.code(), &*String::from_utf8_lossy(&stdout)), (Some(1), ""), "{args:?}");
    String::from_utf8(stderr).unwrap()
}

#[track_caller]
pub fn json(program: impl AsRef<[u8]>) -> Value {
    serde_json::from_str(&output(&["analyze", "--format", "json", "-"], program)).unwrap()
}

/// The `.while` files in a folder of the package, as paths from the package.
pub fn programs_in(folder: &str) -> Vec<String> {
    let names = fs::read_dir(in_package(folder)).unwrap().map(|entry| entry.unwrap().file_name());
    let paths = names.map(|name| format!("{folder}/{}", name.display()));
    let programs: Vec<String> = paths.filter(|path| path.ends_with(".while")).collect();
    assert!(!programs.is_empty(), "no programs in {folder}");
    programs
}

pub fn in_package(path: &str) -> PathBuf {
    Path::new(PACKAGE).join(path)
}
