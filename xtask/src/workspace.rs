//! The repository and the binaries built from it.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Result, process};

pub fn root() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().unwrap_or(xtask)
}

pub fn cargo() -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.current_dir(root());
    command
}

/// Builds the binary `name`, passing `flags` to cargo, and returns its path.
pub fn build(name: &str, flags: &[&str]) -> Result<PathBuf> {
    // `--workspace` resolves features as the test run does, so that the two share compiled dependencies.
    let mut command = cargo();
    command.args(["build", "--workspace", "--message-format=json-render-diagnostics", "--bin", name]).args(flags);
    built_executable(&mut command, name)
}

/// Runs a cargo command that prints JSON messages, and returns where it put the binary `name`.
pub fn built_executable(command: &mut Command, name: &str) -> Result<PathBuf> {
    process::read(command)?
        .lines()
        .filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok())
        .filter(|message| message["target"]["name"] == name)
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .ok_or_else(|| format!("cargo did not build {name}").into())
}

/// The binary at `given`, or else a fresh build of `name`.
pub fn binary(given: Option<&Path>, name: &str, flags: &[&str]) -> Result<PathBuf> {
    match given {
        Some(path) => path.canonicalize().map_err(|error| format!("{}: {error}", path.display()).into()),
        None => build(name, flags),
    }
}
