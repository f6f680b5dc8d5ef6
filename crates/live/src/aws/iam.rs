//! Roles with their policies, instance profiles and OIDC providers.

use std::collections::{BTreeMap, BTreeSet};

use futures::join;
use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::{Account, document, each, present, unless_missing};
use crate::format::{Gap, InstanceProfile, Read, Role};

const MISSING: &[&str] = &["NoSuchEntity"];

/// IAM alone percent-encodes its documents.
fn encoded_document(text: Option<&str>, action: &str) -> Result<Value, Gap> {
    document(text.map(|text| percent_decode_str(text).decode_utf8_lossy()).as_deref(), action)
}

impl Account<'_> {
    pub async fn role(&self, name: &str) -> Result<Option<Role>, Gap> {
        let action = "iam:GetRole";
        let reply = self.ask(action, self.iam.get_role().role_name(name).send()).await;
        let Some(reply) = unless_missing(reply, MISSING)? else { return Ok(None) };
        let role = present(reply.role, action)?;
        let (inline, attached) = join!(self.inline_policies(name), self.attached_policies(name));
        Ok(Some(Role {
            trust: encoded_document(role.assume_role_policy_document(), action)?,
            arn: role.arn,
            boundary: role.permissions_boundary.and_then(|boundary| boundary.permissions_boundary_arn),
            inline_policies: inline.into(),
            attached_policies: attached.into(),
        }))
    }

    async fn inline_policies(&self, role: &str) -> Result<BTreeMap<String, Read<Value>>, Gap> {
        let pages = self.iam.list_role_policies().role_name(role).into_paginator().items();
        let policy = async |name: &str| {
            let action = "iam:GetRolePolicy";
            let reply = self.ask(action, self.iam.get_role_policy().role_name(role).policy_name(name).send()).await?;
            encoded_document(Some(&reply.policy_document), action)
        };
        Ok(each(self.ask("iam:ListRolePolicies", pages.send().try_collect()).await?, policy).await)
    }

    async fn attached_policies(&self, role: &str) -> Result<BTreeSet<String>, Gap> {
        let pages = self.iam.list_attached_role_policies().role_name(role).into_paginator().items();
        let attached = self.ask("iam:ListAttachedRolePolicies", pages.send().try_collect()).await?;
        Ok(attached.into_iter().filter_map(|policy| policy.policy_arn).collect())
    }

    /// The document of its default version.
    pub async fn policy(&self, arn: &str) -> Result<Option<Value>, Gap> {
        let reply = self.ask("iam:GetPolicy", self.iam.get_policy().policy_arn(arn).send()).await;
        let Some(reply) = unless_missing(reply, MISSING)? else { return Ok(None) };
        let version = present(reply.policy.and_then(|policy| policy.default_version_id), "iam:GetPolicy")?;
        let action = "iam:GetPolicyVersion";
        let reply = self.ask(action, self.iam.get_policy_version().policy_arn(arn).version_id(version).send()).await?;
        encoded_document(reply.policy_version().and_then(|version| version.document()), action).map(Some)
    }

    pub async fn instance_profile(&self, name: &str) -> Result<Option<InstanceProfile>, Gap> {
        let action = "iam:GetInstanceProfile";
        let reply = self.ask(action, self.iam.get_instance_profile().instance_profile_name(name).send()).await;
        let Some(reply) = unless_missing(reply, MISSING)? else { return Ok(None) };
        let profile = present(reply.instance_profile, action)?;
        Ok(Some(InstanceProfile { arn: profile.arn, role: profile.roles.into_iter().next().map(|role| role.arn) }))
    }

    pub async fn service_linked_roles(&self) -> Result<BTreeSet<String>, Gap> {
        let path = "/aws-service-role/";
        let pages = self.iam.list_roles().path_prefix(path).into_paginator().items();
        let roles = self.ask("iam:ListRoles", pages.send().try_collect()).await?;
        Ok(roles.into_iter().filter(|role| role.path.starts_with(path)).map(|role| role.arn).collect())
    }

    /// Every provider by ARN, with the audiences of the one for this issuer.
    pub async fn oidc_providers(
        &self,
        issuer: Option<&str>,
    ) -> Result<BTreeMap<String, Read<Option<BTreeSet<String>>>>, Gap> {
        let listed =
            self.ask("iam:ListOpenIDConnectProviders", self.iam.list_open_id_connect_providers().send()).await?;
        let audiences = async |arn: &str| {
            if issuer.is_some_and(|issuer| !arn.ends_with(issuer.trim_start_matches("https://"))) {
                return Ok(None);
            }
            let call = self.iam.get_open_id_connect_provider().open_id_connect_provider_arn(arn);
            let provider = self.ask("iam:GetOpenIDConnectProvider", call.send()).await?;
            Ok(Some(provider.client_id_list.into_iter().flatten().collect()))
        };
        let arns = listed.open_id_connect_provider_list.into_iter().flatten().filter_map(|provider| provider.arn);
        Ok(each(arns, audiences).await)
    }
}
