//! Running other programs.

use std::ffi::OsStr;
use std::io::ErrorKind;
use std::process::{Command, Stdio};

use crate::Result;

/// Runs a command on our own terminal, and fails unless it succeeds.
pub fn run(command: &mut Command) -> Result {
    let status = command.status().map_err(|error| cannot_start(command, &error))?;
    if status.success() { Ok(()) } else { Err(format!("{} failed ({status})", command.get_program().display()).into()) }
}

/// Runs a command and returns what it printed.
pub fn read(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output().map_err(|error| cannot_start(command, &error))?;
    if !output.status.success() {
        return Err(format!("{} failed ({})", command.get_program().display(), output.status).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

pub fn is_installed(program: &str) -> bool {
    Command::new(program).arg("--version").output().is_ok()
}

/// A command that runs in a network namespace of its own, where it can reach nothing but itself.
///
/// AWS clients and Terraform dial real hosts and instance metadata by default, some despite their settings.
pub fn offline(program: impl AsRef<OsStr>) -> Result<Command> {
    // The first form needs root; the second needs unprivileged user namespaces.
    for flags in [&["--net"][..], &["--net", "--user", "--map-root-user"]] {
        if Command::new("unshare").args(flags).arg("true").output().is_ok_and(|output| output.status.success()) {
            let mut command = Command::new("unshare");
            command.args(flags).arg(program);
            return Ok(command);
        }
    }
    Err("cannot make a network namespace: this task needs Linux, `unshare`, and either root or user namespaces".into())
}

pub fn cannot_start(command: &Command, error: &std::io::Error) -> String {
    let program = command.get_program().display();
    match error.kind() {
        ErrorKind::NotFound => format!("{program} was not found"),
        _ => format!("cannot start {program}: {error}"),
    }
}
