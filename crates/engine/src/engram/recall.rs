//! Reading without a question: the recent context, one observation, and its neighbours.

use keepsake_model::redact::redacted;
use keepsake_model::{Millis, Result, Session, StoredSource, check};
use keepsake_store::{RecordList, SpaceReader};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::observation::{self, ObservationView};
use super::resolve::ResolvedProject;
use super::scope::ScopeFilter;
use super::{Envelope, given, timestamp};
use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::core::place::FileJudge;
use crate::support::redaction::redact_reply;

const MOST_NOTES: usize = 20;
const TRUNCATION_MARK: &str = "\n[truncated]";

/// Gives the project's recent sessions, prompts, and pinned and recent notes. Call it as a session starts.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct MemContext {
    /// By default, the working directory's.
    project: Option<String>,
    /// project, personal or global. By default, all three.
    scope: Option<String>,
    /// Default 16384, and at most 65536.
    max_bytes: Option<usize>,
    /// Leave out the previews.
    compact: Option<bool>,
}

impl Perform for MemContext {
    type Output = Envelope;

    fn perform(self, context: &Context) -> Result<Envelope> {
        let resolved = ResolvedProject::to_read(context, &self.project)?;
        let now = context.engine.now();
        let scope_filter = ScopeFilter::new(&self.scope, Some(&resolved));
        let mut pinned = Vec::new();
        let mut recent = Vec::new();
        let mut gather = |reader: &SpaceReader| -> Result<()> {
            let judge = FileJudge::new(context, reader);
            pinned.extend(current_notes(reader, RecordList::Pinned, &scope_filter, &judge, now)?);
            recent.extend(current_notes(reader, RecordList::Recent, &scope_filter, &judge, now)?);
            Ok(())
        };
        let activity = resolved.read(context, |reader| {
            if scope_filter.project {
                gather(reader)?;
            }
            Activity::read(reader, &context.principal, &resolved.name, now)
        })?;
        if let Some(global) = scope_filter.global_notes(context, Some(&resolved))? {
            context.within(global, |context| context.read(gather))?;
        }

        let is_compact = self.compact == Some(true);
        let sections = [
            ("Recent Sessions", activity.sessions),
            ("Recent User Prompts", activity.prompts),
            ("Pinned", newest_note_lines(pinned, is_compact)?),
            ("Recent Observations", newest_note_lines(recent, is_compact)?),
        ];
        let sections = sections.iter().filter(|(_, lines)| !lines.is_empty());
        let body: String =
            sections.map(|(heading, lines)| format!("### {heading}\n{}\n\n", lines.join("\n"))).collect();
        let mut text = if body.is_empty() {
            "No previous session memories found.".to_owned()
        } else {
            format!("## Memory from Previous Sessions\n\n{body}{}", activity.stats)
        };
        let max_bytes =
            self.max_bytes.filter(|bytes| *bytes > 0).unwrap_or(16_384).clamp(TRUNCATION_MARK.len(), 65_536);
        if text.len() > max_bytes {
            text.truncate(text.floor_char_boundary(max_bytes - TRUNCATION_MARK.len()));
            text += TRUNCATION_MARK;
        }
        Ok(resolved.answer(text))
    }
}

/// What has happened in a project lately, as lines of the context.
struct Activity {
    sessions: Vec<String>,
    prompts: Vec<String>,
    stats: String,
}

impl Activity {
    fn read(reader: &SpaceReader, principal: &str, project: &str, now: Millis) -> Result<Self> {
        let sessions = reader.sessions(principal, 5)?;
        let prompts = reader.prompts(10)?;
        let session_count = reader.count_sessions()?;
        let note_count = reader.count_records()?;
        Ok(Self {
            sessions: sessions.iter().map(|session| session_line(reader, session, now)).collect::<Result<_>>()?,
            prompts: prompts.iter().map(prompt_line).collect(),
            stats: format!("Memory stats: {session_count} sessions, {note_count} observations in project {project}"),
        })
    }
}

/// The first notes of the list that hold now. A pinned note is not also given as a recent one.
fn current_notes(
    reader: &SpaceReader,
    list: RecordList,
    scope_filter: &ScopeFilter,
    judge: &FileJudge,
    now: Millis,
) -> Result<Vec<ObservationView>> {
    let wants_pinned = matches!(list, RecordList::Pinned);
    let records = reader.listed_records(list, 5 * MOST_NOTES)?.into_iter().filter(|record| {
        let statement = record.statement();
        !statement.is_bookkeeping() && statement.validity().holds_at(now) && record.marks.pinned == wants_pinned
    });
    let notes = records.map(|record| ObservationView::new(reader, record)).filter(|note| scope_filter.covers(note));
    notes.take(MOST_NOTES).map(|note| note.with_file_states(judge).with_conflicts(reader)).collect()
}

