//! Running a program that prints secrets.

use std::io;
use std::process::Stdio;
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::process::Command;
use zeroize::Zeroizing;

use crate::{Environment, Error, ErrorKind, Secret};

/// The Go SDK's limit for a `credential_process`, which may be waiting for a person.
const TIMEOUT: Duration = Duration::from_secs(60);
const MAX_MEBIBYTES: u64 = 16;
/// Counts nested calls, since a `credential_process` may be eksplain, reading the very same profile.
const DEPTH_VARIABLE: &str = "EKSPLAIN_PROCESS_DEPTH";
const MAX_DEPTH: u8 = 4;

/// What a program prints, or `None` if there is no such program. Its prompts and complaints go straight to the user.
pub(crate) async fn output(mut command: Command, env: &Environment) -> Result<Option<Secret>, Error> {
    let program = command.as_std().get_program().to_string_lossy().into_owned();
    let failure = |kind, what: &dyn std::fmt::Display| {
        Error::new(kind, format_args!("`{program}` {what}"), "run the command by hand to see why")
    };
    let depth: u8 = env.get(DEPTH_VARIABLE).and_then(|depth| depth.parse().ok()).unwrap_or(0);
    if depth >= MAX_DEPTH {
        return Err(Error::invalid("the command ends up running itself", "give it a source other than this profile"));
    }
    command.env_clear().envs(env.iter()).env(DEPTH_VARIABLE, (depth + 1).to_string());
    let mut child = match command.stdout(Stdio::piped()).kill_on_drop(true).spawn() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        other => other.map_err(|error| failure(ErrorKind::Unavailable, &format_args!("did not start: {error}")))?,
    };
    let limit = MAX_MEBIBYTES << 20;
    let mut bytes = Zeroizing::new(Vec::new());
    let finished = async {
        if let Some(stdout) = child.stdout.take()
            && stdout.take(limit + 1).read_to_end(&mut bytes).await? as u64 > limit
        {
            return Err(io::Error::other(format!("it printed more than {MAX_MEBIBYTES} MiB")));
        }
        child.wait().await
    };
    match tokio::time::timeout(TIMEOUT, finished).await {
        Ok(Ok(status)) if status.success() => Ok(Some(Secret::new(String::from_utf8_lossy(&bytes)))),
        Ok(Ok(status)) => Err(failure(ErrorKind::Refused, &format_args!("failed ({status})"))),
        Ok(Err(error)) => Err(failure(ErrorKind::Unavailable, &format_args!("failed: {error}"))),
        Err(_) => Err(failure(ErrorKind::Unavailable, &format_args!("did not finish in {} s", TIMEOUT.as_secs()))),
    }
}
