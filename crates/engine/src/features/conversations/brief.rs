//! The briefing with which a new conversation starts.

use keepsake_model::{Evidence, FileState, Millis, Result, Session, StoredRecord};
use keepsake_store::{RecordList, SpaceReader};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::core::place::{FileJudge, global_notes};
use crate::documents::{DocumentLine, DocumentReach, DocumentSearch};
use crate::features::workflow::{Handle, unfinished_tasks};
use crate::support::redaction::redact_reply;

const TASKS: usize = 5;
const DOCUMENTS: usize = 40;
const NOTES: usize = 12;
const GLOBAL_NOTES: usize = 8;
/// Each costs a file read, and a hook has little time.
const FILE_NOTES_JUDGED: usize = 100;

/// What a new conversation should know: unfinished tasks, pinned and recent notes, and what has gone stale.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Brief {
    /// Leave this session out when finding where the last conversation stopped.
    pub except_session: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Briefing {
    /// The space's name.
    pub space: String,
    /// The latest in the caller's worktree.
    pub last_conversation: Option<Session>,
    pub tasks: Vec<Handle>,
    pub pinned: Vec<Evidence>,
    /// Notes that are stale, or whose files have changed. A note is in one list only.
    pub out_of_date: Vec<Evidence>,
    pub global: Vec<Evidence>,
    pub recent: Vec<Evidence>,
    /// Preferences first.
    pub documents: Vec<DocumentLine>,
    pub more_documents: usize,
    /// How many proposals wait for review.
    pub proposals: usize,
}

impl Perform for Brief {
    type Output = Briefing;

    fn perform(self, context: &Context) -> Result<Briefing> {
        let (mut briefing, reach) = context.at_store(BriefStored { request: self })?;
        if let Some(documents) = DocumentSearch::open(context, reach)? {
            let (lines, more) = documents.lines(DOCUMENTS);
            briefing.documents = lines;
            briefing.more_documents = more;
        }
        redact_reply(&mut briefing)?;
        Ok(briefing)
    }
}

/// As `brief`, but for documents.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct BriefStored {
    request: Brief,
}

impl Perform for BriefStored {
    type Output = (Briefing, DocumentReach);

    fn perform(self, context: &Context) -> Result<Self::Output> {
        let (mut briefing, reach, global) = context.read(|reader| {
            let mut briefing = notes(context, reader)?;
            if let Some(project) = &context.here {
                let conversations = reader.conversations(&context.principal, &project.root().display().to_string())?;
                briefing.last_conversation =
                    conversations.into_iter().find(|session| Some(&session.id) != self.request.except_session.as_ref());
            }
            briefing.proposals = reader.count_waiting_proposals()?;
            Ok((briefing, DocumentReach::of(context, reader)?, global_notes(context, reader)?))
        })?;
        if let Some(global) = global {
            let Briefing { pinned, recent, .. } = Context::new(&global).read(|reader| notes(context, reader))?;
            briefing.pinned.extend(pinned);
            briefing.global = recent.into_iter().take(GLOBAL_NOTES).collect();
        }
        briefing.tasks = unfinished_tasks(context)?.into_iter().take(TASKS).collect();
        Ok((briefing, reach))
    }
}

/// A briefing with only its lists of notes filled in.
fn notes(context: &Context, reader: &SpaceReader) -> Result<Briefing> {
    let mut picker = NotePicker {
        reader,
        judge: FileJudge::new(context, reader),
        now: context.engine.now(),
        picked_ids: Vec::new(),
    };
    let pinned = picker.pick(reader.listed_records(RecordList::Pinned, 2 * NOTES)?, NoteFilter::NotStale)?;
    let mut suspects = reader.listed_records(RecordList::Stale, NOTES / 2)?;
    suspects.extend(reader.listed_records(RecordList::WithFiles, FILE_NOTES_JUDGED)?);
    let out_of_date = picker.pick(suspects, NoteFilter::OutOfDate)?;
    let recent = picker.pick(reader.listed_records(RecordList::Recent, 4 * NOTES)?, NoteFilter::NotStale)?;
    Ok(Briefing { space: reader.space().name.clone(), pinned, out_of_date, recent, ..Briefing::default() })
}

#[derive(Clone, Copy)]
enum NoteFilter {
    NotStale,
    /// Stale, or resting on a file that has changed.
    OutOfDate,
}

/// Fills a briefing's lists, so that no note is in two.
struct NotePicker<'a> {
    reader: &'a SpaceReader<'a>,
    judge: FileJudge<'a>,
    now: Millis,
    picked_ids: Vec<String>,
}

impl NotePicker<'_> {
    fn pick(&mut self, records: Vec<StoredRecord>, wanted: NoteFilter) -> Result<Vec<Evidence>> {
        let mut picked = Vec::new();
        for record in records {
            if picked.len() == NOTES {
                break;
            }
            let statement = record.statement();
            if self.picked_ids.contains(&record.id)
                || statement.is_bookkeeping()
                || !statement.validity().holds_at(self.now)
            {
                continue;
            }
            let id = record.id.clone();
            let is_stale = record.stale.is_some();
            let mut evidence = Evidence::of_record(record.view(&self.reader.space().id));
            self.judge.flag(&mut evidence)?;
            let is_wanted = match wanted {
                NoteFilter::NotStale => !is_stale,
                NoteFilter::OutOfDate => is_stale || has_changed_file(&evidence),
            };
            if is_wanted && !self.reader.is_superseded(&id)? {
                if let Evidence::Record(item) = &mut evidence {
                    item.contradicted_by = self.reader.contradictors(&id, 3)?;
                }
                self.picked_ids.push(id);
                picked.push(evidence);
            }
        }
        Ok(picked)
    }
}

fn has_changed_file(evidence: &Evidence) -> bool {
    evidence.file_premises().iter().any(|file| file.state != FileState::Current)
}
