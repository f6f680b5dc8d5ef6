//! A self-contained question for IAM, as `eksplain simulate` reads it: a request and every policy that bears on it.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{
    Context, Fact, Grant, GrantConstraint, Hole, HoleKind, Policies, Policy, PolicyError, Principal, Request, Text,
};

const DECISIONS: [&str; 4] = ["allow", "explicit_deny", "implicit_deny", "undecided"];
const MOST_KEYS: usize = 1_000;
/// An ARN has at most 2,048 characters.
const LONGEST_VALUE: usize = 4 << 10;

#[derive(Debug)]
pub struct Case {
    pub id: Value,
    pub request: Request,
    /// The name of the decision that the case's author expects.
    pub expect: Option<String>,
    identity: Vec<Policy>,
    resource: Option<Policy>,
    boundaries: Vec<Policy>,
    session: Vec<Policy>,
    scps: Vec<Vec<Policy>>,
    rcps: Vec<Policy>,
    grants: Vec<Grant>,
}

#[derive(Debug, thiserror::Error)]
pub enum CaseError {
    #[error("{0}")]
    Json(#[from] serde_json::Error),
    #[error("{field}: {error}")]
    Policy { field: String, error: PolicyError },
    #[error("{field}: expected {expected}")]
    Value { field: String, expected: &'static str },
}

/// A misspelt field is refused, since a policy that went unread would change the answer.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a case: a JSON object with a request")]
struct Written {
    id: Value,
    request: Option<WrittenRequest>,
    identity_policies: Option<Vec<Value>>,
    resource_policy: Option<Value>,
    boundary_policies: Option<Vec<Value>>,
    session_policies: Option<Vec<Value>>,
    scps: Option<Vec<Vec<Value>>>,
    rcps: Option<Vec<Vec<Value>>>,
    grants: Option<Vec<WrittenGrant>>,
    expect: Option<String>,
    #[serde(rename = "why")]
    _why: Value,
    #[serde(rename = "basis")]
    _basis: Value,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a request: an object with a principal, an action and a resource")]
struct WrittenRequest {
    principal: String,
    action: String,
    resource: String,
    resource_account: Option<String>,
    context: Option<Map<String, Value>>,
    unknown_keys: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a grant: an object with a grantee and operations")]
struct WrittenGrant {
    grantee: String,
    operations: Vec<String>,
    encryption_context_equals: Option<BTreeMap<String, String>>,
    encryption_context_subset: Option<BTreeMap<String, String>>,
}

impl Case {
    /// Reads the cases of a text, which holds one JSON object after another, each with the bytes that it takes up.
    pub fn read_all(text: &str) -> impl Iterator<Item = (Range<usize>, Result<Self, CaseError>)> {
        let mut stream = serde_json::Deserializer::from_str(text).into_iter::<Written>();
        std::iter::from_fn(move || {
            let start = text.len() - text.get(stream.byte_offset()..)?.trim_ascii_start().len();
            let case = stream.next()?.map_err(CaseError::from).and_then(Self::from_written);
            Some((start..stream.byte_offset().max(start), case))
        })
    }

    pub fn policies(&self) -> Policies<'_> {
        Policies {
            identity: self.identity.iter().collect(),
            resource: self.resource.as_ref(),
            boundaries: self.boundaries.iter().collect(),
            session: self.session.iter().collect(),
            scps: self.scps.iter().map(|level| level.iter().collect()).collect(),
            rcps: self.rcps.iter().collect(),
            grants: self.grants.iter().collect(),
        }
    }

    fn from_written(case: Written) -> Result<Self, CaseError> {
        if case.expect.as_deref().is_some_and(|expect| !DECISIONS.contains(&expect)) {
            return Err(invalid("expect", "allow, explicit_deny, implicit_deny or undecided"));
        }
        let request = case.request.ok_or_else(|| invalid("request", "a principal, an action and a resource"))?;
        Ok(Self {
            id: case.id,
            request: request.read()?,
            expect: case.expect,
            identity: policies("identity_policies", case.identity_policies)?,
            resource: case.resource_policy.map(|document| policy("resource_policy".into(), &document)).transpose()?,
            boundaries: policies("boundary_policies", case.boundary_policies)?,
            session: policies("session_policies", case.session_policies)?,
            scps: levels("scps", case.scps)?,
            rcps: levels("rcps", case.rcps)?.concat(),
            grants: case.grants.into_iter().flatten().map(WrittenGrant::read).collect::<Result<_, _>>()?,
        })
    }
}

impl WrittenRequest {
    fn read(self) -> Result<Request, CaseError> {
        const PRINCIPALS: &str = "the ARN of a role, session, user, root or identity provider, or a service's name";
        let principal = Principal::parse(&self.principal).ok_or_else(|| invalid("request.principal", PRINCIPALS))?;
        if !self.action.contains(':') {
            return Err(invalid("request.action", "a service and an operation, such as s3:GetObject"));
        }
        let action = bounded("request.action", &self.action)?;
        let resource = bounded("request.resource", &self.resource)?;
        let mut request = Request::new(principal.in_unnamed_session(), action, resource);
        request.resource_account = self.resource_account.map_or(request.resource_account, Text::from);
        request.context = Context::exhaustive();

        let (context, unknown) = (self.context.unwrap_or_default(), self.unknown_keys.unwrap_or_default());
        if context.len() + unknown.len() > MOST_KEYS {
            return Err(invalid("request.context", "at most 1,000 keys"));
        }
        for (key, value) in context {
            let field = format!("request.context.{key}");
            let values = value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
            let text = |value: &Value| match value {
                _ if values.len() > MOST_KEYS => Err(invalid(&field, "at most 1,000 values")),
                Value::String(text) => bounded(&field, text),
                Value::Bool(_) | Value::Number(_) => Ok(value.to_string().into()),
                _ => Err(invalid(&field, "a string or a list of strings")),
            };
            request.context.set_all(&key, values.iter().map(text).collect::<Result<Vec<_>, _>>()?);
        }
        for key in unknown {
            let hole = Hole::new(HoleKind::Any, format!("the request's {key}"));
            match key.strip_suffix('*') {
                Some(prefix) => request.context.set_unknown_prefix(prefix, hole),
                None => request.context.set_fact(&key, Fact::Unknown(hole)),
            };
        }
        Ok(request)
    }
}

impl WrittenGrant {
    fn read(self) -> Result<Grant, CaseError> {
        let pair = |(key, value): (String, String)| (key.into(), value.into());
        let constraint = match (self.encryption_context_equals, self.encryption_context_subset) {
            (Some(_), Some(_)) => return Err(invalid("grants", "one encryption context constraint, not both")),
            (Some(pairs), None) => Some(GrantConstraint::Equals(pairs.into_iter().map(pair).collect())),
            (None, pairs) => pairs.map(|pairs| GrantConstraint::Subset(pairs.into_iter().map(pair).collect())),
        };
        let operations = self.operations.into_iter().map(Text::from).collect();
        Ok(Grant { grantee: self.grantee.into(), operations, constraint })
    }
}

fn levels(field: &str, levels: Option<Vec<Vec<Value>>>) -> Result<Vec<Vec<Policy>>, CaseError> {
    let level = |(index, documents)| policies(&format!("{field}[{index}]"), Some(documents));
    levels.into_iter().flatten().enumerate().map(level).collect()
}

fn policies(field: &str, documents: Option<Vec<Value>>) -> Result<Vec<Policy>, CaseError> {
    let read = |(index, document)| policy(format!("{field}[{index}]"), &document);
    documents.into_iter().flatten().enumerate().map(read).collect()
}

fn policy(field: String, document: &Value) -> Result<Policy, CaseError> {
    Policy::parse(document).map_err(|error| CaseError::Policy { field, error })
}

fn bounded(field: &str, text: &str) -> Result<Text, CaseError> {
    if text.len() > LONGEST_VALUE { Err(invalid(field, "at most 4 KiB")) } else { Ok(text.into()) }
}

fn invalid(field: &str, expected: &'static str) -> CaseError {
    CaseError::Value { field: field.to_owned(), expected }
}
