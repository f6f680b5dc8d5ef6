//! Policies in a file of their own, in every form that people save them in.

use eksplain_iam::Text;
use eksplain_model::{Document, ManagedPolicy, Scope, Tool};
use eksplain_source::parse::{self, Origins, Parsed};
use eksplain_source::{FileId, Files, Node, Origin, Value};
use percent_encoding::percent_decode_str;

use crate::names::named_arn;
use crate::parts::Parts;
use crate::{Input, placeholders};

pub(crate) const NOT_A_POLICY: &str =
    "give a policy document, its statements, or the AWS CLI's output of get-policy-version or get-role-policy";

/// Where the AWS CLI's commands put the document: IAM's, then Organizations', then KMS's.
const WRAPPERS: [&str; 5] = ["PolicyVersion.Document", "PolicyDocument", "Document", "Policy.Content", "Policy"];

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct PolicyFileError {
    pub message: String,
    pub remedy: &'static str,
    pub origin: Origin,
}

/// Reads a document, a lone statement or a list of them, bare or in the AWS CLI's output, as JSON, YAML or
/// URL-encoded. A `${NAME}` that is left for `envsubst` becomes a hole.
pub fn policy_file(path: &str, text: &str, files: &Files) -> Result<Document, PolicyFileError> {
    let file = files.add_text(path, text);
    let policy = unwrap(parse_file(text, file).map_err(|error| not_parsed(path, &error))?, path, file)?;
    Ok(Document::new(placeholders::fill(&policy, &Scope::default(), |_| None)))
}

pub(crate) fn read(input: &Input, policy: &Node, parts: &mut Parts<'_>) {
    let meta = parts.meta(Tool::Given, &policy.origin.or(&input.origin));
    let name = Text::from(input.path.as_str());
    let arn = named_arn(&meta.scope, "policy", None, &name);
    let document = Document::new(parts.fill(policy, &meta.scope));
    parts.stack.policies.push(ManagedPolicy { meta, name, arn, document });
}

/// JSON or YAML, or one string for a file that is URL-encoded, since YAML takes a percent sign for a directive.
pub(crate) fn parse_file(text: &str, file: FileId) -> Result<Parsed, parse::Error> {
    if is_url_encoded(text) {
        return Ok(Parsed { documents: vec![Node::string(text.trim(), Origin::in_file(file))], duplicates: vec![] });
    }
    parse::json_or_yaml(text, Origins::File(file))
}

/// Finds the document in a parsed file.
pub(crate) fn unwrap(parsed: Parsed, path: &str, file: FileId) -> Result<Node, PolicyFileError> {
    let duplicate = parsed.duplicates.first().cloned();
    let root = parsed.into_first();
    let inner = WRAPPERS.iter().map(|path| root.at(path)).find(|node| !node.is_null()).unwrap_or(&root);
    let inner = decode(inner).map_err(|error| not_parsed(path, &error))?;
    let is_statement = |node: &Node| ["Effect", "Action", "NotAction"].iter().any(|key| !node.get(key).is_null());
    let policy = if !inner.get("Statement").is_null() {
        inner
    } else if inner.items().iter().any(is_statement) {
        let origin = inner.origin.clone();
        let statements = Node::list(inner.items().iter().cloned(), origin.clone());
        Node::map([("Version", Node::string("2012-10-17", origin.clone())), ("Statement", statements)], origin)
    } else {
        let message = format!("{path} holds no policy");
        return Err(PolicyFileError { message, remedy: NOT_A_POLICY, origin: Origin::in_file(file) });
    };
    duplicate.map_or(Ok(policy), |duplicate| {
        let message = format!("{path} has the key {} twice in one object, so one of them is lost", duplicate.key);
        Err(PolicyFileError { message, remedy: "merge the two", origin: duplicate.second })
    })
}

/// A document as IAM's API and the CLI give it: a tree, a string of JSON, or that string URL-encoded.
pub(crate) fn decode(document: &Node) -> Result<Node, parse::Error> {
    let origins = Origins::Fixed(&document.origin);
    match &document.value {
        Value::String(text) if is_url_encoded(text) => {
            parse::json(&percent_decode_str(text).decode_utf8_lossy(), origins)
        }
        Value::String(text) if text.trim_start().starts_with('{') => parse::json(text, origins),
        _ => Ok(document.clone()),
    }
}

fn is_url_encoded(text: &str) -> bool {
    let start = text.trim_start().get(..3).unwrap_or_default();
    ["%7B", "%0A", "%20"].iter().any(|opening| start.eq_ignore_ascii_case(opening))
}

pub(crate) fn names_principals(policy: &Node) -> bool {
    let names_one =
        |statement: &Node| !statement.get("Principal").is_null() || !statement.get("NotPrincipal").is_null();
    policy.get("Statement").items().iter().any(names_one)
}

fn not_parsed(path: &str, error: &parse::Error) -> PolicyFileError {
    PolicyFileError {
        message: format!("{path} was not read: {error}"),
        remedy: error.remedy,
        origin: error.origin.clone(),
    }
}
