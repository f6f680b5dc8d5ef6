//! The end-to-end tests in `e2e/`.

use std::path::PathBuf;

use crate::tools::{self, AWS_CLI, AWS_PROVIDER, KUBERNETES, OLD_TERRAFORM, PYTHON, TERRAFORM, Toolset};
use crate::{Result, process, workspace};

#[derive(clap::Args)]
pub struct Args {
    /// Test this `eksplain` instead of a fresh debug build
    #[arg(long, value_name = "PATH", env = "EKSPLAIN_BIN")]
    binary: Option<PathBuf>,
    /// Test this provider instead of a fresh debug build
    #[arg(long, value_name = "PATH", env = "EKSPLAIN_PROVIDER_BIN")]
    provider: Option<PathBuf>,
    /// Run the slow tests instead: they take 20 minutes and install the aws provider (1.3 GB)
    #[arg(long)]
    slow: bool,
    /// Passed to pytest, which runs in the repository's root
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    pytest_args: Vec<String>,
}

pub fn run(args: &Args) -> Result {
    [PYTHON, KUBERNETES, AWS_CLI, TERRAFORM, OLD_TERRAFORM].iter().try_for_each(Toolset::install)?;
    if args.slow {
        AWS_PROVIDER.install()?;
    }
    let binary = workspace::binary(args.binary.as_deref(), "eksplain", &[])?;
    let provider = workspace::binary(args.provider.as_deref(), "terraform-provider-eksplain", &[])?;
    process::run(
        process::offline(PYTHON.program("python"))?
            .current_dir(workspace::root())
            .args(["-B", "-m", "pytest", "--config-file=e2e/pyproject.toml", "--rootdir=.", "-m"])
            .arg(if args.slow { "slow" } else { "not slow" })
            .args(&args.pytest_args)
            .env("EKSPLAIN_TOOLS", tools::folder())
            .env("EKSPLAIN_BIN", binary)
            .env("EKSPLAIN_PROVIDER_BIN", provider),
    )
    .map_err(|_| "the end-to-end tests failed".into())
}
