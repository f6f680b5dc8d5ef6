//! How a command ends: its exit code, and the message when it could not run.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use eksplain_source::{Files, Span};

/// The exit codes of a command that ran. They are the same in every output format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// Clean, allowed or equal.
    Clean,
    /// Errors or warnings, denied, or different.
    Found,
    Undecided,
    /// The status of a command that was run for the user.
    #[cfg_attr(any(unix, not(feature = "signing")), expect(dead_code, reason = "on Unix the command takes our place"))]
    Passed(u8),
}

const COULD_NOT_RUN: u8 = 2;

/// Why a command could not run.
#[derive(Debug)]
pub enum Failure {
    Message {
        what: String,
        remedy: Option<String>,
    },
    /// Whoever read our output has stopped reading.
    ClosedPipe,
}

pub type Outcome = Result<Exit, Failure>;

impl Failure {
    pub fn new(what: impl Display) -> Self {
        Self::Message { what: what.to_string(), remedy: None }
    }

    pub fn with_remedy(what: impl Display, remedy: impl Display) -> Self {
        Self::Message { what: what.to_string(), remedy: Some(remedy.to_string()) }
    }

    /// A fault at a place in a file.
    pub fn at(files: &Files, span: Span, what: impl Display, remedy: impl Display) -> Self {
        let file = files.get(span.file);
        let position = file.position(span.start).map(|position| format!(":{}:{}", position.line, position.column));
        Self::with_remedy(format!("{}{}: {what}", file.path, position.unwrap_or_default()), remedy)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::BrokenPipe { Self::ClosedPipe } else { Self::new(error) }
    }
}

/// Writes a command's whole output. A closed pipe is no failure, so the exit code still tells the verdict.
pub fn print(text: &str) -> Result<(), Failure> {
    let mut out = anstream::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

pub fn conclude(outcome: Outcome) -> ExitCode {
    ExitCode::from(match outcome {
        Ok(Exit::Clean) | Err(Failure::ClosedPipe) => 0,
        Ok(Exit::Found) => 1,
        Ok(Exit::Undecided) => 3,
        Ok(Exit::Passed(status)) => status,
        Err(Failure::Message { what, remedy }) => {
            let help = remedy.map(|remedy| format!("help: {remedy}\n")).unwrap_or_default();
            // With stderr gone there is nowhere left to complain.
            let _ = write!(io::stderr(), "{}", eksplain_report::inert(&format!("error: {what}\n{help}")));
            COULD_NOT_RUN
        }
    })
}
