//! Linters for what is not Rust: Python, shell and workflows.

use std::path::Path;
use std::process::Command;

use crate::tools::PYTHON;
use crate::{Result, process, workspace};

#[derive(clap::Args)]
pub struct Args {
    /// Format the Python and apply ruff's safe fixes first
    #[arg(long)]
    fix: bool,
}

pub fn run(args: &Args) -> Result {
    PYTHON.install()?;
    let listing = process::read(Command::new("git").current_dir(workspace::root()).args([
        "ls-files",
        "-z",
        "-co",
        "--exclude-standard",
    ]))?;
    let files_where = |wanted: fn(&str) -> bool| -> Vec<&str> {
        listing.split('\0').filter(|file| workspace::root().join(file).is_file() && wanted(file)).collect()
    };
    let python = files_where(|file| file.ends_with(".py"));
    let shell = files_where(is_shell);
    let workflows = files_where(|file| file.starts_with(".github/workflows/"));

    let settings = "--config=e2e/pyproject.toml";
    let shellcheck = format!("-shellcheck={}", PYTHON.program("shellcheck").display());
    let linters: [(&str, &[&str], &[&str]); 5] = [
        ("ruff", if args.fix { &["format", settings] } else { &["format", settings, "--diff"] }, &python),
        ("ruff", &["check", settings, if args.fix { "--fix" } else { "--no-fix" }], &python),
        ("mypy", &["--config-file=e2e/pyproject.toml"], &python),
        ("shellcheck", &[], &shell),
        ("actionlint", &[&shellcheck], &workflows),
    ];
    let failures: Vec<String> = linters
        .into_iter()
        .filter(|(_, _, files)| !files.is_empty())
        .filter_map(|(linter, flags, files)| {
            process::run(Command::new(PYTHON.program(linter)).current_dir(workspace::root()).args(flags).args(files))
                .err()
        })
        .map(|error| error.to_string())
        .collect();
    if failures.is_empty() { Ok(()) } else { Err(failures.join("; ").into()) }
}

fn is_shell(file: &str) -> bool {
    if let Some(extension) = Path::new(file).extension() {
        return extension == "sh";
    }
    let text = std::fs::read_to_string(workspace::root().join(file)).unwrap_or_default();
    text.lines().next().is_some_and(|line| line.starts_with("#!") && line.ends_with("sh"))
}