fn newest_note_lines(mut notes: Vec<ObservationView>, is_compact: bool) -> Result<Vec<String>> {
    for note in &mut notes {
        redact_reply(&mut note.record.current.statement)?;
    }
    notes.sort_by_key(|note| -note.record.last_saved_at());
    Ok(notes.iter().take(MOST_NOTES).map(|note| note_line(note, is_compact)).collect())
}

fn prompt_line(prompt: &StoredSource) -> String {
    let time = timestamp(prompt.time.unwrap_or(prompt.created_at));
    format!("- {time}: {}", check::preview(&redacted(&prompt.body.text), 200))
}

fn session_line(reader: &SpaceReader, session: &Session, now: Millis) -> Result<String> {
    let state = match session.ended_at {
        Some(_) => "ended",
        None if session.is_open(now) => "open",
        None => "aged out",
    };
    let summary = session
        .summary
        .as_ref()
        .map(|summary| format!(": {}", check::preview(&redacted(summary), 200)))
        .unwrap_or_default();
    let id = check::preview(&session.id, 256);
    let notes = reader.count_records_of(&session.id)?;
    Ok(format!("- **{id}** ({}, {state}){summary} [{notes} observations]", timestamp(session.started_at)))
}

fn note_line(found: &ObservationView, is_compact: bool) -> String {
    let preview = match found.preview() {
        _ if is_compact => String::new(),
        (preview, is_cut) => format!(": {preview}{}", if is_cut { "..." } else { "" }),
    };
    let mut labels = vec![format!("#{}", found.number())];
    if let Some(key) = &found.record.statement().key {
        labels.push(format!("topic_key {}", check::preview(key, 256)));
    }
    if found.audience.is_some() {
        labels.push(found.scope().to_owned());
    }
    labels.extend(found.cautions());
    format!("- [{}] **{}**{preview} ({})", found.kind(), found.title(), labels.join(", "))
}

/// Reads one note in full.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct MemGetObservation {
    id: i64,
}

impl Perform for MemGetObservation {
    type Output = Envelope;

    fn perform(self, context: &Context) -> Result<Envelope> {
        let found = observation::read(context, self.id, |_, found| Ok(found))?;
        let record = &found.record;
        let statement = record.statement();
        let details = [
            ("Session", Some(statement.session_id.clone().unwrap_or_default())),
            ("Project", Some(found.project.clone())),
            ("Scope", Some(found.scope().into())),
            ("Topic", statement.key.clone()),
            ("Tool", statement.tool.clone()),
            ("Duplicates", Some((u64::from(record.marks.repeats.unwrap_or(0)) + 1).to_string())),
            ("Revisions", Some(record.current.version.to_string())),
            ("Created", Some(timestamp(record.first_saved_at()))),
            ("Caution", Some(found.cautions().join("; ")).filter(|cautions| !cautions.is_empty())),
        ];
        let details: String =
            details.into_iter().filter_map(|(name, value)| Some(format!("\n{name}: {}", value?))).collect();
        let result =
            format!("#{} [{}] {}\n{}{details}", self.id, found.kind(), found.title(), statement.content.text());
        Ok(found
            .answer(context, result)?
            .with(json!({"file_premises": (!found.files.is_empty()).then_some(&found.files)})))
    }
}

/// Shows the notes saved just before and after one, in the same session.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct MemTimeline {
    observation_id: i64,
    /// Default 5, and at most 50.
    before: Option<usize>,
    /// Default 5, and at most 50.
    after: Option<usize>,
    project: Option<String>,
}

impl Perform for MemTimeline {
    type Output = Envelope;

    fn perform(self, context: &Context) -> Result<Envelope> {
        let (focus, before, after) = observation::read(context, self.observation_id, |reader, focus| {
            let session = focus.record.statement().session_id.clone().unwrap_or_default();
            let side = |list, limit: Option<usize>| -> Result<Vec<String>> {
                let mut records = reader.listed_records(list, limit.unwrap_or(5).min(50))?;
                records.sort_by_key(|record| record.number);
                Ok(records.into_iter().map(|record| note_line(&ObservationView::new(reader, record), false)).collect())
            };
            let before = side(RecordList::Before(&session, focus.number()), self.before)?;
            let after = side(RecordList::After(&session, focus.number()), self.after)?;
            Ok((focus, before, after))
        })?;
        // The number decides the project, but a name that is wrong is still refused.
        if given(&self.project).is_some() {
            ResolvedProject::to_read(context, &self.project)?;
        }
        let sections = [("Before", before), ("Focus", vec![note_line(&focus, false)]), ("After", after)];
        let sections = sections
            .iter()
            .filter(|(_, lines)| !lines.is_empty())
            .map(|(heading, lines)| format!("\n\n### {heading}\n{}", lines.join("\n")));
        let session = focus.record.statement().session_id.as_deref().unwrap_or("none");
        focus.answer(context, format!("Session: {session}{}", sections.collect::<String>()))
    }
}
