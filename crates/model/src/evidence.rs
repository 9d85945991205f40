//! Evidence: a whole record, or a range of a source.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{FilePin, FilePremise, Millis, Range, Record};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Evidence {
    Record(Box<RecordEvidence>),
    Source(Box<SourceEvidence>),
}

impl Evidence {
    pub fn of_record(record: Record) -> Self {
        Evidence::Record(Box::new(RecordEvidence {
            record,
            reference: None,
            why: None,
            shared_as: None,
            contradicted_by: Vec::new(),
            file_premises: Vec::new(),
        }))
    }

    pub fn id(&self) -> &str {
        match self {
            Evidence::Record(item) => &item.record.id,
            Evidence::Source(item) => &item.range.id,
        }
    }

    /// The words that it offers.
    pub fn text(&self) -> &str {
        match self {
            Evidence::Record(item) => &item.record.content,
            Evidence::Source(item) => &item.range.text,
        }
    }

    pub fn why(&self) -> Option<&Why> {
        match self {
            Evidence::Record(item) => item.why.as_ref(),
            Evidence::Source(item) => item.why.as_ref(),
        }
    }

    pub fn file_premises(&self) -> &[FilePremise] {
        match self {
            Evidence::Record(item) => &item.file_premises,
            Evidence::Source(item) => &item.file_premises,
        }
    }

    /// Only `relevance`, whose evidence says why it matched, also lists the files that are unchanged.
    pub fn set_file_premises(&mut self, mut files: Vec<FilePremise>) {
        files.retain(|file| self.why().is_some() || file.is_news());
        match self {
            Evidence::Record(item) => item.file_premises = files,
            Evidence::Source(item) => item.file_premises = files,
        }
    }

    /// Once it has been judged, its pins' fingerprints would only take up the budget.
    pub fn drop_fingerprints(&mut self) {
        if let Evidence::Record(item) = self {
            item.record.file_pins.iter_mut().for_each(FilePin::drop_fingerprint);
        }
    }

    pub fn reference(&self) -> Reference {
        match self {
            Evidence::Record(item) => {
                let Record { space_id, id, version, .. } = &item.record;
                Reference::Record { space_id: space_id.clone(), id: id.clone(), version: *version }
            }
            Evidence::Source(item) => Reference::to_range(&item.space_id, &item.range),
        }
    }

    pub fn is_record(&self) -> bool {
        matches!(self, Evidence::Record(_))
    }
}

/// A record. `ref` and `why` appear only under the `relevance` selection.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RecordEvidence {
    #[serde(flatten)]
    pub record: Record,
    /// Its key.
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    pub why: Option<Why>,
    /// The document that it was shared as, where that could not be given in its place.
    pub shared_as: Option<SharedAs>,
    /// Current records that claim another object for the same subject and predicate.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub contradicted_by: Vec<String>,
    /// The files that it rests on, judged against the caller's working tree. Only `relevance` lists unchanged ones.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub file_premises: Vec<FilePremise>,
}

/// The document that a note was shared as.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SharedAs {
    /// `get` accepts it.
    pub id: String,
    /// The note has other words or pins since, so the document is not given in its place.
    pub is_note_changed: bool,
    /// The document has other words since.
    pub is_document_changed: bool,
}

/// A range. The fields from `ref` to `why` appear only under the `relevance` selection.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SourceEvidence {
    #[serde(flatten)]
    pub range: Range,
    pub space_id: String,
    /// The caller's id for the source, or its file's path.
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    pub lines: Option<Lines>,
    pub author: Option<String>,
    pub time: Option<Millis>,
    /// If it is a memory document: its tier and its kind, such as `project preference`.
    pub document: Option<String>,
    /// For a document that was a note: its title.
    pub title: Option<String>,
    /// For a turn: the title of its conversation.
    pub conversation: Option<String>,
    /// Where its conversation ended up on the subject, if that is in a later turn. It may refute this one.
    pub outcome: Option<TurnExcerpt>,
    pub why: Option<Why>,
    /// The files that it rests on, judged against the caller's working tree. Only `relevance` lists unchanged ones.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub file_premises: Vec<FilePremise>,
}

