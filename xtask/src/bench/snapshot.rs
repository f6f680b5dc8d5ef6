//! A capture of a cluster with many workload roles, from an AWS that is slow to answer.

use super::measure::measure;
use super::table::Table;
use super::{Bench, rig};
use crate::Result;

/// As many as `e2e/rig/slow_account.py` makes.
const WORKLOAD_ROLES: usize = 200;

pub fn run(bench: &Bench) -> Result<Table> {
    rig::serve("rig.slow_account", |variables| {
        let mut command = bench.eksplain();
        command.envs(variables.iter().cloned()).args(["snapshot", "--cluster", "demo", "-o", "demo.json"]);
        let measured = measure(&mut command, 3, &[0])?;
        let text = std::fs::read_to_string(bench.scratch.join("demo.json"))?;
        let snapshot: serde_json::Value = serde_json::from_str(&text)?;
        let roles = snapshot["roles"].as_object().map_or(0, serde_json::Map::len);
        if roles < WORKLOAD_ROLES || text.contains("\"unread\"") {
            return Err(format!("the capture is not whole: it has {roles} roles").into());
        }
        let mut table = Table::default();
        table.row(format!("`snapshot`, {roles} roles, 50 ms for each AWS call"), measured);
        table.row("`check` of that snapshot", measure(bench.eksplain().args(["check", "demo.json"]), 10, &[0, 1])?);
        Ok(table)
    })
}
