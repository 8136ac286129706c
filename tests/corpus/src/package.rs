//! A generated package outside the workspace. All of them share one target folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Result;

pub struct Package(PathBuf);

impl Package {
    /// It has no crate yet.
    pub fn new(name: &str) -> Result<Self> {
        let ag = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize()?;
        let package = Self(ag.join("target/corpus").join(name));
        if package.0.exists() {
            fs::remove_dir_all(&package.0)?;
        }
        let (runtime, codegen) = (ag.join("ag-runtime"), ag.join("ag-codegen"));
        let manifest = format!(
            "package = {{ name = {name:?}, edition = \"2024\" }}\nworkspace = {{}}\n\
             dependencies.ag-runtime.path = {runtime:?}\nbuild-dependencies.ag-codegen.path = {codegen:?}\n"
        );
        package.write("Cargo.toml", &manifest)?;
        package.write("Cargo.lock", &fs::read_to_string(ag.join("Cargo.lock"))?)?;
        package.write("build.rs", "fn main() { ag_codegen::build(); }\n")?;
        Ok(package)
    }

    pub fn write(&self, path: &str, text: &str) -> Result {
        let path = self.0.join(path);
        fs::create_dir_all(path.parent().expect("the file is in the package"))?;
        Ok(fs::write(path, text)?)
    }

    pub fn cargo(&self, arguments: &str) -> Result {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(arguments.split(' ')).env("CARGO_TERM_QUIET", "true").current_dir(&self.0);
        succeed(cargo.env("CARGO_TARGET_DIR", self.0.with_file_name("target")))
    }
}

pub fn succeed(command: &mut Command) -> Result {
    if command.status()?.success() { Ok(()) } else { Err(format!("failed: {command:?}").into()) }
}