impl SourceEvidence {
    pub fn new(space_id: &str, range: Range) -> Self {
        Self {
            range,
            space_id: space_id.to_owned(),
            reference: None,
            lines: None,
            author: None,
            time: None,
            document: None,
            title: None,
            conversation: None,
            outcome: None,
            why: None,
            file_premises: Vec::new(),
        }
    }

    /// The same evidence with only the first `length` bytes of its text, in whole characters.
    pub fn prefix(&self, length: usize) -> Self {
        let mut cut = Self { outcome: None, ..self.clone() };
        let range = &mut cut.range;
        range.text.truncate(range.text.floor_char_boundary(length));
        range.end = range.start + range.text.len();
        range.next_start = (range.end < range.total_bytes).then_some(range.end);
        cut.lines = self.lines.map(|lines| Lines::starting_at(lines.from, &range.text));
        cut
    }
}

/// Some or all of one turn of a conversation.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TurnExcerpt {
    pub id: String,
    pub author: Option<String>,
    pub time: Option<Millis>,
    /// The byte of that turn at which `text` starts.
    pub start: usize,
    pub total_bytes: usize,
    pub text: String,
}

/// Names evidence exactly, without holding its text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Reference {
    Record { space_id: String, id: String, version: i64 },
    Source { space_id: String, id: String, content_hash: String, text_hash: String, start: usize, end: usize },
}

impl Reference {
    pub fn to_range(space_id: &str, range: &Range) -> Self {
        let Range { id, content_hash, text_hash, start, end, .. } = range.clone();
        Reference::Source { space_id: space_id.to_owned(), id, content_hash, text_hash, start, end }
    }

    pub fn id(&self) -> &str {
        let (Reference::Record { id, .. } | Reference::Source { id, .. }) = self;
        id
    }

    pub fn space_id(&self) -> &str {
        let (Reference::Record { space_id, .. } | Reference::Source { space_id, .. }) = self;
        space_id
    }
}

/// Line numbers, from 1, both inclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Lines {
    pub from: usize,
    pub to: usize,
}

impl Lines {
    /// The lines that `part` covers, given the text that comes before it.
    pub fn of(first_line: usize, before: &str, part: &str) -> Self {
        Self::starting_at(first_line + before.matches('\n').count(), part)
    }

    pub fn contains(&self, line: usize) -> bool {
        (self.from..=self.to).contains(&line)
    }

    fn starting_at(from: usize, part: &str) -> Self {
        Lines { from, to: from + part.lines().count().saturating_sub(1) }
    }
}

impl std::fmt::Display for Lines {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.from == self.to { write!(f, "{}", self.from) } else { write!(f, "{}-{}", self.from, self.to) }
    }
}

/// What made a hit rank where it did.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Why {
    /// The question's words that it holds.
    pub terms: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub signals: Vec<Signal>,
    /// A score that can be compared between spaces. It stays inside the process.
    #[serde(skip)]
    #[doc(hidden)]
    pub strength: f32,
    /// It was saved on purpose, and seems to answer the question. This stays inside the process too.
    #[serde(skip)]
    #[doc(hidden)]
    pub is_answer: bool,
}

impl Why {
    /// What hits from several searches are merged by. An answer passes any strength but that of an exact name.
    #[doc(hidden)]
    pub fn standing(&self) -> f32 {
        self.strength + if self.is_answer { 2.0 } else { 0.0 }
    }
}

impl PartialEq for Why {
    fn eq(&self, other: &Self) -> bool {
        (&self.terms, &self.signals) == (&other.terms, &other.signals)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Signal {
    /// The question names its key, its title or an identifier in it.
    Exact,
    /// Nearby turns hold words of the question that it lacks.
    Context,
    /// The question names its author.
    Author,
    /// It is from the date that the question names, or soon after.
    Date,
    /// The question asks when, and it mentions a time.
    Time,
    /// It is near the question in meaning. With no `terms`, it was found by that alone.
    Meaning,
    /// Under `only_clear`: it is a note or a document that is well over the bar.
    Answer,
}
