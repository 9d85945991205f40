//! Reading without a question: the recent context, one observation, and its neighbours.

use keepsake_model::redact::redacted;
use keepsake_model::{Millis, Result, Session, check};
use keepsake_store::{RecordList, SpaceReader};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::observation::{self, Observation};
use super::place::Place;
use super::search::Reach;
use super::{Envelope, timestamp};
use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::core::place::FileJudge;
use crate::support::redaction::redact_reply;

const NOTES: usize = 20;
const CUT: &str = "\n[truncated]";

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
        let (place, now) = (Place::to_read(context, &self.project)?, context.engine.now());
        let (reach, is_compact) = (Reach::new(&self.scope, Some(&place)), self.compact == Some(true));
        let mut shelves = [Vec::new(), Vec::new()];
        let mut gather = |reader: &SpaceReader| -> Result<()> {
            let judge = FileJudge::new(context, reader);
            for (found, shelf) in shelves.iter_mut().zip([RecordList::Pinned, RecordList::Recent]) {
                let records = reader.listed_records(shelf, 5 * NOTES)?.into_iter().filter(|record| {
                    let said = record.statement();
                    !said.is_bookkeeping()
                        && said.validity().holds_at(now)
                        && record.marks.pinned == matches!(shelf, RecordList::Pinned)
                });
                let covered = records.map(|record| Observation::new(reader, record)).filter(|one| reach.covers(one));
                found.extend(
                    covered
                        .take(NOTES)
                        .map(|one| one.judged(&judge).with_contests(reader))
                        .collect::<Result<Vec<_>>>()?,
                );
            }
            Ok(())
        };
        let (sessions, prompts, stats) = place.read(context, |reader| {
            reach.project.then(|| gather(reader)).transpose()?;
            let sessions =
                reader.sessions(&context.principal, 5)?.into_iter().map(|session| session_line(reader, &session, now));
            let prompts = reader.prompts(10)?.into_iter().map(|prompt| {
                format!(
                    "- {}: {}",
                    timestamp(prompt.time.unwrap_or(prompt.created_at)),
                    check::preview(&redacted(&prompt.body.text), 200)
                )
            });
            let (all, notes) = (reader.count_sessions()?, reader.count_records()?);
            let stats = format!("Memory stats: {all} sessions, {notes} observations in project {}", place.name);
            Ok((sessions.collect::<Result<Vec<_>>>()?, prompts.collect::<Vec<_>>(), stats))
        })?;
        if let Some(global) = reach.global_notes(context, Some(&place))? {
            context.within(global, |context| context.read(gather))?;
        }

        for found in shelves.iter_mut().flatten() {
            redact_reply(&mut found.record.current.statement)?;
        }
        let [pinned, recent] = shelves.map(|mut found| {
            found.sort_by_key(|one: &Observation| -one.record.last_saved_at());
            found.iter().take(NOTES).map(|one| note_line(one, is_compact)).collect::<Vec<_>>()
        });
        let sections = [
            ("Recent Sessions", sessions),
            ("Recent User Prompts", prompts),
            ("Pinned", pinned),
            ("Recent Observations", recent),
        ];
        let sections = sections.iter().filter(|(_, lines)| !lines.is_empty());
        let body: String =
            sections.map(|(heading, lines)| format!("### {heading}\n{}\n\n", lines.join("\n"))).collect();
        let mut text = match body.is_empty() {
            true => "No previous session memories found.".to_owned(),
            false => format!("## Memory from Previous Sessions\n\n{body}{stats}"),
        };
        let max_bytes = self.max_bytes.filter(|bytes| *bytes > 0).unwrap_or(16_384).clamp(CUT.len(), 65_536);
        if text.len() > max_bytes {
            text.truncate(text.floor_char_boundary(max_bytes - CUT.len()));
            text += CUT;
        }
        Ok(place.answer(text))
    }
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
    let (id, notes) = (check::preview(&session.id, 256), reader.count_records_of(&session.id)?);
    Ok(format!("- **{id}** ({}, {state}){summary} [{notes} observations]", timestamp(session.started_at)))
}

fn note_line(found: &Observation, is_compact: bool) -> String {
    let preview = match found.preview() {
        _ if is_compact => String::new(),
        (preview, is_cut) => format!(": {preview}{}", if is_cut { "..." } else { "" }),
    };
    let key = found.record.statement().key.as_ref().map(|key| format!("topic_key {}", check::preview(key, 256)));
    let scope = (found.scope != "project").then(|| found.scope.to_owned());
    let labels: Vec<String> =
        [format!("#{}", found.number())].into_iter().chain(key).chain(scope).chain(found.cautions()).collect();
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
        let (record, said) = (&found.record, found.record.statement());
        let details = [
            ("Session", Some(said.session_id.clone().unwrap_or_default())),
            ("Project", Some(found.project.clone())),
            ("Scope", Some(found.scope.into())),
            ("Topic", said.key.clone()),
            ("Tool", said.tool.clone()),
            ("Duplicates", Some((u64::from(record.marks.repeats.unwrap_or(0)) + 1).to_string())),
            ("Revisions", Some(record.current.version.to_string())),
            ("Created", Some(timestamp(record.first_saved_at()))),
            ("Caution", Some(found.cautions().join("; ")).filter(|cautions| !cautions.is_empty())),
        ];
        let details: String =
            details.into_iter().filter_map(|(name, value)| Some(format!("\n{name}: {}", value?))).collect();
        let result = format!("#{} [{}] {}\n{}{details}", self.id, found.kind(), found.title(), said.content.text());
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
        let (focus, sides) = observation::read(context, self.observation_id, |reader, focus| {
            let session = focus.record.statement().session_id.clone().unwrap_or_default();
            let side = |shelf, limit: Option<usize>| -> Result<Vec<String>> {
                let mut records = reader.listed_records(shelf, limit.unwrap_or(5).min(50))?;
                records.sort_by_key(|record| record.number);
                Ok(records.into_iter().map(|record| note_line(&Observation::new(reader, record), false)).collect())
            };
            let sides = [
                side(RecordList::Before(&session, focus.number()), self.before)?,
                side(RecordList::After(&session, focus.number()), self.after)?,
            ];
            Ok((focus, sides))
        })?;
        super::given(&self.project).map(|_| Place::to_read(context, &self.project)).transpose()?;
        let [before, after] = sides;
        let sections = [("Before", before), ("Focus", vec![note_line(&focus, false)]), ("After", after)];
        let sections = sections
            .iter()
            .filter(|(_, lines)| !lines.is_empty())
            .map(|(heading, lines)| format!("\n\n### {heading}\n{}", lines.join("\n")));
        let session = focus.record.statement().session_id.as_deref().unwrap_or("none");
        focus.answer(context, format!("Session: {session}{}", sections.collect::<String>()))
    }
}
