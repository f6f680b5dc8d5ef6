//! Standing in for `aws` and `aws-iam-authenticator`: a call for a token is ours, and all else is the real program's.

use std::ffi::OsString;
use std::process::Command;

use clap::{CommandFactory, FromArgMatches};
use eksplain_aws::Environment;

use super::args::IGNORED_SWITCHES;
use super::{Args, Dialect};
use crate::commands::credentials::{SourceArgs, environment};
use crate::commands::exec::{hand_over, restore_shell_profile, shim};
use crate::outcome::{Exit, Failure, Outcome, print};

/// The release whose `get-token` ours is tested against. pulumi-eks wants at least 2.7.0 as the first word.
const AWS_CLI_VERSION: &str = "2.36.47";
/// Counts calls passed on, since what looks like the real program may be a wrapper that finds us again.
const DEPTH_VARIABLE: &str = "EKSPLAIN_FORWARD_DEPTH";
const MAX_DEPTH: u8 = 8;

pub enum Call {
    Token(Result<Box<Args>, clap::Error>),
    Version,
    Other,
}

/// `imposed` holds the flags that `eksplain exec` was given.
pub fn run(dialect: Dialect, words: &[OsString], imposed: Option<SourceArgs>) -> Outcome {
    let mut env = environment();
    match Call::read(dialect, words) {
        Call::Token(args) => {
            let mut args = *args.unwrap_or_else(|error| error.exit());
            if let Some(source) = imposed {
                impose(source, &mut args, &mut env);
            }
            super::answer(args, dialect, &env)
        }
        Call::Version => {
            let own = format!("eksplain/{}", env!("CARGO_PKG_VERSION"));
            print(&if dialect == Dialect::Aws { format!("aws-cli/{AWS_CLI_VERSION} {own}\n") } else { own + "\n" })?;
            Ok(Exit::Clean)
        }
        Call::Other => forward(dialect, words, &env),
    }
}

/// A chosen source replaces the kubeconfig's profile, whether that came as a flag or as a variable.
pub fn impose(mut source: SourceArgs, args: &mut Args, env: &mut Environment) {
    if source.choose_source() {
        source.imposed = true;
        restore_shell_profile(env);
    } else {
        source.profile = args.source.profile.take();
    }
    args.source = source;
}

impl Call {
    /// Both programs take their flags before, between and after the words of the command.
    pub fn read(dialect: Dialect, words: &[OsString]) -> Self {
        let (mut command, mut flags) = (Vec::new(), vec![OsString::from(dialect.program())]);
        let mut words = words.iter();
        while let Some(word) = words.next() {
            let text = word.to_string_lossy();
            if !text.starts_with('-') {
                command.push(text);
                continue;
            }
            flags.push(word.clone());
            if takes_next_word(&text) {
                flags.extend(words.next().cloned());
            }
        }
        let command: Vec<&str> = command.iter().map(AsRef::as_ref).collect();
        match (dialect, command.as_slice()) {
            (Dialect::Aws, ["eks", "get-token"]) | (Dialect::Authenticator | Dialect::Eksplain, ["token"]) => {
                // The AWS CLI takes any unique start of a flag's name.
                let parser = Args::command().infer_long_args(dialect == Dialect::Aws);
                Self::Token(parser.try_get_matches_from(flags).and_then(|it| Args::from_arg_matches(&it).map(Box::new)))
            }
            (Dialect::Aws, []) if flags.iter().any(|flag| flag == "--version") => Self::Version,
            (Dialect::Authenticator, ["version"]) => Self::Version,
            _ => Self::Other,
        }
    }
}

fn takes_next_word(flag: &str) -> bool {
    const SWITCHES: [&str; 6] = ["cache", "forward-session-name", "help", "no-cache", "token-only", "version"];
    match flag.strip_prefix("--") {
        Some(name) => !name.contains('=') && !SWITCHES.iter().chain(&IGNORED_SWITCHES).any(|it| it.starts_with(name)),
        None => flag.len() == 2 && flag != "-h",
    }
}

fn forward(dialect: Dialect, words: &[OsString], env: &Environment) -> Outcome {
    let name = dialect.program();
    let depth: u8 = env.get(DEPTH_VARIABLE).and_then(|depth| depth.parse().ok()).unwrap_or(0);
    let real = shim::on_path(name, env).find(|path| !shim::is_ours(path)).filter(|_| depth < MAX_DEPTH);
    let Some(real) = real else {
        let served = if dialect == Dialect::Aws { "eks get-token" } else { "token" };
        return Err(Failure::new(format_args!(
            "this `{name}` is eksplain, which answers only `{name} {served}`, and no other is on PATH; \
             install the real one for other commands"
        )));
    };
    hand_over(Command::new(real).args(words).env(DEPTH_VARIABLE, (depth + 1).to_string()))
}
