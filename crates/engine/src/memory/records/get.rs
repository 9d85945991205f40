//! `get`: reading one record, source or document.

use keepsake_model::rules::{Premise, missing};
use keepsake_model::{Code, Error, FilePremise, Item, Lines, Record, Result, StoredRecord, StoredSource};
use keepsake_store::SpaceReader;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::core::context::Context;
use crate::core::lookup::existing_item;
use crate::core::operation::Perform;
use crate::core::place::FileJudge;
use crate::documents::{DocumentReach, DocumentSearch};
use crate::memory::sources::SourceView;

/// Reads a record, or the first 16 KiB of a source. Stale, retracted and superseded ones too.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Get {
    /// An id, a record's key, an added file's path, or `doc:` and a document's name.
    pub id: String,
    /// For a record: an earlier version.
    pub version: Option<i64>,
    /// For a source: the byte to start at, such as an earlier reply's `next_start`.
    pub start: Option<usize>,
    /// For a source: the lines to read.
    pub lines: Option<Lines>,
    /// For a source: do not stop after 16 KiB.
    #[serde(default)]
    pub whole: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Got {
    Record(Box<RecordView>),
    Source(Box<SourceView>),
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RecordView {
    #[serde(flatten)]
    pub record: Record,
    /// How its pinned files stand in the caller's working tree.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub file_premises: Vec<FilePremise>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub superseded_by: Option<String>,
    /// Up to 20.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub contradicted_by: Vec<String>,
}

impl Perform for Get {
    type Output = Got;

    fn perform(self, context: &Context) -> Result<Got> {
        let reach = match context.at_store(GetStored { request: self.clone() }) {
            Ok(Stored::Item(got)) => return Ok(got),
            Ok(Stored::Document(reach)) => reach,
            // Documents are on this machine, and can be read while a server is down.
            Err(error) if error.code() == Code::ServerFailed && DocumentSearch::is_id(&self.id) => {
                DocumentReach::OWN_PROJECT
            }
            Err(error) => return Err(error),
        };
        let Some(documents) = DocumentSearch::open(context, reach)? else {
            return Err(missing(&Premise::Record(self.id)));
        };
        self.view_of("", documents.source(&self.id)?)
    }
}

/// As `get`, but for documents.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct GetStored {
    request: Get,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) enum Stored {
    Item(Got),
    /// Nothing in the store has that id, and it has the form of a document's.
    Document(DocumentReach),
}

impl Perform for GetStored {
    type Output = Stored;

    fn subject(&mut self) -> Option<&mut String> {
        Some(&mut self.request.id)
    }

    fn perform(self, context: &Context) -> Result<Stored> {
        let request = self.request;
        context.read(|reader| match existing_item(reader, &request.id) {
            Ok(Item::Record(record)) => {
                let record = version_of(reader, *record, request.version)?;
                let view = RecordView {
                    file_premises: FileJudge::new(context, reader).pins(&record.file_pins),
                    superseded_by: reader.superseder(&record.id)?,
                    contradicted_by: reader.contradictors(&record.id, 20)?,
                    record,
                };
                Ok(Stored::Item(Got::Record(Box::new(view))))
            }
            Ok(Item::Source(source)) => Ok(Stored::Item(request.view_of(&reader.space().id, *source)?)),
            Err(_) if DocumentSearch::is_id(&request.id) => Ok(Stored::Document(DocumentReach::of(context, reader)?)),
            Err(error) => Err(error),
        })
    }
}

pub(crate) fn version_of(reader: &SpaceReader, record: StoredRecord, version: Option<i64>) -> Result<Record> {
    let space_id = &reader.space().id;
    let newest = record.current.version;
    let Some(wanted) = version.filter(|wanted| *wanted != newest) else { return Ok(record.view(space_id)) };
    match reader.past_versions(&record.id, wanted.saturating_add(1), 1)?.pop().filter(|past| past.version == wanted) {
        Some(past) => Ok(Record::of_version(space_id, record.id, past)),
        None => Err(Error::new(Code::VersionNotFound, format!("record {} has versions 1 to {newest}", record.id))),
    }
}

impl Get {
    /// Leaves out global notes and documents, for a reader who was given only the space.
    pub(crate) fn in_space_alone(self, context: &Context) -> Result<Got> {
        let not_found = missing(&Premise::Record(self.id.clone()));
        match (GetStored { request: self }).perform(context)? {
            Stored::Item(got) => Ok(got),
            Stored::Document(_) => Err(not_found),
        }
    }
    fn view_of(&self, space_id: &str, source: StoredSource) -> Result<Got> {
        let range = self.range_of(&source)?;
        Ok(Got::Source(Box::new(SourceView::new(space_id, source, range))))
    }

    fn range_of(&self, source: &StoredSource) -> Result<keepsake_model::Range> {
        let text = &source.body.text;
        let mut span = self.start.unwrap_or(0)..text.len();
        if let Some(Lines { from, to }) = self.lines {
            let count = text.lines().count();
            if from == 0 || from > to || from > count {
                return Err(Error::invalid(format!("lines {from}-{to} are not within the source's {count}")));
            }
            let after = |lines: usize| text.split_inclusive('\n').take(lines).map(str::len).sum();
            span = span.start.max(after(from - 1))..after(to);
        }
        let first_page = source.checked_range(span.start, None)?;
        Ok(source.range(span.start..if self.whole { span.end } else { span.end.min(first_page.end) }))
    }
}
