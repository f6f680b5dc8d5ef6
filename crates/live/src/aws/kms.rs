//! Keys, with their aliases, policies and grants.

use std::collections::BTreeSet;

use aws_sdk_kms::Client;
use aws_sdk_kms::config::Region;
use aws_sdk_kms::types::{GrantListEntry, KeyManagerType};
use futures::join;
use serde_json::Value;

use super::{Account, document, present, unless_missing};
use crate::format::{Gap, Grant, Key};

impl Account<'_> {
    /// By id, alias, or the ARN of either.
    pub async fn key(&self, reference: &str) -> Result<Option<Key>, Gap> {
        // KMS does not know the keys of other regions, and would call them missing.
        let region = reference.split(':').nth(3).unwrap_or(&self.region).to_owned();
        let region =
            eksplain_aws::checked_region(&region).map_err(|_| Gap::new("kms:DescribeKey", "a malformed ARN"))?;
        let kms = Client::from_conf(self.kms.config().to_builder().region(Region::new(region)).build());

        let action = "kms:DescribeKey";
        let reply = self.ask(action, kms.describe_key().key_id(reference).send()).await;
        let Some(reply) = unless_missing(reply, &["NotFoundException"])? else { return Ok(None) };
        let key = present(reply.key_metadata, action)?;
        let arn = present(key.arn, action)?;
        let aws_managed = key.key_manager == Some(KeyManagerType::Aws);
        let (aliases, policy, grants) = if aws_managed {
            (Ok(BTreeSet::new()), Ok(Value::Null), Ok(BTreeSet::new()))
        } else {
            join!(self.aliases(&kms, &arn), self.key_policy(&kms, &arn), self.grants(&kms, &arn))
        };
        let (aliases, policy, grants) = (aliases.into(), policy.into(), grants.into());
        Ok(Some(Key { arn, enabled: key.enabled, aws_managed, aliases, policy, grants }))
    }

    async fn aliases(&self, kms: &Client, key: &str) -> Result<BTreeSet<String>, Gap> {
        let pages = kms.list_aliases().key_id(key).into_paginator().items();
        let aliases = self.ask("kms:ListAliases", pages.send().try_collect()).await?;
        Ok(aliases.into_iter().filter_map(|alias| alias.alias_name).collect())
    }

    async fn key_policy(&self, kms: &Client, key: &str) -> Result<Value, Gap> {
        let action = "kms:GetKeyPolicy";
        document(
            self.ask(action, kms.get_key_policy().key_id(key).policy_name("default").send()).await?.policy(),
            action,
        )
    }

    async fn grants(&self, kms: &Client, key: &str) -> Result<BTreeSet<Grant>, Gap> {
        let pages = kms.list_grants().key_id(key).into_paginator().items();
        Ok(self.ask("kms:ListGrants", pages.send().try_collect()).await?.into_iter().filter_map(grant).collect())
    }
}

/// EBS makes a grant for each attached volume. Those serve no launch, and would swell the file.
fn grant(entry: GrantListEntry) -> Option<Grant> {
    let contexts =
        entry.constraints.iter().flat_map(|limit| [&limit.encryption_context_subset, &limit.encryption_context_equals]);
    let names: Vec<_> = contexts.flatten().flat_map(|context| context.keys()).collect();
    if names.iter().any(|name| *name == "aws:ebs:id") {
        return None;
    }
    let operations = entry.operations().iter().map(|operation| operation.as_str().to_owned()).collect();
    Some(Grant { constrained: !names.is_empty(), operations, grantee: entry.grantee_principal? })
}
