//! The cost of starting the program at all, which every other figure includes.

use super::Bench;
use super::measure::measure;
use super::table::Table;
use crate::Result;

pub fn run(bench: &Bench) -> Result<Table> {
    let mut table = Table::default();
    table.row("`eksplain --version`", measure(bench.eksplain().arg("--version"), 100, &[0])?);
    Ok(table)
}
