use keepsake_model::{Evidence, FileState, Result, Session, StoredRecord};
use keepsake_store::{RecordList, SpaceReader};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::core::place::{FileJudge, global_notes};
use crate::documents::{DocumentLine, DocumentReach, Recall};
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
        if let Some(documents) = Recall::open(context, reach)? {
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

fn notes(context: &Context, reader: &SpaceReader) -> Result<Briefing> {
    let (judge, now, mut shown) = (FileJudge::new(context, reader), context.engine.now(), Vec::new());
    let mut take = |records: Vec<StoredRecord>, wanted: &dyn Fn(&Evidence, bool) -> bool| -> Result<Vec<Evidence>> {
        let mut taken = Vec::new();
        for record in records {
            let (id, is_stale, said) = (record.id.clone(), record.stale.is_some(), record.statement());
            if taken.len() == NOTES || shown.contains(&id) || said.is_bookkeeping() || !said.validity().holds_at(now) {
                continue;
            }
            let mut evidence = Evidence::of_record(record.view(&reader.space().id));
            judge.flag(&mut evidence)?;
            if wanted(&evidence, is_stale) && !reader.is_superseded(&id)? {
                if let Evidence::Record(item) = &mut evidence {
                    item.contradicted_by = reader.contradictors(&id, 3)?;
                }
                shown.push(id);
                taken.push(evidence);
            }
        }
        Ok(taken)
    };
    let has_moved = |evidence: &Evidence| evidence.file_premises().iter().any(|file| file.state != FileState::Current);
    let pinned = take(reader.listed_records(RecordList::Pinned, 2 * NOTES)?, &|_, is_stale| !is_stale)?;
    let suspects = [
        reader.listed_records(RecordList::Stale, NOTES / 2)?,
        reader.listed_records(RecordList::WithFiles, FILE_NOTES_JUDGED)?,
    ]
    .concat();
    let out_of_date = take(suspects, &|evidence, is_stale| is_stale || has_moved(evidence))?;
    let recent = take(reader.listed_records(RecordList::Recent, 4 * NOTES)?, &|_, is_stale| !is_stale)?;
    Ok(Briefing { space: reader.space().name.clone(), pinned, out_of_date, recent, ..Briefing::default() })
}
