//! Queues and EventBridge rules.

use eksplain_model::{EventRule, EventTarget, Queue, QueuePolicy, switch};

use super::{Mapper, optional_policy, policy};
use crate::resource::Resource;

pub fn map(mapper: &mut Mapper, resource: Resource, kind: &str) {
    match (kind, resource.is_managed()) {
        ("aws_sqs_queue", _) => {
            let queue = Queue {
                meta: mapper.meta(resource),
                name: resource.text("name"),
                arn: resource.text("arn"),
                url: resource.text("url"),
                policy: optional_policy(resource, &resource.arg("policy")),
                key: resource.located("kms_master_key_id"),
            };
            mapper.stack.queues.push(queue);
        }
        ("aws_sqs_queue_policy", true) => {
            let (queue, document) = (resource.required("queue_url").value, policy(resource, &resource.arg("policy")));
            let policy = QueuePolicy { meta: mapper.meta(resource), queue, document };
            mapper.stack.queue_policies.push(policy);
        }
        ("aws_cloudwatch_event_rule", true) => {
            let disabled = match resource.given("state") {
                Some(state) => state.equals("DISABLED"),
                None => switch::turned_off(&resource.arg("is_enabled")),
            };
            let rule = EventRule {
                meta: mapper.meta(resource),
                name: resource.text("name"),
                arn: resource.text("arn"),
                pattern: resource.document(&resource.arg("event_pattern")),
                disabled,
            };
            mapper.stack.event_rules.push(rule);
        }
        ("aws_cloudwatch_event_target", true) => {
            let target = EventTarget {
                meta: mapper.meta(resource),
                rule: resource.required("rule").value,
                arn: resource.required("arn").value,
                role: resource.given("role_arn"),
            };
            mapper.stack.event_targets.push(target);
        }
        _ => {}
    }
}
