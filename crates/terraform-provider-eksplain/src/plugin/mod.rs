//! Terraform's plugin protocol, version 6: gRPC with mutual TLS, announced by one line on standard output.

mod listener;
pub mod messages;
mod service;
mod tls;
pub mod value;

use std::convert::Infallible;
use std::io::Write;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use tokio::sync::Notify;

use crate::provider::Provider;
use listener::Listener;
use service::Service;

const COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
const HANDSHAKE_VERSION: u8 = 1;
const PROTOCOL_VERSION: &str = "6";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("this program is a Terraform provider, which Terraform starts by itself; see --help")]
    NotStartedByTerraform,
    #[error("this provider speaks plugin protocol 6, which needs Terraform 1.0 or later")]
    OldTerraform,
    #[error("Terraform sent no client certificate that can be read; unset TF_DISABLE_PLUGIN_TLS if it is set")]
    NoClientCertificate,
    #[error("cannot make a certificate: {0}")]
    Certificate(#[from] rcgen::Error),
    #[error("cannot set up TLS: {0}")]
    Tls(#[from] rustls::Error),
    #[error("cannot listen for Terraform: {0}")]
    Listen(#[from] std::io::Error),
    #[error("the connection to Terraform failed: {0}")]
    Transport(#[from] tonic::transport::Error),
}

/// Serves the Terraform that started this process, until it asks for a shutdown.
pub async fn serve(provider: Provider) -> Result<(), Error> {
    let variable = |name| std::env::var(name).unwrap_or_default();
    if variable("TF_PLUGIN_MAGIC_COOKIE") != COOKIE {
        return Err(Error::NotStartedByTerraform);
    }
    if !variable("PLUGIN_PROTOCOL_VERSIONS").split(',').any(|version| version == PROTOCOL_VERSION) {
        return Err(Error::OldTerraform);
    }
    let (acceptor, certificate) = tls::acceptor(&variable("PLUGIN_CLIENT_CERT"))?;
    let listener = Listener::bind(std::env::var_os("PLUGIN_UNIX_SOCKET_DIR")).await?;

    // Ctrl-C reaches the whole process group, and Terraform still needs its providers while it winds down.
    tokio::spawn(async { while tokio::signal::ctrl_c().await.is_ok() {} });

    let (network, address) = listener.address()?;
    let certificate = BASE64_STANDARD_NO_PAD.encode(certificate);
    writeln!(std::io::stdout(), "{HANDSHAKE_VERSION}|{PROTOCOL_VERSION}|{network}|{address}|grpc|{certificate}")?;

    let shutdown = Arc::new(Notify::new());
    let service = Service { provider: Arc::new(provider), shutdown: shutdown.clone() };
    let service = tower::service_fn(move |call| {
        let response = service.clone().route(call);
        async { Ok::<_, Infallible>(response.await) }
    });
    let (accepted, connections) = tokio::sync::mpsc::unbounded_channel();
    let connections = tokio_stream::wrappers::UnboundedReceiverStream::new(connections);
    tokio::select! {
        failure = listener.accept_all(acceptor, accepted) => Ok(failure?),
        failure = tonic::transport::Server::builder().serve_with_incoming(service, connections) => Ok(failure?),
        () = shutdown.notified() => Ok(()),
    }
}
