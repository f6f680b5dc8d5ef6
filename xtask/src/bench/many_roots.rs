//! `check --recursive` on a repository whose roots share one module.

use std::fs;

use super::Bench;
use super::measure::measure;
use super::table::Table;
use crate::{Result, workspace};

const ROOTS: usize = 200;
/// Files of unrelated resources in the shared module, which bring it to the size of the public EKS module.
const FILLER_FILES: usize = 40;
const RESOURCES_A_FILE: usize = 25;

pub fn run(bench: &Bench) -> Result<Table> {
    let stack = workspace::root().join("e2e/stacks/broken");
    let module = bench.scratch.join("modules/platform");
    fs::create_dir_all(bench.scratch.join(".git"))?;
    fs::create_dir_all(&module)?;
    for file in ["cluster.tf", "karpenter.tf"] {
        fs::copy(stack.join(file), module.join(file))?;
    }
    for file in 0..FILLER_FILES {
        let rules: String =
            (0..RESOURCES_A_FILE).map(|rule| security_group_rule(file * RESOURCES_A_FILE + rule)).collect();
        fs::write(module.join(format!("network_{file}.tf")), rules)?;
    }
    let manifests = fs::read_to_string(stack.join("nodepool.yaml"))?;
    for number in 0..ROOTS {
        let root = bench.scratch.join(format!("clusters/{number}"));
        fs::create_dir_all(&root)?;
        fs::write(root.join("main.tf"), root_module(number))?;
        fs::write(root.join("nodepool.yaml"), manifests.replace("shop-", &format!("cluster-{number}-")))?;
    }

    let mut command = bench.eksplain();
    command.args(["check", "--recursive", "--format", "json"]);
    let report: serde_json::Value = serde_json::from_slice(&command.output()?.stdout)?;
    let findings = report["findings"].as_array().into_iter().flatten();
    let broken: std::collections::HashSet<_> = findings
        .filter(|finding| finding["severity"] == "error")
        .filter_map(|finding| finding["root"].as_str())
        .collect();
    if broken.len() != ROOTS {
        return Err(format!("the fault was found in {} of {ROOTS} roots", broken.len()).into());
    }
    let mut table = Table::default();
    table.row(format!("{ROOTS} roots, each with a fault"), measure(&mut command, 5, &[1])?);
    table.notes.push(format!("The roots share a module of {} resources.", FILLER_FILES * RESOURCES_A_FILE));
    Ok(table)
}

fn root_module(number: usize) -> String {
    format!(
        r#"provider "aws" {{
  region = "eu-west-1"
}}

module "platform" {{
  source = "../../modules/platform"
  name   = "cluster-{number}"
}}
"#
    )
}

fn security_group_rule(number: usize) -> String {
    format!(
        r#"resource "aws_security_group_rule" "rule_{number}" {{
  for_each          = {{ for zone in ["a", "b", "c"] : zone => cidrsubnet("10.0.0.0/16", 8, length(zone)) }}
  type              = "ingress"
  description       = "${{var.name}} port {number} from ${{each.key}}"
  from_port         = {number}
  to_port           = {number}
  protocol          = "tcp"
  cidr_blocks       = [each.value]
  security_group_id = aws_eks_cluster.this.vpc_config[0].cluster_security_group_id
}}

"#
    )
}
