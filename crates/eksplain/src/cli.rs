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

    // policy

    // token, exec, whoami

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

            // policy

            // token, exec, whoami

            // snapshot

            // rules, completions, manual
        }
    }
}
