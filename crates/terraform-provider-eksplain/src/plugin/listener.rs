//! The socket on which Terraform connects.

use std::ffi::OsString;
use std::io;
use std::net::Ipv4Addr;

use tokio::io::{AsyncRead, AsyncWrite, DuplexStream};
use tokio::net::TcpListener;
use tokio::sync::mpsc::UnboundedSender;
use tokio_rustls::TlsAcceptor;

const PIPE_BYTES: usize = 64 * 1024;

type Accepted = UnboundedSender<io::Result<DuplexStream>>;

pub enum Listener {
    /// The file is removed when this is dropped.
    #[cfg(unix)]
    Unix(tempfile::NamedTempFile<tokio::net::UnixListener>),
    Tcp(TcpListener),
}

impl Listener {
    /// A Unix socket in `folder` or the temporary folder; a loopback port where there can be none, as on Windows or
    /// when the folder's path is too long for a socket.
    pub async fn bind(folder: Option<OsString>) -> io::Result<Self> {
        #[cfg(unix)]
        if let Ok(socket) = tempfile::Builder::new()
            .prefix("eksplain")
            .make_in(folder.map_or_else(std::env::temp_dir, Into::into), |path| tokio::net::UnixListener::bind(path))
        {
            return Ok(Self::Unix(socket));
        }
        #[cfg(not(unix))]
        drop(folder);
        Ok(Self::Tcp(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?))
    }

    /// The network and the address, as Go's `net.Dial` takes them.
    pub fn address(&self) -> io::Result<(&'static str, String)> {
        Ok(match self {
            #[cfg(unix)]
            Self::Unix(socket) => ("unix", socket.path().display().to_string()),
            Self::Tcp(listener) => ("tcp", listener.local_addr()?.to_string()),
        })
    }

    /// Sends the plain text of every connection that completes the TLS handshake. Returns only on failure.
    pub async fn accept_all(&self, tls: TlsAcceptor, accepted: Accepted) -> io::Result<()> {
        loop {
            match self {
                #[cfg(unix)]
                Self::Unix(socket) => {
                    let (stream, _) = socket.as_file().accept().await?;
                    tokio::spawn(decrypt(stream, tls.clone(), accepted.clone()));
                }
                Self::Tcp(listener) => {
                    let (stream, _) = listener.accept().await?;
                    stream.set_nodelay(true)?;
                    tokio::spawn(decrypt(stream, tls.clone(), accepted.clone()));
                }
            }
        }
    }
}

/// Joins the connection to an in-memory pipe, which gives both kinds of socket one type that tonic can serve.
async fn decrypt(stream: impl AsyncRead + AsyncWrite + Unpin, tls: TlsAcceptor, accepted: Accepted) -> io::Result<()> {
    let mut stream = tls.accept(stream).await?;
    let (mut ours, servers) = tokio::io::duplex(PIPE_BYTES);
    if accepted.send(Ok(servers)).is_ok() {
        tokio::io::copy_bidirectional(&mut stream, &mut ours).await?;
    }
    Ok(())
}
