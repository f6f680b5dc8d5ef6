//! The SCPs and RCPs that bind an account.

use std::collections::BTreeMap;

use aws_sdk_organizations::types::{ParentType, PolicyType};
use futures::join;
use serde_json::Value;

use super::{Account, document, each, present, unless_missing};
use crate::format::{Gap, Organization, Read};

/// An account, five units and the root.
const MOST_LEVELS: usize = 7;

impl Account<'_> {
    /// `reader` is the management account or a delegated administrator, or else this account itself.
    pub async fn organization(&self, reader: &Account<'_>) -> Result<Organization, Gap> {
        let reply = self.ask("organizations:DescribeOrganization", self.organizations.describe_organization().send());
        // A failure here shows nothing, and the reader may still be let in.
        let is_spared = unless_missing(reply.await, &["AWSOrganizationsNotInUseException"]).is_ok_and(|reply| {
            reply.is_none_or(|reply| reply.organization.and_then(|it| it.master_account_id).as_ref() == Some(&self.id))
        });
        let levels = if is_spared { Vec::new() } else { reader.levels(&self.id).await? };
        let (scps, rcps) = join!(
            each(levels.clone(), async |target| reader.policies_of(target, PolicyType::ServiceControlPolicy).await),
            each(levels, async |target| reader.policies_of(target, PolicyType::ResourceControlPolicy).await),
        );
        Ok(Organization { scps, rcps })
    }

    async fn levels(&self, account: &str) -> Result<Vec<String>, Gap> {
        let action = "organizations:ListParents";
        let mut levels = vec![account.to_owned()];
        while levels.len() < MOST_LEVELS {
            let pages = self.organizations.list_parents().set_child_id(levels.last().cloned()).into_paginator();
            let pages = self.ask(action, pages.send().try_collect()).await?;
            let parent = present(pages.into_iter().filter_map(|page| page.parents).flatten().next(), action)?;
            levels.push(present(parent.id, action)?);
            if parent.r#type == Some(ParentType::Root) {
                return Ok(levels);
            }
        }
        Err(Gap::new(action, "no root above the account"))
    }

    async fn policies_of(&self, target: &str, kind: PolicyType) -> Result<BTreeMap<String, Read<Value>>, Gap> {
        let pages = self.organizations.list_policies_for_target().target_id(target).filter(kind).into_paginator();
        let pages = self.ask("organizations:ListPoliciesForTarget", pages.send().try_collect()).await?;
        let summaries = pages.into_iter().filter_map(|page| page.policies).flatten();
        let ids: BTreeMap<_, _> = summaries.filter_map(|policy| policy.name.zip(policy.id)).collect();
        let policy = async |name: &str| {
            let action = "organizations:DescribePolicy";
            let call = self.organizations.describe_policy().set_policy_id(ids.get(name).cloned());
            document(self.ask(action, call.send()).await?.policy().and_then(|policy| policy.content()), action)
        };
        Ok(each(ids.keys().cloned(), policy).await)
    }
}
