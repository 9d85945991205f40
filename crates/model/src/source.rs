//! Sources: immutable originals, and the byte ranges by which they are cited.

use jiff::civil::Date;
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use crate::check::{self, ID_BYTES, NAME_BYTES};
use crate::{Code, Error, Millis, Result, json, time};

const DEFAULT_SPAN: usize = 16 * 1024;
const MAX_SPAN: usize = 64 * 1024;

/// What a source holds: a string, or any other JSON value as compact text.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Body {
    pub text: String,
    pub is_json: bool,
    /// SHA-256 of the value as key-sorted JSON.
    pub content_hash: [u8; 32],
    /// SHA-256 of `text`.
    pub text_hash: [u8; 32],
}

impl Body {
    pub const MAX_BYTES: usize = 32 << 20;

    pub fn of_text(text: String) -> Self {
        Self { content_hash: json::hash(&text), text_hash: Sha256::digest(&text).into(), is_json: false, text }
    }

    pub fn of_value(value: Value) -> Self {
        if let Value::String(text) = value {
            return Self::of_text(text);
        }
        let text = json::compact(&value);
        Self {
            content_hash: json::canonical_hash(&value),
            text_hash: Sha256::digest(&text).into(),
            is_json: true,
            text,
        }
    }

    pub fn value(&self) -> Value {
        if self.is_json
            && let Ok(value) = serde_json::from_str(&self.text)
        {
            return value;
        }
        Value::String(self.text.clone())
    }
}

/// Whether a source still stands for its file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SourceState {
    #[default]
    Current,
    /// Its file changed or was deleted. It is out of search, but can be read.
    Superseded,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct StoredSource {
    pub id: String,
    /// The event that captured it.
    pub seq: i64,
    pub body: Body,
    /// The caller's id for it, or its file's path.
    pub reference: Option<String>,
    pub session_id: Option<String>,
    pub author: Option<String>,
    /// When it was said or written, which need not be when it was stored.
    pub time: Option<Millis>,
    pub metadata: Option<Map<String, Value>>,
    /// The file that it was read from.
    pub file: Option<i64>,
    /// It is a whole file, so it is cited by lines, rather than one turn or message.
    pub is_file: bool,
    pub state: SourceState,
    pub actor: String,
    pub created_at: Millis,
}

impl StoredSource {
    pub fn check(&self) -> Result<()> {
        check::text("id", &self.id, ID_BYTES)?;
        check::optional_text("ref", &self.reference, 4096)?;
        check::optional_text("session", &self.session_id, NAME_BYTES)?;
        check::optional_text("author", &self.author, 1024)?;
        check::nesting("metadata", self.metadata.as_ref())?;
        if self.body.text.len() > Body::MAX_BYTES {
            return Err(Error::new(Code::TooLarge, "the text is over the limit of 32 MiB"));
        }
        Ok(())
    }

    /// When it was said or written: its `time`, or else midnight UTC of its [bare date](Self::bare_date).
    pub fn written_at(&self) -> Option<Millis> {
        self.time.or_else(|| time::local(self.bare_date()?.into(), &TimeZone::UTC))
    }

    /// The date in a file's name, if it has no `time`. That is a day of the calendar, in no zone.
    pub fn bare_date(&self) -> Option<Date> {
        time::date_in_name(self.reference.as_deref().filter(|_| self.is_file && self.time.is_none())?)
    }

    /// Identifies everything that the caller gave, so that a repeated line is recognised.
    pub fn fingerprint(&self) -> [u8; 32] {
        let metadata = self.metadata.clone().map(|map| json::canonical_hash(&Value::Object(map)));
        json::hash(&(self.body.content_hash, &self.reference, &self.session_id, &self.author, self.time, metadata))
    }

    /// The range that a caller asked for, by default up to 16 KiB.
    pub fn checked_range(&self, start: usize, end: Option<usize>) -> Result<Range> {
        let text = &self.body.text;
        let end = end.unwrap_or_else(|| text.floor_char_boundary(start.saturating_add(DEFAULT_SPAN)));
        if start > end || end > text.len() {
            return Err(Error::invalid(format!("bytes {start} to {end} are not within the source's {}", text.len())));
        }
        if end - start > MAX_SPAN {
            return Err(Error::invalid(format!("a range has at most {MAX_SPAN} bytes")));
        }
        if !text.is_char_boundary(start) || !text.is_char_boundary(end) {
            return Err(Error::new(Code::InvalidRange, "the range starts or ends inside a character"));
        }
        Ok(self.range(start..end))
    }

    /// The text of `span`, moved back to character boundaries.
    pub fn range(&self, span: std::ops::Range<usize>) -> Range {
        let text = &self.body.text;
        let end = text.floor_char_boundary(span.end);
        let start = text.floor_char_boundary(span.start).min(end);
        Range {
            id: self.id.clone(),
            session_id: self.session_id.clone(),
            content_hash: hex::encode(self.body.content_hash),
            text_hash: hex::encode(self.body.text_hash),
            representation: "utf8-source-text-v1".into(),
            start,
            end,
            total_bytes: text.len(),
            next_start: (end < text.len()).then_some(end),
            text: text[start..end].to_owned(),
        }
    }
}

/// Part of a source's text, by UTF-8 byte offsets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Range {
    pub id: String,
    pub session_id: Option<String>,
    pub content_hash: String,
    /// SHA-256 of the source's whole text.
    pub text_hash: String,
    pub representation: String,
    pub start: usize,
    /// Exclusive.
    pub end: usize,
    pub total_bytes: usize,
    /// Where to read on, or null at the end of the text.
    pub next_start: Option<usize>,
    pub text: String,
}
