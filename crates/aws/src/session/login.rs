//! Logins that the AWS CLI has stored: `aws sso login` and `aws login`.

use aws_config::Region;
use aws_config::sso::SsoTokenProvider;
use aws_credential_types::provider::token::ProvideToken;
use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, SHA256, digest};
use jiff::Timestamp;
use serde_json::Value;

use crate::cache::hex;
use crate::error::root_cause;
use crate::failure::{call_failure, incomplete_answer};
use crate::keys::parse_time;
use crate::{Environment, Error, ErrorKind, Keys, Network, SdkConfig, Secret, Sso, file};

/// The access token of the stored login, if it is current or can be refreshed. It stands for the person who logged in.
pub(super) fn sso_login(sso: &Sso, env: &Environment) -> Result<Secret, Error> {
    let name =
        hex(digest(&SHA1_FOR_LEGACY_USE_ONLY, sso.session.as_ref().unwrap_or(&sso.start_url).as_bytes()).as_ref());
    let login = read_json(&env.expand(format!("~/.aws/sso/cache/{name}.json")))?;
    let Some(token) = login["accessToken"].as_str() else {
        return Err(Error::new(ErrorKind::Expired, "there is no stored SSO login", log_in(sso)));
    };
    let has_ended = login["expiresAt"].as_str().and_then(parse_time).is_some_and(|end| end <= Timestamp::now());
    if has_ended && !(sso.session.is_some() && login["refreshToken"].is_string()) {
        return Err(Error::new(ErrorKind::Expired, "the SSO login has expired", log_in(sso)));
    }
    Ok(Secret::new(token))
}

/// The SDK's own provider would take the endpoint from the process's environment, and not from the settings.
pub(super) async fn sso_keys(sso: &Sso, network: &Network, env: &Environment) -> Result<Keys, Error> {
    let stored = sso_login(sso, env)?;
    let token = match &sso.session {
        Some(session) => refreshed_login(sso, session, network).await?,
        None => stored,
    };
    let client = aws_sdk_sso::Client::new(&sso_config("sso", sso, network)?);
    let request = client.get_role_credentials().account_id(&sso.account).role_name(&sso.role_name);
    let answer = request.access_token(token.expose()).send().await.map_err(|error| {
        let call = format!("GetRoleCredentials for {} in {}", sso.role_name, sso.account);
        call_failure("SSO", &call, &error, &[token.expose()], &log_in(sso))
    })?;
    let keys = answer.role_credentials().and_then(|given| {
        let keys = Keys::new(given.access_key_id()?, given.secret_access_key()?, given.session_token());
        Some(Keys { expires: Some(Timestamp::from_millisecond(given.expiration()).ok()?), ..keys })
    });
    keys.ok_or_else(|| incomplete_answer("SSO"))
}

/// The access token of an `sso-session`, which the SDK renews and stores again when its end is near.
async fn refreshed_login(sso: &Sso, session: &str, network: &Network) -> Result<Secret, Error> {
    let builder = SsoTokenProvider::builder().configure(&sso_config("sso_oidc", sso, network)?);
    let builder = builder.region(Region::new(sso.region.clone())).session_name(session).start_url(&sso.start_url);
    let token = builder.build().await.provide_token().await.map_err(|error| {
        Error::new(
            ErrorKind::Expired,
            format_args!("the SSO login cannot be used: {}", root_cause(&error)),
            log_in(sso),
        )
    })?;
    Ok(Secret::new(token.token()))
}

/// A login has a region of its own, which need not have the kind of host that was chosen for STS.
fn sso_config(service: &str, sso: &Sso, network: &Network) -> Result<SdkConfig, Error> {
    Ok(network.sdk_builder(service, &sso.region)?.use_fips(false).use_dual_stack(false).build())
}

/// The credentials that `aws login` stored. Only the AWS CLI renews them.
pub(super) fn console_keys(arn: &str, env: &Environment) -> Result<Keys, Error> {
    let folder = env.expand(env.get("AWS_LOGIN_CACHE_DIRECTORY").unwrap_or("~/.aws/login/cache"));
    let login = read_json(&folder.join(format!("{}.json", hex(digest(&SHA256, arn.as_bytes()).as_ref()))))?;
    let field = |name: &str| login["accessToken"][name].as_str();
    let current = || {
        let expires = parse_time(field("expiresAt")?).filter(|end| *end > Timestamp::now())?;
        let keys = Keys::new(field("accessKeyId")?, field("secretAccessKey")?, field("sessionToken"));
        Some(Keys { expires: Some(expires), ..keys })
    };
    current().ok_or_else(|| {
        Error::new(
            ErrorKind::Expired,
            "the credentials of `aws login` are missing or have expired",
            "run `aws login`, or use a profile whose credential_process is `aws configure export-credentials`",
        )
    })
}

fn log_in(sso: &Sso) -> String {
    format!("run `aws sso login --profile {}`", sso.profile)
}

/// Null for a file that is missing or damaged, since logging in again cures both.
fn read_json(path: &std::path::Path) -> Result<Value, Error> {
    Ok(file::read_optional(path)?.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default())
}
