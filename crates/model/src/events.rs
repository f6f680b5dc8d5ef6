//! The queue and the EventBridge rules that carry interruption events.

use eksplain_iam::{Text, Truth};
use eksplain_source::Node;

use crate::{Document, Located, Meta};

#[derive(Clone, Debug)]
pub struct Queue {
    pub meta: Meta,
    pub name: Text,
    pub arn: Text,
    pub url: Text,
    pub policy: Option<Document>,
    pub key: Option<Located>,
}

/// A policy that is set apart from its queue.
#[derive(Clone, Debug)]
pub struct QueuePolicy {
    pub meta: Meta,
    /// The queue's URL, ARN or name.
    pub queue: Text,
    pub document: Document,
}

#[derive(Clone, Debug)]
pub struct EventRule {
    pub meta: Meta,
    pub name: Text,
    pub arn: Text,
    /// The decoded event pattern.
    pub pattern: Node,
    pub disabled: Truth,
}

#[derive(Clone, Debug)]
pub struct EventTarget {
    pub meta: Meta,
    /// The rule's name.
    pub rule: Text,
    pub arn: Text,
    /// The role that EventBridge delivers with, in place of its service principal.
    pub role: Option<Text>,
}
