//! The three STS calls.

use aws_credential_types::provider::SharedCredentialsProvider;
use aws_sdk_sts::Client;
use aws_sdk_sts::types::{Credentials, PolicyDescriptorType, Tag};
use jiff::Timestamp;

use crate::failure::{call_failure, incomplete_answer};
use crate::network::GLOBAL_REGION;
use crate::{AssumeRole, Error, Identity, Keys, Network, Order, RoleArn, Secret, WebIdentity, WebIdentityToken, file};

/// The answer of GetCallerIdentity.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Caller {
    pub account: String,
    pub arn: String,
    pub user_id: String,
}

impl Caller {
    pub fn identity(&self) -> Identity {
        Identity::of_arn(&self.arn)
    }
}

pub(super) async fn caller(network: &Network, keys: &Keys) -> Result<Caller, Error> {
    let answer =
        client(network, Some(keys))?.get_caller_identity().send().await.map_err(|error| {
            call_failure("STS", "GetCallerIdentity", &error, &keys.secrets(), "check the credentials")
        })?;
    match (answer.account, answer.arn, answer.user_id) {
        (Some(account), Some(arn), Some(user_id)) => Ok(Caller { account, arn, user_id }),
        _ => Err(incomplete_answer("STS")),
    }
}

pub(super) async fn assume(
    network: &Network,
    keys: &Keys,
    role: &AssumeRole,
    mfa_code: Option<Secret>,
    order: Order,
) -> Result<Keys, Error> {
    let tags = role.tags.iter().filter_map(|(key, value)| Tag::builder().key(key).value(value).build().ok());
    let request = (client(network, Some(keys))?.assume_role())
        .role_arn(&role.role_arn)
        .role_session_name(session_name(role, order))
        .set_duration_seconds(seconds(role))
        .set_external_id(role.external_id.clone())
        .set_policy(role.policy.clone())
        .set_policy_arns(policy_arns(role))
        .set_source_identity(role.source_identity.clone())
        .set_tags(unless_empty(tags.collect()))
        .set_transitive_tag_keys(unless_empty(role.transitive_tag_keys.clone()))
        .set_serial_number(role.mfa_serial.clone())
        .set_token_code(mfa_code.as_ref().map(|code| code.expose().to_owned()));
    let answer = request.send().await.map_err(|error| {
        let mut secrets = keys.secrets();
        secrets.extend(mfa_code.iter().map(Secret::expose).chain(role.external_id.as_deref()));
        let remedy = "check the role's trust policy, any external id or MFA code, and the caller's sts:AssumeRole";
        call_failure("STS", &format!("AssumeRole on {}", role.role_arn), &error, &secrets, remedy)
    })?;
    session_keys(answer.credentials)
}

pub(super) async fn assume_with_web_identity(
    network: &Network,
    web: &WebIdentity,
    order: Order,
) -> Result<Keys, Error> {
    let role = &web.role;
    checked_arn(role)?;
    let token = web_identity_token(web)?;
    let request = (client(network, None)?.assume_role_with_web_identity())
        .role_arn(&role.role_arn)
        .role_session_name(session_name(role, order))
        .web_identity_token(token.expose())
        .set_duration_seconds(seconds(role))
        .set_policy(role.policy.clone())
        .set_policy_arns(policy_arns(role));
    let answer = request.send().await.map_err(|error| {
        let call = format!("AssumeRoleWithWebIdentity on {}", role.role_arn);
        let remedy = "check that the role trusts the token's issuer, audience and subject";
        call_failure("STS", &call, &error, &[token.expose()], remedy)
    })?;
    session_keys(answer.credentials)
}

pub(super) fn web_identity_token(web: &WebIdentity) -> Result<Secret, Error> {
    let token = match &web.token {
        WebIdentityToken::Value(token) => token.clone(),
        WebIdentityToken::File(path) => Secret::new(file::read(path)?.trim()),
        WebIdentityToken::FromEnvironment => Secret::default(),
    };
    if token.expose().is_empty() {
        return Err(Error::invalid("the web identity token is empty", "have its issuer write it again"));
    }
    Ok(token)
}

pub(super) fn checked_arn(role: &AssumeRole) -> Result<RoleArn, Error> {
    RoleArn::parse(&role.role_arn).ok_or_else(|| {
        let problem = format!("`{}` is not the ARN of a role", role.role_arn);
        Error::invalid(problem, "write it as arn:aws:iam::111122223333:role/NAME")
    })
}

fn client(network: &Network, keys: Option<&Keys>) -> Result<Client, Error> {
    let variant = network.use_fips || network.use_dual_stack;
    let stated = network.sts_region.as_deref().or(network.region.as_deref()).filter(|it| *it != GLOBAL_REGION);
    let region =
        stated.unwrap_or(if variant || network.endpoint("sts").is_some() { "us-east-1" } else { GLOBAL_REGION });
    let mut config = network.sdk_builder("sts", region)?;
    config.set_credentials_provider(keys.map(|keys| SharedCredentialsProvider::new(keys.to_sdk())));
    Ok(Client::new(&config.build()))
}

/// A trust policy may test the name, so each client's default is kept.
fn session_name(role: &AssumeRole, order: Order) -> String {
    role.session_name.clone().unwrap_or_else(|| match order {
        Order::Cli => format!("botocore-session-{}", Timestamp::now().as_second()),
        Order::Go => format!("aws-go-sdk-{}", Timestamp::now().as_nanosecond()),
    })
}

fn seconds(role: &AssumeRole) -> Option<i32> {
    role.duration.map(|duration| i32::try_from(duration.as_secs()).unwrap_or(i32::MAX))
}

fn policy_arns(role: &AssumeRole) -> Option<Vec<PolicyDescriptorType>> {
    unless_empty(role.policy_arns.iter().map(|arn| PolicyDescriptorType::builder().arn(arn).build()).collect())
}

fn unless_empty<T>(items: Vec<T>) -> Option<Vec<T>> {
    (!items.is_empty()).then_some(items)
}

fn session_keys(credentials: Option<Credentials>) -> Result<Keys, Error> {
    let credentials = credentials.ok_or_else(|| incomplete_answer("STS"))?;
    let keys = Keys {
        expires: Some(Timestamp::from_second(credentials.expiration.secs()).map_err(|_| incomplete_answer("STS"))?),
        ..Keys::new(&credentials.access_key_id, &credentials.secret_access_key, Some(&credentials.session_token))
    };
    keys.check_form().map_err(|_| incomplete_answer("STS"))?;
    Ok(keys)
}
