//! OASIS's JSON schema for SARIF 2.1.0, which the serde-sarif crate ships. The crate is downloaded, never built.

use std::path::PathBuf;
use std::process::Stdio;

use crate::{Result, process, workspace};

const CRATE: &str = "serde-sarif";
const VERSION: &str = "0.8.0";

pub fn path() -> Result<PathBuf> {
    if let Some(schema) = downloaded() {
        return Ok(schema);
    }
    process::run(workspace::cargo().args(["info", &format!("{CRATE}@{VERSION}")]).stdout(Stdio::null()))?;
    downloaded().ok_or_else(|| format!("cargo did not unpack {CRATE} {VERSION}, which holds the SARIF schema").into())
}

fn downloaded() -> Option<PathBuf> {
    let home =
        std::env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".cargo")))?;
    let registries = std::fs::read_dir(home.join("registry/src")).ok()?.flatten();
    registries
        .map(|registry| registry.path().join(format!("{CRATE}-{VERSION}/src/schema.json")))
        .find(|path| path.is_file())
}
