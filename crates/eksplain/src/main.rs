//! The command line: arguments, files and the environment. All else lives in the libraries.

mod cli;
mod commands;
mod outcome;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    outcome::conclude(cli::Cli::parse().command.run())
}
