//! One piece of evidence, with only what a reader needs to judge it and to find it again.

use keepsake_engine::internal::{Question, excerpt, preview, time};
use keepsake_engine::{Audience, Evidence, FilePremise, Lines, Signal, TurnExcerpt};
use serde::Serialize;

use super::{changes, quoted};
use crate::output::{joined, printable};

/// Agents pay for every field, so those with nothing to say are left out.
#[serde_with::skip_serializing_none]
#[derive(Clone, Default, Serialize)]
pub struct BriefCitation {
    kind: &'static str,
    pub id: String,
    version: Option<i64>,
    #[serde(rename = "ref")]
    reference: Option<String>,
    lines: Option<Lines>,
    #[serde(rename = "type")]
    record_type: Option<String>,
    document: Option<String>,
    title: Option<String>,
    /// A turn's conversation, by its title.
    conversation: Option<String>,
    author: Option<String>,
    time: Option<String>,
    valid_until: Option<String>,
    contradicted_by: Option<Vec<String>>,
    /// Only those that have changed or moved, or were not checked.
    file_premises: Option<Vec<FilePremise>>,
    stale: Option<String>,
    shared_as: Option<String>,
    scope: Option<Audience>,
    /// It holds none of the question's words.
    by_meaning: Option<bool>,
    /// The byte at which an excerpt of a source begins, where no lines say so.
    start: Option<usize>,
    /// There is more text than this.
    partial: Option<bool>,
    /// A record's words.
    content: Option<String>,
    /// A source's words.
    text: Option<String>,
    /// The later turn in which its conversation ended up on the subject.
    outcome: Option<Box<BriefCitation>>,
}

impl BriefCitation {
    pub fn new(evidence: &Evidence) -> Self {
        let changed_files = changes::in_brief(evidence.file_premises());
        let file_premises = (!changed_files.is_empty()).then_some(changed_files);
        let is_by_meaning = evidence.why().is_some_and(|why| why.terms.is_empty() && why.signals == [Signal::Meaning]);
        let common =
            BriefCitation { file_premises, by_meaning: is_by_meaning.then_some(true), ..BriefCitation::default() };
        let short = |text: &Option<String>| text.as_deref().map(|text| preview(text, 80));
        match evidence {
            Evidence::Source(source) => {
                let range = &source.range;
                let is_by_byte = source.lines.is_none();
                BriefCitation {
                    kind: "source",
                    id: range.id.clone(),
                    reference: source.reference.as_deref().map(|path| preview(path, 300)),
                    conversation: short(&source.conversation),
                    lines: source.lines,
                    document: source.document.clone(),
                    title: short(&source.title),
                    start: (is_by_byte && range.start > 0).then_some(range.start),
                    author: short(&source.author),
                    time: source.time.map(time::show),
                    partial: (is_by_byte && range.text.len() < range.total_bytes).then_some(true),
                    text: Some(range.text.clone()),
                    outcome: source.outcome.as_ref().map(|turn| Box::new(Self::of_later_turn(turn))),
                    ..common
                }
            }
            Evidence::Record(item) => {
                let record = &item.record;
                let day_saved = time::start_of_day(record.last_saved_at());
                let contradicted_by: Vec<String> = item.contradicted_by.iter().take(3).cloned().collect();
                BriefCitation {
                    kind: "record",
                    stale: record.stale_reason.as_ref().map(ToString::to_string),
                    scope: record.scope,
                    shared_as: item.shared_as.as_ref().map(|document| {
                        let edited = if document.is_document_changed { ", which has been EDITED since" } else { "" };
                        preview(&document.id, 300) + edited
                    }),
                    id: record.id.clone(),
                    version: Some(record.version),
                    reference: short(&record.key),
                    record_type: Some(preview(&record.kind, 40)),
                    title: short(&record.title),
                    author: short(&record.author),
                    time: Some(time::show(day_saved)),
                    valid_until: record.valid_time.and_then(|valid| valid.until).map(time::show),
                    contradicted_by: (!contradicted_by.is_empty()).then_some(contradicted_by),
                    content: Some(record.content.clone()),
                    ..common
                }
            }
        }
    }

