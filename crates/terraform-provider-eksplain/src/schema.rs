//! What the provider block takes, and what `eksplain_exec` gives. Names and types are the aws provider's.

use serde_json::{Value, json};

use crate::check::{self, Check};
use crate::diagnostic::Place;
use crate::plugin::messages::{self, Attribute, NestedBlock, Nesting, Schema, SchemaResponse, ServerCapabilities};

/// The name of both the ephemeral resource and the data source.
pub const EXEC: &str = "eksplain_exec";

#[derive(Clone, Copy)]
pub struct Argument {
    pub name: &'static str,
    pub kind: Kind,
    pub content: Content,
    /// Applies to the string, or to each string of the collection.
    pub check: Option<Check>,
    description: &'static str,
}

#[derive(Clone, Copy)]
pub enum Kind {
    String,
    Bool,
    List,
    Set,
    Map,
    Blocks { arguments: &'static [Argument], repeats: bool },
}

/// What a value is, which decides what becomes of it when it is to be stored in a plan.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Plain,
    Secret,
    /// A secret if it holds a password.
    Url,
    Path,
    /// A path that need not exist.
    SharedFile,
}

const fn argument(name: &'static str, kind: Kind, description: &'static str) -> Argument {
    Argument { name, kind, content: Content::Plain, check: None, description }
}

const fn string(name: &'static str, description: &'static str) -> Argument {
    argument(name, Kind::String, description)
}

const fn url(name: &'static str, description: &'static str) -> Argument {
    string(name, description).holding(Content::Url).checked(check::url)
}

impl Argument {
    const fn holding(self, content: Content) -> Self {
        Self { content, ..self }
    }

    const fn checked(self, check: Check) -> Self {
        Self { check: Some(check), ..self }
    }
}

const PROVIDER: &[Argument] = &[
    string("region", "The region whose STS host the tokens name.").checked(check::region),
    string("profile", "A profile of the shared files. It wins over keys in the environment."),
    string("access_key", "An access key id. It wins over every other source.").holding(Content::Secret),
    string("secret_key", "The secret of access_key.").holding(Content::Secret),
    string("token", "The session token of access_key.").holding(Content::Secret),
    argument("shared_config_files", Kind::List, "In place of ~/.aws/config.").holding(Content::SharedFile),
    argument("shared_credentials_files", Kind::List, "In place of ~/.aws/credentials.").holding(Content::SharedFile),
    argument("assume_role", Kind::Blocks { arguments: ASSUME_ROLE, repeats: true }, "Roles to assume, in order."),
    argument(
        "assume_role_with_web_identity",
        Kind::Blocks { arguments: WEB_IDENTITY, repeats: false },
        "A role to assume with an OpenID Connect token.",
    ),
    argument("endpoints", Kind::Blocks { arguments: ENDPOINTS, repeats: false }, "Custom service endpoints."),
    string("sts_region", "The region of STS, where it is not region.").checked(check::region),
    argument("use_fips_endpoint", Kind::Bool, "Use the FIPS host of STS."),
    argument("use_dualstack_endpoint", Kind::Bool, "Use the dual-stack host of STS."),
    string("custom_ca_bundle", "A file of root certificates in PEM.").holding(Content::Path),
    url("http_proxy", "The proxy, where neither https_proxy nor HTTPS_PROXY is set."),
    url("https_proxy", "The proxy for calls to AWS."),
    string("no_proxy", "Hosts to reach without the proxy, separated by commas."),
    url("ec2_metadata_service_endpoint", "The address of the instance metadata service."),
    argument("skip_metadata_api_check", Kind::Bool, "Never ask instance metadata for credentials."),
    argument("skip_credentials_validation", Kind::Bool, "Make no call to AWS until a token is needed."),
    argument("allowed_account_ids", Kind::Set, "Fail unless the identity is in one of these.").checked(check::account),
    argument("forbidden_account_ids", Kind::Set, "Fail if the identity is in one of these.").checked(check::account),
];

const ROLE_ARN: Argument = string("role_arn", "The role to assume.").checked(check::role_arn);
const SESSION_NAME: Argument = string("session_name", "The name of the session.").checked(check::session_name);
const DURATION: Argument = string("duration", "How long a session lasts, such as 1h.").checked(check::duration);
const POLICY: Argument = string("policy", "A policy that limits the session, in JSON.").checked(check::policy);
const POLICY_ARNS: Argument =
    argument("policy_arns", Kind::Set, "Managed policies that limit the session.").checked(check::policy_arn);

const ASSUME_ROLE: &[Argument] = &[
    ROLE_ARN,
    SESSION_NAME,
    DURATION,
    POLICY,
    POLICY_ARNS,
    string("external_id", "The external id that the role's trust policy asks for.").checked(check::external_id),
    string("source_identity", "The source identity of the session.").checked(check::session_name),
    argument("tags", Kind::Map, "Session tags."),
    argument("transitive_tag_keys", Kind::Set, "The tags that pass on to later roles."),
];

