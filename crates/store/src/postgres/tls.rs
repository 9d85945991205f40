//! TLS, with certificates judged as libpq judges them.
//!
//! PostgreSQL's manual has users make certificates that the web's rules refuse: of version 1, with only a common name,
//! or their own authority. Those are taken when `sslrootcert` vouches for them directly.

use std::net::IpAddr;
use std::path::Path;
use std::sync::Arc;

use keepsake_model::Result;
use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{self, CryptoProvider, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, SignatureVerificationAlgorithm, UnixTime};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use x509_cert::der::oid::db::rfc4519::COMMON_NAME;
use x509_cert::der::{Decode, Encode};
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{NameConstraints, SubjectAltName};
use x509_cert::{Certificate, Version};

use super::url::{Parameters, unusable};

type TlsResult<T> = std::result::Result<T, rustls::Error>;

pub(super) fn client_config(parameters: &Parameters, mode: &str) -> Result<ClientConfig> {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds with a C compiler alone")]
    let provider = Arc::new(crypto::ring::default_provider());
    let versions = match parameters.get("ssl_min_protocol_version") {
        Some(version) if version.eq_ignore_ascii_case("TLSv1.3") => &[&rustls::version::TLS13],
        _ => rustls::DEFAULT_VERSIONS,
    };
    let verifier = Verifier {
        trust: Trust::new(parameters, mode, &provider)?,
        algorithms: provider.signature_verification_algorithms,
    };
    let identity = client_certificate(parameters, &provider)?;
    let builder = ClientConfig::builder_with_provider(provider).with_protocol_versions(versions).map_err(unusable)?;
    let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
    Ok(match identity {
        Some(identity) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity))),
        None => builder.with_no_client_auth(),
    })
}

fn read_pem<T: PemObject>(path: &Path) -> Result<Vec<T>> {
    T::pem_file_iter(path).and_then(Iterator::collect).map_err(|error| unusable(format!("{}: {error}", path.display())))
}

fn client_certificate(parameters: &Parameters, provider: &CryptoProvider) -> Result<Option<CertifiedKey>> {
    let Some(certificate) = parameters.file("sslcert", "postgresql.crt") else { return Ok(None) };
    let path = parameters.file("sslkey", "postgresql.key").ok_or_else(|| unusable("sslcert needs an sslkey file"))?;
    let key = read_pem::<PrivateKeyDer>(&path)?.pop().and_then(|key| provider.key_provider.load_private_key(key).ok());
    let key = key.ok_or_else(|| {
        unusable(format!("{} holds no plain RSA, P-256, P-384 or Ed25519 key", path.display()))
            .with_next("If it has a passphrase, write a copy without one: `openssl pkey -in KEY -out COPY`.")
    })?;
    Ok(Some(CertifiedKey::new(read_pem(&certificate)?, key)))
}

#[derive(Debug)]
struct Trust {
    web: Arc<WebPkiServerVerifier>,
    /// The user's own roots. None if they are the system's.
    own_roots: Vec<Certificate>,
    has_revocations: bool,
    checks_name: bool,
}

impl Trust {
    /// None if any certificate will do.
    fn new(parameters: &Parameters, mode: &str, provider: &Arc<CryptoProvider>) -> Result<Option<Self>> {
        let named = parameters.get("sslrootcert");
        let file = parameters.file("sslrootcert", "root.crt").filter(|_| named != Some("system"));
        let roots: Vec<CertificateDer> = match (&file, named) {
            _ if mode == "disable" => return Ok(None),
            (Some(path), _) => read_pem(path)?,
            (None, Some("system")) => rustls_native_certs::load_native_certs().certs,
            _ if !mode.starts_with("verify") => return Ok(None),
            (None, Some(path)) => return Err(unusable(format!("there is no file {path}"))),
            (None, None) => rustls_native_certs::load_native_certs().certs,
        };
        let revocations = match parameters.file("sslcrl", "root.crl") {
            Some(path) => read_pem(&path)?,
            None => Vec::new(),
        };
        let mut own_roots = Vec::new();
        let has_revocations = !revocations.is_empty();
        if file.is_some() {
            own_roots.extend(roots.iter().filter_map(|root| Certificate::from_der(root).ok()));
        }
        let mut store = RootCertStore::empty();
        store.add_parsable_certificates(roots);
        let builder = WebPkiServerVerifier::builder_with_provider(store.into(), Arc::clone(provider));
        let web = builder.with_crls(revocations).build().map_err(|error| unusable(format!("sslrootcert: {error}")))?;
        // Anyone can get a certificate from the system's authorities, so there only the name proves anything.
        Ok(Some(Self { web, own_roots, has_revocations, checks_name: mode == "verify-full" || file.is_none() }))
    }

