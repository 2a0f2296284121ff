//! Dialling a supervisor's [`Address`], as remote clients and remote workers do.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{CryptoProvider, WebPkiSupportedAlgorithms};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use tonic::Code;
use tonic::transport::{Channel, Endpoint};

use crate::{Address, Pin, Problem, channel};

/// Each side pings the other after this much silence, and gives it as long again to answer.
pub const KEEP_ALIVE: Duration = Duration::from_secs(15);
/// How long either side waits for a connection to be set up.
pub const HANDSHAKE: Duration = Duration::from_secs(10);

impl Address {
    /// A channel over one connection. It sends no token by itself, and it never reconnects: once
    /// the peer has gone or fallen silent, every call fails.
    ///
    /// Only after the error `Unavailable` can it help to try again.
    pub async fn connect(&self) -> Result<Channel, Problem> {
        let endpoint = Endpoint::from_static("http://localhost")
            .origin(format!("https://{self}").parse().map_err(Problem::invalid)?)
            .http2_keep_alive_interval(KEEP_ALIVE)
            .keep_alive_timeout(KEEP_ALIVE)
            .keep_alive_while_idle(true);
        Ok(channel::through(&endpoint, self.dial().await?))
    }

    async fn dial(&self) -> Result<TlsStream<TcpStream>, Problem> {
        let name = ServerName::try_from(self.host.clone()).map_err(Problem::invalid)?;
        let connector = TlsConnector::from(Arc::new(config(self.pin).map_err(Problem::failed)?));
        let handshake = async {
            let socket = TcpStream::connect((self.host.as_str(), self.port)).await?;
            socket.set_nodelay(true)?;
            connector.connect(name, socket).await
        };
        let dialled = timeout(HANDSHAKE, handshake).await;
        let dialled = dialled.unwrap_or_else(|_| Err(io::ErrorKind::TimedOut.into()));
        dialled.map_err(|error| self.explain(&error))
    }

    fn explain(&self, error: &io::Error) -> Problem {
        match error.get_ref().and_then(|cause| cause.downcast_ref::<Error>()) {
            Some(Error::InvalidCertificate(_)) if self.pin.is_some() => Problem::failed(format!(
                "the certificate of {self} does not match the pin"
            ))
            .hint(
                "nothing was sent; if the certificate has been replaced, `stell serve --listen` \
                     there prints the new address",
            ),
            Some(Error::InvalidCertificate(why)) => {
                Problem::failed(format!("cannot trust the certificate of {self}: {why}"))
                    .hint("the address has no `&pin=`; quote it, since a shell cuts it at the `&`")
            }
            Some(why) => Problem::failed(format!("cannot speak TLS with {self}: {why}"))
                .hint("see that the port is that of `stell serve --listen`"),
            None => Problem::new(Code::Unavailable, format!("cannot reach {self}: {error}"))
                .hint("see that `stell serve --listen` runs there, and that its port is open"),
        }
    }
}

/// The ciphers of both sides.
#[expect(deprecated, reason = "ring has no post-quantum key exchange, but it builds anywhere")]
pub fn crypto() -> Arc<CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}

fn config(pin: Option<Pin>) -> Result<ClientConfig, Error> {
    let crypto = crypto();
    let algorithms = crypto.signature_verification_algorithms;
    let builder =
        ClientConfig::builder_with_provider(crypto).with_safe_default_protocol_versions()?;
    let builder = match pin {
        Some(pin) => {
            builder.dangerous().with_custom_certificate_verifier(Arc::new(Pinned(pin, algorithms)))
        }
        None => {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
            builder.with_root_certificates(roots)
        }
    };
    let mut config = builder.with_no_client_auth();
    config.alpn_protocols = vec![b"h2".into()];
    Ok(config)
}

/// Accepts one certificate, whatever its names and dates, from a peer that proves to have its key.
#[derive(Debug)]
struct Pinned(Pin, WebPkiSupportedAlgorithms);

impl ServerCertVerifier for Pinned {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match Pin::of(certificate) == self.0 {
            true => Ok(ServerCertVerified::assertion()),
            false => Err(CertificateError::ApplicationVerificationFailure.into()),
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        rustls::crypto::verify_tls12_signature(message, certificate, signature, &self.1)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        rustls::crypto::verify_tls13_signature(message, certificate, signature, &self.1)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.1.supported_schemes()
    }
}
