//! Decisions a second of the IAM engine, on one thread, with the policies parsed once.

use super::Bench;
use super::measure::measure;
use super::table::Table;
use crate::{Result, workspace};

const DECISIONS: u32 = 1_000_000;

pub fn run(bench: &Bench) -> Result<Table> {
    let cases = bench.iam_cases.clone().unwrap_or(workspace::root().join("crates/iam/tests/cases/edge-cases.jsonl"));
    let name = cases.file_name().unwrap_or_default().display().to_string();
    let mut command = bench.command(&workspace::build_example("eksplain-iam", "decisions")?);
    let measured = measure(command.arg(&cases).arg(DECISIONS.to_string()), 7, &[0])?;

    let mut table = Table::default();
    table.row(format!("A million decisions over `{name}`, reading it included"), measured);
    let millions = f64::from(DECISIONS) / measured.median.as_secs_f64() / 1e6;
    table.notes.push(format!("That is {millions:.2} million decisions a second."));
    Ok(table)
}
