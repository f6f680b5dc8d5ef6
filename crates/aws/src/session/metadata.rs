//! The roles of containers and instances.

use std::time::Duration;

use aws_config::BehaviorVersion;
use aws_config::ecs::EcsCredentialsProvider;
use aws_config::imds;
use aws_config::imds::credentials::ImdsCredentialsProvider;
use aws_config::provider_config::ProviderConfig;
use aws_credential_types::provider::ProvideCredentials;
use aws_credential_types::provider::error::CredentialsError;
use tokio::time::timeout;

use crate::error::root_cause;
use crate::http::CALL_TIMEOUT;
use crate::network::checked_region;
use crate::plan::no_credentials;
use crate::{Environment, Error, ErrorKind, Keys, Network, Plan};

/// Away from EC2 nothing answers, and this is how long it takes to learn that.
const INSTANCE_TIMEOUT: Duration = Duration::from_secs(2);

pub(super) async fn container_keys(network: &Network, env: &Environment) -> Result<Keys, Error> {
    // The SDK panics on some addresses of another form.
    let forms: [(&str, &[&str]); 2] = [
        ("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", &["/"]),
        ("AWS_CONTAINER_CREDENTIALS_FULL_URI", &["http://", "https://"]),
    ];
    if let Some((name, starts, address)) = forms.iter().find_map(|(name, starts)| Some((name, starts, env.raw(name)?)))
        && !starts.iter().any(|start| address.to_string_lossy().starts_with(start))
    {
        return Err(Error::invalid(
            format_args!("{name} does not start with {}", starts.join(" or ")),
            "correct or unset it",
        ));
    }
    let provider = EcsCredentialsProvider::builder().configure(&provider_config(network)?).build();
    fetch(&provider, CALL_TIMEOUT).await.map_err(|error| {
        let problem = format!("its endpoint gave no credentials: {}", root_cause(&error));
        Error::new(
            ErrorKind::Unavailable,
            problem,
            "check the task's role, or the pod's identity association and agent",
        )
    })
}

pub(super) async fn instance_keys(plan: &Plan, endpoint: Option<&str>) -> Result<Keys, Error> {
    let client = instance_client(&plan.network, endpoint)?;
    let config = provider_config(&plan.network)?;
    let provider = ImdsCredentialsProvider::builder().configure(&config).imds_client(client).build();
    fetch(&provider, INSTANCE_TIMEOUT)
        .await
        .map_err(|error| no_credentials(plan.named_profile.as_deref(), &format!(" ({})", root_cause(&error))))
}

pub(super) async fn instance_region(network: &Network, endpoint: Option<&str>) -> Option<String> {
    let client = instance_client(network, endpoint).ok()?;
    let region = timeout(INSTANCE_TIMEOUT, client.get("/latest/meta-data/placement/region")).await.ok()?.ok()?;
    checked_region(region.as_ref()).ok()
}

async fn fetch(provider: &impl ProvideCredentials, limit: Duration) -> Result<Keys, CredentialsError> {
    let answer = timeout(limit, provider.provide_credentials()).await;
    Ok(Keys::from_sdk(&answer.map_err(|_| CredentialsError::provider_timed_out(limit))??))
}

fn instance_client(network: &Network, endpoint: Option<&str>) -> Result<imds::Client, Error> {
    let mut builder = imds::Client::builder().configure(&provider_config(network)?).max_attempts(1);
    if let Some(endpoint) = endpoint {
        builder = builder.endpoint(endpoint).map_err(|_| {
            Error::invalid(format_args!("the metadata endpoint `{endpoint}` is not a URL"), "correct or unset it")
        })?;
    }
    Ok(builder.build())
}

/// From the latest behaviour version on, the SDK reports the true expiry of instance credentials, not an extended one.
fn provider_config(network: &Network) -> Result<ProviderConfig, Error> {
    let config = ProviderConfig::without_region().with_behavior_version(Some(BehaviorVersion::latest()));
    Ok(config.with_http_client(network.direct_http_client()?))
}
