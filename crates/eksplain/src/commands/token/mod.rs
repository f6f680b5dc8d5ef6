//! `eksplain token`, which also answers to the names `aws` and `aws-iam-authenticator`.

mod args;
mod inspect;
mod output;
mod request;
pub mod stand_in;

use std::ffi::OsString;
use std::path::Path;

use clap::Parser;
use eksplain_aws::Environment;

pub use self::args::Args;
use self::args::Format;
pub use self::request::{Dialect, Request};
use super::credentials::{block_on, environment};
use crate::outcome::{Exit, Outcome, print};

/// Runs a call for a token, if this is one, before the other commands' arguments are even set up.
pub fn run_early() -> Option<Outcome> {
    let words: Vec<OsString> = std::env::args_os().collect();
    let (program, rest) = words.split_first()?;
    match Dialect::of_program(Path::new(program)) {
        Some(Dialect::Eksplain) | None => {
            rest.first().filter(|command| *command == "token")?;
            let name = OsString::from("eksplain token");
            Some(run(Args::parse_from([&name].into_iter().chain(rest.iter().skip(1)))))
        }
        Some(dialect) => Some(stand_in::run(dialect, rest, None)),
    }
}

pub fn run(args: Args) -> Outcome {
    match &args.inspect {
        Some(input) => inspect::run(input, args.output),
        None => answer(args, Dialect::Eksplain, &environment()),
    }
}

fn answer(args: Args, dialect: Dialect, env: &Environment) -> Outcome {
    let request = Request::new(args, dialect, env)?;
    let text = if request.args.format == Format::CredentialProcess {
        format!("{}\n", block_on(request.keys(env))??.to_process_json().expose())
    } else {
        output::render(&block_on(request.token(env))??, &request, env)?
    };
    print(&text)?;
    Ok(Exit::Clean)
}
