//! `aws:eks/*`.

use eksplain_model::{
    AccessEntry, AccessPolicy, AuthMode, Cluster, ClusterRef, FargateProfile, FargateSelector, NodeGroup,
    NodeGroupKind, PodIdentity, switch,
};
use eksplain_source::Node;

use super::Reader;
use super::program::{CLUSTER, Resource};
use crate::names::auth_mode;
use crate::parts::{AddonSettings, Parts};
use crate::tree::{all_located, either, located_or, pairs, text};

pub fn reader(kind: &str) -> Option<Reader> {
    Some(match kind {
        CLUSTER => cluster,
        "aws:eks/accessEntry:AccessEntry" => access_entry,
        "aws:eks/accessPolicyAssociation:AccessPolicyAssociation" => access_policy,
        "aws:eks/podIdentityAssociation:PodIdentityAssociation" => pod_identity,
        "aws:eks/addon:Addon" => addon,
        "aws:eks/nodeGroup:NodeGroup" => node_group,
        "aws:eks/fargateProfile:FargateProfile" => fargate_profile,
        _ => return None,
    })
}

fn cluster_of(resource: &Resource<'_>, parts: &mut Parts<'_>) -> ClusterRef {
    ClusterRef::named(resource.required("clusterName", parts).value)
}

fn cluster(resource: &Resource<'_>, parts: &mut Parts<'_>) {
    let (access, deployed) = (resource.get("accessConfig"), resource.recorded.outputs.get("accessConfig"));
    let mode = either(access.get("authenticationMode"), deployed.get("authenticationMode"));
    // The flag counts at creation only, and an accessConfig without it sends false.
    let admits = either(
        deployed.get("bootstrapClusterCreatorAdminPermissions"),
        access.get("bootstrapClusterCreatorAdminPermissions"),
    );
    let cluster = Cluster {
        role: resource.located("roleArn"),
        auth_mode: auth_mode(mode, AuthMode::ConfigMap, &resource.meta.origin),
        admits_creator: if admits.is_null() { Some(access.is_null()) } else { admits.flag() },
        auto_mode_node_role: text(resource.get("computeConfig.nodeRoleArn")),
        ipv6: switch::is(resource.get("kubernetesNetworkConfig.ipFamily"), "ipv6"),
        version: text(resource.get("version")),
        ..resource.names().cluster()
    };
    parts.stack.clusters.push(cluster.with_auto_mode(switch::turned_on(resource.get("computeConfig.enabled"))));
}

fn access_entry(resource: &Resource<'_>, parts: &mut Parts<'_>) {
    let entry = AccessEntry {
        meta: resource.meta.clone(),
        cluster: cluster_of(resource, parts),
        principal: resource.required("principalArn", parts),
        kind: located_or(resource.get("type"), "STANDARD", &resource.meta.origin),
        groups: all_located(resource.get("kubernetesGroups")),
        username: resource.located("userName"),
    };
    parts.stack.access_entries.push(entry);
}

fn access_policy(resource: &Resource<'_>, parts: &mut Parts<'_>) {
    let (meta, cluster) = (resource.meta.clone(), cluster_of(resource, parts));
    let [principal, policy_arn] = ["principalArn", "policyArn"].map(|key| resource.required(key, parts));
    parts.stack.access_policies.push(AccessPolicy { meta, cluster, principal: principal.value, policy_arn });
}

fn pod_identity(resource: &Resource<'_>, parts: &mut Parts<'_>) {
    let association = PodIdentity {
        meta: resource.meta.clone(),
        cluster: cluster_of(resource, parts),
        namespace: resource.required("namespace", parts),
        service_account: resource.required("serviceAccount", parts),
        role: resource.required("roleArn", parts),
        target_role: resource.located("targetRoleArn"),
        session_tags_disabled: switch::turned_on(resource.get("disableSessionTags")),
    };
    parts.stack.pod_identities.push(association);
}

fn addon(resource: &Resource<'_>, parts: &mut Parts<'_>) {
    let (meta, cluster) = (&resource.meta, cluster_of(resource, parts));
    let association = |item| (parts.required(meta, item, "serviceAccount"), parts.required(meta, item, "roleArn"));
    let settings = AddonSettings {
        associations: resource.get("podIdentityAssociations").items().iter().map(association).collect(),
        name: resource.required("addonName", parts).value,
        version: either(resource.get("addonVersion"), resource.recorded.outputs.get("addonVersion")),
        role: resource.located("serviceAccountRoleArn"),
        configuration: resource.get("configurationValues"),
        namespace: resource.get("namespaceConfig.namespace"),
    };
    parts.addon(meta, cluster, settings);
}

fn node_group(resource: &Resource<'_>, parts: &mut Parts<'_>) {
    let group = NodeGroup {
        meta: resource.meta.clone(),
        kind: NodeGroupKind::Managed,
        name: text(resource.get("nodeGroupName")).unwrap_or_else(|| resource.name().into()),
        cluster: cluster_of(resource, parts),
        role: Some(resource.required("nodeRoleArn", parts)),
        launch_template: resource.located("launchTemplate.id").or_else(|| resource.located("launchTemplate.name")),
        service_linked_role: None,
    };
    parts.stack.node_groups.push(group);
}

fn fargate_profile(resource: &Resource<'_>, parts: &mut Parts<'_>) {
    let selector = |item: &Node| {
        Some(FargateSelector { namespace: text(item.get("namespace"))?, labels: pairs(item.get("labels")) })
    };
    let profile = FargateProfile {
        meta: resource.meta.clone(),
        name: text(resource.get("fargateProfileName")).unwrap_or_else(|| resource.name().into()),
        cluster: cluster_of(resource, parts),
        role: resource.located("podExecutionRoleArn"),
        selectors: resource.get("selectors").items().iter().filter_map(selector).collect(),
    };
    parts.stack.fargate_profiles.push(profile);
}
