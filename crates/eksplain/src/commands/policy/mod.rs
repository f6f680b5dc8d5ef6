//! `eksplain policy`: what a controller needs, its least policy, and how two policies differ.

mod diff;
mod generate;
mod needs;
mod release;

use crate::outcome::Outcome;

/// Lists what a controller calls, generates its policy, or compares two policies
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Needs(needs::Args),
    Generate(Box<generate::Args>),
    Diff(Box<diff::Args>),
}

pub fn run(args: &Args) -> Outcome {
    match &args.command {
        Command::Needs(args) => needs::run(args),
        Command::Generate(args) => generate::run(args),
        Command::Diff(args) => diff::run(args),
    }
}
