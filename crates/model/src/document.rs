//! A policy document with the places of its parts.

use eksplain_iam::PolicyError;
use eksplain_iam::policy::PathStep;
use eksplain_source::{Node, Origin, Value};

#[derive(Clone, Debug)]
pub struct Document {
    /// The decoded document. An unknown one is `Value::Unknown`.
    pub node: Node,
}

impl Document {
    /// Takes the tree of a policy, or a string of its JSON, in which case every part has the string's origin.
    pub fn new(node: Node) -> Self {
        let decoded = match &node.value {
            Value::String(text) => serde_json::from_str(text).ok().map(|json| Node::from_json(&json, &node.origin)),
            _ => None,
        };
        Self { node: decoded.unwrap_or(node) }
    }

    pub fn origin(&self) -> &Origin {
        &self.node.origin
    }

    /// The innermost place on the error's path that the document can show.
    pub fn place_of(&self, error: &PolicyError) -> Origin {
        let (mut node, mut origin) = (&self.node, self.origin().clone());
        for step in &error.path {
            node = match step {
                PathStep::Key(key) => node.get(key),
                PathStep::Index(index) => node.items().get(*index).unwrap_or(node),
            };
            origin = node.origin.or(&origin);
        }
        origin
    }

    pub fn statement(&self, index: usize) -> &Node {
        self.node.get("Statement").items().get(index).unwrap_or(&self.node)
    }
}
