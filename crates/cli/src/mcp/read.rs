//! `memory_read`: an item, a conversation, a list of conversations or the story of some code, within a byte budget.

use keepsake_engine::internal::{json, longest_fit, preview, time};
use keepsake_engine::{
    Brief, Call, Code, Error, Evidence, Freshness, Get, Given, GivenBy, Got, Millis, RecordView, Result, Resume,
    Sessions, SourceState, SourceView, WhyCode,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Answer;
use crate::activity::given_now;
use crate::brief::details::{document_line, entry_line, fields, record_details, to_check};
use crate::brief::{CAUTION, Reader, changes, conversation, opening, quoted, story, task};
use crate::notes;
use crate::output::{joined, printable};

const BYTES: std::ops::RangeInclusive<usize> = 256..=65_536;
const IF_IN_DOUBT: &str =
    "If a note still holds, call memory_remember with its id as reaffirm. If not, with content and corrects.\n";

const IF_DOCUMENT_IN_DOUBT: &str =
    "Once it is right, call memory_remember with its id as reaffirm, and with content to replace its body.\n";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Read {
    id: Option<String>,
    around: Option<usize>,
    start: Option<usize>,
    why: Option<String>,
    notes: Option<NoteList>,
    file: Option<String>,
    since: Option<Millis>,
    until: Option<Millis>,
    host: Option<String>,
    limit: Option<usize>,
    max_bytes: Option<usize>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum NoteList {
    Stale,
    Pinned,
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
        let (mut text, given) = match (self.id.clone(), self.why.clone()) {
            (Some(id), None) => self.item_or_task(call, id, budget)?,
            (None, Some(path)) => self.story(call, path, budget)?,
            (None, None) if let Some(which) = self.notes => {
                (list_notes(call, which, self.start.unwrap_or(0), budget)?, None)
            }
            (None, None) => {
                let Self { since, until, file, host, limit, start: offset, .. } = self;
                (list(call, Sessions { query: None, since, until, file, host, limit, offset }, budget)?, None)
            }
            (Some(_), Some(_)) => return Err(Error::invalid("id and why exclude each other").with_next("Give one.")),
        };
        if !fits(&text, budget) {
            let cut = |length| format!("{}\nCut short. Raise max_bytes.\n", &text[..text.floor_char_boundary(length)]);
            text = cut(longest_fit(budget, |length| fits(&cut(length), budget)).unwrap_or(0));
        }
        Ok(Answer { structured: Some(structured(&text)), text: printable(&text).into_owned(), given })
    }

    fn item_or_task(&self, call: &Call, id: String, budget: usize) -> Result<(String, Option<Given>)> {
        let bare = id.trim().trim_matches(['[', ']']);
        let resume =
            Resume { task_id: bare.strip_prefix(task::READ_PREFIX).unwrap_or(bare).into(), ..Resume::default() };
        match self.item(call, id, budget) {
            Err(error) if error.code() == Code::MemoryDocumentNotFound => {
                Err(error.with_next("memory_retrieve finds documents too."))
            }
            Err(error) if error.status() == 404 => {
                let mut resumed = call.run(resume).map_err(|_| error)?;
                // The rest is advice about another tool.
                resumed.handle.next_actions.truncate(1);
                Ok((task::resumed(&resumed, &Reader::Agent), None))
            }
            outcome => outcome,
        }
    }

    fn item(&self, call: &Call, id: String, budget: usize) -> Result<(String, Option<Given>)> {
        let given = |space_id: &str, id: &str| Some(given_now(GivenBy::Tool, space_id, vec![id.to_owned()]));
        let around = self.around.filter(|each_side| *each_side > 0);
        let mut request = Get { id, start: self.start, around, max_bytes: Some(budget), ..Get::default() };
        loop {
            let text = match call.run(request.clone())? {
                Got::Record(note) => {
                    let text = note_text(&note, self.start.unwrap_or(0), budget);
                    return Ok((text, given(&note.record.space_id, &note.record.id)));
                }
                Got::Source(source) => {
                    return Ok((source_text(&source, budget), given(&source.space_id, &source.range.id)));
                }
                Got::Conversation(page) => conversation::page(&page, &Reader::Agent),
            };
            let asked = request.max_bytes.unwrap_or(budget);
            if fits(&text, budget) || asked == *BYTES.start() {
                return Ok((text, None));
            }
            let excess = size(&text) - budget;
            request.max_bytes = Some(asked.saturating_sub(excess.max(asked / 8)).max(*BYTES.start()));
        }
    }

    fn story(&self, call: &Call, path: String, budget: usize) -> Result<(String, Option<Given>)> {
        let mut found = call.run(WhyCode { path, limit: self.limit })?;
        loop {
            let render = |excerpt_bytes| story::render(&found, &Reader::Agent, excerpt_bytes);
            let excerpt_bytes = longest_fit(700, |bytes| fits(&render(bytes), budget)).unwrap_or(0);
            let answer = (render(excerpt_bytes), notes_given(&found.notes));
            if excerpt_bytes >= 200 {
                return Ok(answer);
            }
            if !found.unknown_commits.is_empty() && !found.origins.is_empty() {
                found.unknown_commits.clear();
            } else if found.notes.len() > found.origins.len().max(1) {
                found.notes.pop();
            } else if found.origins.len() > 1 {
                found.origins.pop();
                found.more_origins += 1;
            } else {
                return Ok(answer);
            }
        }
    }
}

fn notes_given(notes: &[Evidence]) -> Option<Given> {
    let Evidence::Record(first) = notes.first()? else { return None };
    Some(given_now(GivenBy::Tool, &first.record.space_id, notes.iter().map(|note| note.id().to_owned()).collect()))
}

fn list_notes(call: &Call, which: NoteList, offset: usize, budget: usize) -> Result<String> {
    let (heading, lines): (String, Vec<String>) = match which {
        NoteList::Stale => {
            let all = notes::all(call)?;
            let ended = all.iter().filter(|note| matches!(note.state.as_str(), "expired" | "superseded"));
            let mut lines: Vec<String> = notes::in_doubt(call, &all).iter().map(entry_line).collect();
            lines.extend(notes::documents_in_doubt(call).iter().map(document_line));
            lines.extend(ended.map(entry_line));
            (format!("{IF_IN_DOUBT}Notes"), lines)
        }
        NoteList::Pinned => {
            let pinned = call.run(Brief { only_pinned: true, ..Brief::default() })?.pinned;
            ("Pinned notes".into(), pinned.iter().map(|note| opening::cite(note, opening::NOTE_BYTES)).collect())
        }
    };
    Ok(match lines.get(offset..) {
        None | Some([]) => "There are no such notes.\n".into(),
        Some(lines) => listed(&heading, lines, offset, false, budget),
    })
}

fn list(call: &Call, request: Sessions, budget: usize) -> Result<String> {
    let offset = request.offset.unwrap_or(0);
    let list = call.run(request)?;
    let summaries: Vec<String> = list.sessions.iter().map(conversation::summary).collect();
    if summaries.is_empty() {
        return Ok("No known conversation matches.\n".into());
    }
    Ok(listed("Conversations", &summaries, offset, list.next_offset.is_some(), budget))
}

/// As many of `entries` as fit, and at least one. They begin at `offset` of a list that may go on after them.
fn listed(heading: &str, entries: &[String], offset: usize, goes_on: bool, budget: usize) -> String {
    let render = |shown: usize| {
        let has_more = shown < entries.len() || goes_on;
        let more =
            if has_more { format!("For more, repeat this with start {}.\n", offset + shown) } else { String::new() };
        format!("{heading} ({CAUTION}):\n{}{more}", entries[..shown].concat())
    };
    render(longest_fit(entries.len(), |shown| fits(&render(shown), budget)).unwrap_or(0).max(1))
}

/// As much of `words` as fits. They begin at byte `start` of a text that has `total`.
fn paged([heading, closing]: [&str; 2], words: &str, start: usize, total: usize, budget: usize) -> String {
    // The words come before what is said of them.
    let closing = if fits(&format!("{heading}{closing}"), budget * 3 / 4) { closing } else { "" };
    let render = |length: usize| {
        let part = &words[..words.floor_char_boundary(length)];
        let end = start + part.len();
        let more = if end < total { format!("For more, repeat this with start {end}.\n") } else { String::new() };
        format!("{heading}{}{more}{closing}", quoted(part))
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
    let is_in_doubt =
        note.freshness == Freshness::Stale || view.file_premises.iter().any(|file| file.state.has_changed());
    let advice = if is_in_doubt { IF_IN_DOUBT } else { "" };
    let changed = if start == 0 { changes::changes(&view.file_premises, budget / 3) } else { String::new() };
    let (id, details) = (preview(&note.id, 1100), record_details(view));
    let heading = format!("[{id}] {labels} ({CAUTION})\n{details}");
    let closing = format!("{changed}{advice}");
    let start = note.content.floor_char_boundary(start);
    paged([&heading, &closing], &note.content[start..], start, note.content.len(), budget)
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
    let check = fields(&[("Check", to_check(&source.file_premises))]);
    let heading = format!("[{}] {} ({CAUTION})\n{check}", preview(&range.id, 1100), joined(labels, ", "));
    let mut closing = changes::changes(&source.file_premises, budget / 3);
    if notes::is_document(source) && !check.is_empty() {
        closing += IF_DOCUMENT_IN_DOUBT;
    }
    paged([&heading, &closing], &range.text, range.start, range.total_bytes, budget)
}
