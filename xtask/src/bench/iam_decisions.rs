//! Decisions a second of the IAM engine, on one thread, with the policies parsed once, beside iam-rs.

use super::Bench;
use super::measure::measure;
use super::table::Table;
use crate::{Result, workspace};

pub fn run(bench: &Bench) -> Result<Table> {
    let cases = bench.iam_cases.clone().unwrap_or(workspace::root().join("crates/iam/tests/cases/edge-cases.jsonl"));
    let mut table = Table::default();
    let mut rate = |engine: &str, example: &str, decisions: u32| -> Result<f64> {
        let mut command = bench.command(&workspace::build_example("eksplain-iam", example)?);
        let measured = measure(command.arg(&cases).arg(decisions.to_string()), 7, &[0])?;
        table.row(format!("{engine}, {decisions} decisions"), measured);
        Ok(f64::from(decisions) / measured.median.as_secs_f64())
    };
    let (ours, peer) = (rate("eksplain", "decisions", 2_000_000)?, rate("iam-rs", "peer_decisions", 100_000));
    table.notes.push(match peer {
        Ok(peer) => {
            format!("eksplain makes {ours:.0} decisions a second, {:.0} times the {peer:.0} of iam-rs.", ours / peer)
        }
        Err(error) => format!("eksplain makes {ours:.0} decisions a second. iam-rs cannot take these cases: {error}"),
    });
    Ok(table)
}
