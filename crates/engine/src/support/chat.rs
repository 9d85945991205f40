//! Asking a chat model for a JSON object.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use keepsake_model::{Code, Error, Result, check, redact};
use serde_json::{Value, json};

use super::web::{ModelEndpoint, WebReply};

const IF_TOO_LONG: &str =
    "If the request is too long, give the model more context, or lower part_bytes in config.toml.";
/// How many braces are tried as the start of a reply's object.
const MOST_STARTS: usize = 200;

/// A chat model at an OpenAI-compatible endpoint. It is sent no sampling settings, which some models refuse.
#[derive(Clone, Debug)]
pub(crate) struct ChatModel {
    endpoint: ModelEndpoint,
    refuses_schema: Arc<AtomicBool>,
}

impl ChatModel {
    pub fn new(endpoint: ModelEndpoint) -> Self {
        Self { endpoint, refuses_schema: Arc::default() }
    }

    /// The reply's text. A small model keeps to `schema` only if the server makes it, so that is sent wherever it is taken.
    pub fn ask(&self, prompt: &str, schema: &Value) -> Result<String> {
        // Some models' templates have no system role.
        let plain = json!({"messages": [{"role": "user", "content": prompt}]});
        let mut reply = None;
        if !self.refuses_schema.load(Ordering::Relaxed) {
            let mut shaped = plain.clone();
            shaped["response_format"] =
                json!({"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}});
            reply = Some(self.send(&shaped)?).filter(|reply| !matches!(reply.status, 400 | 422 | 500 | 501));
        }
        let reply = match reply {
            Some(reply) => reply,
            None => {
                let reply = self.send(&plain)?;
                self.refuses_schema.fetch_or(reply.status == 200, Ordering::Relaxed);
                reply
            }
        };
        let reply = self.endpoint.accept(&reply).map_err(|error| {
            let is_too_long = reply.status == 413 || (reply.status == 400 && error.message().contains("token"));
            if is_too_long { error.with_next(IF_TOO_LONG) } else { error }
        })?;
        let choice = &reply["choices"][0];
        if choice["finish_reason"] == "length" {
            return Err(malformed("the model's reply was cut off at its limit of tokens"));
        }
        let texts = [&choice["message"]["content"], &choice["message"]["refusal"]];
        Ok(texts.into_iter().find_map(Value::as_str).unwrap_or_default().to_owned())
    }

    /// Waits for a busy server for as long as one reply may take.
    fn send(&self, request: &Value) -> Result<WebReply> {
        self.endpoint.send("chat/completions", request, self.endpoint.timeout())
    }
}

pub(crate) fn malformed(message: impl Into<String>) -> Error {
    Error::new(Code::MalformedModelOutput, message)
        .with_next("Nothing was stored from it, and the next run asks again. If it goes on, try a larger model.")
}

/// The last object that has this field. Models put it in a code fence or a sentence, and may think aloud first.
pub(crate) fn object_with(field: &str, reply: &str) -> Result<Value> {
    let mut found = None;
    let mut rest = reply;
    for _ in 0..MOST_STARTS {
        let Some(start) = rest.find('{') else { break };
        let mut values = serde_json::Deserializer::from_str(&rest[start..]).into_iter::<Value>();
        let object = values.next().and_then(|parsed| parsed.ok());
        // What comes before a broken answer is no answer.
        if object.is_none() && rest[start + 1..].trim_start().starts_with(&format!("\"{field}\"")) {
            found = None;
        }
        rest = &rest[start + if object.is_some() { values.byte_offset() } else { 1 }..];
        found = object.filter(|object| object.get(field).is_some()).or(found);
    }
    found.ok_or_else(|| {
        let start = check::preview(&redact::redacted(reply), 120);
        malformed(format!("the model's reply holds no JSON object with `{field}`: {start}"))
    })
}
