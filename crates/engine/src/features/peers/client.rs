//! The HTTP client for one peer. Nothing that it sends is trusted.

use std::time::{Duration, Instant};

use keepsake_model::{Code, Error, Evidence, Millis, Reference, Result, check, json};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::Value;

use crate::core::mount::Mount;
use crate::memory::retrieval::Retrieve;
use crate::support::parse::parse;
use crate::support::web::WebRequest;

/// For all the calls of one client.
const TIMEOUT: Duration = Duration::from_secs(10);
const REPLY_BYTES: u64 = 1 << 20;

#[derive(Deserialize)]
pub(super) struct PeerAnswer {
    pub space_id: String,
    pub retrieval_generation: i64,
    #[serde(default)]
    pub vocabulary_version: i64,
    pub valid_at: Millis,
    pub evidence: Vec<Evidence>,
    #[serde(default)]
    pub truncated: bool,
}

pub(super) struct PeerClient<'a> {
    mount: &'a Mount,
    deadline: Instant,
}

fn segment(text: &str) -> impl std::fmt::Display {
    utf8_percent_encode(text, NON_ALPHANUMERIC)
}

impl<'a> PeerClient<'a> {
    pub fn new(mount: &'a Mount) -> Self {
        Self { mount, deadline: Instant::now() + TIMEOUT }
    }

    /// The cause can name the peer's address, so only the log gets it.
    fn unavailable(&self, cause: &str) -> Error {
        tracing::warn!("the peer {} {cause}", self.mount.alias);
        Error::new(Code::PeerUnavailable, format!("the peer {} is unavailable", self.mount.alias))
    }

    fn call(&self, path: &str, body: Option<&Value>) -> Result<Value> {
        let token = self.mount.token.as_deref().ok_or_else(|| self.unavailable("has no token: set its token_env"))?;
        let request = WebRequest {
            method: if body.is_some() { "POST" } else { "GET" },
            proxy: None,
            url: &format!("{}{path}", self.mount.url),
            token: Some(token),
            key: None,
            body,
            timeout: self.deadline.saturating_duration_since(Instant::now()),
            most_bytes: REPLY_BYTES,
        };
        let reply = request.send().map_err(|cause| self.unavailable(&cause))?;
        match (reply.status, reply.json()) {
            (200, reply) if reply.is_object() => Ok(reply),
            (200, _) => Err(self.unavailable("sent a reply that is not a JSON object")),
            (status, _) => Err(self.unavailable(&format!("answered {status}"))),
        }
    }

    fn in_space(&self, path: &str, body: Option<&Value>) -> Result<Value> {
        self.call(&format!("/spaces/{}{path}", segment(&self.mount.space_id)), body)
    }

    pub fn principal(&self) -> Result<String> {
        let me = self.call("/me", None)?;
        me["principal_id"].as_str().map(str::to_owned).ok_or_else(|| self.unavailable("did not say who we are"))
    }

    pub fn generation(&self) -> Result<i64> {
        self.in_space("", None)?["retrieval_generation"].as_i64().ok_or_else(|| self.unavailable("sent no generation"))
    }

    pub fn retrieve(&self, request: &Retrieve) -> Result<PeerAnswer> {
        let before = self.generation()?;
        let reply = self.in_space("/retrieve", Some(&json::value(request)))?;
        let mut answer: PeerAnswer = parse(reply).map_err(|_| self.unavailable("sent a malformed retrieval"))?;
        if answer.space_id.len() > check::ID_BYTES {
            return Err(self.unavailable("sent a malformed retrieval"));
        }
        let after = self.generation()?;
        if answer.retrieval_generation != before || after != before {
            return Err(Error::new(
                Code::PeerChanged,
                format!("the peer {} changed while it answered", self.mount.alias),
            ));
        }
        // The token's own notes and documents are not part of what was mounted.
        let is_document = |item: &Evidence| matches!(item, Evidence::Source(source) if source.document.is_some());
        answer.evidence.retain(|item| item.reference().space_id() == answer.space_id && !is_document(item));
        Ok(answer)
    }

    pub fn still_holds(&self, evidence: &Evidence) -> Result<bool> {
        Ok(match evidence.reference() {
            Reference::Record { id, version, .. } => {
                let now = self.in_space(&format!("/records/{}", segment(&id)), None)?;
                now["version"] == version && now["freshness"] == "current" && now["content"] == evidence.text()
            }
            Reference::Source { id, text_hash, start, end, .. } => {
                let now = self.in_space(&format!("/sources/{}?start={start}&end={end}", segment(&id)), None)?;
                now["text_hash"] == text_hash && now["text"] == evidence.text()
            }
        })
    }
}
