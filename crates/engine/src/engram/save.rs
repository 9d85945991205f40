//! `mem_save`.

use keepsake_model::compat::{audience, topic_key};
use keepsake_model::rules::{Draft, Lookup};
use keepsake_model::{Content, Edge, Error, FilePin, Millis, Result, Statement, StoredRecord, check, note_words};
use keepsake_search::Resemblance;
use keepsake_store::{RecordList, SpaceWriter};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::attribution::SessionWrite;
use super::observation::ObservationView;
use super::resolve::{Destination, ProjectSource, ResolvedProject};
use super::sanitize::Sanitizer;
use super::sessions::keep_prompt;
use super::{Envelope, given, non_blank, sync_id, topic};
use crate::core::access::Need;
use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::core::place::{GLOBAL_SPACE, Target, caller_files, carry_pins, pin_files};
use crate::memory::records::{Neighbour, mark, nearest_notes, upsert};

/// The same note within this time is a repeat, not a second note.
const REPEAT_WINDOW: Millis = 15 * 60_000;
const MOST_CANDIDATES: usize = 3;
/// The overlap of content words at which two titles may be about the same thing.
const LIKE_TITLE: f32 = 0.3;

/// Saves a decision, fix, discovery or convention for later sessions. Give a topic_key to what may change: saving it
/// again updates the note and keeps its history. Files that the content names are pinned, and the note is flagged when
/// they change. If the reply lists candidates, judge each with mem_judge.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct MemSave {
    /// Short, in the words that someone would search for.
    title: String,
    /// What, why, where, and what was learned.
    #[schemars(required)]
    content: Option<String>,
    #[schemars(skip)]
    observation: Option<String>,
    /// Such as decision, bugfix, architecture, pattern, config or discovery. Default manual.
    #[serde(rename = "type")]
    kind: Option<String>,
    /// project (the default), or personal or global for what holds in every project.
    scope: Option<String>,
    /// A stable name, such as architecture/auth.
    topic_key: Option<String>,
    /// More files that it describes, as PATH or PATH:FROM-TO.
    files: Option<Vec<String>>,
    /// Also keep the user's last prompt, if a hook saw it. Default true.
    capture_prompt: Option<bool>,
    #[serde(flatten)]
    destination: Destination,
}

impl Perform for MemSave {
    type Output = Envelope;

    fn perform(self, context: &Context) -> Result<Envelope> {
        let mut sanitizer = Sanitizer::of(context);
        let title = non_blank(Some(self.title)).unwrap_or_default();
        check::text("title", &title, 1024)?;
        let content =
            sanitizer.content("content", self.content.filter(|text| !text.trim().is_empty()).or(self.observation))?;
        let kind = non_blank(self.kind).unwrap_or_else(|| "manual".into());
        let key = given(&self.topic_key).map(topic_key);
        let scope = audience(self.scope.as_deref());
        let mut resolved = ResolvedProject::to_write(context, &self.destination)?;
        let suggestion =
            key.is_none().then(|| format!("\nSuggested topic_key: {}", topic::suggest(&kind, &title, &content)));
        let names_files = self.files.as_ref().is_some_and(|files| !files.is_empty());
        let words = PinWords { new: &content, all: &note_words(Some(&title), &content) };
        let file_pins = pins(context, &resolved, scope.is_none(), self.files.unwrap_or_default(), &[], words)?;
        let home = if scope.is_some() { Target::Name(GLOBAL_SPACE.into()) } else { resolved.target.clone() };
        let statement = Statement {
            content: Content::Text(content),
            title: Some(title),
            kind: Some(kind),
            key,
            scope,
            file_pins,
            ..Statement::default()
        };
        // A failure to compare the note must not lose it.
        let similar = context.within(home.clone(), |context| similar_notes(context, &statement)).unwrap_or_default();

        let global = scope.map(|_| home.clone());
        let (saved, candidates) = resolved.write(context, &self.destination.session_id, global, |write| {
            let project = scope.map(|_| write.space.space.name.clone());
            let mut statement = Statement { session_id: Some(write.session.id.clone()), project, ..statement };
            let writing = write.writing;
            if self.capture_prompt != Some(false) {
                keep_last_prompt(write)?;
            }
            writing.change(writing.open(&home, Need::Write)?, |writer| {
                // A pin that came from the old words goes with them.
                carry_pins(context, writer, &mut statement, |old, pin| {
                    !names_files && !old.content.text().contains(&pin.path)
                })?;
                let saved = store(context, writer, statement)?;
                let candidates = open_judgments(context, writer, &saved, similar)?;
                Ok((ObservationView::new(writer, saved), candidates))
            })
        })?;

        let mut result =
            format!("Memory saved: \"{}\" ({}){}", saved.title(), saved.kind(), suggestion.unwrap_or_default());
        if !candidates.is_empty() {
            result += "\nIt may repeat or contradict the candidates. Call mem_judge with each judgment_id.";
        }
        let answer = resolved.answer(result).with(saved.receipt(context.engine.now()));
        Ok(sanitizer.report(answer.with(reply_fields(&saved, &candidates))))
    }
}

fn keep_last_prompt(SessionWrite { writing, space, session }: SessionWrite) -> Result<()> {
    let Some(prompt) = session.last_request else { return Ok(()) };
    writing.change(space, |writer| {
        // A shared space would show it to others, who were given the note and not the conversation.
        if writer.is_shared()? {
            return Ok(());
        }
        keep_prompt(writer, &session.id, prompt)
    })
}

