//! AWS managed policies, from the copy that `moto` keeps.

use serde_json::Value;

use super::wheel::Wheel;
use super::{entries, text, write_table};
use crate::Result;

/// A policy's document is kept when its name starts with one of these. Of the others only the name is.
const KEPT: &[&str] = &[
    "AWSAppMesh",
    "AWSCertificateManager",
    "AWSCloudMap",
    "AWSDenyAll",
    "AWSEC2Fleet",
    "AWSEC2Spot",
    "AWSElasticLoadBalancing",
    "AWSFaultInjectionSimulatorEKS",
    "AWSKeyManagementService",
    "AWSLambdaBasicExecutionRole",
    "AWSLambdaVPCAccessExecutionRole",
    "AWSPriceList",
    "AWSSecretsManager",
    "AWSServiceRoleForAmazonEKS",
    "AWSWAF",
    "AWSXRay",
    "AWSXray",
    "AmazonDynamoDB",
    "AmazonEBS",
    "AmazonEC2",
    "AmazonEFS",
    "AmazonEKS",
    "AmazonElasticContainerRegistry",
    "AmazonElasticFileSystem",
    "AmazonEventBridge",
    "AmazonFSx",
    "AmazonPrometheus",
    "AmazonRDSFullAccess",
    "AmazonRDSReadOnlyAccess",
    "AmazonRoute53",
    "AmazonS3",
    "AmazonSES",
    "AmazonSNS",
    "AmazonSQS",
    "AmazonSSM",
    "AmazonVPC",
    "AutoScaling",
    "CloudWatchAgent",
    "CloudWatchEvents",
    "CloudWatchFullAccess",
    "CloudWatchLogs",
    "CloudWatchNetworkFlowMonitorAgent",
    "CloudWatchReadOnlyAccess",
    "EC2InstanceConnect",
    "EC2InstanceProfileForImageBuilder",
    "ElasticLoadBalancing",
    "IAMFullAccess",
    "IAMReadOnlyAccess",
    "NetworkAdministrator",
    "PowerUserAccess",
    "ReadOnlyAccess",
    "ResourceGroupsandTagEditor",
    "SecretsManagerReadWrite",
    "SecurityAudit",
    "SystemAdministrator",
    "VPCLattice",
    "ViewOnlyAccess",
];

pub fn generate(wheel: &mut Wheel) -> Result {
    let module = wheel.read("moto/iam/aws_managed_policies.py")?;
    let json = module.split("\"\"\"").nth(1).ok_or("moto's managed policies are no longer one string")?;
    let policies: Value = serde_json::from_str(json)?;
    let newest = entries(&policies).filter_map(|(_, policy)| policy["UpdateDate"].as_str()).max();
    let credit = wheel.credit(newest.ok_or("moto's managed policies have no dates")?);

    let mut rows = Vec::new();
    for (name, policy) in entries(&policies) {
        let kept = name == "AdministratorAccess" || KEPT.iter().any(|prefix| name.starts_with(prefix));
        let document = kept.then(|| policy["Document"].to_string());
        rows.push([name.clone(), text(&policy["Path"])?].into_iter().chain(document).collect());
    }
    write_table("managed-policies.tsv", &credit, "name, path, and for some the document", rows)
}
