//! One piece of evidence, with only what a reader needs to judge it and to find it again.

use keepsake_engine::internal::{Question, preview, time};
use keepsake_engine::{Audience, Evidence, FilePremise, FileState, Lines, Signal};
use serde::Serialize;

use super::quoted;
use crate::output::{harmless, joined};

/// Agents pay for every field, so those with nothing to say are left out.
#[serde_with::skip_serializing_none]
#[derive(Clone, Default, Serialize)]
pub struct Citation {
    kind: &'static str,
    id: String,
    version: Option<i64>,
    #[serde(rename = "ref")]
    reference: Option<String>,
    lines: Option<Lines>,
    #[serde(rename = "type")]
    record_type: Option<String>,
    document: Option<String>,
    title: Option<String>,
    author: Option<String>,
    time: Option<String>,
    valid_until: Option<String>,
    contradicted_by: Option<Vec<String>>,
    /// Only those that have changed or are missing.
    file_premises: Option<Vec<FilePremise>>,
    stale: Option<String>,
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
}

impl Citation {
    pub fn new(evidence: &Evidence) -> Self {
        let short = |text: &Option<String>| text.as_deref().map(|text| preview(text, 80));
        let moved = evidence.file_premises().iter().filter(|file| file.state != FileState::Current).take(3);
        let file_premises = Some(moved.cloned().collect::<Vec<_>>()).filter(|files| !files.is_empty());
        let by_meaning =
            evidence.why().filter(|why| why.terms.is_empty() && why.signals == [Signal::Meaning]).map(|_| true);
        match evidence {
            Evidence::Source(source) => Citation {
                by_meaning,
                file_premises,
                kind: "source",
                id: source.range.id.clone(),
                reference: source.reference.as_deref().map(|path| preview(path, 300)),
                lines: source.lines,
                document: source.document.clone(),
                start: Some(source.range.start).filter(|start| *start > 0 && source.lines.is_none()),
                author: short(&source.author),
                time: source.time.map(time::show),
                partial: (source.lines.is_none() && source.range.text.len() < source.range.total_bytes).then_some(true),
                text: Some(source.range.text.clone()),
                ..Citation::default()
            },
            Evidence::Record(item) => Citation {
                kind: "record",
                by_meaning,
                file_premises,
                stale: item.record.stale_reason.as_ref().map(ToString::to_string),
                scope: item.record.scope,
                id: item.record.id.clone(),
                version: Some(item.record.version),
                reference: short(&item.record.key),
                record_type: Some(preview(&item.record.kind, 40)),
                title: short(&item.record.title),
                author: short(&item.record.author),
                time: Some(time::show(item.record.last_saved_at().div_euclid(time::DAY) * time::DAY)),
                valid_until: item.record.valid_time.and_then(|valid| valid.until).map(time::show),
                contradicted_by: Some(item.contradicted_by.iter().take(3).cloned().collect::<Vec<_>>())
                    .filter(|ids| !ids.is_empty()),
                content: Some(item.record.content.clone()),
                ..Citation::default()
            },
        }
    }

    pub fn words(&self) -> &str {
        self.content.as_ref().or(self.text.as_ref()).map_or("", String::as_str)
    }

    /// For a budget so small that the labels would crowd out the words.
    pub fn bare(self) -> Self {
        let Citation { kind, id, partial, content, text, contradicted_by, file_premises, .. } = self;
        Citation { kind, id, partial, content, text, contradicted_by, file_premises, ..Citation::default() }
    }

    /// The same citation with at most `length` bytes of its words, taken from around the best match.
    pub fn cut(&self, question: &Question, length: usize) -> Self {
        let words = self.words();
        if words.len() <= length {
            return self.clone();
        }
        let focus = question.focus(words, length * 3 / 4);
        let earliest = words.ceil_char_boundary(focus.saturating_sub(length / 4).min(words.len() - length));
        let break_after = |pattern: char| words.get(earliest..focus)?.find(pattern).map(|at| earliest + at + 1);
        let start = if earliest == 0 { 0 } else { break_after('\n').or_else(|| break_after(' ')).unwrap_or(earliest) };
        let part = &words[start..words.floor_char_boundary(start + length)];
        let whole_words =
            part.rfind([' ', '\n']).filter(|at| *at > part.len() * 3 / 4 && start + part.len() < words.len());
        let part = whole_words.map_or(part, |end| &part[..end]);
        let replace = |field: &Option<String>| field.as_ref().map(|_| part.to_owned());
        let lines = self.lines.map(|lines| Lines::of(lines.from, &words[..start], part));
        let is_by_byte = self.text.is_some() && lines.is_none();
        Citation {
            lines,
            start: Some(self.start.unwrap_or(0) + start).filter(|start| is_by_byte && *start > 0),
            partial: Some(true),
            content: replace(&self.content),
            text: replace(&self.text),
            ..self.clone()
        }
    }

    /// A line that cites it, then its words.
    pub fn to_text(&self) -> String {
        let place = self
            .reference
            .as_ref()
            .map(|path| self.lines.map_or_else(|| path.clone(), |lines| format!("{path}:{lines}")));
        let labels = [
            self.record_type.as_ref().zip(self.version).map(|(kind, version)| format!("{kind} v{version}")),
            place,
            self.document.as_ref().map(|label| format!("{label} document")),
            self.title.clone(),
            self.author.clone(),
            self.time.clone(),
            self.valid_until.as_ref().map(|until| format!("valid until {until}")),
            self.contradicted_by.as_ref().map(|ids| format!("contradicted by {}", ids.join(" "))),
            self.scope.map(|_| "for every project".into()),
            self.by_meaning.map(|_| "by meaning".into()),
            self.stale.as_ref().map(|reason| format!("STALE: {reason}")),
            self.file_premises
                .as_ref()
                .map(|files| format!("CHECK: {}", joined(files.iter().map(|file| Some(file.to_string())), " and "))),
            self.partial.map(|_| self.start.map_or("excerpt".into(), |start| format!("excerpt from byte {start}"))),
        ];
        let heading = format!("[{}] {}", preview(&self.id, 1100), joined(labels, ", "));
        harmless(&format!("{}\n{}", heading.trim_end(), quoted(self.words()))).into_owned()
    }
}
