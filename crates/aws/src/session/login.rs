//! Logins that the AWS CLI has stored: `aws sso login` and `aws login`.

use aws_config::provider_config::ProviderConfig;
use aws_config::sso::SsoCredentialsProvider;
use aws_config::{BehaviorVersion, Region};
use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, SHA256, digest};
use jiff::Timestamp;
use serde_json::Value;

use super::metadata::fetch;
use crate::cache::hex;
use crate::error::root_cause;
use crate::http::CALL_TIMEOUT;
use crate::keys::parse_time;
use crate::{Environment, Error, ErrorKind, Keys, Network, Secret, Sso, file};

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

pub(super) async fn sso_keys(sso: &Sso, network: &Network, env: &Environment) -> Result<Keys, Error> {
    let token = sso_login(sso, env)?;
    let config = ProviderConfig::without_region()
        .with_behavior_version(Some(BehaviorVersion::latest()))
        .with_http_client(network.http_client()?);
    let mut builder = (SsoCredentialsProvider::builder().configure(&config))
        .start_url(&sso.start_url)
        .region(Region::new(sso.region.clone()))
        .account_id(&sso.account)
        .role_name(&sso.role_name);
    builder.set_session_name(sso.session.clone());
    fetch(&builder.build(), CALL_TIMEOUT).await.map_err(|error| {
        let why = root_cause(&error).replace(token.expose(), "[secret]");
        let problem = format!("SSO gave no credentials for {} in {}: {why}", sso.role_name, sso.account);
        Error::new(ErrorKind::Refused, problem, log_in(sso))
    })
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
