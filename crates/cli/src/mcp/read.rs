//! `memory_read`: an item, a conversation, a list of conversations or the story of some code, within a byte budget.

use keepsake_engine::internal::{json, longest_fit, preview, time};
use keepsake_engine::{Call, Error, Get, Got, Millis, RecordView, Result, Sessions, SourceState, SourceView, WhyCode};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Answer;
use crate::brief::details::record_details;
use crate::brief::{CAUTION, Reader, conversation, quoted, story};
use crate::output::{joined, printable};

const BYTES: std::ops::RangeInclusive<usize> = 256..=65_536;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Read {
    id: Option<String>,
    around: Option<usize>,
    start: Option<usize>,
    why: Option<String>,
    file: Option<String>,
    since: Option<Millis>,
    until: Option<Millis>,
    host: Option<String>,
    limit: Option<usize>,
    max_bytes: Option<usize>,
}

fn structured(text: &str) -> Value {
    json!({"ok": true, "result": {"text": printable(text)}})
}

/// The structured form is always the larger.
fn size(text: &str) -> usize {
    json::size(&structured(text))
}

fn fits(text: &str, budget: usize) -> bool {
    size(text) <= budget
}

impl Read {
    pub fn answer(self, call: &Call) -> Result<Answer> {
        let budget = self.max_bytes.unwrap_or(8192);
        if !BYTES.contains(&budget) {
            return Err(Error::invalid(format!("max_bytes is {budget}; it must be from 256 to 65536")));
        }
        // Some models send every field, with nothing in those that they do not need.
        let given = |field: &Option<String>| field.clone().filter(|text| !text.trim().is_empty());
        let mut text = match (given(&self.id), given(&self.why)) {
            (Some(id), None) => self.item(call, id, budget)?,
            (None, Some(path)) => self.story(call, path, budget)?,
            (None, None) => {
                let Self { since, until, limit, start: offset, .. } = self;
                list(
                    call,
                    Sessions { since, until, file: given(&self.file), host: given(&self.host), limit, offset },
                    budget,
                )?
            }
            (Some(_), Some(_)) => return Err(Error::invalid("id and why exclude each other").with_next("Give one.")),
        };
        if !fits(&text, budget) {
            let cut = |length| format!("{}\nCut short. Raise max_bytes.\n", &text[..text.floor_char_boundary(length)]);
            text = cut(longest_fit(budget, |length| fits(&cut(length), budget)).unwrap_or(0));
        }
        Ok(Answer { structured: Some(structured(&text)), text: printable(&text).into_owned() })
    }

    fn item(&self, call: &Call, id: String, budget: usize) -> Result<String> {
        let around = self.around.filter(|each_side| *each_side > 0);
        let mut request = Get { id, start: self.start, around, max_bytes: Some(budget), ..Get::default() };
        loop {
            let text = match call.run(request.clone())? {
                Got::Record(note) => return Ok(note_text(&note, self.start.unwrap_or(0), budget)),
                Got::Source(source) => return Ok(source_text(&source, budget)),
                Got::Conversation(page) => conversation::page(&page, &Reader::Agent),
            };
            let asked = request.max_bytes.unwrap_or(budget);
            if fits(&text, budget) || asked == *BYTES.start() {
                return Ok(text);
            }
            let excess = size(&text) - budget;
            request.max_bytes = Some(asked.saturating_sub(excess.max(asked / 8)).max(*BYTES.start()));
        }
    }

    fn story(&self, call: &Call, path: String, budget: usize) -> Result<String> {
        let mut found = call.run(WhyCode { path, limit: self.limit })?;
        loop {
            let render = |excerpt_bytes| story::render(&found, &Reader::Agent, excerpt_bytes);
            let excerpt_bytes = longest_fit(700, |bytes| fits(&render(bytes), budget)).unwrap_or(0);
            if excerpt_bytes >= 200 {
                return Ok(render(excerpt_bytes));
            }
            let text = render(excerpt_bytes);
            if !found.unknown_commits.is_empty() && !found.origins.is_empty() {
                found.unknown_commits.clear();
            } else if found.notes.len() > found.origins.len().max(1) {
                found.notes.pop();
            } else if found.origins.len() > 1 {
                found.origins.pop();
                found.more_origins += 1;
            } else {
                return Ok(text);
            }
        }
    }
}

fn list(call: &Call, request: Sessions, budget: usize) -> Result<String> {
    let offset = request.offset.unwrap_or(0);
    let list = call.run(request)?;
    let summaries: Vec<String> = list.sessions.iter().map(conversation::summary).collect();
    if summaries.is_empty() {
        return Ok("No known conversation matches.\n".into());
    }
    let render = |shown: usize| {
        let has_more = shown < summaries.len() || list.next_offset.is_some();
        let more =
            if has_more { format!("For more, repeat this with start {}.\n", offset + shown) } else { String::new() };
        format!("Conversations ({CAUTION}):\n{}{more}", summaries[..shown].concat())
    };
    Ok(render(longest_fit(summaries.len(), |shown| fits(&render(shown), budget)).unwrap_or(0).max(1)))
}

/// As much of `words` as fits. They begin at byte `start` of a text that has `total`.
fn paged(heading: &str, words: &str, start: usize, total: usize, budget: usize) -> String {
    let render = |length: usize| {
        let part = &words[..words.floor_char_boundary(length)];
        let end = start + part.len();
        let more = if end < total { format!("For more, repeat this with start {end}.\n") } else { String::new() };
        format!("{heading}{}{more}", quoted(part))
    };
    let whole = render(words.len());
    if fits(&whole, budget) {
        return whole;
    }
    render(longest_fit(words.len().min(budget), |length| fits(&render(length), budget)).unwrap_or(0))
}

fn note_text(view: &RecordView, start: usize, budget: usize) -> String {
    let note = &view.record;
    let labels = format!("{} v{}, {}", preview(&note.kind, 40), note.version, time::show(note.created_at));
    let heading = format!("[{}] {labels} ({CAUTION})\n{}", preview(&note.id, 1100), record_details(view));
    let start = note.content.floor_char_boundary(start);
    paged(&heading, &note.content[start..], start, note.content.len(), budget)
}

fn source_text(source: &SourceView, budget: usize) -> String {
    let range = &source.range;
    let labels = [
        source.reference.as_deref().map(|place| preview(place, 300)),
        source.author.as_deref().map(|author| preview(author, 80)),
        source.time.map(time::show),
        range.session_id.as_deref().map(|id| format!("in conversation {}", preview(id, 256))),
        (source.state == SourceState::Superseded).then(|| "SUPERSEDED".into()),
    ];
    let heading = format!("[{}] {} ({CAUTION})\n", preview(&range.id, 1100), joined(labels, ", "));
    paged(&heading, &range.text, range.start, range.total_bytes, budget)
}
