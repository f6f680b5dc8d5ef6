//! An interruption queue, and the EventBridge rules that feed it.

use std::collections::BTreeMap;

use aws_sdk_eventbridge::types::RuleState;
use aws_sdk_sqs::types::QueueAttributeName::{KmsMasterKeyId, Policy, QueueArn};
use serde_json::Value;

use super::{Account, document, each, present, unless_missing};
use crate::format::{EventRule, Gap, Queue, Read};
use crate::pace::all_pages;

const MISSING: &[&str] = &["QueueDoesNotExist", "AWS.SimpleQueueService.NonExistentQueue"];

impl Account<'_> {
    pub async fn queue(&self, name: &str) -> Result<Option<Queue>, Gap> {
        let reply = self.ask("sqs:GetQueueUrl", self.sqs.get_queue_url().queue_name(name).send()).await;
        let Some(reply) = unless_missing(reply, MISSING)? else { return self.confirm_missing(name).await };
        let action = "sqs:GetQueueAttributes";
        let call = self.sqs.get_queue_attributes().set_queue_url(reply.queue_url);
        let call = call.set_attribute_names(Some(vec![QueueArn, Policy, KmsMasterKeyId]));
        let mut attributes = present(self.ask(action, call.send()).await?.attributes, action)?;
        let policy = attributes.get(&Policy).filter(|text| !text.is_empty()).map(|text| document(Some(text), action));
        Ok(Some(Queue {
            policy: policy.transpose()?.unwrap_or_default(),
            key: attributes.remove(&KmsMasterKeyId),
            rules: self.rules_into(present(attributes.get(&QueueArn), action)?).await.into(),
        }))
    }

    /// GetQueueUrl also calls a queue missing when the caller may not see it. A listing does not.
    async fn confirm_missing(&self, name: &str) -> Result<Option<Queue>, Gap> {
        let pages = self.sqs.list_queues().queue_name_prefix(name).into_paginator().page_size(1000).items();
        let urls = self.ask("sqs:ListQueues", pages.send().try_collect()).await?;
        let exists = urls.iter().any(|url| url.rsplit('/').next() == Some(name));
        if exists { Err(Gap::new("sqs:GetQueueUrl", "AccessDenied")) } else { Ok(None) }
    }

    async fn rules_into(&self, queue: &str) -> Result<BTreeMap<String, Read<EventRule>>, Gap> {
        let names = all_pages(async |token| {
            let call = self.events.list_rule_names_by_target().target_arn(queue).set_next_token(token);
            let page = self.ask("events:ListRuleNamesByTarget", call.send()).await?;
            Ok((page.rule_names.unwrap_or_default(), page.next_token))
        });
        Ok(each(names.await?, async |name| self.rule(name, queue).await).await)
    }

    async fn rule(&self, name: &str, queue: &str) -> Result<EventRule, Gap> {
        let action = "events:DescribeRule";
        let rule = self.ask(action, self.events.describe_rule().name(name).send()).await?;
        let targets = all_pages(async |token| {
            let call = self.events.list_targets_by_rule().rule(name).set_next_token(token);
            let page = self.ask("events:ListTargetsByRule", call.send()).await?;
            Ok((page.targets.unwrap_or_default(), page.next_token))
        });
        Ok(EventRule {
            pattern: rule.event_pattern().map_or(Ok(Value::Null), |pattern| document(Some(pattern), action))?,
            enabled: rule.state != Some(RuleState::Disabled),
            role: targets.await?.into_iter().find(|target| target.arn == queue).and_then(|target| target.role_arn),
        })
    }
}
