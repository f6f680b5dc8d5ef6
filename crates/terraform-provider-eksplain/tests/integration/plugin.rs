use std::error::Error;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use rcgen::{CertifiedKey, KeyPair};
use rustls::client::ResolvesClientCert;
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer};
use rustls::sign::SingleCertAndKey;
use rustls::{ClientConfig, RootCertStore};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tonic::Code;
use tonic::codegen::{Bytes, http};

use crate::{provider, refusal};

pub const HANDSHAKE: [(&str, &str); 2] = [
    ("TF_PLUGIN_MAGIC_COOKIE", "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2"),
    ("PLUGIN_PROTOCOL_VERSIONS", "5,6"),
];
const GET_SCHEMA: &str = "/tfplugin6.Provider/GetProviderSchema";

fn identity() -> CertifiedKey<KeyPair> {
    rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap()
}

/// A running provider, and the part of Terraform that calls it.
struct Plugin {
    process: Child,
    address: String,
    certificate: CertificateDer<'static>,
    host: CertifiedKey<KeyPair>,
}

impl Plugin {
    fn start() -> Self {
        let host = identity();
        let mut command = provider();
        command.envs(HANDSHAKE).env("PLUGIN_CLIENT_CERT", host.cert.pem()).stdout(Stdio::piped());
        // No socket can be made there, so the provider takes a loopback port, as it does on Windows.
        let mut process = command.env("PLUGIN_UNIX_SOCKET_DIR", "/no/such/folder").spawn().unwrap();
        let line = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let ["1", "6", "tcp", address, "grpc", certificate] = line.split('|').collect::<Vec<_>>()[..] else {
            panic!("unexpected handshake {line}");
        };
        let certificate = BASE64_STANDARD_NO_PAD.decode(certificate).unwrap().into();
        Self { process, address: address.to_owned(), certificate, host }
    }

    async fn call(&self, method: &str) -> Result<(Code, Vec<u8>), Box<dyn Error>> {
        self.call_as(self.host.cert.der(), &self.host.signing_key, method).await
    }

    /// Sends an empty message, and returns the status and the body.
    async fn call_as(
        &self,
        certificate: &CertificateDer<'static>,
        key: &KeyPair,
        method: &str,
    ) -> Result<(Code, Vec<u8>), Box<dyn Error>> {
        let mut roots = RootCertStore::empty();
        roots.add(self.certificate.clone())?;
        let crypto = rustls::crypto::aws_lc_rs::default_provider();
        let key = crypto.key_provider.load_private_key(PrivatePkcs8KeyDer::from(key.serialize_der()).into())?;
        let identity: Arc<dyn ResolvesClientCert> =
            Arc::new(SingleCertAndKey::from(rustls::sign::CertifiedKey::new(vec![certificate.clone()], key)));
        let config = ClientConfig::builder_with_provider(crypto.into()).with_safe_default_protocol_versions()?;
        let config = config.with_root_certificates(roots).with_client_cert_resolver(identity);
        let stream = TcpStream::connect(&self.address).await?;
        let stream = TlsConnector::from(Arc::new(config)).connect("localhost".try_into()?, stream).await?;

        let (client, connection) = h2::client::handshake(stream).await?;
        tokio::spawn(connection);
        let request = http::Request::post(format!("https://localhost{method}")).body(())?;
        let (response, mut sender) = client.ready().await?.send_request(request, false)?;
        sender.send_data(Bytes::from_static(&[0; 5]), true)?;
        let (head, mut body) = response.await?.into_parts();
        let mut content = Vec::new();
        if let Some(status) = head.headers.get("grpc-status") {
            return Ok((Code::from_bytes(status.as_bytes()), content));
        }
        while let Some(chunk) = body.data().await {
            content.extend(chunk?);
        }
        let trailers = body.trailers().await?.ok_or("no status")?;
        Ok((Code::from_bytes(trailers["grpc-status"].as_bytes()), content))
    }
}

impl Drop for Plugin {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[tokio::test]
async fn only_the_holder_of_the_hosts_key_is_served() {
    let (plugin, stranger) = (Plugin::start(), identity());
    assert!(plugin.call_as(stranger.cert.der(), &stranger.signing_key, GET_SCHEMA).await.is_err());
    assert!(plugin.call_as(plugin.host.cert.der(), &stranger.signing_key, GET_SCHEMA).await.is_err());
    assert_eq!(plugin.call(GET_SCHEMA).await.unwrap().0, Code::Ok);
}

#[tokio::test]
async fn a_call_that_is_not_served_gets_an_error() {
    let plugin = Plugin::start();
    for method in ["/tfplugin6.Provider/ApplyResourceChange", "/plugin.GRPCStdio/StreamStdio", "/"] {
        assert_eq!(plugin.call(method).await.unwrap().0, Code::Unimplemented, "{method}");
    }
}

#[tokio::test]
async fn an_empty_request_gets_a_diagnostic() {
    let plugin = Plugin::start();
    for (method, summary) in [("ConfigureProvider", "Cannot read the provider"), ("ReadDataSource", "Unknown type")] {
        let (_, body) = plugin.call(&format!("/tfplugin6.Provider/{method}")).await.unwrap();
        assert!(String::from_utf8_lossy(&body).contains(summary), "{method}");
    }
}

#[tokio::test]
async fn shutdown_ends_the_process() {
    let mut plugin = Plugin::start();
    // Terraform ignores the answer, and the process may be gone before it is sent.
    let _ = plugin.call("/plugin.GRPCController/Shutdown").await;
    assert!(plugin.process.wait().unwrap().success());
}

#[test]
fn a_wrong_start_is_explained() {
    assert!(refusal(&mut provider()).contains("Terraform starts by itself"));
    assert!(refusal(provider().envs(HANDSHAKE).env("PLUGIN_PROTOCOL_VERSIONS", "5")).contains("protocol 6"));
    assert!(refusal(provider().envs(HANDSHAKE)).contains("no client certificate"));
}
