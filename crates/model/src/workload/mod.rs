//! What runs in the clusters, worked out from releases, add-ons, manifests and flags.

use eksplain_iam::Text;

use crate::{ClusterRef, Given, Located, Meta, Stack};

/// Pods that share a service account: a known controller, or anything else that is bound to a role.
#[derive(Clone, Debug)]
pub struct Workload {
    /// Of the release, add-on or object.
    pub meta: Meta,
    /// For people: `Karpenter 1.1.1`, `service account apps/billing`.
    pub title: String,
    pub cluster: ClusterRef,
    /// Absent for a controller that only a flag names.
    pub service_account: Option<ServiceAccount>,
    /// The pods' labels, as far as they are known.
    pub labels: Vec<(Text, Text)>,
    pub binding: Binding,
    /// Set for a controller of the catalogue.
    pub installed: Option<Installed>,
}

#[derive(Clone, Debug)]
pub struct ServiceAccount {
    pub namespace: Located,
    pub name: Located,
    /// The annotation `eks.amazonaws.com/role-arn`, or an add-on's role. A hole when annotations are out of view.
    pub irsa_role: Option<Located>,
    /// The annotation `eks.amazonaws.com/audience`.
    pub audience: Option<Located>,
    /// Whether the stack creates it, so that an annotation that is not seen is not there.
    pub created: bool,
}

/// How the pods get their AWS credentials. Pod Identity wins over an annotation.
#[derive(Clone, Debug)]
pub enum Binding {
    /// An index in `Stack::pod_identities`.
    PodIdentity(usize),
    Irsa(Located),
    /// The ARN of the role that `--controller` names.
    Given(Text),
    /// `--controller` names no role and none was found: the policies in view count as one role's.
    PoliciesInView,
    /// Keys, or a role by other means, in the pods' own settings.
    OwnCredentials,
    /// Nothing is in view, so the pods fall back on their node's role.
    None,
}

/// A controller of the catalogue, with its version and settings.
#[derive(Clone, Debug)]
pub struct Installed {
    /// Its name in the catalogue: `karpenter`, `ebs-csi`.
    pub name: String,
    pub version: semver::Version,
}

/// Finds every workload of the stack.
pub fn workloads(_stack: &Stack, _given: &Given) -> Vec<Workload> {
    Vec::new()
}
