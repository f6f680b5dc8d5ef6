//! `check` on one Terraform root, beside the linters that teams already run there.

use std::process::Command;

use super::Bench;
use super::measure::measure;
use super::table::Table;
use crate::tools::LINTERS;
use crate::{Result, workspace};

pub fn run(bench: &Bench) -> Result<Table> {
    let stack = bench.stack.clone().unwrap_or(workspace::root().join("examples/outdated-policy"));
    let time = |mut command: Command, words: &str, runs, exit_codes: &[i32]| {
        measure(command.current_dir(&stack).args(words.split(' ')), runs, exit_codes)
    };
    let trivy = "config --quiet --skip-check-update --skip-version-check --disable-telemetry .";
    let trivy = time(bench.command(&LINTERS.program("trivy")), trivy, 7, &[0])?;
    let tflint = time(bench.command(&LINTERS.program("tflint")), "--call-module-type=all", 15, &[0, 2])?;
    let ours = time(bench.eksplain(), "check", 100, &[0, 1])?;

    let mut table = Table::default();
    table.row("`trivy config`", trivy);
    table.row("`tflint`", tflint);
    table.row("`eksplain check`", ours);
    let [of_trivy, of_tflint] = [trivy, tflint].map(|peer| peer.median.div_duration_f64(ours.median));
    table
        .notes
        .push(format!("eksplain has {of_trivy:.0} times the speed of trivy, and {of_tflint:.0} times that of tflint."));
    Ok(table)
}
