//! Runs the real program on temporary files.

mod files;
mod json;
mod packages;

use std::fs;
use std::process::{Command, Output};

use expect_test::Expect;
use tempfile::TempDir;

/// A temporary folder.
struct Folder(TempDir);

impl Folder {
    /// Each file begins with a line `//- PATH`.
    fn new(files: impl AsRef<[u8]>) -> Self {
        let (folder, mut text) = (TempDir::new().unwrap(), Vec::new());
        for line in files.as_ref().split_inclusive(|&byte| byte == b'\n').rev() {
            let Some(name) = line.trim_ascii().strip_prefix(b"//- ") else {
                text.insert(0, line);
                continue;
            };
            let path = folder.path().join(str::from_utf8(name).unwrap());
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text.split_off(0).concat()).unwrap();
        }
        Self(folder)
    }

    /// `cargo-ag` with these arguments, in the subfolder `from`.
    fn command(&self, from: &str, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-ag"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path().join(from));
        for variable in ["CLICOLOR_FORCE", "NO_COLOR", "RUSTFLAGS"] {
            command.env_remove(variable);
        }
        command
    }

    /// All that `command` prints, with stdout after `>`, and its status.
    fn transcript(&self, command: &mut Command) -> String {
        let Output { status, stdout, stderr } = command.output().unwrap();
        let stdout: String = str::from_utf8(&stdout).unwrap().lines().map(|it| format!("> {it}\n")).collect();
        let text = format!("{}{stdout}status {}\n", str::from_utf8(&stderr).unwrap(), status.code().unwrap());
        text.replace(self.0.path().canonicalize().unwrap().to_str().unwrap(), "$ROOT")
    }

    fn run(&self, from: &str, arguments: &str) -> String {
        self.transcript(&mut self.command(from, arguments))
    }

    #[track_caller]
    fn check(&self, arguments: &str, expected: Expect) {
        expected.assert_eq(&self.run("", arguments));
    }
}

/// The transcript of a success.
fn success(classes: usize) -> String {
    format!("> {classes} classes checked, no errors\nstatus 0\n")
}
