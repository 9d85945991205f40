//! Calls to the servers that the operator has configured: a model, a peer, or a team's Keepsake.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use keepsake_model::{Code, Error, Result, check, json, redact};
use serde_json::Value;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Proxy, ProxyProtocol};

const EXPLANATION_CHARACTERS: usize = 500;
/// A shorter key is a placeholder, and may be part of any word.
const SHORTEST_KEY: usize = 8;
const FIRST_WAIT: Duration = Duration::from_secs(1);

/// Trusts the certificates that the system does.
pub fn system_tls() -> TlsConfig {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds with a C compiler alone")]
    let provider = std::sync::Arc::new(rustls::crypto::ring::default_provider());
    TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).unversioned_rustls_crypto_provider(provider).build()
}

/// `host` is as a URL has it, with no port.
pub fn is_loopback(host: &str) -> bool {
    let host = host.to_ascii_lowercase();
    let address = host.trim_matches(['[', ']']).parse::<std::net::IpAddr>();
    host == "localhost"
        || host.ends_with(".localhost")
        || address.is_ok_and(|address| address.to_canonical().is_loopback() || address.is_unspecified())
}

/// An error is a clause that says what is wrong. It does not repeat the address, which may hold a password.
pub fn http_proxy(address: &str) -> std::result::Result<Proxy, String> {
    let proxy =
        Proxy::new(address).ok().filter(|proxy| matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https));
    proxy.ok_or_else(|| "needs a proxy whose address starts with http:// or https://, or a place in NO_PROXY".into())
}

/// It follows no redirect and chooses no proxy, so a token goes only where it was meant to.
static AGENT: LazyLock<ureq::Agent> = LazyLock::new(|| {
    let config = ureq::Agent::config_builder().tls_config(system_tls()).proxy(None).max_redirects(0);
    config.http_status_as_error(false).max_idle_connections_per_host(16).max_idle_connections(64).build().into()
});

pub(crate) struct WebRequest<'a> {
    pub method: &'a str,
    pub url: &'a str,
    pub proxy: Option<&'a str>,
    pub token: Option<&'a str>,
    pub key: Option<&'a str>,
    pub body: Option<&'a Value>,
    /// For the whole exchange.
    pub timeout: Duration,
    pub most_bytes: u64,
}

pub(crate) struct WebReply {
    pub status: u16,
    /// How long the server asks us to wait.
    pub retry_after: Option<Duration>,
    pub body: Vec<u8>,
}

impl WebReply {
    /// Null unless it is JSON.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }
}

impl WebRequest<'_> {
    /// An error is a clause that says what went wrong.
    pub fn send(&self) -> std::result::Result<WebReply, String> {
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
        let proxy = self.proxy.map(http_proxy).transpose()?;
        let request = AGENT.configure_request(request).proxy(proxy).timeout_global(Some(self.timeout)).build();
        let exchange = AGENT.run(request).and_then(|mut response| {
            let body = response.body_mut().with_config().limit(self.most_bytes).read_to_vec()?;
            let seconds = response.headers().get("Retry-After").and_then(|value| value.to_str().ok()?.parse().ok());
            let retry_after = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
            Ok(WebReply { status: response.status().as_u16(), retry_after, body })
        });
        exchange.map_err(|error| match error {
            ureq::Error::Timeout(_) => format!("did not answer within {:.1} seconds", self.timeout.as_secs_f32()),
            ureq::Error::BodyExceedsLimit(limit) => format!("sent a reply of over {limit} bytes"),
            other if self.proxy.is_some() => format!("cannot be reached through the proxy ({other})"),
            other => format!("cannot be reached ({other})"),
        })
    }
}

/// Where an OpenAI-compatible API is. A URL alone is reached directly.
#[derive(Clone)]
pub struct Endpoint {
    /// It usually ends in `/v1`.
    pub url: String,
    /// The URL of an HTTP proxy to go through.
    pub proxy: Option<String>,
}

