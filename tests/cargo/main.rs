//! What a user sees from Cargo, in a package of their own: rustc's errors, and programs that run.

mod errors;
mod programs;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs};

/// A package outside the workspace. All of them share one target folder.
struct Package(PathBuf);

impl Package {
    /// In `files`, each file begins with a line `//- PATH`.
    fn new(name: &str, files: &str) -> Self {
        let (ag, package) =
            (Path::new(env!("CARGO_MANIFEST_DIR")), Self(Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)));
        if package.0.exists() {
            fs::remove_dir_all(&package.0).unwrap();
        }
        let (runtime, codegen) = (ag.join("ag-runtime"), ag.join("ag-codegen"));
        let manifest = format!(
            "package = {{ name = {name:?}, edition = \"2024\" }}\nworkspace = {{}}\nfeatures.extra = []\n\
             dependencies.ag-runtime.path = {runtime:?}\nbuild-dependencies.ag-codegen.path = {codegen:?}\n"
        );
        package.write("Cargo.toml", &manifest);
        package.write("Cargo.lock", &fs::read_to_string(ag.join("Cargo.lock")).unwrap());
        package.write("build.rs", "fn main() { ag_codegen::build(); }");
        for file in files.split("//- ").skip(1) {
            let (path, text) = file.split_once('\n').unwrap();
            package.write(path, text);
        }
        package
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.0.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn cargo(&self, arguments: &str) -> Output {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["--quiet", "--offline", "--color=never"]).args(arguments.split(' ')).current_dir(&self.0);
        cargo
            .env("CARGO_TARGET_DIR", self.0.with_file_name("target"))
            .env("RUST_BACKTRACE", "0")
            .output()
            .unwrap()
    }

    /// The standard output of a command that must succeed without a warning.
    #[track_caller]
    fn succeed(&self, arguments: &str) -> String {
        let Output { status, stdout, stderr } = self.cargo(arguments);
        assert!(status.success() && stderr.is_empty(), "{}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    /// The standard error of a command that must fail.
    #[track_caller]
    fn fail(&self, arguments: &str) -> String {
        let Output { status, stderr, .. } = self.cargo(arguments);
        assert!(!status.success(), "`cargo {arguments}` succeeded");
        String::from_utf8(stderr).unwrap()
    }
}
