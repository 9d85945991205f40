//! Connecting, with `sslmode` and `sslrootcert` read as libpq reads them.

use std::sync::Arc;
use std::time::Duration;

use keepsake_model::{Code, Error, Result};
use postgres::config::SslMode;
use postgres::{Client, Config};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_postgres_rustls::MakeRustlsConnect;

pub(super) struct Connector {
    config: Config,
    tls: MakeRustlsConnect,
}

/// The URL is never repeated, because it may hold a password.
fn unusable(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::StorageFailed, format!("the PostgreSQL URL cannot be used: {cause}"))
        .with_next("Write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE?sslmode=verify-full.")
}

impl Connector {
    pub fn new(url: &str) -> Result<Self> {
        // The driver knows neither the verifying modes nor `sslrootcert`.
        let (address, query) = url.split_once('?').unwrap_or((url, ""));
        let mut options: Vec<&str> = query.split('&').filter(|option| !option.is_empty()).collect();
        let mut take = |prefix: &str| {
            let value = options.extract_if(.., |option| option.starts_with(prefix)).last()?;
            Some(percent_encoding::percent_decode_str(&value[prefix.len()..]).decode_utf8_lossy().into_owned())
        };
        let mode = take("sslmode=");
        let root_file = take("sslrootcert=");
        let (mode, verifies) = match mode.as_deref() {
            Some("disable") => (SslMode::Disable, false),
            None | Some("allow" | "prefer") if root_file.is_none() => (SslMode::Prefer, false),
            None | Some("allow" | "prefer" | "require") => (SslMode::Require, root_file.is_some()),
            Some("verify-ca" | "verify-full") => (SslMode::Require, true),
            Some(_) => return Err(unusable("sslmode must be disable, prefer, require, verify-ca or verify-full")),
        };

        let mut config: Config =
            format!("{address}?{}", options.join("&")).parse().map_err(|error: postgres::Error| {
                unusable(std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string))
            })?;
        config.ssl_mode(mode);
        config.connect_timeout(config.get_connect_timeout().copied().unwrap_or(Duration::from_secs(10)));
        if config.get_application_name().is_none() {
            config.application_name("keepsake");
        }
        let tls = tls_config(verifies, root_file.as_deref())?;
        Ok(Self { config, tls: MakeRustlsConnect::new(tls) })
    }

    pub fn connect(&self) -> Result<Client> {
        self.config.connect(self.tls.clone()).map_err(|error| super::convert(&error))
    }
}

fn tls_config(verifies: bool, root_file: Option<&str>) -> Result<ClientConfig> {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds with a C compiler alone")]
    let provider = Arc::new(crypto::ring::default_provider());
    let unverified = Arc::new(AnyCertificate(provider.signature_verification_algorithms));
    let builder =
        ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions().map_err(unusable)?;
    let builder = if verifies {
        builder.with_root_certificates(roots(root_file)?)
    } else {
        builder.dangerous().with_custom_certificate_verifier(unverified)
    };
    Ok(builder.with_no_client_auth())
}

fn roots(file: Option<&str>) -> Result<RootCertStore> {
    let certificates = match file {
        None | Some("system") => rustls_native_certs::load_native_certs().certs,
        Some(path) => CertificateDer::pem_file_iter(path)
            .and_then(Iterator::collect)
            .map_err(|error| unusable(format!("{path}: {error}")))?,
    };
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates);
    Ok(roots)
}

/// `prefer` and `require` encrypt without checking who the server is, so a self-signed certificate works.
#[derive(Debug)]
struct AnyCertificate(WebPkiSupportedAlgorithms);

type TlsResult<T> = std::result::Result<T, rustls::Error>;

impl ServerCertVerifier for AnyCertificate {
    fn verify_server_cert(
        &self,
        _: &CertificateDer,
        _: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        _: UnixTime,
    ) -> TlsResult<ServerCertVerified> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> TlsResult<HandshakeSignatureValid> {
        crypto::verify_tls12_signature(message, certificate, signed, &self.0)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> TlsResult<HandshakeSignatureValid> {
        crypto::verify_tls13_signature(message, certificate, signed, &self.0)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.supported_schemes()
    }
}
