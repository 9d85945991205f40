//! `get`: reading one record, source, document or conversation.

use keepsake_model::rules::{Premise, missing};
use keepsake_model::{
    Code, Error, FilePremise, Item, Lines, Record, Result, SharedAs, StoredRecord, StoredSource, check,
};
use keepsake_store::SpaceReader;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::core::context::Context;
use crate::core::lookup::item_named;
use crate::core::operation::Perform;
use crate::core::place::{Detail, FileJudge, Worktree, split_lines};
use crate::documents::{DocumentReach, DocumentSearch};
use crate::memory::conversations::{ConversationPage, Paging, PagingStart, conversation_meant};
use crate::memory::sources::SourceView;

/// Reads a record, the first 16 KiB of a source, or a page of a conversation. Stale, retracted and superseded ones too.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Get {
    /// An id, a record's key, an added file's path, `doc:` and a document's name, or the place that a citation gives.
    pub id: String,
    /// For a record: an earlier version.
    pub version: Option<i64>,
    /// The byte of a source, or the step of a conversation, to start at, such as an earlier reply's `next_start`.
    pub start: Option<usize>,
    /// The byte of a source, or the step of a conversation, to stop before.
    pub end: Option<usize>,
    /// For a source: the lines to read.
    pub lines: Option<Lines>,
    /// For a source: do not stop after 16 KiB.
    #[serde(default)]
    pub whole: bool,
    /// For a record or a document: also give the text of its pinned lines that have not changed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub code: bool,
    /// For a conversation: give the narration, in place of a count of it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub narration: bool,
    /// For a turn: give it within its conversation, with up to 100 turns on either side.
    #[schemars(range(max = 100))]
    pub around: Option<usize>,
    /// For a conversation: about the size of its entries, from 256 to 65536. Default 16384.
    #[schemars(range(min = 256, max = 65_536))]
    pub max_bytes: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Got {
    Record(Box<RecordView>),
    Source(Box<SourceView>),
    Conversation(Box<ConversationPage>),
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
    pub shared_as: Option<SharedAs>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub superseded_by: Option<String>,
    /// Up to 20.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub contradicted_by: Vec<String>,
}

impl Perform for Get {
    type Output = Got;

    fn perform(self, context: &Context) -> Result<Got> {
        self.check()?;
        let is_absent = |result: &Result<Got>| result.as_ref().is_err_and(|error| error.status() == 404);
        let as_typed = self.find(context);
        if !is_absent(&as_typed) {
            return as_typed;
        }
        self.as_citation().iter().map(|reading| reading.find(context)).find(|got| !is_absent(got)).unwrap_or(as_typed)
    }
}

impl Get {
    /// Returns `max_bytes`.
    fn check(&self) -> Result<usize> {
        if self.end.is_some_and(|end| end <= self.start.unwrap_or(0)) {
            return Err(Error::invalid("end is not after start"));
        }
        check::number("around", self.around, 0..=100, 0)?;
        check::number("max_bytes", self.max_bytes, 256..=65_536, 16_384)
    }

    /// What the id may mean if it was copied from a citation: `[ID] labels`, `PATH:LINES` or `DOCUMENT:LINES`.
    fn as_citation(&self) -> Vec<Self> {
        let typed = self.id.trim().trim_end_matches(',');
        if let Some((id, _)) = typed.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            return vec![Self { id: id.to_owned(), ..self.clone() }];
        }
        let (name, Some(lines)) = split_lines(typed) else { return Vec::new() };
        let reading = |id: String| Self { id, lines: self.lines.or(Some(lines)), ..self.clone() };
        vec![reading(name.to_owned()), reading(format!("doc:{name}"))]
    }

    fn find(&self, context: &Context) -> Result<Got> {
        let detail = Detail::of(self.code);
        let reach = match context.at_store(GetStored { request: self.clone() }) {
            Ok(Stored { item: Some(Got::Conversation(mut page)), .. })
                if page.start == 0 && context.caller.is_none() =>
            {
                page.given = context.engine.given.iter().flat_map(|log| log.of(&page.conversation.id)).collect();
                return Ok(Got::Conversation(page));
            }
            Ok(Stored { item: Some(Got::Record(mut view)), reach }) => {
                if let Some(tree) = Worktree::of(context) {
                    tree.explain(&mut view.file_premises, &view.record.file_pins, &view.record.words(), detail);
                    let documents = DocumentSearch::open(context, reach)?;
                    view.shared_as = documents.and_then(|documents| documents.shared_notes().document_of(&view.record));
                }
                return Ok(Got::Record(view));
            }
            Ok(Stored { item: Some(got), .. }) => return Ok(got),
            Ok(Stored { item: None, reach }) => reach,
            // Documents are on this machine, and can be read while a server is down.
            Err(error) if error.code() == Code::ServerFailed && DocumentSearch::is_id(&self.id) => {
                DocumentReach::OWN_PROJECT
            }
            Err(error) => return Err(error),
        };
        let Some(documents) = DocumentSearch::open(context, reach)? else {
            return Err(missing(&Premise::Record(self.id.clone())));
        };
        let mut view = self.view_of("", documents.source(&self.id)?)?;
        // A hook reads a document only to redact a passage of it.
        if !context.engine.has_deadline() {
            view.file_premises = documents.judge(&self.id, detail);
        }
        Ok(Got::Source(Box::new(view)))
    }
}