impl<T: AsRef<str>> From<T> for Endpoint {
    fn from(url: T) -> Self {
        Self { url: url.as_ref().to_owned(), proxy: None }
    }
}

/// A model behind an OpenAI-compatible API.
#[derive(Clone)]
pub(crate) struct ModelEndpoint {
    url: String,
    proxy: Option<String>,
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
    pub fn new(Endpoint { url, proxy }: Endpoint, model: &str, api_key: Option<String>, timeout: Duration) -> Self {
        Self { url: url.trim().trim_end_matches('/').to_owned(), proxy, model: model.to_owned(), api_key, timeout }
    }

    pub fn within(&self, timeout: Duration) -> Self {
        Self { timeout, ..self.clone() }
    }

    pub fn timeout(&self) -> Duration {
        self.timeout
    }

    /// Waits while the server is busy or still loading, for up to `patience` in all. Fails only if there is no reply.
    pub fn send(&self, path: &str, body: &Value, patience: Duration) -> Result<WebReply> {
        let started = Instant::now();
        let mut backoff = FIRST_WAIT;
        loop {
            let reply = self.send_once(path, body.clone())?;
            let is_passing = matches!(reply.status, 429 | 503) && reply.json()["error"]["code"] != "insufficient_quota";
            let wait = reply.retry_after.map_or(backoff, |asked| asked.max(backoff / 4));
            if !is_passing || started.elapsed().saturating_add(wait) > patience {
                return Ok(reply);
            }
            if let Err(refusal) = self.accept(&reply) {
                tracing::warn!("{refusal}; trying again in {:.0} s", wait.as_secs_f32().ceil());
            }
            std::thread::sleep(wait);
            backoff = backoff.saturating_mul(2);
        }
    }

    fn send_once(&self, path: &str, mut body: Value) -> Result<WebReply> {
        if !["http://", "https://"].iter().any(|scheme| self.url.to_lowercase().starts_with(scheme)) {
            return Err(endpoint_failure("needs an address that starts with http:// or https://"));
        }
        body["model"] = self.model.clone().into();
        let request = WebRequest {
            method: "POST",
            url: &format!("{}/{path}", self.url),
            proxy: self.proxy.as_deref(),
            token: self.api_key.as_deref(),
            key: None,
            body: Some(&body),
            timeout: self.timeout,
            most_bytes: 32 << 20,
        };
        request.send().map_err(|cause| endpoint_failure(&cause))
    }

    /// The reply's object, or an error with the server's own explanation.
    pub fn accept(&self, reply: &WebReply) -> Result<Value> {
        let json = reply.json();
        // Some gateways answer 200, and put the error in the body.
        if reply.status == 200 && json["error"].is_null() {
            return if json.is_object() {
                Ok(json)
            } else {
                Err(endpoint_failure("sent a reply that is not a JSON object"))
            };
        }
        let fields = [&json["error"]["message"], &json[0]["error"]["message"], &json["error"], &json["message"]];
        let mut explanation = match fields.into_iter().find_map(Value::as_str) {
            Some(text) => text.to_owned(),
            None => String::from_utf8_lossy(&reply.body).into_owned(),
        };
        if let Some(key) = self.api_key.as_ref().filter(|key| key.len() >= SHORTEST_KEY) {
            explanation = explanation.replace(key, redact::REDACTED);
        }
        let explanation = check::preview(&redact::redacted(&explanation), EXPLANATION_CHARACTERS);
        let colon = if explanation.is_empty() { "" } else { ": " };
        let error = endpoint_failure(&format!("answered {}{colon}{explanation}", reply.status));
        Err(if reply.status == 429 { error.with_next("Wait, and try again.") } else { error })
    }
}

fn endpoint_failure(cause: &str) -> Error {
    Error::new(Code::ModelFailed, format!("the model's endpoint {cause}"))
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
