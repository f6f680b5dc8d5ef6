//! The commands, from which help, completions and the man page derive.

use clap::{Parser, Subcommand};

use crate::outcome::Outcome;

/// Finds the identity and permission faults of EKS stacks before apply, explains them afterwards, and signs EKS tokens.
#[derive(Parser)]
#[command(name = "eksplain", version, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

// Each command's help is the doc comment of its `Args`.
#[derive(Subcommand)]
pub enum Command {
    // check

    // why

    // can

    // simulate
    Simulate(crate::commands::simulate::Args),

    // policy

    #[cfg(feature = "signing")]
    Token(Box<crate::commands::token::Args>),
    #[cfg(feature = "signing")]
    Exec(crate::commands::exec::Args),
    #[cfg(feature = "signing")]
    Whoami(crate::commands::whoami::Args),

    // snapshot

    // rules, completions, manual
}

impl Command {
    pub fn run(self) -> Outcome {
        match self {
            // check

            // why

            // can

            // simulate
            Self::Simulate(args) => crate::commands::simulate::run(&args),

            // policy

            #[cfg(feature = "signing")]
            Self::Token(args) => crate::commands::token::run(*args),
            #[cfg(feature = "signing")]
            Self::Exec(args) => crate::commands::exec::run(args),
            #[cfg(feature = "signing")]
            Self::Whoami(args) => crate::commands::whoami::run(args),

            // snapshot

            // rules, completions, manual
        }
    }
}