/// As `get`, but for documents.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct GetStored {
    pub request: Get,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Stored {
    /// None if nothing in the store has that id, and it has the form of a document's.
    pub item: Option<Got>,
    pub reach: DocumentReach,
}

impl Perform for GetStored {
    type Output = Stored;

    fn subject(&mut self) -> Option<&mut String> {
        Some(&mut self.request.id)
    }

    fn perform(self, context: &Context) -> Result<Stored> {
        let request = self.request;
        let id = &request.id;
        context.read(|reader| {
            let reach = DocumentReach::of(context, reader)?;
            let got = match item_named(reader, id)? {
                Some(Item::Record(record)) => request.read_record(context, reader, *record)?,
                Some(Item::Source(source)) => request.read_source(context, reader, *source)?,
                None if DocumentSearch::is_id(id) => return Ok(Stored { item: None, reach }),
                None => match conversation_meant(reader, &context.principal, id)? {
                    Some(session_id) => request.read_conversation(
                        context,
                        reader,
                        &session_id,
                        PagingStart::At(request.start.unwrap_or(0)),
                    )?,
                    None => request.read_source(context, reader, source_cited(reader, id)?)?,
                },
            };
            Ok(Stored { item: Some(got), reach })
        })
    }
}

/// One record of a transcript may hold several turns, and then means its first.
fn source_cited(reader: &SpaceReader, reference: &str) -> Result<StoredSource> {
    let cited = reader.sources_with_reference(reference)?;
    let is_one_record = |pair: &[StoredSource]| {
        pair[0].file.is_some() && pair[0].file == pair[1].file && pair[0].session_id == pair[1].session_id
    };
    if !cited.windows(2).all(is_one_record) {
        let ids: Vec<&str> = cited.iter().map(|source| source.id.as_str()).collect();
        let message = format!("several sources are cited as {}: {}", check::preview(reference, 200), ids.join(", "));
        return Err(Error::new(Code::AmbiguousId, message).with_next("Give one of those ids."));
    }
    cited.into_iter().next().ok_or_else(|| missing(&Premise::Record(reference.to_owned())))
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
        GetStored { request: self }.perform(context)?.item.ok_or(not_found)
    }

    fn read_record(&self, context: &Context, reader: &SpaceReader, record: StoredRecord) -> Result<Got> {
        let record = version_of(reader, record, self.version)?;
        Ok(Got::Record(Box::new(RecordView {
            file_premises: FileJudge::new(context, reader).pins(&record.file_pins, || record.words()),
            shared_as: None,
            superseded_by: reader.superseder(&record.id)?,
            contradicted_by: reader.contradictors(&record.id, 20)?,
            record,
        })))
    }

    fn read_source(&self, context: &Context, reader: &SpaceReader, source: StoredSource) -> Result<Got> {
        match (self.around, &source.session_id) {
            (Some(each_side), Some(session_id)) => {
                self.read_conversation(context, reader, session_id, PagingStart::Around(&source.id, each_side))
            }
            _ => {
                let file_premises = FileJudge::new(context, reader).passage(&source, &self.range_of(&source)?.text)?;
                Ok(Got::Source(Box::new(SourceView { file_premises, ..self.view_of(&reader.space().id, source)? })))
            }
        }
    }

    fn read_conversation(&self, context: &Context, reader: &SpaceReader, id: &str, start: PagingStart) -> Result<Got> {
        let paging = Paging { start, end: self.end, with_narration: self.narration, max_bytes: self.check()? };
        Ok(Got::Conversation(Box::new(ConversationPage::read(reader, &context.principal, id, &paging)?)))
    }

    fn view_of(&self, space_id: &str, source: StoredSource) -> Result<SourceView> {
        let range = self.range_of(&source)?;
        Ok(SourceView::new(space_id, source, range))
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
        if let Some(end) = self.end {
            span.end = span.end.min(text.floor_char_boundary(end));
        }
        let first_page = source.checked_range(span.start, None)?;
        let end = if self.whole { span.end } else { span.end.min(first_page.end) };
        Ok(source.range(span.start..end.max(span.start)))
    }
}
