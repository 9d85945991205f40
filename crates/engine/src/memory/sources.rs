//! Capturing an original, and reading it back by range.

use keepsake_model::rules::{Premise, missing};
use keepsake_model::{
    Body, Code, Error, FilePremise, Lines, Millis, Range, Result, SourceState, StoredSource, check, json,
};
use keepsake_store::{SpaceReader, SpaceWriter};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;

use crate::core::context::Context;
use crate::core::lookup::full_id;
use crate::core::operation::{Perform, Receipt};

/// Stores an original exactly as given. Sources never change, and are not deduplicated.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Capture {
    /// Text, or any other JSON value.
    #[serde(alias = "text", deserialize_with = "Value::deserialize")]
    pub content: Value,
    /// Sources of one session are its turns, in the order captured.
    #[serde(alias = "session")]
    pub session_id: Option<String>,
    pub author: Option<String>,
    /// When it was said or written. Text such as `2024-05-31T14:30:00Z` is accepted too.
    #[serde(default, deserialize_with = "keepsake_model::time::millis_or_text")]
    #[schemars(extend("type" = ["integer", "string", "null"]))]
    pub time: Option<Millis>,
    /// Your own id for it.
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    pub metadata: Option<Map<String, Value>>,
}

impl Capture {
    pub(crate) fn into_source(self, context: &Context) -> Result<StoredSource> {
        json::check_depth("content", &self.content)?;
        let stamp = context.stamp();
        let source = StoredSource {
            id: context.engine.new_id(),
            body: Body::of_value(self.content),
            reference: self.reference,
            session_id: self.session_id,
            author: self.author,
            time: self.time,
            metadata: self.metadata,
            actor: stamp.actor,
            created_at: stamp.at,
            ..StoredSource::default()
        };
        source.check()?;
        Ok(source)
    }
}

impl Perform for Capture {
    type Output = Receipt;

    fn perform(self, context: &Context) -> Result<Receipt> {
        let source = self.into_source(context)?;
        context.write(|writer| capture(writer, &source))
    }
}

/// Stores several originals, such as a conversation's messages, in order: all of them or none.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct CaptureBatch {
    /// From 1 to 1000, each as for `capture`.
    #[serde(alias = "messages")]
    #[schemars(length(min = 1, max = 1000))]
    pub items: Vec<Capture>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Captured {
    /// One for each item, in order.
    pub receipts: Vec<Receipt>,
}

impl Perform for CaptureBatch {
    type Output = Captured;

    fn perform(self, context: &Context) -> Result<Captured> {
        check::count("items", &self.items, 1..=1000)?;
        let mut sources = Vec::with_capacity(self.items.len());
        for (at, item) in self.items.into_iter().enumerate() {
            sources.push(item.into_source(context).map_err(|error| error.at(format_args!("items[{at}]")))?);
        }
        context.write(|writer| {
            Ok(Captured { receipts: sources.iter().map(|source| capture(writer, source)).collect::<Result<_>>()? })
        })
    }
}

pub(crate) fn capture(writer: &mut SpaceWriter, source: &StoredSource) -> Result<Receipt> {
    Ok(Receipt { seq: writer.capture(source)?, id: source.id.clone(), version: None })
}

/// Reads part of a source, by UTF-8 byte offsets.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct SourceRange {
    pub id: String,
    /// Default 0.
    pub start: Option<usize>,
    /// Exclusive. Default 16 KiB after `start`; at most 64 KiB after it.
    pub end: Option<usize>,
    /// Fail unless the source's whole text has this hash.
    pub text_hash: Option<String>,
}

pub(crate) fn existing_source(reader: &SpaceReader, id: &str) -> Result<StoredSource> {
    check::text("id", id, check::ID_BYTES)?;
    reader.source(id)?.ok_or_else(|| missing(&Premise::Source(id.to_owned())))
}

impl Perform for SourceRange {
    type Output = Range;

    fn perform(self, context: &Context) -> Result<Range> {
        let source = context.read(|reader| existing_source(reader, &full_id(reader, &self.id)?))?;
        let range = source.checked_range(self.start.unwrap_or(0), self.end)?;
        if self.text_hash.is_some_and(|expected| expected != range.text_hash) {
            return Err(Error::new(Code::SourceChanged, format!("source {} has another text_hash", self.id)));
        }
        Ok(range)
    }
}

/// A range of a source, with all that is known of the source.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SourceView {
    /// Always `source`.
    pub kind: String,
    #[serde(flatten)]
    pub range: Range,
    pub space_id: String,
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    /// The lines of the file that the range covers.
    pub lines: Option<Lines>,
    pub author: Option<String>,
    pub time: Option<Millis>,
    pub metadata: Option<Map<String, Value>>,
    pub state: SourceState,
    pub created_at: Millis,
    /// How its file, a document's pinned files, or those that a turn's exchange wrote stand in the caller's working tree.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub file_premises: Vec<FilePremise>,
}

impl SourceView {
    pub(crate) fn new(space_id: &str, source: StoredSource, range: Range) -> Self {
        Self {
            kind: "source".into(),
            space_id: space_id.to_owned(),
            lines: file_lines(&source, &range),
            range,
            reference: source.reference,
            author: source.author,
            time: source.time,
            metadata: source.metadata,
            state: source.state,
            created_at: source.created_at,
            file_premises: Vec::new(),
        }
    }
}

pub(crate) fn file_lines(source: &StoredSource, range: &Range) -> Option<Lines> {
    source.is_file.then(|| Lines::of(1, &source.body.text[..range.start], &range.text))
}
