//! What goes into a decision, and what comes out.

use std::fmt;

use super::Grant;
use crate::{Hole, Policy, Statement, Truth};

/// Every policy that bears on a request. An empty list means that none of its kind applies.
#[derive(Clone, Debug, Default)]
pub struct Policies<'a> {
    pub identity: Vec<&'a Policy>,
    /// The key policy of a key, the trust policy of a role.
    pub resource: Option<&'a Policy>,
    pub boundaries: Vec<&'a Policy>,
    pub session: Vec<&'a Policy>,
    /// One list for each level from the root to the caller's account. An empty level allows nothing.
    pub scps: Vec<Vec<&'a Policy>>,
    /// Those of every level above the resource, since only their Denies matter.
    pub rcps: Vec<&'a Policy>,
    pub grants: Vec<&'a Grant>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Layer {
    Identity,
    Resource,
    Boundary,
    Session,
    /// With its level.
    Scp(usize),
    Rcp,
    Grant,
}

/// A statement, by position in `Policies`. For a grant, `policy` is the grant's position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StatementRef {
    pub layer: Layer,
    pub policy: usize,
    pub statement: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    Allow,
    ExplicitDeny,
    /// Nothing allows it. A Deny that holes hide may apply as well.
    ImplicitDeny,
    Undecided(Hole),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    pub decision: Decision,
    /// The Allows of an allow, the Denies of an explicit deny, or the statements that leave it undecided.
    pub deciding: Vec<StatementRef>,
    /// For a denial, the layers that must allow the request and do not.
    pub lacking: Vec<Layer>,
    /// Whether the Allows would do, were there no Deny.
    pub granted: Truth,
}

impl<'a> Policies<'a> {
    pub fn of_identity(policies: impl IntoIterator<Item = &'a Policy>) -> Self {
        Self { identity: policies.into_iter().collect(), ..Self::default() }
    }

    pub fn layer(&self, layer: Layer) -> &[&'a Policy] {
        match layer {
            Layer::Identity => &self.identity,
            Layer::Resource => self.resource.as_slice(),
            Layer::Boundary => &self.boundaries,
            Layer::Session => &self.session,
            Layer::Scp(level) => self.scps.get(level).map_or(&[], Vec::as_slice),
            Layer::Rcp => &self.rcps,
            Layer::Grant => &[],
        }
    }

    pub fn statement(&self, at: StatementRef) -> Option<&'a Statement> {
        self.layer(at.layer).get(at.policy)?.statements.get(at.statement)
    }

    pub(super) fn statements(&self, layer: Layer) -> impl Iterator<Item = (StatementRef, &'a Statement)> {
        self.layer(layer).iter().enumerate().flat_map(move |(policy, document)| {
            let located = move |(statement, found)| (StatementRef { layer, policy, statement }, found);
            document.statements.iter().enumerate().map(located)
        })
    }
}

impl Answer {
    pub fn allowed(&self) -> Truth {
        match &self.decision {
            Decision::Allow => Truth::Yes,
            Decision::ExplicitDeny | Decision::ImplicitDeny => Truth::No,
            Decision::Undecided(hole) => Truth::Unknown(hole.clone()),
        }
    }
}

impl Decision {
    /// The name in JSON output.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::ExplicitDeny => "explicit_deny",
            Self::ImplicitDeny => "implicit_deny",
            Self::Undecided(_) => "undecided",
        }
    }
}

impl Layer {
    /// The name in JSON output.
    pub fn name(self) -> &'static str {
        match self {
            Self::Identity => "identity",
            Self::Resource => "resource",
            Self::Boundary => "boundary",
            Self::Session => "session",
            Self::Scp(_) => "scp",
            Self::Rcp => "rcp",
            Self::Grant => "grant",
        }
    }
}

impl fmt::Display for Layer {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Identity | Self::Resource | Self::Session => write!(out, "{} policy", self.name()),
            Self::Boundary => out.write_str("permissions boundary"),
            Self::Scp(level) => write!(out, "level {} SCP", level + 1),
            Self::Rcp => out.write_str("RCP"),
            Self::Grant => out.write_str("grant"),
        }
    }
}
