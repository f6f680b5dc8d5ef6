//! Timing a command.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::{Result, process};

#[derive(Clone, Copy)]
pub struct Measurement {
    pub runs: usize,
    pub median: Duration,
    pub fastest: Duration,
    /// Peak resident memory, where GNU time is installed.
    pub peak_kib: Option<u64>,
}

/// Times `runs` runs of a command, after one that warms caches. Every run must end with one of `exit_codes`.
///
/// Output is discarded and input is empty, so name input files in the arguments.
pub fn measure(command: &mut Command, runs: usize, exit_codes: &[i32]) -> Result<Measurement> {
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
    let mut run_once = || -> Result<Duration> {
        let start = Instant::now();
        let output = command.output().map_err(|error| process::cannot_start(command, &error))?;
        let elapsed = start.elapsed();
        if !output.status.code().is_some_and(|code| exit_codes.contains(&code)) {
            let complaint = String::from_utf8_lossy(&output.stderr);
            return Err(format!("{command:?} ended with {}:\n{complaint}", output.status).into());
        }
        Ok(elapsed)
    };
    run_once()?;
    let mut times = (0..runs).map(|_| run_once()).collect::<Result<Vec<_>>>()?;
    times.sort();
    let (Some(&fastest), Some(&median)) = (times.first(), times.get(runs / 2)) else {
        return Err("a measurement needs at least one run".into());
    };
    Ok(Measurement { runs, median, fastest, peak_kib: peak_kib(command) })
}

/// Runs the command once more under GNU time, since the standard library does not report a child's memory.
fn peak_kib(command: &Command) -> Option<u64> {
    let report = tempfile::NamedTempFile::new().ok()?;
    let mut timed = Command::new("/usr/bin/time");
    timed.args(["--quiet", "--format=%M", "--output"]).arg(report.path());
    timed.arg(command.get_program()).args(command.get_args());
    timed.env_clear().envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    if let Some(folder) = command.get_current_dir() {
        timed.current_dir(folder);
    }
    timed.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status().ok()?;
    std::fs::read_to_string(report.path()).ok()?.trim().parse().ok()
}