fn reply_fields(saved: &ObservationView, candidates: &[Value]) -> Value {
    let mut fields = json!({"judgment_required": !candidates.is_empty()});
    if let Some(first) = candidates.first() {
        fields["judgment_status"] = "pending".into();
        fields["judgment_id"] = first["judgment_id"].clone();
        fields["candidates"] = candidates.into();
    }
    let paths: Vec<&str> = saved.record.statement().file_pins.iter().map(|pin| pin.path.as_str()).collect();
    if !paths.is_empty() {
        fields["files"] = paths.into();
    }
    fields
}

#[derive(Clone, Copy)]
pub(super) struct PinWords<'a> {
    /// The content that is sent, whose mentions of files are pinned.
    pub new: &'a str,
    /// All that the note will say.
    pub all: &'a str,
}

/// Only a note of the project that the caller is in can be pinned to its files.
pub(super) fn pins(
    context: &Context,
    resolved: &ResolvedProject,
    is_of_project: bool,
    files: Vec<String>,
    earlier: &[FilePin],
    words: PinWords,
) -> Result<Vec<FilePin>> {
    let is_in_tree = is_of_project
        && (matches!(resolved.target, Target::Project(_)) || resolved.source == ProjectSource::ProcessOverride);
    if !is_in_tree {
        let error = Error::invalid("files can be pinned only by a note of the project that you are in");
        return if files.is_empty() { Ok(Vec::new()) } else { Err(error.with_next("Leave out files.")) };
    }
    context.within(resolved.target.clone(), |context| pins_in_project(context, &files, earlier, words))
}

/// The files that are named, those of the `earlier` pins as they are now, and those that the content mentions.
fn pins_in_project(context: &Context, named: &[String], earlier: &[FilePin], words: PinWords) -> Result<Vec<FilePin>> {
    let mut pins = pin_files(context, named, words.all)?;
    let Some(files) = caller_files(context) else { return Ok(pins) };
    if !earlier.is_empty() {
        pins.extend(files.pin_again(earlier, words.all));
    }
    let mut mentioned = files.pin_mentions(words.new, words.all);
    mentioned.retain(|pin| !pins.iter().any(|named| named.path == pin.path));
    mentioned.truncate(Statement::MOST_FILES.saturating_sub(pins.len()));
    pins.extend(mentioned);
    Ok(pins)
}

/// Updates the holder of its key, or counts a repeat, or creates a record.
pub(super) fn store(context: &Context, writer: &mut SpaceWriter, statement: Statement) -> Result<StoredRecord> {
    let is_upsert = writer.holder_of_key(&statement)?.is_some();
    let is_repeated = |record: &StoredRecord| {
        let stored = record.statement();
        (&stored.title, &stored.kind, stored.scope, &stored.project)
            == (&statement.title, &statement.kind, statement.scope, &statement.project)
            && (statement.key.is_none() || stored.key.is_none())
            && writer.stamp().at - record.current.created_at < REPEAT_WINDOW
    };
    let repeated = if is_upsert {
        None
    } else {
        writer.listed_records(RecordList::WithGist(&statement.gist()), 100)?.into_iter().find(is_repeated)
    };
    let receipt = match repeated {
        None => upsert(writer, None, || sync_id(context, "obs"), Draft { statement, ..Draft::default() })?,
        Some(mut record) => {
            if statement.key.is_some()
                || (!statement.file_pins.is_empty() && statement.file_pins != record.statement().file_pins)
            {
                let id = record.id.clone();
                let key = statement.key.clone().or(record.statement().key.clone());
                super::change::restate(writer, record, Statement { key, ..statement })?;
                record = writer.existing_record(&id)?;
            }
            let marks = record.marks.clone().repeated(writer.stamp().at);
            mark(writer, record, marks)?
        }
    };
    writer.existing_record(&receipt.id)
}

/// The ids of current notes that may be about the same thing, the likeliest first, with how alike their titles are.
fn similar_notes(context: &Context, new: &Statement) -> Result<Vec<(String, f32)>> {
    let title = new.title.as_deref().unwrap_or_default();
    let resemblance = Resemblance::to(title);
    let mut similar = Vec::new();
    for Neighbour { record, has_like_content } in nearest_notes(context, title, &new.content.text())? {
        let statement = record.statement();
        let by_title = resemblance.of(statement.title.as_deref().unwrap_or(&statement.content.text()));
        if (by_title >= LIKE_TITLE || has_like_content)
            && statement.scope == new.scope
            && statement.kind() != "session_summary"
        {
            similar.push((record.id, by_title));
        }
    }
    Ok(similar)
}

/// Opens a pending relation to each similar note that the note has none with yet.
fn open_judgments(
    context: &Context,
    writer: &mut SpaceWriter,
    saved: &StoredRecord,
    similar: Vec<(String, f32)>,
) -> Result<Vec<Value>> {
    let known = writer.edges_of(&saved.id)?;
    let mut candidates = Vec::new();
    for (id, score) in similar {
        if id == saved.id || known.iter().any(|edge| edge.other_end(&saved.id) == id) {
            continue;
        }
        let Some(other) = writer.record(&id)? else { continue };
        if other.retraction.is_some() || candidates.len() >= MOST_CANDIDATES {
            continue;
        }
        let actor = writer.stamp().actor.clone();
        let now = writer.stamp().at;
        let edge = Edge {
            id: sync_id(context, "rel"),
            from: saved.id.clone(),
            to: id,
            actor,
            created_at: now,
            updated_at: now,
            ..Edge::default()
        };
        writer.put_edge(&edge)?;
        let other = ObservationView::new(writer, other);
        let mut candidate = json!({
            "id": other.number(), "sync_id": edge.to, "title": other.title(), "type": other.kind(),
            "score": (f64::from(score) * 100.0).round() / 100.0, "judgment_id": edge.id,
        });
        if let Some(key) = &other.record.statement().key {
            candidate["topic_key"] = json!(key);
        }
        candidates.push(candidate);
    }
    Ok(candidates)
}
