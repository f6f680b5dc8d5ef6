//! The HTTP client and the SDK configuration around it.

use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;

use aws_config::retry::RetryConfig;
use aws_config::timeout::TimeoutConfig;
use aws_config::{BehaviorVersion, Region};
use aws_smithy_async::rt::sleep::TokioSleep;
use aws_smithy_async::time::SystemTimeSource;
use aws_smithy_http_client::Connector;
use aws_smithy_http_client::proxy::ProxyConfig;
use aws_smithy_http_client::tls::rustls_provider::CryptoMode;
use aws_smithy_http_client::tls::{Provider, TlsContext, TrustStore};
use aws_smithy_runtime_api::client::http::{HttpClient, HttpConnectorSettings, SharedHttpClient, SharedHttpConnector};
use aws_smithy_runtime_api::client::runtime_components::RuntimeComponents;
use aws_types::sdk_config::Builder;
use rustls::RootCertStore;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use crate::error::root_cause;
use crate::{Error, Network, file};

/// For one call that obtains credentials, retries included.
pub(crate) const CALL_TIMEOUT: Duration = Duration::from_secs(6);
const ATTEMPT_TIMEOUT: Duration = Duration::from_secs(4);
const CONNECT_TIMEOUT: Duration = Duration::from_millis(3100);

/// Connects on first use. Loading the system's certificates takes longer than all the rest of a token.
#[derive(Debug)]
struct LazyClient {
    tls: TlsContext,
    proxy: ProxyConfig,
    connector: OnceLock<SharedHttpConnector>,
}

impl HttpClient for LazyClient {
    fn http_connector(&self, settings: &HttpConnectorSettings, _: &RuntimeComponents) -> SharedHttpConnector {
        let connect = || {
            let builder = Connector::builder().connector_settings(settings.clone()).sleep_impl(TokioSleep::new());
            let builder = builder.proxy_config(self.proxy.clone()).tls_provider(Provider::Rustls(CryptoMode::AwsLc));
            SharedHttpConnector::new(builder.tls_context(self.tls.clone()).build())
        };
        self.connector.get_or_init(connect).clone()
    }
}

impl Network {
    /// A client that obeys the proxy variables and the CA bundle.
    pub fn http_client(&self) -> Result<SharedHttpClient, Error> {
        let Some(proxy) = &self.proxy else { return self.client(ProxyConfig::from_env()) };
        let stated = ProxyConfig::all(proxy.url.expose())
            .map_err(|_| Error::invalid("the proxy's address is not a URL", "write it as http://HOST:PORT"))?;
        self.client(stated.no_proxy(proxy.except.as_deref().unwrap_or_default()))
    }

    /// For container and instance credentials, which a proxy would fetch for its own host.
    pub(crate) fn direct_http_client(&self) -> Result<SharedHttpClient, Error> {
        self.client(ProxyConfig::disabled())
    }

    /// All that a client of `service` needs but credentials, with the time limits of a credentials call.
    pub(crate) fn sdk_builder(&self, service: &str, region: &str) -> Result<Builder, Error> {
        let timeouts = TimeoutConfig::builder()
            .connect_timeout(CONNECT_TIMEOUT)
            .operation_attempt_timeout(ATTEMPT_TIMEOUT)
            .operation_timeout(CALL_TIMEOUT);
        let builder = Builder::default()
            .behavior_version(BehaviorVersion::latest())
            .region(Region::new(region.to_owned()))
            .http_client(self.http_client()?)
            .sleep_impl(TokioSleep::new())
            .time_source(SystemTimeSource::new())
            .retry_config(RetryConfig::standard().with_initial_backoff(Duration::from_millis(200)))
            .timeout_config(timeouts.build());
        // The SDK refuses a custom endpoint together with either variant.
        Ok(match self.endpoint(service) {
            Some(url) => builder.endpoint_url(url),
            None => builder.use_fips(self.use_fips).use_dual_stack(self.use_dual_stack),
        })
    }

    fn client(&self, proxy: ProxyConfig) -> Result<SharedHttpClient, Error> {
        let trust = self.ca_bundle.as_deref().map(read_bundle).transpose()?.unwrap_or_default();
        let tls = TlsContext::builder().with_trust_store(trust).build().map_err(|error| {
            Error::invalid(format_args!("cannot set up TLS: {}", root_cause(&error)), "check AWS_CA_BUNDLE")
        })?;
        Ok(SharedHttpClient::new(LazyClient { tls, proxy, connector: OnceLock::new() }))
    }
}

/// Checks each certificate here, because the SDK panics on one that it cannot read.
fn read_bundle(path: &Path) -> Result<TrustStore, Error> {
    let pem = file::read(path).map_err(|error| error.within("CA bundle"))?;
    let mut roots = RootCertStore::empty();
    let all_valid = CertificateDer::pem_slice_iter(pem.as_bytes())
        .all(|certificate| certificate.is_ok_and(|certificate| roots.add(certificate).is_ok()));
    if !all_valid || roots.is_empty() {
        return Err(Error::invalid(
            format_args!("the CA bundle {} is not a list of PEM certificates", path.display()),
            "correct the file, or unset AWS_CA_BUNDLE and ca_bundle",
        ));
    }
    Ok(TrustStore::empty().with_pem_certificate(pem.as_bytes()))
}
