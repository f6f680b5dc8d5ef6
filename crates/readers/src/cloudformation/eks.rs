//! `AWS::EKS::*`.

use eksplain_model::{
    AccessEntry, AccessPolicy, AuthMode, Cluster, ClusterRef, FargateProfile, FargateSelector, Located, NodeGroup,
    NodeGroupKind, PodIdentity, switch,
};
use eksplain_source::Node;

use super::{Reader, Resource};
use crate::names::{auth_mode, cluster_named};
use crate::parts::{AddonSettings, Parts};
use crate::tree::{all_located, either, listed_pairs, located_or, pairs, text};

pub fn reader(kind: &str) -> Option<Reader> {
    Some(match kind {
        "AWS::EKS::Cluster" => cluster,
        "AWS::EKS::AccessEntry" => access_entry,
        "AWS::EKS::PodIdentityAssociation" => pod_identity,
        "AWS::EKS::Addon" => addon,
        "AWS::EKS::Nodegroup" => node_group,
        "AWS::EKS::FargateProfile" => fargate_profile,
        _ => return None,
    })
}

pub fn cluster_of(resource: &Resource<'_>, parts: &mut Parts<'_>) -> ClusterRef {
    ClusterRef::named(parts.required(&resource.meta, &resource.properties, "ClusterName").value)
}

pub fn cluster(resource: &Resource<'_>, parts: &mut Parts<'_>) {
    let meta = &resource.meta;
    let admits = resource.get("AccessConfig.BootstrapClusterCreatorAdminPermissions");
    let cluster = Cluster {
        role: Some(parts.required(meta, &resource.properties, "RoleArn")),
        auth_mode: auth_mode(resource.get("AccessConfig.AuthenticationMode"), AuthMode::ConfigMap, &meta.origin),
        admits_creator: if admits.is_null() { Some(true) } else { admits.flag() },
        auto_mode_node_role: text(resource.get("ComputeConfig.NodeRoleArn")),
        ipv6: switch::is(resource.get("KubernetesNetworkConfig.IpFamily"), "ipv6"),
        version: text(resource.get("Version")),
        ..cluster_named(meta.clone(), &resource.attribute("Ref"))
    };
    parts.stack.clusters.push(cluster.with_auto_mode(switch::turned_on(resource.get("ComputeConfig.Enabled"))));
}

fn access_entry(resource: &Resource<'_>, parts: &mut Parts<'_>) {
    let (meta, cluster) = (&resource.meta, cluster_of(resource, parts));
    let principal = parts.required(meta, &resource.properties, "PrincipalArn");
    for policy in resource.get("AccessPolicies").items() {
        let policy_arn = parts.required(meta, policy, "PolicyArn");
        let (meta, cluster, principal) = (meta.clone(), cluster.clone(), principal.value.clone());
        parts.stack.access_policies.push(AccessPolicy { meta, cluster, principal, policy_arn });
    }
    parts.stack.access_entries.push(AccessEntry {
        meta: meta.clone(),
        cluster,
        principal,
        kind: located_or(resource.get("Type"), "STANDARD", &meta.origin),
        groups: all_located(resource.get("KubernetesGroups")),
        username: Located::of(resource.get("Username")),
    });
}

fn pod_identity(resource: &Resource<'_>, parts: &mut Parts<'_>) {
    let cluster = cluster_of(resource, parts);
    let [namespace, service_account, role] =
        ["Namespace", "ServiceAccount", "RoleArn"].map(|key| parts.required(&resource.meta, &resource.properties, key));
    parts.stack.pod_identities.push(PodIdentity {
        meta: resource.meta.clone(),
        cluster,
        namespace,
        service_account,
        role,
        target_role: Located::of(resource.get("TargetRoleArn")),
        session_tags_disabled: switch::turned_on(resource.get("DisableSessionTags")),
    });
}

fn addon(resource: &Resource<'_>, parts: &mut Parts<'_>) {
    let (meta, cluster) = (&resource.meta, cluster_of(resource, parts));
    let association = |item| (parts.required(meta, item, "ServiceAccount"), parts.required(meta, item, "RoleArn"));
    let associations = resource.get("PodIdentityAssociations").items().iter().map(association).collect();
    let settings = AddonSettings {
        name: parts.required(meta, &resource.properties, "AddonName").value,
        version: resource.get("AddonVersion"),
        role: Located::of(resource.get("ServiceAccountRoleArn")),
        configuration: resource.get("ConfigurationValues"),
        namespace: resource.get("NamespaceConfig.Namespace"),
        associations,
    };
    parts.addon(meta, cluster, settings);
}

fn node_group(resource: &Resource<'_>, parts: &mut Parts<'_>) {
    let group = NodeGroup {
        meta: resource.meta.clone(),
        kind: NodeGroupKind::Managed,
        name: text(resource.get("NodegroupName")).unwrap_or_else(|| resource.id.into()),
        cluster: cluster_of(resource, parts),
        role: Some(parts.required(&resource.meta, &resource.properties, "NodeRole")),
        launch_template: Located::of(either(resource.get("LaunchTemplate.Id"), resource.get("LaunchTemplate.Name"))),
        service_linked_role: None,
    };
    parts.stack.node_groups.push(group);
}

pub fn fargate_profile(resource: &Resource<'_>, parts: &mut Parts<'_>) {
    let selector = |selector: &Node| {
        let labels = selector.get("Labels");
        let labels = if labels.is_map() { pairs(labels) } else { listed_pairs(labels, "Key", "Value") };
        Some(FargateSelector { namespace: text(selector.get("Namespace"))?, labels })
    };
    let profile = FargateProfile {
        meta: resource.meta.clone(),
        name: text(resource.get("FargateProfileName")).unwrap_or_else(|| resource.id.into()),
        cluster: cluster_of(resource, parts),
        role: Located::of(resource.get("PodExecutionRoleArn")),
        selectors: resource.get("Selectors").items().iter().filter_map(selector).collect(),
    };
    parts.stack.fargate_profiles.push(profile);
}
