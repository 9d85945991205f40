//! Calls to the servers that the operator has configured: a model, a peer, or a team's Keepsake.

use std::sync::LazyLock;
use std::time::Duration;

use keepsake_model::{Code, Error, Result, json};
use serde_json::Value;
use ureq::tls::{RootCerts, TlsConfig};

/// Trusts the certificates that the system does.
pub fn system_tls() -> TlsConfig {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds with a C compiler alone")]
    let provider = std::sync::Arc::new(rustls::crypto::ring::default_provider());
    TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).unversioned_rustls_crypto_provider(provider).build()
}

/// It follows no redirect and uses no proxy, so a token goes only where it was meant to.
static AGENT: LazyLock<ureq::Agent> = LazyLock::new(|| {
    let config = ureq::Agent::config_builder().tls_config(system_tls()).proxy(None).max_redirects(0);
    config.http_status_as_error(false).max_idle_connections_per_host(16).max_idle_connections(64).build().into()
});

pub(crate) struct WebRequest<'a> {
    pub method: &'a str,
    pub url: &'a str,
    pub token: Option<&'a str>,
    pub key: Option<&'a str>,
    pub body: Option<&'a Value>,
    /// For the whole exchange.
    pub timeout: Duration,
    pub most_bytes: u64,
}

impl WebRequest<'_> {
    /// The status, and the reply, which is null unless it is JSON. An error is a clause that says what went wrong.
    pub fn send(&self) -> std::result::Result<(u16, Value), String> {
        let mut request = ureq::http::Request::builder().method(self.method).uri(self.url);
        if let Some(token) = self.token {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        if let Some(key) = self.key {
            request = request.header("Idempotency-Key", key);
        }
        let request = request
            .header("Content-Type", "application/json")
            .body(self.body.map(json::compact).unwrap_or_default())
            .map_err(|_| "has an address, a token or a key that cannot be sent".to_owned())?;
        let request = AGENT.configure_request(request).timeout_global(Some(self.timeout)).build();
        let exchange = AGENT.run(request).and_then(|mut response| {
            let bytes = response.body_mut().with_config().limit(self.most_bytes).read_to_vec()?;
            Ok((response.status().as_u16(), serde_json::from_slice(&bytes).unwrap_or_default()))
        });
        exchange.map_err(|error| match error {
            ureq::Error::Timeout(_) => format!("did not answer within {:.1} seconds", self.timeout.as_secs_f32()),
            ureq::Error::BodyExceedsLimit(limit) => format!("sent a reply of over {limit} bytes"),
            other => format!("cannot be reached ({other})"),
        })
    }
}

/// A model behind an OpenAI-compatible API.
#[derive(Clone)]
pub(crate) struct ModelEndpoint {
    url: String,
    model: String,
    api_key: Option<String>,
    timeout: Duration,
}

impl std::fmt::Debug for ModelEndpoint {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.model)
    }
}

impl ModelEndpoint {
    pub fn new(url: &str, model: &str, api_key: Option<String>, timeout: Duration) -> Self {
        Self { url: url.trim().trim_end_matches('/').to_owned(), model: model.to_owned(), api_key, timeout }
    }

    pub fn within(&self, timeout: Duration) -> Self {
        Self { timeout, ..self.clone() }
    }

    pub fn post(&self, path: &str, mut body: Value) -> Result<Value> {
        body["model"] = self.model.clone().into();
        let request = WebRequest {
            method: "POST",
            url: &format!("{}/{path}", self.url),
            token: self.api_key.as_deref(),
            key: None,
            body: Some(&body),
            timeout: self.timeout,
            most_bytes: 32 << 20,
        };
        let failed = |cause: String| Error::new(Code::ModelFailed, format!("the model's endpoint {cause}"));
        match request.send().map_err(failed)? {
            (200, reply) if reply.is_object() => Ok(reply),
            (200, _) => Err(failed("sent a reply that is not a JSON object".into())),
            (429, _) => Err(failed("answered 429: too many requests".into()).with_next("Wait, and try again.")),
            (status, _) => Err(failed(format!("answered {status}"))),
        }
    }
}

/// Where a Keepsake's routes are, given its address with or without their prefix.
pub(crate) fn server_url(url: &str) -> Result<String> {
    let url = url.trim().trim_end_matches('/').trim_end_matches("/v1/memory");
    match url.split_once("://") {
        Some(("http" | "https", rest)) if !rest.is_empty() && !rest.contains(['@', '?', '#', ' ']) => {
            Ok(format!("{url}/v1/memory"))
        }
        _ => Err(Error::invalid("a server's address starts with http:// or https://, and has no password or query")),
    }
}