const WEB_IDENTITY: &[Argument] = &[
    ROLE_ARN,
    SESSION_NAME,
    DURATION,
    POLICY,
    POLICY_ARNS,
    string("web_identity_token", "The OpenID Connect token.").holding(Content::Secret),
    string("web_identity_token_file", "A file with the token, read anew for each EKS token.").holding(Content::Path),
];

const ENDPOINTS: &[Argument] = &[
    url("sts", "Serves the calls that assume roles. A token never names it."),
    url("sso", "Serves the call that gets credentials for an SSO login."),
];

/// Calls `visit` for each string of a provider block, with its argument and that argument's place.
/// A null in a list is passed as it is.
pub fn each_value(block: &mut Value, visit: &mut impl FnMut(&Argument, &Place, &mut Value)) {
    walk(PROVIDER, block, &Place::default(), visit);
}

fn walk(
    arguments: &[Argument],
    block: &mut Value,
    place: &Place,
    visit: &mut impl FnMut(&Argument, &Place, &mut Value),
) {
    for argument in arguments {
        let place = place.attribute(argument.name);
        match (argument.kind, block.get_mut(argument.name)) {
            (Kind::Blocks { arguments, .. }, Some(Value::Array(blocks))) => {
                for (index, block) in blocks.iter_mut().enumerate() {
                    walk(arguments, block, &place.index(index), visit);
                }
            }
            (_, Some(Value::Array(items))) => items.iter_mut().for_each(|item| visit(argument, &place, item)),
            (_, Some(value @ Value::String(_))) => visit(argument, &place, value),
            _ => {}
        }
    }
}

pub fn response() -> SchemaResponse {
    let ephemeral = exec("An exec plugin that signs fresh EKS tokens as the provider's identity.", true);
    let data_source =
        exec("The same plugin for Terraform before 1.10. It refuses a provider that holds secrets.", false);
    SchemaResponse {
        provider: Some(Schema { block: Some(block(PROVIDER, "Takes the sign-in arguments of the aws provider.")) }),
        data_sources: [(EXEC.to_owned(), data_source)].into(),
        ephemeral_resources: [(EXEC.to_owned(), ephemeral)].into(),
        capabilities: Some(ServerCapabilities { get_provider_schema_optional: true }),
    }
}

fn exec(description: &str, env_is_sensitive: bool) -> Schema {
    let computed = |name, kind, description| Attribute { computed: true, ..attribute(name, kind, description) };
    let attributes = vec![
        computed("api_version", Kind::String, "The version of the exec protocol."),
        computed("command", Kind::String, "The path of this provider's binary."),
        computed("args", Kind::List, "Its arguments, to be followed by --cluster-name NAME."),
        Attribute { sensitive: env_is_sensitive, ..computed("env", Kind::Map, "Carries the provider's arguments.") },
    ];
    Schema { block: Some(messages::Block { attributes, block_types: Vec::new(), description: description.into() }) }
}

fn block(arguments: &[Argument], description: &str) -> messages::Block {
    let mut result = messages::Block { description: description.into(), ..Default::default() };
    for &Argument { name, kind, content, description, .. } in arguments {
        match kind {
            Kind::Blocks { arguments, repeats } => result.block_types.push(NestedBlock {
                type_name: name.into(),
                block: Some(block(arguments, description)),
                nesting: Nesting::List.into(),
                max_items: if repeats { 0 } else { 1 },
            }),
            _ => result.attributes.push(Attribute {
                optional: true,
                sensitive: content == Content::Secret,
                ..attribute(name, kind, description)
            }),
        }
    }
    result
}

fn attribute(name: &str, kind: Kind, description: &str) -> Attribute {
    let cty_type = match kind {
        Kind::String => json!("string"),
        Kind::Bool => json!("bool"),
        Kind::List | Kind::Blocks { .. } => json!(["list", "string"]),
        Kind::Set => json!(["set", "string"]),
        Kind::Map => json!(["map", "string"]),
    };
    let r#type = cty_type.to_string().into_bytes();
    Attribute { name: name.into(), r#type, description: description.into(), ..Default::default() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filled(arguments: &[Argument]) -> Value {
        let value = |kind| match kind {
            Kind::String => json!("x"),
            Kind::Bool => json!(true),
            Kind::List | Kind::Set => json!(["x"]),
            Kind::Map => json!({"x": "x"}),
            Kind::Blocks { arguments, .. } => json!([filled(arguments)]),
        };
        arguments.iter().map(|argument| (argument.name, value(argument.kind))).collect()
    }

    #[test]
    fn every_argument_has_a_field() {
        if let Err(error) = serde_json::from_value::<crate::block::Block>(filled(PROVIDER)) {
            panic!("{error}");
        }
    }

    #[test]
    fn every_argument_is_in_the_manual() {
        let manual = include_str!("../../../docs/terraform-provider.md");
        for argument in [PROVIDER, ASSUME_ROLE, WEB_IDENTITY, ENDPOINTS].concat() {
            assert!(manual.contains(&format!("`{}`", argument.name)), "{}", argument.name);
        }
    }
}