    fn of_later_turn(turn: &TurnExcerpt) -> Self {
        BriefCitation {
            kind: "source",
            id: turn.id.clone(),
            author: turn.author.as_deref().map(|author| preview(author, 80)),
            time: turn.time.map(time::show),
            start: (turn.start > 0).then_some(turn.start),
            partial: (turn.text.len() < turn.total_bytes).then_some(true),
            text: Some(turn.text.clone()),
            ..BriefCitation::default()
        }
    }

    pub fn without_outcome(self) -> Self {
        BriefCitation { outcome: None, ..self }
    }

    /// If its outcome is one of `shown`, it only names it.
    pub fn without_outcome_among<'a>(mut self, mut shown: impl Iterator<Item = &'a str>) -> Self {
        if let Some(outcome) = &mut self.outcome
            && shown.any(|id| id == outcome.id)
        {
            **outcome = BriefCitation { kind: outcome.kind, id: outcome.id.clone(), ..BriefCitation::default() };
        }
        self
    }

    pub fn words(&self) -> &str {
        self.content.as_ref().or(self.text.as_ref()).map_or("", String::as_str)
    }

    /// For a budget so small that the labels would crowd out the words.
    pub fn bare(self) -> Self {
        let BriefCitation { kind, id, partial, content, text, contradicted_by, mut file_premises, .. } = self;
        for file in file_premises.iter_mut().flatten() {
            file.summary = None;
            file.lines = None;
        }
        BriefCitation { kind, id, partial, content, text, contradicted_by, file_premises, ..BriefCitation::default() }
    }

    /// The same citation with at most `length` bytes of its words, taken from around the best match.
    pub fn cut(&self, question: &Question, length: usize) -> Self {
        let words = self.words();
        if words.len() <= length {
            return self.clone();
        }
        let span = excerpt(words, question.focus(words, length * 3 / 4), length);
        let start = span.start;
        let part = &words[span];
        let replace = |field: &Option<String>| field.as_ref().map(|_| part.to_owned());
        let lines = self.lines.map(|lines| Lines::of(lines.from, &words[..start], part));
        let is_by_byte = self.text.is_some() && lines.is_none();
        let start_in_source = self.start.unwrap_or(0) + start;
        BriefCitation {
            lines,
            start: (is_by_byte && start_in_source > 0).then_some(start_in_source),
            partial: Some(true),
            content: replace(&self.content),
            text: replace(&self.text),
            ..self.clone()
        }
    }

    /// A line that cites it, then its words.
    pub fn to_text(&self) -> String {
        let place = match (&self.reference, self.lines) {
            (Some(path), Some(lines)) => Some(format!("{path}:{lines}")),
            (reference, _) => reference.clone(),
        };
        let changed_files = self.file_premises.as_deref().and_then(changes::flag);
        let excerpt = self.partial.map(|_| match self.start {
            Some(start) => format!("excerpt from byte {start}"),
            None => "excerpt".into(),
        });
        let labels = [
            self.record_type.as_ref().zip(self.version).map(|(kind, version)| format!("{kind} v{version}")),
            place,
            self.document.as_ref().map(|label| format!("{label} document")),
            self.title.clone(),
            self.author.clone(),
            self.time.clone(),
            self.conversation.as_ref().map(|title| format!("in \"{title}\"")),
            self.valid_until.as_ref().map(|until| format!("valid until {until}")),
            self.contradicted_by.as_ref().map(|ids| format!("contradicted by {}", ids.join(" "))),
            self.scope.map(|_| "for every project".into()),
            self.shared_as.as_ref().map(|id| format!("shared as {id}")),
            self.by_meaning.map(|_| "by meaning".into()),
            self.stale.as_ref().map(|reason| format!("STALE: {reason}")),
            changed_files,
            excerpt,
        ];
        let heading = format!("[{}] {}", preview(&self.id, 1100), joined(labels, ", "));
        let mut text = format!("{}\n", heading.trim_end());
        if self.content.is_some() || self.text.is_some() {
            text += &quoted(self.words());
        }
        if let Some(outcome) = &self.outcome {
            text += &format!("That conversation ended up at {}", outcome.to_text());
        }
        printable(&text).into_owned()
    }
}
