//! Which fields lose their private spans and credentials, in what agents write and in what they are told unasked.
//!
//! Every string does, whatever its operation, unless it is an address. A new field is thus safe by default.

use keepsake_model::redact::{redact, redact_titled, redact_value};
use keepsake_model::{Result, json};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::support::parse::parse;

/// These must match what is stored, on disk, or under a checksum. So must the fields that end in `_id` or `_ids`.
const ADDRESSES: &[&str] = &[
    "id",
    "ids",
    "depends_on",
    "corrects",
    "files",
    "file_pins",
    "path",
    "paths",
    "directory",
    "find",
    "quote",
    "bundle",
    "cursor",
    "lease_token",
    "recovery_token",
    "text_hash",
    "content_hash",
    "expected_hash",
];
/// These are the caller's own JSON, in which no name is an address and any may be a secret's.
const FREE_FORM: &[&str] = &["content", "metadata", "meta", "data", "context", "frontmatter", "extensions"];
/// Two keys that differ only in what is hidden must not name one note, so such a key is dropped.
const KEYS: &[&str] = &["key", "topic_key"];

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Redacted {
    pub spans: usize,
    pub has_dropped_key: bool,
}

impl Redacted {
    /// For anything that is read back from its JSON unchanged.
    pub fn from_typed<T: Serialize + DeserializeOwned>(typed: &mut T) -> Result<Self> {
        let mut value = json::value(typed);
        let mut redacted = Self::default();
        redacted.value(&mut value);
        if redacted.spans > 0 {
            *typed = parse(value)?;
        }
        Ok(redacted)
    }

    fn value(&mut self, value: &mut Value) {
        match value {
            Value::String(text) => self.spans += redact(text),
            Value::Array(items) => {
                for item in items {
                    self.value(item);
                }
            }
            Value::Object(fields) => self.fields(fields),
            _ => {}
        }
    }

    /// Redacts them, and counts what went.
    pub fn fields(&mut self, fields: &mut Map<String, Value>) {
        self.claim(fields);
        self.titled(fields);
        fields.retain(|name, value| {
            let is_id = (name.ends_with("_id") || name.ends_with("_ids")) && name != "session_id";
            let before = self.spans;
            if FREE_FORM.contains(&name.as_str()) || (name == "result" && value.get("evidence").is_none()) {
                self.spans += redact_value(value);
            } else if !is_id && !ADDRESSES.contains(&name.as_str()) {
                self.value(value);
            }
            let is_dropped = KEYS.contains(&name.as_str()) && self.spans > before;
            self.has_dropped_key |= is_dropped;
            !is_dropped
        });
    }

    /// A note may be nothing but the value that its title or key names.
    fn titled(&mut self, fields: &mut Map<String, Value>) {
        for label in ["title", "key", "topic_key"] {
            if let Some(Value::String(title)) = fields.get(label).cloned()
                && let Some(Value::String(content)) = fields.get_mut("content")
            {
                self.spans += usize::from(redact_titled(&title, content));
            }
        }
    }

    /// In a claim, the predicate is the value's name.
    fn claim(&mut self, fields: &mut Map<String, Value>) {
        let Some(Value::String(name)) = fields.get("predicate").cloned() else { return };
        let Some(value) = fields.get_mut("object").and_then(|object| object.get_mut("value")) else { return };
        let mut named = json!({&name: value.take()});
        self.spans += redact_value(&mut named);
        *value = named[name].take();
    }
}

/// Removes private spans and credentials from a reply, such as a piece of evidence.
pub fn redact_reply<T: Serialize + DeserializeOwned>(reply: &mut T) -> Result<()> {
    Redacted::from_typed(reply)?;
    Ok(())
}
