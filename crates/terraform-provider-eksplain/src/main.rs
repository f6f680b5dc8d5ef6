//! The Terraform provider, whose binary is also the exec plugin that it hands out.
//!
//! This program is internal to eksplain: its interface is the provider's schema.
#![allow(clippy::print_stderr, reason = "a binary reports its own failure")]

mod block;
mod check;
mod diagnostic;
mod exec;
mod handover;
mod plugin;
mod provider;
mod schema;
mod sign_in;
mod validate;

use std::error::Error;
use std::io::Write;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use eksplain_aws::{ApiVersion, Environment, exec_credential};

use crate::exec::Location;
use crate::provider::Provider;

const EXEC_INFO: &str = "KUBERNETES_EXEC_INFO";

/// The eksplain provider. Terraform starts it with no arguments; `terraform init` installs it.
#[derive(Parser)]
#[command(version)]
struct Cli {
    // The exec plugin inherits the variables that mark a Terraform plugin, so only the arguments can tell the mode.
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Print an ExecCredential. This is what the `command`, `args` and `env` of `eksplain_exec` run.
    Token {
        /// The cluster's name, or the id of a local cluster on an Outpost
        #[arg(long, visible_alias = "cluster-id", value_name = "NAME")]
        cluster_name: String,
    },
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let env: Environment = std::env::vars_os().collect();
    let outcome = match Cli::parse().command {
        Some(Command::Token { cluster_name }) => print_token(&cluster_name, env).await,
        None => serve(env).await,
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("terraform-provider-eksplain: {error}");
            ExitCode::from(2)
        }
    }
}

async fn serve(env: Environment) -> Result<(), Box<dyn Error>> {
    // A Kubernetes client would wait for ever on a server.
    if env.get(EXEC_INFO).is_some() {
        return Err("started as an exec plugin with no arguments; \
                    set `args` to those of eksplain_exec, followed by --cluster-name NAME"
            .into());
    }
    let location = Location::new(std::env::args_os().next().unwrap_or_default().as_ref(), std::env::current_dir()?)?;
    Ok(plugin::serve(Provider::new(env, location)).await?)
}

async fn print_token(cluster: &str, mut env: Environment) -> Result<(), Box<dyn Error>> {
    let block = handover::receive(&env)?;
    // A credential_process has no need of it.
    env.remove(handover::VARIABLE);
    let token = sign_in::session(&block, &env)?.token(cluster).await?;
    let (version, _) = ApiVersion::requested(env.get(EXEC_INFO));
    Ok(writeln!(std::io::stdout(), "{}", exec_credential(&token, version))?)
}