    /// Only the web's rules enforce such constraints, so no exception is then made to them.
    fn constrains_names(&self, intermediates: &[CertificateDer]) -> bool {
        let constrains = |one: &Certificate| !matches!(one.tbs_certificate.get::<NameConstraints>(), Ok(None));
        self.checks_name
            && (self.own_roots.iter().any(constrains)
                || intermediates.iter().any(|one| Certificate::from_der(one).as_ref().map_or(true, constrains)))
    }

    fn vouches_for(&self, certificate: &Certificate, now: UnixTime, algorithms: &WebPkiSupportedAlgorithms) -> bool {
        let body = &certificate.tbs_certificate;
        let is_signed_by = |root: &Certificate| {
            let signature = certificate.signature.raw_bytes();
            body.version == Version::V1
                && body.issuer == root.tbs_certificate.subject
                && body.to_der().is_ok_and(|signed| has_signed(root, &signed, signature, algorithms.all))
        };
        let [from, until] =
            [body.validity.not_before, body.validity.not_after].map(|at| at.to_unix_duration().as_secs());
        !self.has_revocations
            && (from..=until).contains(&now.as_secs())
            && self.own_roots.iter().any(|root| root == certificate || is_signed_by(root))
    }
}

fn has_signed(
    signer: &Certificate,
    message: &[u8],
    signature: &[u8],
    algorithms: &[&dyn SignatureVerificationAlgorithm],
) -> bool {
    let key = signer.tbs_certificate.subject_public_key_info.subject_public_key.raw_bytes();
    algorithms.iter().any(|algorithm| algorithm.verify_signature(key, message, signature).is_ok())
}

/// The common name counts only where there is no other name of the host's kind.
fn is_for_host(certificate: &Certificate, host: &str) -> bool {
    let fits = |name: &[u8]| match name.strip_prefix(b"*.") {
        Some(domain) => host.split_once('.').is_some_and(|(_, rest)| rest.as_bytes().eq_ignore_ascii_case(domain)),
        None => host.as_bytes().eq_ignore_ascii_case(name),
    };
    let address = host.parse().ok().map(|address: IpAddr| GeneralName::from(address));
    let Ok(names) = certificate.tbs_certificate.get::<SubjectAltName>() else { return false };
    let mut has_name_of_kind = false;
    for name in names.map(|(_, names)| names.0).unwrap_or_default() {
        match &name {
            GeneralName::DnsName(name) if fits(name.as_bytes()) => return true,
            GeneralName::IpAddress(_) if Some(&name) == address.as_ref() => return true,
            GeneralName::DnsName(_) => has_name_of_kind |= address.is_none(),
            GeneralName::IpAddress(_) => has_name_of_kind |= address.is_some(),
            _ => {}
        }
    }
    let mut attributes = certificate.tbs_certificate.subject.0.iter().flat_map(|part| part.0.iter());
    !has_name_of_kind && attributes.find(|one| one.oid == COMMON_NAME).is_some_and(|name| fits(name.value.value()))
}

#[derive(Debug)]
struct Verifier {
    trust: Option<Trust>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> TlsResult<ServerCertVerified> {
        let Some(trust) = &self.trust else { return Ok(ServerCertVerified::assertion()) };
        let refusal = match trust.web.verify_server_cert(leaf, intermediates, name, ocsp, now) {
            Err(refusal) if !trust.own_roots.is_empty() && !trust.constrains_names(intermediates) => refusal,
            verdict => return verdict,
        };
        let Ok(certificate) = Certificate::from_der(leaf) else { return Err(refusal) };
        // The name is checked last, so this refusal means that the chain is sound.
        let is_only_the_name = matches!(
            refusal,
            rustls::Error::InvalidCertificate(
                CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. }
            )
        );
        if !is_only_the_name && !trust.vouches_for(&certificate, now, &self.algorithms) {
            return Err(refusal);
        }
        if trust.checks_name && !is_for_host(&certificate, &name.to_str()) {
            return Err(CertificateError::NotValidForName.into());
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> TlsResult<HandshakeSignatureValid> {
        crypto::verify_tls12_signature(message, leaf, signed, &self.algorithms).or_else(|refusal| {
            let algorithms = self.algorithms.mapping.iter().find(|(scheme, _)| *scheme == signed.scheme);
            match (Certificate::from_der(leaf), algorithms) {
                (Ok(leaf), Some((_, algorithms))) if has_signed(&leaf, message, signed.signature(), algorithms) => {
                    Ok(HandshakeSignatureValid::assertion())
                }
                _ => Err(refusal),
            }
        })
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> TlsResult<HandshakeSignatureValid> {
        crypto::verify_tls13_signature(message, leaf, signed, &self.algorithms).or_else(|refusal| {
            let key =
                Certificate::from_der(leaf).and_then(|leaf| leaf.tbs_certificate.subject_public_key_info.to_der());
            let key = key.map_err(|_| refusal)?;
            crypto::verify_tls13_signature_with_raw_key(message, &key.into(), signed, &self.algorithms)
        })
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
